//! Random well-sorted terms, over every Boolean, bit-vector and array operator.
//!
//! Finished terms are reused as operands, so the result is a graph with sharing, as in real designs.

use fastrand::Rng;

use crate::Derived::{self, *};
use crate::Operator::{self, *};
use crate::{BitVector, Sort, Term, Terms, Value};

const ARITHMETIC: &[Operator] = &[BitAdd, BitAdd, BitSubtract, BitAnd, BitOr, BitXor];
const COSTLY: &[Operator] = &[
    BitMultiply,
    UnsignedDivide,
    UnsignedRemainder,
    ShiftLeft,
    LogicalShiftRight,
    ArithmeticShiftRight,
];
const UNARY: &[Derived] = &[
    Derived::Negate,
    Increment,
    Decrement,
    RotateLeftBy(1),
    RotateRightBy(2),
];
const BINARY: &[Derived] = &[
    Nand,
    Nor,
    Xnor,
    SignedDivide,
    SignedRemainder,
    SignedModulo,
    RotateLeft,
    RotateRight,
];
const REDUCTIONS: &[Derived] = &[ReduceAnd, ReduceOr, ReduceXor, NegateOverflow];
const PREDICATES: &[Derived] = &[
    UnsignedLessOrEqual,
    UnsignedGreater,
    UnsignedGreaterOrEqual,
    SignedLessOrEqual,
    SignedGreater,
    SignedGreaterOrEqual,
    UnsignedAddOverflow,
    SignedAddOverflow,
    UnsignedSubtractOverflow,
    SignedSubtractOverflow,
    UnsignedMultiplyOverflow,
    SignedMultiplyOverflow,
    SignedDivideOverflow,
];

/// A source of random terms.
pub struct Generator {
    pub(super) random: Rng,
    /// The variables that terms may read, and the terms made so far.
    pub(super) pool: Vec<Term>,
    /// Whether to use no sort but Bool.
    pub(super) is_boolean: bool,
}

impl Generator {
    /// A generator of terms over these variables, which are Booleans, bit-vectors or arrays of them.
    pub fn new(seed: u64, variables: impl IntoIterator<Item = Term>) -> Generator {
        Generator {
            random: Rng::with_seed(seed),
            pool: variables.into_iter().collect(),
            is_boolean: false,
        }
    }

    /// A term of this sort, which nests about `depth` new operators.
    pub fn term(&mut self, terms: &mut Terms, sort: Sort, depth: usize) -> Term {
        if depth == 0 || self.one_in(8) {
            return self.leaf(terms, sort);
        }
        let term = match (sort, self.random.u8(..10)) {
            (_, 0) => self.apply(terms, Ite, &[Sort::Bool, sort, sort], depth),
            (Sort::Array(array), 1) => self.apply(
                terms,
                ConstantArray(array),
                &[terms.element_sort(array)],
                depth,
            ),
            (Sort::Array(array), _) => {
                let sorts = [sort, terms.index_sort(array), terms.element_sort(array)];
                self.apply(terms, Store, &sorts, depth)
            }
            (Sort::BitVector(width), _) => self.word(terms, width, depth),
            _ => self.condition(terms, depth),
        };
        self.pool.push(term);
        term
    }

    pub(super) fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// A constant, often zero or all ones.
    pub(super) fn constant(&mut self, terms: &mut Terms, sort: Sort) -> Term {
        match (sort, self.random.u8(..6)) {
            (Sort::Array(array), _) => {
                let element = self.constant(terms, terms.element_sort(array));
                terms.build(ConstantArray(array), &[element])
            }
            (Sort::BitVector(width), 0) => terms.constant(BitVector::ones(width)),
            (_, small @ 1..=2) => terms.constant(Value::from_number(sort, (small - 1).into())),
            _ => terms.constant(Value::from_bits(
                sort,
                std::iter::repeat_with(|| self.random.bool()),
            )),
        }
    }

    fn pooled(&mut self, accept: impl Fn(Term) -> bool) -> Option<Term> {
        let fitting: Vec<Term> = self
            .pool
            .iter()
            .copied()
            .filter(|&term| accept(term))
            .collect();
        self.random.choice(fitting)
    }

