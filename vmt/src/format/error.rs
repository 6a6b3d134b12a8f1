//! Why a file cannot be read or written, and where.
//!
//! Readers carry only a byte offset; line and column are worked out once, on failure.

use std::fmt;

use super::Format;
use crate::SortError;

/// A file that could not be read.
#[derive(Debug)]
pub struct ReadError {
    /// Absent when the contents were never seen.
    pub location: Option<Location>,
    pub cause: Cause,
}

/// A place in a file. Offsets count bytes from 0; lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Text {
        offset: usize,
        line: usize,
        column: usize,
    },
    Binary {
        offset: usize,
    },
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("unknown format: the name must end in .vmt, .smt2, .btor, .btor2, .aag, .aig or .dve")]
    UnknownFormat,
    #[error("expected {expected}, found {found}")]
    Expected {
        expected: &'static str,
        found: String,
    },
    #[error("unknown {kind} {name}")]
    Unknown { kind: &'static str, name: String },
    #[error("{0} is defined twice")]
    Redefined(String),
    #[error(transparent)]
    Sort(#[from] SortError),
    #[error("expected sort {expected}, found {found}")]
    WrongSort { expected: String, found: String },
    /// Well formed, but against a rule of the format.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("too large: {0}")]
    TooLarge(String),
}

/// A system that could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{format} cannot express {feature}")]
    Inexpressible { format: Format, feature: String },
}

impl Location {
    pub fn offset(self) -> usize {
        match self {
            Location::Text { offset, .. } | Location::Binary { offset } => offset,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Text { line, column, .. } => {
                write!(formatter, "line {line}, column {column}")
            }
            Location::Binary { offset } => write!(formatter, "byte {offset}"),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.location {
            Some(location) => write!(formatter, "{location}: {}", self.cause),
            None => self.cause.fmt(formatter),
        }
    }
}

impl std::error::Error for ReadError {}

/// A cause at a byte offset, boxed to keep the readers' results small.
#[derive(Debug)]
pub(super) struct Fault(Box<(usize, Cause)>);

pub(super) type Parsed<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub(super) fn new(offset: usize, cause: impl Into<Cause>) -> Fault {
        Fault(Box::new((offset, cause.into())))
    }

    /// The full error, for a fault in `content`, which begins `skipped` bytes into its file.
    pub(super) fn locate(self, content: &[u8], skipped: usize, format: Format) -> ReadError {
        let (offset, cause) = *self.0;
        let mut lines = content[..offset].rsplit(|&byte| byte == b'\n');
        let offset = offset + skipped;
        let location = if format == Format::AigerBinary {
            Location::Binary { offset }
        } else {
            let column = 1 + lines.next().map_or(0, |line| text(line).chars().count());
            Location::Text {
                offset,
                line: 1 + lines.count(),
                column,
            }
        };
        ReadError {
            location: Some(location),
            cause,
        }
    }
}

/// A name in a file, as text.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A token as a message shows it: quoted, cut short, and free of control characters.
pub(super) fn excerpt(token: &[u8]) -> String {
    const LONGEST: usize = 60;
    let shown = text(&token[..token.len().min(LONGEST)]).replace(char::is_control, "\u{fffd}");
    format!(
        "`{shown}{}`",
        if token.len() > LONGEST { "..." } else { "" }
    )
}

/// Checks that a term has the sort that its place calls for.
pub(super) fn expect_sort(
    terms: &crate::Terms,
    term: crate::Term,
    expected: crate::Sort,
) -> Result<crate::Term, Cause> {
    if terms.sort(term) == expected {
        return Ok(term);
    }
    let [expected, found] = [expected, terms.sort(term)].map(|sort| terms.describe_sort(sort));
    Err(Cause::WrongSort { expected, found })
}
