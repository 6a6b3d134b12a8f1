//! Cache coherence: protocols as tables, and the ways to test and to prove them.
//!
//! A [`protocol`] has one meaning, in [`semantics`]. The [`simulator`] runs it on tests from the
//! [`generator`] for up to 64 cores, and the [`encoding`] turns a small configuration of it into
//! guarded commands for the model checkers. A [`slice`] follows one line of it, for searches from any
//! state and proofs for any number of cores. [`consistency`] judges what the cores saw.

pub mod consistency;
pub mod encoding;
pub mod exhaustive;
pub mod generator;
pub mod node;
pub mod protocol;
pub mod saved;
pub mod semantics;
pub mod sequence;
pub mod shrink;
pub mod simulator;
pub mod slice;
pub mod test;
mod text;

pub use text::TextError;
