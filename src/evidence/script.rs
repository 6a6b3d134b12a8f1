//! Certificates as SMT-LIB 2.6 scripts, in which a solver must answer `unsat` three times.
//!
//! Invariant: the model's part is printed from its word-level terms as read. Reading a script back
//! takes only its invariant and history, and trusts nothing that it says about the model.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use vmt::{
    Format, Operator, Property, PropertyKind, Sort, State, Substitution, System, Term, Terms, Value,
};

use super::obligations::Observer;
use super::strengthening::balanced;
use super::{Refusal, Strengthening};
use crate::circuit::cone_of_influence;

/// The first line is this, then the version.
pub(super) const HEADER: &str = "; latchkey certificate ";
const VERSION: &str = "1";
/// All that comes before the first of these is definitions.
const OPENING: &str = "(push 1)";

/// A variable's symbol is its kind and position, then a space and its name.
fn keys(model: &System) -> impl Iterator<Item = (String, Term)> {
    let states = (0..model.states.len()).map(|position| format!("s{position}"));
    let inputs = (0..model.inputs.len()).map(|position| format!("i{position}"));
    states.chain(inputs).zip(model.variables())
}

pub fn write_script(
    out: &mut dyn Write,
    model: &System,
    strengthening: &Strengthening,
) -> io::Result<()> {
    let mut terms = model.terms.clone();
    let width = strengthening.history_width() as u32;
    let history = terms.variable("history", Sort::BitVector(width));
    let bits: Vec<Term> = (0..width).map(|bit| terms.bit(history, bit)).collect();
    let (invariant, updates) = strengthening.to_terms(&mut terms, &bits);
    let updates = updates.into_iter().map(|bit| terms.to_word(bit)).collect();
    let update = balanced(updates, |low, high| terms.concat(high, low)).expect("there is a bit");

    let mut roots = terms.cone([invariant, update]);
    roots.retain(|&term| term != history && terms.name(term).is_some());
    roots.extend(strengthening.bad());
    let cone = cone_of_influence(model, &roots);
    let (mut now, mut later) = (Vec::new(), Vec::new());
    let (mut initial, mut transition) = (model.initial.clone(), model.guards.clone());
    for (position, (key, variable)) in keys(model).enumerate() {
        if cone.binary_search(&variable).is_err() {
            continue;
        }
        let name = model.terms.name(variable).unwrap_or_default();
        let name = name.replace(|one: char| "|\\".contains(one) || one.is_control(), "_");
        terms.rename(variable, format!("|{key} {name}|"));
        let successor = terms.variable(format!("|{key}' {name}|"), terms.sort(variable));
        if let Some(state) = model.states.get(position) {
            initial.extend(state.init.map(|init| terms.equal(variable, init)));
            transition.extend(state.next.map(|next| terms.equal(successor, next)));
        }
        now.push(variable);
        later.push(successor);
    }
    let [initial, constraints, transition] =
        [initial, model.constraints.clone(), transition].map(|all| terms.all(all));
    let bad = terms.any(strengthening.bad().iter().copied());
    let observed = [&now[..], &[history]].concat();
    let mut priming: Substitution = now.iter().copied().zip(later.iter().copied()).collect();
    let later_constraints = priming.apply(&mut terms, constraints);

    let is_bits = |&term: &Term| matches!(terms.sort(term), Sort::Bool | Sort::BitVector(_));
    let logic = match cone.iter().all(is_bits) {
        true => "QF_BV",
        false => "ALL",
    };
    writeln!(out, "{HEADER}{VERSION}")?;
    writeln!(out, "; The properties hold if every answer is unsat.")?;
    writeln!(out, "(set-logic {logic})")?;
    writeln!(out, "; The variables. A prime marks the next step.")?;
    for &variable in now.iter().chain(&later).chain([&history]) {
        let (symbol, sort) = (reference(&terms, variable), sort_of(&terms, variable));
        writeln!(out, "(declare-fun {symbol} () {sort})")?;
    }
    writeln!(out, "; The model")?;
    define(out, &terms, "initial", &[], initial)?;
    define(out, &terms, "constraints", &[], constraints)?;
    define(out, &terms, "transition", &[], transition)?;
    define(out, &terms, "|constraints'|", &[], later_constraints)?;
    define(out, &terms, "bad", &[], bad)?;
    writeln!(out, "; The proof. History starts at zero.")?;
    define(out, &terms, "recorded", &[], update)?;
    define(out, &terms, "invariant", &observed, invariant)?;
    writeln!(out, "; Two steps")?;
    let (now, later) = (references(&terms, &observed), references(&terms, &later));
    writeln!(out, "(define-fun holds () Bool (invariant {now}))")?;
    writeln!(
        out,
        "(define-fun |holds'| () Bool (invariant {later} recorded))"
    )?;
    let starts = format!("initial (= history (_ bv0 {width})) (not holds)");
    for (claim, failure) in [
        ("The invariant holds initially", &*starts),
        (
            "Each step preserves it",
            "holds transition |constraints'| (not |holds'|)",
        ),
        ("It implies the properties", "holds bad"),
    ] {
        writeln!(
            out,
            "; {claim}\n{OPENING}\n(assert (and constraints {failure}))"
        )?;
        writeln!(out, "(check-sat)\n(pop 1)")?;
    }
    Ok(())
}

