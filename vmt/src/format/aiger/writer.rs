//! Writes a purely Boolean system as AIGER 1.9.
//!
//! Variables are numbered as the binary syntax requires: inputs, latches, then gates, each gate
//! after its inputs. A state with no next value reads an extra input, after all others.

use std::io::{self, Write};

use crate::format::monitors::{add_monitors, check_expressible, demote_initial_values};
use crate::format::{Format, Output, WriteError};
use crate::{Operator, Property, PropertyKind, Sort, System, Term, Terms};

/// The and-inverter graph of a system.
struct Graph {
    /// The literal of each term, by index.
    literals: Vec<usize>,
    /// The inputs of each gate, the greater first.
    gates: Vec<[usize; 2]>,
    first_gate: usize,
}

pub(in crate::format) fn write(
    system: &System,
    format: Format,
    output: &mut Output,
) -> Result<(), WriteError> {
    check_expressible(system, format, |term| objection(&system.terms, term))?;
    let system = lower(system.clone());
    Ok(print(&system, format == Format::AigerBinary, output)?)
}

fn objection(terms: &Terms, term: Term) -> Option<String> {
    use Operator::*;
    match (terms.sort(term), terms.operator(term)) {
        (Sort::Bool, Variable | BoundVariable | Constant | Not | And | Or | Xor | Ite | Equal) => {
            None
        }
        (Sort::Bool, operator) => Some(format!("`{}`", terms.describe_operator(operator))),
        (sort, _) => Some(format!("the sort {}", terms.describe_sort(sort))),
    }
}

fn lower(mut system: System) -> System {
    let inputs: rustc_hash::FxHashSet<Term> = system.inputs.iter().copied().collect();
    let reads_input = system.terms.reaches(|term| inputs.contains(&term));
    demote_initial_values(&mut system, |_, init| !reads_input[init.index()]);
    add_monitors(&mut system);
    for state in system
        .states
        .iter_mut()
        .filter(|state| state.next.is_none())
    {
        let name = format!(
            "{}.next",
            system.terms.name(state.variable).unwrap_or_default()
        );
        system
            .inputs
            .push(*state.next.insert(system.terms.variable(name, Sort::Bool)));
    }
    if system.properties.is_empty() {
        // Outputs would be taken for properties.
        system.signals.clear();
    }
    system
}

impl Graph {
    fn new(system: &System) -> Graph {
        let terms = &system.terms;
        let first_gate = 1 + system.inputs.len() + system.states.len();
        let mut graph = Graph {
            literals: vec![0; terms.len()],
            gates: Vec::new(),
            first_gate,
        };
        let states = system.states.iter().map(|state| &state.variable);
        for (variable, term) in (1..).zip(system.inputs.iter().chain(states)) {
            graph.literals[term.index()] = 2 * variable;
        }
        for term in system.used_terms() {
            let operand = |position| {
                terms
                    .operands(term)
                    .get(position)
                    .map(|&it| graph.literal(it))
            };
            let [first, second, third] = [0, 1, 2].map(|at: usize| operand(at).unwrap_or_default());
            graph.literals[term.index()] = match terms.operator(term) {
                Operator::Variable => continue,
                Operator::Not => first ^ 1,
                Operator::And => graph.and(first, second),
                Operator::Or => graph.and(first ^ 1, second ^ 1) ^ 1,
                Operator::Xor => graph.ite(first, second ^ 1, second),
                Operator::Equal => graph.ite(first, second, second ^ 1),
                Operator::Ite => graph.ite(first, second, third),
                _ => terms.value(term).is_some_and(|value| value.bit(0)).into(),
            };
        }
        graph
    }

    fn literal(&self, term: Term) -> usize {
        self.literals[term.index()]
    }

    fn and(&mut self, left: usize, right: usize) -> usize {
        self.gates.push([left.max(right), left.min(right)]);
        2 * (self.first_gate + self.gates.len() - 1)
    }

