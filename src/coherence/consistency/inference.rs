//! Infers the order of stores, by one rule: a store that reaches the end of another store to its
//! address comes before that store.
//!
//! This is both rules of TSOtool (Hangal et al., ISCA 2004). Stores form *chains* that the model
//! keeps in order, so the stores that reach a node are a vector clock (Manovit and Hangal, SPAA
//! 2005). After [`Inference::saturate`] succeeds the clocks are exact and the rule adds nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Model;
use super::graph::{EdgeId, Graph, NONE, Node, Reason};

/// Where a store is in its chain. The first has height 1; any other node has height 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub chain: usize,
    pub height: u32,
}

/// The stores of one chain to one address.
struct Strand {
    chain: usize,
    heights: Vec<u32>,
}

/// A saturated state to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub edges: usize,
    trail: usize,
}

pub(super) struct Inference<'trace> {
    pub graph: Graph<'trace>,
    pub chains: Vec<Vec<Node>>,
    pub places: Vec<Place>,
    /// For each node, the store whose end it is.
    pub ended: Vec<Node>,
    /// The nodes whose clocks have grown since the first mark. The search empties it.
    pub grown: Vec<Node>,
    /// By address.
    strands: Vec<Vec<Strand>>,
    /// By node, then by chain: the height of the last store that reaches the node or is the node.
    clocks: Vec<u32>,
    /// Entries of `clocks` with their former values, once there is a mark.
    trail: Option<Vec<(usize, u32)>>,
    /// A topological order of the first edges. Working in it lets changes travel together.
    ranks: Vec<u32>,
    pending: BinaryHeap<Reverse<(u32, Node)>>,
    is_pending: Vec<bool>,
}

impl<'trace> Inference<'trace> {
    pub fn new(graph: Graph<'trace>, model: Model, sorted: &[Node]) -> Self {
        let nodes = graph.nodes();
        let mut chains: Vec<Vec<Node>> = Vec::new();
        let mut chain_numbers = FxHashMap::default();
        let mut places = vec![Place::default(); nodes];
        let mut ended = vec![NONE; nodes];
        let mut strands: Vec<Vec<Strand>> = Vec::new();
        strands.resize_with(graph.trace.addresses, Vec::new);
        let accesses = graph.trace.accesses.iter().zip(0..);
        for (store, node) in accesses.filter(|(access, _)| access.kind.writes()) {
            let key = (store.thread, model.store_queue(store));
            let chain = *chain_numbers.entry(key).or_insert_with(|| {
                chains.push(Vec::new());
                chains.len() - 1
            });
            chains[chain].push(node);
            let height = chains[chain].len() as u32;
            places[node as usize] = Place { chain, height };
            ended[graph.end(node) as usize] = node;
            let strands = &mut strands[store.address as usize];
            match strands.last_mut() {
                Some(strand) if strand.chain == chain => strand.heights.push(height),
                _ => strands.push(Strand {
                    chain,
                    heights: vec![height],
                }),
            }
        }
        let mut inference = Inference {
            clocks: vec![0; nodes * chains.len()],
            graph,
            chains,
            places,
            ended,
            grown: Vec::new(),
            strands,
            trail: None,
            ranks: vec![0; nodes],
            pending: sorted
                .iter()
                .zip(0..)
                .map(|(&node, rank)| Reverse((rank, node)))
                .collect(),
            is_pending: vec![true; nodes],
        };
        for (&node, rank) in sorted.iter().zip(0..) {
            inference.ranks[node as usize] = rank;
            let Place { chain, height } = inference.places[node as usize];
            if height > 0 {
                inference.clocks[node as usize * inference.chains.len() + chain] = height;
            }
            inference.spread(node).expect("a sorted graph has no cycle");
        }
        inference
    }

    pub fn clock(&self, node: Node) -> &[u32] {
        &self.clocks[node as usize * self.chains.len()..][..self.chains.len()]
    }

    pub fn reaches(&self, store: Node, node: Node) -> bool {
        let Place { chain, height } = self.places[store as usize];
        self.clock(node)[chain] >= height
    }

    /// Applies the rule until nothing changes, or returns an edge that closes a cycle.
    pub fn saturate(&mut self) -> Result<(), EdgeId> {
        let mut candidates = Vec::new();
        while let Some(Reverse((_, node))) = self.pending.pop() {
            self.is_pending[node as usize] = false;
            let store = self.ended[node as usize];
            if store != NONE {
                self.infer(store, &mut candidates)?;
            }
            if !self.is_pending[node as usize] {
                self.spread(node)?;
            }
        }
        Ok(())
    }

