//! The `dqn` director: a Rainbow agent that reads the [`outlook`](super::outlook) and chooses among
//! the [`actions`](super::actions).
//!
//! A whole batch is chosen in one state, and its tests should differ, so actions are drawn with
//! chances that rise steeply with their values, where a plain agent would take the best each time.

use dqn::network::Shape;
use dqn::policy::{Design, softmax};
use dqn::rainbow::{Agent, Hyperparameters, Transition};
use fastrand::Rng;

use super::actions::{ACTIONS, actions};
use super::outlook::{INPUTS, Outlook};
use super::rarity::Rarity;
use super::{Director, Feedback, policies};
use crate::campaign::{Choice, Error, Progress, Settings};

/// Tests start from reset, so one bears on the next only through the gaps that it fills.
pub(super) const DISCOUNT: f32 = 0.3;
/// An action that is worth this much less is drawn e times less often.
const TEMPERATURE: f32 = 0.05;

/// For learning during a campaign: slowly, since a campaign has few tests and noisy rewards.
const ONLINE: Hyperparameters = Hyperparameters {
    discount: DISCOUNT,
    multi_step: 1,
    capacity: 512,
    batch: 32,
    learning_rates: [3e-4; 2],
    learn_start: 32,
    update_interval: 8,
    target_interval: 128,
    horizon: 1000,
};

pub(super) fn design() -> Design {
    Design {
        purpose: "dqn/1".to_owned(),
        shape: Shape {
            inputs: INPUTS,
            hidden: 32,
            actions: ACTIONS,
            atoms: 11,
        },
        support: [0.0, 1.0 / (1.0 - DISCOUNT)],
    }
}

/// Turns the values of the actions into the chances of drawing them.
pub(super) fn chances(mut values: Vec<f32>) -> Vec<f32> {
    values.iter_mut().for_each(|value| *value /= TEMPERATURE);
    softmax(&mut values);
    values
}

pub(super) fn draw(chances: &[f32], random: &mut Rng) -> usize {
    let mut left = random.f32();
    let is_reached = |chance: &f32| {
        left -= chance;
        left < 0.0
    };
    (chances.iter().position(is_reached)).unwrap_or(chances.len() - 1)
}

pub(super) struct Learned {
    agent: Agent,
    actions: Vec<Choice>,
    outlook: Outlook,
    /// The state in which the latest batch was chosen.
    state: Vec<f32>,
    /// Those of the batch that is being chosen.
    chances: Option<Vec<f32>>,
    /// Only if it goes on learning.
    rarity: Option<Rarity>,
}

impl Learned {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Learned {
            agent: Agent::new(policies::load(settings, &design())?, ONLINE, settings.seed),
            actions: actions(settings),
            outlook: Outlook::default(),
            state: Vec::new(),
            chances: None,
            rarity: settings.learn.then(Rarity::default),
        })
    }
}

impl Director for Learned {
    fn choose(&mut self, progress: &Progress, random: &mut Rng) -> Choice {
        let chances = self.chances.get_or_insert_with(|| {
            self.state = self.outlook.state(progress);
            chances(self.agent.policy().values(&self.state))
        });
        self.actions[draw(chances, random)].clone()
    }

    fn learn(&mut self, feedback: &Feedback) {
        let (arm, record) = (feedback.choice.arm, feedback.record);
        self.chances = None;
        (self.outlook).hear(arm, &record.points, record.operations, feedback.progress);
        if let Some(rarity) = &mut self.rarity {
            self.agent.observe(Transition {
                state: self.state.clone(),
                action: arm,
                reward: rarity.reward(feedback) as f32,
                next: Some(self.outlook.state(feedback.progress)),
            });
        }
    }
}
