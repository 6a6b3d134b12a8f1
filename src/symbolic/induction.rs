//! k-induction, strengthened by the invariants that other engines share.
//!
//! Invariant: two steps are made to differ only after a model has shown them equal. The base case
//! is run when the step case succeeds, for whatever depths no other engine has covered by then.
//!
//! Eén and Sörensson, "Temporal Induction by Incremental SAT Solving", BMC 2003.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Job;
use super::bmc::Bounded;
use crate::circuit::{Elimination, Start, Unrolling};
use crate::control::Stopped;
use crate::evidence::{Induction, Invariant};
use crate::sat::Literal;

const HOPEFUL_DEPTH: usize = 32;

pub fn induction(job: &Job) -> Result<(), Stopped> {
    let mut base = Bounded::new(job);
    let mut step = StepCase {
        job,
        unrolling: Unrolling::new(
            job.circuit(),
            Start::Anywhere,
            &job.control,
            Elimination::On,
        ),
        state: job.circuit().state(job.open()),
        invariants: Vec::new(),
        induction: Induction::default(),
    };
    for depth in 0..=job.depth_limit.saturating_add(1) {
        let open = job.open();
        if open.is_empty() {
            break;
        }
        step.deepen(depth, &open);
        // Deep induction seldom succeeds: the share halves with each further `HOPEFUL_DEPTH` steps.
        let promise = -((depth / HOPEFUL_DEPTH).min(4) as i8);
        job.control.set_promise(promise);
        for property in open {
            if !step.holds(property)? {
                continue;
            }
            if job.board.bound(property) < depth {
                // The base case is sure to settle the property, one way or the other.
                job.control.set_promise(2);
                base.search_to(depth - 1)?;
                job.control.set_promise(promise);
            }
            if job.board.bound(property) >= depth {
                job.prove(
                    vec![property],
                    step.invariants.len(),
                    step.induction.clone(),
                );
            }
        }
    }
    Ok(())
}

struct StepCase<'a> {
    job: &'a Job<'a>,
    unrolling: Unrolling<'a>,
    state: Vec<Literal>,
    invariants: Vec<Arc<Invariant>>,
    induction: Induction,
}

impl StepCase<'_> {
    fn deepen(&mut self, depth: usize, open: &[usize]) {
        self.induction.depth = depth;
        self.unrolling.extend(depth, &self.job.bad(open));
        let known = self.invariants.len();
        self.invariants.extend(self.job.invariants_from(known));
        for (position, invariant) in self.invariants.iter().enumerate() {
            let first_step = if position < known { depth } else { 0 };
            (first_step..=depth).for_each(|step| self.unrolling.assume(step, invariant));
        }
    }

    fn holds(&mut self, property: usize) -> Result<bool, Stopped> {
        let (depth, bad) = (self.induction.depth, self.job.circuit().bad[property]);
        let mut assumptions: Vec<Literal> = (0..depth)
            .map(|step| !self.unrolling.at(step, bad))
            .collect();
        if self.job.properties.len() == 1 {
            self.unrolling
                .prover
                .assert_all(&std::mem::take(&mut assumptions));
        }
        assumptions.push(self.unrolling.at(depth, bad));
        loop {
            self.job.count_calls(1);
            if !self.unrolling.prover.solve(&assumptions)? {
                return Ok(true);
            }
            let repeats = self.repeated_states();
            if repeats.is_empty() {
                return Ok(false);
            }
            for steps in repeats {
                self.unrolling.make_distinct(steps, &self.state);
                self.induction.distinct.push(steps);
            }
        }
    }

    /// The pairs of steps at which the solver's model is in the same state.
    fn repeated_states(&mut self) -> Vec<[usize; 2]> {
        let states = self.unrolling.states(self.induction.depth, &self.state);
        let mut last_seen = FxHashMap::default();
        let steps = states.into_iter().enumerate();
        steps
            .filter_map(|(step, state)| Some([last_seen.insert(state, step)?, step]))
            .collect()
    }
}
