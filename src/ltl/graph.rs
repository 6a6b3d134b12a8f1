//! Automata under construction, with generalised acceptance on their edges.
//!
//! State 0 is initial. A run is accepted if no bit is pending on all its edges from some point on.
//! In a plain Büchi automaton, bit 0 is pending on exactly the edges that leave a rejecting state.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::components::number_components;
use super::cube::Cube;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge<Target = usize> {
    pub target: Target,
    pub pending: u64,
    pub label: Cube,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    /// By source.
    pub edges: Vec<Vec<Edge>>,
}

/// Numbers things in the order in which they are first met.
pub(super) struct Numbering<Item> {
    pub items: Vec<Item>,
    numbers: FxHashMap<Item, usize>,
}

impl<Item> Default for Numbering<Item> {
    fn default() -> Self {
        Numbering {
            items: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<Item: Clone + Eq + Hash> Numbering<Item> {
    pub fn number(&mut self, item: Item) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// Drops each edge that better ones cover, narrows those that they overlap, and joins labels that
/// differ in one sign. `is_as_good` is a preorder on targets.
pub(super) fn prune<Target: Ord>(
    edges: &mut Vec<Edge<Target>>,
    is_as_good: impl Fn(&Target, &Target) -> bool,
) {
    edges.sort_unstable();
    edges.dedup();
    for position in (0..edges.len()).rev() {
        let edge = &edges[position];
        let others = edges[..position].iter().chain(&edges[position + 1..]);
        let better = others.filter(|other| {
            other.pending & !edge.pending == 0
                && other.label.and(edge.label).is_some()
                && is_as_good(&other.target, &edge.target)
        });
        let is_covered = edge
            .label
            .is_covered(better.clone().map(|other| other.label));
        let rivals = better.filter(|it| it.pending != edge.pending || it.target != edge.target);
        let narrowed = rivals.fold(edge.label, |label, rival| label.without(rival.label));
        let mut parallel = (0..position).rev().take_while(|&other| {
            edges[other].pending == edge.pending && edges[other].target == edge.target
        });
        let merger =
            parallel.find_map(|other| Some((other, edges[other].label.merge(edge.label)?)));
        match merger {
            _ if is_covered => {}
            Some((other, label)) => edges[other].label = label,
            None => {
                edges[position].label = narrowed;
                continue;
            }
        }
        edges.remove(position);
    }
}

impl Graph {
    /// The graph of the states that `initial` reaches, given the edges of any state.
    pub fn explore<State: Clone + Eq + Hash>(
        initial: State,
        mut edges_of: impl FnMut(&State) -> Vec<Edge<State>>,
    ) -> (Graph, Vec<State>) {
        let (mut graph, mut states) = (Graph::default(), Numbering::default());
        states.number(initial);
        while let Some(state) = states.items.get(graph.edges.len()) {
            let edges = edges_of(state).into_iter().map(|edge| Edge {
                target: states.number(edge.target),
                pending: edge.pending,
                label: edge.label,
            });
            graph.edges.push(edges.collect());
        }
        (graph, states.items)
    }

    /// Every edge, with its source.
    pub fn all_edges(&self) -> impl Iterator<Item = (usize, &Edge)> {
        let states = self.edges.iter().enumerate();
        states.flat_map(|(source, edges)| edges.iter().map(move |edge| (source, edge)))
    }

    /// The component of each state. No edge leads to a higher number.
    pub fn components(&self) -> Vec<usize> {
        let arcs = self.all_edges().map(|(source, edge)| (source, edge.target));
        number_components(self.edges.len(), arcs)
    }

    /// Joins, for each component with a cycle, what is pending on the edges inside it.
    pub fn join_pending(
        &self,
        components: &[usize],
        join: fn(u64, u64) -> u64,
    ) -> Vec<Option<u64>> {
        let mut joined = vec![None; components.len()];
        for (source, edge) in self.all_edges() {
            if components[source] == components[edge.target] {
                let all = &mut joined[components[source]];
                *all = Some(all.map_or(edge.pending, |all| join(all, edge.pending)));
            }
        }
        joined
    }

    /// Without the states that accept nothing, and with everything pending in the components that
    /// hold no accepting cycle.
    pub fn trim(&self) -> Graph {
        let components = self.components();
        let always_pending = self.join_pending(&components, |all, one| all & one);
        let everything = self
            .all_edges()
            .fold(0, |all, (_, edge)| all | edge.pending);
        let mut is_useful: Vec<bool> = always_pending.iter().map(|&it| it == Some(0)).collect();
        let mut edges: Vec<_> = self.all_edges().collect();
        edges.sort_by_key(|&(source, _)| components[source]);
        for (source, edge) in edges {
            is_useful[components[source]] |= is_useful[components[edge.target]];
        }
        let edges_of = |&state: &usize| {
            let mut edges = self.edges[state].clone();
            edges.retain(|edge| is_useful[components[edge.target]]);
            if always_pending[components[state]] != Some(0) {
                edges.iter_mut().for_each(|edge| edge.pending = everything);
            }
            edges
        };
        Graph::explore(0, edges_of).0
    }

    /// In a plain Büchi automaton, sets whether the states on no cycle accept.
    pub fn mark_transient_states(&mut self, accepts: bool) {
        let components = self.components();
        let cycles = self.join_pending(&components, |all, _| all);
        for (edges, component) in self.edges.iter_mut().zip(components) {
            for edge in edges.iter_mut().filter(|_| cycles[component].is_none()) {
                edge.pending = u64::from(!accepts);
            }
        }
    }
}
