//! Writes BTOR2.
//!
//! Inputs, states and bad properties keep their order. Booleans and one-bit vectors share a sort, so
//! a conversion between the two takes no line.

use std::fmt::Arguments;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::lowering::{lower, stages};
use super::operators::{Meaning, OPERATORS};
use crate::format::monitors::check_expressible;
use crate::format::{Format, Output, WriteError};
use crate::{Operator, PropertyKind, Sort, System, Term, Terms, Value};

struct Writer<'borrow, 'sink> {
    output: &'borrow mut Output<'sink>,
    terms: &'borrow Terms,
    line_count: usize,
    sorts: FxHashMap<Sort, usize>,
    /// The line of each term that has been written, by index.
    lines: Vec<usize>,
}

pub(in crate::format) fn write(system: &System, output: &mut Output) -> Result<(), WriteError> {
    check_expressible(system, Format::Btor2, |term| objection(&system.terms, term))?;
    let mut system = system.clone();
    lower(&mut system)?;
    let (terms, sorts) = (&system.terms, FxHashMap::default());
    let mut writer = Writer {
        output,
        terms,
        line_count: 0,
        sorts,
        lines: vec![0; terms.len()],
    };
    writer.nodes(&system)?;
    Ok(writer.statements(&system)?)
}

fn objection(terms: &Terms, term: Term) -> Option<String> {
    let mut sort = terms.sort(term);
    while let Sort::Array(array) = sort
        && terms.index_sort(array).width().is_some()
    {
        sort = terms.element_sort(array);
    }
    match terms.operator(term) {
        _ if sort.width().is_none() => Some(format!("the sort {}", terms.describe_sort(sort))),
        Operator::Apply(function) => Some(format!(
            "the uninterpreted function `{}`",
            terms.signature(function).name
        )),
        operator if operator.is_binder() => {
            Some(format!("`{}`", terms.describe_operator(operator)))
        }
        _ => None,
    }
}

fn keyword(operator: Operator) -> &'static str {
    let known = OPERATORS.iter().find(|&&(_, _, meaning)| match meaning {
        Meaning::Gate(boolean, bitwise) => operator == boolean || operator == bitwise,
        Meaning::Generic(primitive) | Meaning::Word(primitive) => operator == primitive,
        _ => false,
    });
    known
        .expect("every other operator has been refused or lowered")
        .0
}

/// A name as one field that does not open a comment.
fn symbol(name: &str) -> String {
    let field = name.replace(|it: char| it.is_whitespace() || it.is_control(), "_");
    if field.starts_with(';') {
        format!("_{field}")
    } else {
        field
    }
}

impl Writer<'_, '_> {
    fn line(&mut self, content: Arguments) -> io::Result<usize> {
        self.line_count += 1;
        writeln!(self.output, "{} {content}", self.line_count)?;
        Ok(self.line_count)
    }

    fn sort(&mut self, sort: Sort) -> io::Result<usize> {
        let sort = sort.width().map_or(sort, Sort::BitVector);
        if let Some(&line) = self.sorts.get(&sort) {
            return Ok(line);
        }
        let line = if let Sort::Array(array) = sort {
            let index = self.sort(self.terms.index_sort(array))?;
            let element = self.sort(self.terms.element_sort(array))?;
            self.line(format_args!("sort array {index} {element}"))?
        } else {
            self.line(format_args!(
                "sort bitvec {}",
                sort.width().unwrap_or_default()
            ))?
        };
        self.sorts.insert(sort, line);
        Ok(line)
    }

    /// Writes the variables and all terms, with each state after its initial value.
    fn nodes(&mut self, system: &System) -> io::Result<()> {
        for &input in &system.inputs {
            self.variable("input", input)?;
        }
        let stages = stages(system);
        let mut early = self
            .terms
            .cone(system.states.iter().filter_map(|state| state.init));
        early.sort_by_key(|term| stages[term.index()]);
        let mut early = early.into_iter().peekable();
        for (position, state) in system.states.iter().enumerate() {
            while let Some(term) = early.next_if(|term| stages[term.index()] <= position) {
                self.node(term)?;
            }
            self.variable("state", state.variable)?;
        }
        system
            .used_terms()
            .into_iter()
            .try_for_each(|term| self.node(term))
    }

