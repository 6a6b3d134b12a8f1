//! One thread's part in a level.
//!
//! It takes chunks of the frontier, and sorts the targets of their edges into an outbox for each shard
//! and for each other rank. A shard's outbox goes, when it is full, to the thread that keeps the shard.
//! A rank's is sent in parcels; while that rank has no room, the thread takes in the parcels of others.
//! A thread empties all mailboxes after it has last filled one, so no message outlives its level.

use std::hint::select_unpredictable;
use std::iter::repeat_n;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::cluster::{Cluster, Waiter};
use super::expand::{BATCH, Expander, Routes};
use super::frontier::{CHUNK, Chunks};
use super::partition::Partition;
use super::space::Space;
use super::store::{Table, secluded};
use super::tuning::{self, Online};
use super::{Error, Progress};
use crate::control::{Control, lock};

/// At this size of an outbox, a thread waits for the shard.
const OVERFULL: usize = 1 << 18;
/// At this size of a mailbox, its keeper is busy, and a thread delivers for itself.
const FULL_MAILBOX: usize = 1 << 14;

/// What a level does with the edges of its frontier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// Follows all, and counts those that may accept. The next frontier is the new states.
    Explore,
    /// The same over states that have been explored before, and so add nothing to the figures.
    Retrace,
    /// Follows and counts only those that may accept.
    Reach,
    /// Takes back the counts of those that may accept. The next frontier is the states left with none.
    Eliminate,
}

/// What the threads of one rank share during a level.
pub(super) struct Level<'a> {
    pub pass: Pass,
    pub space: &'a Space,
    pub table: &'a Table,
    pub cluster: &'a Cluster,
    /// Absent on one machine.
    pub partition: Option<&'a Partition>,
    /// How many threads divide the shards among them. One means that each delivers to all.
    pub keepers: usize,
    pub pace: &'a Pace,
    pub progress: &'a Progress,
    pub control: &'a Control,
}

/// The size of a batch, and the work by which a tuner judges it.
pub(super) struct Pace {
    /// Of a parcel, or on one machine of a shard's outbox.
    pub buffer_bytes: AtomicUsize,
    pub transitions: AtomicU64,
}

#[repr(align(128))]
pub(super) struct Worker<'space> {
    pub expander: Expander<'space>,
    /// Among the workers of its rank.
    number: usize,
    /// By shard, and then by rank.
    outboxes: Vec<Vec<u64>>,
    /// Scratch space for records on their way into the outboxes of the shards.
    messages: Vec<u64>,
    pub next: Chunks,
    /// An accepting state with an edge to itself.
    pub self_loop: Option<u64>,
    /// Only the first worker tunes.
    pub tuner: Option<Online>,
    pub component_states: Vec<u64>,
    pub transitions: u64,
    pub cross_transitions: u64,
    pub waiting: Duration,
}

