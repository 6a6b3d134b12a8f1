//! Lifting: from one model to a cube of states that all do the same under the same inputs.
//!
//! The model's own justification gives a first cube, and unsatisfiable cores shrink it.
//! Invariant: the cube and the inputs imply the targets and every visible constraint. Hidden
//! variables count as inputs.
//!
//! Chockler et al., "Incremental Formal Verification of Hardware", FMCAD 2011.

use super::{Abstraction, Cube, Transition};
use crate::control::Stopped;
use crate::sat::{Literal, Solver};
use crate::symbolic::Job;

/// Lifting is optional, so a query that turns out hard is abandoned.
const CONFLICT_LIMIT: u64 = 200;

pub(super) struct State {
    pub cube: Cube,
    /// The other inputs are false.
    pub true_inputs: Box<[Literal]>,
}

pub(super) struct Lifter<'a> {
    transition: &'a Transition,
    pub abstraction: Abstraction<'a>,
    /// Knows the gates, and neither constraints nor lemmas.
    solver: Solver,
}

impl<'a> Lifter<'a> {
    pub fn new(transition: &'a Transition, abstraction: Abstraction<'a>, job: &Job) -> Self {
        let solver = Solver::new(transition.encoding.formula.clone(), job.control.clone());
        Self {
            transition,
            abstraction,
            solver,
        }
    }

    /// Lifts `model`, which has just found a step into `cube`.
    pub fn lift_predecessor(
        &mut self,
        model: &mut Solver,
        cube: &[Literal],
    ) -> Result<State, Stopped> {
        let targets: Vec<Literal> = cube.iter().map(|&one| self.transition.next(one)).collect();
        self.lift(model, &targets)
    }

    /// Lifts `model`, which has just satisfied `targets`.
    pub fn lift(&mut self, model: &mut Solver, targets: &[Literal]) -> Result<State, Stopped> {
        let abstraction = &self.abstraction;
        let goals = targets
            .iter()
            .copied()
            .chain(abstraction.visible_constraints());
        let mut missed: Vec<Literal> = goals.clone().map(|one| !one).collect();
        missed.sort_unstable();
        missed.dedup();
        let explanation = model.explain(goals, |one| abstraction.is_visible(one));
        let (mut cube, mut inputs): (Cube, Vec<Literal>) = explanation
            .into_iter()
            .partition(|&one| abstraction.is_visible(one));
        let formula = &self.transition.encoding.formula;
        if crate::knob!("ALLIN", 1) == 1 {
            let is_input = |one: &&Literal| {
                formula.is_leaf(one.variable())
                    && !abstraction.is_visible(**one)
                    && !one.is_constant()
                    && one.variable() + 1 < formula.variable_count()
            };
            inputs = model.assigned().iter().filter(is_input).copied().collect();
        }
        for _ in 0..crate::knob!("LIFT", 2) {
            let assumptions = [&inputs[..], &cube].concat();
            if cube.is_empty()
                || self
                    .solver
                    .solve_within(&assumptions, &missed, CONFLICT_LIMIT)?
                    != Some(false)
            {
                break;
            }
            let before = cube.len();
            cube.retain(|&one| self.solver.is_in_core(one));
            if cube.len() == before && crate::knob!("LIFTSTOP", 0) == 1 {
                break;
            }
            cube.reverse();
        }
        cube.sort_unstable();
        inputs.retain(|one| !one.is_negated());
        Ok(State {
            cube,
            true_inputs: inputs.into(),
        })
    }
}
