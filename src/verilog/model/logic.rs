//! The meaning of Yosys's combinational cells (Yosys manual, "Word-level cells").
//!
//! Where Verilog gives x, as for a select out of range or a division by zero, the result is free.

use vmt::Operator::{self, *};
use vmt::{Derived, Term};

use super::words::Words;
use crate::verilog::Error;
use crate::verilog::netlist::{Bit, Cell};

/// The value of a cell's output.
pub fn evaluate(words: &mut Words, cell: &Cell) -> Result<Term, Error> {
    let mut logic = Logic {
        words,
        cell,
        left: cell.port("A"),
        right: cell.port("B"),
        width: cell.output().len(),
    };
    match logic.value() {
        Some(value) => Ok(words.resize(value, cell.output().len(), false)),
        None => Err(cell.error(format!("Yosys's `{}` cell is not supported", cell.kind))),
    }
}

struct Logic<'l> {
    words: &'l mut Words,
    cell: &'l Cell,
    left: &'l [Bit],
    right: &'l [Bit],
    width: usize,
}

impl Logic<'_> {
    /// The output, as a Boolean or a bit-vector that is yet to be cut or padded with zeros.
    fn value(&mut self) -> Option<Term> {
        let kind = self.cell.kind.strip_prefix('$')?;
        Some(match kind {
            "pos" => self.left(self.width),
            "not" => {
                let word = self.left(self.width);
                self.words.apply(BitNot, &[word])
            }
            "neg" => {
                let word = self.left(self.width);
                self.derive(Derived::Negate, &[word])?
            }
            "and" => self.binary(BitAnd),
            "or" => self.binary(BitOr),
            "xor" => self.binary(BitXor),
            "xnor" => {
                let operands = self.operands(self.width);
                self.derive(Derived::Xnor, &operands)?
            }
            "add" => self.binary(BitAdd),
            "sub" => self.binary(BitSubtract),
            "mul" => self.binary(BitMultiply),
            "div" => self.divide(UnsignedDivide, Derived::SignedDivide)?,
            "mod" => self.divide(UnsignedRemainder, Derived::SignedRemainder)?,
            "pow" => self.power(),
            "reduce_or" | "reduce_bool" | "logic_not" => {
                let any = self.words.truth(self.left);
                self.words.is(any, kind != "logic_not")
            }
            "reduce_and" | "reduce_xor" | "reduce_xnor" if self.left.is_empty() => {
                self.words.boolean(kind != "reduce_xor")
            }
            "reduce_and" => {
                let word = self.words.word(self.left);
                self.derive(Derived::ReduceAnd, &[word])?
            }
            "reduce_xor" | "reduce_xnor" => {
                let word = self.words.word(self.left);
                let odd = self.derive(Derived::ReduceXor, &[word])?;
                self.words.is(odd, kind == "reduce_xor")
            }
            "logic_and" | "logic_or" => {
                let both = [self.words.truth(self.left), self.words.truth(self.right)];
                match kind {
                    "logic_and" => self.words.all(both),
                    _ => self.words.any(both),
                }
            }
            "eq" | "eqx" | "ne" | "nex" => {
                let [left, right] = self.operands(self.widest_operand());
                let equal = self.words.equal(left, right);
                self.words.is(equal, kind.starts_with("eq"))
            }
            "lt" | "ge" | "gt" | "le" => {
                let mut operands = self.operands(self.widest_operand());
                if matches!(kind, "gt" | "le") {
                    operands.reverse();
                }
                let operator = if self.is_signed() {
                    SignedLess
                } else {
                    UnsignedLess
                };
                let less = self.words.apply(operator, &operands);
                self.words.is(less, matches!(kind, "lt" | "gt"))
            }
            "shl" | "sshl" => self.shift(ShiftLeft),
            "sshr" if self.cell.flag("A_SIGNED") => self.shift(ArithmeticShiftRight),
            "shr" | "sshr" => self.shift(LogicalShiftRight),
            "shift" => {
                let word = self.left(self.width.max(self.left.len()));
                self.slide(word)?
            }
            "shiftx" => self.select()?,
            "mux" | "pmux" => self.choose(),
            "bmux" => self.index(self.left, self.cell.port("S")),
            "bwmux" => {
                let [otherwise, then] = self.operands(self.width);
                let mask = self.words.word(self.cell.port("S"));
                self.words.blend(mask, then, otherwise)
            }
            "tribuf" | "_TBUF_" => {
                let enable = self.cell.port(if kind == "tribuf" { "EN" } else { "E" });
                let (enabled, value) = (self.words.truth(enable), self.left(self.width));
                self.words.unknown_unless(enabled, value)
            }
            "demux" => self.distribute()?,
            _ => return None,
        })
    }

    fn derive(&mut self, operator: Derived, operands: &[Term]) -> Option<Term> {
        self.words.system.terms.derive(operator, operands).ok()
    }

    fn is_signed(&self) -> bool {
        self.cell.flag("A_SIGNED") && self.cell.flag("B_SIGNED")
    }

    fn widest_operand(&self) -> usize {
        self.left.len().max(self.right.len()).max(1)
    }

    fn left(&mut self, width: usize) -> Term {
        (self.words).operand(self.left, width, self.cell.flag("A_SIGNED"))
    }

    fn operands(&mut self, width: usize) -> [Term; 2] {
        let signed = self.is_signed();
        [self.left, self.right].map(|bits| self.words.operand(bits, width, signed))
    }

    fn binary(&mut self, operator: Operator) -> Term {
        let operands = self.operands(self.width);
        self.words.apply(operator, &operands)
    }

    fn divide(&mut self, unsigned: Operator, signed: Derived) -> Option<Term> {
        let operands = self.operands(self.width.max(self.widest_operand()));
        let result = match self.is_signed() {
            true => self.derive(signed, &operands)?,
            false => self.words.apply(unsigned, &operands),
        };
        let defined = self.words.is_nonzero(operands[1]);
        Some(self.words.unknown_unless(defined, result))
    }

    /// By repeated squaring. With a negative exponent the result is rounded to zero, and free if the
    /// base is zero.
    fn power(&mut self) -> Term {
        let mut square = self.left(self.width);
        let mut product = self.words.number(self.width, 1);
        for &bit in self.right {
            let factor = self.words.truth(&[bit]);
            let larger = self.words.apply(BitMultiply, &[product, square]);
            product = self.words.ite(factor, larger, product);
            square = self.words.apply(BitMultiply, &[square, square]);
        }
        let negative = self.is_amount_negative();
        if self.words.known(negative) == Some(false) {
            return product;
        }
        // One more bit tells -1 from an unsigned word of ones. Squaring is right for 1 and -1.
        let width = self.left.len().max(1) + 1;
        let (base, natural) = (self.left(width), self.words.not(negative));
        let units = [self.words.number(width, 1), self.words.ones(width)];
        let [is_one, is_minus_one] = units.map(|unit| self.words.equal(base, unit));
        let is_whole = self.words.any([natural, is_one, is_minus_one]);
        let zero = self.words.number(self.width, 0);
        let result = self.words.ite(is_whole, product, zero);
        let is_nonzero = self.words.is_nonzero(base);
        let defined = self.words.any([natural, is_nonzero]);
        self.words.unknown_unless(defined, result)
    }

    fn is_amount_negative(&mut self) -> Term {
        let sign = self.right.last().filter(|_| self.cell.flag("B_SIGNED"));
        self.words.truth(&[sign.copied().unwrap_or(Bit::Zero)])
    }

    fn shift(&mut self, operator: Operator) -> Term {
        let word = self.left(self.width.max(self.left.len()));
        let amount = self.words.word(self.right);
        self.shift_by(operator, word, amount)
    }

    /// Shifts by an unsigned amount of any width.
    fn shift_by(&mut self, operator: Operator, word: Term, amount: Term) -> Term {
        let width = self.words.width(word);
        let mut fitted = self.words.resize(amount, width, false);
        if let excess @ 1.. = self.words.width(amount).saturating_sub(width) {
            let high = self.words.slice(amount, width, excess);
            let (too_far, farthest) = (self.words.is_nonzero(high), self.words.ones(width));
            fitted = self.words.ite(too_far, farthest, fitted);
        }
        self.words.apply(operator, &[word, fitted])
    }

    /// Shifts right, or left if the amount is negative.
    fn slide(&mut self, word: Term) -> Option<Term> {
        let amount = self.words.word(self.right);
        let opposite = self.derive(Derived::Negate, &[amount])?;
        let right = self.shift_by(LogicalShiftRight, word, amount);
        let left = self.shift_by(ShiftLeft, word, opposite);
        let negative = self.is_amount_negative();
        Some(self.words.ite(negative, left, right))
    }

    /// A part-select at a variable position.
    fn select(&mut self) -> Option<Term> {
        let span = self.width.max(self.left.len());
        let present = vec![Bit::One; self.left.len()];
        let [value, present] = [self.left, &present].map(|bits| {
            let word = self.words.operand(bits, span, false);
            let word = self.slide(word)?;
            Some(self.words.slice(word, 0, self.width))
        });
        let unknown = self.words.unknown(self.width);
        Some(self.words.blend(present?, value?, unknown))
    }

    /// The first choice whose select bit is set, or else the default.
    fn choose(&mut self) -> Term {
        let mut result = self.words.word(self.left);
        let choices = self.right.chunks(self.width).zip(self.cell.port("S"));
        for (choice, &select) in choices.rev() {
            let (select, choice) = (self.words.truth(&[select]), self.words.word(choice));
            result = self.words.ite(select, choice, result);
        }
        result
    }

    /// The word of `table` that `address` numbers.
    fn index(&mut self, table: &[Bit], address: &[Bit]) -> Term {
        let Some((&top, rest)) = address.split_last() else {
            return self.words.word(table);
        };
        let (low, high) = table.split_at(table.len() / 2);
        let (low, high) = (self.index(low, rest), self.index(high, rest));
        let top = self.words.truth(&[top]);
        self.words.ite(top, high, low)
    }

    /// The operand in the slot that the select bits number, and zeros in all other slots.
    fn distribute(&mut self) -> Option<Term> {
        let (word, address) = (
            self.words.word(self.left),
            self.words.word(self.cell.port("S")),
        );
        let zero = self.words.number(self.left.len().max(1), 0);
        let slots = (0..self.width.checked_div(self.left.len())?).map(|slot| {
            let slot = self.words.number(self.words.width(address), slot as u64);
            let chosen = self.words.equal(address, slot);
            self.words.ite(chosen, word, zero)
        });
        let slots: Vec<Term> = slots.collect();
        (slots.into_iter()).reduce(|low, high| self.words.system.terms.concat(high, low))
    }
}
