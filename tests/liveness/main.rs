//! Liveness and LTL with the symbolic engines: against explicit search and the meaning of formulas,
//! as a user sees them, and with evidence that has been tampered with.
//!
//! `PROPTEST_CASES` sets how many models each random test takes, and `PROPTEST_RNG_SEED` which.

#[path = "../common/cases.rs"]
mod cases;
mod command;
#[path = "../common/mod.rs"]
pub mod common;
mod evidence;
mod generate;
mod meaning;
#[cfg(feature = "z3")]
mod numbers;
mod random;
mod verilog;
