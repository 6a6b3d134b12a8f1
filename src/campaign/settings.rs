//! All that decides which tests a campaign runs. How long it runs, and on how many threads, does not.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::directors::{self, Space};
use super::external;
use crate::coherence::simulator::Machine;

/// What to test, and how to choose the tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The name of a built-in protocol, or the path of a file.
    pub protocol: String,
    pub fault: Option<String>,
    /// The user's simulator, in place of ours and its protocol.
    pub simulator: Option<external::Settings>,
    pub machine: Machine,
    pub cores: usize,
    /// A name from [`directors::ALL`].
    pub director: String,
    /// A trained policy, in place of the director's own.
    pub policy: Option<PathBuf>,
    /// Whether a trained director goes on learning.
    pub learn: bool,
    pub space: Space,
    /// How many tests the director chooses before it hears of any; at least one.
    pub batch: usize,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            protocol: "mesi3".to_owned(),
            fault: None,
            simulator: None,
            machine: Machine::default(),
            cores: 8,
            director: directors::DEFAULT.to_owned(),
            policy: None,
            learn: false,
            space: Space::default(),
            batch: 8,
            seed: 0,
        }
    }
}

/// A campaign stops when its totals reach any of these.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub tests: usize,
    pub operations: u64,
    pub failures: usize,
}

impl Budget {
    pub const ENDLESS: Budget = Budget {
        tests: usize::MAX,
        operations: u64::MAX,
        failures: usize::MAX,
    };
}
