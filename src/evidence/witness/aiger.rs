//! The witness format of AIGER 1.9 (Biere, Heljanko and Wieringa, "AIGER 1.9 and beyond", 2011).
//!
//! Invariant: after the property come the latches at step 0, then the inputs of each step, a line
//! each. So an empty line counts, in a circuit without latches or inputs.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use vmt::{Sort, Step, System, Term, Value};

use super::{Assignment, Claim, Line, Refusal, binary};

pub(super) fn write(out: &mut dyn Write, label: &str, steps: &[Step]) -> io::Result<()> {
    writeln!(out, "1\n{label}")?;
    let latches = steps.first().map(|step| &step.states);
    for values in (latches.into_iter()).chain(steps.iter().map(|step| &step.inputs)) {
        writeln!(
            out,
            "{}",
            values.iter().filter_map(binary).collect::<String>()
        )?;
    }
    writeln!(out, ".")
}

pub(super) fn read(text: &str, system: &System) -> Result<Claim, Refusal> {
    if (system.variables()).any(|variable| system.terms.sort(variable) != Sort::Bool) {
        let cause = "this is an AIGER witness, but the model is not made of single bits";
        return Err(Refusal::at(1, 1, cause));
    }
    let mut lines = Line::body(text, 'c')?;
    // An empty line is a vector only where there are no latches or no inputs.
    if !system.inputs.is_empty() && !system.states.is_empty() {
        lines.retain(|line| !line.text.is_empty());
    }
    let properties = lines[0].properties(system)?;
    let inputs = lines.iter().skip(2);
    let mut steps: Vec<_> = inputs
        .map(|&line| vector(line, &system.inputs, "input").map(Assignment::from))
        .collect::<Result<_, _>>()?;
    if let Some(first) = steps.first_mut() {
        let latches: Vec<Term> = system.states.iter().map(|state| state.variable).collect();
        first.values.extend(vector(lines[1], &latches, "latch")?);
    }
    Ok(Claim {
        properties,
        steps,
        loop_start: None,
    })
}

fn vector(line: Line, variables: &[Term], kind: &str) -> Result<FxHashMap<Term, Value>, Refusal> {
    if let Some(offset) = line.text.find(|digit| !"01x".contains(digit)) {
        return Err(line.expected(&line.text[offset..], "0, 1 or x"));
    }
    if line.text.len() != variables.len() {
        let what = format!("a value for each {kind}, {} in all", variables.len());
        return Err(line.expected(line.text, what));
    }
    let digits = variables.iter().zip(line.text.bytes());
    Ok(digits
        .filter(|&(_, digit)| digit != b'x')
        .map(|(&variable, digit)| (variable, Value::Bool(digit == b'1')))
        .collect())
}
