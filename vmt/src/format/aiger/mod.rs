//! AIGER 1.9 (Biere, Heljanko and Wieringa, "AIGER 1.9 and beyond", 2011), ASCII and binary, with
//! any literal allowed as a reset value.
//!
//! A literal is twice its variable, plus one if it is negated; variable 0 is false. In a file with
//! neither bad nor justice properties, the outputs are the bad properties.

mod circuit;
mod parser;
mod reader;
mod writer;

pub(super) use reader::read;
pub(super) use writer::{print, write};
