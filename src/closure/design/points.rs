//! The coverage points of a design, each as a property whose bad condition hits the point.
//!
//! Invariant: the states that are added only remember the step before, and come after the design's
//! own, so the design has the same runs with them as without.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use vmt::{Evaluator, Operator, Property, PropertyKind, Sort, State, System, Term, Terms, Value};

use crate::verilog::{Origin, Role, View, in_source};

/// A register with more constant values than this is taken to be a table, not a state machine.
const MOST_STATES: usize = 64;
/// The states of a Verilog model that say that the first reset is still going on.
const RESETTING: &str = "$resetting";

/// Where a point comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A `cover` of a Verilog design, or a bad state of a model in another format.
    Cover,
    /// A rise or a fall of one bit of a register.
    Toggle,
    /// A state of a state machine, or a step from one to another.
    Fsm,
}

/// A design whose properties are its coverage points.
pub struct Points {
    pub system: System,
    /// By property.
    pub kinds: Vec<Kind>,
    /// How many of the states are the design's own.
    own_states: usize,
}

impl Points {
    /// The points of these kinds. With none named, they are the cover statements, or if there are
    /// none of those, the automatic ones. Only a Verilog design has `origins`.
    pub fn new(mut system: System, origins: Option<&[Origin]>, wanted: &[Kind]) -> Self {
        let properties = std::mem::take(&mut system.properties)
            .into_iter()
            .enumerate();
        let covers = properties.filter(|(position, property)| {
            let is_cover = origins.is_none_or(|origins| origins[*position].role == Role::Cover);
            is_cover && matches!(property.kind, PropertyKind::Bad(_))
        });
        let covers = covers.map(|(_, property)| property).collect_vec();
        let wanted: &[Kind] = match wanted {
            [] if origins.is_some() && !covers.is_empty() => &[Kind::Cover],
            [] => &[Kind::Toggle, Kind::Fsm],
            named => named,
        };
        let mut points = Points {
            own_states: system.states.len(),
            kinds: Vec::new(),
            system,
        };
        if wanted.contains(&Kind::Cover) {
            points.kinds = vec![Kind::Cover; covers.len()];
            points.system.properties = covers;
        }
        if wanted.iter().any(|&kind| kind != Kind::Cover) {
            points.add_automatic(origins.is_some(), wanted);
        }
        points
    }

    /// The design without what was added to it, for drawing.
    pub fn design(&self) -> System {
        let mut system = self.system.clone();
        system.states.truncate(self.own_states);
        system
    }

    fn add_automatic(&mut self, is_verilog: bool, wanted: &[Kind]) {
        let system = &mut self.system;
        let is_flag = |&flag: &Term| {
            is_verilog && (system.terms.name(flag)).is_some_and(|name| name.starts_with(RESETTING))
        };
        let flags = system.variables().filter(is_flag).collect_vec();
        let resetting = system.terms.any(flags);
        let counts = system.terms.not(resetting);
        let counted = self.remember("$counted", counts);
        let mut names: FxHashSet<String> = FxHashSet::default();
        names.extend(self.system.properties.iter().map(|one| one.name.clone()));
        for position in 0..self.own_states {
            let state = self.system.states[position];
            let Some((name, value)) = self.register(state.variable, is_verilog) else {
                continue;
            };
            let before = self.remember(&format!("$was{position}"), value);
            let terms = &mut self.system.terms;
            let mut found = Vec::new();
            if wanted.contains(&Kind::Toggle) {
                let toggles = toggles(terms, [before, value]).into_iter();
                found.extend(toggles.map(|(suffix, hit)| (Kind::Toggle, suffix, counted, hit)));
            }
            if wanted.contains(&Kind::Fsm) {
                for (from, to) in state_machine(terms, state) {
                    let is_there = has_value(terms, value, to);
                    found.push(match from {
                        None => (Kind::Fsm, format!("={to}"), counts, is_there),
                        Some(from) => {
                            let was_there = has_value(terms, before, from);
                            let moves = terms.and(was_there, is_there);
                            (Kind::Fsm, format!(":{from}->{to}"), counted, moves)
                        }
                    });
                }
            }
            for (kind, suffix, gate, hit) in found {
                let mut name = format!("{name}{suffix}");
                while !names.insert(name.clone()) {
                    name.push('\'');
                }
                let bad = PropertyKind::Bad(terms.and(gate, hit));
                self.system.properties.push(Property { name, kind: bad });
                self.kinds.push(kind);
            }
        }
    }

    /// The name and value of a state, if it is a register that the designer wrote.
    fn register(&self, variable: Term, is_verilog: bool) -> Option<(String, Term)> {
        let terms = &self.system.terms;
        let (name, value) = match is_verilog {
            true => in_source(&self.system, variable).filter(|(name, _)| View::shows(name))?,
            false => (terms.name(variable)?, variable),
        };
        matches!(terms.sort(value), Sort::Bool | Sort::BitVector(_))
            .then(|| (name.to_owned(), value))
    }

