//! The actions of `dqn` and of the bandits: every combination of a few positions of five knobs.
//!
//! Invariant: a policy knows an action by its number, so a change here needs a new revision of the
//! policy's purpose, and new training.

use std::num::NonZeroU8;

use crate::campaign::{Choice, Settings};
use crate::coherence::generator::Parameters;
use crate::coherence::simulator::Delays;

/// `n` for each core. Caches need a few operations each to fill, however many cores there are.
const LENGTHS: [usize; 2] = [32, 128];
/// Below this many cores, tests get no shorter.
const FEWEST_CORES: usize = 8;
/// `s` and `k`: from sharing without conflicts, through evictions from private caches and then from
/// the shared one, to thrashing in one set and in many.
const LAYOUTS: [(usize, usize); 6] = [(2, 2), (4, 1), (10, 1), (16, 1), (32, 1), (128, 8)];
/// Rings with fences, and pairs of threads without.
const MIXES: [[u8; 4]; 2] = [[0, 0, 1, 1], [0, 1, 0, 0]];
const STORE_PERCENTS: [u8; 2] = [50, 15];
/// The machine's own, and a fast network with rare long delays, which one message can spend while
/// whole transactions pass it.
const DELAYS: [Option<Delays>; 2] = [
    None,
    Some(Delays {
        usual: NonZeroU8::MIN,
        slow_share: 8,
        slow: 255,
    }),
];

/// By knob, the number of its positions.
pub(super) const KNOBS: [usize; 5] = [
    LENGTHS.len(),
    LAYOUTS.len(),
    MIXES.len(),
    STORE_PERCENTS.len(),
    DELAYS.len(),
];
pub(super) const ACTIONS: usize = KNOBS[0] * KNOBS[1] * KNOBS[2] * KNOBS[3] * KNOBS[4];

/// By knob, its position in an action.
pub(super) fn positions(mut arm: usize) -> [usize; 5] {
    KNOBS.map(|count| {
        let position = arm % count;
        arm /= count;
        position
    })
}

/// Every action, with what the user has fixed.
pub(super) fn actions(settings: &Settings) -> Vec<Choice> {
    let action = |arm| {
        let [length, layout, mix, stores, delays] = positions(arm);
        let (variables, sets) = LAYOUTS[layout];
        let operations = LENGTHS[length] * settings.cores.max(FEWEST_CORES);
        let parameters = Parameters {
            mix: MIXES[mix],
            store_percent: STORE_PERCENTS[stores],
            ..Parameters::new(operations, variables, sets)
        };
        Choice::generated(arm, settings.space.fix(parameters), DELAYS[delays])
    };
    (0..ACTIONS).map(action).collect()
}
