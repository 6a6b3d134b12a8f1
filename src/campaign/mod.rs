//! Coverage campaigns: a director chooses tests, a simulator runs them, and coverage accumulates.
//!
//! This is the loop of figure 4.2 of the DQN test-generation thesis.
//!
//! Invariant: a campaign depends on nothing but its settings. A director chooses a batch of fixed
//! size, each test gets its own seeds, and the results are recorded in the order of choosing. So
//! neither the number of threads, nor stopping and resuming, changes any result.

pub mod classes;
pub mod closure;
pub mod comparison;
mod coverage;
pub mod directors;
mod error;
pub mod external;
pub mod merge;
mod plan;
mod progress;
mod races;
mod report;
mod settings;
pub mod store;
pub mod summary;
mod target;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use rayon::prelude::*;

pub use coverage::{Coverage, PointId, PointSet};
pub use directors::{Director, Feedback, Space};
pub use error::Error;
pub use plan::{Choice, Plan, Program};
pub use progress::Progress;
pub use report::{Evidence, Failing, Finding, Record, Report};
pub use settings::{Budget, Settings};
pub use summary::Summary;
pub use target::{Outcome, Target, Trouble};

use crate::coherence::protocol::Protocol;
use crate::coherence::saved::{self, SavedTest};
use crate::coherence::shrink::shrink;
use crate::coherence::simulator::{Failure, FailureKind};
use crate::coherence::test::Test;
use crate::control::lock;

/// After this many tests in a row without an answer, a user's simulator is taken to be broken.
const MAX_INCIDENTS_IN_A_ROW: usize = 3;

/// A campaign under way, which its owner advances a batch at a time.
pub struct Campaign {
    settings: Settings,
    target: Arc<Target>,
    director: Box<dyn Director>,
    random: fastrand::Rng,
    progress: Progress,
    /// Shared, so that another thread can show and save it while a batch runs.
    report: Arc<Mutex<Report>>,
    /// The chosen tests that have been recorded.
    finished: Vec<Plan>,
    /// The rest of the latest batch.
    waiting: VecDeque<Plan>,
    incidents_in_a_row: usize,
    /// Whether a batch runs on the current rayon pool, as at first, or on this thread alone.
    pub is_parallel: bool,
    /// Whether failing tests are shrunk, as at first.
    pub is_shrinking: bool,
}

impl Campaign {
    pub fn new(settings: Settings, target: Arc<Target>) -> Result<Self, Error> {
        Ok(Campaign {
            director: directors::build(&settings)?,
            random: fastrand::Rng::with_seed(settings.seed),
            progress: target.progress(),
            report: Arc::new(Mutex::new(Report::new(&target))),
            finished: Vec::new(),
            waiting: VecDeque::new(),
            incidents_in_a_row: 0,
            is_parallel: true,
            is_shrinking: true,
            settings,
            target,
        })
    }

    /// Resumes: after a stored ledger with the same settings has been put into a new campaign's
    /// [`report`](Self::report), brings the director to where it was then.
    pub fn catch_up(&mut self) -> Result<(), Error> {
        let stored = self.report().clone();
        let mut exclusions = stored.exclusions.iter().peekable();
        for (position, record) in stored.records.iter().enumerate() {
            while let Some(&(_, point)) = exclusions.next_if(|&&(tests, _)| tests <= position) {
                self.progress.exclude(point);
            }
            if record.is_added {
                self.progress.record(&record.points, record.operations);
                continue;
            }
            if self.batch()[0].choice.name != stored.actions.list[record.action] {
                return Err(Error::Settings(format!(
                    "cannot resume: the director or its policy has changed, and test {} differs",
                    position + 1
                )));
            }
            self.hear(record);
        }
        exclusions.for_each(|&(_, point)| self.progress.exclude(point));
        Ok(())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        lock(&self.report)
    }

