//! Threads that move a frontier forward, one level at a time, through the shared table.
//!
//! A thread takes chunks of the frontier, sorts the targets of their edges into an outbox for each
//! shard, and delivers an outbox when it is full and its shard is free. All outboxes are empty between
//! levels, so a level is the same set of states with any number of threads.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::expand::{Expander, Sighting};
use super::space::Space;
use super::store::{Shard, Table};
use super::{Error, Progress};
use crate::control::{Control, lock};

/// The states in one piece of a frontier.
const CHUNK: usize = 512;
/// An outbox is delivered at this size if its shard is free.
const FULL: usize = 768;
/// At this size a thread waits for the shard.
const OVERFULL: usize = 1 << 18;
/// A frontier of fewer chunks than this is not worth starting a thread for.
const CHUNKS_PER_THREAD: usize = 3;

/// A set of states, in chunks.
#[derive(Clone, Default)]
pub(super) struct Frontier(pub Vec<Vec<u64>>);

impl Frontier {
    pub fn len(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.len() as u64).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, mut keys: &[u64]) {
        while !keys.is_empty() {
            if self.0.last().is_none_or(|last| last.len() == CHUNK) {
                self.0.push(Vec::with_capacity(CHUNK));
            }
            let last = self.0.last_mut().expect("there is a chunk with room");
            let (now, later) = keys.split_at(keys.len().min(CHUNK - last.len()));
            last.extend_from_slice(now);
            keys = later;
        }
    }
}

/// What a level does with the edges of its frontier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// Follows all, and counts those that may accept. The next frontier is the new states.
    Explore,
    /// Follows and counts only those that may accept.
    Reach,
    /// Takes back the counts of those that may accept. The next frontier is the states left with none.
    Eliminate,
}

pub(super) struct Worker<'space> {
    pub expander: Expander<'space>,
    outboxes: Vec<Vec<u64>>,
    next: Frontier,
    /// An accepting state with an edge to itself.
    self_loop: Option<u64>,
}

pub(super) struct Crew<'space> {
    pub space: &'space Space,
    pub control: &'space Control,
    pub workers: Vec<Worker<'space>>,
    table: Table,
}

impl<'space> Crew<'space> {
    pub fn new(
        space: &'space Space,
        threads: usize,
        control: &'space Control,
    ) -> Result<Self, Error> {
        let table = Table::new(threads)?;
        let worker = |_| Worker {
            expander: Expander::new(space),
            outboxes: vec![Vec::new(); table.shards.len()],
            next: Frontier::default(),
            self_loop: None,
        };
        let workers = (0..threads).map(worker).collect();
        Ok(Crew {
            space,
            control,
            workers,
            table,
        })
    }

    /// Empties the table, and returns a frontier of the initial state alone.
    pub fn start(&mut self) -> Result<Frontier, Error> {
        self.table = Table::new(self.workers.len())?;
        let mut keys = vec![self.space.initial];
        lock(&self.table.shards[self.table.shard_of(keys[0])].0).add(&mut keys)?;
        Ok(Frontier(vec![keys]))
    }

    /// The next frontier. New states and transitions are added to `progress` as they are found.
    pub fn advance(
        &mut self,
        frontier: Frontier,
        pass: Pass,
        progress: &Progress,
    ) -> Result<Frontier, Error> {
        let (space, table, control) = (self.space, &self.table, self.control);
        let threads = frontier.0.len() / CHUNKS_PER_THREAD;
        let chunks = Mutex::new(frontier.0.into_iter());
        let take = || lock(&chunks).next();
        together(&mut self.workers, threads, |worker, has_failed| {
            while let Some(chunk) = take().filter(|_| !has_failed.load(Relaxed)) {
                control.checkpoint()?;
                match pass {
                    Pass::Explore => worker.post::<false>(&chunk, space, table)?,
                    _ => worker.post::<true>(&chunk, space, table)?,
                }
                worker.deliver(table, pass, FULL, OVERFULL, progress)?;
            }
            worker.deliver(table, pass, 1, usize::MAX, progress)?;
            worker.deliver(table, pass, 1, 1, progress)
        })?;
        Ok(self.gather())
    }

