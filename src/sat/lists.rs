//! Many short lists in one allocation, so that they are close in memory and cloned by one copy.
//!
//! Invariant: the spans of different lists never overlap.

use std::ops::Range;

/// Lists that do not change once they are complete.
#[derive(Clone)]
pub struct Rows<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self {
            starts: vec![0],
            items: Vec::new(),
        }
    }
}

impl<T: Copy + Default> Rows<T> {
    /// Sorts `(row, item)` pairs into `count` rows, keeping their order within a row.
    pub fn grouped(count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0u32; count + 1];
        for &(row, _) in pairs {
            starts[row as usize] += 1;
        }
        for row in 0..count {
            starts[row + 1] += starts[row];
        }
        let mut items = vec![T::default(); pairs.len()];
        for &(row, item) in pairs.iter().rev() {
            starts[row as usize] -= 1;
            items[starts[row as usize] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.count()).map(|row| self.row(row))
    }
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
    capacity: u32,
}

/// Lists that grow and shrink. One that outgrows its span moves to the end of the pool.
#[derive(Clone)]
pub(super) struct Lists<T> {
    spans: Vec<Span>,
    pub pool: Vec<T>,
}

impl<T: Copy> Lists<T> {
    pub fn new(count: usize) -> Self {
        Self {
            spans: vec![Span::default(); count],
            pool: Vec::new(),
        }
    }

    /// Where `list` lies in the pool. Pushing to other lists does not move it.
    #[inline]
    pub fn range(&self, list: usize) -> Range<usize> {
        let Span { start, length, .. } = self.spans[list];
        start as usize..start as usize + length as usize
    }

    #[inline]
    pub fn push(&mut self, list: usize, item: T) {
        let span = &mut self.spans[list];
        if span.length == span.capacity {
            Self::grow(span, &mut self.pool, item);
        }
        self.pool[(span.start + span.length) as usize] = item;
        span.length += 1;
    }

    #[cold]
    fn grow(span: &mut Span, pool: &mut Vec<T>, filler: T) {
        let start = pool.len();
        pool.extend_from_within(span.start as usize..(span.start + span.length) as usize);
        span.start = start as u32;
        span.capacity = (2 * span.capacity).max(2);
        pool.resize(start + span.capacity as usize, filler);
    }

    /// Ends `list` at this position of the pool.
    #[inline]
    pub fn end_at(&mut self, list: usize, position: usize) {
        let span = &mut self.spans[list];
        span.length = position as u32 - span.start;
    }

    /// Removes the item at this position of the pool; the last of `list` takes its place.
    #[inline]
    pub fn swap_remove(&mut self, list: usize, position: usize) {
        let last = self.range(list).end - 1;
        self.pool[position] = self.pool[last];
        self.end_at(list, last);
    }

    /// Empties every list, keeping its span.
    pub fn clear(&mut self) {
        self.spans.iter_mut().for_each(|span| span.length = 0);
    }
}
