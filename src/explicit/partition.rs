//! Which rank owns a state.
//!
//! The ranks lie side by side on a line. Each component of the automaton gets a stretch of it, and a
//! hash of the model's state picks a point in that stretch. Under the partition by hash every stretch
//! is the whole line. Under Hash-on-SCC the stretches are disjoint and as long as the components'
//! weights, so a rank that two of them meet in serves both. The owner depends on the state's words,
//! never on its key, which differs from rank to rank. (Kobayashi, Miwa and Ueda, "Tuning technique of
//! the parallel LTL model checking with profiling".)

use super::space::Space;
use super::store::{hash, scale};

/// The bits of a position on the line that tell apart the points within one rank.
const FRACTION_BITS: u32 = 16;

pub(super) struct Partition {
    /// By location, where its stretch starts and how long it is.
    stretches: Vec<(usize, usize)>,
}

impl Partition {
    /// `weights` is by component. One of weight zero is spread over all ranks, since that a sample
    /// missed it does not make it small.
    pub fn new(space: &Space, ranks: usize, weights: Option<&[u64]>) -> Partition {
        let line = ranks << FRACTION_BITS;
        let sum = |weights: &[u64]| weights.iter().copied().map(u128::from).sum::<u128>();
        let stretch = |component: usize| match weights {
            Some(weights) if weights[component] > 0 => {
                let [start, end] = [component, component + 1]
                    .map(|count| (sum(&weights[..count]) * line as u128 / sum(weights)) as usize);
                (start, end - start)
            }
            _ => (0, line),
        };
        let locations = space.locations.iter();
        Partition {
            stretches: locations.map(|it| stretch(it.component)).collect(),
        }
    }

    #[inline]
    pub fn owner(&self, words: &[u64], location: usize) -> usize {
        // The extra mixing keeps a rank's states evenly spread over its own table.
        let mix = |digest: u64, &word: &u64| {
            (digest.rotate_left(29) ^ word).wrapping_mul(0xa076_1d64_78bd_642f)
        };
        let (start, length) = self.stretches[location];
        (start + scale(hash(words.iter().fold(0, mix)), length)) >> FRACTION_BITS
    }
}
