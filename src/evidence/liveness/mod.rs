//! Evidence about liveness: the reductions to safety, the proofs that rest on them, and runs that
//! repeat. `../lasso.rs` judges a property on a lasso.
//!
//! Invariant: the extensions defined here are the only ones that a liveness proof may use, and none
//! of them removes a fair run.

mod argument;
mod monitor;
mod repetition;
mod stored;

pub use argument::{
    Argument, Diagram, Entry, Fact, Monitor, Safety, Tail, calm, loop_state, own_conditions,
};
pub use monitor::{Saved, count, watch_loop, watch_product};
pub use repetition::Repetition;
pub use stored::as_safety;

use vmt::{PropertyKind, Sort, System, Terms};

use crate::circuit::{Unsupported, cone_of_influence};
use crate::ltl::Product;

/// The product of a model with a liveness property.
pub fn product(model: &System, property: &PropertyKind) -> Result<Product, Unsupported> {
    Product::new(model, property).map_err(|_| Unsupported::Theory("temporal operators in words"))
}

/// Whether the state that bears on a product's fair runs has finitely many values. Only then does
/// a fair run imply a fair lasso.
pub fn is_finite(Product { system, conditions }: &Product) -> bool {
    let cone = cone_of_influence(system, conditions);
    let state = system.states.iter().map(|state| state.variable);
    state
        .filter(|variable| cone.binary_search(variable).is_ok())
        .all(|variable| has_finite_sort(&system.terms, system.terms.sort(variable)))
}

fn has_finite_sort(terms: &Terms, sort: Sort) -> bool {
    match sort {
        Sort::Array(array) => [terms.index_sort(array), terms.element_sort(array)]
            .iter()
            .all(|&part| has_finite_sort(terms, part)),
        _ => sort.width().is_some(),
    }
}

/// Whether the evaluator alone can replay a run, with no solver to give meaning to functions.
pub fn can_replay(system: &System) -> bool {
    !super::word::has_open_meanings(system)
}
