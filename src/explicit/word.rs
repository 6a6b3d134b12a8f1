//! The operators on Booleans and bit-vectors of at most 64 bits, on machine words.
//!
//! A value of width `w` is a `u64` below `2^w`. The meanings are those of [`vmt::Evaluator`].

use vmt::{Operator, Term, Terms};

pub(super) fn width(terms: &Terms, term: Term) -> u32 {
    let width = terms.sort(term).width();
    width.expect("terms are checked to be words")
}

/// The lowest `width` bits.
pub(super) fn mask(width: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - width)
}

/// The operator of a term, ready to apply.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub operator: Operator,
    pub width: u32,
    /// That of the last operand.
    pub operand_width: u32,
}

impl Operation {
    pub fn of(terms: &Terms, term: Term) -> Operation {
        let last = terms.operands(term).last().copied().unwrap_or(term);
        Operation {
            operator: terms.operator(term),
            width: width(terms, term),
            operand_width: width(terms, last),
        }
    }

    /// The result for these operands, of which any surplus is ignored.
    pub fn apply(self, [first, second, third]: [u64; 3]) -> u64 {
        use Operator::*;
        let spare = u64::BITS - self.operand_width;
        let signed = |word: u64| (word << spare) as i64 >> spare;
        let amount = second.min(u64::BITS.into()) as u32;
        let result = match self.operator {
            Not | BitNot => !first,
            And | BitAnd => first & second,
            Or | BitOr => first | second,
            Xor | BitXor => first ^ second,
            Ite if first == 1 => second,
            Ite => third,
            Equal => (first == second).into(),
            BitAdd => first.wrapping_add(second),
            BitSubtract => first.wrapping_sub(second),
            BitMultiply => first.wrapping_mul(second),
            UnsignedDivide => first.checked_div(second).unwrap_or(u64::MAX),
            UnsignedRemainder => first.checked_rem(second).unwrap_or(first),
            ShiftLeft => first.unbounded_shl(amount),
            LogicalShiftRight => first.unbounded_shr(amount),
            ArithmeticShiftRight => signed(first).unbounded_shr(amount) as u64,
            UnsignedLess => (first < second).into(),
            SignedLess => (signed(first) < signed(second)).into(),
            Concat => first << self.operand_width | second,
            Extract { low, .. } => first >> low,
            ZeroExtend(_) => first,
            SignExtend(_) => signed(first) as u64,
            other => unreachable!("{other:?} is no operator on words"),
        };
        result & mask(self.width)
    }
}
