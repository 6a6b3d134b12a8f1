//! Which rank owns a state.
//!
//! The ranks lie side by side on a line. Each component of the automaton gets a stretch of it, and a
//! hash of the model's state, or of a part, picks a point in that stretch. Under the partition by hash every stretch
//! is the whole line. Under Hash-on-SCC the stretches are disjoint and as long as the components'
//! weights, so a rank that two of them meet in serves both. The owner depends on the state's words,
//! never on its key, which differs from rank to rank. (Kobayashi, Miwa and Ueda, "Tuning technique of
//! the parallel LTL model checking with profiling".)

use super::Error;
use super::locality::Portion;
use super::space::Space;
use super::store::scale;
use super::tuning::Setting;
use crate::control::Control;

/// The bits of a position on the line that tell apart the points within one rank.
const FRACTION_BITS: u32 = 16;

pub(super) struct Partition {
    /// By location, where its stretch starts and how long it is.
    stretches: Vec<(usize, usize)>,
    pub portion: Portion,
}

impl Partition {
    /// A component of weight zero is spread over all ranks, since that a sample missed it does not
    /// make it small.
    pub fn new(space: &Space, setting: &Setting, control: &Control) -> Result<Partition, Error> {
        let (ranks, weights) = (setting.ranks, setting.weights.as_deref());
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
        Ok(Partition {
            stretches: locations.map(|it| stretch(it.component)).collect(),
            portion: match setting.is_local {
                true => Portion::choose(space, ranks, control)?,
                false => Portion::whole(space),
            },
        })
    }

    /// Given the digest of the state's portion.
    #[inline]
    pub fn owner(&self, digest: u64, location: usize) -> usize {
        let (start, length) = self.stretches[location];
        (start + scale(digest, length)) >> FRACTION_BITS
    }
}
