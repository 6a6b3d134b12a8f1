//! Writes VMT-LIB, with one `define-fun` for each shared term.
//!
//! Constraints are conjoined to `:trans` and weaken each invariant, and justice and fairness become
//! LTL. The reader recognises both shapes, so a system comes back with the same functions.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::PROPERTY_PREFIX;
use super::printer::{Printer, constant};
use crate::format::{Output, WriteError};
use crate::{Operator, PropertyKind, System, Term, Terms};

struct Writer<'system> {
    terms: &'system Terms,
    printer: Printer<'system>,
    /// How to refer to each term, by index.
    references: Vec<String>,
    /// For each term below a binder, the bound variables that its definition takes as parameters.
    parameters: FxHashMap<Term, BTreeSet<Term>>,
}

pub(in crate::format) fn write(system: &System, output: &mut Output) -> Result<(), WriteError> {
    let mut writer = Writer {
        terms: &system.terms,
        printer: Printer::new(system),
        references: vec![String::new(); system.terms.len()],
        parameters: FxHashMap::default(),
    };
    for variable in system.variables() {
        writer.name_variable(variable);
    }
    let signals: Vec<String> = system
        .signals
        .iter()
        .map(|(name, _)| writer.symbol(name))
        .collect();
    write!(output, "{}", writer.printer.theory())?;
    let nexts = writer.declare_variables(system, output)?;
    for term in system.used_terms() {
        writer.define(term, output)?;
    }
    for (symbol, &(_, term)) in signals.iter().zip(&system.signals) {
        let (sort, body) = (writer.sort_of(term), writer.reference(term));
        writeln!(output, "(define-fun {symbol} () {sort} {body})")?;
    }
    writer.behaviour(system, &nexts, output)?;
    Ok(writeln!(output, "(assert true)")?)
}

fn conjunction(conjuncts: impl IntoIterator<Item = String>) -> String {
    let conjuncts: Vec<String> = conjuncts.into_iter().collect();
    match conjuncts.as_slice() {
        [] => "true".into(),
        [only] => only.clone(),
        _ => format!("(and {})", conjuncts.join(" ")),
    }
}

