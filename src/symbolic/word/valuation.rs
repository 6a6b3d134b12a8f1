//! The values of terms in a solver's model.
//!
//! Z3 evaluates each term from its leaves, which is quadratic over the subterms of a formula.
//! Invariant: it is asked only for what our own semantics leave open, and for each term once.

use rustc_hash::FxHashMap;
use vmt::Operator::*;
use vmt::{Sort, Term, Terms, Value};

use super::linear::{Number, Sum, number};
use crate::control::Stopped;
use crate::smt::{Opaque, Solver};

pub(super) struct Valuation<'a, 'session> {
    solver: &'a mut Solver<'session>,
    opaque: &'a Opaque,
    values: FxHashMap<Term, Value>,
}

impl<'a, 'session> Valuation<'a, 'session> {
    pub fn new(solver: &'a mut Solver<'session>, opaque: &'a Opaque) -> Self {
        Self {
            solver,
            opaque,
            values: FxHashMap::default(),
        }
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> Result<bool, Stopped> {
        Ok(self.of(terms, condition)?.bit(0))
    }

    pub fn number(&mut self, terms: &Terms, term: Term) -> Result<Number, Stopped> {
        Ok(number(self.of(terms, term)?).expect("the term is a number"))
    }

    pub fn of_sum(&mut self, terms: &Terms, sum: &Sum) -> Result<Number, Stopped> {
        let mut total = sum.constant.clone();
        for (&leaf, factor) in &sum.factors {
            total += factor * self.number(terms, leaf)?;
        }
        Ok(total)
    }

    pub fn of(&mut self, terms: &Terms, root: Term) -> Result<&Value, Stopped> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.values.contains_key(&term) {
                pending.pop();
                continue;
            }
            match self.compute(terms, term) {
                Err(operand) => pending.push(operand),
                Ok(Some(value)) => drop(self.values.insert(term, value)),
                Ok(None) => drop(self.values.insert(term, self.solver.value(terms, term)?)),
            }
        }
        Ok(&self.values[&root])
    }

    /// The value if the operands determine it, or as an error the operand to evaluate first.
    fn compute(&self, terms: &Terms, term: Term) -> Result<Option<Value>, Term> {
        let value = |operand: Term| self.values.get(&operand).ok_or(operand);
        let (operator, operands) = (terms.operator(term), terms.operands(term));
        let is_array = |&one: &Term| matches!(terms.sort(one), Sort::Array(_));
        if operator.is_binder()
            || operands.iter().any(is_array)
            || self.opaque.contains(terms, term)
        {
            return Ok(None);
        }
        Ok(match (operator, operands) {
            (Ite, &[test, then, otherwise]) => {
                Some(value(if value(test)?.bit(0) { then } else { otherwise })?.clone())
            }
            (And | Or, &[left, _]) if value(left)?.bit(0) == (operator == Or) => {
                Some(value(left)?.clone())
            }
            (Apply(_), _) => None,
            (_, &[only]) => vmt::compute(operator, &[value(only)?]),
            (_, &[left, right]) => vmt::compute(operator, &[value(left)?, value(right)?]),
            _ => terms.value(term).cloned(),
        })
    }
}