    fn leaf(&mut self, terms: &mut Terms, sort: Sort) -> Term {
        if self.one_in(if sort == Sort::Bool { 16 } else { 4 }) {
            return self.constant(terms, sort);
        } else if let Some(term) = self.pooled(|term| terms.sort(term) == sort) {
            return term;
        }
        let (Some(width), Some(other)) = (
            sort.width(),
            self.pooled(|it| terms.sort(it).width().is_some()),
        ) else {
            return self.constant(terms, sort);
        };
        let word = terms.to_word(other);
        let wide = terms.build(ZeroExtend(width), &[word]);
        let word = terms.extract(wide, width - 1, 0);
        if sort == Sort::Bool {
            terms.to_boolean(word)
        } else {
            word
        }
    }

    fn operands(&mut self, terms: &mut Terms, sorts: &[Sort], depth: usize) -> Vec<Term> {
        sorts
            .iter()
            .map(|&sort| self.term(terms, sort, depth - 1))
            .collect()
    }

    fn apply(
        &mut self,
        terms: &mut Terms,
        operator: Operator,
        sorts: &[Sort],
        depth: usize,
    ) -> Term {
        let operands = self.operands(terms, sorts, depth);
        terms.build(operator, &operands)
    }

    fn apply_any(
        &mut self,
        terms: &mut Terms,
        choices: &[Operator],
        sorts: &[Sort],
        depth: usize,
    ) -> Term {
        let operator = self.pick(choices);
        self.apply(terms, operator, sorts, depth)
    }

    fn derive_any(
        &mut self,
        terms: &mut Terms,
        choices: &[Derived],
        sorts: &[Sort],
        depth: usize,
    ) -> Term {
        let operands = self.operands(terms, sorts, depth);
        terms
            .derive(self.pick(choices), &operands)
            .expect("the operands suit the operator")
    }

    fn condition(&mut self, terms: &mut Terms, depth: usize) -> Term {
        let sort = self
            .pooled(|_| true)
            .map_or(Sort::Bool, |term| terms.sort(term));
        let word = Sort::BitVector(sort.width().unwrap_or(2));
        match self.random.u8(..if self.is_boolean { 6 } else { 11 }) {
            0 => self.apply(terms, Not, &[Sort::Bool], depth),
            1..=4 => self.apply_any(terms, &[And, And, Or, Or, Xor], &[Sort::Bool; 2], depth),
            5..=7 => self.apply(terms, Equal, &[sort; 2], depth),
            8 => self.apply_any(terms, &[UnsignedLess, SignedLess], &[word; 2], depth),
            9 => self.derive_any(terms, PREDICATES, &[word; 2], depth),
            _ => self.derive_any(terms, REDUCTIONS, &[word], depth),
        }
    }

    fn word(&mut self, terms: &mut Terms, width: u32, depth: usize) -> Term {
        let sort = Sort::BitVector(width);
        let holds_words =
            |term| matches!(terms.sort(term), Sort::Array(it) if terms.element_sort(it) == sort);
        let array = self.pooled(holds_words).map(|term| terms.sort(term));
        let part = self.random.u32(1..=width);
        let [low, high] = [part, width - part].map(Sort::BitVector);
        match (self.random.u8(..16), array) {
            (0..=3, Some(array @ Sort::Array(handle))) => {
                self.apply(terms, Select, &[array, terms.index_sort(handle)], depth)
            }
            (4, _) => self.apply(terms, BitNot, &[sort], depth),
            (5 | 6, _) => self.apply_any(terms, COSTLY, &[sort; 2], depth),
            (7, _) => self.derive_any(terms, UNARY, &[sort], depth),
            (8, _) => self.derive_any(terms, BINARY, &[sort; 2], depth),
            (9 | 10, _) => {
                let (below, above) = (self.random.u32(..3), self.random.u32(..3));
                let operator = Extract {
                    high: below + width - 1,
                    low: below,
                };
                self.apply(
                    terms,
                    operator,
                    &[Sort::BitVector(below + width + above)],
                    depth,
                )
            }
            (11, _) if part < width => self.apply(terms, Concat, &[high, low], depth),
            (11, _) if width == 1 => {
                self.derive_any(terms, &[Compare], &[Sort::BitVector(2); 2], depth)
            }
            (12, _) => {
                let extensions = [ZeroExtend(width - part), SignExtend(width - part)];
                self.apply_any(terms, &extensions, &[low], depth)
            }
            (13, _) if width.is_multiple_of(part) => {
                self.derive_any(terms, &[Repeat(width / part)], &[low], depth)
            }
            _ => self.apply_any(terms, ARITHMETIC, &[sort; 2], depth),
        }
    }
}
