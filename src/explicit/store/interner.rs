//! Numbers 64-bit words, in the order in which any thread first brings them.
//!
//! A word is stored once, under its number. The index holds only numbers, six to a bucket, each with
//! seven bits of its word's hash; a number lies in its home bucket or after an unbroken run of full
//! ones. Look-ups only read. Insertions take turns, and publish a slot's tag after its number and its
//! word, so a reader that sees the tag sees both. Only growth shuts readers out.

use std::hint::select_unpredictable;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use super::pages::{Pages, Zeroed};
use super::{PREFETCH_DISTANCE, hash, scale};
use crate::control::lock;
use crate::explicit::Error;

const SLOTS: usize = 6;
const FIRST_BUCKETS: usize = 1 << 7;
/// Up to this many buckets the index is kept sparse, for speed, and beyond it dense.
const ROOMY_BUCKETS: usize = 1 << 19;
/// The lowest bit of each slot's tag, and the highest, which is set once the slot is taken.
const LOW_BITS: u64 = 0x0101_0101_0101;
const TAKEN: u64 = LOW_BITS << 7;
/// A turn is usually shorter than falling asleep and waking, so a thread first tries this often.
const TRIES_BEFORE_SLEEP: usize = 2000;

#[repr(C, align(32))]
struct Bucket {
    /// A byte for each slot. Slots are taken in order.
    tags: AtomicU64,
    numbers: [AtomicU32; SLOTS],
}

// SAFETY: it consists of integers.
unsafe impl Zeroed for Bucket {}

pub(super) struct Interner {
    tables: Padded<RwLock<Tables>>,
    /// How many words there are. Whoever inserts holds this lock.
    count: Padded<Mutex<usize>>,
    limit: usize,
}

#[repr(align(128))]
struct Padded<Value>(Value);

struct Tables {
    buckets: Pages<Bucket>,
    /// By number. Its length is how many words the buckets may hold.
    words: Pages<AtomicU64>,
}

/// The tag of a word with this hash. It shares no bits with the home.
#[inline]
fn tag(hash: u64) -> u64 {
    hash >> 24 & 0x7f | 0x80
}

/// The top bit of each taken slot that has this tag, and now and then of a later taken slot.
#[inline]
fn matches(tags: u64, tag: u64) -> u64 {
    let differences = tags ^ (tag * LOW_BITS);
    differences.wrapping_sub(LOW_BITS) & !differences & TAKEN
}

#[inline]
fn first_slot(bits: u64) -> usize {
    bits.trailing_zeros() as usize / 8
}

fn capacity(buckets: usize) -> usize {
    buckets * SLOTS * if buckets < ROOMY_BUCKETS { 55 } else { 80 } / 100
}

impl Tables {
    #[inline]
    fn home(&self, hash: u64) -> usize {
        scale(hash, self.buckets.len())
    }

    #[inline]
    fn after(&self, position: usize) -> usize {
        if position + 1 == self.buckets.len() {
            0
        } else {
            position + 1
        }
    }

    /// The number that a word most likely has, or else zero.
    #[inline]
    fn guess(&self, word: u64) -> u32 {
        let hash = hash(word);
        let bucket = &self.buckets[self.home(hash)];
        let matches = matches(bucket.tags.load(Acquire), tag(hash));
        let number = bucket.numbers[first_slot(matches).min(SLOTS - 1)].load(Relaxed);
        select_unpredictable(matches != 0, number, 0)
    }

    #[inline]
    fn find(&self, word: u64) -> Option<u32> {
        let hash = hash(word);
        let mut position = self.home(hash);
        loop {
            let bucket = &self.buckets[position];
            let tags = bucket.tags.load(Acquire);
            let mut matches = matches(tags, tag(hash));
            while matches != 0 {
                let number = bucket.numbers[first_slot(matches)].load(Relaxed);
                if self.words[number as usize].load(Relaxed) == word {
                    return Some(number);
                }
                matches &= matches - 1;
            }
            if tags & TAKEN != TAKEN {
                return None;
            }
            position = self.after(position);
        }
    }

    /// Enters a number that has its word, and is not yet in the index.
    #[inline]
    fn enter(&self, number: usize) {
        let hash = hash(self.words[number].load(Relaxed));
        let mut position = self.home(hash);
        loop {
            let bucket = &self.buckets[position];
            let tags = bucket.tags.load(Relaxed);
            let slot = first_slot(!tags & TAKEN);
            if slot < SLOTS {
                bucket.numbers[slot].store(number as u32, Relaxed);
                return bucket.tags.store(tags | tag(hash) << (8 * slot), Release);
            }
            position = self.after(position);
        }
    }

