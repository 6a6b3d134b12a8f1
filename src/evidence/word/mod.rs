//! Word-level evidence, checked by Z3 against the model as read.
//!
//! A certificate is an invariant, and a depth at which the properties are inductive given it. It
//! may extend the model in two ways, and neither removes behaviour. A history variable starts at a
//! constant and follows a function, and nothing of the model reads it. A prophecy variable starts
//! anywhere and never changes, so for each violation there is a run on which it has guessed what a
//! given term, which depends on no guess, is at that moment; only such violations need ruling out.
//!
//! Mann et al., "Counterexample-Guided Prophecy for Model Checking Modulo the Theory of Arrays",
//! TACAS 2021.

mod obligations;
mod runs;
mod script;

use std::sync::Arc;

use vmt::{Import, Sort, State, System, Term, Terms};

use super::Strengthening;
use crate::smt::Opaque;
pub(super) use runs::has_open_meanings;
pub use runs::{confirm, confirm_choices, word_vacuity};
pub use script::write_word_script;
pub(super) use script::{HEADER, read};

#[derive(Clone, Copy)]
pub struct Prophecy {
    pub variable: Term,
    /// The term whose value at the violation it guesses.
    pub value: Term,
}

impl Prophecy {
    pub fn state(&self) -> State {
        State {
            variable: self.variable,
            init: None,
            next: Some(self.variable),
        }
    }
}

#[derive(Clone, Default)]
pub struct Extension {
    pub history: Vec<State>,
    pub prophecies: Vec<Prophecy>,
}

impl Extension {
    pub fn when_prophecies_hold(&self, terms: &mut Terms, bad: Term) -> Term {
        self.prophecies.iter().fold(bad, |all, prophecy| {
            let holds = terms.equal(prophecy.variable, prophecy.value);
            terms.and(all, holds)
        })
    }

    pub(super) fn states(&self) -> impl Iterator<Item = State> {
        let prophecies = self.prophecies.iter().map(Prophecy::state);
        self.history.iter().copied().chain(prophecies)
    }
}

#[derive(Clone)]
pub struct WordCertificate {
    /// Extends the model's arena.
    pub terms: Arc<Terms>,
    pub extension: Extension,
    /// Its conjuncts.
    pub invariant: Vec<Term>,
    /// After this many good steps comes another. At 0 the invariant implies the properties.
    pub depth: usize,
    /// A hint: operators whose meaning the proof does not need.
    pub opaque: Opaque,
}

impl WordCertificate {
    /// One that says nothing yet.
    pub fn new(terms: Terms) -> Self {
        Self {
            terms: Arc::new(terms),
            extension: Extension::default(),
            invariant: Vec::new(),
            depth: 0,
            opaque: Opaque::default(),
        }
    }

    /// The same invariant as `strengthening`, which is of `model`.
    pub fn from_bits(model: &System, strengthening: &Strengthening) -> Self {
        let mut terms = model.terms.clone();
        let bits =
            (0..strengthening.history_width()).map(|_| terms.variable("history", Sort::Bool));
        let bits: Vec<Term> = bits.collect();
        let (invariant, updates) = strengthening.to_terms(&mut terms, &bits);
        let init = Some(terms.boolean(false));
        let mut certificate = Self::new(terms);
        certificate.invariant.push(invariant);
        let history = bits.into_iter().zip(updates.into_iter().map(Some));
        (certificate.extension.history).extend(history.map(|(variable, next)| State {
            variable,
            init,
            next,
        }));
        certificate
    }

    /// One certificate for all that `parts` prove of `model`.
    pub fn union<'a>(model: &System, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::new(model.terms.clone());
        for part in parts {
            let shared = model.variables().map(|variable| (variable, variable));
            let added = whole.add(part, Import::new(&part.terms, shared));
            added.expect("both arenas extend the model's");
        }
        whole
    }

    fn add(&mut self, other: &Self, mut import: Import) -> Option<()> {
        let terms = Arc::make_mut(&mut self.terms);
        let mut copy = |term| import.copy(terms, term);
        for state in &other.extension.history {
            self.extension.history.push(State {
                variable: copy(state.variable)?,
                init: Some(copy(state.init?)?),
                next: Some(copy(state.next?)?),
            });
        }
        for prophecy in &other.extension.prophecies {
            let (variable, value) = (copy(prophecy.variable)?, copy(prophecy.value)?);
            self.extension.prophecies.push(Prophecy { variable, value });
        }
        for &conjunct in &other.invariant {
            self.invariant.push(copy(conjunct)?);
        }
        self.depth = self.depth.max(other.depth);
        Some(())
    }

    /// The conjuncts of the invariant as SMT-LIB, over the model's own names.
    pub fn spell(&self, model: &System) -> Vec<String> {
        let extended = self.extended(model);
        let mut printer = vmt::Printer::new(&extended);
        let conjuncts = self.invariant.iter();
        conjuncts.map(|&one| printer.expression(one)).collect()
    }

    /// The model in this arena, with the auxiliary states after its own.
    fn extended(&self, model: &System) -> System {
        let mut system = model.clone();
        system.terms.clone_from(&self.terms);
        system.states.extend(self.extension.states());
        system
    }
}
