//! The bit-vector operators of SMT-LIB 2.6 and BTOR2 that are not primitive.
//!
//! Each is defined here once, by primitive operators, for every reader. Signed division follows the
//! definitions in the logic QF_BV; the overflow tests are from Warren, "Hacker's Delight", 2-13.

use crate::Operator::*;
use crate::{BitVector, Operator, Sort, SortError, Term, Terms};

/// A bit-vector operator that [`Terms::derive`] expands. Comparisons, reductions and overflow tests
/// give Booleans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derived {
    Negate,
    Increment,
    Decrement,
    ReduceAnd,
    ReduceOr,
    ReduceXor,
    NegateOverflow,
    Repeat(u32),
    RotateLeftBy(u32),
    RotateRightBy(u32),
    Nand,
    Nor,
    Xnor,
    /// Equality, as a one-bit vector.
    Compare,
    UnsignedLessOrEqual,
    UnsignedGreater,
    UnsignedGreaterOrEqual,
    SignedLessOrEqual,
    SignedGreater,
    SignedGreaterOrEqual,
    SignedDivide,
    /// Takes the sign of the dividend.
    SignedRemainder,
    /// Takes the sign of the divisor.
    SignedModulo,
    /// By the second operand, modulo the width.
    RotateLeft,
    RotateRight,
    UnsignedAddOverflow,
    SignedAddOverflow,
    UnsignedSubtractOverflow,
    SignedSubtractOverflow,
    UnsignedMultiplyOverflow,
    SignedMultiplyOverflow,
    SignedDivideOverflow,
}

impl Terms {
    /// The expansion of a derived operator, if the operands suit it.
    pub fn derive(&mut self, operator: Derived, operands: &[Term]) -> Result<Term, SortError> {
        let term = match (operands, operands.first().map(|&first| self.sort(first))) {
            (&[word], Some(Sort::BitVector(width))) => self.derive_unary(operator, word, width)?,
            (&[left, right], Some(sort @ Sort::BitVector(width))) if self.sort(right) == sort => {
                self.derive_binary(operator, left, right, width)?
            }
            _ => None,
        };
        term.ok_or_else(|| self.mismatch(format!("{operator:?}"), operands))
    }

    fn derive_unary(
        &mut self,
        operator: Derived,
        word: Term,
        width: u32,
    ) -> Result<Option<Term>, SortError> {
        Ok(Some(match operator {
            Derived::Negate => self.negative(word, width),
            Derived::Increment => self.with_constant(BitAdd, word, BitVector::new(width, 1u8)),
            Derived::Decrement => self.with_constant(BitSubtract, word, BitVector::new(width, 1u8)),
            Derived::ReduceAnd => self.with_constant(Equal, word, BitVector::ones(width)),
            Derived::ReduceOr => {
                let is_zero = self.with_constant(Equal, word, BitVector::zero(width));
                self.not(is_zero)
            }
            Derived::ReduceXor => self.parity(word, width),
            Derived::NegateOverflow => self.with_constant(Equal, word, BitVector::sign_bit(width)),
            Derived::Repeat(count) => {
                Sort::bit_vector(u64::from(width) * u64::from(count))?;
                (0..count.ilog2()).rev().fold(word, |half, position| {
                    let doubled = self.concat(half, half);
                    if count >> position & 1 == 1 {
                        self.concat(doubled, word)
                    } else {
                        doubled
                    }
                })
            }
            Derived::RotateLeftBy(amount) => self.rotate_right(word, width, width - amount % width),
            Derived::RotateRightBy(amount) => self.rotate_right(word, width, amount),
            _ => return Ok(None),
        }))
    }

