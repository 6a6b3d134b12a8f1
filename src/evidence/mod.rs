//! Checking what the engines claim against the model as read, and storing it for other tools.
//!
//! Invariant: nothing here uses an engine, a simplification pass or our own SAT core. Runs are
//! replayed by the word-level evaluator, and certificates are re-proved by CaDiCaL. The exception is
//! `relation`, which folds Boolean operators and `ite` by the rewriting rules.

mod abstraction;
mod certificate;
mod certify;
mod lasso;
pub mod liveness;
mod obligations;
mod reduction;
mod relation;
mod replay;
mod script;
mod strengthening;
mod vacuity;
mod waveform;
mod witness;
mod witness_circuit;
mod word;

pub use abstraction::{Abstraction, Address, Cut, Precision, changing_terms};
pub use certificate::{Certificate, Checker, Induction, Invariant};
pub use certify::{Refusal, Shown, certify};
pub use lasso::replay_lasso;
pub use reduction::check_rewriting;
pub use replay::replay;
pub use script::write_script;
pub use strengthening::Strengthening;
pub use vacuity::vacuity;
pub use waveform::{write_lasso_waveform, write_waveform};
pub use witness::WitnessFormat;
pub use witness_circuit::write_witness_circuit;

pub use word::{
    Extension, Prophecy, WordCertificate, confirm, confirm_choices, word_vacuity, write_word_script,
};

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
