//! Counterexamples as files, in the formats of AIGER and BTOR2 and in one of our own.
//!
//! Invariant: a file that is read is only a claim. Its free values are replayed on the model, and
//! every other value that it gives must agree with the replay.

mod aiger;
mod btor2;
mod json;

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use vmt::{Evaluator, Format, PropertyKind, Step, System, Term, Trace, Value};

use super::liveness::{product, watch_product};
use super::replay::replay_until;
use super::word::{confirm, has_open_meanings};
use super::{Refusal, Rejection, replay_lasso};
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
        self.write_lasso(out, system, property, trace, None)
    }

    /// Like [`Self::write`], with the step that the last one repeats. A justice property needs
    /// none, since its longest loop will do. Only JSON can name an LTL property.
    pub fn write_lasso(
        self,
        out: &mut dyn Write,
        system: &System,
        property: usize,
        trace: &Trace,
        loop_start: Option<usize>,
    ) -> io::Result<()> {
        let kind = &system.properties[property].kind;
        let steps = match kind {
            PropertyKind::Bad(_) => &trace.steps[..],
            _ => match trace.steps.split_last() {
                Some((last, steps)) if steps.contains(last) => steps,
                _ => return Err(io::Error::other("the state of this run does not repeat")),
            },
        };
        let label = letter(kind).map(|letter| {
            let earlier = lettered(system, letter).take_while(|&one| one < property);
            format!("{letter}{}", earlier.count())
        });
        match (self, label) {
            (Self::Aiger, Some(label)) => aiger::write(out, &label, steps),
            (Self::Btor2, Some(label)) => btor2::write(out, system, &label, steps),
            _ => json::write(out, system, property, steps, loop_start),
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

/// That a run violates some properties. A free value that it leaves out is zero. For liveness, the
/// step after the last repeats an earlier one.
pub(super) struct Claim {
    properties: Vec<usize>,
    steps: Vec<Assignment>,
    /// That step, if the witness names it.
    loop_start: Option<usize>,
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
        let is_determined = !has_open_meanings(system);
        let check_one = |&property: &usize| {
            let trace = match &system.properties[property].kind {
                &PropertyKind::Bad(bad) => confirm(system, bad, self.steps.len(), choice, control),
                liveness => {
                    let replayed = self.replay_loop(system, liveness, &choice, control);
                    let confirmed = || self.confirm_loop(system, liveness, &choice, control);
                    replayed.or_else(|error| confirmed().unwrap_or(Err(error)))
                }
            }?;
            // A solver may give a function another meaning than the witness had in mind.
            let compared = self.steps.iter().filter(|_| is_determined);
            for (number, (step, given)) in trace.steps.iter().zip(compared).enumerate() {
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

    /// Unless the witness says otherwise, the loop goes back to the first step that it can.
    fn replay_loop(
        &self,
        system: &System,
        property: &PropertyKind,
        choice: &dyn Fn(usize, Term) -> Value,
        control: &Control,
    ) -> Result<Trace, Rejection> {
        let (length, mut following) = (self.steps.len(), Vec::new());
        let is_last = |step: usize, evaluator: &mut Evaluator| {
            for state in system.states.iter().filter(|_| step + 1 == length) {
                following.push(state.next.map(|it| evaluator.evaluate(it)).transpose()?);
            }
            Ok(step + 1 == length)
        };
        let trace = replay_until(system, is_last, length, choice, control)?;
        let can_follow = |step: &Step| {
            let mut values = following.iter().zip(&step.states);
            values.all(|(next, value)| next.as_ref().is_none_or(|next| next == value))
        };
        let start = (self.loop_start).or_else(|| trace.steps.iter().position(can_follow));
        let start = start.filter(|&start| start < length);
        let start =
            start.ok_or_else(|| Rejection::Invalid("the loop does not close".to_owned()))?;
        let Step { states, inputs } = &trace.steps[start];
        let repeated = system.variables().zip(states.iter().chain(inputs));
        let repeated: FxHashMap<Term, &Value> = repeated.collect();
        let choice = |step, variable| match step == length {
            true => repeated[&variable].clone(),
            false => choice(step, variable),
        };
        replay_lasso(system, property, length + 1, start, choice, control)
    }

    /// Where meanings are open, a solver must find the fair loop again, in the product.
    fn confirm_loop(
        &self,
        system: &System,
        property: &PropertyKind,
        choice: &dyn Fn(usize, Term) -> Value,
        control: &Control,
    ) -> Option<Result<Trace, Rejection>> {
        let length = self.steps.len();
        let start = self.loop_start.filter(|&start| start < length)?;
        let mut product = product(system, property).ok()?;
        let alarm = watch_product(&mut product).closes(&mut product.system);
        let watched = product.with_bad([alarm]);
        // `confirm` fixes only scalars, so the solver chooses for the monitors.
        let choice = |step: usize, variable: Term| match variable.index() < system.terms.len() {
            true => choice(if step == length { start } else { step }, variable),
            false => Value::Uninterpreted(0),
        };
        (crate::smt::IS_AVAILABLE && has_open_meanings(&watched))
            .then(|| confirm(&watched, alarm, length + 1, choice, control))
    }
}

/// What AIGER and BTOR2 call a property of this kind, before its number.
fn letter(kind: &PropertyKind) -> Option<char> {
    match kind {
        PropertyKind::Bad(_) => Some('b'),
        PropertyKind::Justice(_) => Some('j'),
        PropertyKind::Temporal(_) => None,
    }
}

/// The positions of the properties that have this letter.
fn lettered(system: &System, wanted: char) -> impl Iterator<Item = usize> {
    (0..system.properties.len())
        .filter(move |&position| letter(&system.properties[position].kind) == Some(wanted))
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
        let is_blank = |line: &Self| line.text.is_empty();
        let after_status = lines.skip_while(is_blank).skip(1);
        let mut lines: Vec<Self> = after_status.skip_while(is_blank).collect();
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

    /// The properties in a list such as `b0 j2`, which needs no blanks.
    fn properties(self, system: &System) -> Result<Vec<usize>, Refusal> {
        const LETTERS: [char; 2] = ['b', 'j'];
        let expected = |part, letter| {
            let kind = if letter == 'j' { "justice" } else { "bad" };
            let count = lettered(system, letter).count();
            let what = format!("a {kind} property: `{letter}` and a number below {count}");
            self.expected(part, what)
        };
        if !self.text.starts_with(LETTERS) {
            return Err(expected(self.text, 'b'));
        }
        let letters = self.text.chars().filter(|one| LETTERS.contains(one));
        let property = |(letter, number): (char, &'a str)| {
            let position = number.trim().parse().ok();
            let position = position.and_then(|one| lettered(system, letter).nth(one));
            position.ok_or_else(|| expected(number, letter))
        };
        let numbers = self.text[1..].split(LETTERS);
        letters.zip(numbers).map(property).collect()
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
