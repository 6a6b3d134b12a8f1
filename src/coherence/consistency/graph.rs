//! The graph of what must come before what.
//!
//! Its nodes are the operations, and for each value an *end*, which follows the store and every
//! load of that value. One store is before another to its address exactly when its end is, so a
//! single edge says both "coherence order" and "from-read". The end of a value that an atomic reads
//! is that atomic, which leaves no room for a store between them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Kind, Model, Trace, program_order};

/// An operation, by its position in the trace, or past those an end.
pub(super) type Node = u32;
/// Indexes [`Graph::edges`]. Older edges have lower numbers.
pub(super) type EdgeId = u32;

/// No node, or no edge.
pub(super) const NONE: u32 = u32::MAX;

/// Why an edge is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Program,
    ReadsFrom,
    /// From a store to its end.
    Wrote,
    /// From a load to the end of its value.
    Read,
    /// From the end of an initial value to a store.
    Initial,
    Final,
    Observed,
    /// This store reaches the end of the edge's target.
    Inferred(Node),
    /// The search chose it, or was left with it.
    Assumed,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Node,
    pub to: Node,
    pub reason: Reason,
    pub next_out: EdgeId,
    next_in: EdgeId,
}

pub(super) struct Graph<'trace> {
    pub trace: &'trace Trace,
    pub edges: Vec<Edge>,
    pub first_out: Vec<EdgeId>,
    first_in: Vec<EdgeId>,
    /// The end of each store, by position, then of each initial value, by address.
    ends: Vec<Node>,
}

impl<'trace> Graph<'trace> {
    /// The edges that hold whatever the order of the stores.
    pub fn new(trace: &'trace Trace, model: Model) -> Self {
        let count = trace.accesses.len();
        let mut graph = Graph {
            trace,
            edges: Vec::with_capacity(4 * count),
            first_out: Vec::new(),
            first_in: Vec::new(),
            ends: vec![NONE; count + trace.addresses],
        };
        graph.make_ends();
        let mut finals = vec![Vec::new(); trace.addresses];
        for &(address, store) in &trace.finals {
            finals[address as usize].push(store);
        }
        let mut latest_stores = vec![NONE; trace.addresses];
        let mut start = 0;
        for thread in trace.accesses.chunk_by(|a, b| a.thread == b.thread) {
            program_order::edges(thread, model, |from, to| {
                graph.add(start + from, start + to, Reason::Program);
            });
            for (access, node) in thread.iter().zip(start..) {
                if access.kind == Kind::Fence {
                    continue;
                }
                let latest = &mut latest_stores[access.address as usize];
                let own_store = Some(*latest).filter(|store| (start..node).contains(store));
                if access.kind.reads() {
                    graph.add_load(node, own_store);
                }
                if access.kind.writes() {
                    *latest = node;
                    graph.add_store(node, own_store, &finals[access.address as usize]);
                }
            }
            start += thread.len() as Node;
        }
        graph
    }

    fn value(&self, address: u32, store: Option<Node>) -> usize {
        store.map_or(self.trace.accesses.len() + address as usize, |store| {
            store as usize
        })
    }

    fn make_ends(&mut self) {
        let accesses = &self.trace.accesses;
        for (access, node) in accesses.iter().zip(0..) {
            if access.kind == Kind::Atomic {
                let value = self.value(access.address, access.source);
                self.ends[value] = node;
            }
        }
        let mut nodes = accesses.len();
        for (value, end) in self.ends.iter_mut().enumerate() {
            if *end == NONE && accesses.get(value).is_none_or(|one| one.kind.writes()) {
                *end = nodes as Node;
                nodes += 1;
            }
        }
        self.first_out = vec![NONE; nodes];
        self.first_in = vec![NONE; nodes];
    }

    /// A load may take its thread's latest store early. To read anything else it must follow both.
    fn add_load(&mut self, load: Node, own_store: Option<Node>) {
        let access = self.trace.accesses[load as usize];
        if access.source != own_store {
            if let Some(source) = access.source {
                self.add(source, load, Reason::ReadsFrom);
            }
            if let Some(own_store) = own_store {
                self.add(own_store, load, Reason::Program);
            }
        }
        let end = self.ends[self.value(access.address, access.source)];
        if end != load {
            self.add(load, end, Reason::Read);
        }
    }

    fn add_store(&mut self, store: Node, own_store: Option<Node>, finals: &[Option<Node>]) {
        let address = self.trace.accesses[store as usize].address;
        let end = self.end(store);
        if !self.is_operation(end) {
            self.add(store, end, Reason::Wrote);
        }
        let initial_end = self.ends[self.value(address, None)];
        if own_store.is_none() && initial_end != store {
            self.add(initial_end, store, Reason::Initial);
        }
        for &last in finals {
            match last {
                Some(last) if last == store => {}
                Some(last) => self.order_stores(store, last, Reason::Final),
                None => self.add(end, initial_end, Reason::Final),
            }
        }
    }

