//! Brings a system into the shape that BTOR2 files have.
//!
//! Afterwards there are no `initial` conditions or guards, a constant array occurs only as a whole
//! initial value, and an initial value reads only earlier states, as BTOR2's own parser demands.

use crate::format::monitors::{add_monitors, demote_initial_values};
use crate::format::{Format, WriteError};
use crate::{ArraySort, Operator, Sort, State, Substitution, System, Term, Value};

/// The widest index at which an array is filled by one write to each cell.
const MAX_FILLED_INDEX: u32 = 10;

/// The stage of terms that read an input.
const LAST_STAGE: usize = usize::MAX;

pub(super) fn lower(system: &mut System) -> Result<(), WriteError> {
    replace_constant_arrays(system)?;
    let stages = stages(system);
    demote_initial_values(system, |position, init| stages[init.index()] <= position);
    replace_constant_arrays(system)?;
    add_monitors(system);
    Ok(())
}

/// For each term, by index, how many states must be declared before it can be written.
pub(super) fn stages(system: &System) -> Vec<usize> {
    let mut stages = vec![0; system.terms.len()];
    for input in &system.inputs {
        stages[input.index()] = LAST_STAGE;
    }
    for (position, state) in system.states.iter().enumerate() {
        stages[state.variable.index()] = position + 1;
    }
    for term in system.terms.iter() {
        for operand in system.terms.operands(term) {
            stages[term.index()] = stages[term.index()].max(stages[operand.index()]);
        }
    }
    stages
}

fn replace_constant_arrays(system: &mut System) -> Result<(), WriteError> {
    // Whole initial values stay, so only their elements take part.
    let mut filled = Vec::new();
    for (position, state) in system.states.iter_mut().enumerate() {
        if let Some(init) = &mut state.init
            && let operator @ Operator::ConstantArray(_) = system.terms.operator(*init)
        {
            *init = system.terms.operands(*init)[0];
            filled.push((position, operator));
        }
    }
    let mut substitution = Substitution::default();
    for term in system.used_terms() {
        let operator @ Operator::ConstantArray(sort) = system.terms.operator(term) else {
            continue;
        };
        let element = system.terms.operands(term)[0];
        let element = substitution.apply(&mut system.terms, element);
        let array = if system.terms.value(element).is_some() {
            let variable = system.terms.variable("constant_array", Sort::Array(sort));
            filled.push((system.states.len(), operator));
            system.states.push(State {
                variable,
                init: Some(element),
                next: Some(variable),
            });
            variable
        } else {
            fill(system, sort, element)?
        };
        substitution.insert(term, array);
    }
    system.map_roots(|terms, root| substitution.apply(terms, root));
    for (position, operator) in filled {
        let init = &mut system.states[position].init;
        *init = init.map(|element| system.terms.build(operator, &[element]));
    }
    Ok(())
}

/// An array with `element` written to every cell.
fn fill(system: &mut System, sort: ArraySort, element: Term) -> Result<Term, WriteError> {
    let index_sort = system.terms.index_sort(sort);
    let Some(width) = index_sort
        .width()
        .filter(|&width| width <= MAX_FILLED_INDEX)
    else {
        let feature = "a large array that is filled with a varying value".into();
        return Err(WriteError::Inexpressible {
            format: Format::Btor2,
            feature,
        });
    };
    let base = system.add_input("overwritten_array", Sort::Array(sort));
    Ok((0..1 << width).fold(base, |array, cell| {
        let index = system.terms.constant(Value::from_number(index_sort, cell));
        system.terms.store(array, index, element)
    }))
}
