//! Lifting: from one model to a cube of states that all do the same under the same inputs.
//!
//! The model's own justification gives a first cube, and an unsatisfiable core shrinks it.
//! Invariant: the cube and the inputs imply the targets and every visible constraint. Hidden
//! variables count as inputs.
//!
//! Chockler et al., "Incremental Formal Verification of Hardware", FMCAD 2011.

use super::{Abstraction, Cube, State, Transition};
use crate::control::Stopped;
use crate::sat::{Literal, Solver};
use crate::symbolic::Job;

/// Lifting is optional, so a query that turns out hard is abandoned.
const CONFLICT_LIMIT: u64 = 200;

pub(super) struct Lifter<'a> {
    pub abstraction: Abstraction<'a>,
    /// Knows the gates, and neither constraints nor lemmas.
    solver: Solver,
}

impl<'a> Lifter<'a> {
    pub fn new(transition: &Transition, abstraction: Abstraction<'a>, job: &Job) -> Self {
        let solver = Solver::new(transition.encoding.formula.clone(), job.control.clone());
        Self {
            abstraction,
            solver,
        }
    }

    /// The cube that justifies `targets` in `model`, which has just satisfied them.
    pub fn justify(&mut self, model: &mut Solver, targets: &[Literal]) -> Cube {
        let (mut cube, inputs) = self.explain(model, targets);
        self.abstraction.describe(model, &inputs, &mut cube);
        cube
    }

    /// Like [`Self::justify`], but worth a query to widen the cube further.
    pub fn lift(
        &mut self,
        model: &mut Solver,
        targets: &[Literal],
    ) -> Result<State<Box<[Literal]>>, Stopped> {
        let (mut cube, mut inputs) = self.explain(model, targets);
        let mut missed: Vec<Literal> = self.goals(targets).map(|one| !one).collect();
        missed.sort_unstable();
        missed.dedup();
        let assumptions = [&inputs[..], &cube].concat();
        if self
            .solver
            .solve_within(&assumptions, &missed, CONFLICT_LIMIT)?
            == Some(false)
        {
            cube.retain(|&one| self.solver.is_in_core(one));
        }
        self.abstraction.describe(model, &inputs, &mut cube);
        inputs.retain(|one| !one.is_negated());
        Ok(State {
            cube,
            choices: inputs.into(),
        })
    }

    fn goals(&self, targets: &[Literal]) -> impl Iterator<Item = Literal> {
        targets
            .iter()
            .copied()
            .chain(self.abstraction.visible_constraints())
    }

    /// The visible state literals, nearest the goals first, and the inputs that imply the goals.
    fn explain(&self, model: &mut Solver, targets: &[Literal]) -> (Vec<Literal>, Vec<Literal>) {
        let is_visible = |one| self.abstraction.is_visible(one);
        let explanation = model.explain(self.goals(targets), is_visible);
        explanation.into_iter().partition(|&one| is_visible(one))
    }
}
