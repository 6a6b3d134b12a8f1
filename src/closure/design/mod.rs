//! Closure of any design: bit-parallel simulation, then bounded model checking from the states that
//! it reached, then the whole portfolio from reset, on all open points at once.
//!
//! Each goes on while it gains, and gives way after a time without a gain that grows with the rounds.
//!
//! Invariant: a point is hit only where the word-level evaluator, replaying from reset, finds it
//! true, and it is unreachable only by a proof that the portfolio has checked.

mod bits;
mod points;
mod waveforms;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;
use vmt::{Evaluator, System, Term, Trace};

pub use points::{Kind, Points};
pub use waveforms::Waveforms;

use super::{Search, Seeds, Shared, Subject, adopt};
use crate::circuit::{Run, Unsupported};
use crate::control::{Control, Stopped, lock};
use crate::evidence::{Rejection, replay};
use crate::portfolio::{self, Event, Request, Verdict};
use crate::symbolic::Board;
use bits::{Bits, RESET};

/// The patience of walks and searches in the first round: at least this, and more for each node.
const LEAST_PATIENCE: Duration = Duration::from_millis(2);
const NODE_PATIENCE: Duration = Duration::from_micros(1);
/// The portfolio is this many times as patient.
const PROOF_PATIENCE: u32 = 12;
/// The portfolio starts afresh in each round, so patience grows fast enough to make up for that.
const GROWTH: u32 = 3;
/// How often the portfolio's deadline is looked at.
const TICK: Duration = Duration::from_millis(5);
/// In the first round: the steps of a walk, the searches, and the steps and conflicts of each.
const FIRST_WALK: usize = 32;
const SEARCHES: usize = 8;
const DEPTH: usize = 6;
const CONFLICTS: i32 = 300;
/// Bound the memory and the time of replaying one run: its values, and its terms, over all steps.
const MOST_VALUES: usize = 1 << 23;
const MOST_TERMS: usize = 1 << 27;
/// Later rounds get no more effort than this one.
const LAST_GROWTH: u32 = 16;

pub type Ledger = super::Ledger<Test, Proof>;

/// A run from reset that has been replayed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// Each point that it was the first to hit, with the step.
    pub hits: Vec<(usize, usize)>,
    /// The waveform of each of those, if waveforms are written.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Proof {
    pub engine: &'static str,
    pub checked: bool,
    /// Why the design has no runs at all, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vacuous: Option<&'static str>,
}

/// Why closure cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("cannot write a waveform: {0}")]
    Unwritable(std::io::Error),
    /// Our own.
    #[error("{0}")]
    Fault(String),
}

/// The closure of all properties of a system, each taken as a point.
pub struct Closure<'a> {
    pub system: &'a System,
    pub options: &'a portfolio::Options,
    /// Whether searches start from the states of traces, or only from reset.
    pub is_seeded: bool,
    pub waveforms: Option<&'a Waveforms<'a>>,
    pub control: &'a Control,
}

impl Closure<'_> {
    /// Returns when every point is decided, the engines give up, or the work is stopped.
    pub fn run(&self, ledger: &Mutex<Ledger>) -> Result<(), Error> {
        let variables = self.system.variables().count().max(1);
        // A model with integers has no circuit, and is left to the portfolio.
        let bits = Bits::new(self.system).ok();
        let nodes = bits.as_ref().map_or(0, Bits::node_count);
        let mut design = Design {
            closure: self,
            bits,
            random: fastrand::Rng::with_seed(self.options.seed),
            longest: (MOST_VALUES / variables).min(MOST_TERMS / self.system.terms.len().max(1)),
            walk_length: FIRST_WALK,
            patience: LEAST_PATIENCE + NODE_PATIENCE * nodes as u32,
            deadline: Instant::now(),
            is_random: vec![true],
            error: None,
        };
        let mut round = 0;
        while super::round(&mut design, round, ledger) == Ok(true) {
            if round < LAST_GROWTH {
                (round, design.patience) = (round + 1, design.patience * GROWTH);
            }
        }
        design.error.map_or(Ok(()), Err)
    }

    fn bad(&self, point: usize) -> Term {
        self.system.properties[point].kind.terms()[0]
    }

    /// Those of `points` that a trace hits, each with its first step.
    fn hits(&self, trace: &Trace, mut points: Vec<usize>) -> Vec<(usize, usize)> {
        let (mut evaluator, mut hits) = (Evaluator::new(&self.system.terms), Vec::new());
        for (values, step) in trace.steps.iter().zip(0..) {
            evaluator.set_step(self.system, values);
            let new = points.extract_if(.., |&mut point| {
                evaluator.holds(self.bad(point)) == Ok(true)
            });
            hits.extend(new.map(|point| (point, step)));
        }
        hits
    }
}

