//! Reduced ordered binary decision diagrams, with complemented edges.
//!
//! Invariant: a high edge is never complemented, so equal functions are equal edges. Nodes are freed
//! and moved only between operations: one that runs out of room is abandoned, and run again.
//!
//! Brace, Rudell and Bryant, "Efficient Implementation of a BDD Package", DAC 1990.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::control::{Control, Stopped};
use crate::sat::Literal;

const FIRST_ROOM: usize = 1 << 16;
/// About 150 MB.
const MAX_NODES: usize = 1 << 22;
const CACHE_BITS: u32 = 17;
const CHECKPOINT_STEPS: u64 = 1 << 10;
/// The variable of node 0, which is false. It lies below all others.
pub const TERMINAL: u32 = 0;

/// A node, perhaps complemented. Unlike a [`Function`], it lasts only until the next operation.
pub type Edge = Literal;

#[derive(Clone, PartialEq, Eq)]
pub struct Function(Rc<Edge>);

impl Function {
    pub fn edge(&self) -> Edge {
        *self.0
    }

    pub fn is_false(&self) -> bool {
        self.edge() == Edge::FALSE
    }
}

pub enum Halt {
    Stopped,
    /// There is no room for more nodes.
    Full,
}

impl From<Stopped> for Halt {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

#[derive(Clone, Copy)]
pub struct Node {
    pub variable: u32,
    /// Low, then high.
    pub children: [Edge; 2],
}

pub struct Manager {
    pub nodes: Vec<Node>,
    pub free: Vec<usize>,
    /// By variable: its nodes.
    pub tables: Vec<FxHashMap<[Edge; 2], Edge>>,
    /// By variable.
    pub levels: Vec<u32>,
    /// Runs of variables that stay together, from the top.
    pub blocks: Vec<Vec<u32>>,
    roots: Vec<Rc<Edge>>,
    /// Three operands and a result.
    cache: Vec<[Edge; 4]>,
    room: usize,
    /// Steps of operations, in all and when the variables were last reordered.
    work: u64,
    sifted_at: u64,
    sifted_size: usize,
    pub control: Control,
}

impl Manager {
    pub fn new(control: &Control) -> Self {
        Self {
            nodes: vec![Node {
                variable: TERMINAL,
                children: [Edge::FALSE; 2],
            }],
            free: Vec::new(),
            tables: vec![FxHashMap::default()],
            levels: vec![u32::MAX],
            blocks: Vec::new(),
            roots: Vec::new(),
            cache: vec![[Edge::FALSE; 4]; 1 << CACHE_BITS],
            room: FIRST_ROOM,
            work: 0,
            sifted_at: 0,
            sifted_size: 0,
            control: control.clone(),
        }
    }

    /// Adds `count` consecutive variables at the bottom, and returns the first.
    pub fn add_block(&mut self, count: u32) -> u32 {
        let first = self.levels.len() as u32;
        self.blocks.push((first..first + count).collect());
        self.levels.extend(first..first + count);
        self.tables.resize_with(self.levels.len(), Default::default);
        first
    }

