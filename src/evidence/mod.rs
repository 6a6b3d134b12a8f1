//! Checking what the engines claim, against the model as read.
//!
//! Invariant: nothing here uses an engine, a simplification pass or our own SAT core. Runs are
//! replayed by the word-level evaluator, and certificates are re-proved by CaDiCaL.

mod certificate;
mod lasso;
mod reduction;
mod replay;
mod vacuity;

pub use certificate::{Certificate, Checker, Induction, Invariant};
pub use lasso::replay_lasso;
pub use reduction::check_rewriting;
pub use replay::replay;
pub use vacuity::vacuity;

use crate::control::Stopped;

/// Why evidence was not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The evidence is wrong, for this reason.
    Invalid(String),
    Stopped,
}

impl From<Stopped> for Rejection {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

fn require(condition: bool, otherwise: &str) -> Result<(), Rejection> {
    condition
        .then_some(())
        .ok_or_else(|| Rejection::Invalid(otherwise.to_owned()))
}
