//! Finding out whether a property holds only because the model has no runs.
//!
//! Invariant: a reason is given only when it is proved.

use crate::circuit::{Circuit, Elimination, Start, Unrolling};
use crate::control::{Control, Stopped};

/// A warning must not hold back a verdict for long, so a harder question goes unanswered.
const CONFLICT_LIMIT: i32 = 100_000;

pub fn vacuity(circuit: &Circuit, control: &Control) -> Result<Option<&'static str>, Stopped> {
    let mut unrolling = Unrolling::new(circuit, Start::Initial, control, Elimination::Off);
    unrolling.constrain(0);
    let has_run = unrolling.prover.solve_within(&[], Some(CONFLICT_LIMIT))?;
    let reason = "no state meets the initial conditions and the constraints";
    Ok((has_run == Some(false)).then_some(reason))
}
