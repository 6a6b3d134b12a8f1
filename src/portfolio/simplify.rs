//! The order and budgets of the simplification passes.
//!
//! Invariant: only passes that take linear time come before the engines start. The others run
//! beside them, with budgets that grow, and hand over each circuit that they make smaller.

use std::sync::Arc;

use vmt::{Rewriting, System};

use crate::circuit::{Circuit, Layout, Scope, Stage, constant_latches, find_equalities};
use crate::control::{Control, Stopped};

/// Conflicts allowed for one candidate, in the first round and in the last.
const FIRST_BUDGET: u64 = 100;
const LAST_BUDGET: u64 = 10_000;
/// Engines start again on a circuit that has less than this share of their latches or gates.
const LATCH_PERCENT: usize = 95;
const GATE_PERCENT: usize = 80;

/// The blasted cone of influence. If `simplify`, its terms are rewritten first, and it lacks the
/// latches that ternary simulation shows to be constant.
pub(super) fn quickly(
    system: &System,
    layout: &Layout,
    simplify: bool,
) -> (Option<Rewriting>, Arc<Stage>) {
    let rewriting = simplify.then(|| Rewriting::new(&system.terms, layout.cone()));
    let circuit = match &rewriting {
        Some(rewriting) => layout.circuit(system, layout.words(&rewriting.terms), |term| {
            rewriting.image(term)
        }),
        None => layout.circuit(system, layout.words(&system.terms), |term| term),
    };
    let constants = if simplify {
        constant_latches(&circuit)
    } else {
        Vec::new()
    };
    (rewriting, Stage::first(circuit).merge(constants))
}

pub(super) fn thoroughly(
    mut stage: Arc<Stage>,
    control: &Control,
    improved: impl Fn(&Arc<Stage>),
) -> Result<(), Stopped> {
    let mut budget = FIRST_BUDGET;
    while budget <= LAST_BUDGET {
        let mut gave_up = false;
        for scope in [Scope::Combinational, Scope::Sequential] {
            let found = find_equalities(&stage.circuit, scope, budget, control)?;
            gave_up |= found.gave_up;
            if !found.equalities.is_empty() {
                stage = stage.merge(found.equalities);
            }
        }
        improved(&stage);
        if !gave_up {
            break;
        }
        budget *= 10;
    }
    Ok(())
}

/// Whether starting the engines again on `new` is worth the work that they lose.
pub(super) fn is_much_smaller(new: &Circuit, old: &Circuit) -> bool {
    let shrinks = |size: fn(&Circuit) -> usize, percent| size(new) * 100 < size(old) * percent;
    shrinks(|circuit| circuit.latches.len(), LATCH_PERCENT)
        || shrinks(|circuit| circuit.graph.gate_count(), GATE_PERCENT)
}
