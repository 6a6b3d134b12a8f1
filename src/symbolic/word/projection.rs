//! Model-based projection: removing the inputs from an implicant.
//!
//! An unknown is solved for where an equation allows, resolved against its nearest bound where it
//! is linear, and else given its value in the model. Invariant: the model satisfies the result, and
//! each state of the result has inputs that satisfy the implicant. The exception is a literal whose
//! unknown has no value that a term can spell: it is dropped, and the caller checks each trace.
//!
//! Komuravelli, Gurfinkel and Chaki, "SMT-Based Model Checking for Recursive Programs", CAV 2014;
//! Loos and Weispfenning, "Applying Linear Quantifier Elimination", 1993.

use std::rc::Rc;

use itertools::Itertools;
use num_traits::{One, Signed};
use rustc_hash::FxHashMap;
use vmt::Operator::*;
use vmt::{Sort, Substitution, Term, Terms};

use super::atoms::split;
use super::implicant::Implicant;
use super::linear::{Comparison, Number, Relation};
use crate::control::Stopped;

/// A word with this many bits has a value that differs from any few terms.
const ROOMY_WIDTH: u32 = 8;

/// The variables that each term reads, ascending.
#[derive(Default)]
pub(super) struct Supports(FxHashMap<Term, Rc<[Term]>>);

impl Supports {
    pub fn of(&mut self, terms: &Terms, root: Term) -> Rc<[Term]> {
        let support = self.0.entry(root).or_insert_with(|| {
            let cone = terms.cone([root]).into_iter();
            cone.filter(|&one| terms.operator(one) == Variable)
                .collect()
        });
        support.clone()
    }
}

pub(super) struct Projection<'a, 'b, 'session> {
    pub implicant: &'b mut Implicant<'a, 'session>,
    pub supports: &'b mut Supports,
}

