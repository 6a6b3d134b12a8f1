//! Replaces subterms by other terms of the same sort, all at once and without recursion.
//!
//! Images are remembered, so any number of roots together cost one pass over their cone.

use rustc_hash::FxHashMap;

use crate::{Term, Terms};

/// A map from terms to their images, which extends to the terms above them.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    images: FxHashMap<Term, Term>,
}

impl Substitution {
    /// Maps one more term. It must not lie below a root that has been mapped already.
    pub fn insert(&mut self, term: Term, image: Term) {
        self.images.insert(term, image);
    }

    /// The image of a term.
    pub fn apply(&mut self, terms: &mut Terms, root: Term) -> Term {
        let mut pending = vec![(root, false)];
        while let Some((term, is_ready)) = pending.pop() {
            if is_ready {
                let image = terms.rebuild(term, |operand| self.images[&operand]);
                self.images.insert(term, image);
            } else if !self.images.contains_key(&term) {
                pending.push((term, true));
                pending.extend(
                    terms
                        .operands(term)
                        .iter()
                        .rev()
                        .map(|&operand| (operand, false)),
                );
            }
        }
        self.images[&root]
    }

    /// How many terms have been mapped.
    pub fn work(&self) -> usize {
        self.images.len()
    }
}

impl FromIterator<(Term, Term)> for Substitution {
    fn from_iter<Pairs: IntoIterator<Item = (Term, Term)>>(pairs: Pairs) -> Substitution {
        Substitution {
            images: pairs.into_iter().collect(),
        }
    }
}

impl Terms {
    /// The roots, with subterms replaced all at once by terms of the same sort.
    pub fn substitute(
        &mut self,
        roots: &[Term],
        mut replacement: impl FnMut(Term) -> Option<Term>,
    ) -> Vec<Term> {
        let cone = self.cone(roots.iter().copied()).into_iter();
        let mut substitution: Substitution = cone
            .filter_map(|term| Some((term, replacement(term)?)))
            .collect();
        roots
            .iter()
            .map(|&root| substitution.apply(self, root))
            .collect()
    }

    /// For each term, by index, whether it or anything below it passes a test.
    pub fn reaches(&self, mut test: impl FnMut(Term) -> bool) -> Vec<bool> {
        let mut reaches = Vec::with_capacity(self.len());
        for term in self.iter() {
            let below = self
                .operands(term)
                .iter()
                .any(|operand| reaches[operand.index()]);
            reaches.push(below || test(term));
        }
        reaches
    }
}
