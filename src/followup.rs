//! More work on properties that are already decided, for the sake of a file that someone asked for.
//!
//! Invariant: no verdict changes here, and all that comes back has passed through the portfolio's
//! judge like any other finding.

pub mod liveness;

use std::sync::Mutex;

use vmt::{Format, PropertyKind, System, Trace};

use crate::circuit::{Layout, Unsupported};
use crate::control::{Control, lock};
use crate::evidence::{
    Certificate, Strengthening, WordCertificate, write_script, write_witness_circuit,
    write_word_script,
};
use crate::portfolio::{Engine, Event, Options, Proof, Request, Verdict};
use crate::symbolic::Board;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Unwritable(#[from] std::io::Error),
    #[error("IC3 did not confirm the proof of `{0}`")]
    Unconfirmed(String),
}

/// A shortest trace to `property`, if one has fewer than `step_count` steps and is found before
/// `control` stops the search.
pub fn shorter_trace(
    system: &System,
    property: usize,
    step_count: usize,
    options: &Options,
    control: &Control,
) -> Option<Trace> {
    let options = Options {
        engine: Engine::Bmc,
        depth: Some(step_count.checked_sub(2)?),
        ..options.clone()
    };
    match decide(system, &[property], &options, control).ok()?.pop()? {
        Some(Verdict::Unsafe(trace)) => Some(trace),
        _ => None,
    }
}

/// One inductive invariant for all `proofs`, which are from a run over `properties` and have their
/// positions among them. IC3 proves again what has no certificate, or none that fits that form.
pub fn strengthen(
    system: &System,
    properties: &[usize],
    proofs: &[(usize, Option<&Certificate>)],
    options: &Options,
) -> Result<Strengthening, Error> {
    let mut strengthening = Strengthening::default();
    let (mut certified, mut left) = (Vec::new(), Vec::new());
    for &(position, certificate) in proofs {
        match certificate {
            Some(certificate) => certified.push((position, certificate)),
            None => left.push(properties[position]),
        }
    }
    if !certified.is_empty() {
        left.extend(strengthening.add(system, properties, &certified)?);
    }
    if left.is_empty() {
        return Ok(strengthening);
    }
    // Only a proof on bits can strengthen.
    Layout::new(system, &left)?;
    let options = Options {
        engine: Engine::Ic3,
        depth: None,
        solves_relations: false,
        ..options.clone()
    };
    let unconfirmed =
        |property: usize| Error::Unconfirmed(system.properties[property].name.clone());
    let verdicts = decide(system, &left, &options, &Control::default())?;
    let proofs = (verdicts.iter().enumerate()).map(|(position, verdict)| match verdict {
        Some(Verdict::Safe {
            certificate: Proof::Bits(certificate),
            ..
        }) => Ok((position, certificate)),
        _ => Err(unconfirmed(left[position])),
    });
    let proofs: Vec<_> = proofs.collect::<Result<_, _>>()?;
    match strengthening.add(system, &left, &proofs)?.first() {
        Some(&property) => Err(unconfirmed(property)),
        None => Ok(strengthening),
    }
}

/// One word-level certificate for all `proofs`, which are as for [`strengthen`].
pub fn word_certificate(
    system: &System,
    properties: &[usize],
    proofs: &[(usize, Option<&Proof>)],
    options: &Options,
) -> Result<WordCertificate, Error> {
    let (mut parts, mut bits) = (Vec::new(), Vec::new());
    for &(own, proof) in proofs {
        match proof {
            None => bits.push((own, None)),
            Some(Proof::Bits(certificate)) => bits.push((own, Some(certificate))),
            Some(Proof::Words(certificate)) => parts.push(WordCertificate::clone(certificate)),
            Some(Proof::Abstract {
                abstraction,
                properties,
                position,
                proof,
            }) => {
                let proofs = [(*position, Some(&**proof))];
                let part = word_certificate(&abstraction.system, properties, &proofs, options)?;
                parts.push(abstraction.concretise(part));
            }
        }
    }
    if !bits.is_empty() {
        let strengthening = strengthen(system, properties, &bits, options)?;
        parts.push(WordCertificate::from_bits(system, &strengthening));
    }
    Ok(match parts.len() {
        1 => parts.swap_remove(0),
        _ => WordCertificate::union(system, &parts),
    })
}

/// The contents of one certificate file for all `proofs`, which are as for [`strengthen`]. Proofs of
/// safety on bits become a witness circuit if `circuit` gives its syntax. All else is SMT-LIB.
pub fn certificate_contents(
    system: &System,
    properties: &[usize],
    proofs: &[(usize, Option<&Proof>)],
    circuit: Option<Format>,
    options: &Options,
) -> Result<Vec<u8>, Error> {
    let proved: Vec<usize> = proofs.iter().map(|&(at, _)| properties[at]).collect();
    let is_safety = |&it: &usize| matches!(system.properties[it].kind, PropertyKind::Bad(_));
    if !proved.iter().all(is_safety) {
        return liveness::certificate(system, &proved, options);
    }
    let bits = proofs.iter().map(|&(at, proof)| match proof {
        Some(Proof::Bits(certificate)) => Some((at, Some(certificate))),
        other => other.is_none().then_some((at, None)),
    });
    let mut bytes = Vec::new();
    let Some(bits) = bits.collect::<Option<Vec<_>>>() else {
        let certificate = word_certificate(system, properties, proofs, options)?;
        write_word_script(&mut bytes, system, &proved, &certificate)?;
        return Ok(bytes);
    };
    let strengthening = strengthen(system, properties, &bits, options)?;
    match circuit {
        Some(syntax) => write_witness_circuit(&mut bytes, system, &strengthening, syntax)?,
        None => write_script(&mut bytes, system, &strengthening)?,
    }
    Ok(bytes)
}

fn decide(
    system: &System,
    properties: &[usize],
    options: &Options,
    control: &Control,
) -> Result<Vec<Option<Verdict>>, Unsupported> {
    let verdicts = Mutex::new(vec![None; properties.len()]);
    let request = Request {
        system,
        properties,
        options,
        board: &Board::new(properties.len()),
        control,
        observer: &|event| {
            if let Event::Decided(position, outcome) = event {
                lock(&verdicts)[position] = Some(outcome.verdict);
            }
        },
    };
    request.run()?;
    Ok(std::mem::take(&mut lock(&verdicts)))
}
