//! The strongly connected components of a Büchi automaton, by what their cycles accept.
//!
//! An accepting cycle of a product lies within one component that is not rejecting. (Černá and
//! Pelánek, "Relating hierarchy of temporal properties to model checking", MFCS 2003.)

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Which cycles of a component pass through an accepting state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// None, if there are cycles at all.
    Rejecting,
    /// All.
    Weak,
    /// Some.
    Strong,
}

#[derive(Clone, Debug)]
pub struct Components {
    /// By state.
    numbers: Vec<usize>,
    /// By component.
    strengths: Vec<Strength>,
}

impl Components {
    /// Classifies the automaton with these accepting states, and these pairs of source and target.
    pub fn new(accepting: &[bool], arcs: &[(usize, usize)]) -> Components {
        let numbers = number_components(accepting.len(), arcs.iter().copied());
        let rejects = |&(source, target): &(usize, usize)| !accepting[source] && !accepting[target];
        let rejecting_arcs = arcs.iter().copied().filter(rejects);
        let rejecting = number_components(accepting.len(), rejecting_arcs.clone());
        let mut strengths = vec![Strength::Rejecting; accepting.len()];
        for &(source, target) in arcs {
            if accepting[source] && numbers[source] == numbers[target] {
                strengths[numbers[source]] = Strength::Weak;
            }
        }
        for (source, target) in rejecting_arcs {
            let strength = &mut strengths[numbers[source]];
            if rejecting[source] == rejecting[target] && *strength == Strength::Weak {
                *strength = Strength::Strong;
            }
        }
        Components { numbers, strengths }
    }

    /// That of the component of a state.
    pub fn strength(&self, state: usize) -> Strength {
        self.strengths[self.numbers[state]]
    }

    /// Whether an edge between two states may be part of an accepting cycle.
    pub fn may_accept(&self, source: usize, target: usize) -> bool {
        self.numbers[source] == self.numbers[target] && self.strength(source) != Strength::Rejecting
    }
}

/// The component of each of `count` nodes. No arc leads to a higher number.
pub(super) fn number_components(
    count: usize,
    arcs: impl Iterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::default();
    for _ in 0..count {
        graph.add_node(());
    }
    graph.extend_with_edges(arcs.map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    let mut numbers = vec![0; count];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        for member in members {
            numbers[member.index()] = number;
        }
    }
    numbers
}
