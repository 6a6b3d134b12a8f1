//! The set of visited states, with the count of incoming edges that OWCTY needs.
//!
//! A key's hash picks a shard, which a thread locks for a whole batch, so probes need no atomic
//! operation and each shard grows alone. A bucket is one cache line, filled from its start; a key
//! lies in its home bucket or after an unbroken run of full ones. (Probing by cache line is from
//! Laarman, van de Pol and Weber, "Boosting multi-core reachability performance", FMCAD 2010.)

use std::hint::select_unpredictable;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::pages::{HUGE_PAGE, Pages, Zeroed};
use super::{PREFETCH_DISTANCE, hash, scale};
use crate::explicit::Error;

const SLOTS: usize = 7;
const FIRST_BUCKETS: usize = 64;

/// How full a table may get, and by how much it then grows.
struct Density {
    /// The size, on all ranks together, from which this applies.
    from_bytes: usize,
    load_percent: usize,
    growth_percent: usize,
}

/// A small table is kept sparse, for speed. The larger it is, the more its memory matters: the last
/// row takes at most 12 bytes a state, and the second 16.4.
const DENSITIES: [Density; 4] = [
    Density::new(0, 70, 100),
    Density::new(256 << 20, 78, 40),
    Density::new(640 << 20, 80, 25),
    Density::new(4 << 30, 86, 12),
];

impl Density {
    const fn new(from_bytes: usize, load_percent: usize, growth_percent: usize) -> Density {
        Density {
            from_bytes,
            load_percent,
            growth_percent,
        }
    }
}

/// The mark of a state that has left the current set. Any other is one more than its count.
const ABSENT: u8 = 0;
const UNCOUNTED: u8 = 1;
/// The rest of the count is in the shard's `surplus`.
const SATURATED: u8 = u8::MAX;

#[repr(C, align(64))]
struct Bucket {
    keys: [u64; SLOTS],
    marks: [u8; SLOTS],
    length: u8,
}

// SAFETY: it consists of integers.
unsafe impl Zeroed for Bucket {}

impl Bucket {
    /// The slot that holds `key`, or else the first free one, or else `SLOTS`.
    #[inline]
    fn slot(&self, key: u64) -> usize {
        let mut slot = SLOTS;
        for position in (0..SLOTS).rev() {
            slot = select_unpredictable(self.keys[position] == key, position, slot);
        }
        slot.min(self.length.into())
    }
}

pub(in crate::explicit) struct Table {
    pub shards: Vec<Aligned<Shard>>,
    /// By shard, messages that wait for the thread that looks after it.
    pub mailboxes: Vec<Aligned<Vec<u64>>>,
    shard_bits: u32,
}

/// Keeps two locks off one cache line.
#[repr(align(128))]
pub(in crate::explicit) struct Aligned<Value>(pub Mutex<Value>);

pub(in crate::explicit) struct Shard {
    buckets: Pages<Bucket>,
    shard_bits: u32,
    /// How many shards there are on all ranks together.
    peers: usize,
    length: usize,
    surplus: FxHashMap<u64, u64>,
}

impl Table {
    /// The bit of a message that says to count its edge. The rest of the message is a key.
    pub const COUNTED: u64 = 1 << 63;

    /// A table with enough shards that these threads seldom want the same one. It holds the states of
    /// one among `ranks`.
    pub fn new(threads: usize, ranks: usize) -> Result<Table, Error> {
        let shard_bits = (8 * threads).next_power_of_two().ilog2().clamp(4, 9);
        let shard = |_| {
            Ok(Aligned(Mutex::new(Shard {
                buckets: Pages::new(FIRST_BUCKETS)?,
                shard_bits,
                peers: ranks << shard_bits,
                length: 0,
                surplus: FxHashMap::default(),
            })))
        };
        let shards = (0..1 << shard_bits)
            .map(shard)
            .collect::<Result<_, Error>>()?;
        let mailboxes = (0..1 << shard_bits)
            .map(|_| Aligned(Mutex::default()))
            .collect();
        Ok(Table {
            shards,
            mailboxes,
            shard_bits,
        })
    }

    #[inline]
    pub fn shard_of(&self, key: u64) -> usize {
        (hash(key) >> (u64::BITS - self.shard_bits)) as usize
    }
}

#[inline]
fn home(key: u64, shard_bits: u32, buckets: usize) -> usize {
    scale(hash(key) << shard_bits, buckets)
}

/// The bucket and the slot where `key` is, or where it belongs.
#[inline]
fn probe(buckets: &mut [Bucket], mut position: usize, key: u64) -> (&mut Bucket, usize) {
    loop {
        let slot = buckets[position].slot(key);
        if slot < SLOTS {
            return (&mut buckets[position], slot);
        }
        position = if position + 1 == buckets.len() {
            0
        } else {
            position + 1
        };
    }
}

