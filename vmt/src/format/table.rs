//! A map from the numbers that a file gives its nodes.
//!
//! Such numbers are nearly always dense, but need not be. Those below a bound that follows from the
//! file's length index a vector and the rest are hashed, so memory stays linear in the file.

use rustc_hash::FxHashMap;

pub(super) struct Table<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u64, T>,
    bound: u64,
}

impl<T: Copy> Table<T> {
    pub(super) fn new(bound: usize) -> Table<T> {
        Table {
            dense: Vec::new(),
            sparse: FxHashMap::default(),
            bound: bound as u64,
        }
    }

    #[inline]
    pub(super) fn get(&self, number: u64) -> Option<T> {
        if number < self.bound {
            *self.dense.get(number as usize)?
        } else {
            self.sparse.get(&number).copied()
        }
    }

    /// Returns what the number stood for before.
    #[inline]
    pub(super) fn insert(&mut self, number: u64, item: T) -> Option<T> {
        if number >= self.bound {
            return self.sparse.insert(number, item);
        }
        if number as usize >= self.dense.len() {
            self.dense.resize(number as usize + 1, None);
        }
        self.dense[number as usize].replace(item)
    }
}
