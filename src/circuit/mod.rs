//! Bit-level circuits: the and-inverter graph, bit-blasting, CNF, and the simplification passes.
//!
//! A signal is a [`Literal`](crate::sat::Literal) whose variable is a node of a [`Graph`]. Each
//! pass only *finds* equalities between signals. [`Stage::merge`] applies them and keeps them as
//! the undo step; leaves keep their origin, so a run needs no undoing at all.

mod arithmetic;
mod blast;
mod classes;
mod constants;
mod correspondence;
mod eliminate;
mod encoding;
mod extension;
mod frame;
mod gates;
mod graph;
mod lower;
mod prover;
mod sequential;
mod simulate;
mod stage;
mod unroll;
mod words;

pub use blast::{Blasted, Layout, blast, cone_of_influence};
pub use constants::{constant_latches, initial_values, ternary_values};
pub use correspondence::{Found, Scope, find_equalities};
pub use encoding::Encoding;
pub use extension::{Extended, Extension, Host};
pub use frame::Frame;
pub use gates::Elimination;
pub use graph::Graph;
pub use lower::lower;
pub use prover::Prover;
pub use sequential::{Circuit, Equality, Latch, Run};
pub use simulate::{Lanes, RandomWalk};
pub use stage::Stage;
pub use unroll::{Start, Unrolling};
pub use words::{Unsupported, Words, bit_count, is_number};