    /// A new state that is zero at first, and then has what `value` was a step before.
    fn remember(&mut self, name: &str, value: Term) -> Term {
        let terms = &mut self.system.terms;
        let sort = terms.sort(value);
        let (variable, zero) = (terms.variable(name, sort), Value::zero(terms, sort));
        self.system.states.push(State {
            variable,
            init: Some(terms.constant(zero)),
            next: Some(value),
        });
        variable
    }
}

fn toggles(terms: &mut Terms, values: [Term; 2]) -> Vec<(String, Term)> {
    let [before, after] = values.map(|value| terms.to_word(value));
    let width = terms.sort(after).width().unwrap_or(1);
    let mut toggles = Vec::new();
    for position in 0..width {
        let index = if width > 1 {
            format!("[{position}]")
        } else {
            String::new()
        };
        let bits = [before, after].map(|word| terms.bit(word, position));
        for (direction, low, high) in [("rise", bits[0], bits[1]), ("fall", bits[1], bits[0])] {
            let is_low = terms.not(low);
            toggles.push((format!("{index}:{direction}"), terms.and(is_low, high)));
        }
    }
    toggles
}

fn has_value(terms: &mut Terms, word: Term, number: u64) -> Term {
    let constant = terms.constant(Value::from_number(terms.sort(word), number));
    terms.equal(word, constant)
}

/// If a register only ever keeps its value or takes a constant, and what it does depends on its
/// value: each such constant, and each step between two that its logic spells out.
fn state_machine(terms: &Terms, state: State) -> Vec<(Option<u64>, u64)> {
    let (variable, sort) = (state.variable, terms.sort(state.variable));
    let (Some(next), Sort::BitVector(2..=64)) = (state.next, sort) else {
        return Vec::new();
    };
    let Some((mut values, conditions)) = choices(terms, next, variable, |_| None) else {
        return Vec::new();
    };
    values.extend(state.init.and_then(|init| number(terms, init)));
    if !(2..=MOST_STATES).contains(&values.len()) || !terms.cone(conditions).contains(&variable) {
        return Vec::new();
    }
    let mut points = values.iter().map(|&value| (None, value)).collect_vec();
    let mut evaluator = Evaluator::new(terms);
    for &from in &values {
        evaluator.set(variable, Value::from_number(sort, from));
        let decide = |condition| partial_truth(terms, &mut evaluator, condition, 8);
        let targets = choices(terms, next, variable, decide).unwrap_or_default().0;
        points.extend(
            targets
                .into_iter()
                .filter(|&to| to != from)
                .map(|to| (Some(from), to)),
        );
    }
    points
}

fn number(terms: &Terms, term: Term) -> Option<u64> {
    terms.value(term)?.as_bit_vector()?.to_u64()
}

/// The value of a condition, if the assigned variables settle it within `depth` connectives.
fn partial_truth(terms: &Terms, evaluator: &mut Evaluator, term: Term, depth: u32) -> Option<bool> {
    let mut operand = |position: usize| {
        partial_truth(terms, evaluator, terms.operands(term)[position], depth - 1)
    };
    match terms.operator(term) {
        Operator::Not if depth > 0 => operand(0).map(|value| !value),
        operator @ (Operator::And | Operator::Or) if depth > 0 => {
            let decisive = Some(operator == Operator::Or);
            let both = [operand(0), operand(1)];
            if both.contains(&decisive) {
                decisive
            } else {
                both[0].and(both[1])
            }
        }
        _ => evaluator.holds(term).ok(),
    }
}

/// The constants and the conditions of a tree of choices, leaving out the branches that `decide`
/// rules out. None if it can be anything but a constant or `variable`.
fn choices(
    terms: &Terms,
    root: Term,
    variable: Term,
    mut decide: impl FnMut(Term) -> Option<bool>,
) -> Option<(BTreeSet<u64>, Vec<Term>)> {
    let (mut values, mut conditions) = (BTreeSet::new(), Vec::new());
    let (mut pending, mut seen) = (vec![root], FxHashSet::default());
    while let Some(term) = pending.pop() {
        match (terms.operator(term), terms.operands(term)) {
            _ if term == variable || !seen.insert(term) => {}
            (Operator::Ite, &[condition, then, otherwise]) => {
                conditions.push(condition);
                match decide(condition) {
                    Some(holds) => pending.push(if holds { then } else { otherwise }),
                    None => pending.extend([then, otherwise]),
                }
            }
            (Operator::ZeroExtend(_), &[inner]) => pending.push(inner),
            _ => drop(values.insert(number(terms, term)?)),
        }
    }
    Some((values, conditions))
}
