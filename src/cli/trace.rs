//! A counterexample as text: the variables that bear on the property, by name, and after step 0
//! only those that change.

use std::io::{self, Write};

use vmt::{Step, System, Trace, Value};

use crate::circuit::cone_of_influence;

/// Words up to this width are shown in decimal, and wider ones in hexadecimal.
const DECIMAL_WIDTH: u32 = 16;

pub fn write(
    out: &mut dyn Write,
    system: &System,
    property: usize,
    trace: &Trace,
) -> io::Result<()> {
    let property = &system.properties[property];
    let cone = cone_of_influence(system, property.kind.terms());
    let variables = system.variables().enumerate();
    let shown: Vec<(usize, String)> = variables
        .filter(|(_, variable)| cone.binary_search(variable).is_ok())
        .map(|(position, variable)| {
            (
                position,
                printable(system.terms.name(variable).unwrap_or_default()),
            )
        })
        .collect();
    writeln!(
        out,
        "trace for {} (after step 0, only changes are shown)",
        printable(&property.name)
    )?;
    for (number, step) in trace.steps.iter().enumerate() {
        writeln!(out, "  step {number}")?;
        let before = number.checked_sub(1).map(|earlier| &trace.steps[earlier]);
        for (position, name) in &shown {
            let now = value_at(step, *position);
            if before.map(|before| value_at(before, *position)) != Some(now) {
                let kind = if *position < step.states.len() {
                    "state"
                } else {
                    "input"
                };
                writeln!(out, "    {kind} {name} = {}", readable(now))?;
            }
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

fn value_at(step: &Step, position: usize) -> &Value {
    step.states
        .get(position)
        .unwrap_or_else(|| &step.inputs[position - step.states.len()])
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