    /// The index is rebuilt from the words, so the old and the new never take memory together.
    #[cold]
    fn grow(&mut self, count: usize) -> Result<(), Error> {
        let length = match self.buckets.len() {
            length if length < ROOMY_BUCKETS => length * 2,
            length => length / 2 * 3,
        };
        let (buckets, words) = (
            Pages::new(length)?,
            Pages::<AtomicU64>::new(capacity(length))?,
        );
        self.buckets = buckets;
        for (new, old) in words.iter().zip(&self.words[..count]) {
            new.store(old.load(Relaxed), Relaxed);
        }
        self.words = words;
        for number in 0..count {
            if let Some(later) = self.words[..count].get(number + PREFETCH_DISTANCE) {
                self.buckets.prefetch(self.home(hash(later.load(Relaxed))));
            }
            self.enter(number);
        }
        Ok(())
    }
}

impl Interner {
    /// An interner whose numbers take at most `bits` bits, which is below 32.
    pub fn new(bits: u32) -> Result<Interner, Error> {
        let tables = Tables {
            buckets: Pages::new(FIRST_BUCKETS)?,
            words: Pages::new(capacity(FIRST_BUCKETS))?,
        };
        // The word zero has the number zero from the start, so that every guess is of some word.
        tables.enter(0);
        Ok(Interner {
            tables: Padded(RwLock::new(tables)),
            count: Padded(Mutex::new(1)),
            limit: 1 << bits,
        })
    }

    fn read(&self) -> RwLockReadGuard<'_, Tables> {
        self.tables.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets each of `words` to the word with that one of `numbers`.
    pub fn look_up(&self, numbers: &[u32], words: &mut [u64]) {
        let tables = self.read();
        for (word, &number) in words.iter_mut().zip(numbers) {
            *word = tables.words[number as usize].load(Relaxed);
        }
    }

    /// For each request of a position and a word, sets that position of `numbers` to the word's
    /// number. The requests are used up.
    pub fn number(&self, requests: &mut [(usize, u64)], numbers: &mut [u32]) -> Result<(), Error> {
        let tables = self.read();
        // The first two loops do not branch on what they load, so their cache misses overlap.
        let prefetch = |&(_, word): &(usize, u64)| tables.buckets.prefetch(tables.home(hash(word)));
        requests.iter().take(PREFETCH_DISTANCE).for_each(prefetch);
        for (index, &(position, word)) in requests.iter().enumerate() {
            requests
                .get(index + PREFETCH_DISTANCE)
                .inspect(|it| prefetch(it));
            numbers[position] = tables.guess(word);
            tables.words.prefetch(numbers[position] as usize);
        }
        let doubtful = keep(requests, |position, word| {
            tables.words[numbers[position] as usize].load(Relaxed) != word
        });
        let missing = keep(doubtful, |position, word| {
            let number = tables.find(word);
            numbers[position] = number.unwrap_or(0);
            number.is_none()
        });
        drop(tables);
        match missing {
            [] => Ok(()),
            _ => self.insert(missing, numbers),
        }
    }

    fn take_turn(&self) -> MutexGuard<'_, usize> {
        let attempt = |_| {
            self.count
                .0
                .try_lock()
                .inspect_err(|_| std::hint::spin_loop())
                .ok()
        };
        let turn = (0..TRIES_BEFORE_SLEEP).find_map(attempt);
        turn.unwrap_or_else(|| lock(&self.count.0))
    }

    fn insert(&self, requests: &[(usize, u64)], numbers: &mut [u32]) -> Result<(), Error> {
        let mut turn = self.take_turn();
        let mut count = *turn;
        if count + requests.len() > self.limit {
            return Err(Error::Full("the state store has run out of node numbers"));
        }
        let mut tables = self.read();
        while count + requests.len() > tables.words.len() {
            drop(tables);
            (self
                .tables
                .0
                .write()
                .unwrap_or_else(PoisonError::into_inner))
            .grow(count)?;
            tables = self.read();
        }
        for &(position, word) in requests {
            numbers[position] = tables.find(word).unwrap_or_else(|| {
                tables.words[count].store(word, Relaxed);
                tables.enter(count);
                count += 1;
                count as u32 - 1
            });
        }
        *turn = count;
        Ok(())
    }
}

/// Moves the requests that `is_kept` accepts to the front, without a branch, and returns them.
#[inline]
fn keep(
    requests: &mut [(usize, u64)],
    mut is_kept: impl FnMut(usize, u64) -> bool,
) -> &mut [(usize, u64)] {
    let mut kept = 0;
    for index in 0..requests.len() {
        let (position, word) = requests[index];
        requests[kept] = (position, word);
        kept += usize::from(is_kept(position, word));
    }
    &mut requests[..kept]
}
