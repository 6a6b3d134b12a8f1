//! Stochastic metamorphic testing of learners (Yakusheva, "Testing with invariants, applied to the
//! multi-armed bandit problem").
//!
//! A relation is a sampling step, which plays many games on two related Bernoulli bandits, and a
//! rank test of the two samples of total reward.
//!
//! - MR1: permuting the arms changes nothing.
//! - MR2: scaling the arms' means scales the reward. A learner tells closer arms apart more slowly,
//!   so this is false of correct ones, and only a diagnostic.
//!
//! Invariant: each test is of one vector of means and one permutation. Pooled over random vectors,
//! the two samples would have the same distribution for any learner, however biased.

mod subjects;

use fastrand::Rng;
use serde::Serialize;

pub use subjects::{Flaw, Learner};

use crate::statistics::{Difference, Median, binomial_tail};

/// The most that the chance can be of saying that a symmetric learner violates MR1.
pub const FALSE_ALARM: f64 = 0.001;

/// One run of a learner on a Bernoulli bandit.
pub struct Game<'a> {
    means: &'a [f64],
    /// How many arms the learner must pull.
    pub steps: usize,
    /// For the learner's own choices. It has 31 bits.
    pub seed: u64,
    random: Rng,
    total: f64,
}

impl Game<'_> {
    pub fn arms(&self) -> usize {
        self.means.len()
    }

    /// The reward, 0 or 1.
    pub fn pull(&mut self, arm: usize) -> f64 {
        let reward = f64::from(self.random.f64() < self.means[arm]);
        self.total += reward;
        reward
    }
}

/// The sizes of an experiment.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Experiment {
    /// At least two.
    pub arms: usize,
    pub steps: usize,
    /// The games in each sample.
    pub runs: usize,
    /// The factor of MR2.
    pub scale: f64,
    /// A test passes if its p-value is at least this.
    pub alpha: f64,
    pub seed: u64,
}

/// The tests of both relations on one bandit. An effect is positive if the changed bandit paid more
/// than the relation says.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub means: Vec<f64>,
    /// By arm of the permuted bandit, the arm that it was.
    pub permutation: Vec<usize>,
    pub mr1: Difference,
    pub mr2: Difference,
}

/// What the trials say of one relation.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Assessment {
    pub pass_rate: f64,
    /// Of the relation as a whole: too many tests fail, or one fails too clearly.
    pub p_value: f64,
    /// The median magnitude of the effects.
    pub effect: f64,
    /// The position of the trial with the least p-value.
    pub worst: usize,
    pub holds: bool,
}

impl Experiment {
    /// Trials of different numbers are independent. `play` plays one game with a new learner.
    pub fn trial<Error>(
        &self,
        number: usize,
        mut play: impl FnMut(&mut Game) -> Result<(), Error>,
    ) -> Result<Trial, Error> {
        let base = Rng::with_seed(self.seed).u64(..);
        let mut random = Rng::with_seed(base.wrapping_add(number as u64)).fork();
        let means: Vec<f64> = (0..self.arms).map(|_| random.f64()).collect();
        let mut permutation: Vec<usize> = (0..self.arms).collect();
        while permutation.is_sorted() {
            random.shuffle(&mut permutation);
        }
        let mut sample = |means: &[f64]| -> Result<Vec<f64>, Error> {
            let total = |_| {
                let mut game = Game {
                    means,
                    steps: self.steps,
                    seed: random.u64(..1 << 31),
                    random: random.fork(),
                    total: 0.0,
                };
                play(&mut game).map(|()| game.total)
            };
            (0..self.runs).map(total).collect()
        };
        let scale = |values: &[f64]| {
            values
                .iter()
                .map(|one| one * self.scale)
                .collect::<Vec<_>>()
        };
        let source = sample(&means)?;
        let permuted = sample(
            &permutation
                .iter()
                .map(|&arm| means[arm])
                .collect::<Vec<_>>(),
        )?;
        let scaled = sample(&scale(&means))?;
        Ok(Trial {
            mr1: Difference::between(&permuted, &source),
            mr2: Difference::between(&scaled, &scale(&source)),
            means,
            permutation,
        })
    }

    /// Assesses MR1 and MR2. Panics if there is no trial.
    pub fn assess(&self, trials: &[Trial]) -> [Assessment; 2] {
        let relations: [fn(&Trial) -> Difference; 2] = [|trial| trial.mr1, |trial| trial.mr2];
        relations.map(|relation| {
            let tests: Vec<Difference> = trials.iter().map(relation).collect();
            let count = tests.len();
            let failed = tests
                .iter()
                .filter(|test| test.p_value < self.alpha)
                .count();
            let worst = (0..count).min_by(|&a, &b| tests[a].p_value.total_cmp(&tests[b].p_value));
            let worst = worst.expect("there is a trial");
            // Bonferroni's correction, for the least of the tests and then for the two criteria.
            let clearest = tests[worst].p_value * count as f64;
            let p_value = (2.0 * binomial_tail(failed, count, self.alpha).min(clearest)).min(1.0);
            let effects: Vec<f64> = tests.iter().map(|test| test.effect.abs()).collect();
            Assessment {
                pass_rate: (count - failed) as f64 / count as f64,
                p_value,
                effect: Median::of(&effects).median,
                worst,
                holds: p_value >= FALSE_ALARM,
            }
        })
    }
}
