//! Replaying a counterexample on the word-level system.
//!
//! Invariant: only free values are taken from the claim. Every other value is computed by the
//! evaluator, and every condition of the system is checked at every step.

use rustc_hash::FxHashMap;
use vmt::{EvaluationError, Evaluator, Step, System, Term, Trace, Value};

use super::{Rejection, require};
use crate::control::Control;

impl From<EvaluationError> for Rejection {
    fn from(error: EvaluationError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// The trace up to the first of `step_count` steps at which `bad` holds. `choice` gives the value,
/// at a step, of an input or of a state that the system leaves free there.
pub fn replay(
    system: &System,
    bad: Term,
    step_count: usize,
    choice: impl Fn(usize, Term) -> Value,
    control: &Control,
) -> Result<Trace, Rejection> {
    let is_bad = |_, evaluator: &mut Evaluator| evaluator.holds(bad);
    replay_until(system, is_bad, step_count, choice, control)
}

/// The trace up to the first step that `is_last` accepts, given the values at that step.
pub(super) fn replay_until(
    system: &System,
    mut is_last: impl FnMut(usize, &mut Evaluator) -> Result<bool, EvaluationError>,
    step_count: usize,
    choice: impl Fn(usize, Term) -> Value,
    control: &Control,
) -> Result<Trace, Rejection> {
    let mut evaluator = Evaluator::new(&system.terms);
    let mut trace = Trace::default();
    for step in 0..step_count {
        control.checkpoint()?;
        let inputs = system
            .inputs
            .iter()
            .map(|&input| choice(step, input))
            .collect();
        let states = system.states.iter().map(|state| match state.next {
            Some(next) if step > 0 => evaluator.evaluate(next),
            _ => Ok(choice(step, state.variable)),
        });
        let states = states.collect::<Result<_, _>>()?;
        let mut values = Step { states, inputs };
        evaluator.set_step(system, &values);
        if step == 0 {
            for (position, init) in initialisation_order(system) {
                values.states[position] = evaluator.evaluate(init)?;
                evaluator.set(
                    system.states[position].variable,
                    values.states[position].clone(),
                );
            }
            require_all(
                &mut evaluator,
                &system.initial,
                "an initial condition",
                step,
            )?;
        }
        require_all(&mut evaluator, &system.constraints, "a constraint", step)?;
        trace.steps.push(values);
        if is_last(step, &mut evaluator)? {
            return Ok(trace);
        }
        require_all(
            &mut evaluator,
            &system.guards,
            "the transition relation",
            step,
        )?;
    }
    Err(Rejection::Invalid(
        "the trace does not violate the property".to_owned(),
    ))
}

fn require_all(
    evaluator: &mut Evaluator,
    conditions: &[Term],
    what: &str,
    step: usize,
) -> Result<(), Rejection> {
    for &condition in conditions {
        if !evaluator.holds(condition)? {
            return require(false, &format!("the trace breaks {what} at step {step}"));
        }
    }
    Ok(())
}

/// The states that have an initial value, each after those that its value reads.
fn initialisation_order(system: &System) -> Vec<(usize, Term)> {
    let states = system.states.iter().enumerate();
    let initialised: FxHashMap<Term, (usize, Term)> = states
        .filter_map(|(position, state)| Some((state.variable, (position, state.init?))))
        .collect();
    let mut is_seen = vec![false; system.terms.len()];
    let mut pending: Vec<(Term, bool)> = initialised
        .keys()
        .map(|&variable| (variable, false))
        .collect();
    let mut order = Vec::new();
    while let Some((term, is_leaving)) = pending.pop() {
        if is_leaving {
            order.push(initialised[&term]);
        } else if !std::mem::replace(&mut is_seen[term.index()], true) {
            match initialised.get(&term) {
                Some(&(_, init)) => pending.extend([(term, true), (init, false)]),
                None => pending.extend(system.terms.operands(term).iter().map(|&one| (one, false))),
            }
        }
    }
    order
}
