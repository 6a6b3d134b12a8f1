//! The Rainbow agent (Hessel et al., AAAI 2018).
//!
//! | Ingredient | Where |
//! |---|---|
//! | multi-step returns | [`Agent::observe`] |
//! | double Q-learning | `Agent::lesson` |
//! | distributional values | [`project`] |
//! | prioritised replay | `replay.rs` |
//! | dueling heads | [`tensor`](crate::tensor) |
//! | noisy layers | [`network`](crate::network) |

use std::collections::VecDeque;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::adam::Adam;
use crate::network::Network;
use crate::policy::{Design, Policy, greedy, softmax};
use crate::replay::Replay;
use crate::tensor::{Chosen, Lesson, Step};

/// How far replay's bias is corrected at first. This rises to 1 over the horizon.
const FIRST_CORRECTION: f64 = 0.4;

/// How an agent learns. Intervals count observed steps, and all counts are positive.
#[derive(Clone, Copy, Debug)]
pub struct Hyperparameters {
    pub discount: f32,
    /// The rewards in one return, before the target network takes over.
    pub multi_step: usize,
    pub capacity: usize,
    pub batch: usize,
    /// At the start and at the horizon, with a straight line between.
    pub learning_rates: [f32; 2],
    /// Steps before the first update.
    pub learn_start: usize,
    pub update_interval: usize,
    pub target_interval: usize,
    /// The steps that training is expected to take.
    pub horizon: usize,
}

/// One step in an environment.
pub struct Transition {
    pub state: Vec<f32>,
    pub action: usize,
    pub reward: f32,
    /// None at the end of an episode.
    pub next: Option<Vec<f32>>,
}

/// A learner of the values of actions.
pub struct Agent {
    policy: Policy,
    target: Network,
    hyperparameters: Hyperparameters,
    optimiser: Adam,
    /// Several steps taken as one, each with the discount of its last state.
    replay: Replay<(Transition, f32)>,
    /// The latest steps, whose returns are not known yet.
    window: VecDeque<Transition>,
    steps: usize,
    random: StdRng,
}

/// The distribution of `reward + discount * return`, where the return has these chances, moved onto
/// the atoms (Bellemare, Dabney and Munos, ICML 2017). Within the support, the mean is kept.
pub fn project(design: &Design, chances: &[f32], reward: f32, discount: f32) -> Vec<f32> {
    let mut projected = vec![0.0; chances.len()];
    let last = chances.len() - 1;
    for (atom, chance) in chances.iter().enumerate() {
        let value = reward + discount * design.atom(atom);
        let position = ((value - design.support[0]) / design.spacing()).clamp(0.0, last as f32);
        let below = (position as usize).min(last - 1);
        let upper_share = position - below as f32;
        projected[below] += chance * (1.0 - upper_share);
        projected[below + 1] += chance * upper_share;
    }
    projected
}

impl Agent {
    /// An agent that starts from a policy, new or trained.
    pub fn new(policy: Policy, hyperparameters: Hyperparameters, seed: u64) -> Self {
        Agent {
            target: policy.network.clone(),
            optimiser: Adam::new(&policy.design.shape),
            replay: Replay::new(hyperparameters.capacity),
            window: VecDeque::new(),
            steps: 0,
            random: StdRng::seed_from_u64(seed),
            policy,
            hyperparameters,
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The best action under new noise.
    pub fn act(&mut self, state: &[f32]) -> usize {
        greedy(&self.policy.noisy_values(state, self.random.random()))
    }

    /// Hears of the next step. If an update is due, makes it and returns its mean loss.
    pub fn observe(&mut self, transition: Transition) -> Option<f32> {
        let is_last = transition.next.is_none();
        self.window.push_back(transition);
        if is_last {
            self.interrupt();
        } else if self.window.len() == self.hyperparameters.multi_step {
            self.remember_oldest();
        }
        self.steps += 1;
        let settings = self.hyperparameters;
        if self.steps.is_multiple_of(settings.target_interval) {
            self.target.clone_from(&self.policy.network);
        }
        let is_due = self.steps.is_multiple_of(settings.update_interval)
            && self.steps >= settings.learn_start
            && !self.replay.items().is_empty();
        is_due.then(|| self.update())
    }

    /// Says that the next step does not follow the last, although the episode could have gone on.
    pub fn interrupt(&mut self) {
        while !self.window.is_empty() {
            self.remember_oldest();
        }
    }

    fn remember_oldest(&mut self) {
        let (mut reward, mut discount) = (0.0, 1.0);
        for step in &self.window {
            reward += discount * step.reward;
            discount *= self.hyperparameters.discount;
        }
        let next = self.window.back().and_then(|last| last.next.clone());
        let oldest = self.window.pop_front().expect("the window is not empty");
        let steps = Transition {
            reward,
            next,
            ..oldest
        };
        self.replay.push((steps, discount));
    }

    /// The online network chooses the next action, and the target network says what it is worth.
    fn lesson(&mut self, drawn: &[(usize, f32)]) -> Lesson {
        let (design, items) = (&self.policy.design, self.replay.items());
        let shape = &design.shape;
        let nexts = drawn.iter().flat_map(|&(place, _)| {
            let steps = &items[place].0;
            steps.next.as_ref().unwrap_or(&steps.state)
        });
        let nexts: Vec<f32> = nexts.copied().collect();
        let [online, target] = [&self.policy.network, &self.target]
            .map(|network| network.weights(&shape.noise(&mut self.random)));
        let values = design.values(&online, &nexts);
        let mut logits = Chosen::logits(shape, &target, &nexts);
        let by_example = logits.chunks_mut(shape.actions * shape.atoms);
        let examples = drawn
            .iter()
            .zip(values.chunks(shape.actions))
            .zip(by_example);
        let mut lesson = Lesson::default();
        for ((&(place, importance), values), logits) in examples {
            let (steps, discount) = &items[place];
            let chances = &mut logits[greedy(values) * shape.atoms..][..shape.atoms];
            softmax(chances);
            let discount = if steps.next.is_some() { *discount } else { 0.0 };
            (lesson.targets).extend(project(design, chances, steps.reward, discount));
            lesson.states.extend(&steps.state);
            lesson.actions.push(steps.action as u32);
            lesson.importances.push(importance);
        }
        lesson
    }

    fn update(&mut self) -> f32 {
        let (settings, shape) = (self.hyperparameters, self.policy.design.shape);
        let done = (self.steps as f64 / settings.horizon as f64).min(1.0);
        let correction = FIRST_CORRECTION + done * (1.0 - FIRST_CORRECTION);
        let drawn = (self.replay).draw(settings.batch, correction, &mut self.random);
        let lesson = self.lesson(&drawn);
        let noise = shape.noise(&mut self.random);
        let marks = Chosen::mark(&shape, &self.policy.network.weights(&noise), &lesson);
        let [first, last] = settings.learning_rates;
        let rate = first + done as f32 * (last - first);
        (self.optimiser).step(&mut self.policy.network, &marks.gradients, &noise, rate);
        // Priorities follow the divergence, which unlike the cross-entropy can reach zero.
        let targets = lesson.targets.chunks(shape.atoms);
        let mut total = 0.0;
        for ((&(place, _), loss), target) in drawn.iter().zip(marks.losses).zip(targets) {
            let possible = target.iter().filter(|&&chance| chance > 0.0);
            let divergence = loss + possible.map(|chance| chance * chance.ln()).sum::<f32>();
            self.replay.report_loss(place, divergence);
            total += divergence;
        }
        total / drawn.len() as f32
    }
}
