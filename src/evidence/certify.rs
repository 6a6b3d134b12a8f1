//! Checking stored evidence, ours or another checker's, against a model.
//!
//! Invariant: any bytes get an answer, and evidence is accepted only by replay or by proof.

use vmt::{Format, PropertyKind, System};

use super::liveness::as_safety;
use super::obligations::Obligations;
use super::{Rejection, script, witness, witness_circuit, word};
use crate::circuit::Unsupported;
use crate::control::Control;

/// What accepted evidence shows. Properties are positions in the model's list.
#[derive(Debug, PartialEq, Eq)]
pub enum Shown {
    /// Each property, with the step at which it is violated.
    Violated(Vec<(usize, usize)>),
    Proved(Vec<usize>),
}

/// Why stored evidence shows nothing.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is in no format that can be checked, at this place and for this cause.
    Unreadable(String),
    Rejected(Rejection),
}

impl Refusal {
    pub(super) fn at(line: usize, column: usize, cause: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("line {line}, column {column}: {cause}"))
    }
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<vmt::ReadError> for Refusal {
    fn from(error: vmt::ReadError) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<Unsupported> for Refusal {
    fn from(error: Unsupported) -> Self {
        Self::Unreadable(error.to_string())
    }
}

/// Checks a witness, which names its own properties, or a certificate of `properties`. The first
/// word tells the formats apart. `with_proofs` has a second solver prove a certificate again.
pub fn certify(
    model: &System,
    properties: &[usize],
    evidence: &[u8],
    with_proofs: bool,
    control: &Control,
) -> Result<Shown, Refusal> {
    let text = String::from_utf8_lossy(evidence);
    let text = text.trim_start_matches('\u{feff}');
    let mut statements = text.lines().filter(|line| !line.starts_with([';', 'c']));
    let words: Vec<&str> = (statements.find(|line| !line.trim().is_empty()))
        .map_or_default(|line| line.split_whitespace().take(2).collect());
    let headed = text.trim_start();
    if headed.starts_with(word::HEADER) {
        if with_proofs || !crate::smt::IS_AVAILABLE {
            let cause = "a word-level certificate needs Z3, and cannot be checked with --proof";
            return Err(Refusal::Unreadable(cause.to_owned()));
        }
        word::read(headed, model)?.check(model, properties, control)?;
        return Ok(Shown::Proved(properties.to_vec()));
    }
    let circuit = |format| witness_circuit::read(evidence, text, format, model);
    let prove = |subject: &System, observer| {
        let obligations = Obligations::new(subject, properties, &observer)?;
        obligations.solve(control)?;
        if with_proofs {
            obligations.solve_with_proofs()?;
        }
        Ok::<_, Refusal>(Shown::Proved(properties.to_vec()))
    };
    let observer = match words[..] {
        _ if headed.starts_with(script::HEADER) => {
            let with_monitors = |monitored: &[usize]| {
                let subject = as_safety(model, monitored)?;
                prove(&subject, script::read(headed, &subject)?)
            };
            // A script for the whole model also has the monitors of the properties not asked for.
            let all: Vec<usize> = (0..model.properties.len()).collect();
            let is_extra = |it: &usize| {
                !matches!(model.properties[*it].kind, PropertyKind::Bad(_))
                    && !properties.contains(it)
            };
            return with_monitors(properties).or_else(|refusal| match all.iter().any(is_extra) {
                true => with_monitors(&all).map_err(|_| refusal),
                false => Err(refusal),
            });
        }
        ["aag", ..] => circuit(Format::AigerAscii)?,
        ["aig", ..] => circuit(Format::AigerBinary)?,
        [_, "sort"] => circuit(Format::Btor2)?,
        _ => {
            let format = match words[..] {
                ["1"] => witness::WitnessFormat::Aiger,
                ["sat"] => witness::WitnessFormat::Btor2,
                [word, ..] if word.starts_with('{') => witness::WitnessFormat::Json,
                _ => return Err(Refusal::at(1, 1, "expected a witness or a certificate")),
            };
            let violations = format.read(text, model)?.check(model, control)?;
            return Ok(Shown::Violated(violations));
        }
    };
    prove(model, observer)
}
