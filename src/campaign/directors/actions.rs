//! The actions of `dqn` and of the bandits: every combination of a few settings of each knob.

use itertools::iproduct;

use crate::campaign::{Choice, Settings};
use crate::coherence::generator::Parameters;
use crate::coherence::simulator::Delays;

const LENGTHS: [usize; 2] = [256, 1024];
/// `s` and `k`.
const LAYOUTS: [(usize, usize); 6] = [(2, 2), (3, 1), (8, 1), (12, 1), (32, 1), (32, 8)];
const STORE_PERCENTS: [u8; 2] = [20, 50];
const SLOW_SHARES: [u8; 2] = [8, 32];

/// Every action, with what the user has fixed.
pub fn actions(settings: &Settings) -> Vec<Choice> {
    let knobs = iproduct!(LENGTHS, LAYOUTS, STORE_PERCENTS, SLOW_SHARES).enumerate();
    let actions = knobs.map(|(arm, (n, (s, k), store_percent, slow_share))| {
        let parameters = Parameters {
            store_percent,
            ..Parameters::new(n, s, k)
        };
        let delays = Delays {
            slow_share,
            ..settings.machine.delays
        };
        Choice::generated(arm, settings.space.fix(parameters), Some(delays))
    });
    actions.collect()
}