impl Projection<'_, '_, '_> {
    /// Leaves only literals over the variables with `is_kept`.
    pub fn keep(&mut self, is_kept: impl Fn(Term) -> bool) -> Result<(), Stopped> {
        let mut unknowns: Vec<Term> = Vec::new();
        for &literal in &self.implicant.literals {
            let support = self.supports.of(self.implicant.terms, literal);
            unknowns.extend(support.iter().filter(|&&variable| !is_kept(variable)));
        }
        unknowns.sort_unstable();
        unknowns.dedup();
        // Equations lose nothing, so they go first. Arrays hide other unknowns in their indices.
        let mut left = Vec::new();
        for unknown in unknowns.into_iter().rev() {
            let literals = self.take(unknown);
            match self.solution(unknown, &literals) {
                Some(value) => self.substitute(&literals, unknown, value)?,
                None => {
                    self.implicant.literals.extend(literals);
                    left.push(unknown);
                }
            }
        }
        left.sort_by_key(|&one| !matches!(self.implicant.terms.sort(one), Sort::Array(_)));
        for unknown in left {
            let literals = self.take(unknown);
            self.eliminate(unknown, literals)?;
        }
        let (terms, supports) = (&*self.implicant.terms, &mut *self.supports);
        (self.implicant.literals)
            .retain(|&one| supports.of(terms, one).iter().all(|&it| is_kept(it)));
        Ok(())
    }

    /// Whether `term` has `unknown` in it, which is a variable or a read of an unknown array.
    fn reads(&mut self, term: Term, unknown: Term) -> bool {
        let terms = &*self.implicant.terms;
        match terms.operator(unknown) {
            Variable => self.supports.of(terms, term).contains(&unknown),
            _ => terms.cone([term]).contains(&unknown),
        }
    }

    fn take(&mut self, unknown: Term) -> Vec<Term> {
        let all = std::mem::take(&mut self.implicant.literals).into_iter();
        let (taken, rest): (Vec<Term>, _) = all.partition(|&one| self.reads(one, unknown));
        self.implicant.literals = rest;
        taken.into_iter().unique().collect()
    }

    fn eliminate(&mut self, unknown: Term, literals: Vec<Term>) -> Result<(), Stopped> {
        if let Some(value) = self.solution(unknown, &literals) {
            return self.substitute(&literals, unknown, value);
        }
        let sort = self.implicant.terms.sort(unknown);
        if matches!(sort, Sort::Array(_)) {
            return self.eliminate_reads(unknown, literals);
        }
        let linear = literals.iter().map(|&one| self.linear(one, unknown));
        if let Some(bounds) = linear.collect::<Option<Vec<_>>>()
            && self.resolve_bounds(unknown, bounds)?
        {
            return Ok(());
        }
        if self.is_only_distinct(unknown, &literals) {
            return Ok(());
        }
        let value = (self.implicant.model.of(self.implicant.terms, unknown)?).clone();
        match self.implicant.terms.literal(sort, &value) {
            Some(value) => self.substitute(&literals, unknown, value),
            None => Ok(()),
        }
    }

    fn substitute(&mut self, literals: &[Term], unknown: Term, value: Term) -> Result<(), Stopped> {
        let mut substitution = Substitution::from_iter([(unknown, value)]);
        for &literal in literals {
            let image = substitution.apply(self.implicant.terms, literal);
            self.implicant.explain_again(image)?;
        }
        Ok(())
    }

    /// A term without `unknown` that one of `literals` makes it equal to.
    fn solution(&mut self, unknown: Term, literals: &[Term]) -> Option<Term> {
        literals
            .iter()
            .find_map(|&literal| self.solve(literal, unknown))
    }

    fn solve(&mut self, literal: Term, unknown: Term) -> Option<Term> {
        let (atom, holds) = split(self.implicant.terms, literal);
        if atom == unknown {
            return Some(self.implicant.terms.boolean(holds));
        }
        let terms = &*self.implicant.terms;
        let (Equal, &[left, right], true) = (terms.operator(atom), terms.operands(atom), holds)
        else {
            return None;
        };
        let sort = terms.sort(unknown);
        if let Some(Comparison { mut sum, .. }) = self.linear(literal, unknown) {
            let factor = sum.factors.remove(&unknown)?;
            let is_exact = sort == Sort::Real || factor.abs().is_one();
            return is_exact.then(|| {
                sum.times(&-factor.recip())
                    .to_term(self.implicant.terms, sort)
            });
        }
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(side, value)| self.isolate(side, value, unknown))
    }

    /// Undoes the additions and complements between `side` and `unknown`.
    fn isolate(&mut self, mut side: Term, mut value: Term, unknown: Term) -> Option<Term> {
        while side != unknown {
            let operands = self.implicant.terms.operands(side).to_vec();
            let position = operands.iter().position(|&one| self.reads(one, unknown))?;
            let terms = &mut *self.implicant.terms;
            value = match (terms.operator(side), position) {
                (BitNot, _) => terms.simplified(BitNot, &[value]),
                (BitXor, _) => terms.simplified(BitXor, &[value, operands[1 - position]]),
                (BitAdd, _) => terms.simplified(BitSubtract, &[value, operands[1 - position]]),
                (BitSubtract, 0) => terms.simplified(BitAdd, &[value, operands[1]]),
                (BitSubtract, _) => terms.simplified(BitSubtract, &[operands[0], value]),
                _ => return None,
            };
            side = operands[position];
        }
        (!self.reads(value, unknown)).then_some(value)
    }

    /// The literal as a comparison, if `unknown` is one of its leaves and is in no other.
    fn linear(&mut self, literal: Term, unknown: Term) -> Option<Comparison> {
        let comparison = (self.implicant.forms.sums).comparison(self.implicant.terms, literal)?;
        let leaves = &comparison.sum.factors;
        let mut others = leaves.keys().filter(|&&leaf| leaf != unknown);
        (leaves.contains_key(&unknown) && !others.any(|&leaf| self.reads(leaf, unknown)))
            .then_some(comparison)
    }

    /// Puts the greatest lower bound in place of `unknown`. Between integers, one that is not a
    /// unit would need a divisibility test, and is left to the caller.
    fn resolve_bounds(&mut self, unknown: Term, bounds: Vec<Comparison>) -> Result<bool, Stopped> {
        if bounds.iter().any(|one| one.relation == Relation::Equal) {
            return Ok(false);
        }
        let factor = |bound: &Comparison| bound.sum.factors[&unknown].clone();
        let (lower, upper): (Vec<_>, Vec<_>) =
            bounds.iter().partition(|it| factor(it).is_negative());
        if lower.is_empty() || upper.is_empty() {
            return Ok(true);
        }
        let Implicant { terms, model, .. } = self.implicant;
        let mut ranked = Vec::new();
        for &bound in &lower {
            let nearness = model.of_sum(terms, &bound.sum)? / factor(bound).abs();
            ranked.push(((nearness, bound.relation), bound));
        }
        let (_, nearest) = (ranked.into_iter().max_by(|one, other| one.0.cmp(&other.0)))
            .expect("there is a lower bound");
        if terms.sort(unknown) == Sort::Integer && !factor(nearest).abs().is_one() {
            return Ok(false);
        }
        for bound in &bounds {
            let times: Number = -factor(bound) / factor(nearest);
            let mut resolvent = bound.plus(&times, nearest);
            if times.is_negative() && nearest.relation == Relation::Below {
                resolvent.relation = Relation::AtMost;
            }
            let literal = resolvent.to_literal(self.implicant.terms);
            self.implicant.add(literal);
        }
        Ok(true)
    }

    fn is_only_distinct(&mut self, unknown: Term, literals: &[Term]) -> bool {
        let terms = &*self.implicant.terms;
        let is_disequation = |&literal: &Term| {
            let (atom, holds) = split(terms, literal);
            !holds && terms.operator(atom) == Equal && terms.operands(atom).contains(&unknown)
        };
        terms.sort(unknown).width() >= Some(ROOMY_WIDTH)
            && literals.len() < 1 << ROOMY_WIDTH
            && literals.iter().all(is_disequation)
    }

    /// Each read of `array` is an unknown of its own, once it is settled which are of one cell.
    fn eliminate_reads(&mut self, array: Term, literals: Vec<Term>) -> Result<(), Stopped> {
        self.implicant.literals.extend(literals);
        let mut done: Vec<(Term, Term)> = Vec::new();
        loop {
            let terms = &*self.implicant.terms;
            let is_read =
                |&one: &Term| terms.operator(one) == Select && terms.operands(one)[0] == array;
            let cone = terms.cone(self.implicant.literals.iter().copied());
            let mut reads = cone.into_iter().filter(is_read);
            let Some(read) = reads.find(|read| done.iter().all(|(other, _)| other != read)) else {
                break;
            };
            let (index, mut same) = (terms.operands(read)[1], None);
            for &(other, other_index) in &done {
                let is_same = (self.implicant.terms).simplified(Equal, &[index, other_index]);
                self.implicant.explain(is_same)?;
                same = same.or(self.implicant.holds(is_same)?.then_some(other));
            }
            if let Some(other) = same {
                let literals = self.take(read);
                self.substitute(&literals, read, other)?;
            }
            done.push((read, index));
        }
        for (read, _) in done.into_iter().rev() {
            let literals = self.take(read);
            self.eliminate(read, literals)?;
        }
        Ok(())
    }
}
