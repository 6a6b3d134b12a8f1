//! The literals that make a formula true in a model, free of `ite` and of reads of written arrays.
//!
//! Invariant: each literal holds in the model, and together they give every explained formula the
//! value that it has there. A comparison of numbers is in normal form, and is never a disequation.
//!
//! Komuravelli, Gurfinkel and Chaki, "SMT-Based Model Checking for Recursive Programs", CAV 2014.

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::Operator::*;
use vmt::{Sort, Term, Terms};

use super::linear::Sums;
use super::valuation::Valuation;
use crate::control::Stopped;

/// What does not depend on a model, and so is worked out once.
#[derive(Default)]
pub(super) struct Forms {
    pub sums: Sums,
    normal: FxHashMap<Term, Term>,
}

impl Forms {
    pub fn normal(&mut self, terms: &mut Terms, literal: Term) -> Term {
        *self.normal.entry(literal).or_insert_with(|| {
            let comparison = self.sums.comparison(terms, literal);
            comparison.map_or(literal, |comparison| comparison.to_literal(terms))
        })
    }
}

pub(super) struct Implicant<'a, 'session> {
    pub terms: &'a mut Terms,
    pub forms: &'a mut Forms,
    pub model: Valuation<'a, 'session>,
    pub literals: Vec<Term>,
    pending: Vec<Term>,
    explained: FxHashSet<Term>,
    resolved: FxHashMap<Term, Term>,
}

impl<'a, 'session> Implicant<'a, 'session> {
    pub fn new(terms: &'a mut Terms, forms: &'a mut Forms, model: Valuation<'a, 'session>) -> Self {
        Self {
            terms,
            forms,
            model,
            literals: Vec::new(),
            pending: Vec::new(),
            explained: FxHashSet::default(),
            resolved: FxHashMap::default(),
        }
    }

    pub fn holds(&mut self, condition: Term) -> Result<bool, Stopped> {
        self.model.holds(self.terms, condition)
    }

    /// Explains a literal even if that was done before, since its result may have been taken out.
    pub fn explain_again(&mut self, literal: Term) -> Result<(), Stopped> {
        self.explained.clear();
        self.explain(literal)
    }

    pub fn explain(&mut self, formula: Term) -> Result<(), Stopped> {
        self.pending.push(formula);
        while let Some(term) = self.pending.pop() {
            if !self.explained.insert(term) {
                continue;
            }
            let (operator, holds) = (self.terms.operator(term), self.holds(term)?);
            match (operator, self.terms.operands(term)) {
                (Constant, _) => {}
                (Not, &[only]) => self.pending.push(only),
                (And | Or, &[left, right]) if holds == (operator == Or) => {
                    let is_right_enough = self.holds(left)? != holds
                        || self.explained.contains(&right) && self.holds(right)? == holds;
                    self.pending
                        .push(if is_right_enough { right } else { left });
                }
                (And | Or | Xor | Equal, &[left, right]) if self.terms.sort(left) == Sort::Bool => {
                    self.pending.extend([left, right]);
                }
                (Ite, &[test, then, otherwise]) => {
                    let branch = if self.holds(test)? { then } else { otherwise };
                    self.pending.extend([test, branch]);
                }
                _ => self.atom(term)?,
            }
        }
        Ok(())
    }

    fn atom(&mut self, atom: Term) -> Result<(), Stopped> {
        let resolved = self.resolve(atom)?;
        if resolved != atom {
            self.pending.push(resolved);
            return Ok(());
        }
        let holds = self.holds(atom)?;
        if let (Equal, &[left, right], false) =
            (self.terms.operator(atom), self.terms.operands(atom), holds)
            && matches!(self.terms.sort(left), Sort::Integer | Sort::Real)
        {
            let below = self.terms.build(Less, &[left, right]);
            let above = self.terms.build(Less, &[right, left]);
            let side = if self.holds(below)? { below } else { above };
            self.pending.push(side);
            return Ok(());
        }
        let literal = if holds { atom } else { self.terms.not(atom) };
        self.add(literal);
        Ok(())
    }

    /// Takes a literal that holds in the model and is resolved already.
    pub fn add(&mut self, literal: Term) {
        let literal = self.forms.normal(self.terms, literal);
        if self.terms.value(literal).is_none() {
            self.literals.push(literal);
        }
    }

    /// The term that the model's choices leave of `root`. The conditions for them become pending.
    fn resolve(&mut self, root: Term) -> Result<Term, Stopped> {
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            if self.resolved.contains_key(&term) {
                stack.pop();
                continue;
            }
            match self.resolve_one(term)? {
                Ok(image) => drop(self.resolved.insert(term, image)),
                Err(operand) => stack.push(operand),
            }
        }
        Ok(self.resolved[&root])
    }

    /// The image, or else a term to resolve first.
    fn resolve_one(&mut self, term: Term) -> Result<Result<Term, Term>, Stopped> {
        let (operator, operands) = (self.terms.operator(term), self.terms.operands(term));
        if operands.is_empty() || operator.is_binder() {
            return Ok(Ok(term));
        }
        if let (Ite, &[test, then, otherwise]) = (operator, operands) {
            let branch = if self.decide(test)? { then } else { otherwise };
            return Ok(self.image(branch));
        }
        let images: Result<Vec<Term>, Term> = operands.iter().map(|&one| self.image(one)).collect();
        let images = match images {
            Ok(images) => images,
            Err(operand) => return Ok(Err(operand)),
        };
        if let (Select, &[mut array, index]) = (operator, &images[..]) {
            while let (Store, &[earlier, written, element]) =
                (self.terms.operator(array), self.terms.operands(array))
            {
                let is_hit = self.terms.simplified(Equal, &[index, written]);
                if self.decide(is_hit)? {
                    return Ok(Ok(element));
                }
                array = earlier;
            }
            return Ok(Ok(self.finish(Select, &[array, index])));
        }
        Ok(Ok(self.finish(operator, &images)))
    }

    /// An image is its own image, so that explaining it ends.
    fn finish(&mut self, operator: vmt::Operator, operands: &[Term]) -> Term {
        let image = self.terms.simplified(operator, operands);
        *self.resolved.entry(image).or_insert(image)
    }

    fn decide(&mut self, condition: Term) -> Result<bool, Stopped> {
        self.pending.push(condition);
        self.holds(condition)
    }

    fn image(&self, term: Term) -> Result<Term, Term> {
        self.resolved.get(&term).copied().ok_or(term)
    }
}
