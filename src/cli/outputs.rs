//! The files that `verify MODEL` writes on request: waveforms, witnesses and certificates.
//!
//! Invariant: a file is written whole or not at all, and nothing is done for one that nobody asked
//! for. A file that cannot be written changes the exit code, but never hides the verdict.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::bail;
use serde::Serialize;
use vmt::{Format, Trace};

use super::check::{Heard, Solved, Task};
use super::supervise::{Ending, Limits, within};
use super::{exit, model};
use crate::control::Control;
use crate::evidence::{WitnessFormat, write_lasso_waveform};
use crate::followup::{self, certificate_contents, shorter_trace};
use crate::output::write_atomically;
use crate::portfolio::Verdict;
use crate::verilog::Role;

/// In a file's name, stands for the name of each property that has a trace.
const EACH: &str = "{}";
/// Shorter traces are sought for as long as the verdicts took, or for this long if that is more.
const SHORTENING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Evidence")]
pub struct Outputs {
    /// Write the first trace as a waveform, or every trace if the name contains {}
    #[arg(long, value_name = "FILE")]
    pub vcd: Option<PathBuf>,
    /// The same as a witness: AIGER or BTOR2 for those models, else JSON
    #[arg(long, value_name = "FILE")]
    pub witness: Option<PathBuf>,
    /// If all properties hold, write the proof: a witness circuit for AIGER, else SMT-LIB
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// What became of the files.
#[derive(Default, Serialize)]
pub struct Delivery {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<String>,
    /// Why each of the others is missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unwritten: Vec<String>,
    /// The exit code, if that is a failure.
    #[serde(skip)]
    pub failure: Option<u8>,
}

impl Delivery {
    pub fn write(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        match write_atomically(path, write) {
            Ok(()) => self.written.push(path.display().to_string()),
            Err(error) => self.omit(path, error, Some(exit::BAD_INPUT)),
        }
    }

    fn omit(&mut self, path: &Path, cause: impl std::fmt::Display, failure: Option<u8>) {
        self.unwritten.push(format!("{}: {cause}", path.display()));
        self.failure = self.failure.max(failure);
    }
}

impl Outputs {
    /// Refuses, before any work is done, the names that cannot end well.
    pub fn check_paths(&self, sources: &[PathBuf]) -> miette::Result<()> {
        let paths = [&self.vcd, &self.witness, &self.certificate, &self.junit];
        for path in paths.into_iter().flatten() {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            if folder.is_some_and(|folder| !folder.is_dir()) {
                bail!("cannot write {}: there is no such folder", path.display());
            }
            model::protect(sources, path)?;
        }
        Ok(())
    }

    /// Shortens the traces that will be written.
    pub fn shorten(&self, solved: &mut Solved) {
        let files = [&self.vcd, &self.witness].into_iter().flatten();
        let wanted = files
            .map(|path| traces(&solved.heard, path))
            .max_by_key(Vec::len);
        let positions = wanted.into_iter().flatten().map(|(position, _)| position);
        shorten(solved, positions.collect());
    }

    /// Writes all but the JUnit file, which is made from the summary.
    pub fn deliver(&self, solved: &Solved) -> Delivery {
        let mut delivery = Delivery::default();
        let heard = &solved.heard;
        for (pattern, is_waveform) in [(&self.vcd, true), (&self.witness, false)] {
            let (Some(pattern), Some(task)) = (pattern, &heard.task) else {
                continue;
            };
            let traces = traces(heard, pattern);
            if traces.is_empty() {
                delivery.omit(pattern, "there is no trace", None);
            }
            for (position, trace) in traces {
                let (system, property) = (&task.system, task.properties[position]);
                let (path, view) = (file_name(pattern, task, property), task.view.as_ref());
                let start = match heard.outcomes[position].as_ref().map(|it| &it.0.verdict) {
                    Some(&Verdict::Lasso(_, start)) => Some(start),
                    _ => None,
                };
                if is_waveform {
                    delivery.write(&path, |out| {
                        write_lasso_waveform(out, system, property, trace, start, view)
                    });
                } else if start.is_some_and(|start| trace.steps.get(start) != trace.steps.last()) {
                    delivery.omit(&path, "the state of this run does not repeat", None);
                } else {
                    let format = WitnessFormat::of(task.format);
                    delivery.write(&path, |out| {
                        format.write_lasso(out, system, property, trace, start)
                    });
                }
            }
        }
        if let Some(path) = &self.certificate {
            match certificate(solved, path) {
                Ok(bytes) => delivery.write(path, |out| out.write_all(&bytes)),
                Err((cause, failure)) => delivery.omit(path, cause, failure),
            }
        }
        delivery
    }
}

/// The traces for a file of this name, by position in the task. Violations come before covers.
pub fn traces<'a>(heard: &'a Heard, pattern: &Path) -> Vec<(usize, &'a Trace)> {
    let Some(task) = &heard.task else {
        return Vec::new();
    };
    let with_role = |role| {
        let outcomes = heard.outcomes.iter().enumerate();
        outcomes.filter_map(
            move |(position, outcome)| match &outcome.as_ref()?.0.verdict {
                Verdict::Unsafe(trace) | Verdict::Lasso(trace, _)
                    if task.role(position) == role =>
                {
                    Some((position, trace))
                }
                _ => None,
            },
        )
    };
    let all = with_role(Role::Assertion).chain(with_role(Role::Cover));
    match pattern.to_string_lossy().contains(EACH) {
        true => all.collect(),
        false => all.take(1).collect(),
    }
}

