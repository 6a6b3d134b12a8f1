//! Finding out whether a property holds only because the model has no runs, or only short ones.
//!
//! Invariant: a reason is given only when it is proved.

use crate::circuit::{Circuit, Elimination, Start, Unrolling};
use crate::control::{Control, Stopped};

/// A warning must not hold back a verdict for long, so a harder question goes unanswered.
const CONFLICT_LIMIT: i32 = 100_000;
/// The search for an early end, which nearly always finds none, gets far less.
const LATER_CONFLICT_LIMIT: i32 = 300;
const UNROLLED_NODE_LIMIT: usize = 10_000;
/// Each step costs a table with an entry for each node of the circuit, used or not.
const TABLE_LIMIT: usize = 1 << 21;

pub(super) const NO_RUNS: &str = "the model has no runs, so any property holds: \
                       no state meets the initial conditions and the constraints";

/// Steps to look at, each with what it means that no run gets there.
macro_rules! horizons {
    ($($step:literal),*) => {
        [$(($step, concat!(
            "every run ends before step ", $step,
            ", so nothing later is checked: the assumptions or the transitions allow no more"
        ))),*]
    };
}
pub(super) const HORIZONS: [(usize, &str); 9] = horizons!(1, 2, 4, 8, 16, 32, 64, 128, 256);

pub fn vacuity(circuit: &Circuit, control: &Control) -> Result<Option<&'static str>, Stopped> {
    if circuit.constraints.is_empty() {
        return Ok(None);
    }
    let mut unrolling = Unrolling::new(circuit, Start::Initial, control, Elimination::Off);
    unrolling.constrain(0);
    match unrolling.prover.solve_within(&[], Some(CONFLICT_LIMIT))? {
        Some(true) => early_end(circuit, unrolling),
        Some(false) => Ok(Some(NO_RUNS)),
        None => Ok(None),
    }
}

fn early_end(circuit: &Circuit, mut unrolling: Unrolling) -> Result<Option<&'static str>, Stopped> {
    let mut reached = 0;
    for (horizon, reason) in HORIZONS {
        let mut constraints = Vec::new();
        for step in reached + 1..=horizon {
            constraints.extend(unrolling.all_at(step, &circuit.constraints));
            if unrolling.prover.graph.node_count() > UNROLLED_NODE_LIMIT
                || step * circuit.graph.node_count() > TABLE_LIMIT
            {
                return Ok(None);
            }
        }
        let prover = &mut unrolling.prover;
        prover.assert_all(&constraints);
        match prover.solve_within(&[], Some(LATER_CONFLICT_LIMIT))? {
            Some(true) => reached = horizon,
            Some(false) => return Ok(Some(reason)),
            None => break,
        }
    }
    Ok(None)
}
