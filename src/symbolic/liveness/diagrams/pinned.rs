//! The latches whose value is known after step 0 of any fair run.
//!
//! Models that come from a relation have a latch that falls for good once a step breaks it. The
//! states behind that are garbage, and would swamp the diagrams. Invariant: a latch is pinned by its
//! next function, by a constraint, or by a dead region that comes with its [`Fact`].

use std::sync::Arc;

use crate::circuit::{Circuit, ternary_values};
use crate::evidence::liveness::{Fact, own_conditions};
use crate::sat::{Literal, Rows};

/// By leaf: its value, if it is pinned.
pub(super) fn pin(circuit: &Circuit) -> (Vec<Option<bool>>, Vec<Fact>) {
    let mut constant = vec![None; circuit.origins.len()];
    let mut signals = Vec::new();
    for (node, latch) in circuit.each_latch().filter(|(_, it)| it.next.is_constant()) {
        constant[node] = Some(latch.next == Literal::TRUE);
        signals.push(Literal::positive(node) ^ (latch.next == Literal::FALSE));
    }
    let (mut pinned, mut facts) = (constant.clone(), Vec::new());
    for (node, latch) in circuit.each_latch().filter(|it| constant[it.0].is_none()) {
        for value in [false, true] {
            let signal = Literal::positive(node) ^ !value;
            if circuit.constraints.contains(&signal) {
                pinned[node] = Some(value);
            }
            let known = |leaf: usize| {
                if leaf == node {
                    Some(value)
                } else {
                    constant[leaf]
                }
            };
            let values = ternary_values(circuit, known);
            let has = |signal: Literal, value: bool| {
                values[signal.variable()] == Some(value != signal.is_negated())
            };
            if has(latch.next, value)
                && let Some(condition) = own_conditions(circuit)
                    .iter()
                    .position(|&it| has(it, false))
            {
                let mut region = Rows::default();
                signals
                    .iter()
                    .chain([&signal])
                    .for_each(|&it| region.push([it]));
                let region = Arc::new(region);
                facts.push(Fact::Avoids { region, condition });
                pinned[node] = Some(!value);
            }
        }
    }
    (pinned, facts)
}
