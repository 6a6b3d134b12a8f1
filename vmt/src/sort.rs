//! The sorts of SMT-LIB 2.6 that a model may use.
//!
//! Compound sorts are interned in [`Terms`](crate::Terms), so two sorts of one arena are the same
//! exactly when they compare equal.

/// The widest bit-vector, in bits.
pub const MAX_WIDTH: u32 = 1 << 20;

/// How deeply array sorts may nest. This bounds every recursion over sorts and values.
pub const MAX_ARRAY_NESTING: usize = 16;

/// The sort of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Bool,
    /// Of this width, from 1 to [`MAX_WIDTH`].
    BitVector(u32),
    Integer,
    Real,
    Array(ArraySort),
    Uninterpreted(UninterpretedSort),
}

/// An array sort; see [`Terms::index_sort`](crate::Terms::index_sort) and
/// [`Terms::element_sort`](crate::Terms::element_sort).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArraySort(pub(crate) u32);

/// A declared sort, of which nothing is known but that it is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UninterpretedSort(pub(crate) u32);

/// Why a sort or a term cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SortError {
    #[error("`{operator}` cannot be applied to {operands}")]
    Operands { operator: String, operands: String },
    #[error("a bit-vector must have 1 to {MAX_WIDTH} bits, not {0}")]
    Width(u64),
    #[error("array sorts may nest at most {MAX_ARRAY_NESTING} deep")]
    ArrayNesting,
    #[error("arrays indexed by arrays are not supported")]
    ArrayIndex,
}

impl Sort {
    /// The bit-vector sort of this width, if the width is within limits.
    pub fn bit_vector(width: u64) -> Result<Sort, SortError> {
        match u32::try_from(width) {
            Ok(width @ 1..=MAX_WIDTH) => Ok(Sort::BitVector(width)),
            _ => Err(SortError::Width(width)),
        }
    }

    /// The number of bits of a Boolean or a bit-vector.
    pub fn width(self) -> Option<u32> {
        match self {
            Sort::Bool => Some(1),
            Sort::BitVector(width) => Some(width),
            _ => None,
        }
    }
}
