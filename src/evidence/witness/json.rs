//! Our own witness format, for models whose language has none. `docs/evidence.md` describes it.
//!
//! Invariant: every variable has a value at every step, in the order of the lists of names, since
//! names need not be unique.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use vmt::{Array, BigInt, BigRational, Sort, System, Term, Terms, Value};

use super::{Assignment, Claim, Refusal, binary, from_binary};

const FORMAT: &str = "latchkey-witness";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Witness {
    format: String,
    version: u32,
    property: String,
    states: Vec<String>,
    inputs: Vec<String>,
    steps: Vec<Step>,
    /// For liveness: the step that follows the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    loop_start: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    states: Vec<Json>,
    inputs: Vec<Json>,
}

/// The names of the states, and those of the inputs.
fn names(system: &System) -> (Vec<String>, Vec<String>) {
    let name = |variable| system.terms.name(variable).unwrap_or_default().to_owned();
    let mut states: Vec<String> = system.variables().map(name).collect();
    let inputs = states.split_off(system.states.len());
    (states, inputs)
}

pub(super) fn write(
    out: &mut dyn Write,
    system: &System,
    property: usize,
    steps: &[vmt::Step],
    loop_start: Option<usize>,
) -> io::Result<()> {
    let (states, inputs) = names(system);
    let steps = steps.iter().map(|step| Step {
        states: step.states.iter().map(encode).collect(),
        inputs: step.inputs.iter().map(encode).collect(),
    });
    let witness = Witness {
        format: FORMAT.to_owned(),
        version: VERSION,
        property: system.properties[property].name.clone(),
        states,
        inputs,
        steps: steps.collect(),
        loop_start,
    };
    serde_json::to_writer_pretty(&mut *out, &witness)?;
    writeln!(out)
}

fn encode(value: &Value) -> Json {
    match value {
        Value::Bool(bit) => json!(bit),
        Value::BitVector(_) => json!(binary(value)),
        Value::Integer(_) | Value::Real(_) => json!(value.to_string()),
        Value::Uninterpreted(element) => json!(element),
        Value::Array(array) => {
            let cells = (array.entries()).map(|(index, cell)| [encode(index), encode(cell)]);
            json!({ "default": encode(array.default()), "cells": cells.collect::<Vec<_>>() })
        }
    }
}

fn decode(terms: &Terms, sort: Sort, json: &Json) -> Option<Value> {
    Some(match sort {
        Sort::Bool => json.as_bool()?.into(),
        Sort::BitVector(_) => from_binary(json.as_str()?, sort)?,
        Sort::Integer => json.as_str()?.parse::<BigInt>().ok()?.into(),
        Sort::Real => json.as_str()?.parse::<BigRational>().ok()?.into(),
        Sort::Uninterpreted(_) => Value::Uninterpreted(json.as_u64()?.try_into().ok()?),
        Sort::Array(array) => {
            let (indices, elements) = (terms.index_sort(array), terms.element_sort(array));
            let cells = json.get("cells")?.as_array()?.iter().map(|pair| {
                let index = decode(terms, indices, pair.get(0)?)?;
                Some((index, decode(terms, elements, pair.get(1)?)?))
            });
            let default = decode(terms, elements, json.get("default")?)?;
            Array::new(default, cells.collect::<Option<Vec<_>>>()?).into()
        }
    })
}

pub(super) fn read(text: &str, system: &System) -> Result<Claim, Refusal> {
    let unparsed = |error: serde_json::Error| Refusal::Unreadable(error.to_string());
    let refuse = |cause: String| Refusal::Unreadable(cause);
    let header: Header = serde_json::from_str(text).map_err(unparsed)?;
    if (header.format.as_str(), header.version) != (FORMAT, VERSION) {
        return Err(refuse(format!("expected `{FORMAT}` of version {VERSION}")));
    }
    let witness: Witness = serde_json::from_str(text).map_err(unparsed)?;
    if (witness.states, witness.inputs) != names(system) {
        return Err(refuse(
            "`states` and `inputs` are not the model's".to_owned(),
        ));
    }
    let name = &witness.property;
    let property = system.properties.iter().position(|one| one.name == *name);
    let property = property.ok_or_else(|| refuse(format!("no property is named `{name}`")))?;
    let terms = &system.terms;
    let steps = witness.steps.iter().enumerate().map(|(time, step)| {
        if (step.states.len(), step.inputs.len()) != (system.states.len(), system.inputs.len()) {
            return Err(refuse(format!(
                "step {time}: expected a value for each name"
            )));
        }
        let value = |(variable, json): (Term, &Json)| {
            let (name, sort) = (
                terms.name(variable).unwrap_or_default(),
                terms.sort(variable),
            );
            let value = decode(terms, sort, json).ok_or_else(|| {
                let sort = terms.describe_sort(sort);
                refuse(format!(
                    "step {time}: expected a value of sort {sort} for `{name}`"
                ))
            });
            Ok((variable, value?))
        };
        let values = step.states.iter().chain(&step.inputs);
        let values: Result<FxHashMap<_, _>, _> =
            system.variables().zip(values).map(value).collect();
        values.map(Assignment::from)
    });
    Ok(Claim {
        properties: vec![property],
        steps: steps.collect::<Result<_, _>>()?,
        loop_start: witness.loop_start,
    })
}
