//! The explicit-state checker, the DVE reader and the LTL translator, against plain references.
//!
//! Every random test is seeded. `EXPLICIT_ROUNDS=20` runs twenty times as many cases, and
//! `PROPTEST_RNG_SEED` others.

mod command;
#[path = "../common/mod.rs"]
pub mod common;
mod dve;
mod generate;
mod ltl;
mod native;
mod reference;
mod search;
mod systems;

use generate::cases;
use latchkey::explicit::{Model, Options, Report, Verdict, check};
use vmt::guarded::Program;

fn options(jobs: usize, exhaustive: bool) -> Options {
    Options {
        jobs: jobs.try_into().unwrap(),
        exhaustive,
        ..Options::default()
    }
}

fn read(text: &str) -> vmt::Dve {
    vmt::Dve::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn run(program: &Program, jobs: usize, exhaustive: bool) -> Report {
    check(
        &Model::from_program(program.clone()),
        &options(jobs, exhaustive),
    )
    .unwrap()
}

/// Whether each property is violated.
fn violations(report: &Report) -> Vec<bool> {
    let is_violated = |verdict: &Option<Verdict>| match verdict {
        Some(Verdict::Safe { .. }) => false,
        Some(Verdict::Unsafe { .. }) => true,
        other => panic!("no verdict: {other:?}"),
    };
    report.verdicts.iter().map(is_violated).collect()
}
