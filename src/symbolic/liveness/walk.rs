//! Random simulation that looks for lassos, however long.
//!
//! Each lane saves its state after 1, 2, 4, ... steps, and waits to meet it again. Invariant: no
//! values are recorded while searching. A walk that closes a fair loop is taken again from its seed.
//!
//! Brent, "An Improved Monte Carlo Factorization Algorithm", BIT 1980.

use std::ops::Range;

use super::path::Path;
use super::{Answer, Lasso, Quest, Reply};
use crate::circuit::{Circuit, Lanes, RandomWalk};
use crate::control::Stopped;
use crate::evidence::liveness::{loop_state, own_conditions};
use crate::sat::Literal;

/// Walks have this length times a power of two, and each power gets the same time.
const SHORTEST: usize = 32;
const MAX_DOUBLINGS: u32 = 10;
/// After how many steps the inputs of a walk repeat, if they do.
const PERIODS: [usize; 8] = [usize::MAX, usize::MAX, 1, 1, 1, 2, 3, 8];
/// With a depth limit, the search ends after this many walks.
const LIMITED_WALKS: u64 = 32;

pub fn lasso_walk(quest: &Quest) -> Reply {
    let mut seeds = fastrand::Rng::with_seed(quest.seed);
    let state = loop_state(quest.circuit);
    let mut driver = Driver {
        circuit: quest.circuit,
        walk: RandomWalk::new(quest.circuit),
        step: 0,
        repeated: 0..0,
        inputs: Vec::new(),
    };
    let is_limited = quest.depth_limit < usize::MAX;
    for number in 1..if is_limited { LIMITED_WALKS } else { u64::MAX } {
        let length = SHORTEST << number.trailing_zeros().min(MAX_DOUBLINGS);
        let (seed, length) = (seeds.u64(..), length.min(quest.depth_limit));
        let start = seeds.usize(..=length / 4);
        let repeated = start..start.saturating_add(PERIODS[seeds.usize(..PERIODS.len())]);
        driver.reset(seed, repeated.clone());
        if let Some(lane) = search(quest, &mut driver, &state, length)? {
            driver.reset(seed, repeated);
            return Ok(Some(Answer::Lasso(retrace(&mut driver, lane))));
        }
    }
    Ok(None)
}

/// A random walk whose inputs come to repeat, so that a state which remembers them can come back.
struct Driver<'a> {
    circuit: &'a Circuit,
    walk: RandomWalk<'a>,
    step: usize,
    /// The steps whose inputs are used again, unless they never end.
    repeated: Range<usize>,
    /// For each of those steps, by input.
    inputs: Vec<Vec<Lanes>>,
}

impl Driver<'_> {
    fn reset(&mut self, seed: u64, repeated: Range<usize>) {
        self.walk.reset(seed);
        self.inputs.clear();
        (self.step, self.repeated) = (0, repeated);
    }

    fn step(&mut self) {
        if self.repeated.end < usize::MAX && self.repeated.contains(&self.step) {
            let inputs = self.circuit.input_nodes().map(Literal::positive);
            self.inputs
                .push(inputs.map(|it| self.walk.value(it)).collect());
        }
        self.step += 1;
        match self.step.checked_sub(self.repeated.end) {
            Some(since) => {
                let inputs = &self.inputs[since % self.inputs.len()];
                self.walk.step_with(|node| inputs[node - 1]);
            }
            None => self.walk.step(),
        }
    }
}

/// A lane that closes a fair loop within `length` steps.
fn search(
    quest: &Quest,
    driver: &mut Driver,
    state: &[Literal],
    length: usize,
) -> Result<Option<usize>, Stopped> {
    let conditions = own_conditions(quest.circuit);
    let (mut saved, mut seen) = (Vec::new(), vec![Lanes::default(); conditions.len()]);
    // Until its first step, a lane may draw its free latches again, so what it saves does not count.
    let (mut has_started, mut has_saved) = (Lanes::default(), Lanes::default());
    for step in 0..length {
        quest.control.checkpoint()?;
        has_started = has_started | driver.walk.valid();
        if step == 0 || step.is_power_of_two() {
            has_saved = has_started;
            saved = state
                .iter()
                .map(|&latch| driver.walk.value(latch))
                .collect();
            seen.fill(Lanes::default());
        }
        let mut closes = has_saved;
        for (seen, &condition) in seen.iter_mut().zip(conditions) {
            *seen = *seen | driver.walk.value(condition) & driver.walk.valid();
            closes = closes & *seen;
        }
        driver.step();
        for (&latch, &then) in state.iter().zip(&saved) {
            closes = closes & !(driver.walk.value(latch) ^ then);
        }
        if let Some(lane) = closes.first() {
            return Ok(Some(lane));
        }
    }
    Ok(None)
}

fn retrace(driver: &mut Driver, lane: usize) -> Lasso {
    let mut path = None;
    loop {
        if driver.walk.valid().get(lane) {
            let is_true = |leaf| driver.walk.value(Literal::positive(leaf)).get(lane);
            let path = path.get_or_insert_with(|| Path::new(driver.circuit, is_true));
            if let Some(lasso) = path.step(is_true) {
                return lasso;
            }
        }
        driver.step();
    }
}
