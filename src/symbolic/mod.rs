//! The symbolic engines. Each is one function that works on a [`Job`] until it is done or stopped,
//! and reports [`Finding`]s, never bare verdicts.

mod bmc;
mod ic3;
mod induction;
mod job;
pub mod liveness;
mod rarity;
mod simulation;

pub use bmc::bmc;
pub use ic3::{Ic3Options, ic3};
pub use induction::induction;
pub use job::{Board, Finding, Job, Shared};
pub use simulation::simulation;
