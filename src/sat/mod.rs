//! SAT solving: our own CDCL core for the many easy questions of IC3 and of equivalence proofs,
//! and CaDiCaL for the few hard ones of unrolling and certificate checking.
//!
//! Reading guide: [`Formula`] is the shared, read-only circuit. A [`Solver`] adds clauses to it
//! and runs the search loop over parts that each keep their own state: `trail`, `clauses`,
//! `domain`, `propagate`, `analysis`, `activity` and `justification`.

mod activity;
mod analysis;
mod cadical;
mod clauses;
mod domain;
mod formula;
mod justification;
mod lists;
mod literal;
mod propagate;
mod solver;
#[cfg(test)]
mod tests;
mod trail;

pub use cadical::Cadical;
pub use formula::{Formula, FormulaBuilder};
pub use lists::Rows;
pub use literal::Literal;
pub use solver::Solver;
