//! Word operations as gates. Words are little-endian, and operands have the same width.
//!
//! Invariant: each result is that of the SMT-LIB operator, division by zero included.

use super::Graph;
use crate::sat::Literal;

pub(super) type Word = Vec<Literal>;

impl Graph {
    pub(super) fn choose_word(
        &mut self,
        condition: Literal,
        then: &[Literal],
        otherwise: &[Literal],
    ) -> Word {
        let bits = then.iter().zip(otherwise);
        bits.map(|(&then, &otherwise)| self.choose(condition, then, otherwise))
            .collect()
    }

    /// The sum of `left`, `right` (negated bit by bit if `subtract`) and `subtract`, and its carry.
    pub(super) fn add(
        &mut self,
        left: &[Literal],
        right: &[Literal],
        subtract: bool,
    ) -> (Word, Literal) {
        let mut carry = Literal::constant(subtract);
        let mut sum = Word::with_capacity(left.len());
        for (&left, &right) in left.iter().zip(right) {
            let right = right ^ subtract;
            let differ = self.xor(left, right);
            sum.push(self.xor(differ, carry));
            let generated = self.and(left, right);
            let passed = self.and(differ, carry);
            carry = self.or(generated, passed);
        }
        (sum, carry)
    }

    pub(super) fn less(&mut self, left: &[Literal], right: &[Literal], signed: bool) -> Literal {
        let mut less = Literal::FALSE;
        for (position, (&low, &high)) in left.iter().zip(right).enumerate() {
            let is_sign = signed && position + 1 == left.len();
            let smaller = self.and(!low ^ is_sign, high ^ is_sign);
            let greater = self.and(low ^ is_sign, !high ^ is_sign);
            let kept = self.and(less, !greater);
            less = self.or(smaller, kept);
        }
        less
    }

    pub(super) fn multiply(&mut self, left: &[Literal], right: &[Literal]) -> Word {
        // A fixed order makes both spellings of a product the same gates, and each zero bit of
        // the second operand saves a row.
        let key = |word: &[Literal]| word.iter().filter(|&&bit| bit == Literal::FALSE).count();
        let is_swapped = (key(left), left) > (key(right), right);
        let (left, right) = if is_swapped {
            (right, left)
        } else {
            (left, right)
        };
        let mut product = vec![Literal::FALSE; left.len()];
        for (shift, &factor) in right.iter().enumerate() {
            if factor != Literal::FALSE {
                let row = left[..left.len() - shift].iter();
                let row: Word = row.map(|&bit| self.and(bit, factor)).collect();
                let (sum, _) = self.add(&product[shift..], &row, false);
                product[shift..].copy_from_slice(&sum);
            }
        }
        product
    }

    /// Quotient and remainder, by restoring division.
    pub(super) fn divide(&mut self, dividend: &[Literal], divisor: &[Literal]) -> (Word, Word) {
        let width = dividend.len();
        let mut is_short = vec![Literal::TRUE; width + 1];
        for length in (0..width).rev() {
            is_short[length] = self.and(is_short[length + 1], !divisor[length]);
        }
        let mut quotient = vec![Literal::FALSE; width];
        let mut remainder = Word::new();
        for position in (0..width).rev() {
            remainder.insert(0, dividend[position]);
            let (difference, no_borrow) = self.add(&remainder, &divisor[..remainder.len()], true);
            quotient[position] = self.and(no_borrow, is_short[remainder.len()]);
            remainder = self.choose_word(quotient[position], &difference, &remainder);
        }
        (quotient, remainder)
    }

    /// Shifts towards bit 0, filling with `fill`.
    pub(super) fn shift_down(
        &mut self,
        word: &[Literal],
        amount: &[Literal],
        fill: Literal,
    ) -> Word {
        let width = word.len();
        let (stages, beyond) = amount.split_at(width.next_power_of_two().ilog2() as usize);
        let mut word = word.to_vec();
        for (stage, &condition) in stages.iter().enumerate() {
            let mut shifted = word[1 << stage..].to_vec();
            shifted.resize(width, fill);
            word = self.choose_word(condition, &shifted, &word);
        }
        let is_beyond = self.any(beyond.iter().copied());
        self.choose_word(is_beyond, &vec![fill; width], &word)
    }

    /// The cell at `index`, of an array laid out cell after cell.
    pub(super) fn select(&mut self, cells: &[Literal], index: &[Literal]) -> Word {
        let width = cells.len() >> index.len();
        let mut cells = cells.to_vec();
        for &bit in index {
            let pairs = cells.chunks(2 * width);
            cells = pairs
                .flat_map(|pair| self.choose_word(bit, &pair[width..], &pair[..width]))
                .collect();
        }
        cells
    }

    pub(super) fn store(
        &mut self,
        cells: &[Literal],
        index: &[Literal],
        element: &[Literal],
    ) -> Word {
        let mut is_addressed = vec![Literal::TRUE];
        for &bit in index.iter().rev() {
            let halves = is_addressed.iter();
            is_addressed = halves
                .flat_map(|&half| [self.and(half, !bit), self.and(half, bit)])
                .collect();
        }
        let cells = cells.chunks(element.len()).zip(is_addressed);
        cells
            .flat_map(|(cell, is_addressed)| self.choose_word(is_addressed, element, cell))
            .collect()
    }
}
