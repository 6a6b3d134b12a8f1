//! Writes the safety properties of a system as constrained Horn clauses, in CHC-COMP's SMT-LIB.
//!
//! Invariant: the clauses are satisfiable exactly when every property holds.
//!
//! Bjørner et al., "Horn Clause Solvers for Program Verification", 2015.

use std::io::{self, Write};

use super::Printer;
use crate::{Evaluator, Operator, PropertyKind, Signature, Sort, System, Term, Value};

/// Each query binds every state variable, so more properties than this share one.
const SEPARATE_QUERIES: usize = 16;

/// Refuses, before any byte is written, liveness and what the clauses' solver would be free to choose:
/// uninterpreted sorts and functions, and the result of a division by zero.
pub fn write_horn(system: &System, output: &mut dyn Write) -> io::Result<()> {
    let refuse = |feature| {
        Err(io::Error::other(format!(
            "Horn clauses cannot express {feature}"
        )))
    };
    let mut bad = Vec::new();
    for property in &system.properties {
        match property.kind {
            PropertyKind::Bad(term) => bad.push(term),
            _ => return refuse(format!("the liveness property `{}`", property.name)),
        }
    }
    if system.terms.functions().next().is_some()
        || system.terms.uninterpreted_sorts().next().is_some()
    {
        return refuse("uninterpreted sorts and functions".into());
    }
    if may_divide_by_zero(system) {
        return refuse("division of numbers by what may be zero".into());
    }
    let mut system = system.clone();
    let initial = system.initial_conditions();
    // The inputs that the initial conditions read are shared with the first step.
    let read = system.terms.cone(initial.iter().copied());
    let shared = (system.inputs.iter()).filter(|input| read.binary_search(input).is_ok());
    let states = system
        .states
        .iter()
        .map(|state| (state.variable, state.next));
    let carried: Vec<_> = states.chain(shared.map(|&input| (input, None))).collect();

    let terms = &mut system.terms;
    let (mut now, mut later, mut step) = (Vec::new(), Vec::new(), system.guards.clone());
    for (variable, next) in carried {
        let name = format!("{}.next", terms.name(variable).unwrap_or_default());
        let successor = terms.variable(name, terms.sort(variable));
        step.extend(next.map(|next| terms.equal(successor, next)));
        now.push(variable);
        later.push(successor);
    }
    // A function needs a parameter.
    if now.is_empty() {
        now.push(terms.boolean(true));
        later.clone_from(&now);
    }
    let reachable = Operator::Apply(terms.declare_function(Signature {
        name: "reachable".into(),
        parameters: now.iter().map(|&variable| terms.sort(variable)).collect(),
        result: Sort::Bool,
    }));
    let [now, later] = [now, later].map(|state| terms.build(reachable, &state));
    if bad.len() > SEPARATE_QUERIES {
        bad = vec![terms.any(bad)];
    }
    let allowed = [&[now], &system.constraints[..]].concat();
    let mut clauses = vec![(initial, now), ([&allowed[..], &step].concat(), later)];
    clauses.extend(
        bad.iter()
            .map(|&bad| ([&allowed[..], &[bad]].concat(), terms.boolean(false))),
    );
    let join = |(body, head): (Vec<Term>, Term)| [terms.all(body), head];
    let clauses: Vec<[Term; 2]> = clauses.into_iter().map(join).collect();

    let mut printer = Printer::new(&system);
    writeln!(output, "; The answer is sat if every property holds.")?;
    write!(output, "(set-logic HORN)\n{}", printer.theory())?;
    for clause in clauses {
        let mut variables = system.terms.cone(clause);
        variables.retain(|&term| system.terms.operator(term) == Operator::Variable);
        let bound: Vec<String> = variables.iter().map(|&one| printer.sorted(one)).collect();
        let [body, head] = clause.map(|term| printer.expression(term));
        match bound.join(" ").as_str() {
            "" => writeln!(output, "(assert (=> {body}\n {head}))")?,
            bound => writeln!(output, "(assert (forall ({bound})\n (=> {body}\n {head})))")?,
        }
    }
    writeln!(output, "(check-sat)")
}

fn may_divide_by_zero(system: &System) -> bool {
    let (terms, mut evaluator) = (&system.terms, Evaluator::new(&system.terms));
    let cone = terms.cone(system.roots());
    let mut divisors = cone.into_iter().filter_map(|term| terms.divisor(term));
    divisors.any(|divisor| {
        let zero = Value::zero(terms, terms.sort(divisor));
        !evaluator.evaluate(divisor).is_ok_and(|value| value != zero)
    })
}
