//! Bandits as directors, with the actions of `dqn` for arms.

use dqn::bandit::{Algorithm, Bandit};
use fastrand::Rng;

use super::actions::actions;
use super::rarity::Rarity;
use super::{Director, Feedback};
use crate::campaign::{Choice, Progress, Settings};

pub(super) struct Gambler {
    actions: Vec<Choice>,
    bandit: Box<dyn Bandit>,
    rarity: Rarity,
}

impl Gambler {
    pub fn new(algorithm: Algorithm, settings: &Settings) -> Self {
        let actions = actions(settings);
        Gambler {
            bandit: algorithm.bandit(actions.len(), settings.seed),
            actions,
            rarity: Rarity::default(),
        }
    }
}

impl Director for Gambler {
    fn choose(&mut self, _progress: &Progress, _random: &mut Rng) -> Choice {
        self.actions[self.bandit.choose()].clone()
    }

    fn learn(&mut self, feedback: &Feedback) {
        let reward = self.rarity.reward(feedback);
        self.bandit.learn(feedback.choice.arm, reward);
    }
}
