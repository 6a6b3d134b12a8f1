//! The values of terms, one kind for each SMT-LIB sort.
//!
//! Every value has one representation, so `==` is the equality of the logic.

use std::fmt;

use num_bigint::BigInt;

use crate::BigRational;
use crate::{Array, BitVector, Sort, Terms};

/// A value of any sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    BitVector(BitVector),
    Integer(BigInt),
    Real(Box<BigRational>),
    Array(Array),
    /// An element of a declared sort. Different numbers are different elements.
    Uninterpreted(u32),
}

impl Value {
    /// False, zero, or an array of them.
    pub fn zero(terms: &Terms, sort: Sort) -> Value {
        match sort {
            Sort::Bool => false.into(),
            Sort::BitVector(width) => BitVector::zero(width).into(),
            Sort::Integer => BigInt::ZERO.into(),
            Sort::Real => BigRational::from(BigInt::ZERO).into(),
            Sort::Array(array) => {
                Array::constant(Value::zero(terms, terms.element_sort(array))).into()
            }
            Sort::Uninterpreted(_) => Value::Uninterpreted(0),
        }
    }

    /// A Boolean or a bit-vector from its bits, least significant first. It takes as many bits as
    /// the sort has; missing ones are zero.
    ///
    /// # Panics
    /// On any other sort.
    pub fn from_bits(sort: Sort, bits: impl IntoIterator<Item = bool>) -> Value {
        let mut bits = bits.into_iter().chain(std::iter::repeat(false));
        match sort {
            Sort::Bool => Value::Bool(bits.next() == Some(true)),
            Sort::BitVector(width) => BitVector::from_bits(bits.take(width as usize)).into(),
            _ => panic!("{sort:?} is not made of bits"),
        }
    }

    /// [`Value::from_bits`] on the bits of a number.
    pub fn from_number(sort: Sort, number: u64) -> Value {
        Value::from_bits(
            sort,
            (0..u64::BITS).map(|position| number >> position & 1 == 1),
        )
    }

    /// The bit of weight `2^position` of a bit-vector. A Boolean is its own bit 0.
    ///
    /// # Panics
    /// On any other value.
    pub fn bit(&self, position: u32) -> bool {
        match self {
            Value::Bool(bit) => *bit && position == 0,
            Value::BitVector(word) => word.bit(position),
            _ => panic!("{self} is not made of bits"),
        }
    }

    /// The sort, unless this is an array or an element of a declared sort.
    pub fn scalar_sort(&self) -> Option<Sort> {
        match self {
            Value::Bool(_) => Some(Sort::Bool),
            Value::BitVector(word) => Some(Sort::BitVector(word.width())),
            Value::Integer(_) => Some(Sort::Integer),
            Value::Real(_) => Some(Sort::Real),
            Value::Array(_) | Value::Uninterpreted(_) => None,
        }
    }

    pub fn has_sort(&self, terms: &Terms, sort: Sort) -> bool {
        match (self, sort) {
            (Value::Array(array), Sort::Array(sort)) => {
                let (indices, elements) = (terms.index_sort(sort), terms.element_sort(sort));
                array.default().has_sort(terms, elements)
                    && array.entries().all(|(index, element)| {
                        index.has_sort(terms, indices) && element.has_sort(terms, elements)
                    })
            }
            (Value::Uninterpreted(_), Sort::Uninterpreted(_)) => true,
            _ => self.scalar_sort() == Some(sort),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(bit) => Some(*bit),
            _ => None,
        }
    }

    pub fn as_bit_vector(&self) -> Option<&BitVector> {
        match self {
            Value::BitVector(word) => Some(word),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&Array> {
        match self {
            Value::Array(array) => Some(array),
            _ => None,
        }
    }
}

impl From<bool> for Value {
    fn from(bit: bool) -> Value {
        Value::Bool(bit)
    }
}

impl From<BitVector> for Value {
    fn from(word: BitVector) -> Value {
        Value::BitVector(word)
    }
}

impl From<BigInt> for Value {
    fn from(number: BigInt) -> Value {
        Value::Integer(number)
    }
}

impl From<BigRational> for Value {
    fn from(number: BigRational) -> Value {
        Value::Real(Box::new(number))
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        Value::Array(array)
    }
}

/// For people: `true`, decimal numbers, `3/8`, and `[1: 5, else: 0]`.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Bool(bit) => bit.fmt(formatter),
            Value::BitVector(word) => word.fmt(formatter),
            Value::Integer(number) => number.fmt(formatter),
            Value::Real(number) => number.fmt(formatter),
            Value::Array(array) => array.fmt(formatter),
            Value::Uninterpreted(element) => write!(formatter, "@{element}"),
        }
    }
}
