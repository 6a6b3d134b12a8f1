//! The arithmetic of DVE, on terms: C's operators on signed 32-bit integers.
//!
//! A [`Number`] always lies within its bounds, and its term is no wider than it has to be. The bounds
//! decide tests that cannot fail, so that most stores and indices need no check at all.

use super::expression::{Infix, Prefix};
use super::syntax::Type;
use crate::{Derived, Operator, Sort, Term, Terms};

const WIDTH: u32 = 32;

/// An integer. Its term is a Boolean or a bit-vector, in two's complement if `low` is negative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    term: Term,
    low: i64,
    high: i64,
}

impl Number {
    pub fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn may_be(self, value: usize) -> bool {
        (self.low..=self.high).contains(&(value as i64))
    }
}

impl Type {
    pub fn width(self) -> u32 {
        match self {
            Type::Byte => 8,
            Type::Int => 16,
        }
    }

    pub fn bounds(self) -> (i64, i64) {
        match self {
            Type::Byte => (0, u8::MAX.into()),
            Type::Int => (i16::MIN.into(), i16::MAX.into()),
        }
    }
}

/// Builds terms, and folds whatever is constant.
pub(super) struct Arithmetic<'terms>(pub &'terms mut Terms);

impl Arithmetic<'_> {
    pub fn decided(&self, condition: Term) -> Option<bool> {
        self.0.value(condition)?.as_bool()
    }

    pub fn not(&mut self, condition: Term) -> Term {
        match self.decided(condition) {
            Some(value) => self.0.boolean(!value),
            None => self.0.negation(condition),
        }
    }

    pub fn and(&mut self, left: Term, right: Term) -> Term {
        self.join(Operator::And, false, left, right)
    }

    pub fn or(&mut self, left: Term, right: Term) -> Term {
        self.join(Operator::Or, true, left, right)
    }

    fn join(&mut self, operator: Operator, absorbing: bool, left: Term, right: Term) -> Term {
        match (self.decided(left), self.decided(right)) {
            (Some(value), _) if value == absorbing => left,
            (_, Some(value)) if value == absorbing => right,
            (Some(_), _) => right,
            (_, None) if left != right => self.0.build(operator, &[left, right]),
            _ => left,
        }
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        let never = self.0.boolean(false);
        let conditions = conditions.into_iter();
        conditions.fold(never, |any, condition| self.or(any, condition))
    }

    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.decided(condition) {
            Some(true) => then,
            None if then != otherwise => self.0.ite(condition, then, otherwise),
            _ => otherwise,
        }
    }

    /// The value modulo 2^32.
    pub fn literal(&mut self, value: i64) -> Number {
        let value = i64::from(value as i32);
        Number {
            term: self.0.bit_vector(WIDTH, value as u64),
            low: value,
            high: value,
        }
    }

    /// The number in a word that is known to lie within these bounds.
    pub fn word(&mut self, term: Term, (low, high): (i64, i64)) -> Number {
        let Some(word) = self.0.value(term).and_then(|value| value.as_bit_vector()) else {
            return Number { term, low, high };
        };
        let value = match low < 0 {
            true => i64::try_from(word.signed()).ok(),
            false => i64::try_from(word.unsigned()).ok(),
        };
        self.literal(value.expect("a word has at most 32 bits"))
    }

    /// One or zero.
    pub fn indicator(&mut self, term: Term) -> Number {
        match self.decided(term) {
            Some(value) => self.literal(value.into()),
            None => self.word(term, (0, 1)),
        }
    }

    pub fn is_true(&mut self, number: Number) -> Term {
        if self.0.sort(number.term) == Sort::Bool {
            return number.term;
        }
        let is_zero = self.equals(number, 0);
        self.not(is_zero)
    }

    pub fn equals(&mut self, number: Number, value: usize) -> Term {
        let value = self.literal(value as i64);
        self.equal(number, value)
    }

    pub fn is_outside(&mut self, number: Number, (low, high): (i64, i64)) -> Term {
        let (low, high) = (self.literal(low), self.literal(high));
        let (below, above) = (self.less(number, low), self.less(high, number));
        self.or(below, above)
    }

    /// The number modulo `2^width`.
    pub fn resize(&mut self, number: Number, width: u32) -> Term {
        if let Some(value) = number.constant() {
            return self.0.bit_vector(width, value as u64);
        }
        let (word, own) = (self.0.to_word(number.term), self.width(number));
        match width.checked_sub(own) {
            None => self.0.extract(word, width - 1, 0),
            Some(0) => word,
            Some(extra) if number.low < 0 => self.0.build(Operator::SignExtend(extra), &[word]),
            Some(extra) => self.0.build(Operator::ZeroExtend(extra), &[word]),
        }
    }

    fn width(&self, number: Number) -> u32 {
        let width = self.0.sort(number.term).width();
        width.expect("a number is made of bits")
    }

    /// Two numbers whose bounds overlap, at one width, and whether they are signed there.
    fn align(&mut self, left: Number, right: Number) -> ([Term; 2], bool) {
        let is_signed = left.low < 0 || right.low < 0;
        let needed = |number: Number| match number.constant() {
            Some(_) => 1,
            None => self.width(number) + u32::from(is_signed && number.low >= 0),
        };
        let width = needed(left).max(needed(right)).min(WIDTH);
        let words = [left, right].map(|number| self.resize(number, width));
        (words, is_signed)
    }

    fn equal(&mut self, left: Number, right: Number) -> Term {
        if left.high < right.low || right.high < left.low {
            return self.0.boolean(false);
        }
        match (left.constant(), right.constant()) {
            (Some(_), Some(_)) => self.0.boolean(true),
            (Some(_), None) => self.equal(right, left),
            _ => {
                let (words, _) = self.align(left, right);
                self.0.build(Operator::Equal, &words)
            }
        }
    }

    fn less(&mut self, left: Number, right: Number) -> Term {
        if left.high < right.low || left.low >= right.high {
            return self.0.boolean(left.high < right.low);
        }
        match self.align(left, right) {
            (words, true) => self.0.build(Operator::SignedLess, &words),
            (words, false) => self.0.build(Operator::UnsignedLess, &words),
        }
    }

    pub fn prefix(&mut self, operator: Prefix, operand: Number) -> Number {
        let (left, operator) = match operator {
            Prefix::Negate => (0, Infix::Subtract),
            Prefix::Complement => (-1, Infix::Subtract),
            Prefix::Not => {
                let holds = self.is_true(operand);
                let fails = self.not(holds);
                return self.indicator(fails);
            }
        };
        let left = self.literal(left);
        self.infix(operator, left, operand)
    }

    /// The result of an operator. That of a division by zero is arbitrary.
    pub fn infix(&mut self, operator: Infix, left: Number, right: Number) -> Number {
        let condition = match operator {
            Infix::Imply | Infix::Or | Infix::And => {
                let (mut left, right) = (self.is_true(left), self.is_true(right));
                if operator == Infix::Imply {
                    left = self.not(left);
                }
                match operator {
                    Infix::And => self.and(left, right),
                    _ => self.or(left, right),
                }
            }
            Infix::Equal | Infix::NotEqual => self.equal(left, right),
            Infix::Less | Infix::GreaterOrEqual => self.less(left, right),
            Infix::Greater | Infix::LessOrEqual => self.less(right, left),
            Infix::ShiftLeft | Infix::ShiftRight => {
                let mask = self.literal(i64::from(WIDTH) - 1);
                let amount = self.calculate(Infix::BitAnd, right, mask);
                return self.calculate(operator, left, amount);
            }
            _ => return self.calculate(operator, left, right),
        };
        let condition = match operator {
            Infix::NotEqual | Infix::GreaterOrEqual | Infix::LessOrEqual => self.not(condition),
            _ => condition,
        };
        self.indicator(condition)
    }

    fn calculate(&mut self, operator: Infix, left: Number, right: Number) -> Number {
        if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
            return self.literal(exact(operator, left, right));
        }
        let words = [left, right].map(|number| self.resize(number, WIDTH));
        let is_natural = left.low >= 0 && right.low >= 0;
        let primitive = match operator {
            Infix::BitOr => Ok(Operator::BitOr),
            Infix::BitAnd => Ok(Operator::BitAnd),
            Infix::BitXor => Ok(Operator::BitXor),
            Infix::ShiftLeft => Ok(Operator::ShiftLeft),
            Infix::ShiftRight if is_natural => Ok(Operator::LogicalShiftRight),
            Infix::ShiftRight => Ok(Operator::ArithmeticShiftRight),
            Infix::Add => Ok(Operator::BitAdd),
            Infix::Subtract => Ok(Operator::BitSubtract),
            Infix::Multiply => Ok(Operator::BitMultiply),
            Infix::Divide if is_natural => Ok(Operator::UnsignedDivide),
            Infix::Divide => Err(Derived::SignedDivide),
            _ if is_natural => Ok(Operator::UnsignedRemainder),
            _ => Err(Derived::SignedRemainder),
        };
        let term = match primitive {
            Ok(operator) => self.0.apply(operator, &words),
            Err(operator) => self.0.derive(operator, &words),
        };
        let widest = (i32::MIN.into(), i32::MAX.into());
        let bounds = bounds(operator, left, right);
        let bounds = bounds.filter(|&(low, high)| low >= widest.0 && high <= widest.1);
        let term = term.expect("both words have one width");
        self.word(term, bounds.unwrap_or(widest))
    }
}