/// Only the invariant should have parameters: Z3 4.8 takes time that is exponential in the `ite`s
/// of a function that has some.
fn define(
    out: &mut dyn Write,
    terms: &Terms,
    name: &str,
    parameters: &[Term],
    body: Term,
) -> io::Result<()> {
    let sorted = |&one: &Term| format!("({} {})", reference(terms, one), sort_of(terms, one));
    let parameters = parameters.iter().map(sorted).collect::<Vec<_>>().join(" ");
    writeln!(
        out,
        "(define-fun {name} ({parameters}) {}",
        sort_of(terms, body)
    )?;
    let mut applications = terms.cone([body]);
    applications.retain(|&term| !terms.operands(term).is_empty());
    for &term in &applications {
        let head = match terms.operator(term) {
            Operator::ConstantArray(_) => format!("(as const {})", sort_of(terms, term)),
            operator => terms.describe_operator(operator),
        };
        let (symbol, operands) = (
            reference(terms, term),
            references(terms, terms.operands(term)),
        );
        writeln!(out, " (let (({symbol} ({head} {operands})))")?;
    }
    let closing = ")".repeat(applications.len());
    writeln!(out, " {}{closing})", reference(terms, body))
}

fn sort_of(terms: &Terms, term: Term) -> String {
    terms.describe_sort(terms.sort(term))
}

fn reference(terms: &Terms, term: Term) -> String {
    match (terms.name(term), terms.value(term)) {
        (Some(symbol), _) => symbol.to_owned(),
        (_, Some(Value::BitVector(word))) => format!("(_ bv{word} {})", word.width()),
        (_, Some(truth)) => truth.to_string(),
        _ => format!("t{}", term.index()),
    }
}

fn references(terms: &Terms, list: &[Term]) -> String {
    let list: Vec<String> = list.iter().map(|&term| reference(terms, term)).collect();
    list.join(" ")
}

/// Reads a script that begins with [`HEADER`].
pub(super) fn read(text: &str, model: &System) -> Result<Observer, Refusal> {
    let version = text[HEADER.len()..].lines().next().unwrap_or_default();
    if version.trim_end() != VERSION {
        let cause = format!("this certificate's version is not {VERSION}");
        return Err(Refusal::at(1, HEADER.len() + 1, cause));
    }
    let definitions = text.split(&format!("\n{OPENING}")).next().unwrap_or(text);
    let script = vmt::read(definitions.as_bytes(), Format::Vmt)?;
    let missing = |what: &str| Refusal::Unreadable(format!("the certificate has no {what}"));
    let mut inputs: Vec<Term> = script.variables().collect();
    let mut terms = script.terms;
    let is_history = |variable: &mut Term| {
        terms.name(*variable) == Some("history") && terms.sort(*variable).width().is_some()
    };
    let history = inputs.extract_if(.., is_history).next();
    let history = history.ok_or_else(|| missing("bit-vector `history`"))?;
    let signal = |wanted: &str, sort: Sort| {
        let mut signals = script.signals.iter();
        let found = signals.rfind(|(name, term)| name == wanted && terms.sort(*term) == sort);
        let described = || missing(&format!("`{wanted}` of sort {}", terms.describe_sort(sort)));
        found.map(|&(_, term)| term).ok_or_else(described)
    };
    let sort = terms.sort(history);
    let (recorded, holds) = (signal("recorded", sort)?, signal("holds", Sort::Bool)?);

    let originals: FxHashMap<String, Term> = keys(model).collect();
    let shared = inputs.iter().filter_map(|&input| {
        let (key, _) = terms.name(input)?.split_once(' ')?;
        Some((input, (*originals.get(key)?, false)))
    });
    let shared = shared.collect();
    let system = System {
        states: vec![State {
            variable: history,
            init: Some(terms.constant(Value::from_number(sort, 0))),
            next: Some(recorded),
        }],
        properties: vec![Property {
            name: String::new(),
            kind: PropertyKind::Bad(terms.negation(holds)),
        }],
        inputs,
        terms,
        ..System::default()
    };
    Observer::new(system, shared, true, model)
}