struct Design<'a> {
    closure: &'a Closure<'a>,
    bits: Option<Bits>,
    random: fastrand::Rng,
    /// The most steps in a run.
    longest: usize,
    walk_length: usize,
    /// How long walks, and then searches, go on without a gain.
    patience: Duration,
    /// When the present of those gives way.
    deadline: Instant,
    /// By seed: whether random walks alone led to it.
    is_random: Vec<bool>,
    error: Option<Error>,
}

impl Design<'_> {
    fn fail(&mut self, error: Error) -> Stopped {
        self.error = Some(error);
        Stopped
    }

    /// The test for a trace, with the points that it hits.
    fn keep(&mut self, trace: &Trace, hits: Vec<(usize, usize)>) -> (Test, Vec<usize>) {
        let written = self
            .closure
            .waveforms
            .map(|waveforms| waveforms.write(trace, &hits));
        let files = written.transpose().unwrap_or_else(|error| {
            self.error = Some(Error::Unwritable(error));
            None
        });
        let (files, points) = (
            files.unwrap_or_default(),
            hits.iter().map(|hit| hit.0).collect(),
        );
        (Test { hits, files }, points)
    }

    fn seed_count(&self) -> usize {
        let count = self.bits.as_ref().map_or(0, Bits::seed_count);
        if self.closure.is_seeded {
            count
        } else {
            count.min(1)
        }
    }

    fn renew_deadline(&mut self) {
        self.deadline = Instant::now() + self.patience;
    }

    /// One walk. Returns whether it hit anything new.
    fn walk(&mut self, seed: usize, ledger: &Shared<Self>) -> Result<bool, Stopped> {
        let (Some(bits), open) = (&mut self.bits, lock(ledger).open()) else {
            return Ok(false);
        };
        let length = self
            .walk_length
            .min(self.longest.saturating_sub(bits.depth(seed)));
        let effort = (self.random.u64(..), length, self.deadline);
        let runs = bits.walk(seed, effort, &open, self.closure.control)?;
        let (has_gained, is_random) = (!runs.is_empty(), self.is_random[seed]);
        self.is_random.resize(bits.seed_count(), false);
        for run in runs {
            adopt(self, run, is_random, ledger)?;
        }
        self.is_random
            .resize(self.seed_count().max(self.is_random.len()), is_random);
        Ok(has_gained)
    }

    fn hear(&mut self, point: usize, outcome: portfolio::Outcome, ledger: &Shared<Self>) {
        let (engine, checked) = (outcome.engine, outcome.checked);
        match outcome.verdict {
            Verdict::Safe { vacuous, .. } | Verdict::Exhausted { vacuous } => {
                let proof = Proof {
                    engine,
                    checked,
                    vacuous,
                };
                lock(ledger).add_proof(proof, &[point], true);
            }
            Verdict::Unsafe(trace) if lock(ledger).outcomes[point].is_open() => {
                let open = lock(ledger).open();
                let mut hits = self.closure.hits(&trace, open);
                // Only the portfolio's own replay knows the values of uninterpreted functions.
                if hits.iter().all(|hit| hit.0 != point) {
                    hits.push((point, trace.steps.len() - 1));
                }
                let (test, points) = self.keep(&trace, hits);
                if let Some(bits) = &mut self.bits {
                    bits.follow(&Arc::new(bits.run_of(self.closure.system, &trace)), &points);
                }
                lock(ledger).add_test(test, &points, engine == "simulation");
            }
            Verdict::Fault(reason) => self.error = Some(Error::Fault(reason)),
            _ => {}
        }
    }
}