    pub fn nodes(&self) -> usize {
        self.first_out.len()
    }

    pub fn is_operation(&self, node: Node) -> bool {
        (node as usize) < self.trace.accesses.len()
    }

    pub fn end(&self, store: Node) -> Node {
        self.ends[store as usize]
    }

    pub fn edge(&self, edge: EdgeId) -> Edge {
        self.edges[edge as usize]
    }

    fn add(&mut self, from: Node, to: Node, reason: Reason) {
        let id = self.edges.len() as EdgeId;
        self.edges.push(Edge {
            from,
            to,
            reason,
            next_out: std::mem::replace(&mut self.first_out[from as usize], id),
            next_in: std::mem::replace(&mut self.first_in[to as usize], id),
        });
    }

    /// Puts one store before another to the same address.
    pub fn order_stores(&mut self, earlier: Node, later: Node, reason: Reason) {
        if self.end(earlier) != later {
            self.add(self.end(earlier), later, reason);
        }
    }

    /// Removes all but the first `count` edges.
    pub fn truncate(&mut self, count: usize) {
        for edge in self.edges.drain(count..).rev() {
            self.first_out[edge.from as usize] = edge.next_out;
            self.first_in[edge.to as usize] = edge.next_in;
        }
    }

    fn linked(&self, first: EdgeId, next: fn(Edge) -> EdgeId) -> impl Iterator<Item = EdgeId> {
        let some = |edge| (edge != NONE).then_some(edge);
        std::iter::successors(some(first), move |&edge| some(next(self.edge(edge))))
    }

    pub fn incoming(&self, node: Node) -> impl Iterator<Item = EdgeId> {
        self.linked(self.first_in[node as usize], |edge| edge.next_in)
    }

    /// The nodes in breadth-first topological order (Kahn), or else a cycle.
    pub fn sort(&self) -> Result<Vec<Node>, Vec<EdgeId>> {
        let mut waiting = vec![0_u32; self.nodes()];
        for edge in &self.edges {
            waiting[edge.to as usize] += 1;
        }
        let mut sorted = Vec::with_capacity(self.nodes());
        sorted.extend((0..self.nodes() as Node).filter(|&node| waiting[node as usize] == 0));
        let mut visited = 0;
        while let Some(&node) = sorted.get(visited) {
            visited += 1;
            for edge in self.linked(self.first_out[node as usize], |edge| edge.next_out) {
                let to = self.edge(edge).to;
                waiting[to as usize] -= 1;
                if waiting[to as usize] == 0 {
                    sorted.push(to);
                }
            }
        }
        match waiting.iter().position(|&count| count > 0) {
            None => Ok(sorted),
            Some(node) => Err(self.cycle_behind(node as Node, |node| waiting[node as usize] > 0)),
        }
    }

    /// A short cycle among `unsorted` nodes, each of which has an unsorted predecessor.
    fn cycle_behind(&self, mut node: Node, unsorted: impl Fn(Node) -> bool) -> Vec<EdgeId> {
        /// Bounds the effort of looking for a shorter cycle through each node of the first.
        const STARTS: usize = 32;
        let usable = |edge| unsorted(self.edge(edge).from);
        let mut seen = vec![false; self.nodes()];
        while !std::mem::replace(&mut seen[node as usize], true) {
            let edge = self.incoming(node).find(|&edge| usable(edge));
            node = self.edge(edge.expect("it waits for a predecessor")).from;
        }
        let first = self.path(node, node, usable);
        let starts = first.iter().step_by(first.len().div_ceil(STARTS));
        let cycles = starts.map(|&edge| self.path(self.edge(edge).to, self.edge(edge).to, usable));
        cycles.min_by_key(Vec::len).expect("a cycle has an edge")
    }

    /// A shortest path of one or more `usable` edges, which the caller knows to exist.
    pub fn path(&self, from: Node, to: Node, usable: impl Fn(EdgeId) -> bool) -> Vec<EdgeId> {
        let mut onward = FxHashMap::default();
        let mut frontier = VecDeque::from([to]);
        while !onward.contains_key(&from) {
            let node = frontier.pop_front().expect("the path exists");
            for edge in self.incoming(node).filter(|&edge| usable(edge)) {
                onward.entry(self.edge(edge).from).or_insert_with(|| {
                    frontier.push_back(self.edge(edge).from);
                    edge
                });
            }
        }
        let next = |&edge: &EdgeId| {
            let node = self.edge(edge).to;
            (node != to).then(|| onward[&node])
        };
        std::iter::successors(Some(onward[&from]), next).collect()
    }
}
