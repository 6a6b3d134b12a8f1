//! Symbolic execution of one DVE step, which turns a sequence of assignments into parallel ones.
//!
//! Every term here is over the state before the step. A fault is a bad index or a division by zero;
//! values mean something only where no fault occurs.

use std::collections::BTreeMap;

use super::expression::{Expression, Infix, Item};
use super::lexer::Token;
use super::number::{Arithmetic, Number};
use super::scope::{Buffer, Scope, Storage};
use super::syntax::Type;
use crate::Term;
use crate::format::error::Parsed;
use crate::guarded::{Program, Variable};

pub(super) struct Step<'a> {
    scope: &'a Scope,
    pub arithmetic: Arithmetic<'a>,
    /// In an initialiser, the variables declared so far, which stand for their initial values.
    declared: &'a [Variable],
    pub updates: BTreeMap<Term, Term>,
    /// When something done so far faults.
    pub fault: Term,
    /// When a store so far wraps around.
    pub overflow: Term,
}

impl<'a> Step<'a> {
    pub fn new(scope: &'a Scope, program: &'a mut Program) -> Step<'a> {
        Step {
            declared: &[],
            ..Step::initial(scope, program)
        }
    }

    /// A step from the initial state.
    pub fn initial(scope: &'a Scope, program: &'a mut Program) -> Step<'a> {
        let never = program.terms.boolean(false);
        Step {
            scope,
            arithmetic: Arithmetic(&mut program.terms),
            declared: &program.variables,
            updates: BTreeMap::new(),
            fault: never,
            overflow: never,
        }
    }

    fn current(&mut self, cell: Term) -> Term {
        let terms = &mut self.arithmetic.0;
        if let Ok(position) = self.declared.binary_search_by_key(&cell, |it| it.term) {
            let initial = self.declared[position].initial;
            return terms.constant(crate::guarded::value_of(terms.sort(cell), initial));
        }
        self.updates.get(&cell).copied().unwrap_or(cell)
    }

    /// The value of a variable that counts from zero: a location, or the length of a buffer.
    fn counter(&mut self, variable: Term) -> Number {
        let term = self.current(variable);
        self.arithmetic.word(term, (0, (1 << self.width(term)) - 1))
    }

    fn set_counter(&mut self, variable: Term, value: Number) {
        let value = self.arithmetic.resize(value, self.width(variable));
        self.updates.insert(variable, value);
    }

    fn width(&self, word: Term) -> u32 {
        let width = self.arithmetic.0.sort(word).width();
        width.expect("a variable is a bit-vector")
    }

    pub fn counts(&mut self, variable: Term, count: usize) -> Term {
        let counter = self.counter(variable);
        self.arithmetic.equals(counter, count)
    }

    pub fn is_at(&mut self, process: usize, location: Token) -> Parsed<Term> {
        let process = &self.scope.processes[process];
        Ok(self.counts(process.location, process.locations.location(location)?))
    }

    pub fn go_to(&mut self, process: usize, location: Token) -> Parsed<()> {
        let process = &self.scope.processes[process];
        let number = process.locations.location(location)?;
        let number = self.arithmetic.literal(number as i64);
        self.set_counter(process.location, number);
        Ok(())
    }

    pub fn constant(&mut self, owner: Option<usize>, expression: &Expression) -> Parsed<i64> {
        let value = self.value(owner, expression)?.constant();
        let value = value.filter(|_| self.arithmetic.decided(self.fault) == Some(false));
        let cause = "this initial value has a bad index or divides by zero";
        value.ok_or_else(|| expression.start.invalid(cause))
    }

    pub fn condition(&mut self, owner: Option<usize>, expression: &Expression) -> Parsed<Term> {
        let value = self.value(owner, expression)?;
        Ok(self.arithmetic.is_true(value))
    }

    pub fn value(&mut self, owner: Option<usize>, expression: &Expression) -> Parsed<Number> {
        self.evaluate(owner, &expression.items)
    }

    fn evaluate(&mut self, owner: Option<usize>, items: &[Item]) -> Parsed<Number> {
        let never = self.arithmetic.0.boolean(false);
        // Each value comes with the condition that computing it faults.
        let mut stack: Vec<(Number, Term)> = Vec::new();
        for &item in items {
            let mut pop = || stack.pop().expect("operands come before their operator");
            let result = match item {
                Item::Number(value) => (self.arithmetic.literal(value.into()), never),
                Item::IsAt(process, location) => {
                    let process = self.scope.process(process)?;
                    let number = process.locations.location(location)?;
                    let is_there = self.counts(process.location, number);
                    (self.arithmetic.indicator(is_there), never)
                }
                Item::Variable(reference) => {
                    let storage = self.scope.storage(owner, reference)?;
                    let (index, fault) = match reference.is_indexed {
                        true => pop(),
                        false => (self.arithmetic.literal(0), never),
                    };
                    let is_bad = self.is_bad_index(storage, index);
                    (self.load(storage, index), self.arithmetic.or(fault, is_bad))
                }
                Item::Prefix(operator) => {
                    let (operand, fault) = pop();
                    (self.arithmetic.prefix(operator, operand), fault)
                }
                Item::Infix(operator) => {
                    let (right, left) = (pop(), pop());
                    self.combine(operator, left, right)
                }
            };
            stack.push(result);
        }
        let (value, fault) = stack[0];
        self.fault = self.arithmetic.or(self.fault, fault);
        Ok(value)
    }

    fn combine(
        &mut self,
        operator: Infix,
        (left, left_fault): (Number, Term),
        (right, right_fault): (Number, Term),
    ) -> (Number, Term) {
        let arithmetic = &mut self.arithmetic;
        let later_fault = match operator {
            Infix::And | Infix::Imply | Infix::Or => {
                let mut goes_on = arithmetic.is_true(left);
                if operator == Infix::Or {
                    goes_on = arithmetic.not(goes_on);
                }
                arithmetic.and(goes_on, right_fault)
            }
            Infix::Divide | Infix::Remainder => {
                let is_zero = arithmetic.equals(right, 0);
                arithmetic.or(right_fault, is_zero)
            }
            _ => right_fault,
        };
        let fault = arithmetic.or(left_fault, later_fault);
        (arithmetic.infix(operator, left, right), fault)
    }

    fn is_bad_index(&mut self, storage: &Storage, index: Number) -> Term {
        let last = storage.cells.len() as i64 - 1;
        self.arithmetic.is_outside(index, (0, last))
    }

    fn load(&mut self, storage: &Storage, index: Number) -> Number {
        let mut positions = (0..storage.cells.len()).filter(|&position| index.may_be(position));
        let mut term = self.current(storage.cells[positions.next_back().unwrap_or(0)]);
        for position in positions.rev() {
            let is_chosen = self.arithmetic.equals(index, position);
            let cell = self.current(storage.cells[position]);
            term = self.arithmetic.choose(is_chosen, cell, term);
        }
        self.arithmetic.word(term, storage.kind.bounds())
    }

    /// A value as a variable or a channel of this type holds it.
    fn wrap(&mut self, value: Number, kind: Type) -> Term {
        let wraps = self.arithmetic.is_outside(value, kind.bounds());
        self.overflow = self.arithmetic.or(self.overflow, wraps);
        self.arithmetic.resize(value, kind.width())
    }

    pub fn narrow(&mut self, value: Number, kind: Type) -> Number {
        let term = self.wrap(value, kind);
        self.arithmetic.word(term, kind.bounds())
    }

    fn store_if(&mut self, index: Number, position: usize, cell: Term, value: Term) {
        if index.may_be(position) {
            let is_chosen = self.arithmetic.equals(index, position);
            let old = self.current(cell);
            let new = self.arithmetic.choose(is_chosen, value, old);
            self.updates.insert(cell, new);
        }
    }

    pub fn assign(&mut self, owner: usize, place: &Expression, value: Number) -> Parsed<()> {
        let Some((&Item::Variable(reference), index)) = place.items.split_last() else {
            let cause = "only a variable or an array element can take a value";
            return Err(place.start.invalid(cause));
        };
        let storage = self.scope.storage(Some(owner), reference)?;
        if storage.is_constant {
            let name = reference.name;
            return Err(name.invalid(format!("{} is a constant", name.quoted())));
        }
        let index = match index {
            [] => self.arithmetic.literal(0),
            _ => self.evaluate(Some(owner), index)?,
        };
        let is_bad = self.is_bad_index(storage, index);
        self.fault = self.arithmetic.or(self.fault, is_bad);
        let value = self.wrap(value, storage.kind);
        for (position, &cell) in storage.cells.iter().enumerate() {
            self.store_if(index, position, cell, value);
        }
        Ok(())
    }

    /// Appends a message to a buffer that has room.
    pub fn push(&mut self, buffer: &Buffer, message: &[Number]) {
        let length = self.counter(buffer.length);
        for (position, slot) in buffer.slots.iter().enumerate() {
            for (&cell, &value) in slot.iter().zip(message) {
                let value = self.arithmetic.resize(value, self.width(cell));
                self.store_if(length, position, cell, value);
            }
        }
        self.change_length(buffer, 1);
    }

    /// Takes the first message from a buffer that has one.
    pub fn pop(&mut self, buffer: &Buffer, types: &[Type]) -> Vec<Number> {
        for (position, slot) in buffer.slots.iter().enumerate() {
            for (field, (&cell, kind)) in slot.iter().zip(types).enumerate() {
                let value = match buffer.slots.get(position + 1) {
                    Some(behind) => behind[field],
                    None => self.arithmetic.0.bit_vector(kind.width(), 0),
                };
                self.updates.insert(cell, value);
            }
        }
        self.change_length(buffer, -1);
        let head = buffer.slots[0].iter().zip(types);
        head.map(|(&cell, kind)| self.arithmetic.word(cell, kind.bounds()))
            .collect()
    }

    fn change_length(&mut self, buffer: &Buffer, change: i64) {
        let (length, change) = (self.counter(buffer.length), self.arithmetic.literal(change));
        let length = self.arithmetic.infix(Infix::Add, length, change);
        self.set_counter(buffer.length, length);
    }
}
