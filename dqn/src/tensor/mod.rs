//! The tensor step: the only part of the agent that depends on a tensor library.
//!
//! It runs the dueling network (Wang et al., ICML 2016) on given weights, and differentiates its
//! loss. Plain numbers go in and come out, and a size that does not fit the shape is a panic.

mod candle;
#[cfg(feature = "tch")]
mod libtorch;

pub use candle::Candle;
#[cfg(feature = "tch")]
pub use libtorch::Libtorch;

use crate::network::{Shape, Weights};

/// The library that agents and policies use.
#[cfg(not(feature = "tch"))]
pub type Chosen = Candle;
/// The library that agents and policies use.
#[cfg(feature = "tch")]
pub type Chosen = Libtorch;

/// What the network should have answered.
#[derive(Default)]
pub struct Lesson {
    /// By example, then by input.
    pub states: Vec<f32>,
    pub actions: Vec<u32>,
    /// By example, the distribution over the atoms for its action.
    pub targets: Vec<f32>,
    /// By example, its weight in the loss.
    pub importances: Vec<f32>,
}

/// How the network did on a lesson.
pub struct Marks {
    /// By example, the cross-entropy.
    pub losses: Vec<f32>,
    /// Of the mean of the weighted losses.
    pub gradients: Weights,
}

/// A tensor library.
pub trait Step {
    /// By state, action and atom: the value, plus the advantage, less the mean advantage.
    fn logits(shape: &Shape, weights: &Weights, states: &[f32]) -> Vec<f32>;

    fn mark(shape: &Shape, weights: &Weights, lesson: &Lesson) -> Marks;
}
