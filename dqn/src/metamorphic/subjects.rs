//! Our own learners as subjects of the tests, and bugs to plant in them.

use fastrand::Rng;

use super::Game;
use crate::bandit::{Algorithm, Bandit};
use crate::network::Shape;
use crate::policy::{Design, Policy};
use crate::rainbow::{Agent, Hyperparameters, Transition};

/// How often [`Flaw::FirstArm`] strikes.
const BIAS: f64 = 0.1;

/// A learner of this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Learner {
    Bandit(Algorithm),
    /// A small agent, for which each pull is an episode in the only state.
    Rainbow,
}

/// A planted bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// One pull in ten goes to the first arm.
    FirstArm,
    /// The last arm is never pulled.
    LastArmSkipped,
    /// Each reward is credited to the next arm.
    CreditShifted,
}

impl Flaw {
    pub const ALL: [Flaw; 3] = [Flaw::FirstArm, Flaw::LastArmSkipped, Flaw::CreditShifted];

    pub fn name(self) -> &'static str {
        match self {
            Flaw::FirstArm => "first-arm",
            Flaw::LastArmSkipped => "last-arm-skipped",
            Flaw::CreditShifted => "credit-shifted",
        }
    }
}

impl Learner {
    pub fn all() -> impl Iterator<Item = Learner> {
        (Algorithm::ALL.map(Learner::Bandit).into_iter()).chain([Learner::Rainbow])
    }

    pub fn name(self) -> &'static str {
        match self {
            Learner::Bandit(algorithm) => algorithm.name(),
            Learner::Rainbow => "dqn",
        }
    }

    pub fn play(self, flaw: Option<Flaw>, game: &mut Game) {
        let arms = game.arms() - usize::from(flaw == Some(Flaw::LastArmSkipped));
        let mut bandit = match self {
            Learner::Bandit(algorithm) => algorithm.bandit(arms, game.seed),
            Learner::Rainbow => Box::new(one_state_agent(arms, game)),
        };
        let mut random = Rng::with_seed(game.seed);
        for _ in 0..game.steps {
            let is_biased = flaw == Some(Flaw::FirstArm) && random.f64() < BIAS;
            let arm = if is_biased { 0 } else { bandit.choose() };
            let shift = usize::from(flaw == Some(Flaw::CreditShifted));
            bandit.learn((arm + shift) % arms, game.pull(arm));
        }
    }
}

struct OneState(Agent);

const STATE: [f32; 1] = [1.0];

fn one_state_agent(arms: usize, game: &Game) -> OneState {
    let design = Design {
        purpose: String::new(),
        shape: Shape {
            inputs: STATE.len(),
            hidden: 8,
            actions: arms,
            atoms: 3,
        },
        support: [0.0, 1.0],
    };
    let hyperparameters = Hyperparameters {
        discount: 0.0,
        multi_step: 1,
        capacity: game.steps,
        batch: 16,
        learning_rates: [0.03; 2],
        learn_start: 8,
        update_interval: 4,
        target_interval: 16,
        horizon: game.steps,
    };
    let policy = Policy::new(design, game.seed);
    OneState(Agent::new(policy, hyperparameters, !game.seed))
}

impl Bandit for OneState {
    fn choose(&mut self) -> usize {
        self.0.act(&STATE)
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        self.0.observe(Transition {
            state: STATE.to_vec(),
            action: arm,
            reward: reward as f32,
            next: None,
        });
    }
}
