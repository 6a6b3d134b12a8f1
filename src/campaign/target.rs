//! What runs the tests: our simulator on a protocol, or the user's own.
//!
//! Invariant: every test starts from reset, so tests can run in any order and on any thread.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::external::External;
use super::races::{Overwrites, Predecessors};
use super::{Coverage, Error, Failing, Plan, Progress, Settings};
use crate::coherence::protocol::Protocol;
use crate::coherence::simulator::{FailureKind, simulate};
use crate::coherence::test::Variable;

/// The design under test.
pub enum Target {
    Protocol(Protocol),
    External(External),
}

/// What one test did.
#[derive(Default)]
pub struct Outcome {
    /// Its loads, stores and atomics that were performed.
    pub operations: u64,
    /// Over the pairs of a protocol.
    pub coverage: Coverage,
    /// From a user's simulator: each point that it named, with its hits.
    pub named: Vec<(String, u64)>,
    /// After several executions, the variables that were raced for.
    pub racy: Vec<Variable>,
    pub trouble: Option<Trouble>,
}

/// How a test went wrong.
pub enum Trouble {
    /// Our simulator failed under this seed. The test has not been shrunk yet.
    Unshrunk { kind: FailureKind, seed: u64 },
    /// The design failed.
    Failure(Box<Failing>),
    /// The user's simulator gave no usable answer, so nothing is known of the design.
    Incident(Box<Failing>),
}

impl Target {
    /// Loads the protocol, or prepares the simulator, that the settings name.
    pub fn open(settings: &Settings) -> Result<Target, Error> {
        if let Some(simulator) = &settings.simulator {
            return External::new(simulator).map(Target::External);
        }
        let protocol = Protocol::load(&settings.protocol, settings.fault.as_deref())?;
        let suitable = settings.machine.validate(&protocol);
        suitable.map_err(Error::Settings)?;
        Ok(Target::Protocol(protocol))
    }

    pub fn protocol(&self) -> Option<&Protocol> {
        match self {
            Target::Protocol(protocol) => Some(protocol),
            Target::External(_) => None,
        }
    }

    /// Changes when the protocol does.
    pub fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(format!("{:?}", self.protocol()))
    }

    pub(super) fn progress(&self) -> Progress {
        self.protocol().map_or_default(Progress::new)
    }

    /// Ends every process of the user's simulator. No test can run after this.
    pub fn shut_down(&self) {
        if let Target::External(external) = self {
            external.shut_down();
        }
    }

    /// Runs every execution of a test, up to the first that goes wrong.
    pub fn run(&self, settings: &Settings, plan: &Plan) -> Outcome {
        match self {
            Target::Protocol(protocol) => run_protocol(protocol, settings, plan),
            Target::External(external) => external.run(settings, plan),
        }
    }
}

fn run_protocol(protocol: &Protocol, settings: &Settings, plan: &Plan) -> Outcome {
    let machine = plan.machine(&settings.machine);
    let test = plan.test(settings.cores, machine.last_level_sets(protocol));
    let mut outcome = Outcome {
        coverage: Coverage::new(protocol),
        ..Outcome::default()
    };
    let mut predecessors = (plan.choice.executions > 1).then(|| Predecessors::new(&test));
    for seed in plan.seeds() {
        let run = match &mut predecessors {
            None => simulate(protocol, &machine, &test, seed, &mut outcome.coverage),
            Some(predecessors) => {
                let mut observer = Overwrites::new(&test, &mut outcome.coverage, predecessors);
                let run = simulate(protocol, &machine, &test, seed, &mut observer);
                predecessors.add_reads(&test, &run.values);
                run
            }
        };
        outcome.operations += run.operations;
        if let Some(kind) = run.failure.map(|failure| failure.kind) {
            outcome.trouble = Some(Trouble::Unshrunk { kind, seed });
            break;
        }
    }
    outcome.racy = predecessors.map_or_else(Vec::new, |found| found.racy_variables(&test));
    outcome
}
