//! Chooses the size of the buffers while the real search runs, so that no work is thrown away.
//!
//! Each rank has a bandit whose arms are sizes. A pull lasts some milliseconds, of which the first are
//! left out, since buffers fill or empty after a change. The speed of a search drifts by far more than
//! the sizes differ, so a pull is judged against the pulls just before it, and the bandit forgets.
//! (Cavenaghi, Sottocornola, Stella and Zanker, "Non stationary multi-armed bandit", Entropy 2021.)

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use dqn::bandit::{Algorithm, Bandit};

const SETTLING: Duration = Duration::from_millis(3);
const MEASURING: Duration = Duration::from_millis(9);
/// A pull is compared with the median of so many before it. The first so many are all of the default.
const HISTORY: usize = 7;
/// A pull that is faster than that by this share earns the whole reward, and one as much slower none.
const DECISIVE: f64 = 0.1;

pub(in crate::explicit) struct Online {
    bandit: Box<dyn Bandit>,
    sizes: Vec<usize>,
    pulls: Vec<u64>,
    arm: usize,
    /// When the arm was pulled, or once it has settled, when that was.
    since: Instant,
    /// The work that had been done when it had settled.
    earlier_work: Option<u64>,
    rates: VecDeque<f64>,
}

impl Online {
    pub fn new(ranks: usize, threads: usize, seed: u64) -> Online {
        let sizes = super::buffer_sizes(ranks, threads);
        Online {
            bandit: Algorithm::FDswTs.bandit(sizes.len(), seed),
            pulls: vec![0; sizes.len()],
            sizes,
            arm: 0,
            since: Instant::now(),
            earlier_work: None,
            rates: VecDeque::new(),
        }
    }

    /// Hears how much work has been done in all. Returns the next size, if a pull has ended.
    pub fn observe(&mut self, work: u64) -> Option<usize> {
        self.observe_at(Instant::now(), work)
    }

    fn observe_at(&mut self, now: Instant, work: u64) -> Option<usize> {
        let elapsed = now - self.since;
        match self.earlier_work {
            None if elapsed >= SETTLING => (self.since, self.earlier_work) = (now, Some(work)),
            Some(earlier) if elapsed >= MEASURING => {
                (self.since, self.earlier_work) = (now, None);
                self.learn((work - earlier) as f64 / elapsed.as_secs_f64());
                return Some(self.sizes[self.arm]);
            }
            _ => {}
        }
        None
    }

    fn learn(&mut self, rate: f64) {
        self.pulls[self.arm] += 1;
        if self.rates.len() == HISTORY {
            let mut sorted = Vec::from(self.rates.clone());
            sorted.sort_by(f64::total_cmp);
            let gain = rate / sorted[HISTORY / 2] - 1.0;
            self.bandit.learn(self.arm, 0.5 + gain / DECISIVE / 2.0);
            self.arm = self.bandit.choose();
            self.rates.pop_front();
        }
        self.rates.push_back(rate);
    }

    /// The size that has been in use for the longest.
    pub fn favourite(&self) -> usize {
        let arms = (0..self.sizes.len()).rev();
        self.sizes[arms.max_by_key(|&arm| self.pulls[arm]).unwrap_or(0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_best_size_while_the_speed_drifts() {
        let mut tuner = Online::new(2, 1, 0);
        let (mut now, mut work, mut size) = (tuner.since, 0.0, tuner.sizes[0]);
        for best in [tuner.sizes[2], tuner.sizes[1]] {
            let mut well_spent = 0;
            for millisecond in 0..10_000 {
                let drift = 2.0 + (f64::from(millisecond) / 1000.0).sin();
                work += drift * if size == best { 1200.0 } else { 1000.0 };
                now += Duration::from_millis(1);
                size = tuner.observe_at(now, work as u64).unwrap_or(size);
                well_spent += u32::from(size == best);
            }
            assert!(well_spent > 6000, "{well_spent} of 10000");
        }
    }
}
