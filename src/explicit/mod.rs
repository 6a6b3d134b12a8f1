//! Explicit-state checking of safety and LTL properties, on all cores of one machine or of many.
//!
//! A model's commands are compiled to native code over packed states, and its product with a Büchi
//! automaton is explored in an exact store. A violation is replayed on the transition system before
//! it is reported. A safe verdict has no certificate: it rests on a complete search.
//!
//! ```
//! use latchkey::explicit::{Model, Options, Verdict, check};
//!
//! let text = "byte x; process P { state s; init s; trans s -> s { effect x = (x + 1) % 3; }; }
//!             system async;";
//! let model = Model::from_program(vmt::Dve::read(text.as_bytes())?.finish(false));
//! let report = check(&model, &Options::default())?;
//! assert!(matches!(report.verdicts[0], Some(Verdict::Safe { .. })));
//! assert_eq!((report.states, report.transitions), (3, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ample;
pub mod cluster;
mod crew;
mod cycle;
mod expand;
mod frontier;
mod layout;
mod locality;
mod model;
mod native;
mod nested;
mod owcty;
mod partition;
mod path;
mod plan;
mod rules;
mod search;
mod space;
mod statistics;
mod store;
mod tuning;
mod values;
mod word;
mod worker;

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use vmt::Trace;

use crate::control::{Control, Stopped, all_cores, lock};
use cluster::{Cause, Cluster, Failure};
pub use model::Model;
pub use statistics::{Statistics, Tally};
pub use tuning::{LARGEST_BUFFER, Method, Partitioning, Profile, Setting, Trial, Tuning};

#[derive(Clone, Debug)]
pub struct Options {
    pub jobs: NonZeroUsize,
    pub seed: u64,
    /// The last step to look at, if any.
    pub depth: Option<usize>,
    /// Whether to explore everything, with no reduction and no early exit.
    pub exhaustive: bool,
    /// Whether a search that is not exhaustive goes on for the other properties once one is violated.
    pub decides_all: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: all_cores(),
            seed: 0,
            depth: None,
            exhaustive: false,
            decides_all: true,
        }
    }
}

impl Options {
    pub fn stops_at_violation(&self) -> bool {
        !self.exhaustive && !self.decides_all
    }
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Safe {
        /// Why the property holds for want of any run, if it does.
        vacuous: Option<&'static str>,
    },
    Unsafe {
        /// A run of [`Model::system`], which has been replayed.
        trace: Trace,
        /// For a lasso, the earlier step that the last one repeats.
        loop_start: Option<usize>,
    },
    /// Our own fault: the run failed its replay, for this reason.
    Fault(String),
}

/// Why a check ended before it had decided every property.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    /// There is no room for more states.
    #[error("{0}")]
    Full(&'static str),
    #[error("stopped")]
    Stopped,
    /// Another rank has failed.
    #[error("{0}")]
    Cluster(Failure),
}

impl From<Stopped> for Error {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

pub enum Event {
    /// The verdict for the property at this position among those asked for.
    Decided(usize, Verdict),
    /// One of the program's notices has been reached.
    Notice(String),
}

/// How far the current search has come. It may be read at any time.
#[derive(Debug, Default)]
pub struct Progress {
    pub states: AtomicU64,
    pub transitions: AtomicU64,
    /// How many levels are done.
    pub depth: AtomicUsize,
    /// While OWCTY eliminates, how many states may still be on an accepting cycle; zero before.
    pub candidates: AtomicU64,
    first: OnceLock<(u64, u64)>,
    statistics: Mutex<Statistics>,
    /// Whether a later search has begun, to which the statistics do not belong.
    is_later: AtomicBool,
}

impl Progress {
    /// The states and transitions of the first search, so far.
    pub fn counts(&self) -> (u64, u64) {
        let current = (self.states.load(Relaxed), self.transitions.load(Relaxed));
        self.first.get().copied().unwrap_or(current)
    }

    pub fn statistics(&self) -> Statistics {
        lock(&self.statistics).clone()
    }

    /// Takes the figures of all ranks at the end of a level.
    fn record(&self, tallies: Vec<Tally>) {
        let sum = |figure: fn(&Tally) -> u64| tallies.iter().map(figure).sum();
        self.states.store(sum(|it| it.states), Relaxed);
        self.transitions.store(sum(|it| it.transitions), Relaxed);
        if !self.is_later.load(Relaxed) {
            let mut statistics = lock(&self.statistics);
            statistics.levels += 1;
            statistics.ranks = tallies;
        }
    }

    fn finish_first(&self) {
        self.first.get_or_init(|| self.counts());
    }

    fn restart(&self) {
        self.is_later.store(self.first.get().is_some(), Relaxed);
        self.states.store(1, Relaxed);
        self.transitions.store(0, Relaxed);
        self.depth.store(0, Relaxed);
        self.candidates.store(0, Relaxed);
    }
}

/// One run over some properties of a model.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub model: &'a Model,
    /// Positions among the properties of [`Model::system`].
    pub properties: &'a [usize],
    pub options: &'a Options,
    pub progress: &'a Progress,
    /// Stops the run from outside.
    pub control: &'a Control,
    /// Hears of each event at once.
    pub observer: &'a (dyn Fn(Event) + Sync),
}

impl Request<'_> {
    pub fn run(&self) -> Result<(), Error> {
        self.run_on(&Cluster::default(), &Tuning::default())
    }

    /// Runs as one rank of a job. All ranks make the same request, and hear of the same events. If it
    /// fails on one, it fails on all that still need that one.
    pub fn run_on(&self, cluster: &Cluster, tuning: &Tuning) -> Result<(), Error> {
        plan::Plan::run(self, cluster, tuning).inspect_err(|error| {
            let cause = match error {
                Error::Unsupported(_) => Some(Cause::Input),
                Error::Full(_) => Some(Cause::Limit),
                // A rank that stops fails only those that wait for it. The others may be about to finish.
                Error::Stopped | Error::Cluster(_) => None,
            };
            cluster.say_goodbye(cause.map(|cause| (cause, error.to_string())));
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// By property of [`Model::system`]. One that was left undecided has none.
    pub verdicts: Vec<Option<Verdict>>,
    pub notices: Vec<String>,
    /// Of the first search: the product for the first liveness property, or else the model.
    pub states: u64,
    pub transitions: u64,
    pub statistics: Statistics,
}

/// Checks all properties of a model.
pub fn check(model: &Model, options: &Options) -> Result<Report, Error> {
    check_on(model, options, &Cluster::default(), &Tuning::default())
}

/// Checks all properties of a model, as one rank of a job.
pub fn check_on(
    model: &Model,
    options: &Options,
    cluster: &Cluster,
    tuning: &Tuning,
) -> Result<Report, Error> {
    let properties: Vec<usize> = (0..model.system().properties.len()).collect();
    let report = Mutex::new(Report {
        verdicts: vec![None; properties.len()],
        ..Report::default()
    });
    let progress = Progress::default();
    let request = Request {
        model,
        properties: &properties,
        options,
        progress: &progress,
        control: &Control::default(),
        observer: &|event| match event {
            Event::Decided(position, verdict) => lock(&report).verdicts[position] = Some(verdict),
            Event::Notice(notice) => lock(&report).notices.push(notice),
        },
    };
    request.run_on(cluster, tuning)?;
    let mut report = std::mem::take(&mut *lock(&report));
    (report.states, report.transitions) = progress.counts();
    report.statistics = progress.statistics();
    Ok(report)
}
