//! The symbolic tableau: a system and a liveness property become a system with conditions, in
//! which a run that meets every condition infinitely often is a violation.
//!
//! Each subformula, in each polarity in which it occurs, gets a signal that implies it. An input
//! promises what will hold at the next step, a constraint holds the run to that promise, and a
//! condition keeps it from putting off an eventuality for ever. The past is kept in registers.
//!
//! Invariant: a run that promises exactly what is true makes every signal exact. So the fair runs
//! of the product are, on the system's own variables, exactly the violations.
//!
//! Claessen, Eén and Sterin, "A Circuit Approach to LTL Model Checking", FMCAD 2013.

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Operator, Property, PropertyKind, System, Temporal, Term};

use super::TranslationError;
use super::formula::is_connective;
use crate::circuit::Host;

/// A system whose variables begin with those of the model, and which has no property.
#[derive(Clone)]
pub struct Product {
    pub system: System,
    /// At least one. The model's own fairness is among them.
    pub conditions: Vec<Term>,
}

impl Product {
    /// `property` is of any kind but `Bad`.
    pub fn new(model: &System, property: &PropertyKind) -> Result<Self, TranslationError> {
        let mut system = model.clone();
        system.properties.clear();
        system.signals.clear();
        if let PropertyKind::Temporal(formula) = *property {
            let terms = &system.terms;
            let is_temporal =
                terms.reaches(|it| matches!(terms.operator(it), Operator::Temporal(_)));
            let mut tableau = Tableau {
                system: &mut system,
                is_temporal,
                signals: FxHashMap::default(),
            };
            tableau.require((formula, false))?;
        } else {
            system.fairness.extend(property.terms());
        }
        let mut conditions = std::mem::take(&mut system.fairness);
        let (always, mut is_seen) = (system.constant(true), FxHashSet::default());
        conditions.retain(|&condition| condition != always && is_seen.insert(condition));
        if conditions.is_empty() {
            conditions.push(always);
        }
        Ok(Self { system, conditions })
    }

    /// Adds a signal that recurs exactly if all conditions do: it holds whenever each has held
    /// since it last did.
    pub fn add_round(&mut self) -> Term {
        if let [only] = self.conditions[..] {
            return only;
        }
        let system = &mut self.system;
        let flags: Vec<Term> = self.conditions.iter().map(|_| system.flag()).collect();
        let pairs = flags.iter().zip(&self.conditions);
        let seen: Vec<Term> = pairs.map(|(&flag, &now)| system.or(flag, now)).collect();
        let round = system.all(&seen);
        let goes_on = system.not(round);
        for (flag, seen) in flags.into_iter().zip(seen) {
            let next = system.and(goes_on, seen);
            system.set_next(flag, next);
        }
        round
    }

    /// The system, with a bad property for each condition, and then for the round if they are several.
    pub fn with_conditions(mut self) -> System {
        let (mut conditions, round) = (self.conditions.clone(), self.add_round());
        conditions.extend((conditions.len() > 1).then_some(round));
        self.with_bad(conditions)
    }

    /// The system, with these as its bad conditions.
    pub fn with_bad(self, bad: impl IntoIterator<Item = Term>) -> System {
        let property = |(number, bad)| Property {
            name: format!("$liveness{number}"),
            kind: PropertyKind::Bad(bad),
        };
        System {
            properties: bad.into_iter().enumerate().map(property).collect(),
            ..self.system
        }
    }
}

/// That a formula has this truth value.
type Claim = (Term, bool);

struct Tableau<'a> {
    system: &'a mut System,
    /// By term of the model: whether it has a temporal operator in it.
    is_temporal: Vec<bool>,
    signals: FxHashMap<Claim, Term>,
}

