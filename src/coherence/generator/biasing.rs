//! Biasing: addresses that make the variables compete for cache sets.
//!
//! The variables fall evenly into exactly `k` sets of the last-level cache, or into as many as there
//! are sets or variables. Each has a line to itself.

use fastrand::Rng;
use itertools::Itertools;

use super::Parameters;
use crate::coherence::test::LINE_BYTES;

/// Addresses stay below this, unless more lines of one set are needed than fit.
const MEMORY_BYTES: u64 = 1 << 27;

fn distinct(count: usize, bound: u64, random: &mut Rng) -> Vec<u64> {
    let draws = std::iter::repeat_with(|| random.u64(..bound));
    draws.unique().take(count).collect()
}

pub(super) fn addresses(parameters: &Parameters, cache_sets: u64, random: &mut Rng) -> Vec<u64> {
    let variables = parameters.variables;
    let sets = parameters.sets.min(variables).min(cache_sets as usize);
    let tag_bound = (MEMORY_BYTES / LINE_BYTES / cache_sets).max(variables as u64);
    let mut addresses = Vec::with_capacity(variables);
    for (position, set) in distinct(sets, cache_sets, random).into_iter().enumerate() {
        let tags = distinct((variables + position) / sets, tag_bound, random);
        addresses.extend(tags.iter().map(|tag| (tag * cache_sets + set) * LINE_BYTES));
    }
    addresses
}
