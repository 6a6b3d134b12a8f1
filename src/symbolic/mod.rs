//! The symbolic engines. Each is one function that works on a [`Job`] until it is done or stopped,
//! and reports [`Finding`]s, never bare verdicts.

mod bmc;
mod diagrams;
mod ic3;
mod induction;
mod job;
pub mod liveness;
mod precision;
mod rarity;
mod simulation;
mod spurious;
pub mod word;

pub use bmc::bmc;
pub use diagrams::{reachability, suits_diagrams};
pub use ic3::{Ic3Options, ic3, ic3pa};
pub use induction::induction;
pub use job::{Board, Finding, Job, Shared};
pub use precision::{first_precision, gates_saved};
pub use simulation::simulation;
pub use spurious::{Diagnosis, diagnose};