/// A name that needs changing to suit a file also gets its position, so that no two collide.
fn file_name(pattern: &Path, task: &Task, property: usize) -> PathBuf {
    let text = pattern.to_string_lossy();
    if !text.contains(EACH) {
        return pattern.to_owned();
    }
    let name = &task.system.properties[property].name;
    let is_odd = |one: char| !one.is_ascii_alphanumeric() && !"_.".contains(one);
    let plain = match name.contains(is_odd) || name.starts_with('.') {
        true => format!("{property}-{}", name.replace(is_odd, "_")),
        false => name.clone(),
    };
    text.replace(EACH, &plain).into()
}

/// Replaces the traces at these positions by shortest ones, as far as time allows.
pub fn shorten(solved: &mut Solved, positions: Vec<usize>) {
    let (Some(task), Ending::Done) = (solved.heard.task.clone(), solved.ending) else {
        return;
    };
    let start = solved.heard.start;
    let elapsed = start.elapsed();
    let allowed = elapsed + elapsed.max(SHORTENING_TIME);
    // Half of the time that is left is kept for the files.
    let limit = (solved.limits.timeout).map_or(allowed, |limit| limit / 2 + elapsed / 2);
    let limits = Limits {
        timeout: Some(allowed.min(limit)),
        ..solved.limits
    };
    let control = Control::default();
    for position in positions {
        let outcome = solved.heard.outcomes[position].as_mut();
        let Some(Verdict::Unsafe(trace)) = outcome.map(|(outcome, _)| &mut outcome.verdict) else {
            continue;
        };
        let length = trace.steps.len();
        if task.board.bound(position) + 1 >= length {
            continue;
        }
        let (task, options, control) = (task.clone(), solved.options.clone(), control.clone());
        let limits = limits.left_since(start);
        match within(limits, "shortening a trace", move || {
            let property = task.properties[position];
            shorter_trace(&task.system, property, length, &options, &control)
        }) {
            Ok(Some(shorter)) => *trace = shorter,
            Ok(None) => {}
            Err(_) => break,
        }
    }
    control.stop();
}

/// The contents of the certificate, or else a cause, with an exit code if that is a failure.
fn certificate(solved: &Solved, path: &Path) -> Result<Vec<u8>, (String, Option<u8>)> {
    let unproved = || ("not every property is proved".to_owned(), None);
    let task = solved.heard.task.clone().ok_or_else(unproved)?;
    let outcomes = solved.heard.outcomes.iter().enumerate();
    let proofs = outcomes
        .filter(|&(position, _)| task.role(position) == Role::Assertion)
        .map(|(position, outcome)| match &outcome.as_ref()?.0.verdict {
            Verdict::Safe { certificate, .. } => Some((position, Some(certificate.clone()))),
            Verdict::Exhausted { .. } => Some((position, None)),
            _ => None,
        });
    let proofs: Vec<_> = proofs.collect::<Option<_>>().ok_or_else(unproved)?;
    let circuit = match (task.format, Format::of_path(path)) {
        (Some(Format::AigerAscii | Format::AigerBinary), Some(Format::AigerBinary)) => {
            Some(Format::AigerBinary)
        }
        (Some(Format::AigerAscii | Format::AigerBinary), _) => Some(Format::AigerAscii),
        _ => None,
    };
    let (options, limits) = (solved.options.clone(), solved.limits);
    let work = move || {
        let proofs: Vec<_> = proofs
            .iter()
            .map(|(at, proof)| (*at, proof.as_ref()))
            .collect();
        let contents =
            certificate_contents(&task.system, &task.properties, &proofs, circuit, &options);
        contents.map_err(|error| match error {
            followup::Error::Unconfirmed(_) => (error.to_string(), Some(exit::OUR_FAULT)),
            _ => (error.to_string(), Some(exit::BAD_INPUT)),
        })
    };
    within(
        limits.left_since(solved.heard.start),
        "making the certificate",
        work,
    )
    .unwrap_or_else(|ending| Err((ending.to_string(), Some(ending.exit_code()))))
}
