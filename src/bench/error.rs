//! Why a benchmark command cannot go on.
//!
//! Invariant: a contestant's failure is a result, never an error of this type.

use std::io;
use std::path::{Path, PathBuf};

/// Bad input, or a failure of the system around the run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {cause}", path.display())]
    Line {
        path: PathBuf,
        line: usize,
        cause: String,
    },
    #[error("{}: no models to run or score", .0.display())]
    NoModels(PathBuf),
    #[error("contestant `{name}`: {cause}")]
    Contestant { name: String, cause: String },
    #[error("{}: another run is writing here; give each run and each shard its own --out", .0.display())]
    Busy(PathBuf),
    #[error(
        "{}: holds results with {difference}; choose another --out, or discard them with --restart",
        path.display()
    )]
    CannotResume {
        path: PathBuf,
        difference: &'static str,
    },
    #[error("{} and {} hold results with {difference}", first.display(), second.display())]
    CannotCombine {
        first: PathBuf,
        second: PathBuf,
        difference: &'static str,
    },
    #[error("cannot supervise processes: {0}")]
    Supervision(io::Error),
}

impl Error {
    /// For `map_err`: names the file that an input or output error is about.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::File {
            path: path.into(),
            cause,
        }
    }

    /// For `map_err`: names the line, counted from one, that a complaint is about.
    pub(super) fn on_line(path: &Path, line: usize) -> impl Fn(String) -> Self {
        move |cause| Self::Line {
            path: path.into(),
            line,
            cause,
        }
    }
}
