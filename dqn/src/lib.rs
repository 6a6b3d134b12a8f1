//! Learners that know no hardware: a Rainbow agent, five bandits, and metamorphic tests of both.
//!
//! Everything here depends on nothing but its seed and its input.

mod adam;
pub mod bandit;
pub mod metamorphic;
pub mod network;
pub mod policy;
pub mod rainbow;
mod replay;
pub mod statistics;
pub mod tensor;
