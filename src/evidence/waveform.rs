//! Traces as value change dumps (IEEE 1364-2005, clause 18), for waveform viewers.
//!
//! Invariant: step `k` has the time from `10 k` to `10 k + 10`, and every value is computed by the
//! evaluator from the trace. Only clocks that the model has no levels for are drawn.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use vcd::{IdCode, ReferenceIndex, SimulationCommand, TimescaleUnit, VarType, Writer};
use vmt::{Evaluator, Operator, PropertyKind, Sort, System, Term, Terms, Trace, Value};

use crate::verilog::{Clock, View};

const STEP_TIME: u64 = 10;
/// The scope of the signals that the model does not have.
const OWN_SCOPE: &str = "latchkey";
/// A memory with a wider address shows only the cells that the trace touches.
const FULL_MEMORY_WIDTH: u32 = 8;

/// Something to draw, with its value at each step.
struct Wave<'a> {
    sort: Sort,
    values: Vec<Value>,
    clock: Option<&'a Clock>,
}

/// By scopes and name. The order keeps each scope together.
type Waves<'a> = BTreeMap<(Vec<String>, String), Wave<'a>>;

/// Writes a `trace` to the property at this position. A Verilog design has a `view`.
pub fn write_waveform(
    out: &mut dyn Write,
    system: &System,
    property: usize,
    trace: &Trace,
    view: Option<&View>,
) -> io::Result<()> {
    write_lasso_waveform(out, system, property, trace, None, view)
}

/// Like [`write_waveform`]. With a `loop_start`, the signal `loop` marks the steps that repeat.
pub fn write_lasso_waveform(
    out: &mut dyn Write,
    system: &System,
    property: usize,
    trace: &Trace,
    loop_start: Option<usize>,
    view: Option<&View>,
) -> io::Result<()> {
    let mut waves = waves(system, property, trace, view);
    if let Some(start) = loop_start {
        let repeated = start..trace.steps.len() - 1;
        let values = (0..trace.steps.len()).map(|step| repeated.contains(&step).into());
        let wave = Wave {
            sort: Sort::Bool,
            values: values.collect(),
            clock: None,
        };
        waves.insert((vec![OWN_SCOPE.to_owned()], "loop".to_owned()), wave);
    }
    let mut writer = Writer::new(out);
    writer.version(concat!("Latchkey ", env!("CARGO_PKG_VERSION")))?;
    writer.timescale(1, TimescaleUnit::NS)?;
    let codes = declare(&mut writer, &waves)?;
    let waves: Vec<(IdCode, &Wave)> = codes.into_iter().zip(waves.values()).collect();
    for step in 0..trace.steps.len() {
        let time = step as u64 * STEP_TIME;
        writer.timestamp(time)?;
        if step == 0 {
            writer.begin(SimulationCommand::Dumpvars)?;
        }
        let mut pulses = Vec::new();
        for &(code, wave) in &waves {
            let before = step.checked_sub(1).map(|earlier| &wave.values[earlier]);
            match (wave.clock, before) {
                (Some(clock), None) => writer.change_scalar(code, !clock.is_rising)?,
                (Some(clock), Some(before)) if clock.always_ticks || before.bit(0) => {
                    writer.change_scalar(code, clock.is_rising)?;
                    pulses.push((code, !clock.is_rising));
                }
                (None, _) if before != Some(&wave.values[step]) => {
                    change(&mut writer, code, &wave.values[step])?
                }
                _ => {}
            }
        }
        if step == 0 {
            writer.end()?;
        }
        if !pulses.is_empty() {
            writer.timestamp(time + STEP_TIME / 2)?;
        }
        for (code, rest) in pulses {
            writer.change_scalar(code, rest)?;
        }
    }
    writer.timestamp(trace.steps.len() as u64 * STEP_TIME)
}

