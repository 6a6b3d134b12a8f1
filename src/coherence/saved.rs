//! A test on disk, with all that is needed to run it again exactly.
//!
//! The protocol is named rather than copied, so a replay after a repair runs the repaired file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::protocol::{PairId, Protocol};
use super::sequence::{Entry, Sequence};
use super::simulator::{Machine, Observer, Run, Turn, follow, simulate};
use super::test::Test;
use crate::output::write_atomically;

/// The version of the format. It also changes when a seed comes to mean another run.
pub const FORMAT_VERSION: u64 = 1;
/// The version of a test that has a [`Direction`].
pub const DIRECTED_VERSION: u64 = 2;

/// A test with its setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedTest {
    pub version: u64,
    /// The name of a built-in protocol, or the path of a file.
    pub protocol: String,
    pub fault: Option<String>,
    pub machine: Machine,
    pub seed: u64,
    pub test: Test,
    /// If there is one, it takes the place of the seed and of the machine's delays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direction: Option<Box<Direction>>,
}

/// What makes a test a directed one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Direction {
    /// The controller, state and event that it was made to meet, unless it was made to fail.
    pub target: Option<[String; 3]>,
    pub schedule: Vec<Turn>,
}

/// Why a saved test cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum SavedTestError {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("not a saved test: {0}")]
    Malformed(serde_json::Error),
    #[error("this is version {0} of the format, but only versions 1 and 2 can be read")]
    Version(u64),
    #[error("{0}")]
    Invalid(String),
}

impl SavedTest {
    pub fn read(path: &Path) -> Result<SavedTest, SavedTestError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let text = std::fs::read_to_string(path)?;
        let text = text.trim_start_matches('\u{feff}');
        let Header { version } = serde_json::from_str(text).map_err(SavedTestError::Malformed)?;
        if ![FORMAT_VERSION, DIRECTED_VERSION].contains(&version) {
            return Err(SavedTestError::Version(version));
        }
        let saved: SavedTest = serde_json::from_str(text).map_err(SavedTestError::Malformed)?;
        saved.test.validate().map_err(SavedTestError::Invalid)?;
        Ok(saved)
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        write_atomically(path, |out| {
            serde_json::to_writer(&mut *out, self)?;
            writeln!(out)
        })
    }

    pub fn run(&self, protocol: &Protocol, observer: &mut impl Observer) -> Run {
        let (machine, test) = (&self.machine, &self.test);
        match &self.direction {
            Some(direction) => follow(protocol, machine, test, &direction.schedule, observer),
            None => simulate(protocol, machine, test, self.seed, observer),
        }
    }

    /// The pair that it was made to meet, if the protocol has that pair.
    pub fn target(&self, protocol: &Protocol) -> Option<PairId> {
        let names = self.direction.as_ref()?.target.as_ref()?;
        (0..protocol.pairs.len()).find(|&pair| *names == protocol.pair_names(pair))
    }

    /// Runs it, and returns the rows that fired: after a failure, only for the lines concerned.
    pub fn replay(&self, protocol: &Protocol) -> (Run, Vec<Entry>) {
        let mut sequence = Sequence::new(protocol);
        sequence.target = self.target(protocol);
        let run = self.run(protocol, &mut sequence);
        if let Some(failure) = &run.failure {
            let is_concerned = |entry: &Entry| failure.variables.contains(&entry.variable);
            sequence.entries.retain(is_concerned);
        }
        (run, sequence.entries)
    }
}
