//! Word-level rewriting and constant propagation, after Ganesh and Dill, "A decision procedure for
//! bit-vectors and arrays", CAV 2007.
//!
//! The rules are those that structural hashing of gates would miss, and the few that expose them.
//! Each keeps the value of its term under every assignment. A rule may call on others only to a
//! fixed depth, so the time is linear and the recursion is bounded.

mod arithmetic;
mod arrays;
mod logic;
mod slices;

use crate::Operator::{self, *};
use crate::semantics::compute;
use crate::{BitVector, System, Term, Terms, Value};

/// How many rules may be tried in rewriting one term.
const MAX_RULES: usize = 64;

/// Arithmetic on longer numbers is not folded, as repeated squaring would double them each time.
const MAX_FOLDED_BITS: u64 = 4096;

/// A simpler term of equal value for each term of a cone.
#[derive(Clone, Debug)]
pub struct Rewriting {
    /// Extends the original arena, so the original terms mean the same here.
    pub terms: Terms,
    images: Vec<Term>,
}

impl Rewriting {
    /// `cone` is ascending, and holds the operands of all its terms.
    pub fn new(terms: &Terms, cone: &[Term]) -> Rewriting {
        let mut images: Vec<Term> = terms.iter().collect();
        let mut terms = terms.clone();
        let mut rewriter = Rewriter {
            terms: &mut terms,
            fuel: 0,
        };
        let mut operands = Vec::new();
        for &term in cone {
            let originals = rewriter.terms.operands(term).iter();
            operands.clear();
            operands.extend(originals.map(|operand| images[operand.index()]));
            if !operands.is_empty() {
                rewriter.fuel = MAX_RULES;
                images[term.index()] = rewriter.make(rewriter.terms.operator(term), &operands);
            }
        }
        Rewriting { terms, images }
    }

    pub fn image(&self, term: Term) -> Term {
        self.images[term.index()]
    }
}

/// An equivalent system with simpler terms.
///
/// Its arena extends the original's, and its inputs, states and properties are the same, in the
/// same order. So a trace or an invariant of either is one of the other.
pub fn rewrite(system: &System) -> System {
    let rewriting = Rewriting::new(&system.terms, &system.used_terms());
    let mut system = system.clone();
    system.map_roots(|_, root| rewriting.image(root));
    system.terms = rewriting.terms;
    let truth = system.terms.boolean(true);
    for conditions in [
        &mut system.initial,
        &mut system.constraints,
        &mut system.guards,
    ] {
        conditions.retain(|&condition| condition != truth);
    }
    system
}

impl Terms {
    /// [`Terms::build`], but the simplest term of that value that the rules find.
    pub fn simplified(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let (terms, fuel) = (self, MAX_RULES);
        Rewriter { terms, fuel }.make(operator, operands)
    }
}

struct Rewriter<'terms> {
    terms: &'terms mut Terms,
    fuel: usize,
}

fn is_commutative(operator: Operator) -> bool {
    matches!(
        operator,
        And | Or | Xor | Equal | BitAnd | BitOr | BitXor | BitAdd | BitMultiply | Add | Multiply
    )
}

impl Rewriter<'_> {
    /// The simplest known term for an operator on rewritten operands. Those of a commutative
    /// operator are put in ascending order, but with a constant last.
    fn make(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let rank = |term: Term| (self.terms.value(term).is_some(), term);
        match *operands {
            [left, right] if is_commutative(operator) && rank(left) > rank(right) => {
                self.make(operator, &[right, left])
            }
            _ => (self.fold(operator, operands))
                .or_else(|| self.rule(operator, operands))
                .unwrap_or_else(|| self.terms.build(operator, operands)),
        }
    }

    fn fold(&mut self, operator: Operator, operands: &[Term]) -> Option<Term> {
        let is_short = |value: &&Value| match value {
            Value::Integer(number) => number.bits() <= MAX_FOLDED_BITS,
            Value::Real(number) => number.numer().bits() + number.denom().bits() <= MAX_FOLDED_BITS,
            _ => true,
        };
        let values = operands
            .iter()
            .map(|&operand| self.terms.value(operand).filter(is_short));
        let value = compute(operator, &values.collect::<Option<Vec<_>>>()?)?;
        value.scalar_sort().map(|_| self.terms.constant(value))
    }

    fn rule(&mut self, operator: Operator, operands: &[Term]) -> Option<Term> {
        self.fuel = self.fuel.checked_sub(1)?;
        match (operator, operands) {
            (Not | BitNot, &[only]) => self.shape(only, operator).map(|[inner]| inner),
            (And | Or | Xor | BitAnd | BitOr | BitXor, &[left, right]) => {
                self.gate(operator, left, right)
            }
            (Ite, &[condition, then, otherwise]) => self.choice(condition, then, otherwise),
            (Equal, &[left, right]) => self.equality(left, right),
            (UnsignedLess | SignedLess | Less | LessOrEqual, &[left, right]) => {
                (left == right).then(|| self.terms.boolean(operator == LessOrEqual))
            }
            (BitAdd, &[left, right]) => self.sum(left, right),
            (BitSubtract, &[left, right]) => self.difference(left, right),
            (BitMultiply, &[left, right]) => self.product(left, right),
            (UnsignedDivide | UnsignedRemainder, &[left, right]) => {
                self.division(operator, left, right)
            }
            (ShiftLeft | LogicalShiftRight | ArithmeticShiftRight, &[word, amount]) => {
                let amount = self.word(amount)?.shift_amount();
                Some(self.shift(operator, word, amount))
            }
            (Extract { high, low }, &[word]) => self.slice(word, high, low),
            (Concat, &[high, low]) => self.concatenation(high, low),
            (ZeroExtend(_) | SignExtend(_), &[word]) => self.extension(operator, word),
            (Select, &[array, index]) => self.read(array, index),
            (Store, &[array, index, element]) => self.write(array, index, element),
            _ => None,
        }
    }

    /// The operands of a term, if it has this operator.
    fn shape<const ARITY: usize>(&self, term: Term, operator: Operator) -> Option<[Term; ARITY]> {
        (self.terms.operator(term) == operator)
            .then(|| self.terms.operands(term).try_into().ok())?
    }

    /// The value of a bit-vector constant.
    fn word(&self, term: Term) -> Option<&BitVector> {
        self.terms.value(term)?.as_bit_vector()
    }

    /// The width of a Boolean or a bit-vector.
    fn width(&self, term: Term) -> u32 {
        self.terms.sort(term).width().unwrap_or_default()
    }

    /// False, or the zero of a bit-vector's sort.
    fn zero_like(&mut self, term: Term) -> Term {
        self.terms
            .constant(Value::zero(self.terms, self.terms.sort(term)))
    }
}
