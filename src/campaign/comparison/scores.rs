//! The scores of a contest: medians over seeds with their confidence intervals, and rank tests.
//!
//! A campaign that never reaches a goal counts as taking for ever, which JSON shows as `null`.

use std::collections::BTreeMap;

use dqn::statistics::{Difference, Median};
use serde::Serialize;

use super::{Contest, Moment, Run};
use crate::campaign::merge::add_actions;
use crate::campaign::summary::ActionTotals;

/// The version of `comparison.json`.
const FORMAT_VERSION: u64 = 1;
/// The points of a curve.
const SAMPLES: u32 = 96;
/// A curve starts at this share of its end.
const FIRST_SAMPLE: f64 = 1.0 / 512.0;

/// What `verify compare` prints.
#[derive(Serialize)]
pub struct Scores {
    pub version: u64,
    pub protocol: String,
    pub cores: usize,
    pub total: usize,
    pub first_seed: u64,
    /// How many seeds every director finished.
    pub seeds: usize,
    /// The budget of each campaign.
    pub operations: u64,
    /// The median time of the quickest director. Coverage by time is taken here.
    pub seconds: f64,
    pub baseline: String,
    /// The baseline's median coverage at the budget, rounded up.
    pub goal: usize,
    pub faults: Vec<String>,
    pub directors: Vec<Standing>,
    /// How many campaigns stopped at a failing test.
    pub failures: usize,
    /// Why it stopped early.
    pub reason: Option<String>,
}

/// How one director did.
#[derive(Serialize)]
pub struct Standing {
    pub name: String,
    /// By seed, the coverage at the budget.
    pub finals: Vec<f64>,
    pub covered: Median,
    pub covered_in_time: Median,
    pub operations_to_goal: Median,
    pub seconds_to_goal: Median,
    /// Its coverage at the budget against that of each other director.
    pub against: BTreeMap<String, Difference>,
    /// By fault.
    pub detections: Vec<Detection>,
    pub actions: Vec<ActionTotals>,
    pub by_operations: Band,
    pub by_seconds: Band,
}

/// How soon a fault is exposed.
#[derive(Serialize)]
pub struct Detection {
    /// In how many of the campaigns.
    pub found: usize,
    pub operations: Median,
}

/// The median coverage at each of several costs.
pub type Band = Vec<(f64, Median)>;

type Cost = fn(&Moment) -> f64;
const OPERATIONS: Cost = |moment| moment.operations as f64;
const SECONDS: Cost = |moment| moment.seconds;

/// The campaigns of one director.
struct Runs<'a>(&'a [Run]);

impl Runs<'_> {
    fn median(&self, measure: impl Fn(&Run) -> f64) -> Median {
        Median::of(&self.0.iter().map(measure).collect::<Vec<_>>())
    }

    fn covered(&self, cost: Cost, limit: f64) -> Vec<f64> {
        let covered = |run: &Run| {
            let latest = run.gains.iter().rfind(|moment| cost(moment) <= limit);
            latest.map_or(0.0, |moment| moment.covered as f64)
        };
        self.0.iter().map(covered).collect()
    }

    fn cost_of(&self, cost: Cost, goal: usize) -> Median {
        self.median(|run| {
            let reached = run.gains.iter().find(|moment| moment.covered >= goal);
            reached.map_or(f64::INFINITY, cost)
        })
    }

    fn band(&self, cost: Cost, end: f64) -> Band {
        let left = |sample| f64::from(SAMPLES - sample) / f64::from(SAMPLES);
        let limits = (0..=SAMPLES).map(|sample| end * FIRST_SAMPLE.powf(left(sample)));
        let point = |limit| (limit, Median::of(&self.covered(cost, limit)));
        limits.map(point).collect()
    }

    fn seconds(&self) -> f64 {
        self.median(|run| run.seconds).median
    }

    fn actions(&self) -> Vec<ActionTotals> {
        let mut actions = Vec::new();
        for run in self.0 {
            add_actions(&mut actions, &run.summary.actions);
        }
        actions
    }

    fn detection(&self, fault: usize) -> Detection {
        let operations = |run: &Run| run.detections[fault].map(|count| count as f64);
        Detection {
            found: self.0.iter().filter_map(operations).count(),
            operations: self.median(|run| operations(run).unwrap_or(f64::INFINITY)),
        }
    }
}

impl Scores {
    /// The runs are those of [`Contest::keep_whole_seeds`], and there is one at least.
    pub fn new(contest: &Contest, runs: &[Run], baseline: usize) -> Self {
        let seeds = runs.len() / contest.directors.len();
        let all: Vec<Runs> = runs.chunks(seeds).map(Runs).collect();
        let budget = contest.operations as f64;
        let finals: Vec<_> = (all.iter().map(|own| own.covered(OPERATIONS, budget))).collect();
        let goal = Median::of(&finals[baseline]).median.ceil() as usize;
        let seconds = all.iter().map(Runs::seconds).fold(f64::MAX, f64::min);
        let standing = |(director, own): (usize, &Runs)| {
            let others = (0..all.len()).filter(|&other| other != director);
            let against = others.map(|other| {
                let difference = Difference::between(&finals[director], &finals[other]);
                (contest.directors[other].clone(), difference)
            });
            let faults = 0..contest.faults.len();
            Standing {
                name: contest.directors[director].clone(),
                finals: finals[director].clone(),
                covered: Median::of(&finals[director]),
                covered_in_time: Median::of(&own.covered(SECONDS, seconds)),
                operations_to_goal: own.cost_of(OPERATIONS, goal),
                seconds_to_goal: own.cost_of(SECONDS, goal),
                against: against.collect(),
                detections: faults.map(|fault| own.detection(fault)).collect(),
                actions: own.actions(),
                by_operations: own.band(OPERATIONS, budget),
                by_seconds: own.band(SECONDS, own.seconds()),
            }
        };
        Scores {
            version: FORMAT_VERSION,
            protocol: runs[0].summary.protocol.clone(),
            cores: contest.settings.cores,
            total: runs.iter().map(|run| run.summary.total).fold(0, Ord::max),
            first_seed: contest.seeds.start,
            seeds,
            operations: contest.operations,
            seconds,
            baseline: contest.directors[baseline].clone(),
            goal,
            faults: contest.faults.iter().map(|one| one.name.clone()).collect(),
            directors: all.iter().enumerate().map(standing).collect(),
            failures: runs.iter().filter(|run| run.failure.is_some()).count(),
            reason: None,
        }
    }
}
