//! The plain bit-blaster: the bits of each term, and the value that some bits stand for.
//!
//! Invariant: a term's bits evaluate to its value. An array is its cells one after the other, in
//! order of index.

use std::cell::LazyCell;
use std::ops::Range;

use vmt::{Array, Evaluator, Operator, Sort, Term, Terms, Value};

use super::Graph;
use super::arithmetic::Word;
use crate::sat::Literal;

/// The most bits that an array may have and still be expanded into them.
const MAX_ARRAY_BITS: usize = 1 << 21;
/// Signals are 32-bit numbers. Memory runs out well before this many bits or gates.
const MAX_BITS: usize = 1 << 30;

/// Something in a model that the bit-level engines cannot decide.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error(
        "{0} cannot be turned into bits; only the word-level engines, which need Z3, take them"
    )]
    Theory(&'static str),
    #[error("arrays of more than {MAX_ARRAY_BITS} bits cannot be turned into bits")]
    LargeArray,
    #[error("the model needs more than {MAX_BITS} bits or gates")]
    LargeModel,
    #[error("property `{0}` is a liveness or LTL property, which is not supported here")]
    Liveness(String),
    #[error("there is no certificate of liveness over infinitely many states")]
    InfiniteLiveness,
}

pub fn bit_count(terms: &Terms, sort: Sort) -> Result<usize, Unsupported> {
    match sort {
        Sort::Bool => Ok(1),
        Sort::BitVector(width) => Ok(width as usize),
        Sort::Array(array) => {
            let index = bit_count(terms, terms.index_sort(array))?;
            let element = bit_count(terms, terms.element_sort(array))?;
            let limit = MAX_ARRAY_BITS.checked_shr(index as u32).unwrap_or(0);
            (element <= limit)
                .then(|| element << index)
                .ok_or(Unsupported::LargeArray)
        }
        Sort::Integer => Err(Unsupported::Theory("integers")),
        Sort::Real => Err(Unsupported::Theory("reals")),
        Sort::Uninterpreted(_) => Err(Unsupported::Theory("uninterpreted sorts")),
    }
}

/// Numbers have no bits. They are supported only where they are constant, and so is a comparison.
pub fn is_number(terms: &Terms, term: Term) -> bool {
    matches!(terms.sort(term), Sort::Integer | Sort::Real)
}

/// Refuses a `cone` of terms that cannot be blasted, before any work is spent on it.
pub(super) fn check_supported(terms: &Terms, cone: &[Term]) -> Result<(), Unsupported> {
    let mut total = 0usize;
    let mut evaluator = LazyCell::new(|| Evaluator::new(terms));
    for &term in cone {
        if is_number(terms, term) && evaluator.evaluate(term).is_ok() {
            continue;
        }
        let bits = bit_count(terms, terms.sort(term))?;
        total += match terms.operator(term) {
            Operator::Apply(_) => return Err(Unsupported::Theory("uninterpreted functions")),
            Operator::Temporal(_) => return Err(Unsupported::Theory("temporal operators")),
            Operator::BoundVariable => return Err(Unsupported::Theory("quantifiers and lambdas")),
            operator if operator.is_binder() => {
                return Err(Unsupported::Theory("quantifiers and lambdas"));
            }
            Operator::BitMultiply | Operator::UnsignedDivide | Operator::UnsignedRemainder => {
                bits * bits
            }
            _ => bits,
        };
        if total > MAX_BITS {
            return Err(Unsupported::LargeModel);
        }
    }
    Ok(())
}

/// The value of a supported `sort` that `bits` stand for.
pub(super) fn value_of(terms: &Terms, sort: Sort, bits: &[bool]) -> Value {
    let Sort::Array(array) = sort else {
        return Value::from_bits(sort, bits.iter().copied());
    };
    let (index, element) = (terms.index_sort(array), terms.element_sort(array));
    let index_width = index.width().expect("a supported index is a word");
    let cells = bits.chunks(bits.len() >> index_width).enumerate();
    let entries = cells
        .filter(|(_, cell)| cell.contains(&true))
        .map(|(address, cell)| {
            let address = (0..index_width).map(|bit| address >> bit & 1 == 1);
            (
                Value::from_bits(index, address),
                value_of(terms, element, cell),
            )
        });
    Value::Array(Array::new(Value::zero(terms, element), entries))
}

