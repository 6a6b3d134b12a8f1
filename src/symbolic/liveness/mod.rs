//! The symbolic engines for liveness. Each looks at a circuit whose `bad` signals are conditions,
//! and asks whether some infinite run meets them all infinitely often.
//!
//! Reading guide: `bounded` and `walk` only look for lassos. `settle` finds facts about the tail of
//! every fair run. `counting`, `looping` and `regions` start from those facts, and put safety
//! questions to IC3. `diagrams` computes sets of states outright. `path` picks the lasso out of any run that holds one.
//!
//! Invariant: an engine answers with a lasso or an [`Argument`], never with a bare verdict.

mod bounded;
mod counting;
mod diagrams;
mod looping;
mod path;
mod regions;
mod settle;
mod walk;

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use super::{Board, Finding, Ic3Options, Job, Shared, ic3};
use crate::circuit::{Circuit, Layout, Run, Stage};
use crate::control::{Control, Stopped};
use crate::evidence::Certificate;
use crate::evidence::liveness::{Argument, Fact, Monitor, Safety};
pub use bounded::lasso_bmc;
pub use counting::k_liveness;
pub use diagrams::fair_cycles;
pub use looping::liveness_to_safety;
pub use regions::rlive;
pub use settle::settle;
pub use walk::lasso_walk;

/// A run whose steps from `loop_start` on can repeat for ever.
pub struct Lasso {
    pub run: Run,
    pub loop_start: usize,
}

pub enum Answer {
    Lasso(Lasso),
    Proof(Argument),
}

/// What an engine returns: no answer if it has reached the depth limit.
pub type Reply = Result<Option<Answer>, Stopped>;

pub struct Quest<'a> {
    pub circuit: &'a Circuit,
    pub facts: &'a [Fact],
    /// Has one property.
    pub board: &'a Board,
    /// The last step to look at.
    pub depth_limit: usize,
    pub seed: u64,
    pub control: &'a Control,
}

impl Quest<'_> {
    fn count_calls(&self, calls: u64) {
        self.board.solver_calls.fetch_add(calls, Relaxed);
    }

    /// Runs IC3 on the properties of `circuit` one after the other, with one set of frames, until
    /// `hear` makes a result of a finding.
    fn ask<T>(
        &self,
        circuit: Circuit,
        options: Ic3Options,
        hear: impl FnMut(Finding) -> Option<T>,
    ) -> Result<Option<T>, Stopped> {
        let count = circuit.bad.len();
        let (board, state) = (Board::in_order(count), RefCell::new((hear, None)));
        let report = |finding| {
            let (hear, result) = &mut *state.borrow_mut();
            *result = hear(finding);
            if result.is_some() {
                (0..count).for_each(|property| _ = board.claim(property));
            }
        };
        let job = Job {
            shared: &Shared::new(Stage::first(circuit)),
            layout: &Layout::default(),
            board: &board,
            properties: (0..count).collect(),
            depth_limit: self.depth_limit,
            seed: self.seed,
            control: self.control.clone(),
            report: &report,
        };
        let ending = ic3(&job, options);
        self.count_calls(board.solver_calls.load(Relaxed));
        ending.map(|()| state.borrow_mut().1.take())
    }
}

fn proof(facts: &[Fact], monitor: Monitor, property: usize, certificate: Certificate) -> Answer {
    Answer::Proof(Argument {
        facts: facts.to_vec(),
        safety: Some(Safety {
            monitor,
            property,
            invariants: certificate.invariants,
            induction: certificate.induction,
        }),
    })
}
