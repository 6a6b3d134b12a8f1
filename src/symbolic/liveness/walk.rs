//! Random simulation that looks for lassos, however long.
//!
//! Each lane saves its state after 1, 2, 4, ... steps, and waits to meet it again. Invariant: no
//! values are recorded while searching. A walk that closes a fair loop is taken again from its seed.
//!
//! Brent, "An Improved Monte Carlo Factorization Algorithm", BIT 1980.

use super::path::Path;
use super::{Answer, Lasso, Quest, Reply};
use crate::circuit::{Lanes, RandomWalk};
use crate::control::Stopped;
use crate::evidence::liveness::{loop_state, own_conditions};
use crate::sat::Literal;

/// Each walk is a quarter longer than the last, within these bounds.
const LENGTHS: [usize; 2] = [16, 1 << 15];

pub fn lasso_walk(quest: &Quest) -> Reply {
    let mut seeds = fastrand::Rng::with_seed(quest.seed);
    let (mut walk, state) = (RandomWalk::new(quest.circuit), loop_state(quest.circuit));
    let mut length = LENGTHS[0];
    loop {
        let seed = seeds.u64(..);
        walk.reset(seed);
        if let Some(lane) = search(quest, &mut walk, &state, length.min(quest.depth_limit))? {
            walk.reset(seed);
            return Ok(Some(Answer::Lasso(retrace(quest, &mut walk, lane))));
        }
        if length == LENGTHS[1] && quest.depth_limit < usize::MAX {
            return Ok(None);
        }
        length = LENGTHS[1].min(length + length / 4);
    }
}

/// A lane that closes a fair loop within `length` steps.
fn search(
    quest: &Quest,
    walk: &mut RandomWalk,
    state: &[Literal],
    length: usize,
) -> Result<Option<usize>, Stopped> {
    let conditions = own_conditions(quest.circuit);
    let (mut saved, mut seen) = (Vec::new(), vec![Lanes::default(); conditions.len()]);
    // Until its first step, a lane may draw its free latches again, so what it saves does not count.
    let (mut has_started, mut has_saved) = (Lanes::default(), Lanes::default());
    for step in 0..length {
        quest.control.checkpoint()?;
        has_started = has_started | walk.valid();
        if step == 0 || step.is_power_of_two() {
            has_saved = has_started;
            saved = state.iter().map(|&latch| walk.value(latch)).collect();
            seen.fill(Lanes::default());
        }
        let mut closes = has_saved;
        for (seen, &condition) in seen.iter_mut().zip(conditions) {
            *seen = *seen | walk.value(condition) & walk.valid();
            closes = closes & *seen;
        }
        walk.step();
        for (&latch, &then) in state.iter().zip(&saved) {
            closes = closes & !(walk.value(latch) ^ then);
        }
        if let Some(lane) = closes.first() {
            return Ok(Some(lane));
        }
    }
    Ok(None)
}

fn retrace(quest: &Quest, walk: &mut RandomWalk, lane: usize) -> Lasso {
    let mut path = None;
    loop {
        if walk.valid().get(lane) {
            let is_true = |leaf| walk.value(Literal::positive(leaf)).get(lane);
            let path = path.get_or_insert_with(|| Path::new(quest.circuit, is_true));
            if let Some(lasso) = path.step(is_true) {
                return lasso;
            }
        }
        walk.step();
    }
}
