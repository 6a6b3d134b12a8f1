//! Copies terms from one arena into another.
//!
//! Invariant: declared sorts and functions correspond by position, and every copy is sort-checked,
//! so the source need not be trusted.

use rustc_hash::FxHashMap;

use crate::{Operator, Sort, Term, Terms};

/// The copies of a source's terms. A variable without one gets a new variable of the same name.
pub struct Import<'source> {
    source: &'source Terms,
    images: FxHashMap<Term, Term>,
}

impl<'source> Import<'source> {
    /// `shared` pairs variables of the source with what they stand for in the target.
    pub fn new(source: &'source Terms, shared: impl IntoIterator<Item = (Term, Term)>) -> Self {
        let images = shared.into_iter().collect();
        Self { source, images }
    }

    /// None if the term needs a sort or a function that the target lacks or declares otherwise.
    pub fn copy(&mut self, target: &mut Terms, root: Term) -> Option<Term> {
        let source = self.source;
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let is_missing = |term: &&Term| !self.images.contains_key(term);
            if !is_missing(&&term) {
                pending.pop();
            } else if let Some(&operand) = source.operands(term).iter().find(is_missing) {
                pending.push(operand);
            } else {
                let image = self.build(target, term)?;
                self.images.insert(term, image);
            }
        }
        Some(self.images[&root])
    }

    fn build(&self, target: &mut Terms, term: Term) -> Option<Term> {
        let source = self.source;
        let sort = self.sort(target, source.sort(term))?;
        let operator = match (source.operator(term), sort) {
            (Operator::Variable, _) => return Some(target.variable(source.name(term)?, sort)),
            (Operator::BoundVariable, _) => {
                return Some(target.bound_variable(source.name(term)?, sort));
            }
            (Operator::Constant, _) => return Some(target.constant(source.value(term)?.clone())),
            (Operator::ConstantArray(_), Sort::Array(array)) => Operator::ConstantArray(array),
            (Operator::Apply(function), _) => {
                Operator::Apply(target.functions().find(|&known| known == function)?)
            }
            (operator, _) => operator,
        };
        let operands = source.operands(term).iter().map(|one| self.images[one]);
        target.apply(operator, &operands.collect::<Vec<_>>()).ok()
    }

    fn sort(&self, target: &mut Terms, sort: Sort) -> Option<Sort> {
        match sort {
            Sort::Array(array) => {
                let index = self.sort(target, self.source.index_sort(array))?;
                let element = self.sort(target, self.source.element_sort(array))?;
                target.array_sort(index, element).ok()
            }
            Sort::Uninterpreted(declared) => (target.uninterpreted_sorts())
                .any(|known| known == declared)
                .then_some(sort),
            _ => Some(sort),
        }
    }
}
