//! The supported subset of concurrent assertions (IEEE 1800-2017, clause 16 and annex F).
//!
//! A property is parsed into sequences over numbered Boolean expressions, its *atoms*. Anything
//! outside the subset is refused by name. Nothing here knows what an atom means.

mod automaton;
mod named;
mod parser;

pub use automaton::{Automaton, Obligations};
pub use parser::{Parsed, Surroundings, parse};

/// Bounds on a delay or a repetition, as positions among the property's counts.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub least: usize,
    /// None for `$`.
    pub most: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Sequence {
    /// One cycle, whatever happens in it.
    Cycle,
    /// One cycle in which an atom holds.
    Atom(usize),
    /// `left ##[bounds] right`.
    Delay(Box<Sequence>, Bounds, Box<Sequence>),
    /// `sequence[*bounds]`.
    Repeat(Box<Sequence>, Bounds),
    Or(Box<Sequence>, Box<Sequence>),
}

/// `antecedent |-> [not | s_eventually] consequent`, to which every property of the subset reduces.
#[derive(Clone, Debug)]
pub struct Property {
    pub antecedent: Option<Sequence>,
    pub negated: bool,
    /// Then the consequent is an atom.
    pub is_eventual: bool,
    pub consequent: Sequence,
}
