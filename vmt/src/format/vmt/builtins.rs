//! The function symbols that every VMT-LIB script may use, and the terms that they stand for.
//!
//! Operators with more than two operands unfold as SMT-LIB 2.6, section 3.7.1, says. Integers become
//! reals where reals are needed. `(- 1)` and `(/ 1 2)` are how constants are spelt, so are constants.

use crate::Derived::{self, *};
use crate::Operator::{self, *};
use crate::operator::SYMBOLS;
use crate::semantics::compute;
use crate::{Sort, SortError, Temporal, Term, Terms, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    Primitive(Operator),
    Expanded(Derived),
    /// A comparison with its operands exchanged.
    Converse(Operator),
    Implies,
    Distinct,
    Absolute,
    IsInteger,
    Divisible(u32),
}

use Builtin::*;

const OTHERS: &[(&str, Builtin)] = &[
    ("-", Primitive(Subtract)),
    ("=>", Implies),
    ("distinct", Distinct),
    ("abs", Absolute),
    ("is_int", IsInteger),
    (">", Converse(Less)),
    (">=", Converse(LessOrEqual)),
    ("ltl.R", Primitive(Operator::Temporal(Temporal::Release))),
    // The weak next, which on infinite paths is the next.
    ("ltl.N", Primitive(Operator::Temporal(Temporal::Next))),
    ("bvneg", Expanded(Derived::Negate)),
    ("bvnand", Expanded(Nand)),
    ("bvnor", Expanded(Nor)),
    ("bvxnor", Expanded(Xnor)),
    ("bvcomp", Expanded(Compare)),
    ("bvule", Expanded(UnsignedLessOrEqual)),
    ("bvugt", Expanded(UnsignedGreater)),
    ("bvuge", Expanded(UnsignedGreaterOrEqual)),
    ("bvsle", Expanded(SignedLessOrEqual)),
    ("bvsgt", Expanded(SignedGreater)),
    ("bvsge", Expanded(SignedGreaterOrEqual)),
    ("bvsdiv", Expanded(SignedDivide)),
    ("bvsrem", Expanded(SignedRemainder)),
    ("bvsmod", Expanded(SignedModulo)),
    ("bvnego", Expanded(NegateOverflow)),
    ("bvuaddo", Expanded(UnsignedAddOverflow)),
    ("bvsaddo", Expanded(SignedAddOverflow)),
    ("bvusubo", Expanded(UnsignedSubtractOverflow)),
    ("bvssubo", Expanded(SignedSubtractOverflow)),
    ("bvumulo", Expanded(UnsignedMultiplyOverflow)),
    ("bvsmulo", Expanded(SignedMultiplyOverflow)),
    ("bvsdivo", Expanded(SignedDivideOverflow)),
];

/// Every symbol with its meaning. Of two entries for one symbol, the later counts.
pub(super) fn all() -> impl Iterator<Item = (&'static str, Builtin)> {
    let primitives = SYMBOLS
        .iter()
        .map(|&(symbol, operator)| (symbol, Primitive(operator)));
    primitives.chain(OTHERS.iter().copied())
}

/// A term made fit for a place of this sort, if it is an integer where a real is needed.
pub(super) fn promote(terms: &mut Terms, term: Term, sort: Sort) -> Term {
    if (terms.sort(term), sort) != (Sort::Integer, Sort::Real) {
        return term;
    }
    spell(terms, ToReal, &[term]).unwrap_or_else(|| terms.build(ToReal, &[term]))
}

/// The constant that an application spells, if it spells one.
fn spell(terms: &mut Terms, operator: Operator, operands: &[Term]) -> Option<Term> {
    let value = match (operator, operands) {
        (Operator::Negate | ToReal, &[only]) => compute(operator, &[terms.value(only)?]),
        (Divide, &[left, right]) => {
            let values = [terms.value(left)?, terms.value(right)?];
            let is_whole = |value: &&Value| matches!(value, Value::Real(real) if real.is_integer());
            values
                .iter()
                .all(is_whole)
                .then(|| compute(operator, &values))?
        }
        _ => None,
    }?;
    Some(terms.constant(value))
}

fn primitive(terms: &mut Terms, operator: Operator, operands: &[Term]) -> Result<Term, SortError> {
    spell(terms, operator, operands).map_or_else(|| terms.apply(operator, operands), Ok)
}

