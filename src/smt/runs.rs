//! Questions about the runs of a system, to one incremental solver.
//!
//! Invariant: a question about step k assumes the steps up to k and no later one, so a violation in
//! a dead end is found, whatever was asked before.
//!
//! Eén and Sörensson, "Temporal Induction by Incremental SAT Solving", BMC 2003.

use rustc_hash::FxHashMap;
use vmt::{Sort, State, System, Term, Value};

use super::{Opaque, Session, Solver, Timeline};
use crate::circuit::Start;
use crate::control::Stopped;

/// For each step, the values of variables.
pub type Choices = Vec<FxHashMap<Term, Value>>;

/// The variables whose values a run chooses at `step`.
pub fn free_variables(system: &System, step: usize) -> impl Iterator<Item = Term> {
    let is_free = move |state: &&State| if step == 0 { state.init } else { state.next }.is_none();
    let states = system.states.iter().filter(is_free);
    states
        .map(|state| state.variable)
        .chain(system.inputs.iter().copied())
}

pub struct Runs<'a> {
    /// Its arena grows with the unrolling.
    pub system: System,
    pub solver: Solver<'a>,
    timeline: Timeline,
    /// By step: a variable that makes the run last until then.
    lengths: Vec<Term>,
}

impl<'a> Runs<'a> {
    pub fn new(session: &'a Session, mut system: System, start: Start, opaque: &Opaque) -> Self {
        let mut solver = Solver::new(session, opaque);
        if start == Start::Initial {
            for condition in system.initial_conditions() {
                solver.assert(&system.terms, condition);
            }
        }
        Self {
            system,
            solver,
            timeline: Timeline::default(),
            lengths: Vec::new(),
        }
    }

    pub fn at(&mut self, step: usize, term: Term) -> Term {
        self.timeline.at(&mut self.system, step, term)
    }

    pub fn assert(&mut self, condition: Term) {
        self.solver.assert(&self.system.terms, condition);
    }

    /// Gives up, for good, the runs that end before `step`, which makes later questions easier.
    pub fn commit(&mut self, step: usize) {
        let length = self.length(step);
        self.assert(length);
    }

    /// Whether a run that lasts until `step` meets `conditions`, which are terms of [`Self::at`].
    pub fn exists(&mut self, step: usize, conditions: &[Term]) -> Result<bool, Stopped> {
        let length = self.length(step);
        let all = self.system.terms.all(conditions.iter().copied());
        self.solver.solve(&self.system.terms, &[length], Some(all))
    }

    /// After [`Self::exists`] said yes: the run's values, of the free variables or of `all`.
    pub fn values(&mut self, last_step: usize, all: bool) -> Result<Choices, Stopped> {
        let read = |step| {
            let variables: Vec<Term> = match all {
                true => self.system.variables().collect(),
                false => free_variables(&self.system, step).collect(),
            };
            let value = |variable| {
                let copy = self.at(step, variable);
                Ok((variable, self.solver.value(&self.system.terms, copy)?))
            };
            variables.into_iter().map(value).collect()
        };
        (0..=last_step).map(read).collect()
    }

    fn length(&mut self, step: usize) -> Term {
        while self.lengths.len() <= step {
            let arrival = self.timeline.arrival(&mut self.system, self.lengths.len());
            let terms = &mut self.system.terms;
            let length = terms.variable("length", Sort::Bool);
            for needed in self.lengths.last().into_iter().chain([&arrival]) {
                let link = terms.implies(length, *needed);
                self.solver.assert(terms, link);
            }
            self.lengths.push(length);
        }
        self.lengths[step]
    }
}
