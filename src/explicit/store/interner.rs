//! Numbers 64-bit words, in the order in which any thread first brings them.
//!
//! Look-ups only read. Insertions take turns, and publish a slot's number after its word, so a
//! reader that sees the number sees the word. Only growth shuts readers out.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use super::pages::{HUGE_PAGE, Pages, Zeroed};
use super::{PREFETCH_DISTANCE, hash, scale};
use crate::control::lock;
use crate::explicit::Error;

const FIRST_SLOTS: usize = 1 << 10;
/// Up to this many slots the table is kept sparse, for speed, and beyond it dense.
const ROOMY_SLOTS: usize = 1 << 21;

struct Slot {
    word: AtomicU64,
    /// One more than the word's number, or zero in a free slot.
    rank: AtomicU32,
}

// SAFETY: it consists of integers.
unsafe impl Zeroed for Slot {}

#[repr(align(128))]
pub(super) struct Interner {
    tables: RwLock<Tables>,
    /// How many words there are. Whoever inserts holds this lock.
    count: Mutex<usize>,
    limit: usize,
}

struct Tables {
    slots: Pages<Slot>,
    /// By number. Its length is how many words the slots may hold.
    words: Pages<AtomicU64>,
}

impl Tables {
    fn new(slots: usize) -> Result<Tables, Error> {
        let percent = if slots < ROOMY_SLOTS { 40 } else { 75 };
        Ok(Tables {
            slots: Pages::new(slots)?,
            words: Pages::new(slots * percent / 100)?,
        })
    }

    #[inline]
    fn home(&self, word: u64) -> usize {
        scale(hash(word), self.slots.len())
    }

    /// The number of a word, or else the free slot where it belongs.
    #[inline]
    fn find(&self, word: u64) -> Result<u32, &Slot> {
        let mut position = self.home(word);
        loop {
            let slot = &self.slots[position];
            match slot.rank.load(Acquire) {
                0 => return Err(slot),
                rank if slot.word.load(Relaxed) == word => return Ok(rank - 1),
                _ if position + 1 == self.slots.len() => position = 0,
                _ => position += 1,
            }
        }
    }

    /// The number of a word, which is `fresh` if the word is new.
    fn insert(&self, word: u64, fresh: u32) -> u32 {
        self.find(word).unwrap_or_else(|slot| {
            slot.word.store(word, Relaxed);
            slot.rank.store(fresh + 1, Release);
            fresh
        })
    }

    fn grown(&self, count: usize) -> Result<Tables, Error> {
        let larger = Tables::new(match self.slots.len() {
            slots if slots < HUGE_PAGE / size_of::<Slot>() / 2 => (slots * 8).min(1 << 17),
            slots if slots < ROOMY_SLOTS => slots * 2,
            slots => slots / 2 * 3,
        })?;
        for slot in self.slots.iter() {
            if let Some(number) = slot.rank.load(Relaxed).checked_sub(1) {
                larger.insert(slot.word.load(Relaxed), number);
            }
        }
        for (new, old) in larger.words.iter().zip(&self.words[..count]) {
            new.store(old.load(Relaxed), Relaxed);
        }
        Ok(larger)
    }
}

impl Interner {
    /// An interner whose numbers take at most `bits` bits, which is below 32.
    pub fn new(bits: u32) -> Result<Interner, Error> {
        Ok(Interner {
            tables: RwLock::new(Tables::new(FIRST_SLOTS)?),
            count: Mutex::new(0),
            limit: 1 << bits,
        })
    }

    fn read(&self) -> RwLockReadGuard<'_, Tables> {
        self.tables.read().unwrap_or_else(PoisonError::into_inner)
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
        let prefetch = |&(_, word): &(usize, u64)| tables.slots.prefetch(tables.home(word));
        requests.iter().take(PREFETCH_DISTANCE).for_each(prefetch);
        let mut missing = 0;
        for index in 0..requests.len() {
            requests
                .get(index + PREFETCH_DISTANCE)
                .inspect(|it| prefetch(it));
            let (position, word) = requests[index];
            match tables.find(word) {
                Ok(number) => numbers[position] = number,
                Err(_) => {
                    requests[missing] = (position, word);
                    missing += 1;
                }
            }
        }
        drop(tables);
        match missing {
            0 => Ok(()),
            _ => self.insert(&requests[..missing], numbers),
        }
    }

    fn insert(&self, requests: &[(usize, u64)], numbers: &mut [u32]) -> Result<(), Error> {
        let mut count = lock(&self.count);
        if *count + requests.len() > self.limit {
            return Err(Error::Full("the state store has run out of node numbers"));
        }
        while *count + requests.len() > self.read().words.len() {
            let larger = self.read().grown(*count)?;
            *self.tables.write().unwrap_or_else(PoisonError::into_inner) = larger;
        }
        let tables = self.read();
        for &(position, word) in requests {
            tables.words[*count].store(word, Relaxed);
            numbers[position] = tables.insert(word, *count as u32);
            *count += usize::from(numbers[position] as usize == *count);
        }
        Ok(())
    }
}
