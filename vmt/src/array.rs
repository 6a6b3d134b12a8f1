//! Array values, after the SMT-LIB theory ArraysEx.
//!
//! An array is a default and its exceptions. The default is always the commonest element (the least
//! of them, in a tie), so arrays with equal cells are equal as Rust values too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::Value;

/// A total map from indices to elements. Cloning it is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Array(Arc<Cells>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Cells {
    default: Value,
    entries: BTreeMap<Value, Value>,
}

impl Array {
    /// The array that holds `default` everywhere.
    pub fn constant(default: Value) -> Array {
        Array(Arc::new(Cells {
            default,
            entries: BTreeMap::new(),
        }))
    }

    /// The array with these index and element pairs, and `default` elsewhere. Later pairs win.
    pub fn new(default: Value, entries: impl IntoIterator<Item = (Value, Value)>) -> Array {
        let mut cells = Cells {
            default,
            entries: BTreeMap::new(),
        };
        for (index, element) in entries {
            cells.set(index, element);
        }
        cells.normalise();
        Array(Arc::new(cells))
    }

    /// The element at every index that [`Array::entries`] leaves out.
    pub fn default(&self) -> &Value {
        &self.0.default
    }

    /// The cells that differ from the default, by ascending index.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&Value, &Value)> {
        self.0.entries.iter()
    }

    pub fn select(&self, index: &Value) -> &Value {
        self.0.get(index)
    }

    /// This array with one cell changed.
    pub fn store(mut self, index: Value, element: Value) -> Array {
        if *self.select(&index) != element {
            let cells = Arc::make_mut(&mut self.0);
            cells.set(index, element);
            cells.normalise();
        }
        self
    }
}

impl Cells {
    fn get(&self, index: &Value) -> &Value {
        self.entries.get(index).unwrap_or(&self.default)
    }

    fn set(&mut self, index: Value, element: Value) {
        if element == self.default {
            self.entries.remove(&index);
        } else {
            self.entries.insert(index, element);
        }
    }

    /// Restores the invariant, which can break only once exceptions fill half of the array.
    fn normalise(&mut self) {
        let Some(sort) = self.entries.keys().next().and_then(Value::scalar_sort) else {
            return;
        };
        let Some(size) = sort.width().and_then(|width| 1usize.checked_shl(width)) else {
            return;
        };
        if 2 * self.entries.len() < size {
            return;
        }
        let mut counts = BTreeMap::from([(&self.default, size - self.entries.len())]);
        for element in self.entries.values() {
            *counts.entry(element).or_default() += 1;
        }
        let commonest = counts.into_iter().min_by_key(|&(_, count)| Reverse(count));
        let Some((default, _)) = commonest.filter(|(element, _)| **element != self.default) else {
            return;
        };
        let mut cells = Cells {
            default: default.clone(),
            entries: BTreeMap::new(),
        };
        for position in 0..size {
            let index = Value::from_number(sort, position as u64);
            let element = self.get(&index).clone();
            cells.set(index, element);
        }
        *self = cells;
    }
}

/// As in `[1: 5, 2: 7, else: 0]`.
impl fmt::Display for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "[")?;
        for (index, element) in self.entries() {
            write!(formatter, "{index}: {element}, ")?;
        }
        write!(formatter, "else: {}]", self.default())
    }
}
