//! Compares directors: one campaign for each director and seed, to a budget of operations.
//!
//! Invariant: only the seconds depend on the machine. Each campaign keeps to one thread, so its time
//! is that of its director and its tests, and different campaigns run side by side.

mod faults;
mod scores;

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;

pub use scores::{Band, Scores, Standing};

use super::store::Store;
use super::{Budget, Campaign, Error, Failing, Settings, Summary, Target, directors};
use faults::Fault;

/// Who is compared, and on what.
pub struct Contest {
    /// Those of every campaign, but for the director and the seed.
    pub settings: Settings,
    pub target: Arc<Target>,
    pub directors: Vec<String>,
    pub seeds: Range<u64>,
    pub operations: u64,
    /// The director that is given the policy of the settings.
    policy_owner: Option<String>,
    faults: Vec<Fault>,
}

/// The totals of a campaign after a test.
#[derive(Clone, Copy)]
struct Moment {
    operations: u64,
    seconds: f64,
    covered: usize,
}

/// One campaign of a contest.
pub struct Run {
    /// Indexes [`Contest::directors`].
    director: usize,
    seed: u64,
    /// After each test that gained something within the budget.
    gains: Vec<Moment>,
    seconds: f64,
    /// By fault, the operations up to its first detection.
    detections: Vec<Option<u64>>,
    summary: Summary,
    failure: Option<Failing>,
    incident: Option<Failing>,
}

impl Contest {
    pub fn new(
        settings: Settings,
        directors: Vec<String>,
        seeds: Range<u64>,
        operations: u64,
    ) -> Result<Self, Error> {
        let owner = settings.policy.as_deref().map(directors::owner_of_policy);
        let policy_owner = owner.transpose()?;
        let is_present = |owner: &String| directors.contains(owner);
        if let Some(owner) = policy_owner.as_ref().filter(|owner| !is_present(owner)) {
            let cause = format!("the policy is for {owner}, which is not among the directors");
            return Err(Error::Settings(cause));
        } else if settings.learn && !directors.iter().any(|name| directors::can_learn(name)) {
            let cause = "none of these directors takes --learn";
            return Err(Error::Settings(cause.to_owned()));
        }
        let contest = Contest {
            policy_owner,
            target: Arc::new(Target::open(&settings)?),
            settings,
            directors,
            seeds,
            operations,
            faults: Vec::new(),
        };
        for director in 0..contest.directors.len() {
            directors::build(&contest.settings_of(director, 0))?;
        }
        Ok(contest)
    }

    /// Also measures when each director's tests would expose each of the protocol's named faults.
    pub fn hunt_faults(&mut self) {
        self.faults = self.target.protocol().map_or_else(Vec::new, Fault::all);
    }

    fn settings_of(&self, director: usize, seed: u64) -> Settings {
        let name = &self.directors[director];
        let is_owner = self.policy_owner.as_ref() == Some(name);
        Settings {
            director: name.clone(),
            policy: self.settings.policy.clone().filter(|_| is_owner),
            learn: self.settings.learn && directors::can_learn(name),
            seed,
            ..self.settings.clone()
        }
    }

    /// Runs every campaign on the current rayon pool, seed by seed, and passes each on as it ends.
    pub fn run(&self, hear: impl Fn(Result<Run, Error>) + Sync) {
        let entries = iproduct!(self.seeds.clone(), 0..self.directors.len());
        (entries.par_bridge()).for_each(|(seed, director)| hear(self.campaign(director, seed)));
    }

    fn campaign(&self, director: usize, seed: u64) -> Result<Run, Error> {
        let budget = Budget {
            operations: self.operations,
            failures: 1,
            ..Budget::ENDLESS
        };
        let start = Instant::now();
        let mut campaign = Campaign::new(self.settings_of(director, seed), self.target.clone())?;
        (campaign.is_parallel, campaign.is_shrinking) = (false, false);
        // A batch's time is shared evenly among its tests.
        let mut times = vec![start.elapsed().as_secs_f64()];
        while campaign.step(budget) {
            let (before, now) = (times[times.len() - 1], start.elapsed().as_secs_f64());
            let tests = campaign.progress().tests + 1 - times.len();
            let time = |test| before + (now - before) * test as f64 / tests as f64;
            times.extend((1..=tests).map(time));
        }
        let report = campaign.report();
        let summary = Summary::new(campaign.settings(), &self.target, &report);
        let moments = summary.curve.iter().zip(&times[1..]);
        let moments = moments.map(|(&(operations, covered), &seconds)| Moment {
            operations,
            seconds,
            covered,
        });
        let within = moments.take_while(|moment| moment.operations <= self.operations);
        let detect = |fault: &Fault| {
            let found = fault.first_detection(&self.settings, campaign.tests(), &report.records);
            found.filter(|&operations| operations <= self.operations)
        };
        Ok(Run {
            director,
            seed,
            gains: within.dedup_by(|a, b| a.covered == b.covered).collect(),
            seconds: times[times.len() - 1],
            detections: self.faults.iter().map(detect).collect(),
            summary,
            failure: report.failures.first().cloned(),
            incident: report.incidents.first().cloned(),
        })
    }

    /// Keeps the seeds that every director has finished, in order.
    pub fn keep_whole_seeds(&self, runs: &mut Vec<Run>) {
        let counts = runs.iter().counts_by(|run| run.seed);
        runs.retain(|run| counts[&run.seed] == self.directors.len());
        runs.sort_by_key(|run| (run.director, run.seed));
    }

    /// All the campaigns merged, with each director's first failure and first incident saved.
    pub fn summarise(&self, runs: &[Run], store: &Store) -> Result<Summary, Error> {
        let mut whole = Summary::default();
        runs.iter()
            .for_each(|run| whole.absorb(run.summary.clone()));
        for (director, name) in self.directors.iter().enumerate() {
            let own = || runs.iter().filter(|run| run.director == director);
            let save = |stem, failing: Option<&Failing>| {
                let file = format!("{stem}-{name}.json");
                let saved = failing.map(|one| store.save_failing(&file, one, &self.settings));
                saved.transpose()
            };
            let failure = own().find_map(|run| run.failure.as_ref());
            whole.failing_tests.extend(save("failure", failure)?);
            let incident = own().find_map(|run| run.incident.as_ref());
            whole.incidents.extend(save("incident", incident)?);
        }
        Ok(whole)
    }
}