    /// The ledger, for another thread. It is never locked for longer than one record takes.
    pub fn shared_report(&self) -> Arc<Mutex<Report>> {
        self.report.clone()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn has_stalled(&self) -> bool {
        self.progress.has_stalled()
    }

    /// Whether the user's simulator keeps failing to answer.
    pub fn has_broken_down(&self) -> bool {
        self.incidents_in_a_row >= MAX_INCIDENTS_IN_A_ROW
    }

    /// The chosen tests that have run, in the order of the records that were not added.
    pub fn tests(&self) -> &[Plan] {
        &self.finished
    }

    /// Records a test that the director did not choose, under this name for its action.
    pub fn add(&mut self, action: &str, outcome: Outcome) {
        let record = self.report().record(action, outcome, true).clone();
        self.progress.record(&record.points, record.operations);
    }

    /// From now on these points earn the director nothing, and it does not see them as gaps.
    pub fn exclude(&mut self, points: impl IntoIterator<Item = PointId>) {
        for point in points {
            self.progress.exclude(point);
            self.report().exclusions.push((self.progress.tests, point));
        }
    }

    /// Runs one batch, or as much of it as the budget allows. Returns false if nothing could run.
    pub fn step(&mut self, budget: Budget) -> bool {
        if self.is_over(budget) {
            return false;
        }
        let count = self.batch().len().min(budget.tests - self.progress.tests);
        let plans = &self.waiting.make_contiguous()[..count];
        let run = |plan| self.target.run(&self.settings, plan);
        let outcomes: Vec<Outcome> = match self.is_parallel {
            true => plans.par_iter().with_max_len(1).map(run).collect(),
            false => plans.iter().map(run).collect(),
        };
        for mut outcome in outcomes {
            let plan = &self.waiting[0];
            if let (Some(Trouble::Unshrunk { kind, seed }), Some(protocol)) =
                (&outcome.trouble, self.target.protocol())
            {
                let failing = self.failing(protocol, plan, *kind, *seed);
                outcome.trouble = Some(Trouble::Failure(Box::new(failing)));
            }
            self.incidents_in_a_row = match outcome.trouble {
                Some(Trouble::Incident(_)) => self.incidents_in_a_row + 1,
                _ => 0,
            };
            let name = &plan.choice.name;
            let record = self.report().record(name, outcome, false).clone();
            self.hear(&record);
            if self.is_over(budget) {
                break;
            }
        }
        true
    }

    fn is_over(&self, budget: Budget) -> bool {
        self.has_broken_down() || self.report().has_spent(budget)
    }

    /// The tests that wait, which are a new batch if none did.
    fn batch(&mut self) -> &VecDeque<Plan> {
        if self.waiting.is_empty() {
            let choose = |_| self.director.choose(&self.progress, &mut self.random);
            let choices: Vec<Choice> = (0..self.settings.batch).map(choose).collect();
            let plan = |choice| Plan::new(choice, &mut self.random);
            self.waiting = choices.into_iter().map(plan).collect();
        }
        &self.waiting
    }

    /// Tells the director what the first waiting test did.
    fn hear(&mut self, record: &Record) {
        let plan = self.waiting.pop_front().expect("a test was waiting");
        let gain = self.progress.record(&record.points, record.operations);
        self.director.learn(&Feedback {
            choice: &plan.choice,
            record,
            gain,
            progress: &self.progress,
        });
        self.finished.push(plan);
    }

    /// The protocol and the machine, with no test yet.
    fn blank_test(&self) -> SavedTest {
        SavedTest {
            version: saved::FORMAT_VERSION,
            protocol: Protocol::lasting_name(&self.settings.protocol),
            fault: self.settings.fault.clone(),
            machine: self.settings.machine.clone(),
            seed: self.settings.seed,
            test: Test::default(),
            direction: None,
        }
    }

    /// One execution of a plan, as `verify replay` takes it.
    fn saved(&self, protocol: &Protocol, plan: &Plan, seed: u64) -> SavedTest {
        let machine = plan.machine(&self.settings.machine);
        let test = plan.test(self.settings.cores, machine.last_level_sets(protocol));
        SavedTest {
            test: test.into_owned(),
            machine,
            seed,
            ..self.blank_test()
        }
    }

    fn failing(&self, protocol: &Protocol, plan: &Plan, kind: FailureKind, seed: u64) -> Failing {
        let mut saved = self.saved(protocol, plan, seed);
        if self.is_shrinking {
            (saved.test, saved.seed) = shrink(protocol, &saved.machine, saved.test, seed, kind);
        }
        let failure = saved.run(protocol, &mut ()).failure;
        failing(saved, failure.expect("the same run fails again"))
    }
}

fn failing(saved: SavedTest, failure: Failure) -> Failing {
    let kind = serde_json::json!(failure.kind);
    Failing {
        finding: Finding {
            length: saved.test.length(),
            kind: kind.as_str().unwrap_or_default().to_owned(),
            variables: failure.variables,
            description: failure.description,
            ..Finding::default()
        },
        evidence: Evidence::Saved(saved),
    }
}
