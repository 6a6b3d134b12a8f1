//! The result of a campaign so far, in the form in which it is printed and stored.

use serde::Serialize;

use super::{Coverage, Outcome};
use crate::coherence::protocol::{PairId, Protocol};

/// The version of a stored campaign.
pub const FORMAT_VERSION: u64 = 1;

/// Totals over the tests that have run.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub tests: usize,
    pub operations: u64,
    pub failures: usize,
    pub covered: usize,
    pub total: usize,
    /// The operations and the covered pairs after each test.
    pub curve: Vec<(u64, usize)>,
    #[serde(skip)]
    pub coverage: Coverage,
}

/// The coverage of one type of controller.
#[derive(Clone, Debug, Serialize)]
pub struct ControllerCoverage {
    pub name: String,
    pub covered: usize,
    pub total: usize,
    /// How many of `covered` are stalls.
    pub covered_stalls: usize,
    /// How many of `total` are stalls.
    pub total_stalls: usize,
    /// The pairs that each instance has covered.
    pub instances: Vec<usize>,
    pub pairs: Vec<PairCoverage>,
}

/// How often a pair was met.
#[derive(Clone, Debug, Serialize)]
pub struct PairCoverage {
    pub state: String,
    pub event: String,
    pub stall: bool,
    pub hits: u64,
}

impl Report {
    pub fn new(protocol: &Protocol) -> Self {
        Report {
            tests: 0,
            operations: 0,
            failures: 0,
            covered: 0,
            total: protocol.pairs.len(),
            curve: Vec::new(),
            coverage: Coverage::new(protocol),
        }
    }

    pub fn record(&mut self, outcome: &Outcome) {
        self.tests += 1;
        self.operations += outcome.operations;
        self.failures += usize::from(outcome.failing.is_some());
        self.coverage.merge(&outcome.coverage);
        self.covered = self.coverage.covered();
        self.curve.push((self.operations, self.covered));
    }

    /// The coverage of each type of controller, and of its instances.
    pub fn controllers(&self, protocol: &Protocol, cores: usize) -> Vec<ControllerCoverage> {
        let controllers = protocol
            .controllers
            .iter()
            .zip(0..)
            .map(|(controller, id)| {
                let is_own = |&pair: &PairId| protocol.pairs[pair].controller == id;
                let own: Vec<PairId> = (0..protocol.pairs.len()).filter(is_own).collect();
                let count =
                    |test: &dyn Fn(PairId) -> bool| own.iter().filter(|&&one| test(one)).count();
                let is_covered = |pair| self.coverage.hits(pair) > 0;
                let stalls = |pair: PairId| protocol.pairs[pair].stalls;
                let pairs = own.iter().map(|&pair| {
                    let [_, state, event] = protocol.pair_names(pair).map(str::to_owned);
                    PairCoverage {
                        state,
                        event,
                        stall: stalls(pair),
                        hits: self.coverage.hits(pair),
                    }
                });
                ControllerCoverage {
                    name: controller.name.clone(),
                    covered: count(&is_covered),
                    total: own.len(),
                    covered_stalls: count(&|pair| is_covered(pair) && stalls(pair)),
                    total_stalls: count(&stalls),
                    instances: (0..controller.instances(cores))
                        .map(|instance| count(&|pair| self.coverage.is_met_by(pair, instance)))
                        .collect(),
                    pairs: pairs.collect(),
                }
            });
        controllers.collect()
    }
}
