//! Directors choose the next tests, and hear what they covered. They never see the time.
//!
//! Invariant: a director's state follows from its settings, its random numbers and its feedback.

mod actions;
mod bandit;
mod htg;
mod learned;
mod mcversi;
mod outlook;
mod policies;
mod rarity;
mod sca;
mod space;
mod thesis;
pub mod training;

use dqn::bandit::Algorithm;
use fastrand::Rng;

pub use policies::owner_of_policy;
pub use space::Space;
use thesis::Order;

use super::{Choice, Error, Progress, Record, Settings};

/// The director of a campaign that names none. It is the one that measures best.
pub const DEFAULT: &str = "dqn";

/// What a test that a director chose has done.
pub struct Feedback<'a> {
    pub choice: &'a Choice,
    pub record: &'a Record,
    /// The gaps that it filled.
    pub gain: usize,
    /// With this test counted.
    pub progress: &'a Progress,
}

/// A strategy for choosing tests.
pub trait Director: Send {
    /// Called for a whole batch before any of its results is known.
    fn choose(&mut self, progress: &Progress, random: &mut Rng) -> Choice;

    /// Hears of each chosen test, in the order of choosing.
    fn learn(&mut self, _feedback: &Feedback) {}
}

/// A director that can be asked for by name.
pub struct Entry {
    pub name: &'static str,
    pub help: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Random,
    Sca,
    Htg,
    McVersi,
    Bandit(Algorithm),
    Learned,
    Thesis(Order),
}

const fn entry(name: &'static str, kind: Kind, help: &'static str) -> Entry {
    Entry { name, help, kind }
}

/// Every director.
#[rustfmt::skip]
pub const ALL: &[Entry] = &[
    entry("dqn", Kind::Learned, "A Rainbow agent that reads the gaps in coverage, and sets n, s, k, mix, stores and delays"),
    entry("dqn-thesis", Kind::Thesis(Order::Variables), "The Rainbow agent of the thesis, with three actions"),
    entry("dqn-thesis-sca", Kind::Thesis(Order::Sets), "The same, with its evicting tests in the order of sca"),
    entry("random", Kind::Random, "Draws n, s and k uniformly"),
    entry("sca", Kind::Sca, "Steep coverage ascent: a fixed order, with and without evictions in turn"),
    entry("htg", Kind::Htg, "A local search over n, s and k"),
    entry("mcversi", Kind::McVersi, "Breeds whole tests, keeping their races"),
    entry("uniform", Kind::Bandit(Algorithm::Random), "Draws uniformly from the actions of dqn"),
    entry("epsilon-greedy", Kind::Bandit(Algorithm::EpsilonGreedy), "A bandit over those actions: mostly the best so far"),
    entry("exp3", Kind::Bandit(Algorithm::Exp3), "A bandit: exponential weights"),
    entry("thompson", Kind::Bandit(Algorithm::Thompson), "A bandit: Thompson sampling"),
    entry("f-dsw-ts", Kind::Bandit(Algorithm::FDswTs), "A bandit: Thompson sampling that forgets"),
];

fn kind(name: &str) -> Result<Kind, Error> {
    let entry = ALL.iter().find(|entry| entry.name == name);
    let unknown = || Error::Settings(format!("there is no director `{name}`"));
    entry.map(|entry| entry.kind).ok_or_else(unknown)
}

/// Whether the director of this name has a policy.
pub fn is_trained(name: &str) -> bool {
    matches!(kind(name), Ok(Kind::Learned | Kind::Thesis(_)))
}

/// Whether the director of this name can go on training its policy during a campaign.
pub fn can_learn(name: &str) -> bool {
    matches!(kind(name), Ok(Kind::Learned))
}

/// The director that the settings name.
pub fn build(settings: &Settings) -> Result<Box<dyn Director>, Error> {
    let space = &settings.space;
    space.validate()?;
    let name = &settings.director;
    let refuse = |option| Err(Error::Settings(format!("{name} takes no {option}")));
    if settings.policy.is_some() && !is_trained(name) {
        return refuse("--policy");
    } else if settings.learn && !can_learn(name) {
        return refuse("--learn");
    }
    Ok(match kind(name)? {
        Kind::Learned => Box::new(learned::Learned::new(settings)?),
        Kind::Thesis(order) => Box::new(thesis::Thesis::new(settings, order)?),
        Kind::Random => Box::new(space::Random::new(space)),
        Kind::Sca => Box::new(sca::Sca::new(space)),
        Kind::Htg => Box::new(htg::Htg::new(space)),
        Kind::McVersi => Box::new(mcversi::McVersi::new(space, settings.cores)?),
        Kind::Bandit(algorithm) => Box::new(bandit::Gambler::new(algorithm, settings)),
    })
}
