//! From a Z3 model to our values.
//!
//! Invariant: a value is read by evaluation and by shape, never by an operator's kind. An array that
//! is no chain of stores is read at every index in use, so it is right wherever a run looks at it.

use rustc_hash::FxHashMap;
use vmt::{Array, ArraySort, BigInt, BigRational, BigUint, BitVector, Sort, Terms, Value};
use z3::Model;
use z3::ast::{Ast, Dynamic};

use super::translate::{constant, sort_of};

type Indices = FxHashMap<Sort, Vec<Dynamic>>;

pub(super) struct Values {
    model: Model,
    /// The elements of declared sorts, numbered as they are met.
    elements: FxHashMap<Dynamic, u32>,
    /// The distinct values of the indices in use.
    points: FxHashMap<Sort, FxHashMap<Value, Dynamic>>,
}

impl Values {
    pub fn new(model: Model) -> Self {
        Self {
            model,
            elements: FxHashMap::default(),
            points: FxHashMap::default(),
        }
    }

    pub fn read(
        &mut self,
        terms: &Terms,
        sort: Sort,
        term: &Dynamic,
        indices: &Indices,
    ) -> Option<Value> {
        let value = self.model.eval(term, true)?;
        Some(match sort {
            Sort::Bool => value.as_bool()?.as_bool()?.into(),
            Sort::BitVector(width) => {
                let number = match value.as_bv()?.as_u64() {
                    Some(small) => small.into(),
                    None => word(&value.to_string())?,
                };
                BitVector::new(width, number).into()
            }
            Sort::Integer => match value.as_int()?.as_i64() {
                Some(small) => BigInt::from(small).into(),
                None => number(&value.to_string())?.to_integer().into(),
            },
            Sort::Real => match value.as_real()?.as_rational() {
                Some((top, bottom)) => BigRational::new_raw(top.into(), bottom.into()).into(),
                None => number(&value.to_string())?.into(),
            },
            Sort::Uninterpreted(_) => {
                let count = self.elements.len() as u32;
                Value::Uninterpreted(*self.elements.entry(value).or_insert(count))
            }
            Sort::Array(array) => self.array(terms, array, value, indices)?.into(),
        })
    }

    fn array(
        &mut self,
        terms: &Terms,
        sort: ArraySort,
        mut array: Dynamic,
        indices: &Indices,
    ) -> Option<Array> {
        let (index, element) = (terms.index_sort(sort), terms.element_sort(sort));
        let is = |term: &Dynamic, name| term.safe_decl().is_ok_and(|head| head.name() == name);
        let mut cells = Vec::new();
        while is(&array, "store") {
            cells.push((
                self.read(terms, index, &array.nth_child(1)?, indices)?,
                self.read(terms, element, &array.nth_child(2)?, indices)?,
            ));
            array = array.nth_child(0)?;
        }
        let default = if is(&array, "const") {
            array.nth_child(0)?
        } else {
            let (array, points) = (array.as_array()?, self.points(terms, index, indices)?);
            for (value, point) in &points {
                let cell = self.read(terms, element, &array.select(point), indices)?;
                cells.push((value.clone(), cell));
            }
            array.select(&elsewhere(terms, index, &points))
        };
        let default = self.read(terms, element, &default, indices)?;
        Some(Array::new(default, cells.into_iter().rev()))
    }

    fn points(
        &mut self,
        terms: &Terms,
        sort: Sort,
        indices: &Indices,
    ) -> Option<FxHashMap<Value, Dynamic>> {
        if !self.points.contains_key(&sort) {
            let used = indices.get(&sort).into_iter().flatten();
            let point = |one: &Dynamic| Some((self.read(terms, sort, one, indices)?, one.clone()));
            let points = used.map(point).collect::<Option<_>>()?;
            self.points.insert(sort, points);
        }
        self.points.get(&sort).cloned()
    }
}

/// An index that is none of `points`, if there is one to be had.
fn elsewhere(terms: &Terms, sort: Sort, points: &FxHashMap<Value, Dynamic>) -> Dynamic {
    let nth = |count: u64| match sort {
        Sort::Integer => Some(BigInt::from(count).into()),
        Sort::Real => Some(BigRational::from(BigInt::from(count)).into()),
        _ => sort.width().map(|_| Value::from_number(sort, count)),
    };
    let mut candidates = (0..=points.len() as u64).filter_map(nth);
    let unused = candidates.find(|value| !points.contains_key(value));
    (unused.as_ref().and_then(constant))
        .unwrap_or_else(|| Dynamic::fresh_const("index", &sort_of(terms, sort)))
}

/// `#xff` or `#b101`.
fn word(text: &str) -> Option<BigUint> {
    let radix = if text.starts_with("#x") { 16 } else { 2 };
    BigUint::parse_bytes(text.get(2..)?.as_bytes(), radix)
}

/// `5`, `(- 5)`, `5.0` or `(- (/ 5.0 3.0))`, over any number of lines.
fn number(text: &str) -> Option<BigRational> {
    let plain = text.replace(['(', ')', '/', '-'], " ").replace(".0", "");
    let fraction = plain.split_whitespace().collect::<Vec<_>>().join("/");
    let size: BigRational = fraction.parse().ok()?;
    Some(if text.contains('-') { -size } else { size })
}
