//! Decides tiny finite systems by breadth-first search over every state and input.
//!
//! It follows the definition of a [`System`] word for word and uses only the evaluator, so that it
//! can judge the engines.

use rustc_hash::FxHashSet;

use crate::{Array, Evaluator, PropertyKind, Sort, State, Step, System, Term, Terms, Value};

/// The depth of each property's shortest counterexample, or none if it holds.
///
/// # Panics
/// Unless every sort is finite and every property is a bad condition.
pub fn brute_force(system: &System) -> Vec<Option<usize>> {
    let terms = &system.terms;
    let inputs = assignments(terms, &system.inputs);
    let variables: Vec<Term> = system.states.iter().map(|state| state.variable).collect();
    let mut evaluator = Evaluator::new(terms);
    let mut depths = vec![None; system.properties.len()];
    // Step 0 restricts the inputs too, so its states do not count as seen.
    let (mut frontier, mut seen) = (assignments(terms, &variables), FxHashSet::default());
    for depth in 0.. {
        if frontier.is_empty() || depths.iter().all(Option::is_some) {
            break;
        }
        for states in std::mem::take(&mut frontier) {
            for inputs in &inputs {
                evaluator.set_step(
                    system,
                    &Step {
                        states: states.clone(),
                        inputs: inputs.clone(),
                    },
                );
                if (depth == 0 && !is_initial(system, &mut evaluator))
                    || !all_hold(&mut evaluator, &system.constraints)
                {
                    continue;
                }
                for (property, found) in system.properties.iter().zip(&mut depths) {
                    assert!(
                        matches!(property.kind, PropertyKind::Bad(_)),
                        "only safety is decided"
                    );
                    if found.is_none() && all_hold(&mut evaluator, property.kind.terms()) {
                        *found = Some(depth);
                    }
                }
                if all_hold(&mut evaluator, &system.guards) {
                    let successors = product(system.states.iter().map(|state| match state.next {
                        Some(next) => vec![value(&mut evaluator, next)],
                        None => values(terms, terms.sort(state.variable)),
                    }));
                    frontier.extend(successors.into_iter().filter(|it| seen.insert(it.clone())));
                }
            }
        }
    }
    depths
}

fn value(evaluator: &mut Evaluator, term: Term) -> Value {
    evaluator
        .evaluate(term)
        .expect("terms over finite sorts have values")
}

pub(super) fn all_hold(evaluator: &mut Evaluator, conditions: &[Term]) -> bool {
    conditions
        .iter()
        .all(|&condition| value(evaluator, condition).bit(0))
}

fn is_initial(system: &System, evaluator: &mut Evaluator) -> bool {
    let starts_right = |state: &State| {
        state
            .init
            .is_none_or(|init| value(evaluator, init) == value(evaluator, state.variable))
    };
    system.states.iter().all(starts_right) && all_hold(evaluator, &system.initial)
}

/// Every way to give values to some variables of tiny finite sorts.
pub fn assignments(terms: &Terms, variables: &[Term]) -> Vec<Vec<Value>> {
    product(
        variables
            .iter()
            .map(|&variable| values(terms, terms.sort(variable))),
    )
}

pub(super) fn values(terms: &Terms, sort: Sort) -> Vec<Value> {
    let Sort::Array(array) = sort else {
        let width = sort.width().expect("the sort is finite");
        return (0..1 << width)
            .map(|number| Value::from_number(sort, number))
            .collect();
    };
    let [indices, elements] =
        [terms.index_sort(array), terms.element_sort(array)].map(|it| values(terms, it));
    let contents = product(indices.iter().map(|_| elements.clone())).into_iter();
    let array = |cells| Array::new(elements[0].clone(), indices.iter().cloned().zip(cells)).into();
    contents.map(array).collect()
}

fn product(factors: impl Iterator<Item = Vec<Value>>) -> Vec<Vec<Value>> {
    factors.fold(vec![Vec::new()], |prefixes, factor| {
        let extended = prefixes.iter().flat_map(|prefix| {
            factor
                .iter()
                .map(move |last| prefix.iter().chain([last]).cloned().collect())
        });
        extended.collect()
    })
}
