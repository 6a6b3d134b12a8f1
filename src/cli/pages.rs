//! When the process may have huge pages.
//!
//! They triple the memory of a small run and delay it, since each thread has a few cleared for it.
//! They speed up a large one.
//! Invariant: they come back only if we turned them off.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A run with this much resident memory has huge pages from then on.
pub const LARGE_RUN_BYTES: u64 = 96 << 20;

static IS_POSTPONED: AtomicBool = AtomicBool::new(false);

pub fn postpone_huge() {
    #[cfg(target_os = "linux")]
    if rustix::thread::transparent_huge_pages_are_disabled() == Ok(false) {
        let result = rustix::thread::disable_transparent_huge_pages(true);
        IS_POSTPONED.store(result.is_ok(), Relaxed);
    }
}

pub fn allow_huge() {
    if IS_POSTPONED.swap(false, Relaxed) {
        #[cfg(target_os = "linux")]
        rustix::thread::disable_transparent_huge_pages(false).ok();
    }
}
