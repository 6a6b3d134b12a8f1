//! What each interpreted operator computes, as the SMT-LIB 2.6 theories define it.
//!
//! This is the reference that bit-blasting and rewriting are tested against. Operands are assumed
//! to be well sorted, which the arena guarantees.

use num_bigint::{BigInt, BigUint};
use num_traits::{Euclid, Signed, Zero};

use crate::BigRational;
use crate::Operator::{self, *};
use crate::{Array, BitVector, Value};

/// The result of an operator, unless the theories leave it open: arithmetic division by zero,
/// uninterpreted functions, binders and temporal operators.
pub fn compute(operator: Operator, operands: &[&Value]) -> Option<Value> {
    Some(match (operator, operands) {
        (Not, [Value::Bool(bit)]) => Value::Bool(!bit),
        (And, [Value::Bool(left), Value::Bool(right)]) => Value::Bool(left & right),
        (Or, [Value::Bool(left), Value::Bool(right)]) => Value::Bool(left | right),
        (Xor, [Value::Bool(left), Value::Bool(right)]) => Value::Bool(left ^ right),
        (Ite, [Value::Bool(true), chosen, _] | [Value::Bool(false), _, chosen]) => {
            (*chosen).clone()
        }
        (Equal, [left, right]) => Value::Bool(left == right),
        (Select, [Value::Array(array), index]) => array.select(index).clone(),
        (Store, [Value::Array(array), index, element]) => array
            .clone()
            .store((*index).clone(), (*element).clone())
            .into(),
        (ConstantArray(_), [element]) => Array::constant((*element).clone()).into(),
        (Negate, [Value::Integer(number)]) => (-number).into(),
        (Negate, [Value::Real(number)]) => (-&**number).into(),
        (ToReal, [Value::Integer(number)]) => BigRational::from(number.clone()).into(),
        (ToInteger, [Value::Real(number)]) => number.floor().to_integer().into(),
        (_, [Value::BitVector(word)]) => on_word(operator, word)?.into(),
        (_, [Value::BitVector(left), Value::BitVector(right)]) => on_words(operator, left, right)?,
        (_, [Value::Integer(left), Value::Integer(right)]) => match operator {
            IntegerDivide if !right.is_zero() => left.div_euclid(right).into(),
            Modulo if !right.is_zero() => left.rem_euclid(right).into(),
            _ => on_numbers::<BigInt>(operator, left, right)?,
        },
        (_, [Value::Real(left), Value::Real(right)]) => {
            on_numbers::<BigRational>(operator, left, right)?
        }
        _ => return None,
    })
}

fn on_word(operator: Operator, word: &BitVector) -> Option<BitVector> {
    Some(match operator {
        BitNot => word.complement(),
        Extract { high, low } => BitVector::new(high - low + 1, word.unsigned() >> low),
        ZeroExtend(extra) => BitVector::new(word.width() + extra, word.unsigned().clone()),
        SignExtend(extra) => BitVector::from_signed(word.width() + extra, word.signed()),
        _ => return None,
    })
}

fn on_words(operator: Operator, left: &BitVector, right: &BitVector) -> Option<Value> {
    let (width, first, second) = (left.width(), left.unsigned(), right.unsigned());
    let word = |number: BigUint| BitVector::new(width, number);
    let result = match operator {
        UnsignedLess => return Some((first < second).into()),
        SignedLess => return Some((left.signed() < right.signed()).into()),
        BitAnd => word(first & second),
        BitOr => word(first | second),
        BitXor => word(first ^ second),
        BitAdd => word(first + second),
        BitSubtract if first >= second => word(first - second),
        BitSubtract => word(second - first - 1u8).complement(),
        BitMultiply => word(first * second),
        UnsignedDivide if right.is_zero() => BitVector::ones(width),
        UnsignedDivide => word(first / second),
        UnsignedRemainder if right.is_zero() => left.clone(),
        UnsignedRemainder => word(first % second),
        ShiftLeft => word(first << right.shift_amount()),
        LogicalShiftRight => word(first >> right.shift_amount()),
        ArithmeticShiftRight => {
            BitVector::from_signed(width, left.signed() >> right.shift_amount())
        }
        Concat => BitVector::new(width + right.width(), first << right.width() | second),
        _ => return None,
    };
    Some(result.into())
}

fn on_numbers<Number>(operator: Operator, left: &Number, right: &Number) -> Option<Value>
where
    Number: Signed + Ord + Clone + Into<Value>,
{
    Some(match operator {
        Less => (left < right).into(),
        LessOrEqual => (left <= right).into(),
        Add => (left.clone() + right.clone()).into(),
        Subtract => (left.clone() - right.clone()).into(),
        Multiply => (left.clone() * right.clone()).into(),
        Divide if !right.is_zero() => (left.clone() / right.clone()).into(),
        _ => return None,
    })
}
