//! Reduces `initial` and `guards` to constraints, for BTOR2 and AIGER, which have neither.
//!
//! Each takes one more state bit, after all others. The runs stay the same, step for step, so no
//! verdict and no counterexample's depth changes.

use super::{Format, WriteError};
use crate::{PropertyKind, Sort, State, System, Term};

/// Turns each initial value that `is_allowed` rejects into an `initial` condition.
pub(super) fn demote_initial_values(system: &mut System, is_allowed: impl Fn(usize, Term) -> bool) {
    for (position, state) in system.states.iter_mut().enumerate() {
        if let Some(init) = state.init.take_if(|init| !is_allowed(position, *init)) {
            system
                .initial
                .push(system.terms.equal(state.variable, init));
        }
    }
}

/// Leaves `initial` and `guards` empty.
pub(super) fn add_monitors(system: &mut System) {
    let terms = &mut system.terms;
    let init = Some(terms.boolean(true));
    if !system.initial.is_empty() {
        let (variable, next) = (
            terms.variable("is_first_step", Sort::Bool),
            terms.boolean(false),
        );
        let initial = terms.all(system.initial.drain(..));
        system.constraints.push(terms.implies(variable, initial));
        system.states.push(State {
            variable,
            init,
            next: Some(next),
        });
    }
    if !system.guards.is_empty() {
        let variable = terms.variable("guards_held", Sort::Bool);
        let next = Some(terms.all(system.guards.drain(..)));
        system.constraints.push(variable);
        system.states.push(State {
            variable,
            init,
            next,
        });
    }
}

/// Refuses a system that has a temporal property, or a term that `objection` describes.
pub(super) fn check_expressible(
    system: &System,
    format: Format,
    objection: impl Fn(Term) -> Option<String>,
) -> Result<(), WriteError> {
    let temporal = system
        .properties
        .iter()
        .find(|it| matches!(it.kind, PropertyKind::Temporal(_)));
    let feature = temporal
        .map(|property| format!("the temporal property `{}`", property.name))
        .or_else(|| system.used_terms().into_iter().find_map(objection));
    feature.map_or(Ok(()), |feature| {
        Err(WriteError::Inexpressible { format, feature })
    })
}
