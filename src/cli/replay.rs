//! `verify replay`, and the way in which a failing test is shown.

use std::io::{self, Write};
use std::path::PathBuf;

use itertools::Itertools;
use miette::{IntoDiagnostic, miette};

use super::{exit, print, print_json};
use crate::coherence::protocol::Protocol;
use crate::coherence::saved::SavedTest;
use crate::coherence::sequence::{self, Entry};
use crate::coherence::simulator::Run;
use crate::coherence::test::Test;

/// A failure is shown with at most this many of the rows that led to it.
pub const SHOWN_ROWS: usize = 80;

#[derive(clap::Args)]
pub struct Arguments {
    /// A test that `verify campaign` saved
    test: PathBuf,
    /// Run it on this protocol, in place of the saved protocol and fault
    #[arg(long, value_name = "NAME|FILE")]
    protocol: Option<String>,
    /// Run it with this fault
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Show the whole message sequence, not only its end
    #[arg(long)]
    all: bool,
}

/// Writes a test, the last `shown` rows of its run, and how the run ended.
pub fn write(
    out: &mut dyn Write,
    test: &Test,
    run: &Run,
    entries: &[Entry],
    shown: usize,
) -> io::Result<()> {
    for (core, program) in test.threads.iter().enumerate() {
        if !program.is_empty() {
            writeln!(out, "core {core}: {}", program.iter().join("; "))?;
        }
    }
    writeln!(out)?;
    let hidden = entries.len().saturating_sub(shown);
    if hidden > 0 {
        writeln!(
            out,
            "({hidden} earlier rows; `verify replay --all` shows them)"
        )?;
    }
    sequence::write(out, &entries[hidden..])?;
    match &run.failure {
        Some(failure) => writeln!(out, "\nFAILED, {}: {}", failure.kind, failure.description),
        None => writeln!(out, "\npassed: {} operations", run.operations),
    }
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let located = |error: &dyn std::fmt::Display| miette!("{}: {error}", arguments.test.display());
    let saved = SavedTest::read(&arguments.test).map_err(|error| located(&error))?;
    let (source, fault) = match &arguments.protocol {
        Some(source) => (source, None),
        None => (&saved.protocol, saved.fault.as_deref()),
    };
    let protocol =
        Protocol::load(source, arguments.fault.as_deref().or(fault)).into_diagnostic()?;
    let suitable = saved.machine.validate(&protocol);
    suitable.map_err(|error| located(&error))?;
    let (run, entries) = saved.replay(&protocol);
    if json {
        print_json(&serde_json::json!({
            "operations": run.operations,
            "failures": usize::from(run.failure.is_some()),
            "failure": run.failure,
            "sequence": entries,
        }))?;
    } else {
        let shown = if arguments.all {
            usize::MAX
        } else {
            SHOWN_ROWS
        };
        print(|out| write(out, &saved.test, &run, &entries, shown))?;
    }
    Ok(match run.failure {
        Some(_) => exit::VIOLATED,
        None => exit::HOLDS,
    })
}