    pub fn live_count(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    pub fn keep(&mut self, edge: Edge) -> Function {
        let root = Rc::new(edge);
        self.roots.push(root.clone());
        Function(root)
    }

    pub fn not(&mut self, function: &Function) -> Function {
        self.keep(!function.edge())
    }

    /// The conjunction of these values of distinct variables.
    pub fn cube(&mut self, values: impl IntoIterator<Item = (u32, bool)>) -> Function {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by_key(|&(variable, _)| !self.levels[variable as usize]);
        let cube = values.iter().fold(Edge::TRUE, |rest, &(variable, value)| {
            let mut children = [Edge::FALSE; 2];
            children[usize::from(value)] = rest;
            self.node(variable, children)
        });
        self.keep(cube)
    }

    pub fn and(&mut self, left: Edge, right: Edge) -> Result<Function, Halt> {
        self.and_exists(left, right, Edge::TRUE)
    }

    pub fn or(&mut self, left: Edge, right: Edge) -> Result<Function, Halt> {
        let neither = self.and(!left, !right)?;
        Ok(self.not(&neither))
    }

    /// The conjunction, for some values of the variables of the positive cube `hidden`. Each edge
    /// is that of a function that is still held, or its negation.
    pub fn and_exists(&mut self, left: Edge, right: Edge, hidden: Edge) -> Result<Function, Halt> {
        let mut is_retry = false;
        loop {
            match self.product(left, right, hidden) {
                Ok(edge) => return Ok(self.keep(edge)),
                Err(Halt::Full) => self.make_room(is_retry)?,
                Err(halt) => return Err(halt),
            }
            is_retry = true;
        }
    }

    /// The function with each variable replaced by the one before it in its block.
    pub fn shifted(&mut self, function: &Function) -> Function {
        let mut images = FxHashMap::from_iter([(0, Edge::FALSE)]);
        let image =
            |images: &FxHashMap<_, Edge>, it: Edge| images[&it.variable()] ^ it.is_negated();
        for node in self.descendants(function.edge()) {
            let Node { variable, children } = self.nodes[node];
            let shifted = self.node(variable - 1, children.map(|it| image(&images, it)));
            images.insert(node, shifted);
        }
        self.keep(image(&images, function.edge()))
    }

    /// The nodes of a function but the terminal, children first.
    pub fn descendants(&self, root: Edge) -> Vec<usize> {
        let (mut pending, mut is_seen) = (vec![root], FxHashSet::from_iter([0]));
        let mut nodes = Vec::new();
        while let Some(node) = pending.pop().map(Edge::variable) {
            if is_seen.insert(node) {
                nodes.push(node);
                pending.extend(self.nodes[node].children);
            }
        }
        nodes.sort_by_key(|&node| !self.level(Edge::positive(node)));
        nodes
    }

    /// By variable: values that satisfy a function which is not false. They are false if they can be.
    pub fn example(&self, function: &Function) -> Vec<bool> {
        let (mut values, mut edge) = (vec![false; self.levels.len()], function.edge());
        while !edge.is_constant() {
            let variable = self.nodes[edge.variable()].variable;
            let [low, high] = self.cofactors(edge, variable);
            values[variable as usize] = low == Edge::FALSE;
            edge = if low == Edge::FALSE { high } else { low };
        }
        values
    }

    #[inline]
    fn level(&self, edge: Edge) -> u32 {
        self.levels[self.nodes[edge.variable()].variable as usize]
    }

    /// `variable` is at the top of `edge`, or above it.
    #[inline]
    pub fn cofactors(&self, edge: Edge, variable: u32) -> [Edge; 2] {
        match self.nodes[edge.variable()] {
            node if node.variable == variable => node.children.map(|it| it ^ edge.is_negated()),
            _ => [edge; 2],
        }
    }

    #[inline]
    pub fn node(&mut self, variable: u32, [low, high]: [Edge; 2]) -> Edge {
        if low == high {
            return low;
        }
        let children = [low, high].map(|child| child ^ high.is_negated());
        let entry = self.tables[variable as usize].entry(children);
        let edge = *entry.or_insert_with(|| {
            let node = Node { variable, children };
            let position = self.free.pop().unwrap_or(self.nodes.len());
            match self.nodes.get_mut(position) {
                Some(slot) => *slot = node,
                None => self.nodes.push(node),
            }
            Edge::positive(position)
        });
        edge ^ high.is_negated()
    }

    fn product(&mut self, left: Edge, right: Edge, mut hidden: Edge) -> Result<Edge, Halt> {
        let (mut left, right) = (left.min(right), left.max(right));
        if left == Edge::FALSE || left == !right {
            return Ok(Edge::FALSE);
        }
        if left == right {
            left = Edge::TRUE;
        }
        let top = if self.level(left) < self.level(right) {
            left
        } else {
            right
        };
        while self.level(hidden) < self.level(top) {
            hidden = self.cofactors(hidden, self.nodes[hidden.variable()].variable)[1];
        }
        if left == Edge::TRUE && hidden == Edge::TRUE {
            return Ok(right);
        }
        let hash = [left, right, hidden].iter().fold(0u64, |hash, edge| {
            (hash ^ edge.index() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let slot = (hash >> (u64::BITS - CACHE_BITS)) as usize;
        if self.cache[slot][..3] == [left, right, hidden] {
            return Ok(self.cache[slot][3]);
        }
        self.work += 1;
        if self.work.is_multiple_of(CHECKPOINT_STEPS) {
            self.control.checkpoint()?;
            if self.live_count() > self.room {
                return Err(Halt::Full);
            }
        }
        let variable = self.nodes[top.variable()].variable;
        let [lefts, rights] = [left, right].map(|edge| self.cofactors(edge, variable));
        let rest = self.cofactors(hidden, variable)[1];
        let low = self.product(lefts[0], rights[0], rest)?;
        let result = if rest == hidden {
            let high = self.product(lefts[1], rights[1], rest)?;
            self.node(variable, [low, high])
        } else if low == Edge::TRUE {
            low
        } else {
            let high = self.product(lefts[1], rights[1], rest)?;
            !self.product(!low, !high, Edge::TRUE)?
        };
        self.cache[slot] = [left, right, hidden, result];
        Ok(result)
    }

    /// Frees what no function uses. Reorders if the rest has doubled since the last time, and the
    /// operations since then have cost about as much as that will.
    fn make_room(&mut self, is_retry: bool) -> Result<(), Halt> {
        let mut uses = self.collect_garbage();
        let cost = (self.blocks.len() * self.live_count() / 16) as u64;
        if self.live_count() > 2 * self.sifted_size && self.work - self.sifted_at > cost {
            self.sift(&mut uses)?;
            (self.sifted_at, self.sifted_size) = (self.work, self.live_count());
        }
        self.room = (self.room << u32::from(is_retry)).max(4 * self.live_count());
        (self.room <= MAX_NODES).ok_or(Halt::Full)
    }

    /// Returns how many functions and nodes use each node.
    fn collect_garbage(&mut self) -> Vec<u32> {
        self.roots.retain(|root| Rc::strong_count(root) > 1);
        self.cache.fill([Edge::FALSE; 4]);
        let mut uses = vec![0; self.nodes.len()];
        uses[0] = 1;
        self.tables.iter_mut().for_each(|table| table.clear());
        let mut pending: Vec<Edge> = self.roots.iter().map(|root| **root).collect();
        while let Some(node) = pending.pop().map(Edge::variable) {
            uses[node] += 1;
            if uses[node] == 1 {
                let Node { variable, children } = self.nodes[node];
                self.tables[variable as usize].insert(children, Edge::positive(node));
                pending.extend(children);
            }
        }
        self.free = (0..uses.len()).rev().filter(|&it| uses[it] == 0).collect();
        uses
    }
}
