//! From generalised acceptance on edges to accepting states.
//!
//! Each state is paired with the bits that it still waits for, lowest first, and accepts when there
//! are none. Only the bits that matter inside a component are awaited there. (Babiak et al.,
//! "Compositional approach to suspension and other improvements to LTL translation", SPIN 2013.)

use super::graph::{Edge, Graph};

pub(super) fn degeneralise(graph: &Graph) -> Graph {
    let components = graph.components();
    let relevant = graph.join_pending(&components, |all, one| all | one);
    let always_pending = graph.join_pending(&components, |all, one| all & one);
    let restart = |state: usize| match always_pending[components[state]] {
        Some(0) => relevant[components[state]].unwrap_or_default(),
        _ => u64::MAX,
    };
    let edges_of = |&(state, awaited): &(usize, u64)| {
        let round = if awaited == 0 {
            restart(state)
        } else {
            awaited
        };
        let follow = |edge: &Edge| {
            let is_inside = components[edge.target] == components[state];
            let rest = if is_inside && always_pending[components[state]] == Some(0) {
                // The edge settles the awaited bits below the first that it leaves pending.
                let unmet = round & edge.pending;
                round & (unmet | unmet.wrapping_neg())
            } else {
                restart(edge.target)
            };
            Edge {
                target: (edge.target, rest),
                pending: u64::from(awaited != 0),
                label: edge.label,
            }
        };
        graph.edges[state].iter().map(follow).collect()
    };
    let (product, states) = Graph::explore((0, restart(0)), edges_of);
    keep_deepest_copies(&product, |copy| states[copy].0)
}

/// Copies of one state accept the same runs, so an edge may lead to any of them. The copies in the
/// deepest component are closed under the edges inside the original component, and suffice.
fn keep_deepest_copies(product: &Graph, original: impl Fn(usize) -> usize) -> Graph {
    let components = product.components();
    let mut copies: Vec<usize> = (0..components.len()).collect();
    copies.sort_by_key(|&copy| components[copy]);
    let mut deepest = rustc_hash::FxHashMap::default();
    for copy in copies {
        deepest.entry(original(copy)).or_insert(copy);
    }
    let redirect = |copy: usize| match deepest[&original(copy)] {
        deeper if components[deeper] < components[copy] => deeper,
        _ => copy,
    };
    let edges_of = |&copy: &usize| {
        let mut edges = product.edges[copy].clone();
        for edge in &mut edges {
            edge.target = redirect(edge.target);
        }
        edges
    };
    Graph::explore(redirect(0), edges_of).0
}
