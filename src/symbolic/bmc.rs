//! Bounded model checking on CaDiCaL, one step at a time.
//!
//! Invariant: constraints are asserted only up to the step being asked about, so a violation in a
//! dead end is found, and each trace is a shortest one.
//!
//! Biere et al., "Symbolic Model Checking without BDDs", TACAS 1999.

use super::Job;
use crate::circuit::{Circuit, Elimination, Start, Unrolling};
use crate::control::{Control, Stopped};

/// Easy steps fill memory fast. Past this many nodes, the search asks for ever less time, so that
/// it does not end a run that another engine would finish.
const LARGE_UNROLLING: usize = 1 << 23;
/// A step costs as much as this many nodes, however small the circuit.
const STEP_SIZE: usize = 64;

pub fn bmc(job: &Job) -> Result<(), Stopped> {
    Bounded::new(job).search_to(job.depth_limit)
}

pub(super) fn yield_when_large(circuit: &Circuit, steps: usize, control: &Control) {
    let size = steps * (circuit.graph.node_count() + STEP_SIZE);
    if let Some(doublings) = (size / LARGE_UNROLLING).checked_ilog2() {
        control.set_promise(-2 * (doublings as i8 + 1));
    }
}

pub(super) struct Bounded<'a> {
    job: &'a Job<'a>,
    unrolling: Unrolling<'a>,
    next_step: usize,
}

impl<'a> Bounded<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            unrolling: Unrolling::new(job.circuit(), Start::Initial, &job.control, Elimination::On),
            next_step: 0,
        }
    }

    /// Refutes the open properties that fail by `last_step`, and raises the bounds of the others.
    pub fn search_to(&mut self, last_step: usize) -> Result<(), Stopped> {
        while self.next_step <= last_step {
            let open = self.job.open();
            if open.is_empty() {
                break;
            }
            self.job.control.checkpoint()?;
            self.search_step(self.next_step, open)?;
            self.next_step += 1;
            yield_when_large(self.job.circuit(), self.next_step, &self.job.control);
        }
        Ok(())
    }

    fn search_step(&mut self, step: usize, open: Vec<usize>) -> Result<(), Stopped> {
        let (job, unrolling) = (self.job, &mut self.unrolling);
        let bad = unrolling.extend(step, &job.bad(&open));
        for (property, violated) in open.into_iter().zip(bad) {
            if job.board.is_open(property) && job.board.bound(property) <= step {
                job.count_calls(1);
                if unrolling.prover.solve(&[violated])? {
                    job.refute(property, unrolling.run(step));
                } else {
                    job.board.raise_bound(property, step + 1);
                }
            }
            if job.board.bound(property) > step {
                unrolling.prover.assert_all(&[!violated]);
            }
        }
        Ok(())
    }
}
