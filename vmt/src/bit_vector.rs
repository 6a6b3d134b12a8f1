//! Bit-vector values of any width, after the SMT-LIB theory FixedSizeBitVectors.
//!
//! The number is always below `2^width`.

use std::fmt;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};

/// A word of a fixed width.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitVector {
    width: u32,
    number: BigUint,
}

fn mask(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u8
}

impl BitVector {
    /// The number modulo `2^width`.
    pub fn new(width: u32, number: impl Into<BigUint>) -> BitVector {
        let mut number = number.into();
        if number.bits() > width.into() {
            number &= mask(width);
        }
        BitVector { width, number }
    }

    /// The number in two's complement, modulo `2^width`.
    pub fn from_signed(width: u32, number: BigInt) -> BitVector {
        BitVector {
            width,
            number: (number & BigInt::from(mask(width))).into_parts().1,
        }
    }

    /// The word with these bits, least significant first.
    pub fn from_bits(bits: impl IntoIterator<Item = bool>) -> BitVector {
        let mut word = BitVector::zero(0);
        for bit in bits {
            word.number.set_bit(word.width.into(), bit);
            word.width += 1;
        }
        word
    }

    pub fn zero(width: u32) -> BitVector {
        BitVector {
            width,
            number: BigUint::ZERO,
        }
    }

    pub fn ones(width: u32) -> BitVector {
        BitVector {
            width,
            number: mask(width),
        }
    }

    /// The word with only its top bit set: the least signed number.
    pub fn sign_bit(width: u32) -> BitVector {
        BitVector {
            width,
            number: BigUint::one() << (width - 1),
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The bit of weight `2^position`.
    pub fn bit(&self, position: u32) -> bool {
        self.number.bit(position.into())
    }

    /// The bits, least significant first.
    pub fn bits(&self) -> impl DoubleEndedIterator<Item = bool> + ExactSizeIterator {
        (0..self.width).map(|position| self.bit(position))
    }

    pub fn unsigned(&self) -> &BigUint {
        &self.number
    }

    /// The number that the word stands for in two's complement.
    pub fn signed(&self) -> BigInt {
        let number = BigInt::from(self.number.clone());
        if self.bit(self.width - 1) {
            number - (BigInt::one() << self.width)
        } else {
            number
        }
    }

    pub fn to_u64(&self) -> Option<u64> {
        self.number.to_u64()
    }

    pub fn is_zero(&self) -> bool {
        self.number.is_zero()
    }

    pub fn is_ones(&self) -> bool {
        self.number.count_ones() == u64::from(self.width)
    }

    /// Every bit inverted.
    pub fn complement(&self) -> BitVector {
        BitVector {
            width: self.width,
            number: mask(self.width) ^ &self.number,
        }
    }

    /// The word as a shift amount. All amounts from the width up act alike, and give the width.
    pub fn shift_amount(&self) -> u32 {
        self.number
            .to_u32()
            .map_or(self.width, |amount| amount.min(self.width))
    }
}

/// In decimal.
impl fmt::Display for BitVector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.number, formatter)
    }
}

/// Every bit, most significant first.
impl fmt::Binary for BitVector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let digits: String = self
            .bits()
            .rev()
            .map(|bit| if bit { '1' } else { '0' })
            .collect();
        formatter.write_str(&digits)
    }
}