impl<'space> Worker<'space> {
    pub fn new(space: &'space Space, number: usize, shards: usize, ranks: usize) -> Worker<'space> {
        Worker {
            expander: Expander::new(space),
            number,
            outboxes: secluded(repeat_n(Vec::new(), shards + ranks)),
            messages: Vec::new(),
            next: Chunks::default(),
            self_loop: None,
            tuner: None,
            component_states: secluded(repeat_n(0, space.component_count)),
            transitions: 0,
            cross_transitions: 0,
            waiting: Duration::ZERO,
        }
    }

    /// Follows the edges of all the chunks that it can get. Its outboxes are empty afterwards.
    pub fn expand(
        &mut self,
        level: &Level,
        mut take: impl FnMut() -> Option<Vec<u64>>,
        has_failed: &AtomicBool,
    ) -> Result<(), Error> {
        // Every choice of inputs multiplies the edges that must wait in the outboxes.
        let piece = (16 * CHUNK / level.space.choices[1] as usize).max(1);
        while let Some(chunk) = take().filter(|_| !has_failed.load(Relaxed)) {
            for keys in chunk.chunks(piece) {
                level.control.checkpoint()?;
                match level.pass {
                    Pass::Explore | Pass::Retrace => self.post::<false>(keys, level)?,
                    Pass::Reach | Pass::Eliminate => self.post::<true>(keys, level)?,
                }
                self.deliver_full(level)?;
                if level.partition.is_some() {
                    self.dispatch(level, false, has_failed)?;
                    self.absorb(level)?;
                }
            }
            if let Some(tuner) = &mut self.tuner
                && let Some(bytes) = tuner.observe(level.pace.transitions.load(Relaxed))
            {
                level.pace.buffer_bytes.store(bytes, Relaxed);
            }
        }
        self.dispatch(level, true, has_failed)?;
        self.deliver_all(level)
    }

    /// Takes in parcels until every rank has sent its last. Its outboxes are empty afterwards.
    pub fn drain(&mut self, level: &Level, has_failed: &AtomicBool) -> Result<(), Error> {
        let mut waiter = Waiter::default();
        while !level.cluster.is_drained()? && !has_failed.load(Relaxed) {
            self.absorb_or_wait(level, &mut waiter)?;
        }
        self.deliver_all(level)
    }

    fn post<const ONLY_CYCLIC: bool>(&mut self, keys: &[u64], level: &Level) -> Result<(), Error> {
        let Level { space, table, .. } = *level;
        let (outboxes, self_loop) = (&mut self.outboxes[..], &mut self.self_loop);
        let mut look_for_loop = |source: u64, target: u64| {
            if source == target && space.is_accepting(source) {
                self_loop.get_or_insert(source);
            }
        };
        let Some(partition) = level.partition else {
            return self.expander.expand::<ONLY_CYCLIC>(keys, |edge| {
                look_for_loop(edge.source, edge.target);
                outboxes[table.shard_of(edge.target)].push(edge.message());
            });
        };
        let (shards, rank) = (table.shards.len(), level.cluster.rank());
        if space.words == 1 {
            // Such a state is its own key, on every rank.
            let digest = partition.portion.digester(1);
            return self.expander.expand::<ONLY_CYCLIC>(keys, |edge| {
                look_for_loop(edge.source, edge.target);
                let (word, location) = (
                    edge.target >> space.tag_bits,
                    space.location_of(edge.target),
                );
                let (owner, shard) = (
                    partition.owner(digest(&[word]), location),
                    table.shard_of(edge.target),
                );
                let outbox = select_unpredictable(owner == rank, shard, shards + owner);
                outboxes[outbox].push(edge.message());
            });
        }
        let (own, outboxes) = outboxes.split_at_mut(shards);
        let routes = Routes {
            partition,
            rank,
            outboxes,
        };
        (self.expander).expand_among::<ONLY_CYCLIC>(keys, routes, |source, message| {
            let key = message & !Table::COUNTED;
            look_for_loop(source, key);
            own[table.shard_of(key)].push(message);
        })
    }

    /// Sends every full parcel, and the others too if these are the last.
    fn dispatch(
        &mut self,
        level: &Level,
        is_last: bool,
        has_failed: &AtomicBool,
    ) -> Result<(), Error> {
        let (stride, shards) = (level.space.message_words(), level.table.shards.len());
        let size =
            (level.pace.buffer_bytes.load(Relaxed) / size_of::<u64>() / stride).max(1) * stride;
        for rank in 0..level.cluster.ranks() {
            let length = self.outboxes[shards + rank].len();
            if length < if is_last { 1 } else { size } {
                continue;
            }
            let mut outbox = std::mem::take(&mut self.outboxes[shards + rank]);
            let sent = if is_last {
                length
            } else {
                length - length % size
            };
            for parcel in outbox[..sent].chunks(size) {
                let mut waiter = Waiter::default();
                // After a failure the level is given up, and the parcel with it.
                while !level.cluster.try_send(rank, parcel)? && !has_failed.load(Relaxed) {
                    self.absorb_or_wait(level, &mut waiter)?;
                }
            }
            if level.pass == Pass::Explore {
                self.cross_transitions += (sent / stride) as u64;
            }
            outbox.drain(..sent);
            self.outboxes[shards + rank] = outbox;
        }
        Ok(())
    }

    /// Takes in the parcels that have arrived, and returns whether there were any.
    fn absorb(&mut self, level: &Level) -> Result<bool, Error> {
        let (words, mut has_absorbed) = (level.space.words, false);
        while let Some(parcel) = level.cluster.take_parcel()? {
            level.control.checkpoint()?;
            for records in parcel.chunks(BATCH * (words + 1)) {
                let mut messages = records;
                if words > 1 {
                    self.expander.import(records, &mut self.messages)?;
                    messages = &self.messages;
                }
                for &message in messages {
                    self.outboxes[level.table.shard_of(message & !Table::COUNTED)].push(message);
                }
                self.deliver_full(level)?;
            }
            has_absorbed = true;
        }
        Ok(has_absorbed)
    }

    fn absorb_or_wait(&mut self, level: &Level, waiter: &mut Waiter) -> Result<(), Error> {
        level.control.checkpoint()?;
        match self.absorb(level)? {
            true => *waiter = Waiter::default(),
            false => self.waiting += waiter.pause(),
        }
        Ok(())
    }

    fn deliver_full(&mut self, level: &Level) -> Result<(), Error> {
        let bytes = match level.partition {
            Some(_) => tuning::default_buffer_bytes(1),
            None => level.pace.buffer_bytes.load(Relaxed),
        };
        let full = bytes.div_ceil(size_of::<u64>());
        if level.keepers > 1 {
            self.exchange_mail(level, full);
        }
        self.deliver(level, full, OVERFULL.max(2 * full))
    }

    /// Leaves each full outbox to the keeper of its shard, and takes what was left for this thread.
    /// The buckets that a search touches again and again then stay in one core's cache.
    fn exchange_mail(&mut self, level: &Level, full: usize) {
        let pairs = self.outboxes.iter_mut().zip(&level.table.mailboxes);
        for (shard, (outbox, mailbox)) in pairs.enumerate() {
            let is_keeper = shard % level.keepers == self.number;
            if is_keeper || outbox.len() >= full {
                let mut mail = lock(&mailbox.0);
                match is_keeper {
                    true => outbox.append(&mut mail),
                    false if mail.len() < FULL_MAILBOX => mail.append(outbox),
                    false => {}
                }
            }
        }
    }

    fn deliver_all(&mut self, level: &Level) -> Result<(), Error> {
        if level.keepers > 1 {
            for (outbox, mailbox) in self.outboxes.iter_mut().zip(&level.table.mailboxes) {
                outbox.append(&mut lock(&mailbox.0));
            }
        }
        self.deliver(level, 1, usize::MAX)?;
        self.deliver(level, 1, 1)
    }

    /// Delivers each outbox of at least `least` messages whose shard is free, and waits for the shards
    /// of those with at least `most`.
    fn deliver(&mut self, level: &Level, least: usize, most: usize) -> Result<(), Error> {
        let (space, mut found) = (level.space, 0);
        for (outbox, shard) in self.outboxes.iter_mut().zip(&level.table.shards) {
            let shard = match outbox.len() {
                length if length >= most => Some(lock(&shard.0)),
                length if length >= least => shard.0.try_lock().ok(),
                _ => None,
            };
            match (shard, level.pass) {
                (None, _) => continue,
                (Some(mut shard), Pass::Eliminate) => shard.subtract(outbox),
                (Some(mut shard), _) => shard.add(outbox)?,
            }
            if level.pass == Pass::Explore {
                found += outbox.len() as u64;
                space.count_by_component(outbox, &mut self.component_states);
            }
            self.next.extend(outbox);
            outbox.clear();
        }
        let transitions = std::mem::take(&mut self.expander.transitions);
        if found + transitions > 0 {
            level.pace.transitions.fetch_add(transitions, Relaxed);
            if level.pass == Pass::Explore {
                self.transitions += transitions;
                level.progress.states.fetch_add(found, Relaxed);
                level.progress.transitions.fetch_add(transitions, Relaxed);
            }
        }
        Ok(())
    }
}
