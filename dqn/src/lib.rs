//! Learners that know no hardware.

pub mod bandit;
pub mod statistics;
