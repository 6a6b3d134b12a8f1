//! Rules for the operators that only move bits.
//!
//! These cost no gates, but they hide that two words are one word, and so block the other rules.

use super::Rewriter;
use crate::Operator::{self, *};
use crate::Term;

impl Rewriter<'_> {
    pub(super) fn extract(&mut self, word: Term, high: u32, low: u32) -> Term {
        self.make(Extract { high, low }, &[word])
    }

    /// A shift by a known amount, which is at most the width.
    pub(super) fn shift(&mut self, operator: Operator, word: Term, amount: u32) -> Term {
        let top = self.width(word) - 1;
        match operator {
            _ if amount == 0 => word,
            ArithmeticShiftRight => {
                let kept = self.extract(word, top, amount.min(top));
                self.make(SignExtend(amount.min(top)), &[kept])
            }
            _ if amount > top => self.zero_like(word),
            ShiftLeft => {
                let parts = [
                    self.extract(word, top - amount, 0),
                    self.terms.bit_vector(amount, 0),
                ];
                self.make(Concat, &parts)
            }
            _ => {
                let kept = self.extract(word, top, amount);
                self.make(ZeroExtend(amount), &[kept])
            }
        }
    }

    pub(super) fn slice(&mut self, word: Term, high: u32, low: u32) -> Option<Term> {
        if high - low + 1 == self.width(word) {
            return Some(word);
        }
        let &last = self.terms.operands(word).last()?;
        let (first, split) = (self.terms.operands(word)[0], self.width(last));
        Some(match self.terms.operator(word) {
            Extract { low: base, .. } => self.extract(last, base + high, base + low),
            Concat | ZeroExtend(_) | SignExtend(_) if high < split => self.extract(last, high, low),
            Concat if low >= split => self.extract(first, high - split, low - split),
            Concat => {
                let parts = [
                    self.extract(first, high - split, 0),
                    self.extract(last, split - 1, low),
                ];
                self.make(Concat, &parts)
            }
            ZeroExtend(_) if low >= split => self.terms.bit_vector(high - low + 1, 0),
            operator @ (ZeroExtend(_) | SignExtend(_)) => {
                let kept = self.extract(last, split - 1, low.min(split - 1));
                let extra = high - low + 1 - self.width(kept);
                let is_signed = matches!(operator, SignExtend(_));
                self.make(
                    if is_signed {
                        SignExtend(extra)
                    } else {
                        ZeroExtend(extra)
                    },
                    &[kept],
                )
            }
            _ => return None,
        })
    }

    pub(super) fn concatenation(&mut self, upper: Term, lower: Term) -> Option<Term> {
        if self.word(upper).is_some_and(|word| word.is_zero()) {
            return Some(self.make(ZeroExtend(self.width(upper)), &[lower]));
        }
        match (self.terms.operator(upper), self.terms.operator(lower)) {
            (Extract { high, low: split }, Extract { high: below, low })
                if split == below + 1
                    && self.terms.operands(upper) == self.terms.operands(lower) =>
            {
                Some(self.extract(self.terms.operands(upper)[0], high, low))
            }
            _ => None,
        }
    }

    pub(super) fn extension(&mut self, operator: Operator, word: Term) -> Option<Term> {
        let operator = match (operator, self.terms.operator(word)) {
            (ZeroExtend(0) | SignExtend(0), _) => return Some(word),
            (ZeroExtend(outer) | SignExtend(outer), ZeroExtend(inner @ 1..)) => {
                ZeroExtend(outer + inner)
            }
            (SignExtend(outer), SignExtend(inner)) => SignExtend(outer + inner),
            _ => return None,
        };
        Some(self.make(operator, &[self.terms.operands(word)[0]]))
    }
}