    /// Runs `sweep` on every shard. Returns the states that it adds, and the sum of its results.
    pub fn sweep(
        &mut self,
        sweep: impl Fn(&mut Shard, &mut Frontier) -> u64 + Sync,
    ) -> Result<(Frontier, u64), Error> {
        let shards = Mutex::new(self.table.shards.iter());
        let take = || lock(&shards).next();
        let sums = together(&mut self.workers, usize::MAX, |worker, _| {
            let results =
                std::iter::from_fn(take).map(|it| sweep(&mut lock(&it.0), &mut worker.next));
            Ok(results.sum::<u64>())
        })?;
        Ok((self.gather(), sums.into_iter().sum()))
    }

    fn gather(&mut self) -> Frontier {
        let parts = self.workers.iter_mut().flat_map(|it| it.next.0.drain(..));
        Frontier(parts.collect())
    }

    pub fn take_sightings(&mut self) -> Vec<Sighting> {
        let workers = self.workers.iter_mut();
        workers
            .flat_map(|it| it.expander.sightings.drain(..))
            .collect()
    }

    pub fn self_loop(&self) -> Option<u64> {
        self.workers.iter().find_map(|worker| worker.self_loop)
    }
}

impl Worker<'_> {
    fn post<const ONLY_CYCLIC: bool>(
        &mut self,
        chunk: &[u64],
        space: &Space,
        table: &Table,
    ) -> Result<(), Error> {
        let outboxes = &mut self.outboxes[..];
        self.expander.expand::<ONLY_CYCLIC>(chunk, |edge| {
            if edge.source == edge.target && space.is_accepting(edge.source) {
                self.self_loop.get_or_insert(edge.source);
            }
            let message = edge.target | (u64::from(edge.may_accept) * Table::COUNTED);
            outboxes[table.shard_of(edge.target)].push(message);
        })
    }

    /// Delivers each outbox of at least `least` messages whose shard is free, and waits for the shards
    /// of those with at least `most`.
    fn deliver(
        &mut self,
        table: &Table,
        pass: Pass,
        least: usize,
        most: usize,
        progress: &Progress,
    ) -> Result<(), Error> {
        let mut found = 0;
        for (outbox, shard) in self.outboxes.iter_mut().zip(&table.shards) {
            let shard = match outbox.len() {
                length if length >= most => Some(lock(&shard.0)),
                length if length >= least => shard.0.try_lock().ok(),
                _ => None,
            };
            match (shard, pass) {
                (None, _) => continue,
                (Some(mut shard), Pass::Eliminate) => shard.subtract(outbox),
                (Some(mut shard), _) => shard.add(outbox)?,
            }
            found += outbox.len() as u64;
            self.next.extend(outbox);
            outbox.clear();
        }
        let transitions = std::mem::take(&mut self.expander.transitions);
        progress.states.fetch_add(found, Relaxed);
        progress.transitions.fetch_add(transitions, Relaxed);
        Ok(())
    }
}

/// Runs `work` on up to `threads` workers at once, the first of them on this thread. It is given a
/// flag that is set as soon as one of them fails.
pub(super) fn together<'space, Outcome: Send>(
    workers: &mut [Worker<'space>],
    threads: usize,
    work: impl Fn(&mut Worker<'space>, &AtomicBool) -> Result<Outcome, Error> + Sync,
) -> Result<Vec<Outcome>, Error> {
    let has_failed = AtomicBool::new(false);
    let work = |worker: &mut Worker<'space>| {
        work(worker, &has_failed).inspect_err(|_| has_failed.store(true, Relaxed))
    };
    let (first, others) = workers.split_first_mut().expect("a crew has a worker");
    std::thread::scope(|scope| {
        let others = others.iter_mut().take(threads.saturating_sub(1));
        let spawn = |worker| std::thread::Builder::new().spawn_scoped(scope, move || work(worker));
        // Work is taken on demand, so a thread that cannot start is not missed.
        let helpers: Vec<_> = others.map_while(|worker| spawn(worker).ok()).collect();
        let own = work(first);
        let results = helpers.into_iter().map(|helper| helper.join());
        let results = results.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [own].into_iter().chain(results).collect()
    })
}
