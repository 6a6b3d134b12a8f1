//! Trains the policies of directors.
//!
//! Invariant: a policy depends on the course alone, and not on the number of threads. Its tests come
//! from another stream of random numbers than those of a campaign with the same seed.

mod curriculum;
mod rehearsal;

use dqn::policy::Policy;
use dqn::rainbow::{Agent, Transition};
use fastrand::Rng;
use rayon::prelude::*;
use serde::Serialize;

use super::{Kind, kind};
use crate::campaign::{Error, Outcome, Plan, Settings, Target};

/// The points of a learning curve.
const CHECKPOINTS: usize = 20;

/// What to train, and for how long.
#[derive(Clone)]
pub struct Course {
    pub director: String,
    /// At least one. The directors of the thesis train on the first alone.
    pub protocols: Vec<String>,
    pub cores: usize,
    /// The tests that the agent learns from, if not its director's usual number.
    pub steps: Option<usize>,
    /// For `dqn`, how often each action is simulated on each machine.
    pub samples: usize,
    pub seed: u64,
}

/// A point of the learning curve, with means over the steps since the one before.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Checkpoint {
    pub steps: usize,
    /// Of the steps that the agent chose.
    pub reward: f64,
    /// The divergence of its values from their targets.
    pub loss: f64,
}

/// A finished course.
#[derive(Serialize)]
pub struct Trained {
    #[serde(skip)]
    pub policy: Policy,
    /// All that were simulated.
    pub operations: u64,
    /// The tests that failed.
    pub failures: usize,
    pub curve: Vec<Checkpoint>,
}

/// Keeps the accounts of a course, and says how it goes.
struct Log<'a> {
    announce: &'a dyn Fn(String),
    operations: u64,
    failures: usize,
    steps: usize,
    all_steps: usize,
    rewards: Vec<f32>,
    losses: Vec<f32>,
    curve: Vec<Checkpoint>,
}

impl Log<'_> {
    /// Runs tests on the current rayon pool.
    fn simulate(&mut self, target: &Target, settings: &Settings, plans: &[Plan]) -> Vec<Outcome> {
        let outcomes = plans.par_iter().map(|plan| target.run(settings, plan));
        let outcomes: Vec<Outcome> = outcomes.collect();
        self.operations += outcomes.iter().map(|one| one.operations).sum::<u64>();
        self.failures += outcomes.iter().filter(|one| one.trouble.is_some()).count();
        if self.steps == 0 {
            (self.announce)(format!("{} operations simulated", self.operations));
        }
        outcomes
    }

    fn is_over(&self) -> bool {
        self.steps >= self.all_steps
    }

    /// Lets the agent learn from a step, which it may not have chosen itself.
    fn teach(&mut self, agent: &mut Agent, transition: Transition, is_own: bool) {
        self.rewards.extend(is_own.then_some(transition.reward));
        self.losses.extend(agent.observe(transition));
        self.steps += 1;
        if self
            .steps
            .is_multiple_of(self.all_steps.div_ceil(CHECKPOINTS))
            || self.is_over()
        {
            let [reward, loss] = [&mut self.rewards, &mut self.losses].map(|values| {
                let count = values.len().max(1) as f64;
                values.drain(..).fold(0.0, |sum, one| sum + f64::from(one)) / count
            });
            let (steps, all_steps) = (self.steps, self.all_steps);
            (self.announce)(format!("step {steps} of {all_steps}, reward {reward:.3}"));
            self.curve.push(Checkpoint {
                steps,
                reward,
                loss,
            });
        }
    }
}

impl Course {
    /// `announce` hears a few words now and then.
    pub fn train(&self, announce: &dyn Fn(String)) -> Result<Trained, Error> {
        let settings = self.protocols.iter().map(|protocol| Settings {
            protocol: protocol.clone(),
            director: self.director.clone(),
            cores: self.cores,
            ..Settings::default()
        });
        let settings: Vec<Settings> = settings.collect();
        let mut random = Rng::with_seed(self.seed).fork();
        let log = |usual_steps| Log {
            announce,
            operations: 0,
            failures: 0,
            steps: 0,
            all_steps: self.steps.unwrap_or(usual_steps),
            rewards: Vec::new(),
            losses: Vec::new(),
            curve: Vec::new(),
        };
        let (agent, log) = match kind(&self.director)? {
            Kind::Learned => {
                let mut log = log(rehearsal::STEPS);
                let agent = rehearsal::train(&settings, self.samples, &mut random, &mut log)?;
                (agent, log)
            }
            Kind::Thesis(order) => {
                let mut log = log(curriculum::STEPS);
                let agent = curriculum::train(&settings[0], order, &mut random, &mut log)?;
                (agent, log)
            }
            _ => return Err(Error::Settings(format!("{} has no policy", self.director))),
        };
        Ok(Trained {
            policy: agent.policy().clone(),
            operations: log.operations,
            failures: log.failures,
            curve: log.curve,
        })
    }
}
