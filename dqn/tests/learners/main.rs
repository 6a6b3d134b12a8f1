//! The learners, and the tests of learners.

mod bandit;
