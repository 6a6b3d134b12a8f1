//! Rules for modular arithmetic.
//!
//! Adders that compute the same thing in different ways share no gates, and proving them equal is
//! hard for a SAT solver. So constants are gathered, inverses cancel, and powers of two are shifts.

use super::Rewriter;
use crate::Operator::{self, *};
use crate::Term;

impl Rewriter<'_> {
    fn is_zero(&self, term: Term) -> bool {
        self.word(term).is_some_and(|word| word.is_zero())
    }

    /// The exponent of a constant that is a power of two.
    fn exponent(&self, term: Term) -> Option<u32> {
        let number = self.word(term)?.unsigned();
        (number.count_ones() == 1).then(|| number.bits() as u32 - 1)
    }

    /// `(x op c1) op c2` as `x op (c1 op c2)`.
    fn gather(&mut self, operator: Operator, left: Term, right: Term) -> Option<Term> {
        let [inner, constant] = self.shape(left, operator)?;
        self.word(constant).and(self.word(right))?;
        let constant = self.make(operator, &[constant, right]);
        Some(self.make(operator, &[inner, constant]))
    }

    /// What is left of a sum without one of its two parts.
    fn without(&self, sum: Term, part: Term) -> Option<Term> {
        let [left, right] = self.shape(sum, BitAdd)?;
        (left == part)
            .then_some(right)
            .or((right == part).then_some(left))
    }

    pub(super) fn sum(&mut self, left: Term, right: Term) -> Option<Term> {
        let restored = |difference, part| match self.shape(difference, BitSubtract) {
            Some([whole, taken]) if taken == part => Some(whole),
            _ => None,
        };
        if self.is_zero(right) {
            Some(left)
        } else if left == right {
            Some(self.shift(ShiftLeft, left, 1))
        } else {
            restored(left, right)
                .or(restored(right, left))
                .or_else(|| self.gather(BitAdd, left, right))
        }
    }

    pub(super) fn difference(&mut self, left: Term, right: Term) -> Option<Term> {
        if left == right {
            Some(self.zero_like(left))
        } else if self.word(right).is_some() {
            let zero = self.zero_like(left);
            let negated = self.make(BitSubtract, &[zero, right]);
            Some(self.make(BitAdd, &[left, negated]))
        } else if let Some([whole, taken]) = self.shape(right, BitSubtract)
            && whole == left
        {
            Some(taken)
        } else {
            self.without(left, right)
        }
    }

    pub(super) fn product(&mut self, left: Term, right: Term) -> Option<Term> {
        if self.is_zero(right) {
            Some(right)
        } else if let Some(exponent) = self.exponent(right) {
            Some(self.shift(ShiftLeft, left, exponent))
        } else if self.word(right)?.is_ones() {
            let zero = self.zero_like(left);
            Some(self.make(BitSubtract, &[zero, left]))
        } else {
            self.gather(BitMultiply, left, right)
        }
    }

    pub(super) fn division(&mut self, operator: Operator, left: Term, right: Term) -> Option<Term> {
        Some(match (operator, self.exponent(right)) {
            (UnsignedDivide, Some(exponent)) => self.shift(LogicalShiftRight, left, exponent),
            (UnsignedDivide, None) => self.is_zero(right).then(|| self.make(BitNot, &[right]))?,
            (_, Some(0)) => self.zero_like(left),
            (_, Some(exponent)) => {
                let low = self.extract(left, exponent - 1, 0);
                self.make(ZeroExtend(self.width(left) - exponent), &[low])
            }
            (_, None) if left == right => self.zero_like(left),
            (_, None) => self.is_zero(right).then_some(left)?,
        })
    }

    /// An equality without what both sides add.
    pub(super) fn cancel(&mut self, left: Term, right: Term) -> Option<Term> {
        let sum = self.shape::<2>(left, BitAdd);
        let shared = sum
            .into_iter()
            .flatten()
            .find_map(|part| Some([self.without(left, part)?, self.without(right, part)?]));
        let sides = if let Some(sides) = shared {
            sides
        } else if let Some(rest) = self.without(left, right).or(self.without(right, left)) {
            [rest, self.zero_like(rest)]
        } else if self.is_zero(right)
            && let Some(sides) = self.shape(left, BitSubtract)
        {
            sides
        } else {
            let [inner, constant] = sum?;
            self.word(constant).and(self.word(right))?;
            [inner, self.make(BitSubtract, &[right, constant])]
        };
        Some(self.make(Equal, &sides))
    }
}
