//! Coverage campaigns: a director chooses tests, the simulator runs them, and coverage accumulates.
//!
//! This is the loop of figure 4.2 of the DQN test-generation thesis. A director chooses a batch of
//! fixed size before it hears of any of its results, and each test has its own seed, so a campaign
//! depends on nothing but its settings.

mod coverage;
mod director;
mod report;

use std::ops::ControlFlow;

pub use coverage::Coverage;
pub use director::{Director, Feedback, Random, Space};
pub use report::{ControllerCoverage, FORMAT_VERSION, Report};

use crate::coherence::generator::generate;
use crate::coherence::protocol::Protocol;
use crate::coherence::shrink::shrink;
use crate::coherence::simulator::{Machine, simulate};
use crate::coherence::test::Test;

/// How many tests a director chooses at once.
const BATCH: usize = 8;

/// What to test, and for how long.
pub struct Campaign<'a> {
    pub protocol: &'a Protocol,
    pub machine: &'a Machine,
    pub cores: usize,
    pub tests: usize,
    /// The campaign stops at this many failures.
    pub max_failures: usize,
    pub seed: u64,
}

/// What one test did.
pub struct Outcome {
    /// Its loads, stores and atomics that were performed.
    pub operations: u64,
    pub coverage: Coverage,
    /// If it failed, a shrunk test and its seed.
    pub failing: Option<(Test, u64)>,
}

impl Campaign<'_> {
    /// Runs the tests, and passes on the outcome of each until told to stop.
    pub fn run(
        &self,
        director: &mut dyn Director,
        mut hear: impl FnMut(Outcome) -> ControlFlow<()>,
    ) {
        let cache_sets = self.machine.last_level_sets(self.protocol);
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut failures = 0;
        for start in (0..self.tests).step_by(BATCH) {
            let batch = [(); BATCH].map(|()| director.choose(&mut random));
            for parameters in batch.into_iter().take(self.tests - start) {
                let test = generate(&parameters, self.cores, cache_sets, random.u64(..));
                let outcome = self.execute(test, random.u64(..));
                director.learn(&Feedback {
                    parameters,
                    operations: outcome.operations,
                    coverage: &outcome.coverage,
                });
                failures += usize::from(outcome.failing.is_some());
                if hear(outcome).is_break() || failures == self.max_failures {
                    return;
                }
            }
        }
    }

    fn execute(&self, test: Test, seed: u64) -> Outcome {
        let mut coverage = Coverage::new(self.protocol);
        let run = simulate(self.protocol, self.machine, &test, seed, &mut coverage);
        let shrunk = |kind| shrink(self.protocol, self.machine, test, seed, kind);
        Outcome {
            operations: run.operations,
            coverage,
            failing: run.failure.map(|failure| failure.kind).map(shrunk),
        }
    }
}