impl Writer<'_> {
    fn symbol(&mut self, name: &str) -> String {
        self.printer.symbol(name)
    }

    fn name_variable(&mut self, variable: Term) {
        self.references[variable.index()] = self.printer.variable(variable);
    }

    fn reference(&self, term: Term) -> &str {
        &self.references[term.index()]
    }

    fn negation(&self, term: Term) -> String {
        match (self.terms.operator(term), self.terms.operands(term)) {
            (Operator::Not, &[operand]) => self.reference(operand).into(),
            _ => format!("(not {})", self.reference(term)),
        }
    }

    fn sort_of(&self, term: Term) -> String {
        self.printer.sort_of(term)
    }

    /// Returns the symbol of each state's next variable.
    fn declare_variables(
        &mut self,
        system: &System,
        output: &mut Output,
    ) -> io::Result<Vec<String>> {
        for &input in &system.inputs {
            writeln!(output, "{}", self.printer.declaration(input))?;
        }
        let mut nexts = Vec::new();
        for (position, state) in system.states.iter().enumerate() {
            let name = self.terms.name(state.variable).unwrap_or_default();
            let next = self.symbol(&format!("{name}.next"));
            let pair = self.symbol(&format!(".state{position}"));
            let (current, sort) = (self.reference(state.variable), self.sort_of(state.variable));
            writeln!(output, "(declare-fun {current} () {sort})")?;
            writeln!(output, "(declare-fun {next} () {sort})")?;
            writeln!(
                output,
                "(define-fun {pair} () {sort} (! {current} :next {next}))"
            )?;
            nexts.push(next);
        }
        Ok(nexts)
    }

    fn define(&mut self, term: Term, output: &mut Output) -> io::Result<()> {
        let (operator, operands) = (self.terms.operator(term), self.terms.operands(term));
        let head = match (operator, self.terms.value(term)) {
            (Operator::Variable, _) => return Ok(()),
            (Operator::BoundVariable, _) => {
                self.name_variable(term);
                self.parameters.insert(term, [term].into());
                return Ok(());
            }
            (_, Some(value)) => {
                self.references[term.index()] = constant(value);
                return Ok(());
            }
            _ => self.printer.head(term),
        };
        let symbol = self.symbol(&format!(".t{}", term.index()));
        let sorted =
            |variable: Term| format!("({} {})", self.reference(variable), self.sort_of(variable));
        let below = operands
            .iter()
            .filter_map(|operand| self.parameters.get(operand));
        let mut parameters: BTreeSet<Term> = below.flatten().copied().collect();
        let mut arguments: Vec<String> = operands
            .iter()
            .map(|&it| self.reference(it).into())
            .collect();
        if operator.is_binder() {
            parameters.remove(&operands[0]);
            arguments[0] = format!("({})", sorted(operands[0]));
        }
        let declared: Vec<String> = parameters.iter().copied().map(sorted).collect();
        let (declared, sort, arguments) =
            (declared.join(" "), self.sort_of(term), arguments.join(" "));
        writeln!(
            output,
            "(define-fun {symbol} ({declared}) {sort} ({head} {arguments}))"
        )?;
        if parameters.is_empty() {
            self.references[term.index()] = symbol;
        } else {
            let passed: Vec<&str> = parameters.iter().map(|&it| self.reference(it)).collect();
            self.references[term.index()] = format!("({symbol} {})", passed.join(" "));
            self.parameters.insert(term, parameters);
        }
        Ok(())
    }

    fn behaviour(
        &mut self,
        system: &System,
        nexts: &[String],
        output: &mut Output,
    ) -> io::Result<()> {
        let listed = |terms: &[Term]| -> Vec<String> {
            terms
                .iter()
                .map(|&term| self.reference(term).into())
                .collect()
        };
        let equation = |symbol: &str, value: Option<Term>| {
            value.map(|value| format!("(= {symbol} {})", self.reference(value)))
        };
        let states = system.states.iter();
        let inits = states
            .clone()
            .filter_map(|it| equation(self.reference(it.variable), it.init));
        let init = conjunction(inits.chain(listed(&system.initial)));
        let updates = states
            .zip(nexts)
            .filter_map(|(state, next)| equation(next, state.next));
        let conditions = [listed(&system.constraints), listed(&system.guards)].concat();
        let trans = conjunction(updates.chain(conditions));
        let constraints = conjunction(listed(&system.constraints));
        self.annotate(".init", &init, ":init true", output)?;
        self.annotate(".trans", &trans, ":trans true", output)?;
        let mut premise = None;
        if !system.constraints.is_empty() && system.properties.is_empty() {
            self.annotate(".constraints", &constraints, ":invar true", output)?;
        } else if !system.constraints.is_empty() {
            let symbol = premise.insert(self.symbol(".constraints"));
            writeln!(output, "(define-fun {symbol} () Bool {constraints})")?;
        }
        for (label, property) in system.properties.iter().enumerate() {
            let (kind, body) = self.property(&property.kind, premise.as_deref(), &system.fairness);
            let name = format!("{PROPERTY_PREFIX}{}", property.name);
            self.annotate(&name, &body, &format!(":{kind}-property {label}"), output)?;
        }
        Ok(())
    }

    /// The kind of attribute that a property takes, and the formula that must hold.
    fn property(
        &self,
        kind: &PropertyKind,
        constraints: Option<&str>,
        fairness: &[Term],
    ) -> (&'static str, String) {
        let assuming = |premise: Option<&str>, conclusion: String| match premise {
            Some(premise) => format!("(=> {premise} {conclusion})"),
            None => conclusion,
        };
        let recur = |conditions: &[Term]| {
            conjunction(
                conditions
                    .iter()
                    .map(|&it| format!("(ltl.G (ltl.F {}))", self.reference(it))),
            )
        };
        match kind {
            PropertyKind::Bad(bad) => ("invar", assuming(constraints, self.negation(*bad))),
            PropertyKind::Justice(conditions) => match [conditions, fairness].concat().as_slice() {
                [] => ("live", "false".into()),
                [only] => ("live", self.negation(*only)),
                all => ("ltl", format!("(not {})", recur(all))),
            },
            PropertyKind::Temporal(formula) => {
                let premise = (!fairness.is_empty()).then(|| recur(fairness));
                (
                    "ltl",
                    assuming(premise.as_deref(), self.reference(*formula).into()),
                )
            }
        }
    }

    fn annotate(
        &mut self,
        name: &str,
        body: &str,
        attribute: &str,
        output: &mut Output,
    ) -> io::Result<()> {
        writeln!(
            output,
            "(define-fun {} () Bool (! {body} {attribute}))",
            self.symbol(name)
        )
    }
}
