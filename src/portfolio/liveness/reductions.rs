//! Liveness by way of the ordinary portfolio, for products that cannot be blasted and for the
//! engines that know only safety. Each reduction adds a monitor at word level.
//!
//! Invariant: that no state comes back proves nothing unless the states are finitely many. A bound
//! on how often the conditions come round is a proof in any theory.

use rustc_hash::FxHashMap;
use vmt::{System, Term, Trace, Value};

use super::ranking::by_ranking;
use super::turns::TURN_STRETCH;
use super::{Decision, Inquiry};
use crate::circuit::Host;
use crate::evidence::liveness::{Repetition, can_replay, count, is_finite, watch_product};
use crate::ltl::Product;
use crate::portfolio::race::Race;
use crate::portfolio::scheduler::Share;
use crate::portfolio::{Engine, Outcome, Verdict};

type Reduction = fn(&Inquiry, &Product) -> Decision;

pub(super) fn decide(inquiry: &Inquiry, product: &Product) -> Decision {
    let reductions: &[Reduction] = match inquiry.options.engine {
        Engine::Bmc => &[by_loops],
        _ if !is_finite(product) => &[by_loops, by_ranking, by_counting],
        Engine::Auto | Engine::Live => &[by_loops, by_counting],
        _ => &[by_loops],
    };
    std::thread::scope(|scope| {
        let mut race = Race::new(scope, 1, inquiry.control, inquiry.observer);
        race.stretch = TURN_STRETCH / 2;
        for reduction in reductions {
            race.spawn((), Share::steady(1.0), move |control, send| {
                let control = &control;
                send(reduction(
                    &Inquiry {
                        control,
                        ..*inquiry
                    },
                    product,
                ));
                Ok(())
            });
        }
        while race.count(|()| true) > 0 {
            let mut decisions = race.advance()?.into_iter();
            if let Some(decision) = decisions.find(|decision| !matches!(decision, Ok(None))) {
                return decision;
            }
        }
        Ok(None)
    })
}

fn by_loops(inquiry: &Inquiry, product: &Product) -> Decision {
    let mut watched = product.clone();
    let saved = watch_product(&mut watched);
    let alarm = saved.closes(&mut watched.system);
    let system = watched.with_bad([alarm]);
    let Some(outcome) = inquiry.ask(&system)? else {
        return Ok(None);
    };
    match &outcome.verdict {
        Verdict::Unsafe(trace) => {
            let values = Values::new(&system, trace);
            let choice = |step, variable| values.at(step, variable);
            let repetition = values.repetition(saved.is_saved, &choice);
            if can_replay(&system) {
                return inquiry.refute(product, &repetition, outcome.engine, false);
            }
            // The solver has confirmed that the monitor saw a fair loop.
            let (mut trace, start) = (inquiry.project(trace.clone()), repetition.loop_start);
            trace.steps[repetition.length].inputs = trace.steps[start].inputs.clone();
            let verdict = Verdict::Lasso(trace, start);
            Ok(Some(Outcome { verdict, ..outcome }))
        }
        Verdict::Fault(_) => Ok(Some(outcome)),
        _ => Ok(is_finite(product).then(|| proved(outcome))),
    }
}

/// Tries bounds that double.
fn by_counting(inquiry: &Inquiry, product: &Product) -> Decision {
    let mut limit = 1;
    while inquiry.options.depth.is_none_or(|depth| limit <= 2 * depth) {
        let mut watched = product.clone();
        let (round, always) = (watched.add_round(), watched.system.constant(true));
        let alarm = count(&mut watched.system, round, always, limit).pop();
        match inquiry.ask(&watched.with_bad(alarm))? {
            Some(Outcome {
                verdict: Verdict::Unsafe(_),
                ..
            }) => limit *= 2,
            other => return Ok(other.map(proved)),
        }
    }
    Ok(None)
}

/// The outcome for a liveness property, from one that finds no fault with its reduction.
pub(super) fn proved(outcome: Outcome) -> Outcome {
    let verdict = match outcome.verdict {
        fault @ Verdict::Fault(_) => fault,
        _ => Verdict::Exhausted { vacuous: None },
    };
    Outcome { verdict, ..outcome }
}

/// A trace, by variable.
pub(super) struct Values<'a> {
    trace: &'a Trace,
    positions: FxHashMap<Term, usize>,
}

impl<'a> Values<'a> {
    pub fn new(system: &System, trace: &'a Trace) -> Self {
        let positions = system.variables().zip(0..).collect();
        Self { trace, positions }
    }

    pub fn at(&self, step: usize, variable: Term) -> Value {
        let (step, position) = (&self.trace.steps[step], self.positions[&variable]);
        match position.checked_sub(step.states.len()) {
            Some(input) => step.inputs[input].clone(),
            None => step.states[position].clone(),
        }
    }

    /// The loop from the step at which a monitor saved the state, to the last.
    pub fn repetition<'b>(
        &self,
        is_saved: Term,
        choice: &'b dyn Fn(usize, Term) -> Value,
    ) -> Repetition<'b> {
        let length = self.trace.steps.len() - 1;
        let before = (0..length).rfind(|&step| !self.at(step, is_saved).bit(0));
        Repetition {
            length,
            loop_start: before.expect("nothing is saved at first"),
            choice,
        }
    }
}
