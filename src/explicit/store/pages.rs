//! Zeroed arrays that come straight from the system, on huge pages where it has them.
//!
//! Random probes into gigabytes otherwise spend most of their time on page-table walks. Dropping an
//! array gives its memory back at once.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::explicit::Error;

pub(super) const HUGE_PAGE: usize = 2 << 20;
/// Processors fetch cache lines two at a time.
const LINE_PAIR: usize = 128;

/// A type that has no destructor, and of which all zero bytes are a value.
///
/// # Safety
/// Both must hold, and its alignment must not exceed that of a page.
pub(super) unsafe trait Zeroed {}

// SAFETY: it is an integer.
unsafe impl Zeroed for std::sync::atomic::AtomicU64 {}

/// A vector that one thread writes all the time, on cache lines of its own. Small blocks that are
/// allocated together share a line, which would then travel between cores at every write.
pub(in crate::explicit) fn secluded<Item>(items: impl Iterator<Item = Item>) -> Vec<Item> {
    let mut items: Vec<Item> = items.collect();
    let bytes = (size_of_val(&items[..]) + LINE_PAIR).next_power_of_two();
    items.reserve_exact(bytes / size_of::<Item>() - items.len());
    items
}

pub(super) struct Pages<Item> {
    map: MmapMut,
    /// Where the items start in the map, in bytes.
    start: usize,
    length: usize,
    items: PhantomData<Item>,
}

impl<Item: Zeroed> Pages<Item> {
    pub fn new(length: usize) -> Result<Pages<Item>, Error> {
        let bytes = length * size_of::<Item>();
        let slack = if bytes >= HUGE_PAGE { HUGE_PAGE } else { 0 };
        let map = MmapMut::map_anon(bytes + slack);
        let map = map.map_err(|_| Error::Full("the system refused more memory"))?;
        let start = map.as_ptr().addr().wrapping_neg() % slack.max(1);
        #[cfg(target_os = "linux")]
        if slack > 0 {
            // Without huge pages the search is only slower.
            drop(map.advise_range(memmap2::Advice::HugePage, start, bytes));
        }
        Ok(Pages {
            map,
            start,
            length,
            items: PhantomData,
        })
    }

    /// Starts to bring an item into the cache. The position may be out of bounds.
    #[inline]
    pub fn prefetch(&self, position: usize) {
        let address = self.as_ptr().wrapping_add(position);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing and never faults, and every x86-64 processor has it.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
    }
}

impl<Item: Zeroed> Deref for Pages<Item> {
    type Target = [Item];

    #[inline]
    fn deref(&self) -> &[Item] {
        // SAFETY: the map holds `length` items from `start`, which is on a page boundary. They were
        // zeroed, and have been written only as items since.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(self.start).cast(), self.length) }
    }
}

impl<Item: Zeroed> DerefMut for Pages<Item> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Item] {
        let first = self.map.as_mut_ptr().wrapping_add(self.start).cast();
        // SAFETY: as in `deref`, and the map is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(first, self.length) }
    }
}
