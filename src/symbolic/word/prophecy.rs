//! Auxiliary state that lets a quantifier-free invariant over state variables do the job.
//!
//! A property that reads an array at a moving index needs an invariant about every cell. A frozen
//! variable that guesses the index at the start stands for that quantifier.
//! Invariant: what is added is listed in the certificate, whose checker knows why it is sound.
//!
//! Mann et al., "Counterexample-Guided Prophecy for Model Checking Modulo the Theory of Arrays",
//! TACAS 2021.

use rustc_hash::FxHashSet;
use vmt::{Operator, State, System, Term};

use crate::evidence::{Extension, Prophecy, changing_terms};

/// More guesses than this cost more than they are likely to give.
const MOST_PROPHECIES: usize = 4;

/// Turns the initial conditions that read inputs into constraints on a step marked as the first.
pub(super) fn mark_first_step(system: &mut System, extension: &mut Extension) -> Option<Term> {
    let inputs: FxHashSet<Term> = system.inputs.iter().copied().collect();
    let conditions = system.initial_conditions();
    let reads_input = system.terms.reaches(|term| inputs.contains(&term));
    let (open, closed): (Vec<Term>, _) = conditions.iter().partition(|it| reads_input[it.index()]);
    if open.is_empty() {
        return None;
    }
    system.states.iter_mut().for_each(|state| state.init = None);
    system.initial = closed;
    let terms = &mut system.terms;
    let first = State {
        variable: terms.variable("first step", vmt::Sort::Bool),
        init: Some(terms.boolean(true)),
        next: Some(terms.boolean(false)),
    };
    let all = terms.all(open);
    let fact = terms.implies(first.variable, all);
    system.constraints.push(fact);
    system.states.push(first);
    extension.history.push(first);
    Some(fact)
}

/// The indices at which the properties read arrays, other than those that never change.
pub(super) fn moving_indices(system: &System) -> Vec<Term> {
    let terms = &system.terms;
    let moves = changing_terms(system);
    let is_bound = terms.reaches(|term| terms.operator(term) == Operator::BoundVariable);
    let bad = system.properties.iter().map(|one| one.kind.terms()[0]);
    let reads = terms.cone(bad).into_iter();
    let mut indices: Vec<Term> = reads
        .filter(|&term| terms.operator(term) == Operator::Select)
        .map(|read| terms.operands(read)[1])
        .filter(|index| moves[index.index()] && !is_bound[index.index()])
        .collect();
    indices.sort_unstable();
    indices.dedup();
    indices.truncate(MOST_PROPHECIES);
    indices
}

/// Makes each property speak of a guess in place of each moving index.
pub(super) fn guess_indices(system: &mut System, extension: &mut Extension) {
    let indices = moving_indices(system).into_iter();
    let prophecies = indices.map(|value| Prophecy {
        variable: system.terms.variable("prophecy", system.terms.sort(value)),
        value,
    });
    extension.prophecies.extend(prophecies);
    let prophecies = &extension.prophecies;
    system.states.extend(prophecies.iter().map(Prophecy::state));
    let guess = |term| Some(prophecies.iter().find(|one| one.value == term)?.variable);
    for property in &mut system.properties {
        let bad = &mut property.kind.terms_mut()[0];
        let guessed = system.terms.substitute(&[*bad], guess)[0];
        *bad = extension.when_prophecies_hold(&mut system.terms, guessed);
    }
}
