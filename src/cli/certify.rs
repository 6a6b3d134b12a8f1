//! `verify certify`: its arguments, and its answer as text, as JSON and as an exit code.
//!
//! Invariant: the exit code is 0 only for evidence that is accepted, whichever verdict it shows.

use std::path::PathBuf;

use miette::miette;
use serde::Serialize;

use super::check::choose;
use super::supervise::{Ending, Limits, within};
use super::trace::printable;
use super::{exit, print, print_json, verilog};
use crate::control::Control;
use crate::evidence::{Refusal, Rejection, Shown, certify};
use crate::verilog::Role;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model that the evidence is about
    model: PathBuf,
    /// A witness, a witness circuit, or one of our SMT-LIB certificates
    evidence: PathBuf,
    /// Prove a certificate a second time, with a solver that checks its own refutations
    #[arg(long)]
    proof: bool,
    /// The certificate need prove only this property; may be repeated
    #[arg(long, value_name = "NAME")]
    property: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    verilog: verilog::Arguments,
}

#[derive(Serialize)]
#[serde(tag = "evidence", rename_all = "lowercase")]
enum Answer {
    Accepted { properties: Vec<Row> },
    Rejected { reason: String },
    Undecided { reason: String },
}

#[derive(Serialize)]
struct Row {
    name: String,
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<usize>,
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let limits = arguments.limits;
    let (answer, code) = match within(limits, "checking evidence", move || work(&arguments)) {
        Ok(answer) => match answer? {
            answer @ Answer::Accepted { .. } => (answer, exit::HOLDS),
            answer @ Answer::Rejected { .. } => (answer, exit::VIOLATED),
            answer @ Answer::Undecided { .. } => (answer, exit::UNDECIDED),
        },
        Err(ending) => (undecided(ending), ending.exit_code()),
    };
    if json {
        print_json(&answer)?;
        return Ok(code);
    }
    print(|out| match &answer {
        Answer::Accepted { properties } => {
            for row in properties {
                let step = row.step.map(|step| format!(" at step {step}"));
                let (name, step) = (printable(&row.name), step.unwrap_or_default());
                writeln!(out, "{name}: {}{step}", row.verdict)?;
            }
            writeln!(out, "accepted")
        }
        Answer::Rejected { reason } => writeln!(out, "{}\nrejected", printable(reason)),
        Answer::Undecided { reason } => writeln!(out, "{reason}\nundecided"),
    })?;
    Ok(code)
}

fn undecided(ending: Ending) -> Answer {
    let reason = ending.to_string();
    Answer::Undecided { reason }
}

fn work(arguments: &Arguments) -> miette::Result<Answer> {
    let (model, path) = (&arguments.model, arguments.evidence.display());
    let evidence =
        std::fs::read(&arguments.evidence).map_err(|error| miette!("{path}: {error}"))?;
    let (system, origins) = &match arguments.verilog.read(model, arguments.limits.timeout)? {
        Some(design) => (design.system, design.origins),
        None => (super::model::read(model)?, Vec::new()),
    };
    let mut properties = choose(system, origins, &arguments.property)
        .map_err(|error| miette!("{}: {error}", model.display()))?;
    let is_assertion = |&property: &usize| Role::of(origins, property) == Role::Assertion;
    properties.retain(is_assertion);
    let row = |property: usize, step: Option<usize>| Row {
        name: system.properties[property].name.clone(),
        verdict: match step {
            None => "safe",
            Some(_) if is_assertion(&property) => "unsafe",
            Some(_) => "reached",
        },
        step,
    };
    let control = Control::default();
    let properties = match certify(system, &properties, &evidence, arguments.proof, &control) {
        Ok(Shown::Proved(all)) if all.is_empty() => {
            return Err(miette!("{path}: a certificate cannot prove a cover"));
        }
        Ok(Shown::Proved(all)) => all.into_iter().map(|one| row(one, None)).collect(),
        Ok(Shown::Violated(all)) => (all.into_iter())
            .map(|(one, step)| row(one, Some(step)))
            .collect(),
        Err(Refusal::Rejected(Rejection::Invalid(reason))) => {
            return Ok(Answer::Rejected { reason });
        }
        Err(Refusal::Rejected(Rejection::Stopped)) => return Ok(undecided(Ending::Interrupted)),
        Err(Refusal::Unreadable(cause)) => return Err(miette!("{path}: {}", printable(&cause))),
    };
    Ok(Answer::Accepted { properties })
}
