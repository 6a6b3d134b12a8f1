//! Bandits as directors, with the actions of `dqn` for arms.
//!
//! New points soon become too scarce to learn from, so a test is paid for the rarity of all that it
//! meets, per operation, and against the recent average.

use dqn::bandit::{Algorithm, Bandit};
use fastrand::Rng;

use super::actions::actions;
use super::{Director, Feedback};
use crate::campaign::{Choice, Progress, Settings};

/// The weight of the latest test in the average.
const RECENCY: f64 = 1.0 / 32.0;

pub(super) struct Gambler {
    actions: Vec<Choice>,
    bandit: Box<dyn Bandit>,
    average: Option<f64>,
}

impl Gambler {
    pub fn new(algorithm: Algorithm, settings: &Settings) -> Self {
        let actions = actions(settings);
        Gambler {
            bandit: algorithm.bandit(actions.len(), settings.seed),
            actions,
            average: None,
        }
    }
}

impl Director for Gambler {
    fn choose(&mut self, _progress: &Progress, _random: &mut Rng) -> Choice {
        self.actions[self.bandit.choose()].clone()
    }

    fn learn(&mut self, feedback: &Feedback) {
        let met = feedback.record.points.iter();
        let met = met.map(|point| feedback.progress.points[point]);
        let counted = met.filter(|point| !point.is_excluded);
        let rarity: f64 = counted.map(|point| f64::from(point.tests).powi(-2)).sum();
        let rate = rarity / feedback.record.operations.max(1) as f64;
        let average = self.average.get_or_insert(rate);
        (self.bandit).learn(feedback.choice.arm, rate / (rate + *average));
        *average += RECENCY * (rate - *average);
    }
}
