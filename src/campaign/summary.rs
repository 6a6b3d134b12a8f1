//! The result of a campaign in the form in which it is printed, stored as `campaign.json`, merged
//! and drawn.
//!
//! Invariant: every field that was added after the format's release has a default, so that any file
//! of this version opens.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::store::read_versioned;
use super::{Error, Finding, PointId, Report, Settings, Target};
use crate::coherence::protocol::Protocol;
use crate::coherence::simulator::Machine;
use crate::coherence::test::MAX_CORES;

/// The version of `campaign.json`.
pub const FORMAT_VERSION: u64 = 1;

/// Totals over the tests that have run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub version: u64,
    /// The protocol's name, or the command of the user's simulator.
    pub protocol: String,
    pub fault: Option<String>,
    pub director: String,
    pub cores: usize,
    pub machine: Machine,
    pub seed: u64,
    /// Why it stopped early, other than for failures.
    pub reason: Option<String>,
    pub tests: usize,
    pub operations: u64,
    pub failures: usize,
    pub covered: usize,
    pub total: usize,
    /// The operations and the covered pairs after each test.
    pub curve: Vec<(u64, usize)>,
    pub failing_tests: Vec<FailingTest>,
    /// The tests that a user's simulator did not answer.
    #[serde(default)]
    pub incidents: Vec<FailingTest>,
    /// For a protocol, their pairs in turn are its pairs in order.
    pub controllers: Vec<ControllerCoverage>,
    #[serde(default)]
    pub actions: Vec<ActionTotals>,
    /// The campaigns that were merged into this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

/// A test that went wrong, and where it is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailingTest {
    pub file: String,
    /// The user's simulator, which takes the file as its input. Otherwise `verify replay` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulator: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

/// The coverage of one type of controller.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PairCoverage {
    pub state: String,
    pub event: String,
    pub stall: bool,
    pub hits: u64,
    /// The position in the curve of the first test that met it.
    #[serde(default)]
    pub first: Option<usize>,
    /// A bit for each instance that met it.
    #[serde(default)]
    pub met_by: u64,
}

/// What the tests of one action did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ActionTotals {
    pub name: String,
    pub tests: usize,
    pub operations: u64,
    /// The pairs that they were the first to meet.
    pub gained: usize,
}

/// One of the campaigns in a merged one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub director: String,
    pub cores: usize,
    pub machine: Machine,
    pub seed: u64,
    pub tests: usize,
    pub operations: u64,
    pub covered: usize,
}

impl FailingTest {
    /// The shell command that runs it again.
    pub fn replay_command(&self) -> String {
        let file = shlex::try_quote(&self.file).unwrap_or_default();
        match &self.simulator {
            Some(command) => {
                // No shell ran it, so none may interpret it now.
                let words = shlex::split(command).unwrap_or_default();
                let command = shlex::try_join(words.iter().map(String::as_str));
                format!("{} < {file}", command.unwrap_or_default())
            }
            None if file.starts_with('-') => format!("verify replay -- {file}"),
            None => format!("verify replay {file}"),
        }
    }
}

impl ControllerCoverage {
    pub(super) fn new(name: &str, instances: usize, pairs: Vec<PairCoverage>) -> Self {
        let count = |test: &dyn Fn(&&PairCoverage) -> bool| pairs.iter().filter(test).count();
        ControllerCoverage {
            name: name.to_owned(),
            covered: count(&|pair| pair.hits > 0),
            total: pairs.len(),
            covered_stalls: count(&|pair| pair.hits > 0 && pair.stall),
            total_stalls: count(&|pair| pair.stall),
            instances: (0..instances.min(MAX_CORES))
                .map(|instance| count(&|pair| pair.met_by >> instance & 1 == 1))
                .collect(),
            pairs,
        }
    }
}

impl Summary {
    /// The totals of a ledger. Its failing tests are listed by whoever saves them.
    pub fn new(settings: &Settings, target: &Target, report: &Report) -> Self {
        let named = |name: &String| ActionTotals {
            name: name.clone(),
            ..ActionTotals::default()
        };
        let mut actions: Vec<_> = report.actions.list.iter().map(named).collect();
        let mut firsts = vec![None; report.coverage.total()];
        let (mut operations, mut covered, mut curve) = (0, 0, Vec::new());
        for (position, record) in report.records.iter().enumerate() {
            let action = &mut actions[record.action];
            for point in record.points.iter() {
                if firsts[point].is_none() {
                    firsts[point] = Some(position);
                    action.gained += 1;
                    covered += 1;
                }
            }
            action.tests += 1;
            action.operations += record.operations;
            operations += record.operations;
            curve.push((operations, covered));
        }
        let pair = |point: PointId, [_, state, event]: [&str; 3], stall| PairCoverage {
            state: state.to_owned(),
            event: event.to_owned(),
            stall,
            hits: report.coverage.hits(point),
            first: firsts[point],
            met_by: report.coverage.instances(point),
        };
        let (protocol, controllers) = match target {
            Target::Protocol(protocol) => {
                (&*protocol.name, of_protocol(protocol, settings.cores, pair))
            }
            Target::External(external) => (external.command(), of_names(&report.points.list, pair)),
        };
        Summary {
            version: FORMAT_VERSION,
            protocol: protocol.to_owned(),
            fault: settings.fault.clone(),
            director: settings.director.clone(),
            cores: settings.cores,
            machine: settings.machine.clone(),
            seed: settings.seed,
            tests: curve.len(),
            operations,
            failures: report.failures.len(),
            covered,
            total: firsts.len(),
            curve,
            controllers,
            actions,
            ..Summary::default()
        }
    }

    pub fn read(path: &Path) -> Result<Summary, Error> {
        read_versioned(path, "campaign", FORMAT_VERSION)
    }
}

fn of_protocol(
    protocol: &Protocol,
    cores: usize,
    pair: impl Fn(PointId, [&str; 3], bool) -> PairCoverage,
) -> Vec<ControllerCoverage> {
    let controllers = protocol.controllers.iter().zip(0..=u8::MAX);
    let controllers = controllers.map(|(controller, id)| {
        let own = protocol.pairs.iter().positions(|one| one.controller == id);
        let pairs = own.map(|one| pair(one, protocol.pair_names(one), protocol.pairs[one].stalls));
        let instances = controller.instances(cores);
        ControllerCoverage::new(&controller.name, instances, pairs.collect())
    });
    controllers.collect()
}

/// A name of three parts, as in `L1.M.Load`, is a controller, a state and an event.
fn of_names(
    names: &[String],
    pair: impl Fn(PointId, [&str; 3], bool) -> PairCoverage,
) -> Vec<ControllerCoverage> {
    let points = names.iter().enumerate().map(|(point, name)| {
        let parts = name.split('.').collect_array();
        let parts = parts.filter(|parts: &[&str; 3]| !parts.contains(&""));
        (point, parts.unwrap_or(["other", name, ""]))
    });
    let owners = points.clone().map(|(_, [owner, ..])| owner).unique();
    let controllers = owners.map(|owner| {
        let own = points.clone().filter(|(_, parts)| parts[0] == owner);
        let pairs = own.map(|(point, parts)| pair(point, parts, false));
        ControllerCoverage::new(owner, 1, pairs.collect())
    });
    controllers.collect()
}
