//! Latchkey checks hardware models. The [`vmt`] crate reads or builds a model, and
//! [`portfolio::check`] gives each of its properties a verdict, with evidence that has been checked.
//!
//! ```
//! use latchkey::portfolio::{Options, Verdict, check};
//!
//! let counter = "1 sort bitvec 3\n2 sort bitvec 1\n3 zero 1\n4 state 1 count\n5 init 1 4 3\n\
//!                6 inc 1 4\n7 next 1 4 6\n8 redand 2 4\n9 bad 8 full\n";
//! let system = vmt::read(counter.as_bytes(), vmt::Format::Btor2)?;
//! let outcomes = check(&system, &Options::default())?;
//! match &outcomes[0].as_ref().expect("decided").verdict {
//!     Verdict::Unsafe(trace) => assert_eq!(trace.steps.len(), 8),
//!     _ => panic!("the counter does fill up"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `examples/counter.rs` builds a model term by term. [`verilog::load`] reads a design,
//! [`explicit::check`] searches every state, and [`evidence::certify`] checks stored evidence.
//!
//! The modules are layers: `docs/architecture.md` says which may use which.

pub mod bench;
pub mod campaign;
pub mod circuit;
pub mod cli;
pub mod closure;
pub mod coherence;
pub mod control;
pub mod evidence;
pub mod explicit;
pub mod followup;
pub mod ltl;
pub mod output;
pub mod portfolio;
mod process;
pub mod report;
pub mod sat;
pub mod smt;
pub mod symbolic;
pub mod verilog;

pub use vmt;

/// Property tests run the same `cases` every time, unless `PROPTEST_RNG_SEED` says otherwise.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let mut config = Config::with_cases(cases);
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config
}
