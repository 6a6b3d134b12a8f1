//! Replaying a word-level counterexample, and finding out whether a model has runs at all.
//!
//! Invariant: the evaluator replays whatever it can. Where the model leaves a meaning open, as with
//! functions, declared sorts, quantifiers and division by zero, a new solver must find the run again
//! in the model as read, with the claimed values of the scalar variables.

use std::sync::mpsc::channel;
use std::time::Duration;

use vmt::Operator::{Apply, Equal};
use vmt::{Sort, Step, System, Term, Terms, Trace, Value};

use crate::circuit::Start;
use crate::control::{Control, Stopped};
use crate::evidence::vacuity::{HORIZONS, NO_RUNS};
use crate::evidence::{Rejection, replay};
use crate::smt::{Choices, IS_AVAILABLE, Opaque, Runs, free_variables, restrict, session};

/// A warning must not hold back a verdict, so only models this small are searched for an early end.
const LARGEST_UNROLLED: usize = 2000;
/// Nor is any model searched for longer than this.
const LONGEST_SEARCH: Duration = Duration::from_secs(2);

/// Whether the values of the variables can fail to determine what the system does.
pub fn has_open_meanings(system: &System) -> bool {
    let terms = &system.terms;
    terms.iter().any(|term| is_open(terms, term))
        && (system.used_terms().into_iter()).any(|term| is_open(terms, term))
}

/// [`replay`] for any system. Where meanings are open, `bad` must hold at the last step.
pub fn confirm(
    system: &System,
    bad: Term,
    step_count: usize,
    choice: impl Fn(usize, Term) -> Value,
    control: &Control,
) -> Result<Trace, Rejection> {
    let Some(last) = step_count
        .checked_sub(1)
        .filter(|_| IS_AVAILABLE && has_open_meanings(system))
    else {
        return replay(system, bad, step_count, choice, control);
    };
    let values = session(control, |session| {
        let mut runs = Runs::new(session, system.clone(), Start::Initial, &Opaque::default());
        let mut conditions = vec![runs.at(last, bad)];
        for step in 0..=last {
            for variable in free_variables(system, step) {
                let value = choice(step, variable);
                if value.scalar_sort().is_some() {
                    let sides = [runs.at(step, variable), runs.system.terms.constant(value)];
                    conditions.push(runs.system.terms.build(Equal, &sides));
                }
            }
        }
        let exists = runs.exists(last, &conditions)?;
        exists.then(|| runs.values(last, true)).transpose()
    })?;
    let values = values.ok_or_else(|| Rejection::Invalid("the model has no such trace".into()))?;
    let steps = values.iter().map(|values| {
        let mut states: Vec<Value> = system.variables().map(|one| values[&one].clone()).collect();
        let inputs = states.split_off(system.states.len());
        Step { states, inputs }
    });
    Ok(Trace {
        steps: steps.collect(),
    })
}

/// [`confirm`] for values that are given in full, or else are zero.
pub fn confirm_choices(
    system: &System,
    bad: Term,
    choices: &Choices,
    control: &Control,
) -> Result<Trace, Rejection> {
    let zero = |variable| Value::zero(&system.terms, system.terms.sort(variable));
    let choice = |step: usize, variable| {
        choices[step]
            .get(&variable)
            .cloned()
            .unwrap_or_else(|| zero(variable))
    };
    confirm(system, bad, choices.len(), choice, control)
}

/// Whether the values of the variables can fail to determine this term.
fn is_open(terms: &Terms, term: Term) -> bool {
    let is_declared = |sort| matches!(sort, Sort::Uninterpreted(_));
    let mut layers = std::iter::successors(Some(terms.sort(term)), |sort| match *sort {
        Sort::Array(array) => Some(terms.element_sort(array)),
        _ => None,
    });
    layers.any(|sort| {
        is_declared(sort)
            || matches!(sort, Sort::Array(array) if is_declared(terms.index_sort(array)))
    }) || terms.divisor(term).is_some_and(|divisor| {
        let zero = Value::zero(terms, terms.sort(divisor));
        terms.value(divisor).is_none_or(|value| *value == zero)
    }) || matches!(terms.operator(term), Apply(_))
        || terms.operator(term).is_binder()
}

/// As [`vacuity`](crate::evidence::vacuity), for a model that cannot be blasted.
pub fn word_vacuity(system: &System, control: &Control) -> Result<Option<&'static str>, Stopped> {
    let part = restrict(system, &[], &[]);
    let cone = part.terms.cone(part.roots());
    let is_hard = cone
        .iter()
        .any(|&term| part.terms.operator(term).is_binder());
    if cone.is_empty() || is_hard {
        return Ok(None);
    }
    let can_end = !part.constraints.is_empty() || !part.guards.is_empty();
    let is_worth = |&(step, _): &(usize, &str)| can_end && step * cone.len() <= LARGEST_UNROLLED;
    let horizons = HORIZONS.into_iter().take(3).take_while(is_worth);
    let (own, (is_working, end)) = (&Control::default(), channel::<()>());
    let reason = std::thread::scope(|scope| {
        let _is_working = is_working;
        scope.spawn(move || {
            _ = end.recv_timeout(LONGEST_SEARCH);
            own.stop();
        });
        session(own, |session| {
            let mut runs = Runs::new(session, part.clone(), Start::Initial, &Opaque::default());
            for (step, reason) in [(0, NO_RUNS)].into_iter().chain(horizons) {
                if !runs.exists(step, &[])? {
                    return Ok(Some(reason));
                }
            }
            Ok(None)
        })
    });
    // Z3 not knowing is no reason to lose the verdict.
    reason.or_else(|_| control.checkpoint().map(|()| None))
}