/// An arithmetic operator on 32-bit numbers, before the result wraps.
fn exact(operator: Infix, left: i64, right: i64) -> i64 {
    match operator {
        Infix::BitOr => left | right,
        Infix::BitAnd => left & right,
        Infix::BitXor => left ^ right,
        Infix::ShiftLeft => left << right,
        Infix::ShiftRight => left >> right,
        Infix::Add => left + right,
        Infix::Subtract => left - right,
        Infix::Multiply => left * right,
        Infix::Divide => left.checked_div(right).unwrap_or(0),
        _ => left.checked_rem(right).unwrap_or(0),
    }
}

/// Bounds on what [`exact`] gives.
fn bounds(operator: Infix, left: Number, right: Number) -> Option<(i64, i64)> {
    let is_natural = left.low >= 0 && right.low >= 0;
    match operator {
        Infix::BitAnd => {
            let masks = [left, right].into_iter().filter(|number| number.low >= 0);
            Some((0, masks.map(|number| number.high).min()?))
        }
        Infix::BitOr | Infix::BitXor => {
            let largest = left.high.max(right.high) as u64;
            is_natural.then(|| (0, (largest + 1).next_power_of_two() as i64 - 1))
        }
        Infix::Divide | Infix::Remainder if right.low <= 0 => None,
        Infix::Remainder => Some((if is_natural { 0 } else { 1 - right.high }, right.high - 1)),
        // The others are monotone in each operand.
        _ => {
            let corners = [left.low, left.high]
                .map(|left| [right.low, right.high].map(|right| exact(operator, left, right)));
            let corners = corners.as_flattened().iter().copied();
            corners.clone().min().zip(corners.max())
        }
    }
}