impl Subject for Design<'_> {
    type Path = Run;
    type Test = Test;
    type Proof = Proof;

    /// Walks from reset and from the newest seeds take turns, and grow while they find nothing.
    fn simulate(&mut self, round: u32, ledger: &Shared<Self>) -> Result<Seeds, Stopped> {
        self.renew_deadline();
        while self.bits.is_some()
            && Instant::now() < self.deadline
            && !lock(ledger).open().is_empty()
        {
            let count = self.seed_count();
            self.is_random
                .resize(count.max(self.is_random.len()), false);
            let recent = self.random.usize(count.saturating_sub(SEARCHES)..count);
            let has_gained = self.walk(RESET, ledger)? | self.walk(recent, ledger)?;
            if !has_gained && Instant::now() < self.deadline {
                self.walk_length = self.longest.min(2 * self.walk_length);
            }
        }
        self.renew_deadline();
        let (count, searches) = (self.seed_count(), SEARCHES << round.min(6));
        let newest = count.saturating_sub(2 * searches).max(1)..count;
        Ok(Seeds {
            candidates: (0..count.min(1)).chain(newest).collect(),
            searches,
        })
    }

    fn distances(&self, seed: usize, points: &[usize]) -> Vec<u32> {
        (self.bits.as_ref()).map_or_else(Vec::new, |bits| bits.distances(seed, points))
    }

    fn search(
        &mut self,
        round: u32,
        seed: usize,
        points: &[usize],
    ) -> Result<Option<Search<Run>>, Stopped> {
        let now = Instant::now();
        let Some(bits) = self.bits.as_mut().filter(|_| now < self.deadline) else {
            return Ok(None);
        };
        // No one seed may take all the time.
        let effort = (DEPTH << round, CONFLICTS << round, now + self.patience / 3);
        bits.search(seed, effort, points, self.closure.control)
            .map(Some)
    }

    fn replay(&mut self, run: Run, open: &[usize]) -> Result<Option<(Test, Vec<usize>)>, Stopped> {
        let (closure, system, run) = (self.closure, self.closure.system, Arc::new(run));
        let Some(bits) = &mut self.bits else {
            return Ok(None);
        };
        let hits = bits.follow(&run, open);
        let Some(&(last, last_step)) = hits.last() else {
            return Ok(None);
        };
        let choice = |step, variable| bits.layout.choice(system, &run, step, variable);
        let trace = match replay(
            system,
            closure.bad(last),
            last_step + 1,
            choice,
            closure.control,
        ) {
            Ok(trace) => trace,
            Err(Rejection::Stopped) => return Err(Stopped),
            Err(Rejection::Invalid(reason)) => return Err(self.fail(Error::Fault(reason))),
        };
        let mut evaluator = Evaluator::new(&system.terms);
        for (step, hits) in &hits.iter().chunk_by(|hit| hit.1) {
            let values = trace
                .steps
                .get(step)
                .inspect(|values| evaluator.set_step(system, values));
            let mut points = hits.map(|hit| closure.bad(hit.0));
            if values.is_none() || points.any(|bad| evaluator.holds(bad) != Ok(true)) {
                let reason = format!("a replay misses a point at step {step}");
                return Err(self.fail(Error::Fault(reason)));
            }
        }
        let test = self.keep(&trace, hits);
        self.renew_deadline();
        self.error.is_none().then_some(Some(test)).ok_or(Stopped)
    }

    fn prove(&mut self, _round: u32, ledger: &Shared<Self>) -> Result<(), Stopped> {
        let (closure, open) = (self.closure, lock(ledger).open());
        let patience = self.patience * PROOF_PATIENCE;
        let mut deadline = Instant::now() + patience;
        let (board, control) = (Board::new(open.len()), Control::default());
        let (sender, receiver) = channel();
        let (mut is_cut_short, mut next_look) = (false, Instant::now());
        let result = std::thread::scope(|scope| {
            let (open, board, control) = (&open, &board, &control);
            let engines = scope.spawn(move || {
                let request = Request {
                    system: closure.system,
                    properties: open,
                    options: closure.options,
                    board,
                    control,
                    observer: &|event| drop(sender.send(event)),
                };
                request.run()
            });
            loop {
                match receiver.recv_timeout(TICK) {
                    Ok(Event::Decided(position, outcome)) => {
                        self.hear(open[position], outcome, ledger);
                        deadline = Instant::now() + patience;
                    }
                    Ok(Event::Crashed(message)) => self.error = Some(Error::Fault(message)),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if Instant::now() < next_look {
                    continue;
                }
                next_look = Instant::now() + TICK;
                let mut ledger = lock(ledger);
                for (position, &point) in open.iter().enumerate() {
                    let bound = &mut ledger.bounds[point].from_reset;
                    *bound = board.bound(position).saturating_sub(1).max(*bound);
                }
                let is_closed = !open.iter().any(|&point| ledger.outcomes[point].is_open());
                drop(ledger);
                // A model without a circuit has nothing else to spend its time on.
                let is_late = self.bits.is_some() && Instant::now() > deadline;
                if is_closed
                    || is_late
                    || self.error.is_some()
                    || closure.control.checkpoint().is_err()
                {
                    is_cut_short = true;
                    control.stop();
                }
            }
            engines
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        result.map_err(|error| self.fail(error.into()))?;
        closure.control.checkpoint()?;
        // Engines that end by themselves have given up on whatever is still open.
        (is_cut_short && self.error.is_none())
            .then_some(())
            .ok_or(Stopped)
    }
}
