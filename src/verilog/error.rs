//! Places in the user's files, and the reasons for which a design is refused.
//!
//! A place always names a file as the user did, never the text that is handed to Yosys.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A position in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub(super) fn error(&self, cause: impl Into<String>) -> Error {
        Error::Source {
            place: self.clone(),
            cause: cause.into(),
        }
    }
}

/// As `file:line`.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line)
    }
}

/// Why a design could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}:{}: {cause}", place.column)]
    Source { place: Place, cause: String },
    /// A fault of the design as a whole, or of the options.
    #[error("{0}")]
    Design(String),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    /// Yosys's own messages, with places in the user's files.
    #[error("Yosys cannot read the design:\n{0}")]
    Yosys(String),
    #[error(
        "Verilog is read through Yosys, and `{}` cannot be started: {cause}. Install Yosys \
         (`apt install yosys`, or `yosys` from conda-forge), or give its path with --yosys",
        program.display()
    )]
    MissingYosys { program: PathBuf, cause: io::Error },
    #[error("time ran out while Yosys was reading the design")]
    Timeout,
    #[error("cannot exchange files with Yosys: {0}")]
    Scratch(#[from] io::Error),
    #[error("Yosys wrote a netlist that cannot be read: {0}")]
    Netlist(#[from] serde_json::Error),
}