/// The bits of the terms blasted so far.
pub struct Words<'a> {
    terms: &'a Terms,
    pub graph: Graph,
    spans: Vec<Range<u32>>,
    bits: Vec<Literal>,
    evaluator: Option<Evaluator<'a>>,
}

impl<'a> Words<'a> {
    pub fn new(terms: &'a Terms, graph: Graph) -> Self {
        Self {
            terms,
            graph,
            spans: vec![0..0; terms.len()],
            bits: Vec::new(),
            evaluator: None,
        }
    }

    pub fn set(&mut self, term: Term, bits: impl IntoIterator<Item = Literal>) {
        let start = self.bits.len() as u32;
        self.bits.extend(bits);
        self.spans[term.index()] = start..self.bits.len() as u32;
    }

    /// The bits of a supported term whose variables have been set.
    pub fn blast(&mut self, root: Term) -> &[Literal] {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let is_missing = |term: &&Term| self.spans[term.index()].is_empty();
            if !is_missing(&&term) {
                pending.pop();
            } else if self
                .terms
                .operands(term)
                .iter()
                .any(|&one| is_number(self.terms, one))
            {
                let evaluator = self
                    .evaluator
                    .get_or_insert_with(|| Evaluator::new(self.terms));
                let holds = evaluator.holds(term).expect("the numbers are constant");
                self.set(term, [Literal::constant(holds)]);
            } else if let Some(&operand) = self.terms.operands(term).iter().find(is_missing) {
                pending.push(operand);
            } else {
                let word = self.apply(term);
                self.set(term, word);
            }
        }
        let Range { start, end } = self.spans[root.index()];
        &self.bits[start as usize..end as usize]
    }

    fn apply(&mut self, term: Term) -> Word {
        let (terms, graph) = (self.terms, &mut self.graph);
        let [first, second, third] = [0, 1, 2].map(|position| {
            let operand = terms.operands(term).get(position);
            let span = operand.map_or(0..0, |operand| self.spans[operand.index()].clone());
            &self.bits[span.start as usize..span.end as usize]
        });
        let mut bitwise = |gate: fn(&mut Graph, Literal, Literal) -> Literal| -> Word {
            let bits = first.iter().zip(second);
            bits.map(|(&left, &right)| gate(graph, left, right))
                .collect()
        };
        let extended = |count: u32, fill| [first, &vec![fill; count as usize]].concat();
        let width = bit_count(terms, terms.sort(term)).expect("the term is supported");
        match terms.operator(term) {
            Operator::Constant => {
                let value = terms.value(term).expect("a constant has a value");
                (0..width as u32)
                    .map(|bit| Literal::constant(value.bit(bit)))
                    .collect()
            }
            Operator::Not | Operator::BitNot => first.iter().map(|&bit| !bit).collect(),
            Operator::And | Operator::BitAnd => bitwise(Graph::and),
            Operator::Or | Operator::BitOr => bitwise(Graph::or),
            Operator::Xor | Operator::BitXor => bitwise(Graph::xor),
            Operator::Ite => graph.choose_word(first[0], second, third),
            Operator::Equal => vec![graph.equal(first, second)],
            Operator::BitAdd => graph.add(first, second, false).0,
            Operator::BitSubtract => graph.add(first, second, true).0,
            Operator::BitMultiply => graph.multiply(first, second),
            Operator::UnsignedDivide => graph.divide(first, second).0,
            Operator::UnsignedRemainder => graph.divide(first, second).1,
            Operator::ShiftLeft => {
                let reversed: Word = first.iter().rev().copied().collect();
                let shifted = graph.shift_down(&reversed, second, Literal::FALSE);
                shifted.into_iter().rev().collect()
            }
            Operator::LogicalShiftRight => graph.shift_down(first, second, Literal::FALSE),
            Operator::ArithmeticShiftRight => graph.shift_down(first, second, first[width - 1]),
            Operator::UnsignedLess => vec![graph.less(first, second, false)],
            Operator::SignedLess => vec![graph.less(first, second, true)],
            Operator::Concat => [second, first].concat(),
            Operator::Extract { high, low } => first[low as usize..=high as usize].to_vec(),
            Operator::ZeroExtend(count) => extended(count, Literal::FALSE),
            Operator::SignExtend(count) => extended(count, first[first.len() - 1]),
            Operator::Select => graph.select(first, second),
            Operator::Store => graph.store(first, second, third),
            Operator::ConstantArray(_) => first.repeat(width / first.len()),
            operator => unreachable!("{operator:?} is refused before blasting"),
        }
    }
}
