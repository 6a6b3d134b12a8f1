//! Terms as machine instructions.
//!
//! A Boolean is an 8-bit zero or one, and a bit-vector a 64-bit word with its spare bits clear. No
//! instruction can trap, so a term may be computed before its guard is known to hold. A value is
//! reused for as long as the block that computed it dominates the current one.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Operator, Sort, Term, Terms};

use crate::explicit::layout::Layout;
use crate::explicit::model::number;
use crate::explicit::word::{Operation, mask, width};

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Constant(u64),
    Computed(Value),
}

pub(super) struct Emitter<'a> {
    pub builder: FunctionBuilder<'a>,
    pub terms: &'a Terms,
    pub layout: &'a Layout,
    inputs: &'a [(Term, u32)],
    /// The state, the inputs, the first free record and the conditions.
    pub parameters: [Value; 4],
    /// The words of a state that is short enough to stay in registers.
    words: Vec<Value>,
    known: FxHashMap<Term, Operand>,
    /// Each change to `known`, with what it replaced.
    history: Vec<(Term, Option<Operand>)>,
}

const REGISTER_WORDS: usize = 3;

impl<'a> Emitter<'a> {
    pub fn new(
        mut builder: FunctionBuilder<'a>,
        terms: &'a Terms,
        layout: &'a Layout,
        inputs: &'a [(Term, u32)],
    ) -> Emitter<'a> {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let mut emitter = Emitter {
            parameters: std::array::from_fn(|position| builder.block_params(entry)[position]),
            builder,
            terms,
            layout,
            inputs,
            words: Vec::new(),
            known: FxHashMap::default(),
            history: Vec::new(),
        };
        if layout.words() <= REGISTER_WORDS {
            emitter.words = (0..layout.words())
                .map(|it| emitter.state_word(it))
                .collect();
        }
        emitter
    }

    /// Marks the start of code that does not dominate what follows it.
    pub fn enter(&self) -> usize {
        self.history.len()
    }

    pub fn leave(&mut self, mark: usize) {
        for (term, earlier) in self.history.drain(mark..).rev() {
            match earlier {
                Some(operand) => self.known.insert(term, operand),
                None => self.known.remove(&term),
            };
        }
    }

    pub fn define(&mut self, term: Term, operand: Operand) {
        self.history.push((term, self.known.insert(term, operand)));
    }

    /// How many terms are still to be computed for these roots, counting no further than `limit`.
    pub fn cost(&self, roots: impl Iterator<Item = Term>, limit: usize) -> usize {
        let (mut pending, mut seen): (Vec<Term>, _) = (roots.collect(), FxHashSet::default());
        while let Some(term) = pending.pop()
            && seen.len() < limit
        {
            let is_free = self.known.contains_key(&term) || self.terms.value(term).is_some();
            if !is_free && seen.insert(term) {
                pending.extend(self.terms.operands(term));
            }
        }
        seen.len()
    }

    pub fn load(&mut self, base: Value, word: usize) -> Value {
        let flags = MemFlagsData::trusted();
        self.builder.ins().load(I64, flags, base, 8 * word as i32)
    }

    pub fn store(&mut self, base: Value, word: usize, value: Value) {
        let flags = MemFlagsData::trusted();
        self.builder
            .ins()
            .store(flags, value, base, 8 * word as i32);
    }

    pub fn state_word(&mut self, word: usize) -> Value {
        let held = self.words.get(word).copied();
        held.unwrap_or_else(|| self.load(self.parameters[0], word))
    }

    pub fn constant(&mut self, number: u64) -> Value {
        self.builder.ins().iconst(I64, number as i64)
    }

    /// A Boolean or a bit-vector as a 64-bit word.
    pub fn widen(&mut self, value: Value) -> Value {
        match self.builder.func.dfg.value_type(value) {
            I64 => value,
            _ => self.builder.ins().uextend(I64, value),
        }
    }

    /// `value` combined with a constant, by an operator for which `neutral` changes nothing.
    pub fn adjust(&mut self, operator: Operator, value: Value, number: u64) -> Value {
        let neutral = if operator == Operator::BitAnd {
            u64::MAX
        } else {
            0
        };
        if number == neutral {
            return value;
        }
        let number = self.constant(number);
        let code = self.builder.ins();
        match operator {
            Operator::BitAnd => code.band(value, number),
            Operator::BitOr => code.bor(value, number),
            Operator::BitAdd => code.iadd(value, number),
            Operator::ShiftLeft => code.ishl(value, number),
            Operator::LogicalShiftRight => code.ushr(value, number),
            Operator::ArithmeticShiftRight => code.sshr(value, number),
            other => unreachable!("{other:?} is not used with a constant"),
        }
    }

    pub fn truncate(&mut self, value: Value, width: u32) -> Value {
        self.adjust(Operator::BitAnd, value, mask(width))
    }

    fn sign_extend(&mut self, value: Value, width: u32) -> Value {
        let spare = (u64::BITS - width).into();
        let high = self.adjust(Operator::ShiftLeft, value, spare);
        self.adjust(Operator::ArithmeticShiftRight, high, spare)
    }

    pub fn value(&mut self, term: Term) -> Value {
        match self.evaluate(term) {
            Operand::Computed(value) => value,
            Operand::Constant(number) if self.terms.sort(term) == Sort::Bool => {
                self.builder.ins().iconst(I8, number as i64)
            }
            Operand::Constant(number) => self.constant(number),
        }
    }

    pub fn evaluate(&mut self, root: Term) -> Operand {
        if let Some(&operand) = self.known.get(&root) {
            return operand;
        }
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.known.contains_key(&term) {
                pending.pop();
                continue;
            }
            let alias = self.alias(term);
            let needed = alias
                .as_ref()
                .map_or(self.terms.operands(term), std::slice::from_ref);
            if let Some(&operand) = needed.iter().find(|it| !self.known.contains_key(it)) {
                pending.push(operand);
                continue;
            }
            let operand = match alias {
                Some(alias) => self.known[&alias],
                None => self.compute(term),
            };
            self.define(term, operand);
        }
        self.known[&root]
    }

    fn known_constant(&self, term: Term) -> Option<u64> {
        match self.known.get(&term)? {
            Operand::Constant(number) => Some(*number),
            Operand::Computed(_) => None,
        }
    }

    /// An operand that has the value of the whole term, by what is known so far.
    fn alias(&self, term: Term) -> Option<Term> {
        match (self.terms.operator(term), self.terms.operands(term)) {
            (Operator::ZeroExtend(_), &[word]) => Some(word),
            (Operator::Ite, &[condition, then, otherwise]) => {
                Some([otherwise, then][self.known_constant(condition)? as usize])
            }
            (operator @ (Operator::And | Operator::Or), &[left, right]) => {
                let absorbing = u64::from(operator == Operator::Or);
                let pick = |one, other| {
                    let is_absorbing = self.known_constant(one)? == absorbing;
                    Some(if is_absorbing { one } else { other })
                };
                pick(left, right).or_else(|| pick(right, left))
            }
            _ => None,
        }
    }

    fn compute(&mut self, term: Term) -> Operand {
        if let Some(number) = number(self.terms, term) {
            return Operand::Constant(number);
        }
        let (operation, operands) = (Operation::of(self.terms, term), self.terms.operands(term));
        if operation.operator == Operator::Variable {
            return self.variable(term);
        }
        let at = |position: usize| operands[position.min(operands.len() - 1)];
        let constants = [0, 1, 2].map(|position| self.known_constant(at(position)));
        if let [Some(first), Some(second), Some(third)] = constants {
            return Operand::Constant(operation.apply([first, second, third]));
        }
        let values: Vec<Value> = operands
            .iter()
            .map(|&operand| self.value(operand))
            .collect();
        Operand::Computed(match values[..] {
            [only] => self.unary(operation, only),
            [left, right] => self.binary(operation, left, right, constants[1]),
            _ => self.builder.ins().select(values[0], values[1], values[2]),
        })
    }

    fn variable(&mut self, term: Term) -> Operand {
        let width = width(self.terms, term);
        let (word, shift, bits, origin) = match self.layout.fields.get(&term) {
            Some(field) if field.bits == 0 => return Operand::Constant(field.origin),
            Some(field) => (
                self.state_word(field.word),
                field.shift,
                field.bits,
                field.origin,
            ),
            None => {
                let input = self.inputs.iter().find(|input| input.0 == term);
                let (_, shift) = *input.expect("a variable is a state or an input");
                (self.parameters[1], shift, width, 0)
            }
        };
        let shifted = self.adjust(Operator::LogicalShiftRight, word, shift.into());
        let mut value = self.truncate(shifted, bits);
        if origin != 0 {
            let sum = self.adjust(Operator::BitAdd, value, origin);
            value = self.truncate(sum, width);
        }
        if self.terms.sort(term) == Sort::Bool {
            value = self.builder.ins().ireduce(I8, value);
        }
        Operand::Computed(value)
    }

    fn unary(&mut self, operation: Operation, operand: Value) -> Value {
        let result = match operation.operator {
            Operator::Not => {
                let one = self.builder.ins().iconst(I8, 1);
                return self.builder.ins().bxor(operand, one);
            }
            Operator::BitNot => self.builder.ins().bnot(operand),
            Operator::Extract { low, .. } => {
                self.adjust(Operator::LogicalShiftRight, operand, low.into())
            }
            _ => self.sign_extend(operand, operation.operand_width),
        };
        self.truncate(result, operation.width)
    }

    /// `constant` is the right operand, if that is known.
    fn binary(
        &mut self,
        operation: Operation,
        left: Value,
        right: Value,
        constant: Option<u64>,
    ) -> Value {
        use Operator::*;
        let (operator, width) = (operation.operator, operation.operand_width);
        let code = self.builder.ins();
        let result = match operator {
            And | BitAnd => return code.band(left, right),
            Or | BitOr => return code.bor(left, right),
            Xor | BitXor => return code.bxor(left, right),
            Equal => return code.icmp(IntCC::Equal, left, right),
            UnsignedLess => return code.icmp(IntCC::UnsignedLessThan, left, right),
            BitAdd => code.iadd(left, right),
            BitSubtract => code.isub(left, right),
            BitMultiply => code.imul(left, right),
            SignedLess => {
                let spare = (u64::BITS - width).into();
                let left = self.adjust(ShiftLeft, left, spare);
                let right = match constant {
                    Some(number) => self.constant(number << spare),
                    None => self.adjust(ShiftLeft, right, spare),
                };
                return self.builder.ins().icmp(IntCC::SignedLessThan, left, right);
            }
            Concat => {
                let high = self.adjust(ShiftLeft, left, width.into());
                return self.builder.ins().bor(high, right);
            }
            UnsignedDivide | UnsignedRemainder => self.divide(operator, left, right, constant),
            _ => self.shift(operation, left, right, constant),
        };
        self.truncate(result, width)
    }

    fn divide(
        &mut self,
        operator: Operator,
        left: Value,
        right: Value,
        known: Option<u64>,
    ) -> Value {
        let is_quotient = operator == Operator::UnsignedDivide;
        match known
            .filter(|divisor| divisor.is_power_of_two())
            .map(u64::ilog2)
        {
            Some(bits) if is_quotient => {
                self.adjust(Operator::LogicalShiftRight, left, bits.into())
            }
            Some(bits) => self.truncate(left, bits),
            None => {
                let (one, ones) = (self.constant(1), self.constant(u64::MAX));
                let divisor = self.builder.ins().umax(right, one);
                let (result, by_zero) = match is_quotient {
                    true => (self.builder.ins().udiv(left, divisor), ones),
                    false => (self.builder.ins().urem(left, divisor), left),
                };
                self.builder.ins().select(right, result, by_zero)
            }
        }
    }

    fn shift(
        &mut self,
        operation: Operation,
        left: Value,
        right: Value,
        known: Option<u64>,
    ) -> Value {
        let last = u64::from(u64::BITS - 1);
        let limit = self.constant(last);
        if operation.operator == Operator::ArithmeticShiftRight {
            let signed = self.sign_extend(left, operation.width);
            let amount = self.builder.ins().umin(right, limit);
            return self.builder.ins().sshr(signed, amount);
        }
        let shifted = match operation.operator {
            Operator::ShiftLeft => self.builder.ins().ishl(left, right),
            _ => self.builder.ins().ushr(left, right),
        };
        if known.is_some_and(|amount| amount <= last) {
            return shifted;
        }
        let zero = self.constant(0);
        let is_too_far = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedGreaterThan, right, limit);
        self.builder.ins().select(is_too_far, zero, shifted)
    }
}
