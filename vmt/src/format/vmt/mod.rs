//! VMT-LIB (Cimatti, Griggio and Tonetta, "The VMT-LIB language and tools", 2021).
//!
//! Reading has two halves. `commands` and `expressions` parse the script into annotated terms.
//! `assembly` makes a system of them, with `recovery` finding the functions inside its relations.

mod assembly;
mod builtins;
mod cases;
mod commands;
mod diagrams;
mod equations;
mod expressions;
mod lexer;
mod literal;
mod printer;
mod recovery;
mod script;
mod writer;

pub use printer::Printer;
pub(super) use writer::write;

/// A property is named by what follows this prefix in the name of its `define-fun`.
const PROPERTY_PREFIX: &str = ".property.";

pub(super) fn read(bytes: &[u8], keeps_guards: bool) -> super::error::Parsed<crate::System> {
    assembly::assemble(commands::parse(bytes)?, keeps_guards)
}
