//! The ledger of a campaign: a short record of every test, the total coverage, and the failures.
//!
//! Invariant: the records hold all that a director has heard, so reading them to a new director
//! brings it to the same state without simulating anything. That is how a campaign resumes.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Budget, Coverage, Outcome, PointId, PointSet, Target, Trouble};
use crate::coherence::saved::SavedTest;
use crate::coherence::test::Variable;

/// Everything that has happened.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub operations: u64,
    pub coverage: Coverage,
    /// The points of a user's simulator.
    pub points: Names,
    pub actions: Names,
    pub records: Vec<Record>,
    /// Each point that left the reward, after the number of tests that had run by then.
    pub exclusions: Vec<(usize, PointId)>,
    pub failures: Vec<Failing>,
    pub incidents: Vec<Failing>,
}

/// What a director hears of one test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// Indexes [`Report::actions`].
    pub action: usize,
    pub operations: u64,
    pub points: PointSet,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub racy: Vec<Variable>,
    /// Whether it was added from outside, and not chosen by the director.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_added: bool,
}

/// A test that went wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failing {
    #[serde(flatten)]
    pub finding: Finding,
    pub evidence: Evidence,
}

/// What went wrong in a test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The operations of the campaign up to it. The ledger fills this in.
    pub after_operations: u64,
    pub length: usize,
    pub kind: String,
    pub variables: Vec<Variable>,
    pub description: String,
}

/// What runs a test again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Saved(SavedTest),
    /// The line that the user's simulator was sent.
    Request(String),
}

/// Names, numbered in the order in which they first came.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Names {
    pub list: Vec<String>,
    #[serde(skip)]
    numbers: FxHashMap<String, usize>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        if self.numbers.is_empty() {
            self.numbers = self.list.iter().cloned().zip(0..).collect();
        }
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.list.len());
            self.list.push(name.to_owned());
            self.list.len() - 1
        })
    }
}

impl Report {
    pub fn new(target: &Target) -> Self {
        Report {
            coverage: target.protocol().map_or_default(Coverage::new),
            ..Report::default()
        }
    }

    pub fn has_spent(&self, budget: Budget) -> bool {
        self.records.len() >= budget.tests
            || self.operations >= budget.operations
            || self.failures.len() >= budget.failures
    }

    pub(super) fn record(&mut self, action: &str, outcome: Outcome, is_added: bool) -> &Record {
        self.operations += outcome.operations;
        self.coverage.merge(&outcome.coverage);
        let named = outcome.named.iter().filter_map(|(name, hits)| {
            let point = self.points.number(name);
            self.coverage.add(point, *hits);
            (*hits > 0).then_some(point)
        });
        let points = named.chain(outcome.coverage.met_points()).collect();
        let dated = |mut failing: Box<Failing>| {
            failing.finding.after_operations = self.operations;
            *failing
        };
        match outcome.trouble {
            Some(Trouble::Failure(failing)) => self.failures.push(dated(failing)),
            Some(Trouble::Incident(failing)) => self.incidents.push(dated(failing)),
            Some(Trouble::Unshrunk { .. }) => unreachable!("failures are shrunk first"),
            None => {}
        }
        self.records.push_mut(Record {
            action: self.actions.number(action),
            operations: outcome.operations,
            points,
            racy: outcome.racy,
            is_added,
        })
    }

    /// Whether a stored ledger holds together, and is about this target.
    pub(super) fn is_sound(&self, target: &Target) -> bool {
        let pairs = target.protocol().map(|protocol| protocol.pairs.len());
        let total = pairs.unwrap_or(self.points.list.len());
        let is_known = |record: &Record| {
            record.action < self.actions.list.len() && record.points.iter().all(|one| one < total)
        };
        let add = |sum: u64, record: &Record| sum.checked_add(record.operations);
        let is_runnable = |failing: &Failing| match &failing.evidence {
            Evidence::Saved(saved) => saved.test.validate().is_ok(),
            Evidence::Request(_) => true,
        };
        self.coverage.total() == total
            && self.records.iter().all(is_known)
            && self.records.iter().try_fold(0, add) == Some(self.operations)
            && self.exclusions.iter().all(|&(_, point)| point < total)
            && self.failures.iter().all(is_runnable)
    }
}
