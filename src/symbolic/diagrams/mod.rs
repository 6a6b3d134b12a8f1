//! Binary decision diagrams, for reachability and for the search for fair cycles.
//!
//! Reading guide: `manager` holds the nodes and `sift` reorders them. `relation` is a circuit's
//! steps, and `reach` the safety engine. Invariant: a diagram leaves this folder only as choices
//! among a circuit's signals, which a SAT solver checks.
//!
//! Bryant, "Graph-Based Algorithms for Boolean Function Manipulation", 1986.

mod manager;
mod reach;
mod relation;
mod sift;

use rustc_hash::FxHashMap;

use crate::evidence::liveness::Diagram;
use crate::sat::Literal;
pub(super) use manager::{Edge, Function, Halt, Manager, TERMINAL};
pub use reach::{reachability, suits_diagrams};
pub(super) use relation::{Relation, Steps, declare};

/// `function` over the leaves that have these `variables`.
pub(super) fn export(manager: &Manager, variables: &[u32], function: &Function) -> Diagram {
    let leaves: FxHashMap<u32, usize> = variables.iter().copied().zip(0..).collect();
    let nodes = manager.descendants(function.edge());
    let numbers: FxHashMap<usize, usize> = [0].iter().chain(&nodes).copied().zip(0..).collect();
    let branch = |edge: Edge| Literal::positive(numbers[&edge.variable()]) ^ edge.is_negated();
    let choices = nodes.iter().map(|&node| {
        let manager::Node { variable, children } = manager.nodes[node];
        (Literal::positive(leaves[&variable]), children.map(branch))
    });
    Diagram {
        choices: choices.collect(),
        root: branch(function.edge()),
    }
}
