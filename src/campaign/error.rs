//! Why a campaign cannot start, go on, or be stored.

use std::io;
use std::path::Path;

use crate::coherence::protocol::LoadError;

/// A mistake in what the user gave, or a file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Protocol(#[from] LoadError),
    #[error("cannot {verb} {path}: {cause}")]
    File {
        verb: &'static str,
        path: String,
        cause: io::Error,
    },
    #[error("{path}: {cause}")]
    Content { path: String, cause: String },
    #[error("{0}")]
    Settings(String),
}

impl Error {
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Error {
        Error::file("read", path)
    }

    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        Error::file("write", path)
    }

    fn file(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| {
            let path = path.display().to_string();
            Error::File { verb, path, cause }
        }
    }

    pub fn content(path: &Path, cause: impl ToString) -> Error {
        Error::Content {
            path: path.display().to_string(),
            cause: cause.to_string(),
        }
    }
}
