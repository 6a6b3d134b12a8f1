//! IC3: one core for plain bits, internal signals, hidden variables and hidden constraints.
//!
//! Reading guide: this file blocks bad states frame by frame. `transition` says what a cube is
//! made of, `frames` holds lemmas and solvers, `obligations` the states still to block, `lift`
//! widens a model to a cube, `witnesses` saves queries, `generalise` shrinks a blocked cube, and `abstraction` decides what
//! is hidden and refines it.
//!
//! Invariant: frame i holds in every state reachable in i steps or fewer. Lemmas never lean on a
//! property, so all properties share the frames, and refinement keeps them.
//!
//! Bradley, "SAT-Based Model Checking without Unrolling", VMCAI 2011; Eén, Mishchenko and Brayton,
//! "Efficient Implementation of Property Directed Reachability", FMCAD 2011.

mod abstraction;
mod frames;
mod generalise;
mod lift;
mod obligations;
mod transition;
mod witnesses;

use super::Job;
use crate::circuit::Run;
use crate::control::Stopped;
use crate::evidence::{Induction, Invariant};
use crate::sat::Literal;
use abstraction::Abstraction;
use frames::Frames;
use generalise::{Effort, Generaliser};
use lift::Lifter;
use obligations::{Obligation, ObligationId, Obligations};
use transition::Transition;

/// A conjunction of literals over the current state, sorted.
type Cube = Vec<Literal>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ic3Options {
    /// Lemmas may mention gates that depend on latches alone.
    pub internal_signals: bool,
    /// State variables are hidden until a spurious trace needs them: IC3VA.
    pub hide_variables: bool,
    /// Constraints are left out of lifting until a spurious trace needs them.
    pub hide_constraints: bool,
}

pub fn ic3(job: &Job, options: Ic3Options) -> Result<(), Stopped> {
    let transition = Transition::new(job.circuit(), &job.open(), options.internal_signals);
    let mut search = Search {
        job,
        frames: Frames::new(&transition, job),
        lifter: Lifter::new(
            &transition,
            Abstraction::new(job, &transition, options),
            job,
        ),
        generaliser: Generaliser::new(&transition, job.seed),
        obligations: Obligations::default(),
        transition: &transition,
        known_invariants: 0,
    };
    search.run()
}

struct Search<'a> {
    job: &'a Job<'a>,
    transition: &'a Transition,
    frames: Frames<'a>,
    lifter: Lifter<'a>,
    generaliser: Generaliser<'a>,
    obligations: Obligations,
    known_invariants: usize,
}

impl Search<'_> {
    fn run(&mut self) -> Result<(), Stopped> {
        loop {
            let top = self.frames.top();
            self.import();
            for property in self.job.open() {
                self.clear_top(property)?;
            }
            if top >= self.job.depth_limit || self.job.open().is_empty() {
                return Ok(());
            }
            self.frames.extend();
            let settled = self.frames.propagate(self.generaliser.ordering())?;
            self.publish(&settled);
            if !settled.is_empty() || self.frames.has_converged() || top < 2 {
                self.conclude()?;
            }
        }
    }

    /// Blocks every state of the top frame that violates `property`, or refutes it.
    fn clear_top(&mut self, property: usize) -> Result<(), Stopped> {
        let top = self.frames.top();
        let bad = self.transition.bad(property);
        loop {
            self.discharge()?;
            if !self.job.board.is_open(property) {
                return Ok(());
            }
            if !self.frames.can_hold(Some(top), bad)? {
                self.job.board.raise_bound(property, top + 1);
                return Ok(());
            }
            let state = self.lifter.lift(self.frames.solver(top), &[bad])?;
            let obligation = self.obligations.add(Obligation::violating(state, property));
            self.obligations.schedule(obligation, top);
        }
    }

    /// Works off the obligations up to the top frame, lowest first.
    fn discharge(&mut self) -> Result<(), Stopped> {
        while let Some((id, frame)) = self.obligations.next(self.frames.top()) {
            self.job.control.checkpoint()?;
            let Obligation {
                state, property, ..
            } = &self.obligations[id];
            let cube = state.cube.clone();
            if !self.job.board.is_open(*property) {
                continue;
            }
            if self.transition.meets_initial(&cube) {
                self.reach_initial(id)?;
            } else if let Some(level) = self.frames.blocking_level(frame, &cube) {
                self.obligations
                    .postpone(id, frame, level.saturating_add(1));
            } else if let Some(core) =
                self.frames
                    .block(frame, &cube, self.generaliser.ordering(), false)?
            {
                self.obligations.count_attempt(id);
                let effort = Effort::after(self.obligations.difficulty(id));
                let level =
                    self.generaliser
                        .learn(&mut self.frames, &self.lifter, frame, core, effort)?;
                self.obligations.postpone(id, frame, level + 1);
            } else {
                self.obligations.count_attempt(id);
                let targets = self.transition.next_of(&cube);
                let state = self.lifter.lift(self.frames.solver(frame - 1), &targets)?;
                let predecessor = self.obligations.add_predecessor(state, id);
                self.obligations.schedule(predecessor, frame - 1);
                self.obligations.schedule(id, frame);
            }
        }
        Ok(())
    }

    /// A chain of obligations has reached an initial state.
    fn reach_initial(&mut self, first: ObligationId) -> Result<(), Stopped> {
        let (circuit, encoding) = (self.job.circuit(), &self.transition.encoding);
        let property = self.obligations[first].property;
        let chain = self.obligations.chain(first);
        let abstraction = &mut self.lifter.abstraction;
        if abstraction.hides_anything() {
            let cubes: Vec<&[Literal]> = chain.map(|state| &state.cube[..]).collect();
            match abstraction.concretise(&cubes, property)? {
                Some(run) => self.job.refute(property, run),
                None => self.obligations = Obligations::default(),
            }
            return Ok(());
        }
        let mut run = Run::default();
        for (step, state) in chain.enumerate() {
            let initial = state.cube.iter().filter(|_| step == 0);
            let leaves = state
                .true_inputs
                .iter()
                .chain(initial)
                .filter(|one| !one.is_negated());
            let nodes = leaves.map(|&one| encoding.signal(one).variable());
            run.push_step(circuit, nodes.filter(|&node| node < circuit.origins.len()));
        }
        self.job.refute(property, run);
        Ok(())
    }

    /// Takes in the invariants shared since the last time, our own included.
    fn import(&mut self) {
        for invariant in self.job.invariants_from(self.known_invariants) {
            self.known_invariants += 1;
            for clause in invariant.iter() {
                if let Some(cube) = self.transition.cube_excluded_by(clause) {
                    self.frames.import(cube);
                }
            }
        }
    }

    fn publish(&mut self, cubes: &[Cube]) {
        let mut invariant = Invariant::default();
        for cube in cubes {
            invariant.push(
                cube.iter()
                    .map(|&one| !self.transition.encoding.signal(one)),
            );
        }
        self.job.share(invariant);
        self.import();
    }

    /// Reports the properties that the invariants alone imply.
    fn conclude(&mut self) -> Result<(), Stopped> {
        let mut proved = Vec::new();
        for property in self.job.open() {
            if !self.frames.can_hold(None, self.transition.bad(property))? {
                proved.push(property);
            }
        }
        self.job
            .prove(proved, self.known_invariants, Induction::default());
        Ok(())
    }
}
