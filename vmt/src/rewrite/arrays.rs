//! Rules for arrays: McCarthy's read-over-write axioms, where the indices settle which applies.
//!
//! No rule adds a case split, so none makes a term larger.

use super::Rewriter;
use crate::Operator::*;
use crate::Term;

impl Rewriter<'_> {
    pub(super) fn read(&mut self, array: Term, index: Term) -> Option<Term> {
        if let ConstantArray(_) = self.terms.operator(array) {
            return Some(self.terms.operands(array)[0]);
        }
        let [earlier, written, element] = self.shape(array, Store)?;
        let is_same = self.make(Equal, &[index, written]);
        let is_same = self.terms.value(is_same)?.bit(0);
        Some(if is_same {
            element
        } else {
            self.make(Select, &[earlier, index])
        })
    }

    pub(super) fn write(&mut self, array: Term, index: Term, element: Term) -> Option<Term> {
        if self.shape(element, Select) == Some([array, index]) {
            return Some(array);
        }
        let [earlier, written, _] = self.shape(array, Store)?;
        (written == index).then(|| self.make(Store, &[earlier, index, element]))
    }
}
