//! Linear sums and their comparisons with zero, in one normal form.
//!
//! Invariant: a leaf is any number that is no sum, difference or multiple. Comparisons that say the
//! same of the same leaves become the same term, or that term's negation.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use vmt::Operator::*;
use vmt::{BigInt, BigRational, Sort, Term, Terms, Value};

pub(super) type Number = BigRational;

pub(super) fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Integer(whole) => Some(whole.clone().into()),
        Value::Real(fraction) => Some((**fraction).clone()),
        _ => None,
    }
}

fn constant(terms: &mut Terms, sort: Sort, number: Number) -> Term {
    match sort {
        Sort::Integer => terms.constant(number.to_integer()),
        _ => terms.constant(number),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sum {
    /// None is zero.
    pub factors: BTreeMap<Term, Number>,
    pub constant: Number,
}

impl Sum {
    /// This, plus `times` the other.
    pub fn plus(mut self, times: &Number, other: &Sum) -> Sum {
        for (&leaf, factor) in &other.factors {
            *self.factors.entry(leaf).or_default() += times * factor;
        }
        self.factors.retain(|_, factor| !factor.is_zero());
        self.constant += times * &other.constant;
        self
    }

    pub fn times(&self, factor: &Number) -> Sum {
        Sum::default().plus(factor, self)
    }

    /// For integers, every number in the sum must be whole.
    pub fn to_term(&self, terms: &mut Terms, sort: Sort) -> Term {
        let mut parts = Vec::new();
        for (&leaf, factor) in &self.factors {
            parts.push(if factor.is_one() {
                leaf
            } else {
                let factor = constant(terms, sort, factor.clone());
                terms.build(Multiply, &[factor, leaf])
            });
        }
        if parts.is_empty() || !self.constant.is_zero() {
            parts.push(constant(terms, sort, self.constant.clone()));
        }
        let add = |left, right| terms.build(Add, &[left, right]);
        parts.into_iter().reduce(add).expect("there is a part")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    Equal,
    AtMost,
    Below,
}

/// A sum in a relation to zero.
#[derive(Clone, Debug)]
pub(super) struct Comparison {
    pub sum: Sum,
    pub relation: Relation,
}

impl Comparison {
    /// What follows from this and a positive multiple of the other.
    pub fn plus(&self, times: &Number, other: &Self) -> Self {
        Self {
            sum: self.sum.clone().plus(times, &other.sum),
            relation: self.relation.max(other.relation),
        }
    }

    /// A constant, or `SUM = c`, `SUM <= c` or, for reals, `SUM < c`, or the negation of an
    /// inequality. The factors are whole and coprime, and the first is positive.
    pub fn to_literal(&self, terms: &mut Terms) -> Term {
        let Some((&leaf, first)) = self.sum.factors.first_key_value() else {
            return terms.boolean(match self.sum.constant.cmp(&Number::zero()) {
                Ordering::Less => self.relation != Relation::Equal,
                Ordering::Equal => self.relation != Relation::Below,
                Ordering::Greater => false,
            });
        };
        let (sort, is_flipped) = (terms.sort(leaf), first.is_negative());
        let factors = || self.sum.factors.values();
        let above = factors().fold(BigInt::one(), |all, one| all.lcm(one.denom()));
        let below = factors().fold(BigInt::zero(), |all, one| all.gcd(one.numer()));
        let mut sum =
            (self.sum).times(&Number::new(if is_flipped { -above } else { above }, below));
        let bound = -std::mem::take(&mut sum.constant);
        let is_strict = (self.relation == Relation::Below) != is_flipped;
        let (operator, bound) = match (self.relation, sort) {
            (Relation::Equal, Sort::Integer) if !bound.is_integer() => return terms.boolean(false),
            (Relation::Equal, _) => (Equal, bound),
            (_, Sort::Integer) if is_strict => (LessOrEqual, bound.ceil() - Number::one()),
            (_, Sort::Integer) => (LessOrEqual, bound.floor()),
            _ => (if is_strict { Less } else { LessOrEqual }, bound),
        };
        let sides = [sum.to_term(terms, sort), constant(terms, sort, bound)];
        let atom = terms.build(operator, &sides);
        match is_flipped && operator != Equal {
            true => terms.not(atom),
            false => atom,
        }
    }
}

/// The sum that each term stands for.
#[derive(Default)]
pub(super) struct Sums(FxHashMap<Term, Rc<Sum>>);

impl Sums {
    pub fn of(&mut self, terms: &Terms, root: Term) -> Rc<Sum> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let operands = match terms.operator(term) {
                Add | Subtract | Negate | Multiply | Divide => terms.operands(term),
                _ => &[],
            };
            if self.0.contains_key(&term) {
                pending.pop();
            } else if let Some(&operand) = operands.iter().find(|one| !self.0.contains_key(one)) {
                pending.push(operand);
            } else {
                let parts: Vec<&Sum> = operands.iter().map(|one| &*self.0[one]).collect();
                self.0.insert(term, Rc::new(combine(terms, term, &parts)));
            }
        }
        self.0[&root].clone()
    }

    /// What a literal says, if it compares numbers and is no disequation. Between integers, `<`
    /// becomes `<=`.
    pub fn comparison(&mut self, terms: &Terms, literal: Term) -> Option<Comparison> {
        let (atom, holds) = super::atoms::split(terms, literal);
        let &[left, right] = terms.operands(atom) else {
            return None;
        };
        let relation = match (terms.operator(atom), holds, terms.sort(left)) {
            (Equal, true, Sort::Integer | Sort::Real) => Relation::Equal,
            (Less, true, _) | (LessOrEqual, false, _) => Relation::Below,
            (Less, false, _) | (LessOrEqual, true, _) => Relation::AtMost,
            _ => return None,
        };
        let [less, more] = if holds { [left, right] } else { [right, left] };
        let mut sum =
            Sum::clone(&self.of(terms, less)).plus(&-Number::one(), &self.of(terms, more));
        if relation == Relation::Below && terms.sort(left) == Sort::Integer {
            sum.constant += Number::one();
            let relation = Relation::AtMost;
            return Some(Comparison { sum, relation });
        }
        Some(Comparison { sum, relation })
    }
}

fn combine(terms: &Terms, term: Term, parts: &[&Sum]) -> Sum {
    let is_constant = |sum: &Sum| sum.factors.is_empty();
    match (terms.operator(term), parts) {
        (Add, &[left, right]) => left.clone().plus(&Number::one(), right),
        (Subtract, &[left, right]) => left.clone().plus(&-Number::one(), right),
        (Negate, &[only]) => only.times(&-Number::one()),
        (Multiply, &[factor, sum]) if is_constant(factor) => sum.times(&factor.constant),
        (Multiply, &[sum, factor]) if is_constant(factor) => sum.times(&factor.constant),
        (Divide, &[sum, by]) if is_constant(by) && !by.constant.is_zero() => {
            sum.times(&by.constant.recip())
        }
        _ => match terms.value(term).and_then(number) {
            Some(constant) => Sum {
                constant,
                ..Sum::default()
            },
            None => Sum {
                factors: [(term, Number::one())].into(),
                ..Sum::default()
            },
        },
    }
}
