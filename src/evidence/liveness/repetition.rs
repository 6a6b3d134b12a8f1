//! Runs whose choices repeat for ever, though their states need not.
//!
//! Engines close a loop only on the state that matters to them. The rest, such as a counter of
//! cycles, may take several turns to come back, or never do so. Invariant: the first case ends in
//! an ordinary lasso. The second ends in a safety problem, which says that every later turn is as
//! legal and as fair as the first.

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Evaluator, Operator, PropertyKind, Sort, Substitution, System, Term, Trace, Value};

use crate::circuit::{Host, cone_of_influence};
use crate::control::Control;
use crate::evidence::replay::replay_until;
use crate::evidence::{Rejection, replay_lasso};
use crate::ltl::Product;

/// The state gets this many more steps to come back, and this many evaluations of a term.
const STEP_LIMIT: usize = 1 << 13;
const WORK_LIMIT: usize = 1 << 24;

/// The choices of steps `loop_start..length` repeat.
pub struct Repetition<'a> {
    pub length: usize,
    pub loop_start: usize,
    /// As for [`crate::evidence::replay`]. Only states are asked for at step `length`.
    pub choice: &'a dyn Fn(usize, Term) -> Value,
}

impl Repetition<'_> {
    fn period(&self) -> usize {
        self.length - self.loop_start
    }

    /// The choices at every step. A free state is chosen by the step before it.
    fn unending(&self, system: &System) -> impl Fn(usize, Term) -> Value + use<'_> {
        let inputs: FxHashSet<Term> = system.inputs.iter().copied().collect();
        move |step, variable| {
            let first = self.loop_start + usize::from(!inputs.contains(&variable));
            let turned = |later: usize| first + later % self.period();
            (self.choice)(step.checked_sub(first).map_or(step, turned), variable)
        }
    }

    /// The replayed lasso and the step that its last one repeats, if the whole state comes back
    /// within a modest number of turns.
    pub fn close(
        &self,
        system: &System,
        property: &PropertyKind,
        control: &Control,
    ) -> Result<Option<(Trace, usize)>, Rejection> {
        let choice = self.unending(system);
        let limit = self.length + STEP_LIMIT.min(WORK_LIMIT / system.terms.len().max(1));
        let (mut visits, mut loop_start) = (FxHashMap::default(), None);
        let is_last = |step: usize, evaluator: &mut Evaluator| {
            if (step.checked_sub(self.loop_start)).is_some_and(|it| it % self.period() == 0) {
                let state = system.states.iter();
                let state = state.map(|state| evaluator.evaluate(state.variable));
                loop_start = visits.insert(state.collect::<Result<Vec<_>, _>>()?, step);
            }
            Ok(loop_start.is_some() || step == limit)
        };
        let count = replay_until(system, is_last, limit + 1, &choice, control)?
            .steps
            .len();
        let replay = |start| {
            Ok((
                replay_lasso(system, property, count, start, &choice, control)?,
                start,
            ))
        };
        loop_start.map(replay).transpose()
    }

    /// The replayed run up to step `length`, and a system that is safe only if the unending run is
    /// a fair run of the product. There is none if some value cannot be written as a term.
    pub fn departure(
        &self,
        product: &Product,
        control: &Control,
    ) -> Result<Option<(Trace, System)>, Rejection> {
        let (system, conditions) = (&product.system, &product.conditions);
        let mut moments = vec![None; conditions.len()];
        let is_last = |step: usize, evaluator: &mut Evaluator| {
            for (moment, &condition) in moments.iter_mut().zip(conditions) {
                if (self.loop_start..self.length).contains(&step) && evaluator.holds(condition)? {
                    *moment = Some(step - self.loop_start);
                }
            }
            Ok(step == self.length)
        };
        let choice = self.unending(system);
        let trace = replay_until(system, is_last, self.length + 1, choice, control)?;
        let unfair = || Rejection::Invalid("the loop is not fair".to_owned());
        let moments: Vec<usize> = moments
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(unfair)?;
        let driven = drive(product.clone(), &trace.steps[self.loop_start..], &moments);
        Ok(driven.map(|system| (trace, system)))
    }
}

/// The product as it goes round a `turn`, whose last step is the first of the next. It is bad to
/// break a constraint, or to miss a condition at its moment of the turn.
fn drive(mut product: Product, turn: &[vmt::Step], moments: &[usize]) -> Option<System> {
    let cone = cone_of_influence(&product.system, &product.conditions);
    let matters = |variable: Term| cone.binary_search(&variable).is_ok();
    let (system, period) = (&mut product.system, turn.len() - 1);
    let width = period.bit_width();
    let position = system.terms.variable("$position", Sort::BitVector(width));
    let terms = &mut system.terms;
    let numbers: Vec<Term> = (0..=period as u64)
        .map(|it| terms.bit_vector(width, it))
        .collect();
    let is_at: Vec<Term> = numbers
        .iter()
        .map(|&it| terms.equal(position, it))
        .collect();
    let table = |terms: &mut vmt::Terms, sort, values: Vec<&Value>| {
        let mut result = terms.literal(sort, values[0])?;
        for (&value, &is_now) in values.iter().zip(&is_at).filter(|it| *it.0 != values[0]) {
            let value = terms.literal(sort, value)?;
            result = terms.ite(is_now, value, result);
        }
        Some(result)
    };
    let mut inputs = Substitution::default();
    for (number, &input) in system.inputs.iter().enumerate().filter(|it| matters(*it.1)) {
        let values = turn[..period].iter().map(|step| &step.inputs[number]);
        let sort = terms.sort(input);
        inputs.insert(input, table(terms, sort, values.collect())?);
    }
    let states = system.states.iter_mut().enumerate();
    for (number, state) in states.filter(|(_, state)| matters(state.variable)) {
        let sort = terms.sort(state.variable);
        state.init = Some(terms.literal(sort, &turn[0].states[number])?);
        if state.next.is_none() {
            let values = turn[1..].iter().map(|step| &step.states[number]);
            state.next = Some(table(terms, sort, values.collect())?);
        }
    }
    let following = terms.build(Operator::BitAdd, &[position, numbers[1]]);
    system.states.push(vmt::State {
        variable: position,
        init: Some(numbers[0]),
        next: Some(terms.ite(is_at[period - 1], numbers[0], following)),
    });
    let due = moments.iter().zip(&product.conditions);
    let mut duties: Vec<Term> = due.map(|(&at, &it)| terms.implies(is_at[at], it)).collect();
    duties.extend(system.constraints.drain(..).chain(system.guards.drain(..)));
    system.initial.clear();
    let is_on_course = system.all(&duties);
    let departs = system.not(is_on_course);
    let mut system = product.with_bad([departs]);
    system.map_roots(|terms, root| inputs.apply(terms, root));
    Some(system)
}
