//! BTOR2 (Niemetz, Preiner, Wolf and Biere, "Btor2, BtorMC and Boolector 3.0", CAV 2018).
//!
//! A node of width 1 is a Boolean term, and becomes a one-bit vector only where a word operator or
//! an array needs one.

mod lowering;
mod operators;
mod reader;
mod writer;

pub(super) use reader::read;
pub(super) use writer::write;
