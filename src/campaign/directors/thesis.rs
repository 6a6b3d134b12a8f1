//! The director of the DQN test-generation thesis, section 4.3.1.
//!
//! Its state is the coverage and `n` as shares of their limits. Its actions double `n`, take the
//! next `s` and `k` that favour evictions, or take the next that avoid them. It is repaired thus:
//!
//! - Coverage is the union over the tests, where the thesis adds them up.
//! - Doubling the greatest `n` runs the present point again, under a new seed.
//! - Both picks share one pool, which is refilled when `n` doubles or the pick finds nothing.
//! - The quiet pick takes the least `s` that has an unused `k` above 1. Algorithm 2 runs off its end.

use std::cmp::Reverse;

use dqn::network::Shape;
use dqn::policy::{Design, Policy, greedy};
use fastrand::Rng;
use itertools::Itertools;

use super::sca::{eviction_rank, quiet_rank};
use super::{Director, Space, policies};
use crate::campaign::{Choice, Error, Progress, Settings};
use crate::coherence::generator::Parameters;

const ACTIONS: [&str; 3] = ["double n", "evict", "quiet"];

/// What the pick for evictions looks at first.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// The greatest `s`, as in algorithm 1, which so goes on to `k = s`, where nothing is evicted.
    Variables,
    /// The least `k`, as in SCA.
    Sets,
}

pub(super) fn design(settings: &Settings) -> Design {
    Design {
        purpose: format!("{}/1", settings.director),
        shape: Shape {
            inputs: 2,
            hidden: 10,
            actions: ACTIONS.len(),
            atoms: 11,
        },
        support: [0.0, 1.0],
    }
}

/// A position in the space, which the actions move.
#[derive(Clone)]
pub(super) struct Walk {
    order: Order,
    /// Every `s` and `k`, with the least `n`.
    layouts: Vec<Parameters>,
    pool: Vec<Parameters>,
    present: Parameters,
    longest: usize,
}

impl Walk {
    pub fn new(space: &Space, order: Order) -> Self {
        let mut layouts = space.points();
        let (shortest, longest) = (layouts[0].operations, layouts[layouts.len() - 1].operations);
        layouts.retain(|point| point.operations == shortest);
        let present = layouts.iter().copied().min_by_key(eviction_rank);
        Walk {
            order,
            present: present.expect("the space has a point"),
            pool: layouts.clone(),
            layouts,
            longest,
        }
    }

    pub fn state(&self, coverage: f32) -> Vec<f32> {
        vec![
            coverage,
            self.present.operations as f32 / self.longest as f32,
        ]
    }

    /// The position in the pool of the next quiet or evicting layout.
    fn pick(&self, is_quiet: bool) -> Option<usize> {
        let pool = self.pool.iter();
        match self.order {
            _ if is_quiet => {
                let spread = pool.enumerate().filter(|(_, point)| point.sets > 1);
                Some(spread.min_by_key(|(_, point)| quiet_rank(point))?.0)
            }
            Order::Variables => pool.position_min_by_key(|it| (Reverse(it.variables), it.sets)),
            Order::Sets => pool.position_min_by_key(eviction_rank),
        }
    }

    pub fn take(&mut self, action: usize) -> Choice {
        let operations = self.present.operations;
        if action > 0 {
            let is_quiet = action == 2 && self.layouts.iter().any(|point| point.sets > 1);
            if self.pick(is_quiet).is_none() {
                self.pool.clone_from(&self.layouts);
            }
            let pick = self.pick(is_quiet).expect("the pool is full");
            self.present = Parameters {
                operations,
                ..self.pool.remove(pick)
            };
        } else if operations < self.longest {
            self.present.operations *= 2;
            self.pool.clone_from(&self.layouts);
        }
        let mut choice = Choice::generated(action, self.present, None);
        choice.name = format!("{}: {}", ACTIONS[action], choice.name);
        choice
    }
}

pub(super) struct Thesis {
    policy: Policy,
    walk: Walk,
}

impl Thesis {
    pub fn new(settings: &Settings, order: Order) -> Result<Self, Error> {
        Ok(Thesis {
            policy: policies::load(settings, &design(settings))?,
            walk: Walk::new(&settings.space, order),
        })
    }
}

impl Director for Thesis {
    /// The noise stays on, or a whole batch, and every test after the last gain, would be one action.
    fn choose(&mut self, progress: &Progress, random: &mut Rng) -> Choice {
        let state = self.walk.state(progress.fraction());
        (self.walk).take(greedy(&self.policy.noisy_values(&state, random.u64(..))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walk(order: Order, actions: &[usize]) -> Vec<String> {
        let mut walk = Walk::new(&Space::default(), order);
        actions.iter().map(|&one| walk.take(one).name).collect()
    }

    #[test]
    fn the_actions_move_as_the_thesis_says() {
        let expected = [
            "evict: n=1024 s=128 k=1",
            "evict: n=1024 s=128 k=2",
            "quiet: n=1024 s=4 k=4",
            "quiet: n=1024 s=4 k=2",
            "quiet: n=1024 s=8 k=8",
            "double n: n=2048 s=8 k=8",
            "quiet: n=2048 s=4 k=4",
            "double n: n=4096 s=4 k=4",
            "double n: n=4096 s=4 k=4",
        ];
        assert_eq!(
            walk(Order::Variables, &[1, 1, 2, 2, 2, 0, 2, 0, 0]),
            expected
        );
        assert_eq!(walk(Order::Sets, &[1, 1])[1], "evict: n=1024 s=64 k=1");
    }

    #[test]
    fn a_pick_that_finds_nothing_refills_the_pool() {
        for (action, candidates) in [(1, 33), (2, 27)] {
            let names = walk(Order::Variables, &vec![action; candidates + 1]);
            assert!(names[..candidates].iter().all_unique());
            assert_eq!(names[candidates], names[0]);
        }
    }
}
