//! What a benchmark run consists of: settings, models and results.
//!
//! Invariant: a run has at most one record for each model and contestant.

use super::Contestant;
use super::suite::Model;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How one contestant ended on one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Safe,
    Unsafe,
    /// It gave up by itself.
    Unknown,
    Timeout,
    /// It went over the memory limit.
    Memout,
    /// It declined the model or its own arguments.
    Refused,
    /// It crashed, reported a fault of its own, or contradicted itself.
    Error,
}

impl Outcome {
    /// Whether this decides the model.
    pub fn is_verdict(self) -> bool {
        matches!(self, Self::Safe | Self::Unsafe)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Unsafe => "unsafe",
            Self::Unknown => "unknown",
            Self::Timeout => "timeout",
            Self::Memout => "memout",
            Self::Refused => "refused",
            Self::Error => "error",
        }
    }
}

/// The result of one contestant on one model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub model: String,
    pub contestant: String,
    pub outcome: Outcome,
    /// Wall time of the whole process.
    pub seconds: f64,
    pub peak_megabytes: f64,
    /// The numeric entries of an engine's `stats`.
    pub stats: BTreeMap<String, serde_json::Number>,
    /// For a refusal or an error: how the process ended, and the end of its standard error.
    pub message: String,
}

/// What one contestant may spend on one model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: f64,
    pub megabytes: Option<u64>,
}

/// Everything that must be the same for two results to belong to one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub contestants: Vec<Contestant>,
    pub limits: Limits,
    /// How many contestants run at once.
    pub parallel: usize,
    pub models: Vec<Model>,
}

impl Settings {
    /// Names the first way in which `other` differs, if it does.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        let mut pairs = self.contestants.iter().zip(&other.contestants);
        if self.limits.seconds != other.limits.seconds {
            Some("a different --timeout")
        } else if self.limits.megabytes != other.limits.megabytes {
            Some("a different --memory")
        } else if self.parallel != other.parallel {
            Some("a different --parallel")
        } else if self.models != other.models {
            Some("a different suite")
        } else if self.contestants == other.contestants {
            None
        } else if self.contestants.len() == other.contestants.len()
            && pairs.all(|(ours, theirs)| ours.name == theirs.name && ours.words == theirs.words)
        {
            Some("a different build of `verify`")
        } else {
            Some("different engines, peers or flags")
        }
    }
}

/// A run, finished or not.
#[derive(Clone, Debug)]
pub struct Run {
    /// What to call the run in a report.
    pub title: String,
    pub settings: Settings,
    /// Keyed by the names of the model and the contestant.
    records: BTreeMap<(String, String), Record>,
}

impl Run {
    /// A run with no results yet.
    pub fn new(title: String, settings: Settings) -> Self {
        Self {
            title,
            settings,
            records: BTreeMap::new(),
        }
    }

    /// Adds a result, and returns the one that it replaces.
    pub fn insert(&mut self, record: Record) -> Option<Record> {
        let key = (record.model.clone(), record.contestant.clone());
        self.records.insert(key, record)
    }

    pub fn record(&self, model: &Model, contestant: &Contestant) -> Option<&Record> {
        self.records
            .get(&(model.name.clone(), contestant.name.clone()))
    }

    /// The results of the run's models, in the order of the suite.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.settings.models.iter().flat_map(move |model| {
            let contestants = self.settings.contestants.iter();
            contestants.filter_map(move |contestant| self.record(model, contestant))
        })
    }
}
