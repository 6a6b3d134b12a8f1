//! A counterexample as text: the variables that bear on the property, by name, and after step 0
//! only those that change.

use std::io::{self, Write};

use vmt::{Evaluator, System, Term, Trace, Value};

use crate::circuit::cone_of_influence;
use crate::verilog;

/// Words up to this width are shown in decimal, and wider ones in hexadecimal.
const DECIMAL_WIDTH: u32 = 16;
/// Stands after the step at which a loop starts.
pub const LOOP_MARK: &str = "the following steps repeat for ever";

pub fn write(
    out: &mut dyn Write,
    system: &System,
    property: usize,
    trace: &Trace,
    loop_start: Option<usize>,
    is_verilog: bool,
) -> io::Result<()> {
    let property = &system.properties[property];
    let fairness = system.fairness.iter().filter(|_| loop_start.is_some());
    let roots: Vec<Term> = fairness.chain(property.kind.terms()).copied().collect();
    let cone = cone_of_influence(system, &roots);
    let variables = system.variables().enumerate();
    let mut shown: Vec<(String, Term, Option<Value>)> = variables
        .filter(|(_, variable)| cone.binary_search(variable).is_ok())
        .filter_map(|(position, variable)| {
            let (name, term) = match is_verilog {
                true => verilog::in_source(system, variable)?,
                false => (system.terms.name(variable).unwrap_or_default(), variable),
            };
            let kind = if position < system.states.len() {
                "state"
            } else {
                "input"
            };
            Some((format!("{kind} {}", printable(name)), term, None))
        })
        .collect();
    let mut evaluator = Evaluator::new(&system.terms);
    writeln!(
        out,
        "trace for {} (after step 0, only changes are shown)",
        printable(&property.name)
    )?;
    for (number, step) in trace.steps.iter().enumerate() {
        writeln!(out, "  step {number}")?;
        evaluator.set_step(system, step);
        for (label, term, before) in &mut shown {
            let now = evaluator.evaluate(*term).map_err(io::Error::other)?;
            if before.as_ref() != Some(&now) {
                writeln!(out, "    {label} = {}", readable(before.insert(now)))?;
            }
        }
        if loop_start == Some(number) {
            writeln!(out, "  {LOOP_MARK}")?;
        }
    }
    writeln!(out)
}

/// A name with its control characters escaped, so that it cannot steer a terminal or fake a line.
pub fn printable(name: &str) -> String {
    let escape = |one: char| {
        if one.is_control() {
            one.escape_debug().to_string()
        } else {
            one.to_string()
        }
    };
    name.chars().map(escape).collect()
}

fn readable(value: &Value) -> String {
    match value {
        Value::Bool(bit) => u8::from(*bit).to_string(),
        Value::BitVector(word) if word.width() <= DECIMAL_WIDTH => word.unsigned().to_string(),
        Value::BitVector(word) => format!("{:#x}", word.unsigned()),
        Value::Array(array) => {
            let cells = array
                .entries()
                .map(|(index, cell)| format!("{}: {}, ", readable(index), readable(cell)));
            format!(
                "{{{}others: {}}}",
                cells.collect::<String>(),
                readable(array.default())
            )
        }
        other => other.to_string(),
    }
}
