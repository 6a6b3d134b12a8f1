//! From liveness and LTL properties to checked verdicts.
//!
//! Reading guide: `turns` shares the cores among a request's properties. Each liveness property
//! becomes a product with fairness conditions. `finite` races the engines of `plan` on its circuit,
//! and `reductions` turns any other product into safety problems for the ordinary portfolio,
//! with `ranking` for numbers.
//!
//! Invariant: a lasso is replayed on the model as read, and the property is judged on it without
//! the tableau, unless only a solver can confirm it. A proof is checked on the product.

mod finite;
mod plan;
mod ranking;
mod reductions;
mod turns;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use vmt::{PropertyKind, System, Trace};

use super::race::Race;
use super::scheduler::Share;
use super::{Engine, Event, Options, Outcome, Request, Verdict};
use crate::circuit::Unsupported;
use crate::control::{Control, Stopped, lock};
use crate::evidence::Rejection;
use crate::evidence::liveness::{Repetition, can_replay, product};
use crate::ltl::Product;
use crate::symbolic::Board;
pub use plan::Method;
pub(super) use turns::run;

const NO_FAIR_RUN: &str = "no infinite run is fair";
/// A warning must not hold back a verdict for long. The search for a fair run gets this many solver
/// calls, if they take less than the longer time. It always gets the shorter.
const VACUITY_CALLS: u64 = 1000;
const VACUITY_TIMES: [Duration; 2] = [Duration::from_millis(10), Duration::from_secs(1)];
/// Both times grow to at least this share of what the proof took.
const VACUITY_SHARE: u32 = 10;

/// The work on one liveness property.
#[derive(Clone, Copy)]
struct Inquiry<'a> {
    system: &'a System,
    property: &'a PropertyKind,
    options: &'a Options,
    /// Has one property.
    board: &'a Board,
    control: &'a Control,
    /// Hears only of crashes.
    observer: &'a (dyn Fn(Event) + Sync),
}

/// Why an inquiry has ended early.
enum Halt {
    Stopped,
    Unsupported(Unsupported),
}

impl From<Stopped> for Halt {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

impl From<Unsupported> for Halt {
    fn from(error: Unsupported) -> Self {
        Self::Unsupported(error)
    }
}

/// No outcome means that the engines gave up.
type Decision = Result<Option<Outcome>, Halt>;

impl Inquiry<'_> {
    /// The verdict, with a warning if it is owed to there being no fair run.
    fn conclude(&self) -> Decision {
        let start = Instant::now();
        let mut outcome = self.decide()?;
        if let Some(Verdict::Exhausted { vacuous }) = outcome.as_mut().map(|it| &mut it.verdict)
            && vacuous.is_none()
            && self.lacks_fair_run(start.elapsed())?
        {
            *vacuous = Some(NO_FAIR_RUN);
        }
        Ok(outcome)
    }

    fn decide(&self) -> Decision {
        let product = product(self.system, self.property)?;
        match self.options.engine {
            Engine::Auto | Engine::Live | Engine::Bmc | Engine::OnlyLive(_)
                if can_replay(&product.system) =>
            {
                match finite::decide(self, &product) {
                    Err(Halt::Unsupported(_)) => reductions::decide(self, &product),
                    decision => decision,
                }
            }
            _ => reductions::decide(self, &product),
        }
    }

    /// True only if it is proved, within an effort that suits a proof that took `spent`.
    fn lacks_fair_run(&self, spent: Duration) -> Result<bool, Stopped> {
        let System {
            initial,
            constraints,
            guards,
            fairness,
            ..
        } = self.system;
        if [initial, constraints, guards, fairness]
            .iter()
            .all(|it| it.is_empty())
        {
            return Ok(false);
        }
        let options = Options {
            engine: Engine::Live,
            depth: None,
            ..self.options.clone()
        };
        let (board, any_run) = (Board::new(1), PropertyKind::Justice(Vec::new()));
        let [least, most] = VACUITY_TIMES.map(|time| time.max(spent / VACUITY_SHARE));
        std::thread::scope(|scope| {
            let mut race = Race::new(scope, 1, self.control, self.observer);
            race.spawn((), Share::steady(1.0), |control, send| {
                let inquiry = Inquiry {
                    property: &any_run,
                    options: &options,
                    board: &board,
                    control: &control,
                    ..*self
                };
                let verdict = inquiry.decide().ok().flatten().map(|it| it.verdict);
                send(matches!(verdict, Some(Verdict::Exhausted { .. })));
                Ok(())
            });
            loop {
                let answer = race.advance()?.pop();
                let has_tried = board.solver_calls.load(Relaxed) > VACUITY_CALLS;
                if answer.is_some() || race.start.elapsed() > if has_tried { least } else { most } {
                    return Ok(answer == Some(true));
                }
            }
        })
    }

