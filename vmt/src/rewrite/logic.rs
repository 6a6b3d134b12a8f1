//! Rules for gates, `ite` and equality.
//!
//! Hashing would find most of these among gates, but only here can they pass a whole word, or a
//! constant, on to the other rules.

use super::Rewriter;
use crate::Operator::{self, *};
use crate::{Term, Value};

impl Rewriter<'_> {
    /// The bit that a constant repeats throughout.
    fn uniform(&self, term: Term) -> Option<bool> {
        match self.terms.value(term)? {
            Value::BitVector(word) => (word.is_zero() || word.is_ones()).then(|| word.bit(0)),
            value => value.as_bool(),
        }
    }

    pub(super) fn gate(&mut self, operator: Operator, left: Term, right: Term) -> Option<Term> {
        let invert = if matches!(operator, And | Or | Xor) {
            Not
        } else {
            BitNot
        };
        match (operator, self.uniform(right)) {
            (And | BitAnd, Some(false)) | (Or | BitOr, Some(true)) => Some(right),
            (Xor | BitXor, Some(true)) => Some(self.make(invert, &[left])),
            (_, Some(_)) => Some(left),
            (Xor | BitXor, None) if left == right => Some(self.zero_like(left)),
            _ if left == right => Some(left),
            _ if self.shape(right, invert) == Some([left]) => {
                let zero = self.zero_like(left);
                Some(if matches!(operator, And | BitAnd) {
                    zero
                } else {
                    self.make(invert, &[zero])
                })
            }
            _ => None,
        }
    }

    pub(super) fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let truth = |term| self.terms.value(term).and_then(Value::as_bool);
        let inner = |branch| {
            self.shape::<3>(branch, Ite)
                .filter(|inner| inner[0] == condition)
        };
        Some(if let Some(holds) = truth(condition) {
            if holds { then } else { otherwise }
        } else if then == otherwise {
            then
        } else if let Some([positive]) = self.shape(condition, Not) {
            self.make(Ite, &[positive, otherwise, then])
        } else if let Some([_, then, _]) = inner(then) {
            self.make(Ite, &[condition, then, otherwise])
        } else if let Some([_, _, otherwise]) = inner(otherwise) {
            self.make(Ite, &[condition, then, otherwise])
        } else if let Some((holds, _)) = truth(then).zip(truth(otherwise)) {
            if holds {
                condition
            } else {
                self.make(Not, &[condition])
            }
        } else if self.shape(condition, Equal) == Some([then.min(otherwise), then.max(otherwise)]) {
            otherwise
        } else {
            let word = self.terms.to_word(condition);
            let bits = [self.terms.bit_vector(1, 1), self.terms.bit_vector(1, 0)];
            ([then, otherwise] == bits).then_some(word)?
        })
    }

    pub(super) fn equality(&mut self, left: Term, right: Term) -> Option<Term> {
        if left == right {
            return Some(self.terms.boolean(true));
        }
        let is_constant = |term| self.terms.value(term).is_some();
        if let Some(holds) = self.terms.value(right).and_then(Value::as_bool) {
            return Some(if holds { left } else { self.make(Not, &[left]) });
        }
        if let Some([condition, then, otherwise]) = self.shape(left, Ite)
            && [then, otherwise, right].into_iter().all(is_constant)
        {
            let [then, otherwise] = [then, otherwise].map(|it| self.terms.boolean(it == right));
            return Some(self.make(Ite, &[condition, then, otherwise]));
        }
        self.cancel(left, right)
    }
}
