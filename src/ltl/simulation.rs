//! Shrinks an automaton by direct simulation.
//!
//! One state simulates another if it can answer each of its edges with no more pending, and into a
//! state that simulates the target. States that simulate each other merge, and an edge goes if better
//! ones cover it. (Somenzi and Bloem, "Efficient Büchi automata from LTL formulae", CAV 2000.)

use super::graph::{Edge, Graph, prune};

/// Each round compares all pairs of edges, so larger automata are left as they are.
const MAX_EDGES: usize = 1 << 13;

pub(super) fn reduce(graph: Graph) -> Graph {
    if graph.all_edges().count() > MAX_EDGES {
        return graph;
    }
    let simulates = simulation(&graph);
    let states = 0..graph.edges.len();
    let representative = |state: usize| {
        let is_equivalent = |&other: &usize| simulates[state][other] && simulates[other][state];
        states.clone().find(is_equivalent).unwrap_or(state)
    };
    let representatives: Vec<usize> = states.clone().map(representative).collect();
    let edges_of = |&state: &usize| {
        let mut edges = graph.edges[state].clone();
        for edge in &mut edges {
            edge.target = representatives[edge.target];
        }
        prune(&mut edges, |&better, &worse| simulates[better][worse]);
        edges
    };
    Graph::explore(0, edges_of).0
}

/// The greatest simulation: entry `[p][q]` says whether `p` simulates `q`.
fn simulation(graph: &Graph) -> Vec<Vec<bool>> {
    let count = graph.edges.len();
    let mut simulates = vec![vec![true; count]; count];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (better, worse) in (0..count * count).rev().map(|it| (it / count, it % count)) {
            let is_answered = |edge: &Edge| {
                let answers = graph.edges[better].iter().filter(|answer| {
                    answer.pending & !edge.pending == 0 && simulates[answer.target][edge.target]
                });
                edge.label.is_covered(answers.map(|answer| answer.label))
            };
            if simulates[better][worse] && !graph.edges[worse].iter().all(is_answered) {
                simulates[better][worse] = false;
                has_changed = true;
            }
        }
    }
    simulates
}
