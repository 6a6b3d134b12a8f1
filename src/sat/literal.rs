//! A Boolean variable or its negation: a literal of a solver, or a signal of a circuit.
//!
//! Invariant: variable 0 is the constant false, as in AIGER.

use std::fmt;
use std::ops::{BitXor, Not};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(pub(super) u32);

impl Literal {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    /// Stands for no literal, in tables too large for an `Option`.
    pub const INVALID: Self = Self(u32::MAX);

    #[inline]
    pub fn positive(variable: usize) -> Self {
        Self((variable as u32) << 1)
    }

    #[inline]
    pub fn constant(value: bool) -> Self {
        Self::FALSE ^ value
    }

    #[inline]
    pub fn variable(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    /// The position in a table with one entry for each literal.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its value in 64 assignments at once, given those of each variable.
    #[inline]
    pub fn lanes(self, values: &[u64]) -> u64 {
        values[self.variable()] ^ u64::from(self.is_negated()).wrapping_neg()
    }

    /// The image under a table that gives the image of each variable.
    #[inline]
    pub fn through(self, images: &[Self]) -> Self {
        images[self.variable()] ^ self.is_negated()
    }
}

impl Not for Literal {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// `literal ^ true` is its negation.
impl BitXor<bool> for Literal {
    type Output = Self;

    #[inline]
    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl fmt::Debug for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negated() { "!" } else { "" };
        write!(formatter, "{sign}{}", self.variable())
    }
}
