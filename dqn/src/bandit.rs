//! Multi-armed bandits: the five of Yakusheva's paper on metamorphic testing.
//!
//! Invariant: no algorithm favours an arm for its number. Ties are broken at random, so permuting
//! the arms permutes the behaviour. A bandit depends on nothing but its seed and its rewards.
//!
//! ```
//! let mut bandit = dqn::bandit::Algorithm::FDswTs.bandit(3, 0);
//! for _ in 0..100 {
//!     let arm = bandit.choose();
//!     bandit.learn(arm, if arm == 2 { 0.9 } else { 0.1 });
//! }
//! assert_eq!(bandit.choose(), 2);
//! ```

use std::collections::VecDeque;

use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::Beta;

/// How often ε-greedy and EXP3 try an arm at random.
const EXPLORATION: f64 = 0.1;
/// What F-DSW-TS keeps of its history at each step.
const DISCOUNT: f64 = 0.99;
/// The rewards of each arm that F-DSW-TS counts as recent.
const WINDOW: usize = 30;

/// A learner that looks for the best of several arms.
pub trait Bandit: Send {
    /// The arm to pull. Several may be chosen before any of their rewards is known.
    fn choose(&mut self) -> usize;
    /// Hears a reward from 0 to 1. One outside that range is clamped, and NaN counts as 0.
    fn learn(&mut self, arm: usize, reward: f64);
}

/// A kind of bandit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Random,
    /// Mostly the arm with the best mean so far.
    EpsilonGreedy,
    /// Exponential weights (Auer, Cesa-Bianchi, Freund and Schapire, 2002).
    Exp3,
    /// The best of a draw from each arm's Beta posterior.
    Thompson,
    /// Thompson sampling for rewards that drift: the mean of a draw from a discounted history and a
    /// draw from a sliding window (Cavenaghi, Sottocornola, Stella and Zanker, 2021).
    FDswTs,
}

impl Algorithm {
    pub const ALL: [Algorithm; 5] = [
        Algorithm::Random,
        Algorithm::EpsilonGreedy,
        Algorithm::Exp3,
        Algorithm::Thompson,
        Algorithm::FDswTs,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Algorithm::Random => "random",
            Algorithm::EpsilonGreedy => "epsilon-greedy",
            Algorithm::Exp3 => "exp3",
            Algorithm::Thompson => "thompson",
            Algorithm::FDswTs => "f-dsw-ts",
        }
    }

    /// A bandit that knows nothing yet. Panics if there are no arms.
    pub fn bandit(self, arms: usize, seed: u64) -> Box<dyn Bandit> {
        assert!(arms > 0, "a bandit needs an arm");
        let tallies = || vec![Tally::default(); arms];
        match self {
            Algorithm::Random => seeded(Uniform(arms), seed),
            Algorithm::EpsilonGreedy => seeded(EpsilonGreedy(tallies()), seed),
            Algorithm::Exp3 => seeded(Exp3::new(arms), seed),
            Algorithm::Thompson => seeded(Thompson(tallies()), seed),
            Algorithm::FDswTs => {
                let (history, windows) = (tallies(), vec![VecDeque::new(); arms]);
                seeded(Drifting { history, windows }, seed)
            }
        }
    }
}

/// An algorithm, apart from its source of chance and the checking of rewards.
trait Rule: Send {
    fn choose(&mut self, random: &mut StdRng) -> usize;
    fn learn(&mut self, arm: usize, reward: f64);
}

struct Seeded<R>(R, StdRng);

fn seeded(rule: impl Rule + 'static, seed: u64) -> Box<dyn Bandit> {
    Box::new(Seeded(rule, StdRng::seed_from_u64(seed)))
}

impl<R: Rule> Bandit for Seeded<R> {
    fn choose(&mut self) -> usize {
        self.0.choose(&mut self.1)
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        let reward = if reward.is_nan() { 0.0 } else { reward };
        self.0.learn(arm, reward.clamp(0.0, 1.0));
    }
}