    /// Puts one store before another.
    pub fn order(&mut self, earlier: Node, later: Node, reason: Reason) -> Result<(), EdgeId> {
        let edge = self.graph.edges.len();
        self.graph.order_stores(earlier, later, reason);
        match self.graph.edges.len() > edge {
            true => self.cross(edge as EdgeId),
            false => Ok(()),
        }
    }

    fn spread(&mut self, node: Node) -> Result<(), EdgeId> {
        let mut edge = self.graph.first_out[node as usize];
        while edge != NONE {
            self.cross(edge)?;
            edge = self.graph.edge(edge).next_out;
        }
        Ok(())
    }

    /// Carries a clock along an edge.
    fn cross(&mut self, id: EdgeId) -> Result<(), EdgeId> {
        let edge = self.graph.edge(id);
        if self.places[edge.to as usize].height > 0 && self.reaches(edge.to, edge.from) {
            return Err(id);
        }
        let width = self.chains.len();
        let rows =
            [edge.from, edge.to].map(|node| node as usize * width..(node as usize + 1) * width);
        let offset = rows[1].start;
        let [from, to] = self
            .clocks
            .get_disjoint_mut(rows)
            .expect("no edge is a loop");
        if !exceeds(from, to) {
            return Ok(());
        }
        if let Some(trail) = &mut self.trail {
            let changed = (0..width).filter(|&chain| from[chain] > to[chain]);
            trail.extend(changed.map(|chain| (offset + chain, to[chain])));
            self.grown.push(edge.to);
        }
        for (to, &from) in to.iter_mut().zip(&*from) {
            *to = from.max(*to);
        }
        if !std::mem::replace(&mut self.is_pending[edge.to as usize], true) {
            let rank = self.ranks[edge.to as usize];
            self.pending.push(Reverse((rank, edge.to)));
        }
        Ok(())
    }

    /// Orders before `store` the stores that reach its end. One that reaches another of them needs
    /// no edge, since the rule will put it before that other.
    fn infer(&mut self, store: Node, candidates: &mut Vec<Node>) -> Result<(), EdgeId> {
        let end = self.graph.end(store);
        let address = self.graph.trace.accesses[store as usize].address;
        let clock = self.clock(end);
        candidates.clear();
        for Strand { chain, heights } in &self.strands[address as usize] {
            let reaching = heights.partition_point(|&height| height <= clock[*chain]);
            let heights = heights[..reaching].iter().rev();
            let mut stores = heights.map(|&height| self.chains[*chain][height as usize - 1]);
            let Some(latest) = stores.find(|&other| other != store && other != end) else {
                continue;
            };
            if !candidates.iter().any(|&kept| self.reaches(latest, kept)) {
                candidates.retain(|&kept| !self.reaches(kept, latest));
                candidates.push(latest);
            }
        }
        for &earlier in candidates.iter() {
            let from = self.graph.end(earlier);
            let is_known = |edge| self.graph.edge(edge).from == from;
            if !self.graph.incoming(store).any(is_known) {
                self.order(earlier, store, Reason::Inferred(earlier))?;
            }
        }
        Ok(())
    }

    pub fn mark(&mut self) -> Mark {
        Mark {
            edges: self.graph.edges.len(),
            trail: self.trail.get_or_insert_default().len(),
        }
    }

    pub fn restore(&mut self, mark: Mark) {
        self.graph.truncate(mark.edges);
        for (entry, former) in self.trail.get_or_insert_default().drain(mark.trail..).rev() {
            self.clocks[entry] = former;
        }
        for Reverse((_, node)) in self.pending.drain() {
            self.is_pending[node as usize] = false;
        }
    }

    /// A path from a store to a node that it reaches, by edges older than `limit`.
    fn path(&self, store: Node, node: Node, limit: EdgeId) -> Vec<EdgeId> {
        self.graph.path(store, node, |edge| {
            edge < limit && self.reaches(store, self.graph.edge(edge).from)
        })
    }

    /// The cycle that an edge from [`Inference::saturate`] or [`Inference::order`] closes.
    pub fn cycle(&self, closing: EdgeId) -> Vec<EdgeId> {
        let edge = self.graph.edge(closing);
        let mut cycle = self.path(edge.to, edge.from, NONE);
        cycle.push(closing);
        cycle
    }

    /// The path from which an edge was inferred, if it was.
    pub fn premises(&self, id: EdgeId) -> Vec<EdgeId> {
        let edge = self.graph.edge(id);
        match edge.reason {
            Reason::Inferred(earlier) => self.path(earlier, self.graph.end(edge.to), id),
            _ => Vec::new(),
        }
    }
}

/// Whether any entry of `clock` is above that of `bound`. It does not stop early, so it vectorises.
pub(super) fn exceeds(clock: &[u32], bound: &[u32]) -> bool {
    let entries = clock.iter().zip(bound);
    entries.fold(false, |any, (entry, bound)| any | (entry > bound))
}
