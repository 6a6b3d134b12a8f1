//! A sequential circuit, as in AIGER 1.9, and its runs.
//!
//! Invariant: after node 0 come the inputs, then the latches, then only gates. Constraints hold at
//! every step of a run, the last included.

use std::ops::Range;

use super::Graph;
use crate::sat::Literal;

#[derive(Clone)]
pub struct Circuit {
    pub graph: Graph,
    /// By leaf, ascending: its node in the circuit as first blasted.
    pub origins: Vec<u32>,
    pub input_count: usize,
    pub latches: Vec<Latch>,
    pub constraints: Vec<Literal>,
    /// One signal for each property, true when it is violated.
    pub bad: Vec<Literal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latch {
    /// None if it starts with any value.
    pub init: Option<bool>,
    pub next: Literal,
}

/// A node that always has the value of a signal of an earlier node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Equality {
    pub node: usize,
    pub representative: Literal,
}

/// The free choices of a run: for each step, the origins of the leaves that are true. Latches
/// count only at step 0. It means the same in every simplified form of a circuit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run(Vec<Vec<u32>>);

impl Run {
    pub fn push_step(&mut self, circuit: &Circuit, true_leaves: impl Iterator<Item = usize>) {
        let mut origins: Vec<u32> = true_leaves.map(|leaf| circuit.origins[leaf]).collect();
        origins.sort_unstable();
        self.0.push(origins);
    }

    pub fn step_count(&self) -> usize {
        self.0.len()
    }

    pub fn holds(&self, step: usize, origin: u32) -> bool {
        self.0[step].binary_search(&origin).is_ok()
    }
}

impl Circuit {
    pub fn input_nodes(&self) -> Range<usize> {
        1..1 + self.input_count
    }

    pub fn latch_nodes(&self) -> Range<usize> {
        1 + self.input_count..self.origins.len()
    }

    /// The leaves whose values a run chooses at `step`.
    pub fn free_nodes(&self, step: usize) -> impl Iterator<Item = usize> {
        let latches = if step == 0 { self.latch_nodes() } else { 0..0 };
        let is_free = |&node: &usize| self.latch(node).is_some_and(|latch| latch.init.is_none());
        self.input_nodes().chain(latches.filter(is_free))
    }

    #[inline]
    pub fn latch(&self, node: usize) -> Option<Latch> {
        self.latches
            .get(node.wrapping_sub(1 + self.input_count))
            .copied()
    }

    /// The latches with their nodes.
    pub fn each_latch(&self) -> impl Iterator<Item = (usize, Latch)> {
        self.latch_nodes().zip(self.latches.iter().copied())
    }

    /// By node: whether the constraints or `properties` depend on it over time.
    pub fn cone(&self, properties: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut pending = self.constraints.clone();
        pending.extend(properties.into_iter().map(|property| self.bad[property]));
        let mut in_cone = vec![false; self.graph.node_count()];
        while let Some(node) = pending.pop().map(Literal::variable) {
            if !std::mem::replace(&mut in_cone[node], true) {
                match self.graph.operands(node) {
                    Some(operands) => pending.extend(operands),
                    None => pending.extend(self.latch(node).map(|latch| latch.next)),
                }
            }
        }
        in_cone
    }

    /// The latches in the [cone](Self::cone) of `properties`.
    pub fn state(&self, properties: impl IntoIterator<Item = usize>) -> Vec<Literal> {
        let in_cone = self.cone(properties);
        self.latch_nodes()
            .filter(|&node| in_cone[node])
            .map(Literal::positive)
            .collect()
    }

    /// Builds one step of the circuit in `target`, and returns each node's image. `leaf` gives a
    /// leaf's. The users of an equality's node read its representative instead; the two signals
    /// that this takes to be equal are passed to `merged`, in the order of `equalities`.
    pub fn copy_into(
        &self,
        target: &mut Graph,
        mut leaf: impl FnMut(&mut Graph, usize) -> Literal,
        equalities: &[Equality],
        mut merged: impl FnMut(Equality, [Literal; 2]),
    ) -> Vec<Literal> {
        let mut equalities = equalities.iter().peekable();
        let mut images = Vec::with_capacity(self.graph.node_count());
        images.push(Literal::FALSE);
        target.reserve(self.graph.gate_count());
        for node in 1..self.graph.node_count() {
            let mut image = match self.graph.operands(node) {
                Some([left, right]) => target.and(left.through(&images), right.through(&images)),
                None => leaf(target, node),
            };
            if let Some(&equality) = equalities.next_if(|equality| equality.node == node) {
                let representative = equality.representative.through(&images);
                if image != representative {
                    merged(equality, [image, representative]);
                }
                image = representative;
            }
            images.push(image);
        }
        images
    }

    /// The circuit with `equalities`, which are sorted by node, applied, and with nothing outside
    /// the cone of influence.
    pub fn merged(&self, equalities: &[Equality]) -> Self {
        if equalities.is_empty() {
            return self.trimmed();
        }
        let mut graph = Graph::with_leaves(self.origins.len() - 1);
        let same = |_: &mut Graph, leaf| Literal::positive(leaf);
        let images = self.copy_into(&mut graph, same, equalities, |_, _| ());
        self.translated(graph, &images, |_| true).trimmed()
    }

    fn trimmed(&self) -> Self {
        let in_cone = self.cone(0..self.bad.len());
        let mut graph = Graph::default();
        graph.reserve(in_cone.iter().filter(|&&is_kept| is_kept).count());
        let mut images = vec![Literal::FALSE; in_cone.len()];
        for node in (1..in_cone.len()).filter(|&node| in_cone[node]) {
            images[node] = match self.graph.operands(node) {
                Some([left, right]) => graph.and(left.through(&images), right.through(&images)),
                None => graph.leaf(),
            };
        }
        self.translated(graph, &images, |leaf| leaf == 0 || in_cone[leaf])
    }

    fn translated(
        &self,
        graph: Graph,
        images: &[Literal],
        is_kept: impl Fn(usize) -> bool,
    ) -> Self {
        let latches = self.each_latch().filter(|&(node, _)| is_kept(node));
        let leaves = (0..self.origins.len()).filter(|&leaf| is_kept(leaf));
        let translate = |signal: &Literal| signal.through(images);
        Self {
            origins: leaves.map(|leaf| self.origins[leaf]).collect(),
            input_count: self.input_nodes().filter(|&node| is_kept(node)).count(),
            latches: (latches.map(|(_, latch)| Latch {
                next: translate(&latch.next),
                ..latch
            }))
            .collect(),
            constraints: graph.conjuncts(self.constraints.iter().map(translate)),
            bad: self.bad.iter().map(translate).collect(),
            graph,
        }
    }
}
