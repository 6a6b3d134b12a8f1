//! Certificates as witness circuits: models in their own right, whose property is inductive.
//!
//! Invariant: ours is the model's circuit, gate for gate, with history latches after its own. So
//! inputs and latches correspond by position, and need no mapping.
//!
//! The format is Certifaiger's: Froleyks et al., "Introducing Certificates to the Hardware Model
//! Checking Competition", CAV 2025.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use vmt::{Format, Property, PropertyKind, Sort, System, Term};

use super::obligations::Observer;
use super::{Refusal, Strengthening, require};

const MAPPING: &str = "MAPPING ";

/// Writes the certificate of a model that was read from AIGER.
pub fn write_witness_circuit(
    out: &mut dyn Write,
    model: &System,
    strengthening: &Strengthening,
    format: Format,
) -> io::Result<()> {
    if !model.initial.is_empty() {
        let cause = "the model's resets form a cycle, which a witness circuit may not have";
        return Err(io::Error::other(cause));
    }
    let mut circuit = model.clone();
    // A name that begins with `=` would be read as a mapping.
    for variable in model.variables() {
        circuit.terms.rename(variable, "");
    }
    let history: Vec<Term> = (0..strengthening.history_width())
        .map(|_| circuit.add_state("", Sort::Bool))
        .collect();
    let (invariant, updates) = strengthening.to_terms(&mut circuit.terms, &history);
    let init = circuit.terms.boolean(false);
    for (state, next) in circuit.states[model.states.len()..].iter_mut().zip(updates) {
        (state.init, state.next) = (Some(init), Some(next));
    }
    circuit.properties = vec![Property {
        name: String::new(),
        kind: PropertyKind::Bad(circuit.terms.negation(invariant)),
    }];
    circuit.signals.clear();
    circuit.fairness.clear();
    vmt::write_circuit(&circuit, format, out)
}

/// Reads a witness circuit in AIGER or BTOR2. `text` is `bytes` as text.
pub(super) fn read(
    bytes: &[u8],
    text: &str,
    format: Format,
    model: &System,
) -> Result<Observer, Refusal> {
    let system = vmt::read(bytes, format)?;
    let is_stratified = system.initial.is_empty();
    require(is_stratified, "the certificate's resets form a cycle")?;
    let mut shared = match format {
        Format::Btor2 => FxHashMap::default(),
        _ => mapping(text, &system, model)?,
    };
    if shared.is_empty() {
        let states = system.states.iter().zip(&model.states);
        let states = states.map(|(own, original)| (own.variable, original.variable));
        let inputs = (system.inputs.iter().copied()).zip(model.inputs.iter().copied());
        let pairs = states.chain(inputs);
        shared.extend(pairs.map(|(own, original)| (own, (original, false))));
    }
    Observer::new(system, shared, false, model)
}

/// The correspondence that a comment gives, or else that of the symbols. It is empty without either.
fn mapping(
    text: &str,
    system: &System,
    model: &System,
) -> Result<FxHashMap<Term, (Term, bool)>, Refusal> {
    let unusable = |entry: &str| {
        let entry = entry.escape_debug();
        Refusal::Unreadable(format!(
            "the mapping `{entry}` does not tie an input or latch to one of the model's; \
             mappings of gates are not supported"
        ))
    };
    let mut lines = text.lines().skip_while(|line| !line.starts_with(MAPPING));
    let Some(header) = lines.next() else {
        let symbols = system.variables().filter_map(|variable| {
            let name = system.terms.name(variable)?;
            let literal = name.strip_prefix('=')?.split_whitespace().next();
            let original = literal.and_then(|literal| leaf(model, literal));
            Some((original.map(|original| (variable, original))).ok_or_else(|| unusable(name)))
        });
        return symbols.collect();
    };
    let count = header[MAPPING.len()..].trim().parse::<usize>();
    let pair = |line: &str| {
        let (own, original) = line.trim().split_once(' ')?;
        let ((own, flips), (original, flips_too)) = (leaf(system, own)?, leaf(model, original)?);
        Some((own, (original, flips != flips_too)))
    };
    (0..count.map_err(|_| unusable(header))?)
        .map(|_| lines.next().unwrap_or_default())
        .map(|line| pair(line).ok_or_else(|| unusable(line)))
        .collect()
}

/// The input or latch of an AIGER literal, and whether the literal negates it.
fn leaf(system: &System, literal: &str) -> Option<(Term, bool)> {
    let literal: usize = literal.trim().parse().ok()?;
    let position = (literal / 2).checked_sub(1)?;
    let variable = match position.checked_sub(system.inputs.len()) {
        Some(latch) => system.states.get(latch)?.variable,
        None => system.inputs[position],
    };
    Some((variable, literal % 2 == 1))
}