    /// What the ordinary portfolio makes of the first property of `system`.
    fn ask(&self, system: &System) -> Decision {
        let (board, outcome) = (Board::new(1), Mutex::new(None));
        let engine = match self.options.engine {
            Engine::OnlyLive(_) => Engine::Auto,
            engine => engine,
        };
        let request = Request {
            system,
            properties: &[0],
            options: &Options {
                engine,
                ..self.options.clone()
            },
            board: &board,
            control: self.control,
            observer: &|event| match event {
                Event::Decided(_, decided) => *lock(&outcome) = Some(decided),
                crash => (self.observer)(crash),
            },
        };
        request.run()?;
        // The urgency of its judging must not outlast the request.
        self.control.set_promise(0);
        self.board.take_counts(&board);
        self.control.checkpoint()?;
        Ok(lock(&outcome).take())
    }

    /// Judges a run of the product whose choices repeat. If the model's state does not come back,
    /// it takes a proof that the run stays fair. `is_guess` says that it need not.
    fn refute(
        &self,
        product: &Product,
        repetition: &Repetition,
        engine: &'static str,
        is_guess: bool,
    ) -> Decision {
        let start = Instant::now();
        let closed = repetition.close(self.system, self.property, self.control);
        let opened = match closed {
            Ok(Some((trace, loop_start))) => {
                return outcome(Ok(Verdict::Lasso(trace, loop_start)), engine, true, start);
            }
            Ok(None) => repetition.departure(product, self.control),
            Err(rejection) => Err(rejection),
        };
        let verdict = match opened {
            Ok(Some((trace, departure))) => {
                let options = Options {
                    engine: Engine::Auto,
                    depth: None,
                    check: true,
                    ..self.options.clone()
                };
                let options = &options;
                let answer = Inquiry { options, ..*self }.ask(&departure)?;
                match answer.map(|outcome| outcome.verdict) {
                    None => return Ok(None),
                    Some(Verdict::Unsafe(_)) => {
                        Err(Rejection::Invalid("the loop cannot repeat".to_owned()))
                    }
                    Some(fault @ Verdict::Fault(_)) => Ok(fault),
                    Some(_) => Ok(Verdict::Lasso(self.project(trace), repetition.loop_start)),
                }
            }
            Ok(None) => return Ok(None),
            Err(rejection) => Err(rejection),
        };
        match verdict {
            Err(Rejection::Invalid(_)) if is_guess => Ok(None),
            verdict => outcome(verdict, engine, true, start),
        }
    }

    /// A trace of the product, as one of the model.
    fn project(&self, mut trace: Trace) -> Trace {
        for step in &mut trace.steps {
            step.states.truncate(self.system.states.len());
            step.inputs.truncate(self.system.inputs.len());
        }
        trace
    }
}

/// The outcome of a check that began at `start`.
fn outcome(
    verdict: Result<Verdict, Rejection>,
    engine: &'static str,
    checked: bool,
    start: Instant,
) -> Decision {
    let verdict = match verdict {
        Ok(verdict) => verdict,
        Err(Rejection::Invalid(reason)) => Verdict::Fault(reason),
        Err(Rejection::Stopped) => return Err(Halt::Stopped),
    };
    Ok(Some(Outcome {
        checked: checked && !matches!(verdict, Verdict::Fault(_)),
        verdict,
        engine,
        check_time: start.elapsed(),
    }))
}
