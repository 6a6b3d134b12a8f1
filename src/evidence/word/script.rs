//! Word-level certificates as SMT-LIB scripts, in which a solver must answer `unsat` every time.
//!
//! Invariant: reading a script back takes only the proof from it, and trusts nothing that it says
//! about the model. Its first variables are the model's, in order, then the auxiliary ones.

use std::io::{self, Write};

use vmt::{Format, Import, Operator, Printer, State, System, Term, Value};

use super::{Prophecy, WordCertificate};
use crate::evidence::Refusal;
use crate::smt::Opaque;

/// The first line is this, then the version.
pub const HEADER: &str = "; latchkey word-level certificate ";
const VERSION: &str = "1";
/// All that comes before this line is the proof.
const OBLIGATIONS: &str = "; The obligations, from the model";
/// A stored proof may not ask for a deeper induction.
const MAX_DEPTH: usize = 100_000;

pub fn write_word_script(
    out: &mut dyn Write,
    model: &System,
    properties: &[usize],
    certificate: &WordCertificate,
) -> io::Result<()> {
    let malformed = |_| io::Error::other("the certificate is malformed");
    let (mut system, obligations) = certificate
        .obligations(model, properties)
        .map_err(malformed)?;
    let terms = &mut system.terms;
    let invariant = terms.all(certificate.invariant.iter().copied());
    let mut proof = vec![
        ("invariant", invariant),
        ("depth", terms.integer(certificate.depth as i64)),
    ];
    for state in &certificate.extension.history {
        proof.extend(state.init.map(|init| ("start", init)));
        proof.extend(state.next.map(|next| ("update", next)));
    }
    proof.extend(
        certificate
            .extension
            .prophecies
            .iter()
            .map(|one| ("guess", one.value)),
    );
    let failures = obligations.iter().map(|one| {
        let failure = terms.any(one.failures.iter().copied());
        terms.and(one.premise, failure)
    });
    let failures: Vec<Term> = failures.collect();
    (system.states, system.inputs) = (model.states.clone(), model.inputs.clone());
    let auxiliary = certificate.extension.states().map(|state| state.variable);
    let declared: Vec<Term> = model.variables().chain(auxiliary).collect();

    let mut printer = Printer::new(&system);
    writeln!(
        out,
        "{HEADER}{VERSION}\n; The properties hold if every answer is unsat."
    )?;
    write!(out, "(set-logic ALL)\n{}", printer.theory())?;
    for &variable in &declared {
        writeln!(out, "{}", printer.declaration(variable))?;
    }
    for (role, term) in proof {
        let (symbol, sort) = (
            printer.symbol(&format!("proof.{role}")),
            printer.sort_of(term),
        );
        writeln!(
            out,
            "(define-fun {symbol} () {sort}\n {})",
            printer.expression(term)
        )?;
    }
    writeln!(out, "{OBLIGATIONS}")?;
    let declared: rustc_hash::FxHashSet<Term> = declared.into_iter().collect();
    for term in system.terms.cone(failures.iter().copied()) {
        if system.terms.operator(term) == Operator::Variable && !declared.contains(&term) {
            writeln!(out, "{}", printer.declaration(term))?;
        }
    }
    for (obligation, failure) in obligations.iter().zip(failures) {
        let (claim, failure) = (obligation.claim, printer.expression(failure));
        writeln!(
            out,
            "; That {claim}\n(push 1)\n(assert {failure})\n(check-sat)\n(pop 1)"
        )?;
    }
    Ok(())
}

/// Reads a script that begins with [`HEADER`].
pub fn read(text: &str, model: &System) -> Result<WordCertificate, Refusal> {
    if text[HEADER.len()..].lines().next().map(str::trim_end) != Some(VERSION) {
        let cause = format!("this certificate's version is not {VERSION}");
        return Err(Refusal::at(1, HEADER.len() + 1, cause));
    }
    let proof = text
        .split(&format!("\n{OBLIGATIONS}"))
        .next()
        .unwrap_or(text);
    let script = vmt::read(proof.as_bytes(), Format::Vmt)?;
    let misfit = || Refusal::Unreadable("the certificate is not for this model".to_owned());
    translate(&script, model).ok_or_else(misfit)
}

fn translate(script: &System, model: &System) -> Option<WordCertificate> {
    let with_role = |role: &str| {
        let prefix = format!("proof.{role}");
        let signals = script
            .signals
            .iter()
            .filter(move |(name, _)| name.starts_with(&prefix));
        signals.map(|&(_, term)| term)
    };
    let (own, auxiliary) = script.inputs.split_at_checked(model.variables().count())?;
    let mut auxiliary = auxiliary.iter().copied();
    let mut stored = WordCertificate::new(script.terms.clone());
    stored.invariant = with_role("invariant").collect();
    let Value::Integer(depth) = script.terms.value(with_role("depth").next()?)? else {
        return None;
    };
    stored.depth = depth.try_into().ok().filter(|&depth| depth <= MAX_DEPTH)?;
    for (init, next) in with_role("start").zip(with_role("update")) {
        let (variable, init, next) = (auxiliary.next()?, Some(init), Some(next));
        stored.extension.history.push(State {
            variable,
            init,
            next,
        });
    }
    for value in with_role("guess") {
        let variable = auxiliary.next()?;
        stored
            .extension
            .prophecies
            .push(Prophecy { variable, value });
    }
    let shared = own.iter().copied().zip(model.variables());
    let mut certificate = WordCertificate::new(model.terms.clone());
    certificate.add(&stored, Import::new(&script.terms, shared))?;
    certificate.opaque = Opaque::of(&model.terms, &model.used_terms());
    Some(certificate)
}
