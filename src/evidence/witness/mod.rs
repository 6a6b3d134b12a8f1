//! Counterexamples as files, in the formats of AIGER and BTOR2 and in one of our own.
//!
//! Invariant: a file that is read is only a claim. Its free values are replayed on the model, and
//! every other value that it gives must agree with the replay.

mod aiger;
mod btor2;
mod json;

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use vmt::{Format, PropertyKind, System, Term, Trace, Value};

use super::{Refusal, Rejection, replay};
use crate::control::Control;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WitnessFormat {
    Aiger,
    Btor2,
    Json,
}

impl WitnessFormat {
    /// The format for a model that was read from `source`, or from no model file.
    pub fn of(source: Option<Format>) -> Self {
        match source {
            Some(Format::AigerAscii | Format::AigerBinary) => Self::Aiger,
            Some(Format::Btor2) => Self::Btor2,
            Some(Format::Vmt | Format::Dve) | None => Self::Json,
        }
    }

    /// Writes a `trace` that violates the property at this position.
    pub fn write(
        self,
        out: &mut dyn Write,
        system: &System,
        property: usize,
        trace: &Trace,
    ) -> io::Result<()> {
        if !bad_properties(system).any(|one| one == property) {
            return Err(io::Error::other("witnesses for liveness are not supported"));
        }
        let number = bad_properties(system).take_while(|&one| one < property);
        match self {
            Self::Aiger => aiger::write(out, number.count(), trace),
            Self::Btor2 => btor2::write(out, system, number.count(), trace),
            Self::Json => json::write(out, system, property, trace),
        }
    }

    pub(super) fn read(self, text: &str, system: &System) -> Result<Claim, Refusal> {
        match self {
            Self::Aiger => aiger::read(text, system),
            Self::Btor2 => btor2::read(text, system),
            Self::Json => json::read(text, system),
        }
    }
}

/// That a run violates some bad properties. A free value that it leaves out is zero.
pub(super) struct Claim {
    properties: Vec<usize>,
    steps: Vec<Assignment>,
}

/// What a witness says about one step.
#[derive(Default)]
struct Assignment {
    values: FxHashMap<Term, Value>,
    /// For an array whose value is given only in some cells: their indices.
    parts: FxHashMap<Term, Vec<Value>>,
}

impl From<FxHashMap<Term, Value>> for Assignment {
    fn from(values: FxHashMap<Term, Value>) -> Self {
        let parts = FxHashMap::default();
        Self { values, parts }
    }
}

impl Assignment {
    fn agrees(&self, variable: Term, value: &Value) -> bool {
        match (self.values.get(&variable), value, self.parts.get(&variable)) {
            (Some(Value::Array(given)), Value::Array(array), Some(indices)) => {
                (indices.iter()).all(|index| given.select(index) == array.select(index))
            }
            (given, ..) => given.is_none_or(|given| given == value),
        }
    }
}

impl Claim {
    /// Returns each property with the step at which it is violated.
    pub fn check(
        &self,
        system: &System,
        control: &Control,
    ) -> Result<Vec<(usize, usize)>, Rejection> {
        let terms = &system.terms;
        let choice = |step: usize, variable| match self.steps[step].values.get(&variable) {
            Some(value) => Value::clone(value),
            None => Value::zero(terms, terms.sort(variable)),
        };
        let check_one = |&property: &usize| {
            let bad = system.properties[property].kind.terms()[0];
            let trace = replay(system, bad, self.steps.len(), choice, control)?;
            for (number, (step, given)) in trace.steps.iter().zip(&self.steps).enumerate() {
                for (state, value) in system.states.iter().zip(&step.states) {
                    if !given.agrees(state.variable, value) {
                        let name = terms.name(state.variable).unwrap_or_default();
                        return Err(Rejection::Invalid(format!(
                            "the model gives `{name}` another value at step {number}"
                        )));
                    }
                }
            }
            Ok((property, trace.steps.len() - 1))
        };
        self.properties.iter().map(check_one).collect()
    }
}

/// The positions of the properties that AIGER and BTOR2 call `b0`, `b1` and so on.
fn bad_properties(system: &System) -> impl Iterator<Item = usize> {
    (0..system.properties.len())
        .filter(|&position| matches!(system.properties[position].kind, PropertyKind::Bad(_)))
}

/// A line of a witness, which knows its place.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    whole: &'a str,
    /// Without blanks at either end.
    text: &'a str,
}

impl<'a> Line<'a> {
    /// The lines that are no comments, from the one after the status line to the one before `.`.
    fn body(text: &'a str, comment: char) -> Result<Vec<Self>, Refusal> {
        let lines = (1..).zip(text.lines()).map(|(number, whole)| Line {
            number,
            whole,
            text: whole.trim(),
        });
        let lines = lines.filter(|line| !line.text.starts_with(comment));
        let mut lines: Vec<Self> =
            (lines.skip_while(|line| line.text.is_empty()).skip(1)).collect();
        let Some(end @ 1..) = lines.iter().position(|line| line.text == ".") else {
            let cause = "expected a property, a trace and then a line with `.`";
            return Err(Refusal::at(text.lines().count(), 1, cause));
        };
        lines.truncate(end);
        Ok(lines)
    }

    /// Blames `part`, which is a slice of this line.
    fn expected(self, part: &str, what: impl std::fmt::Display) -> Refusal {
        let offset = part.as_ptr().addr() - self.whole.as_ptr().addr();
        let column = self.whole[..offset].chars().count() + 1;
        Refusal::at(self.number, column, format!("expected {what}"))
    }

    /// The properties in a list such as `b0 b2`, which needs no blanks.
    fn properties(self, system: &System) -> Result<Vec<usize>, Refusal> {
        let known: Vec<usize> = bad_properties(system).collect();
        let what = format!("a bad property: `b` and a number below {}", known.len());
        let list = (self.text.strip_prefix('b')).ok_or_else(|| self.expected(self.text, &what))?;
        let property = |number: &str| {
            let position = (number.trim().parse().ok()).and_then(|one: usize| known.get(one));
            position
                .copied()
                .ok_or_else(|| self.expected(number, &what))
        };
        list.split('b').map(property).collect()
    }
}

/// The bits of a Boolean or a bit-vector, most significant first.
fn binary(value: &Value) -> Option<String> {
    match value {
        Value::Bool(bit) => Some(u8::from(*bit).to_string()),
        Value::BitVector(word) => Some(format!("{word:b}")),
        _ => None,
    }
}

/// The inverse of [`binary`].
fn from_binary(digits: &str, sort: vmt::Sort) -> Option<Value> {
    let fits = sort.width()? as usize == digits.len();
    let bits = digits.bytes().rev().map(|digit| digit == b'1');
    (fits && digits.bytes().all(|digit| b"01".contains(&digit)))
        .then(|| Value::from_bits(sort, bits))
}
