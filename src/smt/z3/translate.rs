//! From our terms to Z3's, one operator for one.
//!
//! Invariant: each term is translated once, without recursion. Symbols are numbered, so no name
//! of the user's reaches Z3.

use rustc_hash::FxHashMap;
use vmt::Operator::{self, *};
use vmt::{Sort, Term, Terms, Value};
use z3::FuncDecl;
use z3::ast::{self, Array, Ast, BV, Bool, Dynamic, Int, Real};

use crate::smt::Opaque;

const WELL_SORTED: &str = "terms are well sorted";

pub(super) struct Translation {
    images: Vec<Option<Dynamic>>,
    opaque: Opaque,
    functions: FxHashMap<(Operator, Sort), FuncDecl>,
    /// The terms at which some array is read or written, by their sort.
    pub indices: FxHashMap<Sort, Vec<Dynamic>>,
}

pub(super) fn sort_of(terms: &Terms, sort: Sort) -> z3::Sort {
    match sort {
        Sort::Bool => z3::Sort::bool(),
        Sort::BitVector(width) => z3::Sort::bitvector(width),
        Sort::Integer => z3::Sort::int(),
        Sort::Real => z3::Sort::real(),
        Sort::Array(array) => z3::Sort::array(
            &sort_of(terms, terms.index_sort(array)),
            &sort_of(terms, terms.element_sort(array)),
        ),
        Sort::Uninterpreted(declared) => z3::Sort::uninterpreted(format!("{declared:?}").into()),
    }
}

pub(super) fn constant(value: &Value) -> Option<Dynamic> {
    Some(match value {
        Value::Bool(bit) => Bool::from_bool(*bit).into(),
        Value::BitVector(word) => BV::from_str(word.width(), &word.unsigned().to_string())?.into(),
        Value::Integer(number) => number.to_string().parse::<Int>().ok()?.into(),
        Value::Real(number) => {
            let [top, bottom] = [number.numer(), number.denom()].map(ToString::to_string);
            Real::from_rational_str(&top, &bottom)?.into()
        }
        Value::Array(_) | Value::Uninterpreted(_) => return None,
    })
}

impl Translation {
    pub fn new(opaque: Opaque) -> Self {
        Self {
            images: Vec::new(),
            opaque,
            functions: FxHashMap::default(),
            indices: FxHashMap::default(),
        }
    }

    pub fn condition(&mut self, terms: &Terms, term: Term) -> Bool {
        self.image(terms, term).as_bool().expect(WELL_SORTED)
    }

