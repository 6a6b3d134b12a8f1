//! The learners, and the tests of learners.

mod bandit;
mod metamorphic;
mod rainbow;
mod tensor;