    fn variable(&mut self, keyword: &str, variable: Term) -> io::Result<()> {
        let sort = self.sort(self.terms.sort(variable))?;
        let name = symbol(self.terms.name(variable).unwrap_or_default());
        self.lines[variable.index()] = self.line(format_args!("{keyword} {sort} {name}"))?;
        Ok(())
    }

    fn node(&mut self, term: Term) -> io::Result<()> {
        if self.lines[term.index()] != 0 {
            return Ok(());
        }
        let (terms, sort) = (self.terms, self.sort(self.terms.sort(term))?);
        let operands = terms.operands(term);
        let [first, second, third] = [0, 1, 2].map(|position| {
            operands
                .get(position)
                .map_or(0, |it| self.lines[it.index()])
        });
        let is_bit = |position: usize, bit: bool| {
            let word = terms
                .value(operands[position])
                .and_then(Value::as_bit_vector);
            word.is_some_and(|word| word.width() == 1 && word.bit(0) == bit)
        };
        self.lines[term.index()] = match (terms.operator(term), terms.value(term)) {
            (_, Some(Value::BitVector(word))) => {
                self.line(format_args!("const {sort} {word:b}"))?
            }
            (_, Some(bit)) => self.line(format_args!("const {sort} {}", u8::from(bit.bit(0))))?,
            (Operator::ConstantArray(_), _) => first,
            (Operator::Equal, _) if is_bit(1, true) => first,
            (Operator::Ite, _) if is_bit(1, true) && is_bit(2, false) => first,
            (Operator::Extract { high, low }, _) => {
                self.line(format_args!("slice {sort} {first} {high} {low}"))?
            }
            (Operator::ZeroExtend(by), _) => self.line(format_args!("uext {sort} {first} {by}"))?,
            (Operator::SignExtend(by), _) => self.line(format_args!("sext {sort} {first} {by}"))?,
            (operator, _) => match (keyword(operator), operands.len()) {
                (keyword, 1) => self.line(format_args!("{keyword} {sort} {first}"))?,
                (keyword, 2) => self.line(format_args!("{keyword} {sort} {first} {second}"))?,
                (keyword, _) => {
                    self.line(format_args!("{keyword} {sort} {first} {second} {third}"))?
                }
            },
        };
        Ok(())
    }

    fn statements(&mut self, system: &System) -> io::Result<()> {
        let lines = std::mem::take(&mut self.lines);
        let line = |term: &Term| lines[term.index()];
        for state in &system.states {
            let (sort, variable) = (
                self.sort(self.terms.sort(state.variable))?,
                line(&state.variable),
            );
            for (keyword, value) in [("init", state.init), ("next", state.next)] {
                if let Some(value) = value {
                    self.line(format_args!("{keyword} {sort} {variable} {}", line(&value)))?;
                }
            }
        }
        for (keyword, conditions) in [
            ("constraint", &system.constraints),
            ("fair", &system.fairness),
        ] {
            for condition in conditions {
                self.line(format_args!("{keyword} {}", line(condition)))?;
            }
        }
        for property in &system.properties {
            let name = symbol(&property.name);
            let conditions = property.kind.terms();
            let fields: String = conditions
                .iter()
                .map(|it| format!(" {}", line(it)))
                .collect();
            match property.kind {
                PropertyKind::Bad(_) => self.line(format_args!("bad{fields} {name}"))?,
                _ => self.line(format_args!("justice {}{fields} {name}", conditions.len()))?,
            };
        }
        for (name, term) in &system.signals {
            self.line(format_args!("output {} {}", line(term), symbol(name)))?;
        }
        Ok(())
    }
}