impl Builtin {
    pub(super) fn apply(self, terms: &mut Terms, operands: &mut [Term]) -> Result<Term, SortError> {
        self.promote_operands(terms, operands);
        let operands = &*operands;
        match (self, operands) {
            (Primitive(Subtract), &[only]) => primitive(terms, Operator::Negate, &[only]),
            (Primitive(And | Or | Xor), &[only]) if terms.sort(only) == Sort::Bool => Ok(only),
            (Primitive(Add | Multiply | ToReal), &[only]) if terms.sort(only) == Sort::Real => {
                Ok(only)
            }
            (Primitive(Add | Multiply | ToInteger), &[only])
                if terms.sort(only) == Sort::Integer =>
            {
                Ok(only)
            }
            (Primitive(operator @ (And | Or)), []) => Ok(terms.boolean(operator == And)),
            (
                Primitive(
                    operator @ (And | Or | Xor | BitAnd | BitOr | BitXor | BitAdd | BitSubtract
                    | BitMultiply | Concat | Add | Subtract | Multiply | Divide
                    | IntegerDivide),
                ),
                [first, rest @ ..],
            ) if !rest.is_empty() => rest.iter().try_fold(*first, |left, &right| {
                primitive(terms, operator, &[left, right])
            }),
            (Primitive(Equal | Less | LessOrEqual) | Converse(_), [_, _, _, ..]) => {
                let links = operands
                    .windows(2)
                    .map(|it| self.apply(terms, &mut [it[0], it[1]]));
                let links = links.collect::<Result<Vec<_>, _>>()?;
                Ok(terms.all(links))
            }
            (Primitive(operator), _) => primitive(terms, operator, operands),
            (Expanded(operator), _) => terms.derive(operator, operands),
            (Converse(operator), &[left, right]) => terms.apply(operator, &[right, left]),
            (Implies, [premises @ .., last]) if !premises.is_empty() => {
                premises.iter().try_rfold(*last, |conclusion, &premise| {
                    let unless = terms.apply(Not, &[premise])?;
                    terms.apply(Or, &[unless, conclusion])
                })
            }
            (Distinct, [_, _, ..]) => {
                let mut differences = Vec::new();
                for (position, &left) in operands.iter().enumerate() {
                    for &right in &operands[position + 1..] {
                        let equal = terms.apply(Equal, &[left, right])?;
                        differences.push(terms.not(equal));
                    }
                }
                Ok(terms.all(differences))
            }
            (Absolute, &[number]) => {
                let negated = terms.apply(Operator::Negate, &[number])?;
                let is_negative = terms.build(Less, &[number, negated]);
                Ok(terms.ite(is_negative, negated, number))
            }
            (IsInteger, &[number]) => {
                let floor = terms.apply(ToInteger, &[number])?;
                let floor = terms.build(ToReal, &[floor]);
                Ok(terms.equal(floor, number))
            }
            (Divisible(divisor @ 1..), &[number]) => {
                let (divisor, zero) = (terms.integer(divisor.into()), terms.integer(0));
                let remainder = terms.apply(Modulo, &[number, divisor])?;
                Ok(terms.equal(remainder, zero))
            }
            _ => Err(terms.mismatch(String::new(), operands)),
        }
    }

    fn promote_operands(self, terms: &mut Terms, operands: &mut [Term]) {
        if !operands
            .iter()
            .any(|&operand| terms.sort(operand) == Sort::Integer)
        {
            return;
        }
        let has_real = operands
            .iter()
            .any(|&operand| terms.sort(operand) == Sort::Real);
        let first = terms.sort(operands[0]);
        for (position, operand) in operands.iter_mut().enumerate() {
            let sort = match (self, first, position) {
                (Primitive(Apply(function)), ..) => {
                    terms.signature(function).parameters.get(position).copied()
                }
                (Primitive(Select | Store), Sort::Array(array), 1) => Some(terms.index_sort(array)),
                (Primitive(Store), Sort::Array(array), _)
                | (Primitive(ConstantArray(array)), ..) => Some(terms.element_sort(array)),
                (Primitive(Divide) | IsInteger, ..) => Some(Sort::Real),
                _ => has_real.then_some(Sort::Real),
            };
            *operand = promote(terms, *operand, sort.unwrap_or(Sort::Integer));
        }
    }
}
