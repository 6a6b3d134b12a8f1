//! A Boolean term or its negation, seen through the spellings that only flip or rewrap it.
//!
//! With the sign kept apart, De Morgan's laws apply without building a term.

use rustc_hash::FxHashSet;

use crate::{Operator, Term, Terms, Value};

/// Its term is never a `not`, nor a Boolean compared with a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Literal {
    pub(super) term: Term,
    pub(super) is_positive: bool,
}

/// The bit of a constant that has just one.
pub(super) fn single_bit(terms: &Terms, term: Term) -> Option<bool> {
    let value = terms
        .value(term)
        .filter(|_| terms.sort(term).width() == Some(1));
    value.map(|value| value.bit(0))
}

/// The operands of an equality with a constant, the constant last.
pub(super) fn comparison(terms: &Terms, term: Term) -> Option<(Term, Term)> {
    match (terms.operator(term), terms.operands(term)) {
        (Operator::Equal, &[left, right]) if terms.value(right).is_some() => Some((left, right)),
        (Operator::Equal, &[left, right]) if terms.value(left).is_some() => Some((right, left)),
        _ => None,
    }
}

/// The Boolean that a term only rewraps, and whether it keeps the sign.
pub(super) fn unwrap(terms: &Terms, term: Term) -> Option<(Term, bool)> {
    if terms.operator(term) == Operator::Not {
        return Some((terms.operands(term)[0], false));
    }
    let (inner, constant) = comparison(terms, term)?;
    let bit = single_bit(terms, constant)?;
    match (
        terms.value(constant)?,
        terms.operator(inner),
        terms.operands(inner),
    ) {
        (Value::Bool(_), ..) => Some((inner, bit)),
        (_, Operator::Ite, &[condition, then, otherwise]) => {
            let then = single_bit(terms, then)?;
            (then != single_bit(terms, otherwise)?).then_some((condition, then == bit))
        }
        _ => None,
    }
}

impl Literal {
    pub(super) fn new(terms: &Terms, mut term: Term, mut is_positive: bool) -> Literal {
        while let Some((inner, keeps_sign)) = unwrap(terms, term) {
            (term, is_positive) = (inner, is_positive == keeps_sign);
        }
        Literal { term, is_positive }
    }

    pub(super) fn negated(self) -> Literal {
        Literal {
            is_positive: !self.is_positive,
            ..self
        }
    }

    pub(super) fn to_term(self, terms: &mut Terms) -> Term {
        if self.is_positive {
            self.term
        } else {
            terms.not(self.term)
        }
    }

    /// The two literals that this is the conjunction of.
    pub(super) fn halves(self, terms: &Terms) -> Option<[Literal; 2]> {
        let connective = if self.is_positive {
            Operator::And
        } else {
            Operator::Or
        };
        let half =
            |side: usize| Literal::new(terms, terms.operands(self.term)[side], self.is_positive);
        (terms.operator(self.term) == connective).then(|| [half(0), half(1)])
    }

    pub(super) fn conjuncts(self, terms: &Terms) -> Vec<Literal> {
        conjuncts(terms, [self])
    }
}

/// The conjuncts of some literals, from left to right, without repeats or `true`.
pub(super) fn conjuncts(terms: &Terms, roots: impl IntoIterator<Item = Literal>) -> Vec<Literal> {
    let mut pending: Vec<Literal> = roots.into_iter().collect();
    pending.reverse();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(literal) = pending.pop() {
        if seen.insert(literal) && single_bit(terms, literal.term) != Some(literal.is_positive) {
            match literal.halves(terms) {
                Some([left, right]) => pending.extend([right, left]),
                None => found.push(literal),
            }
        }
    }
    found
}
