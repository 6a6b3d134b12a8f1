//! A test on disk, with all that is needed to run it again exactly.
//!
//! The protocol is named rather than copied, so a replay after a repair runs the repaired file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::protocol::Protocol;
use super::sequence::{Entry, Sequence};
use super::simulator::{Machine, Run, simulate};
use super::test::Test;
use crate::output::write_atomically;

/// The version of the format. It also changes when a seed comes to mean another run.
pub const FORMAT_VERSION: u64 = 1;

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
}

/// Why a saved test cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum SavedTestError {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("not a saved test: {0}")]
    Malformed(serde_json::Error),
    #[error("this is version {0} of the format, but only version {FORMAT_VERSION} can be read")]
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
        if version != FORMAT_VERSION {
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

    /// Runs it, and returns the rows that fired: after a failure, only for the lines concerned.
    pub fn replay(&self, protocol: &Protocol) -> (Run, Vec<Entry>) {
        let mut sequence = Sequence::new(protocol);
        let run = simulate(
            protocol,
            &self.machine,
            &self.test,
            self.seed,
            &mut sequence,
        );
        if let Some(failure) = &run.failure {
            let is_concerned = |entry: &Entry| failure.variables.contains(&entry.variable);
            sequence.entries.retain(is_concerned);
        }
        (run, sequence.entries)
    }
}
