//! Learners that know no hardware.
