//! The operators of BTOR2 that take only nodes, and the terms that they stand for.
//!
//! Operands and results of width 1 are Booleans.

use crate::Derived::{self, *};
use crate::Operator::{self, *};
use crate::{Sort, SortError, Term, Terms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// A Boolean operator at width 1, and a bitwise one above.
    Gate(Operator, Operator),
    InvertedGate(Operator, Operator),
    /// An operator that takes Booleans as they are.
    Generic(Operator),
    Unequal,
    Implies,
    Word(Operator),
    Expanded(Derived),
    Reduction(Derived),
}

use Meaning::*;

pub(super) const INVERT: Meaning = Gate(Not, BitNot);

/// Each keyword with its number of operands. The commonest come first, as the search is linear.
pub(super) const OPERATORS: &[(&str, usize, Meaning)] = &[
    ("and", 2, Gate(And, BitAnd)),
    ("ite", 3, Generic(Ite)),
    ("not", 1, INVERT),
    ("eq", 2, Generic(Equal)),
    ("or", 2, Gate(Or, BitOr)),
    ("concat", 2, Word(Concat)),
    ("xor", 2, Gate(Xor, BitXor)),
    ("add", 2, Word(BitAdd)),
    ("neq", 2, Unequal),
    ("redor", 1, Reduction(ReduceOr)),
    ("redand", 1, Reduction(ReduceAnd)),
    ("redxor", 1, Reduction(ReduceXor)),
    ("read", 2, Word(Select)),
    ("write", 3, Word(Store)),
    ("sub", 2, Word(BitSubtract)),
    ("mul", 2, Word(BitMultiply)),
    ("udiv", 2, Word(UnsignedDivide)),
    ("urem", 2, Word(UnsignedRemainder)),
    ("sll", 2, Word(ShiftLeft)),
    ("srl", 2, Word(LogicalShiftRight)),
    ("sra", 2, Word(ArithmeticShiftRight)),
    ("ult", 2, Word(UnsignedLess)),
    ("slt", 2, Word(SignedLess)),
    ("iff", 2, Generic(Equal)),
    ("implies", 2, Implies),
    ("nand", 2, InvertedGate(And, BitAnd)),
    ("nor", 2, InvertedGate(Or, BitOr)),
    ("xnor", 2, InvertedGate(Xor, BitXor)),
    ("ulte", 2, Expanded(UnsignedLessOrEqual)),
    ("ugt", 2, Expanded(UnsignedGreater)),
    ("ugte", 2, Expanded(UnsignedGreaterOrEqual)),
    ("slte", 2, Expanded(SignedLessOrEqual)),
    ("sgt", 2, Expanded(SignedGreater)),
    ("sgte", 2, Expanded(SignedGreaterOrEqual)),
    ("neg", 1, Expanded(Derived::Negate)),
    ("inc", 1, Expanded(Increment)),
    ("dec", 1, Expanded(Decrement)),
    ("sdiv", 2, Expanded(SignedDivide)),
    ("srem", 2, Expanded(SignedRemainder)),
    ("smod", 2, Expanded(SignedModulo)),
    ("rol", 2, Expanded(RotateLeft)),
    ("ror", 2, Expanded(RotateRight)),
    ("uaddo", 2, Expanded(UnsignedAddOverflow)),
    ("saddo", 2, Expanded(SignedAddOverflow)),
    ("usubo", 2, Expanded(UnsignedSubtractOverflow)),
    ("ssubo", 2, Expanded(SignedSubtractOverflow)),
    ("umulo", 2, Expanded(UnsignedMultiplyOverflow)),
    ("smulo", 2, Expanded(SignedMultiplyOverflow)),
    ("sdivo", 2, Expanded(SignedDivideOverflow)),
];

impl Meaning {
    /// The term for this operator on some nodes, of which there is at least one.
    pub(super) fn apply(self, terms: &mut Terms, operands: &mut [Term]) -> Result<Term, SortError> {
        let is_boolean = terms.sort(operands[0]) == Sort::Bool;
        if matches!(self, Word(_) | Expanded(_)) {
            operands
                .iter_mut()
                .for_each(|operand| *operand = terms.to_word(*operand));
        }
        let term = match self {
            Gate(boolean, bitwise) => {
                terms.apply(if is_boolean { boolean } else { bitwise }, operands)?
            }
            InvertedGate(boolean, bitwise) => {
                let gate = Gate(boolean, bitwise).apply(terms, operands)?;
                INVERT.apply(terms, &mut [gate])?
            }
            Unequal => {
                let equal = terms.apply(Equal, operands)?;
                terms.not(equal)
            }
            Implies => {
                operands[0] = terms.apply(Not, &operands[..1])?;
                terms.apply(Or, operands)?
            }
            Generic(operator) | Word(operator) => terms.apply(operator, operands)?,
            Reduction(_) if is_boolean => operands[0],
            Expanded(operator) | Reduction(operator) => terms.derive(operator, operands)?,
        };
        Ok(terms.to_boolean(term))
    }
}