    pub fn image(&mut self, terms: &Terms, root: Term) -> Dynamic {
        self.images.resize(terms.len(), None);
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let is_missing = |term: &&Term| self.images[term.index()].is_none();
            if !is_missing(&&term) {
                pending.pop();
            } else if let Some(&operand) = terms.operands(term).iter().find(is_missing) {
                pending.push(operand);
            } else {
                self.images[term.index()] = Some(self.build(terms, term).expect(WELL_SORTED));
            }
        }
        self.images[root.index()].clone().expect("it is done")
    }

    fn build(&mut self, terms: &Terms, term: Term) -> Option<Dynamic> {
        let (operator, sort, originals) =
            (terms.operator(term), terms.sort(term), terms.operands(term));
        let operands = originals
            .iter()
            .map(|one| self.images[one.index()].as_ref());
        let operands: Vec<&Dynamic> = operands.collect::<Option<_>>()?;
        if matches!(operator, Apply(_)) || self.opaque.contains(terms, term) {
            let function = self.functions.entry((operator, sort)).or_insert_with(|| {
                let domain = originals.iter().map(|&one| sort_of(terms, terms.sort(one)));
                let domain: Vec<z3::Sort> = domain.collect();
                let (name, range) = (format!("{operator:?}"), sort_of(terms, sort));
                FuncDecl::new(name, &domain.iter().collect::<Vec<_>>(), &range)
            });
            let arguments: Vec<&dyn Ast> = operands.iter().map(|&one| one as &dyn Ast).collect();
            return Some(function.apply(&arguments));
        }
        if matches!(operator, Select | Store) {
            let indices = self.indices.entry(terms.sort(originals[1])).or_default();
            indices.push(operands[1].clone());
        }
        Some(match (operator, &operands[..]) {
            (Variable | BoundVariable, _) => {
                Dynamic::new_const(format!("v{}", term.index()), &sort_of(terms, sort))
            }
            (Constant, _) => constant(terms.value(term)?)?,
            (Not, [only]) => only.as_bool()?.not().into(),
            (And, [left, right]) => Bool::and(&[left.as_bool()?, right.as_bool()?]).into(),
            (Or, [left, right]) => Bool::or(&[left.as_bool()?, right.as_bool()?]).into(),
            (Xor, [left, right]) => left.as_bool()?.xor(right.as_bool()?).into(),
            (Ite, &[test, then, otherwise]) => test.as_bool()?.ite(then, otherwise),
            (Equal, &[left, right]) => left.eq(right.clone()).into(),
            (Select, &[array, index]) => array.as_array()?.select(index),
            (Store, &[array, index, element]) => array.as_array()?.store(index, element).into(),
            (ConstantArray(array), &[element]) => {
                Array::const_array(&sort_of(terms, terms.index_sort(array)), element).into()
            }
            (Forall, &[bound, body]) => ast::forall_const(&[bound], &[], &body.as_bool()?).into(),
            (Exists, &[bound, body]) => ast::exists_const(&[bound], &[], &body.as_bool()?).into(),
            (Lambda, &[bound, body]) => ast::lambda_const(&[bound], body).into(),
            (ToReal, [only]) => only.as_int()?.to_real().into(),
            (ToInteger, [only]) => only.as_real()?.to_int().into(),
            (Modulo, [left, right]) => left.as_int()?.modulo(right.as_int()?).into(),
            (_, &[first, ..]) => {
                let last = *operands.last()?;
                match terms.sort(originals[0]) {
                    Sort::Integer => on_integers(operator, first.as_int()?, last.as_int()?)?,
                    Sort::Real => on_reals(operator, first.as_real()?, last.as_real()?)?,
                    _ => on_words(operator, first.as_bv()?, last.as_bv()?)?,
                }
            }
            _ => return None,
        })
    }
}

/// Z3's integers and reals have the same methods, but share no trait.
macro_rules! arithmetic {
    ($name:ident, $Number:ty) => {
        fn $name(operator: Operator, left: $Number, right: $Number) -> Option<Dynamic> {
            Some(match operator {
                Add => (left + right).into(),
                Subtract => (left - right).into(),
                Multiply => (left * right).into(),
                Divide | IntegerDivide => (left / right).into(),
                Negate => (-left).into(),
                Less => left.lt(right).into(),
                LessOrEqual => left.le(right).into(),
                _ => return None,
            })
        }
    };
}
arithmetic!(on_integers, Int);
arithmetic!(on_reals, Real);

fn on_words(operator: Operator, left: BV, right: BV) -> Option<Dynamic> {
    let word = match operator {
        UnsignedLess => return Some(left.bvult(right).into()),
        SignedLess => return Some(left.bvslt(right).into()),
        BitNot => left.bvnot(),
        BitAnd => left.bvand(right),
        BitOr => left.bvor(right),
        BitXor => left.bvxor(right),
        BitAdd => left.bvadd(right),
        BitSubtract => left.bvsub(right),
        BitMultiply => left.bvmul(right),
        UnsignedDivide => left.bvudiv(right),
        UnsignedRemainder => left.bvurem(right),
        ShiftLeft => left.bvshl(right),
        LogicalShiftRight => left.bvlshr(right),
        ArithmeticShiftRight => left.bvashr(right),
        Concat => left.concat(right),
        Extract { high, low } => left.extract(high, low),
        ZeroExtend(count) => left.zero_ext(count),
        SignExtend(count) => left.sign_ext(count),
        _ => return None,
    };
    Some(word.into())
}
