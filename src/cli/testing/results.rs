//! Prints the summary of a campaign, whether it was run or merged.

use std::io::{self, Write};

use itertools::Itertools;

use crate::campaign::Summary;
use crate::campaign::summary::FailingTest;
use crate::cli::exit;

/// Where failing tests go without `--out`.
pub const FAILURE_FOLDER: &str = "failures";

pub fn totals(tests: usize, operations: u64, failures: usize, pairs: [usize; 2]) -> String {
    let [covered, total] = pairs;
    format!(
        "tests: {tests}, operations: {operations}, failures: {failures}, \
         pairs covered: {covered} of {total}"
    )
}

/// What went wrong in a test, without its run.
pub fn write_finding(out: &mut dyn Write, test: &FailingTest) -> io::Result<()> {
    let kind = test.finding.kind.replace('_', " ");
    writeln!(out, "FAILED, {kind}: {}", test.finding.description)?;
    write_replay(out, test)
}

pub fn write_replay(out: &mut dyn Write, test: &FailingTest) -> io::Result<()> {
    writeln!(out, "to run it again: {}\n", test.replay_command())
}

pub fn write_incidents(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    summary.incidents.iter().try_for_each(|test| {
        let cause = &test.finding.description;
        writeln!(out, "NO RESULT from the simulator: {cause}")?;
        write_replay(out, test)
    })
}

/// The incidents, the coverage by controller, and the totals.
pub fn write(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    write_incidents(out, summary)?;
    writeln!(out, "controller       pairs      stalls  per instance")?;
    for one in &summary.controllers {
        let pairs = format!("{}/{}", one.covered, one.total);
        let stalls = format!("{}/{}", one.covered_stalls, one.total_stalls);
        let extremes = [one.instances.iter().min(), one.instances.iter().max()];
        let range = extremes.into_iter().flatten().dedup().join(" to ");
        writeln!(out, "{:<10} {pairs:>11} {stalls:>11}  {range}", one.name)?;
    }
    if let Some(reason) = &summary.reason {
        writeln!(out, "stopped early: {reason}")?;
    }
    let pairs = [summary.covered, summary.total];
    let line = totals(summary.tests, summary.operations, summary.failures, pairs);
    writeln!(out, "{line}")
}

/// A test that got no answer leaves the campaign undecided, as stopping early does.
pub fn exit_code(summary: &Summary) -> u8 {
    match summary {
        Summary { failures: 1.., .. } => exit::VIOLATED,
        Summary { reason: None, .. } if summary.incidents.is_empty() => exit::HOLDS,
        _ => exit::UNDECIDED,
    }
}
