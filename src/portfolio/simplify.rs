//! The order and budgets of the simplification passes.
//!
//! Invariant: only passes that take linear time come before the engines start. The others run
//! beside them, with budgets that grow, and hand over each circuit that they make smaller.

use std::sync::Arc;

use crate::circuit::{Scope, Stage, constant_latches, find_equalities};
use crate::control::{Control, Stopped};

/// Conflicts allowed for one candidate, in the first round and in the last.
const FIRST_BUDGET: u64 = 100;
const LAST_BUDGET: u64 = 10_000;

/// The cone of influence, without the latches that ternary simulation shows to be constant.
pub(super) fn quickly(stage: &Arc<Stage>) -> Arc<Stage> {
    stage.merge(constant_latches(&stage.circuit))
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
            let start = std::time::Instant::now();
            let found = find_equalities(&stage.circuit, scope, budget, control)?;
            gave_up |= found.gave_up;
            if !found.equalities.is_empty() {
                let before = (
                    stage.circuit.latches.len(),
                    stage.circuit.graph.gate_count(),
                );
                stage = stage.merge(found.equalities);
                if crate::knob!("V", 0) > 0 {
                    eprintln!(
                        "{scope:?} {budget} {before:?} -> {:?} {:?} {}",
                        (
                            stage.circuit.latches.len(),
                            stage.circuit.graph.gate_count()
                        ),
                        start.elapsed(),
                        found.gave_up
                    );
                }
                improved(&stage);
            } else if crate::knob!("V", 0) > 0 {
                eprintln!(
                    "{scope:?} {budget} nothing {:?} {:?}",
                    (
                        stage.circuit.latches.len(),
                        stage.circuit.graph.gate_count()
                    ),
                    start.elapsed()
                );
            }
        }
        if !gave_up {
            break;
        }
        budget *= 10;
    }
    Ok(())
}
