//! Solves one literal of a relation for the variables that it could define.
//!
//! Each solution `variable = value` is equivalent to the literal, since only invertible operators
//! are undone. The value may still read the variable; choosing without cycles rules that out.

use num_traits::{One, Signed};

use super::literal::{Literal, single_bit};
use crate::Operator::{self, *};
use crate::{Sort, Term, Terms, Value};

/// How many operators one equation may have undone, which keeps solving it constant work.
const MAX_STEPS: usize = 16;

/// The variables that a relation is to define.
pub(super) struct Unknowns {
    /// For each term, by index, whether it reads a variable that needs a definition.
    reads_wanted: Vec<bool>,
    /// Variables that may be defined, and so removed, if the relation equates them to something.
    auxiliary: rustc_hash::FxHashSet<Term>,
}

impl Unknowns {
    pub(super) fn new(
        terms: &Terms,
        wanted: impl IntoIterator<Item = Term>,
        auxiliary: impl IntoIterator<Item = Term>,
    ) -> Unknowns {
        let wanted: rustc_hash::FxHashSet<Term> = wanted.into_iter().collect();
        let reads_wanted = terms.reaches(|term| wanted.contains(&term));
        Unknowns {
            reads_wanted,
            auxiliary: auxiliary.into_iter().collect(),
        }
    }

    /// Whether a term of the relation reads a variable that needs a definition.
    pub(super) fn are_read_by(&self, term: Term) -> bool {
        self.reads_wanted[term.index()]
    }

    fn is_wanted(&self, terms: &Terms, term: Term) -> bool {
        terms.operator(term) == Variable && self.are_read_by(term)
    }

    /// The variable and value pairs that a literal amounts to, the likeliest first.
    pub(super) fn solve(&self, terms: &mut Terms, literal: Literal) -> Vec<(Term, Term)> {
        let sides = match (terms.operator(literal.term), terms.operands(literal.term)) {
            (Variable, _)
                if self.are_read_by(literal.term) || self.auxiliary.contains(&literal.term) =>
            {
                return vec![(literal.term, terms.boolean(literal.is_positive))];
            }
            (Equal | Xor, &[left, right]) => [(left, right), (right, left)],
            _ => return Vec::new(),
        };
        let is_equality = literal.is_positive == (terms.operator(literal.term) == Equal);
        let opposite = match terms.sort(sides[0].0) {
            _ if is_equality => None,
            Sort::Bool => Some(Not),
            Sort::BitVector(1) => Some(BitNot),
            _ => return Vec::new(),
        };
        let is_direct = sides.iter().any(|&(side, _)| self.is_wanted(terms, side));
        let (mut wanted, mut auxiliary) = (Vec::new(), Vec::new());
        for (side, other) in sides {
            let is_auxiliary = self.auxiliary.contains(&side);
            if is_auxiliary || self.is_wanted(terms, side) || (!is_direct && self.are_read_by(side))
            {
                let value = opposite.map_or(other, |operator| invert(terms, operator, other));
                if is_auxiliary {
                    auxiliary.push((side, value));
                } else {
                    self.isolate(terms, side, value, &mut wanted);
                }
            }
        }
        wanted.extend(auxiliary);
        wanted
    }

    /// Adds the solutions of `side = value` for the wanted variables in `side`.
    fn isolate(&self, terms: &mut Terms, side: Term, value: Term, found: &mut Vec<(Term, Term)>) {
        let mut pending = vec![(side, value)];
        for _ in 0..MAX_STEPS {
            let Some((side, value)) = pending.pop() else {
                break;
            };
            if self.is_wanted(terms, side) {
                found.push((side, value));
            }
            for position in (0..terms.operands(side).len().min(2)).rev() {
                let operand = terms.operands(side)[position];
                if self.are_read_by(operand) {
                    pending
                        .extend(undo(terms, side, position, value).map(|value| (operand, value)));
                }
            }
        }
    }
}

/// An operator that is its own inverse, applied without stacking it on itself or on a constant.
fn invert(terms: &mut Terms, operator: Operator, term: Term) -> Term {
    match terms
        .value(term)
        .and_then(|value| crate::semantics::compute(operator, &[value]))
    {
        Some(value) => terms.constant(value),
        None if terms.operator(term) == operator => terms.operands(term)[0],
        None => terms.build(operator, &[term]),
    }
}

/// What one operand of `term` must be for `term` to equal `value`, if that is always determined.
fn undo(terms: &mut Terms, term: Term, position: usize, value: Term) -> Option<Term> {
    let (operator, operands) = (terms.operator(term), terms.operands(term));
    let other = operands.get(1 - position).copied();
    Some(match (operator, position) {
        (Not | BitNot | Negate, _) => invert(terms, operator, value),
        (Xor | BitXor, _) => terms.build(operator, &[value, other?]),
        (Add, _) => terms.build(Subtract, &[value, other?]),
        (BitAdd, _) => terms.build(BitSubtract, &[value, other?]),
        (Subtract, 0) => terms.build(Add, &[value, other?]),
        (BitSubtract, 0) => terms.build(BitAdd, &[value, other?]),
        (Subtract | BitSubtract, _) => terms.build(operator, &[other?, value]),
        (Multiply, _) => match terms.value(other?)? {
            Value::Integer(factor) if factor.abs().is_one() => {
                terms.build(Multiply, &[other?, value])
            }
            Value::Real(factor) if factor.abs().is_positive() => {
                let reciprocal = terms.constant(factor.recip());
                terms.build(Multiply, &[reciprocal, value])
            }
            _ => return None,
        },
        // A one-bit vector used as a Boolean, and the reverse.
        (Equal, _) => {
            let is_one =
                single_bit(terms, other?).filter(|_| terms.sort(operands[0]) != Sort::Bool)?;
            let bit = if is_one {
                value
            } else {
                invert(terms, Not, value)
            };
            terms.to_word(bit)
        }
        (Ite, 0) if terms.sort(term) == Sort::BitVector(1) => {
            let [then, otherwise] = [operands[1], operands[2]].map(|it| single_bit(terms, it));
            (then? && !otherwise?).then(|| terms.to_boolean(value))?
        }
        _ => return None,
    })
}
