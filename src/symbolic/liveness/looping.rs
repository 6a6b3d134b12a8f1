//! Liveness to safety: IC3 on the circuit with a saved copy of its state.
//!
//! Invariant: a latch that settles needs no copy, since the monitor starts afresh if it changes.
//!
//! Biere, Artho and Schuppan, "Liveness Checking as Safety Checking", FMICS 2002.

use super::path::{Path, on_base};
use super::{Answer, Quest, Reply, proof};
use crate::evidence::liveness::Monitor;
use crate::symbolic::{Finding, Ic3Options};

pub fn liveness_to_safety(quest: &Quest, options: Ic3Options) -> Reply {
    let watched = Monitor::Loop.attach(quest.circuit, quest.facts);
    quest.ask(watched.circuit.clone(), options, |finding| {
        Some(match finding {
            Finding::Violation { run, .. } => {
                let lasso =
                    Path::lasso_in(quest.circuit, run.step_count(), on_base(&watched, &run));
                Answer::Lasso(lasso.expect("the monitor has seen a lasso"))
            }
            Finding::Proof { certificate, .. } => proof(quest.facts, Monitor::Loop, 0, certificate),
        })
    })
}
