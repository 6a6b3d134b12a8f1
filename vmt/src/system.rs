//! The transition system that every input format becomes.
//!
//! It extends the functional model of BTOR2 (Niemetz et al., CAV 2018) with `initial` and `guards`,
//! which hold whatever part of a VMT relation is not a function. Every term is over the state
//! variables and inputs of one step: there are no next-state variables.

use crate::{Sort, Term, Terms};

/// A word-level transition system with its properties.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub terms: Terms,
    /// Variables chosen afresh at each step.
    pub inputs: Vec<Term>,
    pub states: Vec<State>,
    /// Further conditions on step 0. They may read inputs, which the first transition shares.
    pub initial: Vec<Term>,
    /// Conditions on every step, the last included.
    pub constraints: Vec<Term>,
    /// Conditions on every step that has a successor, so not on the last.
    pub guards: Vec<Term>,
    /// Conditions that an infinite run must each meet infinitely often.
    pub fairness: Vec<Term>,
    pub properties: Vec<Property>,
    /// Named wires and outputs.
    pub signals: Vec<(String, Term)>,
}

/// A state variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub variable: Term,
    /// Its value at step 0, or none if it is free. The term may read that step's inputs and other
    /// states, but the readers never let initial values depend on each other in a cycle.
    pub init: Option<Term>,
    /// Its value one step later, or none if it is free.
    pub next: Option<Term>,
}

/// Something to check. Names are unique within a system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: String,
    pub kind: PropertyKind,
}

/// What violates a property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    /// A finite run on whose last step the term is true.
    Bad(Term),
    /// A fair infinite run on which each term is true infinitely often.
    Justice(Vec<Term>),
    /// A fair infinite run on which the temporal formula is false at step 0.
    Temporal(Term),
}

impl PropertyKind {
    pub fn terms(&self) -> &[Term] {
        match self {
            PropertyKind::Bad(term) | PropertyKind::Temporal(term) => std::slice::from_ref(term),
            PropertyKind::Justice(terms) => terms,
        }
    }

    pub fn terms_mut(&mut self) -> &mut [Term] {
        match self {
            PropertyKind::Bad(term) | PropertyKind::Temporal(term) => std::slice::from_mut(term),
            PropertyKind::Justice(terms) => terms,
        }
    }
}

impl System {
    /// Adds an input.
    pub fn add_input(&mut self, name: impl Into<String>, sort: Sort) -> Term {
        let variable = self.terms.variable(name, sort);
        self.inputs.push(variable);
        variable
    }

    /// Adds a state variable, free at every step until its `init` and `next` are set.
    pub fn add_state(&mut self, name: impl Into<String>, sort: Sort) -> Term {
        let variable = self.terms.variable(name, sort);
        self.states.push(State {
            variable,
            init: None,
            next: None,
        });
        variable
    }

    /// The state variables, then the inputs.
    pub fn variables(&self) -> impl Iterator<Item = Term> {
        self.states
            .iter()
            .map(|state| state.variable)
            .chain(self.inputs.iter().copied())
    }

    /// All that the system says of step 0 alone.
    pub fn initial_conditions(&mut self) -> Vec<Term> {
        let values = self.states.iter();
        let values = values.filter_map(|state| Some(self.terms.equal(state.variable, state.init?)));
        values.chain(self.initial.iter().copied()).collect()
    }

    /// Every term that bears on behaviour or on a property. Signals do not.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let functions = self
            .states
            .iter()
            .flat_map(|state| [state.init, state.next])
            .flatten();
        let conditions = [
            &self.initial,
            &self.constraints,
            &self.guards,
            &self.fairness,
        ];
        let properties = self
            .properties
            .iter()
            .flat_map(|property| property.kind.terms());
        functions.chain(conditions.into_iter().flatten().chain(properties).copied())
    }

    /// The variables, roots and signals with all that they depend on, in ascending order.
    pub fn used_terms(&self) -> Vec<Term> {
        let signals = self.signals.iter().map(|&(_, term)| term);
        self.terms
            .cone(self.roots().chain(self.variables()).chain(signals))
    }

    /// Replaces every root and signal by its image, which is given the arena to build in.
    pub fn map_roots(&mut self, mut image: impl FnMut(&mut Terms, Term) -> Term) {
        let states = self.states.iter_mut();
        let functions = states
            .flat_map(|state| [&mut state.init, &mut state.next])
            .flatten();
        let conditions = [
            &mut self.initial,
            &mut self.constraints,
            &mut self.guards,
            &mut self.fairness,
        ];
        let properties = self
            .properties
            .iter_mut()
            .flat_map(|property| property.kind.terms_mut());
        let signals = self.signals.iter_mut().map(|(_, term)| term);
        let conditions = conditions.into_iter().flatten();
        for root in functions.chain(conditions).chain(properties).chain(signals) {
            *root = image(&mut self.terms, *root);
        }
    }
}
