//! The reductions of liveness to safety, each a monitor that raises an alarm.
//!
//! A monitor starts afresh after any step at which `is_calm` is false. Invariant: on a run that is
//! calm from some step on, and on which the conditions recur, the alarm of [`count`] is raised.
//! So is that of [`watch_loop`], for some choice of its input, if the states are finitely many.
//!
//! Claessen and Sörensson, "A Liveness Checking Algorithm that Counts", FMCAD 2012; Biere, Artho
//! and Schuppan, "Liveness Checking as Safety Checking", FMICS 2002.

use vmt::{BigInt, BigRational, Operator, Sort, System, Term};

use super::has_finite_sort;
use crate::circuit::{Host, cone_of_influence};
use crate::ltl::Product;

/// Alarm `k` says that `event` has held more than `k` times, for each `k` below `limit`.
pub fn count<Model: Host>(
    host: &mut Model,
    event: Model::Signal,
    is_calm: Model::Signal,
    limit: usize,
) -> Vec<Model::Signal> {
    let mut arrives = event;
    let alarms = (0..limit).map(|_| {
        let flag = host.flag();
        let is_reached = host.or(flag, arrives);
        let next = host.and(is_calm, is_reached);
        host.set_next(flag, next);
        arrives = host.and(flag, event);
        host.and(flag, is_calm)
    });
    alarms.collect()
}

/// A monitor that saves the state at a step of its own choice.
pub struct Saved<Signal> {
    /// A register that holds from the step after that one.
    pub is_saved: Signal,
    /// Each state variable, with its saved value.
    pub copies: Vec<[Signal; 2]>,
    /// Every condition has held from that step on, and before this one.
    pub has_gone_round: Signal,
}

pub fn watch_loop<Model: Host>(
    host: &mut Model,
    state: &[Model::Signal],
    conditions: &[Model::Signal],
    is_calm: Model::Signal,
) -> Saved<Model::Signal> {
    let (saves, is_saved) = (host.input(), host.flag());
    let has_begun = host.or(saves, is_saved);
    let goes_on = host.and(has_begun, is_calm);
    host.set_next(is_saved, goes_on);
    let copies = state.iter().map(|&variable| {
        let copy = host.register(variable);
        let next = host.choose(is_saved, [copy, variable]);
        host.set_next(copy, next);
        [variable, copy]
    });
    let copies = copies.collect();
    let seen = conditions.iter().map(|&condition| {
        let flag = host.flag();
        let has_held = host.or(flag, condition);
        let next = host.and(goes_on, has_held);
        host.set_next(flag, next);
        flag
    });
    let seen: Vec<_> = seen.chain([is_saved]).collect();
    Saved {
        is_saved,
        copies,
        has_gone_round: host.all(&seen),
    }
}

impl<Signal: Copy> Saved<Signal> {
    /// The alarm: a fair loop has come back to the saved values.
    pub fn closes(&self, host: &mut impl Host<Signal = Signal>) -> Signal {
        let copies = self.copies.iter();
        let same: Vec<Signal> = copies.map(|&[now, then]| host.equal(now, then)).collect();
        let is_same = host.all(&same);
        host.and(self.has_gone_round, is_same)
    }
}

impl Saved<Term> {
    /// The alarm for any number of states: a fair loop has brought back what has finitely many
    /// values, and none of the `measures` [falls](Self::falls). On a fair run, by Ramsey's theorem,
    /// either that happens or one measure falls again and again, which it cannot.
    pub fn stalls(&self, system: &mut System, measures: &[Term]) -> Term {
        let mut copies = self.copies.clone();
        copies.retain(|&[now, _]| has_finite_sort(&system.terms, system.terms.sort(now)));
        let is_back = Self { copies, ..*self }.closes(system);
        measures.iter().fold(is_back, |alarm, &measure| {
            let falls = self.falls(system, measure);
            let stays = system.not(falls);
            system.and(alarm, stays)
        })
    }

    /// That a number, a function of the state alone, was not negative and has lost at least 1.
    pub fn falls(&self, system: &mut System, measure: Term) -> Term {
        let terms = &mut system.terms;
        let copy = |term| Some(self.copies.iter().find(|pair| pair[0] == term)?[1]);
        let saved = terms.substitute(&[measure], copy)[0];
        let [zero, one] = [0, 1]
            .map(BigInt::from)
            .map(|number| match terms.sort(measure) {
                Sort::Real => terms.constant(BigRational::from(number)),
                _ => terms.constant(number),
            });
        let lower = terms.build(Operator::Subtract, &[saved, one]);
        let has_fallen = terms.build(Operator::LessOrEqual, &[measure, lower]);
        let had_room = terms.build(Operator::LessOrEqual, &[zero, saved]);
        terms.and(had_room, has_fallen)
    }
}

/// [`watch_loop`] on all the state that bears on a product's runs and conditions.
pub fn watch_product(product: &mut Product) -> Saved<Term> {
    let Product { system, conditions } = product;
    let cone = cone_of_influence(system, conditions);
    let mut state: Vec<Term> = system.states.iter().map(|state| state.variable).collect();
    state.retain(|variable| cone.binary_search(variable).is_ok());
    let always = system.constant(true);
    watch_loop(system, &state, conditions, always)
}
