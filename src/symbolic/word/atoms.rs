//! The atoms that cubes are made of, and those of them that are predicates of the abstraction.
//!
//! Invariant: an atom reads only state variables, and keeps its number for good. A comparison of
//! numbers is an inequality in normal form, and a cube has the tightest one each way for a sum.
//!
//! Cimatti et al., "IC3 Modulo Theories via Implicit Predicate Abstraction", TACAS 2014.

use rustc_hash::FxHashMap;
use vmt::Operator::*;
use vmt::{Sort, Term, Terms};

use super::implicant::Forms;
use super::linear::{Number, number};
use crate::sat::Literal;
use crate::symbolic::ic3::Cube;

/// A literal's atom, and whether it says that the atom holds.
pub(super) fn split(terms: &Terms, literal: Term) -> (Term, bool) {
    match terms.operator(literal) {
        Not => (terms.operands(literal)[0], false),
        _ => (literal, true),
    }
}

/// Where an inequality cuts the values of its sum. The lower cut is the tighter upper bound.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cut {
    pub bound: Number,
    pub is_inclusive: bool,
}

#[derive(Default)]
pub(super) struct Atoms {
    /// By literal.
    terms: Vec<Term>,
    /// By variable: the sum that it bounds, and where.
    cuts: Vec<Option<(Term, Cut)>>,
    literals: FxHashMap<Term, Literal>,
}

impl Atoms {
    pub fn term(&self, literal: Literal) -> Term {
        self.terms[literal.index()]
    }

    pub fn cut(&self, literal: Literal) -> Option<&(Term, Cut)> {
        self.cuts[literal.variable()].as_ref()
    }

    /// For a literal in normal form that is no equation of numbers.
    pub fn literal(&mut self, terms: &mut Terms, literal: Term) -> Literal {
        let (atom, holds) = split(terms, literal);
        let positive = *self.literals.entry(atom).or_insert_with(|| {
            self.cuts
                .push(match (terms.operator(atom), terms.operands(atom)) {
                    (operator @ (Less | LessOrEqual), &[sum, bound]) => {
                        let is_inclusive = operator == LessOrEqual;
                        let bound = terms.value(bound).and_then(number);
                        bound.map(|bound| {
                            (
                                sum,
                                Cut {
                                    bound,
                                    is_inclusive,
                                },
                            )
                        })
                    }
                    _ => None,
                });
            self.terms.extend([atom, terms.not(atom)]);
            Literal::positive(self.cuts.len() - 1)
        });
        positive ^ !holds
    }

    /// The same for any literal. An equation of numbers becomes two bounds, and a constant nothing.
    pub fn literals(&mut self, terms: &mut Terms, forms: &mut Forms, literal: Term) -> Cube {
        let parts = match (terms.operator(literal), terms.operands(literal)) {
            (Equal, &[left, right]) if matches!(terms.sort(left), Sort::Integer | Sort::Real) => {
                let bounds = [[left, right], [right, left]];
                bounds.map(|sides| terms.build(LessOrEqual, &sides)).into()
            }
            _ => vec![literal],
        };
        let parts = parts.into_iter().filter_map(|part| {
            let part = forms.normal(terms, part);
            (terms.value(part).is_none()).then(|| self.literal(terms, part))
        });
        parts.collect()
    }

    /// The cube of `literals`, without the bounds that others imply.
    pub fn cube(&self, literals: impl IntoIterator<Item = Literal>) -> Cube {
        let mut cube = Cube::new();
        let mut tightest: FxHashMap<(Term, bool), (&Cut, Literal)> = FxHashMap::default();
        for literal in literals {
            let Some((sum, cut)) = self.cut(literal) else {
                cube.push(literal);
                continue;
            };
            let best = tightest.entry((*sum, literal.is_negated()));
            let best = best.or_insert((cut, literal));
            if (cut < best.0) != literal.is_negated() {
                *best = (cut, literal);
            }
        }
        cube.extend(tightest.values().map(|&(_, literal)| literal));
        cube.sort_unstable();
        cube.dedup();
        cube
    }
}
