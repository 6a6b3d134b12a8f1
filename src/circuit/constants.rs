//! Ternary simulation: the latches that never leave their initial value, whatever the inputs.
//!
//! Invariant: a value only ever changes from known to unknown, so each node changes once, and the
//! constants that remain are inductive.
//!
//! Bjesse and Kukula, "Automatic Generalized Phase Abstraction for Formal Verification", 2005.

use super::{Circuit, Equality};
use crate::sat::{Literal, Rows};

/// By node: its value at step 0, if the initial values of the latches settle it.
pub fn initial_values(circuit: &Circuit) -> Vec<Option<bool>> {
    ternary_values(circuit, |node| circuit.latch(node)?.init)
}

/// By node: its value, if those that are `known` of the latches settle it.
pub fn ternary_values(
    circuit: &Circuit,
    known: impl Fn(usize) -> Option<bool>,
) -> Vec<Option<bool>> {
    let mut values = vec![None; circuit.graph.node_count()];
    values[0] = Some(false);
    for node in circuit.latch_nodes() {
        values[node] = known(node);
    }
    for (node, operands) in circuit.graph.gates() {
        values[node] = conjunction(&values, operands);
    }
    values
}

pub fn constant_latches(circuit: &Circuit) -> Vec<Equality> {
    let mut values = initial_values(circuit);
    let mut edges = Vec::new();
    for (node, operands) in circuit
        .graph
        .gates()
        .filter(|&(node, _)| values[node].is_some())
    {
        edges.extend(operands.map(|operand| (operand.variable() as u32, node as u32)));
    }
    edges.extend(
        circuit
            .each_latch()
            .map(|(node, latch)| (latch.next.variable() as u32, node as u32)),
    );
    let users = Rows::grouped(values.len(), &edges);
    let mut pending: Vec<usize> = circuit.latch_nodes().collect();
    while let Some(node) = pending.pop() {
        let computed = match circuit.latch(node) {
            Some(latch) => value(&values, latch.next),
            None => circuit
                .graph
                .operands(node)
                .and_then(|operands| conjunction(&values, operands)),
        };
        if values[node].is_some() && values[node] != computed {
            values[node] = None;
            pending.extend(users.row(node).iter().map(|&user| user as usize));
        }
    }
    let constant = |node: usize| {
        let representative = Literal::constant(values[node]?);
        Some(Equality {
            node,
            representative,
        })
    };
    circuit.latch_nodes().filter_map(constant).collect()
}

fn value(values: &[Option<bool>], signal: Literal) -> Option<bool> {
    values[signal.variable()].map(|value| value != signal.is_negated())
}

fn conjunction(values: &[Option<bool>], operands: [Literal; 2]) -> Option<bool> {
    match operands.map(|operand| value(values, operand)) {
        [Some(false), _] | [_, Some(false)] => Some(false),
        [Some(true), Some(true)] => Some(true),
        _ => None,
    }
}
