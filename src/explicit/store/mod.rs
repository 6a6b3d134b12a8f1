//! The exact state store, which all threads share and which grows by itself.
//!
//! A state is folded into one 64-bit key, and keys live in a sharded hash set. Nothing is lossy:
//! two states have one key only if they are equal. Every probe is part of a batch, and is prefetched.

mod interner;
mod pages;
mod table;
mod tree;

pub(super) use pages::secluded;
pub(super) use table::{Shard, Table};
pub(super) use tree::{Folder, Tree};

/// How many probes ahead of the current one a batch prefetches.
const PREFETCH_DISTANCE: usize = 24;

/// Every bit of the result depends on every bit of the key.
#[inline]
pub(super) fn hash(key: u64) -> u64 {
    let product = u128::from(key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// A position below `length`, which grows with `hash`.
#[inline]
pub(super) fn scale(hash: u64, length: usize) -> usize {
    ((u128::from(hash) * length as u128) >> 64) as usize
}
