//! Benchmark runs and scoring.
//!
//! A [`Race`] runs each [`Contestant`] on each model of a [`suite`], and appends every [`Record`]
//! to the [`store`]. A stored [`Run`] can be merged, narrowed or set against another ([`combine`]),
//! and a [`Scoreboard`] is computed from it.
//!
//! Invariant: the store holds only what was observed. Every judgement, such as "wrong" or a
//! speed-up, is derived from it afresh.

mod answer;
pub mod combine;
mod contestant;
mod error;
mod process;
mod race;
mod run;
mod score;
pub mod store;
pub mod suite;
pub mod table;

pub use contestant::{Contestant, Role, line_up};
pub use error::Error;
pub use race::{Race, Shard};
pub use run::{Limits, Outcome, Record, Run, Settings};
pub use score::{Entry, FLOOR_SECONDS, Judgement, Problem, Row, Score, Scoreboard};