    fn derive_binary(
        &mut self,
        operator: Derived,
        left: Term,
        right: Term,
        width: u32,
    ) -> Result<Option<Term>, SortError> {
        Ok(Some(match operator {
            Derived::Nand => self.chain(BitNot, BitAnd, left, right),
            Derived::Nor => self.chain(BitNot, BitOr, left, right),
            Derived::Xnor => self.chain(BitNot, BitXor, left, right),
            Derived::Compare => {
                let equal = self.equal(left, right);
                self.to_word(equal)
            }
            Derived::UnsignedLessOrEqual => self.chain(Not, UnsignedLess, right, left),
            Derived::UnsignedGreater => self.build(UnsignedLess, &[right, left]),
            Derived::UnsignedGreaterOrEqual => self.chain(Not, UnsignedLess, left, right),
            Derived::SignedLessOrEqual => self.chain(Not, SignedLess, right, left),
            Derived::SignedGreater => self.build(SignedLess, &[right, left]),
            Derived::SignedGreaterOrEqual => self.chain(Not, SignedLess, left, right),
            Derived::SignedDivide => {
                let quotient = self.on_magnitudes(UnsignedDivide, left, right, width);
                let negative = self.signs_differ(left, right, width);
                self.negate_if(negative, quotient, width)
            }
            Derived::SignedRemainder => self.signed_remainder(left, right, width),
            Derived::SignedModulo => {
                let remainder = self.signed_remainder(left, right, width);
                let exact = self.with_constant(Equal, remainder, BitVector::zero(width));
                let differ = self.signs_differ(left, right, width);
                let sum = self.build(BitAdd, &[remainder, right]);
                let adjusted = self.ite(differ, sum, remainder);
                self.ite(exact, remainder, adjusted)
            }
            Derived::RotateLeft => self.rotate([ShiftLeft, LogicalShiftRight], left, right, width),
            Derived::RotateRight => self.rotate([LogicalShiftRight, ShiftLeft], left, right, width),
            Derived::UnsignedAddOverflow => {
                let room = self.build(BitNot, &[left]);
                self.build(UnsignedLess, &[room, right])
            }
            Derived::UnsignedSubtractOverflow => self.build(UnsignedLess, &[left, right]),
            Derived::SignedAddOverflow => {
                let sum = self.build(BitAdd, &[left, right]);
                let flipped = [left, right].map(|side| self.signs_differ(side, sum, width));
                self.all(flipped)
            }
            Derived::SignedSubtractOverflow => {
                let difference = self.build(BitSubtract, &[left, right]);
                let unlike = [right, difference].map(|other| self.signs_differ(left, other, width));
                self.all(unlike)
            }
            Derived::UnsignedMultiplyOverflow => {
                self.product_overflows(ZeroExtend(width), left, right, width)?
            }
            Derived::SignedMultiplyOverflow => {
                self.product_overflows(SignExtend(width), left, right, width)?
            }
            Derived::SignedDivideOverflow => {
                let least = self.with_constant(Equal, left, BitVector::sign_bit(width));
                let minus_one = self.with_constant(Equal, right, BitVector::ones(width));
                self.and(least, minus_one)
            }
            _ => return Ok(None),
        }))
    }

    fn chain(&mut self, outer: Operator, inner: Operator, left: Term, right: Term) -> Term {
        let inner = self.build(inner, &[left, right]);
        self.build(outer, &[inner])
    }

    fn with_constant(&mut self, operator: Operator, word: Term, constant: BitVector) -> Term {
        let constant = self.constant(constant);
        self.build(operator, &[word, constant])
    }

    fn negative(&mut self, word: Term, width: u32) -> Term {
        let zero = self.bit_vector(width, 0);
        self.build(BitSubtract, &[zero, word])
    }

    fn negate_if(&mut self, condition: Term, word: Term, width: u32) -> Term {
        let negative = self.negative(word, width);
        self.ite(condition, negative, word)
    }

    fn signs_differ(&mut self, left: Term, right: Term, width: u32) -> Term {
        let signs = [left, right].map(|word| self.bit(word, width - 1));
        self.build(Xor, &signs)
    }

    fn on_magnitudes(&mut self, operator: Operator, left: Term, right: Term, width: u32) -> Term {
        let magnitudes = [left, right].map(|word| {
            let sign = self.bit(word, width - 1);
            self.negate_if(sign, word, width)
        });
        self.build(operator, &magnitudes)
    }

    fn signed_remainder(&mut self, left: Term, right: Term, width: u32) -> Term {
        let remainder = self.on_magnitudes(UnsignedRemainder, left, right, width);
        let sign = self.bit(left, width - 1);
        self.negate_if(sign, remainder, width)
    }

    /// Folds the word in half until one bit is left, which takes logarithmically many terms.
    fn parity(&mut self, mut word: Term, mut width: u32) -> Term {
        while width > 1 {
            let half = width.div_ceil(2);
            let low = self.extract(word, half - 1, 0);
            let mut high = self.extract(word, width - 1, half);
            if width % 2 == 1 {
                high = self.build(ZeroExtend(1), &[high]);
            }
            (word, width) = (self.build(BitXor, &[high, low]), half);
        }
        self.to_boolean(word)
    }

    fn rotate_right(&mut self, word: Term, width: u32, amount: u32) -> Term {
        let amount = amount % width;
        if amount == 0 {
            return word;
        }
        let (low, high) = (
            self.extract(word, amount - 1, 0),
            self.extract(word, width - 1, amount),
        );
        self.concat(low, high)
    }

    fn rotate(&mut self, [out, back]: [Operator; 2], word: Term, amount: Term, width: u32) -> Term {
        let size = self.bit_vector(width, width.into());
        let amount = if width.is_power_of_two() {
            self.with_constant(BitAnd, amount, BitVector::new(width, width - 1))
        } else {
            self.build(UnsignedRemainder, &[amount, size])
        };
        let rest = self.build(BitSubtract, &[size, amount]);
        let parts = [
            self.build(out, &[word, amount]),
            self.build(back, &[word, rest]),
        ];
        self.build(BitOr, &parts)
    }

    fn product_overflows(
        &mut self,
        extend: Operator,
        left: Term,
        right: Term,
        width: u32,
    ) -> Result<Term, SortError> {
        let factors = [self.apply(extend, &[left])?, self.apply(extend, &[right])?];
        let product = self.build(BitMultiply, &factors);
        let truncated = self.extract(product, width - 1, 0);
        let restored = self.build(extend, &[truncated]);
        Ok(self.chain(Not, Equal, product, restored))
    }
}
