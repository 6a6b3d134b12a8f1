//! One solver for each frame.
//!
//! Invariant: a solver has caught up with the lemmas of its frame before it answers.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

use super::Transition;
use super::witnesses::Witnesses;
use crate::control::Stopped;
use crate::sat::{Literal, Solver};
use crate::symbolic::Job;
use crate::symbolic::ic3::{FOREVER, Lemmas};

/// Solver calls are counted on the board this many at a time.
const CALL_BATCH: u64 = 256;

pub(super) struct Frame {
    pub solver: Solver,
    pub witnesses: Witnesses,
    /// How much of the log the solver has seen.
    seen: usize,
}

pub(super) struct Solvers<'a> {
    transition: &'a Transition,
    job: &'a Job<'a>,
    /// Frame 0 is the initial states.
    frames: Vec<Frame>,
    forever: Frame,
    uncounted_calls: u64,
}

fn add_units(solver: &mut Solver, units: &[Literal]) {
    units.iter().for_each(|&one| solver.add_clause(&[one]));
}

impl<'a> Solvers<'a> {
    pub fn new(transition: &'a Transition, job: &'a Job) -> Self {
        let mut solver = Solver::new(transition.encoding.formula.clone(), job.control.clone());
        add_units(&mut solver, &transition.constraints);
        Self {
            transition,
            job,
            frames: Vec::new(),
            forever: Frame {
                solver,
                witnesses: Witnesses::new(transition),
                seen: 0,
            },
            uncounted_calls: 0,
        }
    }

    pub fn add_frame(&mut self, lemmas: &Lemmas) {
        let mut solver = self.current(lemmas, FOREVER).solver.clone();
        if self.frames.is_empty() {
            add_units(&mut solver, &self.transition.initial);
        }
        self.frames.push(Frame {
            solver,
            witnesses: Witnesses::new(self.transition),
            seen: lemmas.log_length(),
        });
    }

    /// As it was after its last query.
    pub fn frame(&mut self, level: usize) -> &mut Frame {
        self.frames.get_mut(level).unwrap_or(&mut self.forever)
    }

    pub fn solve(
        &mut self,
        lemmas: &Lemmas,
        level: usize,
        assumptions: &[Literal],
        clause: &[Literal],
    ) -> Result<bool, Stopped> {
        self.uncounted_calls += 1;
        if self.uncounted_calls == CALL_BATCH {
            self.count_calls();
        }
        let (transition, frame) = (self.transition, self.current(lemmas, level));
        let is_satisfiable = frame.solver.solve(assumptions, clause)?;
        if is_satisfiable {
            frame.witnesses.record(transition, &frame.solver);
        }
        Ok(is_satisfiable)
    }

    pub fn count_calls(&mut self) {
        (self.job).count_calls(std::mem::take(&mut self.uncounted_calls));
    }

    /// Gives a solver the lemmas that it lacks, and rids it of subsumed ones once they abound.
    pub fn current(&mut self, lemmas: &Lemmas, level: usize) -> &mut Frame {
        let (transition, frame) = (self.transition, self.frame(level));
        let seen = std::mem::replace(&mut frame.seen, lemmas.log_length());
        if seen == frame.seen || level == 0 {
            return frame;
        }
        let live = lemmas.count(level) + transition.constraints.len();
        let starts_over =
            frame.solver.added_count() > live + live / 2 + transition.variable_count() / 64 + 32;
        if starts_over {
            frame.solver.drop_added_clauses();
            add_units(&mut frame.solver, &transition.constraints);
        }
        let mut clause = Vec::new();
        let exclude = |cube: &[Literal]| {
            clause.clear();
            clause.extend(cube.iter().map(|&one| !one));
            frame.solver.add_clause(&clause);
            frame.witnesses.exclude(transition, cube);
        };
        if starts_over {
            let all = lemmas.of_frame(level);
            all.map(|(cube, _)| cube).for_each(exclude);
        } else {
            let new = (lemmas.since(seen)).filter(|(_, levels)| levels.contains(&level));
            new.map(|(cube, _)| cube).for_each(exclude);
        }
        frame
    }
}