/// The position of the greatest score; of several, any with equal chance.
fn best(scores: &[f64], random: &mut StdRng) -> usize {
    let most = scores.iter().copied().fold(f64::MIN, f64::max);
    let mut ties = (0..scores.len()).filter(|&arm| scores[arm] == most);
    let chosen = random.random_range(..ties.clone().count());
    ties.nth(chosen).expect("it is one of the ties")
}

/// A reward counts as that much of a success, and the rest of a failure.
#[derive(Clone, Copy, Default)]
struct Tally {
    successes: f64,
    failures: f64,
}

impl Tally {
    fn add(&mut self, reward: f64) {
        self.successes += reward;
        self.failures += 1.0 - reward;
    }

    /// From the posterior of a uniform prior.
    fn draw(self, random: &mut StdRng) -> f64 {
        let posterior = Beta::new(1.0 + self.successes, 1.0 + self.failures);
        random.sample(posterior.expect("both are positive"))
    }
}

struct Uniform(usize);

impl Rule for Uniform {
    fn choose(&mut self, random: &mut StdRng) -> usize {
        random.random_range(..self.0)
    }

    fn learn(&mut self, _arm: usize, _reward: f64) {}
}

struct EpsilonGreedy(Vec<Tally>);

impl Rule for EpsilonGreedy {
    fn choose(&mut self, random: &mut StdRng) -> usize {
        if random.random_bool(EXPLORATION) {
            return random.random_range(..self.0.len());
        }
        let mean = |tally: &Tally| match tally.successes + tally.failures {
            0.0 => f64::INFINITY,
            pulls => tally.successes / pulls,
        };
        best(&self.0.iter().map(mean).collect::<Vec<_>>(), random)
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        self.0[arm].add(reward);
    }
}

struct Exp3 {
    /// Logarithms, since the weights themselves overflow.
    weights: Vec<f64>,
    /// By arm, its chance when it was last chosen.
    chances: Vec<f64>,
}

impl Exp3 {
    fn new(arms: usize) -> Self {
        Exp3 {
            weights: vec![0.0; arms],
            chances: vec![1.0 / arms as f64; arms],
        }
    }
}

impl Rule for Exp3 {
    fn choose(&mut self, random: &mut StdRng) -> usize {
        let most = self.weights.iter().copied().fold(f64::MIN, f64::max);
        let weights = self.weights.iter().map(|weight| (weight - most).exp());
        let total: f64 = weights.clone().sum();
        let floor = EXPLORATION / self.weights.len() as f64;
        let chances: Vec<f64> = weights
            .map(|weight| (1.0 - EXPLORATION) * weight / total + floor)
            .collect();
        let arm = random.sample(WeightedIndex::new(&chances).expect("all are positive"));
        self.chances[arm] = chances[arm];
        arm
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        let rate = EXPLORATION / self.weights.len() as f64;
        self.weights[arm] += rate * reward / self.chances[arm];
    }
}

struct Thompson(Vec<Tally>);

impl Rule for Thompson {
    fn choose(&mut self, random: &mut StdRng) -> usize {
        let draws: Vec<f64> = self.0.iter().map(|tally| tally.draw(random)).collect();
        best(&draws, random)
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        self.0[arm].add(reward);
    }
}

struct Drifting {
    history: Vec<Tally>,
    windows: Vec<VecDeque<f64>>,
}

impl Rule for Drifting {
    fn choose(&mut self, random: &mut StdRng) -> usize {
        let draw = |(history, window): (&Tally, &VecDeque<f64>)| {
            let mut recent = Tally::default();
            window.iter().for_each(|&reward| recent.add(reward));
            f64::midpoint(history.draw(random), recent.draw(random))
        };
        let draws: Vec<f64> = self.history.iter().zip(&self.windows).map(draw).collect();
        best(&draws, random)
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        for tally in &mut self.history {
            tally.successes *= DISCOUNT;
            tally.failures *= DISCOUNT;
        }
        self.history[arm].add(reward);
        let window = &mut self.windows[arm];
        if window.len() == WINDOW {
            window.pop_front();
        }
        window.push_back(reward);
    }
}
