//! Reads and writes systems as VMT-LIB, BTOR2 and AIGER, and reads DVE.
//!
//! Readers answer any bytes with a system or a located error, and never recurse on the input's
//! depth. `docs/formats.md` gives the semantics and the limits.

mod aiger;
mod btor2;
mod definitions;
mod dve;
mod error;
mod horn;
mod lines;
mod monitors;
mod names;
mod table;
mod vmt;

use std::io::{BufWriter, Write};
use std::path::Path;

pub use dve::Dve;
pub use error::{Cause, Location, ReadError, WriteError};

pub use horn::write_horn;
pub use vmt::Printer;

use crate::System;

/// A file format for systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Vmt,
    Btor2,
    AigerAscii,
    AigerBinary,
    /// Can only be read.
    Dve,
}

impl Format {
    /// The format that a file's extension stands for, in any letter case.
    pub fn of_path(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "vmt" | "smt2" => Some(Format::Vmt),
            "btor" | "btor2" => Some(Format::Btor2),
            "aag" => Some(Format::AigerAscii),
            "aig" => Some(Format::AigerBinary),
            "dve" => Some(Format::Dve),
            _ => None,
        }
    }
}

/// Reads a system from a file, in the format of its extension.
pub fn read_file(path: &Path) -> Result<System, ReadError> {
    let format = Format::of_path(path).ok_or_else(|| unlocated(Cause::UnknownFormat))?;
    read(&contents(path)?, format)
}

/// As [`read_file`], for a caller that will add bad conditions. A VMT file's guards then never become
/// constraints, which keeps the verdicts of its own properties, but hides states with no successor.
pub fn read_file_to_extend(path: &Path) -> Result<System, ReadError> {
    match Format::of_path(path) {
        Some(Format::Vmt) => read_with(&contents(path)?, Format::Vmt, |it| vmt::read(it, true)),
        _ => read_file(path),
    }
}

fn contents(path: &Path) -> Result<Vec<u8>, ReadError> {
    std::fs::read(path).map_err(|error| unlocated(error.into()))
}

fn unlocated(cause: Cause) -> ReadError {
    ReadError {
        location: None,
        cause,
    }
}

/// Reads a system from the contents of a file.
pub fn read(bytes: &[u8], format: Format) -> Result<System, ReadError> {
    read_with(bytes, format, |content| match format {
        Format::Vmt => vmt::read(content, false),
        Format::Btor2 => btor2::read(content),
        Format::AigerAscii | Format::AigerBinary => aiger::read(content),
        Format::Dve => Ok(Dve::parse(content)?.finish(false).lower()),
    })
}

/// Runs a reader on what follows the byte-order mark, and locates its fault.
fn read_with<Model>(
    bytes: &[u8],
    format: Format,
    reader: impl FnOnce(&[u8]) -> error::Parsed<Model>,
) -> Result<Model, ReadError> {
    let content = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    reader(content).map_err(|fault| fault.locate(content, bytes.len() - content.len(), format))
}

/// Writes a system so that every property keeps its verdict.
///
/// What the format cannot express is refused before any byte is written. For AIGER the system must
/// be purely Boolean.
pub fn write(system: &System, format: Format, output: &mut impl Write) -> Result<(), WriteError> {
    let mut output = BufWriter::new(output as &mut dyn Write);
    match format {
        Format::Vmt => vmt::write(system, &mut output)?,
        Format::Btor2 => btor2::write(system, &mut output)?,
        Format::AigerAscii | Format::AigerBinary => aiger::write(system, format, &mut output)?,
        Format::Dve => {
            let feature = "a transition system".into();
            return Err(WriteError::Inexpressible { format, feature });
        }
    }
    Ok(output.flush()?)
}

/// Writes AIGER with exactly the inputs, latches and resets of a system, where [`write()`] would add
/// helpers for the sake of older readers. The system must have the shape of one read from AIGER:
/// Boolean, with a next value for every state, and with no initial conditions or guards.
pub fn write_circuit(
    system: &System,
    format: Format,
    output: &mut dyn Write,
) -> std::io::Result<()> {
    let mut output = BufWriter::new(output);
    aiger::print(system, format == Format::AigerBinary, &mut output)?;
    output.flush()
}

type Output<'sink> = BufWriter<&'sink mut dyn Write>;

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Format::Vmt => "VMT",
            Format::Btor2 => "BTOR2",
            Format::AigerAscii | Format::AigerBinary => "AIGER",
            Format::Dve => "DVE",
        })
    }
}
