//! Which bits of a state pick its rank.
//!
//! If only bits that seldom change are hashed, most edges stay on their rank. Those bits must still
//! take enough values to spread each level evenly, which a thin sample of the first levels decides.
//! (Lerda and Sisto, "Distributed-memory model checking with SPIN", SPIN 1999, hash one process.)
//!
//! Invariant: the choice depends on the words of states alone, so every rank makes the same one.

use fastrand::Rng;
use itertools::Itertools;

use super::Error;
use super::expand::Expander;
use super::space::Space;
use super::store::hash;
use crate::control::Control;

/// The most states in a level of the sample.
const WIDTH: usize = 256;
const LEVELS: usize = 96;
/// The first levels are not typical, and are left out.
const WARM_UP: usize = 32;
/// A level ends once it has this many edges to choose from.
const LEVEL_EDGES: usize = 1 << 12;
/// One over the variance that is allowed in a rank's share of a level, relative to an even share.
const EVENNESS: usize = 300;

/// Some bits of a state, as a mask for each word.
pub(super) struct Portion(Vec<u64>);

impl Portion {
    /// The fewest of the calmest bits that spread states over `ranks`.
    pub fn choose(space: &Space, ranks: usize, control: &Control) -> Result<Portion, Error> {
        let sample = Sample::take(space, control)?;
        let bits = sample.calmest_first();
        let first = |length| Portion::of(space, &bits[..length]);
        let lengths = (0..bits.len()).collect_vec();
        Ok(first(lengths.partition_point(|&length| {
            !sample.is_spread_by(&first(length), ranks)
        })))
    }

    pub fn whole(space: &Space) -> Portion {
        Portion(vec![u64::MAX; space.words])
    }

    fn of(space: &Space, bits: &[usize]) -> Portion {
        let mut masks = vec![0; space.words];
        bits.iter()
            .for_each(|bit| masks[bit / 64] |= 1 << (bit % 64));
        Portion(masks)
    }

    /// Hashes the portion of a state or record, whose states have so many words.
    #[inline(always)]
    pub fn digester(&self, words: usize) -> impl Fn(&[u64]) -> u64 {
        // The extra mixing keeps a rank's states evenly spread over its own table.
        let mix = |digest: u64, (word, mask): (&u64, &u64)| {
            (digest.rotate_left(29) ^ word & mask).wrapping_mul(0xa076_1d64_78bd_642f)
        };
        let masks = &self.0[..words];
        move |state| hash(state.iter().zip(masks).fold(0, mix))
    }

    pub fn digest(&self, state: &[u64]) -> u64 {
        self.digester(self.0.len())(state)
    }
}

/// Some edges into each level, as the exported records of their two ends.
struct Sample {
    stride: usize,
    levels: Vec<[Vec<u64>; 2]>,
}

impl Sample {
    fn take(space: &Space, control: &Control) -> Result<Sample, Error> {
        let (mut expander, mut random) = (Expander::new(space), Rng::with_seed(0));
        let (mut keys, mut levels) = (vec![space.initial], Vec::new());
        let choices = space.choices[0].max(space.choices[1]) as usize;
        let width = WIDTH.min(LEVEL_EDGES / choices);
        while levels.len() < LEVELS && width > 0 {
            control.checkpoint()?;
            let mut edges = Vec::new();
            while let Some(key) = keys.pop().filter(|_| edges.len() < LEVEL_EDGES) {
                expander.expand::<false>(&[key], |edge| edges.push((edge.source, edge.target)))?;
            }
            random.shuffle(&mut edges);
            let distinct = edges.into_iter().unique_by(|edge| edge.1 >> space.tag_bits);
            let (sources, targets): (Vec<u64>, Vec<u64>) = distinct.take(width).unzip();
            levels.push([expander.export(&sources), expander.export(&targets)]);
            keys = targets;
        }
        Ok(Sample {
            stride: space.words + 1,
            levels: levels.into_iter().skip(WARM_UP).collect(),
        })
    }

    /// The variance of a share is the chance that two states of a level agree, for each other rank.
    fn is_spread_by(&self, portion: &Portion, ranks: usize) -> bool {
        let pairs_of = |count: usize| count * count.saturating_sub(1) / 2;
        // Starting from one, a sample that is too small to tell says no.
        let (mut pairs, mut agreeing) = (0, 1);
        for [_, targets] in &self.levels {
            let digests = targets.chunks(self.stride).map(|it| portion.digest(it));
            pairs += pairs_of(digests.len());
            let runs = digests.sorted_unstable().dedup_with_count();
            agreeing += runs.map(|run| pairs_of(run.0)).sum::<usize>();
        }
        agreeing * (ranks - 1).max(1) * EVENNESS <= pairs
    }

    /// The bits of a state, by how often an edge changes them for how well they tell states apart.
    fn calmest_first(&self) -> Vec<usize> {
        let cost = |bit: usize| {
            let at = |state: &[u64]| state[bit / 64] >> (bit % 64) & 1;
            let (mut changes, mut differing) = (0, 0);
            for [sources, targets] in &self.levels {
                let (sources, targets) = (sources.chunks(self.stride), targets.chunks(self.stride));
                let ones: u64 = targets.clone().map(at).sum();
                differing += ones * (targets.len() as u64 - ones);
                changes += sources
                    .zip(targets)
                    .map(|(source, target)| at(source) ^ at(target))
                    .sum::<u64>();
            }
            (changes << 32).checked_div(differing).unwrap_or(u64::MAX)
        };
        (0..(self.stride - 1) * 64)
            .sorted_by_cached_key(|&bit| cost(bit))
            .collect()
    }
}