impl Tableau<'_> {
    /// Makes a claim hold at step 0. Outer conjunctions, `G` and `G F` need no promises.
    fn require(&mut self, claim: Claim) -> Result<(), TranslationError> {
        use {Operator::*, vmt::Temporal::*};
        let (mut pending, mut is_seen) = (vec![(claim, false)], FxHashSet::default());
        while let Some(((term, sign), is_lasting)) = pending.pop() {
            if !is_seen.insert((term, sign, is_lasting)) {
                continue;
            }
            let operands = self.system.terms.operands(term).to_vec();
            match (self.system.terms.operator(term), sign) {
                (Not, _) => pending.push(((operands[0], !sign), is_lasting)),
                (And, true) | (Or, false) if self.is_temporal[term.index()] => {
                    pending.extend(operands.iter().map(|&it| ((it, sign), is_lasting)));
                }
                (Temporal(Always), true) | (Temporal(Eventually), false) => {
                    pending.push(((operands[0], sign), true));
                }
                (Temporal(Eventually), true) | (Temporal(Always), false) if is_lasting => {
                    let condition = self.signal((operands[0], sign))?;
                    self.system.fairness.push(condition);
                }
                _ => match (self.signal((term, sign))?, is_lasting) {
                    (signal, true) => self.system.constraints.push(signal),
                    (signal, false) => self.system.initial.push(signal),
                },
            }
        }
        Ok(())
    }

    /// A signal that implies the claim at the same step.
    fn signal(&mut self, root: Claim) -> Result<Term, TranslationError> {
        let mut pending = vec![root];
        while let Some(&claim) = pending.last() {
            let parts = self.parts(claim)?;
            if let Some(&part) = parts.iter().find(|it| !self.signals.contains_key(it)) {
                pending.push(part);
                continue;
            }
            if !self.signals.contains_key(&claim) {
                let parts: Vec<Term> = parts.iter().map(|part| self.signals[part]).collect();
                let signal = self.combine(claim, &parts);
                self.signals.insert(claim, signal);
            }
            pending.pop();
        }
        Ok(self.signals[&root])
    }

    /// The claims that this one is made of. A choice has each condition before its branch.
    fn parts(&self, (term, sign): Claim) -> Result<Vec<Claim>, TranslationError> {
        let terms = &self.system.terms;
        if !self.is_temporal[term.index()] {
            return Ok(Vec::new());
        }
        let (operator, operands) = (terms.operator(term), terms.operands(term));
        if !is_connective(terms, term) {
            return Err(TranslationError::Unsupported(
                terms.describe_operator(operator),
            ));
        }
        let choice =
            |then, otherwise| vec![(operands[0], true), then, (operands[0], false), otherwise];
        Ok(match operator {
            Operator::Not => vec![(operands[0], !sign)],
            Operator::Ite => choice((operands[1], sign), (operands[2], sign)),
            Operator::Equal => choice((operands[1], sign), (operands[1], !sign)),
            Operator::Xor => choice((operands[1], !sign), (operands[1], sign)),
            _ => operands.iter().map(|&operand| (operand, sign)).collect(),
        })
    }

    fn combine(&mut self, (term, sign): Claim, parts: &[Term]) -> Term {
        match (self.system.terms.operator(term), parts) {
            (_, []) if sign => term,
            (_, []) => self.system.not(term),
            (Operator::Temporal(operator), _) => self.temporal(operator, sign, parts),
            (_, &[only]) => only,
            (operator, &[left, right]) => {
                self.join((operator == Operator::Or) == sign, left, right)
            }
            _ => {
                let [then, otherwise] = [0, 2].map(|at| self.system.and(parts[at], parts[at + 1]));
                self.system.or(then, otherwise)
            }
        }
    }

    fn join(&mut self, is_disjunction: bool, left: Term, right: Term) -> Term {
        match is_disjunction {
            true => self.system.or(left, right),
            false => self.system.and(left, right),
        }
    }

    /// Every operator but those of one step is `right | left & carried`, or the dual of that.
    fn temporal(&mut self, operator: Temporal, sign: bool, parts: &[Term]) -> Term {
        use Temporal::*;
        let (left, right) = (parts[0], parts[parts.len() - 1]);
        let is_existential = matches!(
            operator,
            Eventually | Until | WeakUntil | Yesterday | Once | Since
        );
        let is_disjunction = is_existential == sign;
        let register = self.system.flag();
        let carried = match operator.into() {
            Direction::Future => self.system.input(),
            Direction::Past if is_disjunction => register,
            Direction::Past => self.system.not(register),
        };
        let (now, repeated) = match operator {
            Next | Yesterday | WeakYesterday => (carried, right),
            _ => {
                let rest = match operator.is_binary() {
                    true => self.join(!is_disjunction, left, carried),
                    false => carried,
                };
                let now = self.join(is_disjunction, right, rest);
                (now, now)
            }
        };
        let next = match operator.into() {
            Direction::Past if is_disjunction => repeated,
            Direction::Past => self.system.not(repeated),
            Direction::Future => {
                let is_free = self.system.not(register);
                let kept = self.system.or(is_free, repeated);
                self.system.constraints.push(kept);
                let goal = match operator {
                    Next => None,
                    WeakUntil => (!sign).then_some(left),
                    _ => is_disjunction.then_some(right),
                };
                let condition = goal.map(|goal| self.system.or(is_free, goal));
                self.system.fairness.extend(condition);
                carried
            }
        };
        self.system.set_next(register, next);
        now
    }
}

/// Which way a temporal operator looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Future,
    Past,
}

impl From<Temporal> for Direction {
    fn from(operator: Temporal) -> Self {
        use Temporal::*;
        match operator {
            Next | Eventually | Always | Until | WeakUntil | Release => Self::Future,
            Yesterday | WeakYesterday | Once | Historically | Since | Triggered => Self::Past,
        }
    }
}
