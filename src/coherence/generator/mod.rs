//! The constrained random test generator that directors steer: chaining picks the operations, and
//! biasing their addresses (Andrade, Graf and dos Santos, "Chaining and biasing", TCAD 2019).
//!
//! A test depends on nothing but the parameters and the seed, and has exactly `n` operations.

mod biasing;
mod chaining;
pub mod export;

use serde::{Deserialize, Serialize};

use super::test::Test;

/// What a director chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameters {
    /// `n`: the operations of all threads together, fences included.
    pub operations: usize,
    /// `s`: the shared variables; at least one.
    pub variables: usize,
    /// `k`: how many sets of the last-level cache they compete for; at least one.
    pub sets: usize,
    /// The shares of `n` for the four categories of chain: one thread on one variable; two threads
    /// on one variable; a ring of conflicts; and such a ring that begins with an observed store.
    pub mix: [u8; 4],
    /// The share of stores among the accesses that may be of either kind.
    pub store_percent: u8,
    /// The share of atomics among the stores.
    pub atomic_percent: u8,
}

impl Parameters {
    /// The given `n`, `s` and `k`, with rings only, as many loads as stores, and a few atomics.
    pub fn new(operations: usize, variables: usize, sets: usize) -> Self {
        Parameters {
            operations,
            variables,
            sets,
            mix: [0, 0, 1, 1],
            store_percent: 50,
            atomic_percent: 5,
        }
    }
}

/// A test for this many cores, whose last-level cache has `cache_sets` sets.
pub fn generate(parameters: &Parameters, cores: usize, cache_sets: u32, seed: u64) -> Test {
    let mut random = fastrand::Rng::with_seed(seed);
    Test {
        addresses: biasing::addresses(parameters, cache_sets.into(), &mut random),
        threads: chaining::threads(parameters, cores, random),
    }
}