impl Shard {
    /// Calls `visit` with each message, its bucket and its slot. Keeps the keys for which it is true.
    #[inline]
    fn batch(
        buckets: &mut Pages<Bucket>,
        shard_bits: u32,
        messages: &mut Vec<u64>,
        mut visit: impl FnMut(u64, &mut Bucket, usize) -> bool,
    ) {
        const RING: usize = PREFETCH_DISTANCE.next_power_of_two();
        let (mut homes, mut kept, count) = ([0; RING], 0, buckets.len());
        for ahead in 0..messages.len() + PREFETCH_DISTANCE {
            if let Some(position) = ahead.checked_sub(PREFETCH_DISTANCE) {
                let (message, key) = (messages[position], messages[position] & !Table::COUNTED);
                let (bucket, slot) = probe(buckets, homes[position % RING], key);
                messages[kept] = key;
                kept += usize::from(visit(message, bucket, slot));
            }
            if let Some(message) = messages.get(ahead) {
                homes[ahead % RING] = home(message & !Table::COUNTED, shard_bits, count);
                buckets.prefetch(homes[ahead % RING]);
            }
        }
        messages.truncate(kept);
    }

    /// Adds each key to the current set, and counts its edge if asked to. Keeps the keys that were
    /// not in the set.
    pub fn add(&mut self, messages: &mut Vec<u64>) -> Result<(), Error> {
        while self.length + messages.len() > self.capacity() {
            self.grow()?;
        }
        let mut added = 0;
        let visit = |message: u64, bucket: &mut Bucket, slot: usize| {
            let (key, count) = (message & !Table::COUNTED, (message >> 63) as u8);
            let (mark, is_new) = (bucket.marks[slot], slot == usize::from(bucket.length));
            bucket.keys[slot] = key;
            bucket.length += u8::from(is_new);
            added += usize::from(is_new);
            if mark == SATURATED {
                *self.surplus.entry(key).or_default() += u64::from(count);
            } else {
                bucket.marks[slot] = mark.max(UNCOUNTED) + count;
            }
            mark == ABSENT
        };
        Shard::batch(&mut self.buckets, self.shard_bits, messages, visit);
        self.length += added;
        Ok(())
    }

    /// Takes back one counted edge for each key. Keeps the keys that have none left, which leave the
    /// current set.
    pub fn subtract(&mut self, messages: &mut Vec<u64>) {
        let visit = |_, bucket: &mut Bucket, slot: usize| {
            let mark = bucket.marks[slot];
            assert!(mark > UNCOUNTED, "only a counted edge is taken back");
            if mark == SATURATED
                && let Some(surplus @ 1..) = self.surplus.get_mut(&bucket.keys[slot])
            {
                *surplus -= 1;
                return false;
            }
            let is_last = mark == UNCOUNTED + 1;
            bucket.marks[slot] = mark - 1 - u8::from(is_last);
            is_last
        };
        Shard::batch(&mut self.buckets, self.shard_bits, messages, visit);
    }

    /// Takes each state with no counted edge out of the current set, and shows it to `visit`. Returns
    /// how many stay.
    pub fn remove_uncounted(&mut self, mut visit: impl FnMut(u64)) -> u64 {
        let mut staying = 0;
        for bucket in self.buckets.iter_mut() {
            for (mark, &key) in bucket.marks.iter_mut().zip(&bucket.keys) {
                staying += u64::from(*mark > UNCOUNTED);
                if *mark == UNCOUNTED {
                    *mark = ABSENT;
                    visit(key);
                }
            }
        }
        staying
    }

    /// Forgets all counts, and keeps only the states that `keep` accepts in the current set.
    pub fn retain(&mut self, mut keep: impl FnMut(u64) -> bool) {
        self.surplus.clear();
        for bucket in self.buckets.iter_mut() {
            for (mark, &key) in bucket.marks.iter_mut().zip(&bucket.keys) {
                *mark = u8::from(*mark != ABSENT && keep(key));
            }
        }
    }

    fn density(&self) -> &'static Density {
        let bytes = size_of_val(&self.buckets[..]) * self.peers;
        &DENSITIES[DENSITIES.partition_point(|density| density.from_bytes <= bytes) - 1]
    }

    fn capacity(&self) -> usize {
        self.buckets.len() * SLOTS * self.density().load_percent / 100
    }

    /// Homes keep their order as the table grows, so this streams through both arrays.
    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let (count, per_page) = (self.buckets.len(), HUGE_PAGE / size_of::<Bucket>());
        let count = match count < per_page {
            true => count * 8,
            false => {
                count + (count * self.density().growth_percent / 100).next_multiple_of(per_page)
            }
        };
        let mut larger: Pages<Bucket> = Pages::new(count)?;
        for old in self.buckets.iter() {
            for (&key, &mark) in old.keys.iter().zip(&old.marks).take(old.length.into()) {
                let mut position = home(key, self.shard_bits, count);
                while usize::from(larger[position].length) == SLOTS {
                    position = (position + 1) % count;
                }
                let bucket = &mut larger[position];
                let slot = usize::from(bucket.length);
                (bucket.keys[slot], bucket.marks[slot]) = (key, mark);
                bucket.length += 1;
            }
        }
        self.buckets = larger;
        Ok(())
    }
}
