//! Word-level transition systems: sorts, hash-consed terms, values, an evaluator and traces.

mod array;
mod bit_vector;
mod build;
mod derived;
mod evaluator;
mod format;
pub mod guarded;
mod import;
mod operator;
#[cfg(feature = "random")]
pub mod random;
mod rewrite;
mod semantics;
mod sort;
mod substitution;
mod system;
mod terms;
mod trace;
mod typing;
mod value;

pub use array::Array;
pub use bit_vector::BitVector;
pub use derived::Derived;
pub use evaluator::{EvaluationError, Evaluator};
pub use format::{
    Cause, Dve, Format, Location, Printer, ReadError, WriteError, read, read_file,
    read_file_to_extend, write, write_circuit, write_horn,
};
pub use import::Import;
pub use num_bigint::{BigInt, BigUint};
pub use operator::{Function, Operator, Temporal};
pub use rewrite::{Rewriting, rewrite};
pub use semantics::compute;
pub use sort::{ArraySort, MAX_ARRAY_NESTING, MAX_WIDTH, Sort, SortError, UninterpretedSort};
pub use substitution::Substitution;
pub use system::{Property, PropertyKind, State, System};
pub use terms::{Signature, Term, Terms};
pub use trace::{Step, Trace};
pub use value::Value;

/// The value of a real.
pub type BigRational = num_rational::Ratio<BigInt>;
