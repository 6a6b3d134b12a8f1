//! Data-path abstraction: the wide operators that a solver takes as uninterpreted functions.
//!
//! Invariant: the real operator is one interpretation of its function, so whatever is
//! unsatisfiable with any set of opaque operators is unsatisfiable without.
//!
//! Goel and Sakallah, "Model Checking of Verilog RTL Using IC3 with Syntax-Guided Abstraction",
//! NFM 2019.

use rustc_hash::FxHashSet;
use vmt::Operator::{self, *};
use vmt::{Sort, Term, Terms};

/// Narrower operators cost a solver little.
const NARROWEST: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opaque(FxHashSet<(Operator, Sort)>);

impl Opaque {
    /// The wide multipliers, dividers and shifters among `cone` that have no constant operand.
    pub fn of(terms: &Terms, cone: &[Term]) -> Self {
        let is_costly = |&&term: &&Term| {
            matches!(
                terms.operator(term),
                BitMultiply
                    | UnsignedDivide
                    | UnsignedRemainder
                    | ShiftLeft
                    | LogicalShiftRight
                    | ArithmeticShiftRight
            ) && terms.sort(term).width() >= Some(NARROWEST)
                && !has_constant(terms, term)
        };
        let costly = cone.iter().filter(is_costly);
        Self(costly.map(|&term| class(terms, term)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, terms: &Terms, term: Term) -> bool {
        !self.is_empty() && self.0.contains(&class(terms, term)) && !has_constant(terms, term)
    }

    /// Gives the operator of `term` its meaning back, at that width.
    pub fn restore(&mut self, terms: &Terms, term: Term) {
        self.0.remove(&class(terms, term));
    }
}

fn class(terms: &Terms, term: Term) -> (Operator, Sort) {
    (terms.operator(term), terms.sort(term))
}

fn has_constant(terms: &Terms, term: Term) -> bool {
    (terms.operands(term).iter()).any(|&operand| terms.value(operand).is_some())
}
