//! Steering simulation towards states that it has seldom seen, to reach deep corners.
//!
//! Invariant: the choice depends only on the states shown so far, so a walk can be taken again.
//!
//! Brayton, Eén and Mishchenko, "Using Speculation for Sequential Equivalence Checking", IWLS 2012.

use crate::circuit::{Circuit, Lanes, RandomWalk};
use crate::sat::Literal;

/// Latches are looked at this many at a time.
const GROUP: usize = 8;
/// How many lanes are kept, to be copied over the others.
const SURVIVORS: usize = 64;

/// By lane: the lane whose state it takes.
pub(super) type Parents = [u8; Lanes::COUNT];

pub(super) struct Rarity {
    latches: Vec<Literal>,
    /// By group, then by its value: how often that has been seen.
    counts: Vec<[f32; 1 << GROUP]>,
}

impl Rarity {
    pub fn new(circuit: &Circuit) -> Self {
        Self {
            latches: circuit.latch_nodes().map(Literal::positive).collect(),
            counts: vec![[0.0; 1 << GROUP]; circuit.latches.len().div_ceil(GROUP)],
        }
    }

    pub fn choose(&mut self, walk: &RandomWalk) -> Parents {
        let mut scores = [0f32; Lanes::COUNT];
        for (group, counts) in self.latches.chunks(GROUP).zip(&mut self.counts) {
            let mut values = [0u8; Lanes::COUNT];
            for lanes in group.iter().map(|&latch| walk.value(latch)) {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = *value << 1 | u8::from(lanes.get(lane));
                }
            }
            values
                .iter()
                .for_each(|&value| counts[usize::from(value)] += 1.0);
            for (score, &value) in scores.iter_mut().zip(&values) {
                *score += counts[usize::from(value)].powi(-2);
            }
        }
        let mut ranking: Parents = std::array::from_fn(|lane| lane as u8);
        ranking.sort_by(|&one, &other| {
            scores[usize::from(other)].total_cmp(&scores[usize::from(one)])
        });
        std::array::from_fn(|lane| ranking[lane % SURVIVORS])
    }
}
