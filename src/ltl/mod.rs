//! Linear temporal logic: reading formulas, and translating them to small Büchi automata or to a
//! symbolic tableau.
//!
//! A formula is a Boolean [`vmt::Term`] with temporal operators. Translation rewrites it, builds a
//! generalised automaton, reduces that, degeneralises it and reduces again. Every stage keeps the
//! language. (Duret-Lutz, "LTL translation improvements in Spot 1.0", 2014.)

mod automaton;
mod components;
mod cube;
mod degeneralise;
mod formula;
mod graph;
mod parse;
mod product;
mod simulation;
mod tableau;
mod vocabulary;

use vmt::{Term, Terms};

pub use automaton::Automaton;
pub use components::{Components, Strength};
pub use parse::{ParseError, parse};
pub use product::{Direction, Product};
pub use vocabulary::{Propositions, Vocabulary};

/// How deeply the operators of a formula may nest. This bounds every recursion over formulas.
const MAX_NESTING: usize = 200;

/// Why a formula has no automaton.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslationError {
    #[error("a formula may have at most {0} {1}")]
    TooLarge(usize, &'static str),
    #[error("`{0}` is not supported around or inside a temporal operator")]
    Unsupported(String),
}

/// An automaton that accepts exactly the runs on which `formula` holds at step 0.
pub fn translate(terms: &Terms, formula: Term) -> Result<Automaton, TranslationError> {
    let mut formulas = formula::Formulas::default();
    let root = formulas.import(terms, formula)?;
    let generalised = simulation::reduce(tableau::build(&formulas, root)?.trim());
    let mut graph = degeneralise::degeneralise(&generalised);
    // A state on no cycle may accept or not, and either choice may let it merge with another.
    for accepts in [true, false] {
        graph.mark_transient_states(accepts);
        graph = simulation::reduce(graph);
    }
    Ok(Automaton::new(formulas.atoms, graph.trim()))
}