fn waves<'a>(system: &System, property: usize, trace: &Trace, view: Option<&'a View>) -> Waves<'a> {
    let terms = &system.terms;
    let variables = (system.variables()).map(|one| (terms.name(one).unwrap_or_default(), one));
    let signals = system.signals.iter().map(|(name, term)| (&**name, *term));
    let mut named: Vec<(&str, Term)> = variables.chain(signals).collect();
    named.retain(|(name, _)| view.is_none() || View::shows(name));
    let property = &system.properties[property];
    let bad = match property.kind {
        PropertyKind::Bad(term) => Some(term),
        _ => None,
    };
    let accesses = accesses(system);

    let mut columns: BTreeMap<Term, Vec<Value>> = (named.iter().map(|&(_, term)| term))
        .chain(accesses.iter().map(|&(_, address)| address))
        .chain(bad)
        .map(|term| (term, Vec::new()))
        .collect();
    let mut evaluator = Evaluator::new(terms);
    for step in &trace.steps {
        evaluator.set_step(system, step);
        // A signal that reads an uninterpreted function has no value to draw.
        columns
            .retain(|&term, values| evaluator.evaluate(term).map(|one| values.push(one)).is_ok());
    }

    let mut waves = Waves::new();
    let mut add = |scopes: &[String], name: &str, wave| {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut keys =
            (std::iter::once(name.to_owned()).chain(numbered)).map(|name| (scopes.to_vec(), name));
        let key = keys.find(|key| !waves.contains_key(key));
        waves.extend(key.map(|key| (key, wave)));
    };
    let wave = |sort, values| Wave {
        sort,
        values,
        clock: None,
    };
    let top = view.map_or("model", |view| &view.top);
    for (name, term) in named {
        let Some(values) = columns.get(&term) else {
            continue;
        };
        let parts = name.split('.').filter(|part| !part.is_empty());
        let mut scopes: Vec<String> = [top].into_iter().chain(parts).map(identifier).collect();
        let name = scopes.split_off(1.max(scopes.len() - 1)).pop();
        let name = name.unwrap_or_else(|| identifier(""));
        let sort = terms.sort(term);
        let used = accesses.iter().filter(|&&(array, _)| array == sort);
        let addresses = used
            .filter_map(|(_, address)| columns.get(address))
            .flatten();
        for (suffix, sort, values) in cells(terms, sort, values.clone(), addresses.collect()) {
            let mut clocks = view.into_iter().flat_map(|view| &view.clocks);
            let clock = clocks.find(|clock| clock.input == term);
            add(
                &scopes,
                &(name.clone() + &suffix),
                Wave {
                    sort,
                    values,
                    clock,
                },
            );
        }
    }
    let own = [OWN_SCOPE.to_owned()];
    let counter = Sort::BitVector(u32::BITS);
    let steps = (0..trace.steps.len()).map(|step| Value::from_number(counter, step as u64));
    add(&own, "step", wave(counter, steps.collect()));
    if let Some(values) = bad.and_then(|term| columns.remove(&term)) {
        add(&own, &identifier(&property.name), wave(Sort::Bool, values));
    }
    waves
}

/// The sort of the array and the address, for each read and write of a memory.
fn accesses(system: &System) -> Vec<(Sort, Term)> {
    let terms = &system.terms;
    let access = |term| match (terms.operator(term), terms.operands(term)) {
        (Operator::Select | Operator::Store, &[array, address, ..]) => {
            Some((terms.sort(array), address))
        }
        _ => None,
    };
    system.used_terms().into_iter().filter_map(access).collect()
}

/// The scalars in a value over time, each with the indices that lead to it.
fn cells(
    terms: &Terms,
    sort: Sort,
    values: Vec<Value>,
    addresses: BTreeSet<&Value>,
) -> Vec<(String, Sort, Vec<Value>)> {
    let Sort::Array(array) = sort else {
        return vec![(String::new(), sort, values)];
    };
    let arrays = || values.iter().filter_map(Value::as_array);
    let index = terms.index_sort(array);
    let shown: BTreeSet<Value> = match index.width() {
        Some(width @ ..=FULL_MEMORY_WIDTH) => (0..1 << width)
            .map(|address| Value::from_number(index, address))
            .collect(),
        _ => (arrays().flat_map(|array| array.entries().map(|(address, _)| address)))
            .chain(addresses)
            .cloned()
            .collect(),
    };
    let mut found = Vec::new();
    for address in shown {
        let values = arrays().map(|array| array.select(&address).clone());
        let inside = cells(
            terms,
            terms.element_sort(array),
            values.collect(),
            BTreeSet::new(),
        );
        found.extend(
            (inside.into_iter())
                .map(|(suffix, sort, values)| (format!("[{address}]{suffix}"), sort, values)),
        );
    }
    found
}

/// A name as one word that is no keyword.
fn identifier(name: &str) -> String {
    let word = name.replace(|one: char| one.is_whitespace() || one.is_control(), "_");
    match word.chars().next() {
        None | Some('$') => format!("_{word}"),
        Some(_) => word,
    }
}

fn declare(writer: &mut Writer<&mut dyn Write>, waves: &Waves) -> io::Result<Vec<IdCode>> {
    let mut open: &[String] = &[];
    let mut codes = Vec::new();
    for ((scopes, name), wave) in waves {
        let pairs = open.iter().zip(scopes);
        let common = pairs.take_while(|(one, other)| one == other).count();
        open[common..].iter().try_for_each(|_| writer.upscope())?;
        (scopes[common..].iter()).try_for_each(|scope| writer.add_module(scope))?;
        open = scopes;
        codes.push(match wave.sort.width() {
            Some(width) => {
                let range = ReferenceIndex::Range(width as i32 - 1, 0);
                let has_range = width > 1 || name.ends_with(']');
                writer.add_var(VarType::Wire, width, name, has_range.then_some(range))?
            }
            None => writer.add_var(VarType::String, 1, name, None)?,
        });
    }
    open.iter().try_for_each(|_| writer.upscope())?;
    writer.enddefinitions()?;
    Ok(codes)
}

fn change(writer: &mut Writer<&mut dyn Write>, code: IdCode, value: &Value) -> io::Result<()> {
    match value {
        Value::BitVector(word) if word.width() > 1 => {
            writer.change_vector(code, word.bits().rev().map(vcd::Value::from))
        }
        Value::Bool(_) | Value::BitVector(_) => writer.change_scalar(code, value.bit(0)),
        _ => writer.change_string(code, &value.to_string()),
    }
}
