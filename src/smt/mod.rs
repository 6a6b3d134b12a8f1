//! Satisfiability of word-level terms, by Z3, and the unrolling of a system into such terms.
//!
//! Invariant: nothing outside this folder names a Z3 type, and no Z3 term is read back by its
//! operator's kind, which Debian's older library numbers differently. Without the `z3` feature no
//! session starts, and everything else compiles as it is.
//!
//! De Moura and Bjørner, "Z3: An Efficient SMT Solver", TACAS 2008.

#[cfg(not(feature = "z3"))]
#[path = "absent.rs"]
mod backend;
#[cfg(feature = "z3")]
#[path = "z3/mod.rs"]
mod backend;
mod opaque;
mod runs;
mod timeline;

pub use backend::{Session, Solver, session};
pub use opaque::Opaque;
pub use runs::{Choices, Runs, free_variables};
pub use timeline::{Timeline, restrict};

pub const IS_AVAILABLE: bool = cfg!(feature = "z3");