    fn ite(&mut self, condition: usize, then: usize, otherwise: usize) -> usize {
        let (then, otherwise) = (
            self.and(condition, then),
            self.and(condition ^ 1, otherwise),
        );
        self.and(then ^ 1, otherwise ^ 1) ^ 1
    }
}

pub(in crate::format) fn print(
    system: &System,
    is_binary: bool,
    output: &mut Output,
) -> io::Result<()> {
    let graph = Graph::new(system);
    let (bad, justice): (Vec<&Property>, Vec<&Property>) = system
        .properties
        .iter()
        .partition(|it| matches!(it.kind, PropertyKind::Bad(_)));
    let counts = [
        graph.first_gate - 1 + graph.gates.len(),
        system.inputs.len(),
        system.states.len(),
        system.signals.len(),
        graph.gates.len(),
        bad.len(),
        system.constraints.len(),
        justice.len(),
        system.fairness.len(),
    ];
    let length = counts
        .iter()
        .rposition(|&count| count > 0)
        .map_or(0, |last| last + 1)
        .max(5);
    let counts = counts.map(|count| count.to_string());
    writeln!(
        output,
        "{} {}",
        if is_binary { "aig" } else { "aag" },
        counts[..length].join(" ")
    )?;

    let list = |output: &mut Output, terms: &[Term]| {
        terms
            .iter()
            .try_for_each(|&term| writeln!(output, "{}", graph.literal(term)))
    };
    list(output, if is_binary { &[] } else { &system.inputs })?;
    for state in &system.states {
        if !is_binary {
            write!(output, "{} ", graph.literal(state.variable))?;
        }
        let [next, reset] =
            [state.next, state.init].map(|term| graph.literal(term.unwrap_or(state.variable)));
        match reset {
            0 => writeln!(output, "{next}")?,
            _ => writeln!(output, "{next} {reset}")?,
        }
    }
    system
        .signals
        .iter()
        .try_for_each(|&(_, term)| list(output, &[term]))?;
    bad.iter()
        .try_for_each(|property| list(output, property.kind.terms()))?;
    list(output, &system.constraints)?;
    justice
        .iter()
        .try_for_each(|property| writeln!(output, "{}", property.kind.terms().len()))?;
    justice
        .iter()
        .try_for_each(|property| list(output, property.kind.terms()))?;
    list(output, &system.fairness)?;
    for (variable, &[greater, lesser]) in (graph.first_gate..).zip(&graph.gates) {
        if is_binary {
            print_distance(2 * variable - greater, output)?;
            print_distance(greater - lesser, output)?;
        } else {
            writeln!(output, "{} {greater} {lesser}", 2 * variable)?;
        }
    }

    let name = |variable: Term| system.terms.name(variable).unwrap_or_default();
    print_symbols('i', system.inputs.iter().map(|&input| name(input)), output)?;
    print_symbols(
        'l',
        system.states.iter().map(|state| name(state.variable)),
        output,
    )?;
    print_symbols(
        'o',
        system.signals.iter().map(|(name, _)| name.as_str()),
        output,
    )?;
    print_symbols(
        'b',
        bad.iter().map(|property| property.name.as_str()),
        output,
    )?;
    print_symbols(
        'j',
        justice.iter().map(|property| property.name.as_str()),
        output,
    )
}

fn print_distance(mut distance: usize, output: &mut Output) -> io::Result<()> {
    while distance >= 0x80 {
        output.write_all(&[distance as u8 | 0x80])?;
        distance >>= 7;
    }
    output.write_all(&[distance as u8])
}

/// Leaves out the names that a reader gives by itself.
fn print_symbols<'name>(
    letter: char,
    names: impl Iterator<Item = &'name str>,
    output: &mut Output,
) -> io::Result<()> {
    for (position, name) in names.enumerate() {
        let key = format!("{letter}{position}");
        if name != key && !name.is_empty() {
            writeln!(output, "{key} {}", name.replace(char::is_control, "_"))?;
        }
    }
    Ok(())
}
