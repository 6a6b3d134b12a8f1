//! The threads of all ranks, which move a frontier forward one level at a time.
//!
//! A rank ends its part of a level with an offer that follows all its parcels, and taking in a parcel
//! sends none. So once a rank has every offer, no state of the level can still reach it: that is all
//! the termination detection there is. All outboxes are empty between levels, so a level is the same
//! set of states with any number of threads and ranks. Every method here is collective.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::cluster::Cluster;
use super::expand::Sighting;
use super::frontier::{CHUNK, Chunks, Frontier};
use super::partition::Partition;
use super::space::Space;
use super::statistics::Tally;
use super::store::{Shard, Table};
use super::tuning::{Online, Setting};
use super::worker::{Level, Pace, Pass, Worker};
use super::{Error, Options, Progress};
use crate::control::{Control, lock};

/// A frontier of fewer chunks than this is not worth starting a thread for.
const CHUNKS_PER_THREAD: usize = 3;

/// Where a search runs.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub cluster: &'a Cluster,
    pub options: &'a Options,
    pub control: &'a Control,
}

/// Plain numbers and states, as one rank tells them to all.
#[derive(Default)]
pub(super) struct News {
    pub numbers: Vec<u64>,
    pub states: Vec<u64>,
}

pub(super) struct Crew<'space> {
    pub space: &'space Space,
    pub site: Site<'space>,
    pub progress: &'space Progress,
    pub workers: Vec<Worker<'space>>,
    /// Of all ranks, since they were last taken.
    pub sightings: Vec<Sighting>,
    /// An accepting state with an edge to itself, if any rank has seen one.
    pub self_loop: Option<u64>,
    /// How many ranks own states.
    owners: usize,
    partition: Option<Partition>,
    pace: Pace,
    table: Table,
    /// What this rank had sent before the search.
    earlier_traffic: (u64, u64),
}

impl<'space> Crew<'space> {
    pub fn new(
        space: &'space Space,
        site: Site<'space>,
        setting: &Setting,
        progress: &'space Progress,
    ) -> Result<Self, Error> {
        let (threads, ranks) = (site.options.jobs.get(), site.cluster.ranks());
        let table = Table::new(threads, setting.ranks)?;
        let worker = |number| Worker::new(space, number, table.shards.len(), ranks);
        let mut workers: Vec<Worker> = (0..threads).map(worker).collect();
        let seed = site.options.seed.wrapping_add(site.cluster.rank() as u64);
        workers[0].tuner = (setting.is_online).then(|| Online::new(ranks, threads, seed));
        Ok(Crew {
            space,
            site,
            progress,
            workers,
            sightings: Vec::new(),
            self_loop: None,
            owners: setting.ranks,
            partition: (ranks > 1)
                .then(|| Partition::new(space, setting, site.control))
                .transpose()?,
            pace: Pace {
                buffer_bytes: setting.buffer_bytes.into(),
                transitions: 0.into(),
            },
            table,
            earlier_traffic: site.cluster.traffic(),
        })
    }

    /// The first frontier of an exploration.
    pub fn start(&mut self) -> Result<Frontier, Error> {
        self.progress.restart();
        let initial = self.alone(self.space.initial);
        for key in initial.own.keys() {
            (self.space).count_by_component(&[key], &mut self.workers[0].component_states);
        }
        self.visit(initial.own)
    }

    /// Empties the table.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.table = Table::new(self.workers.len(), self.owners)?;
        Ok(())
    }

    /// The frontier of one state that all ranks know.
    pub fn alone(&mut self, key: u64) -> Frontier {
        let is_own = self.partition.as_ref().is_none_or(|partition| {
            let record = self.workers[0].expander.export(&[key]);
            let owner = partition.owner(
                partition.portion.digest(&record),
                self.space.location_of(key),
            );
            owner == self.site.cluster.rank()
        });
        Frontier {
            own: is_own.then_some(key).into_iter().collect(),
            total: 1,
        }
    }

    /// Adds a rank's own states to its table. Returns those that were not there.
    pub fn visit(&mut self, own: Chunks) -> Result<Frontier, Error> {
        let mut fresh = Chunks::default();
        let mut outboxes = vec![Vec::new(); self.table.shards.len()];
        for chunk in own.0 {
            self.site.control.checkpoint()?;
            for key in chunk {
                outboxes[self.table.shard_of(key)].push(key);
            }
            for (outbox, shard) in outboxes.iter_mut().zip(&self.table.shards) {
                lock(&shard.0).add(outbox)?;
                fresh.extend(outbox);
                outbox.clear();
            }
        }
        self.frontier(fresh)
    }

    /// The frontier of every rank's own states.
    pub fn frontier(&mut self, own: Chunks) -> Result<Frontier, Error> {
        let total = self.sum(own.count())?;
        Ok(Frontier { own, total })
    }

    /// The next frontier. An exploration adds to the progress as it goes.
    pub fn advance(&mut self, frontier: Frontier, pass: Pass) -> Result<Frontier, Error> {
        let Site {
            cluster, control, ..
        } = self.site;
        let (threads, workers) = (frontier.own.0.len() / CHUNKS_PER_THREAD, self.workers.len());
        let level = Level {
            keepers: if threads >= workers { workers } else { 1 },
            pass,
            space: self.space,
            table: &self.table,
            cluster,
            partition: self.partition.as_ref(),
            pace: &self.pace,
            progress: self.progress,
            control,
        };
        let chunks = Mutex::new(frontier.own.0.into_iter());
        together(&mut self.workers, threads, |worker, has_failed| {
            worker.expand(&level, || lock(&chunks).next(), has_failed)
        })?;
        if cluster.ranks() > 1 {
            cluster.offer(Vec::new())?;
            let threads = frontier.total as usize / self.owners / CHUNK / CHUNKS_PER_THREAD;
            together(&mut self.workers, threads, |worker, has_failed| {
                worker.drain(&level, has_failed)
            })?;
            cluster.take_offers();
        }
        self.close_level(pass)
    }

    /// Tells every rank how many states come next, and what each has done and seen.
    fn close_level(&mut self, pass: Pass) -> Result<Frontier, Error> {
        let own = self.take_next();
        let has_news = |worker: &Worker| {
            !worker.expander.sightings.is_empty()
                || (worker.self_loop.is_some() && self.self_loop.is_none())
        };
        let has_news = pass == Pass::Explore && self.workers.iter().any(has_news);
        let summary = [vec![own.count(), has_news.into()], self.tally().to_words()];
        let summaries = self.gather(summary.concat())?;
        let tallies = summaries.iter().map(|it| Tally::from_words(&it[2..]));
        self.progress.record(tallies.collect());
        if summaries.iter().any(|summary| summary[1] != 0) {
            self.share_findings()?;
        }
        let total = summaries.iter().map(|summary| summary[0]).sum();
        Ok(Frontier { own, total })
    }

    fn tally(&self) -> Tally {
        let sum = |figure: &dyn Fn(&Worker) -> u64| self.workers.iter().map(figure).sum();
        let components = 0..self.space.component_count;
        let (first, (messages, bytes)) = (&self.workers[0], self.site.cluster.traffic());
        let favourite = first.tuner.as_ref().map(Online::favourite);
        Tally {
            states: 0,
            component_states: components
                .map(|at| sum(&|it| it.component_states[at]))
                .collect(),
            transitions: sum(&|it| it.transitions),
            cross_transitions: sum(&|it| it.cross_transitions),
            messages: messages - self.earlier_traffic.0,
            bytes: bytes - self.earlier_traffic.1,
            waiting_seconds: first.waiting.as_secs_f64(),
            buffer_bytes: favourite.unwrap_or(self.pace.buffer_bytes.load(Relaxed)),
        }
    }

    fn share_findings(&mut self) -> Result<(), Error> {
        let mut news = News::default();
        let workers = self.workers.iter_mut();
        for sighting in workers.flat_map(|it| it.expander.sightings.drain(..)) {
            (news.numbers).extend([sighting.condition as u64, sighting.choice]);
            news.states.push(sighting.state);
        }
        for News { numbers, states } in self.share(news)? {
            let sighting = |(numbers, state): (&[u64], u64)| Sighting {
                condition: numbers[0] as usize,
                state,
                choice: numbers[1],
            };
            (self.sightings).extend(numbers.chunks(2).zip(states).map(sighting));
        }
        self.self_loop = self.choose(self.workers.iter().find_map(|it| it.self_loop))?;
        Ok(())
    }

    /// Runs `sweep` on every shard. Returns the states that it adds, and the sum of its results.
    pub fn sweep(
        &mut self,
        sweep: impl Fn(&mut Shard, &mut Chunks) -> u64 + Sync,
    ) -> Result<(Frontier, u64), Error> {
        let shards = Mutex::new(self.table.shards.iter());
        let take = || lock(&shards).next();
        let sums = together(&mut self.workers, usize::MAX, |worker, _| {
            let results =
                std::iter::from_fn(take).map(|it| sweep(&mut lock(&it.0), &mut worker.next));
            Ok(results.sum::<u64>())
        })?;
        let own = self.take_next();
        Ok((self.frontier(own)?, self.sum(sums.into_iter().sum())?))
    }

    fn take_next(&mut self) -> Chunks {
        let parts = self.workers.iter_mut().flat_map(|it| it.next.0.drain(..));
        Chunks(parts.collect())
    }

    /// Everyone's words, by rank.
    pub fn gather(&mut self, words: Vec<u64>) -> Result<Vec<Vec<u64>>, Error> {
        let (cluster, start) = (self.site.cluster, Instant::now());
        let all = cluster.gather(words, self.site.control)?;
        if cluster.ranks() > 1 {
            self.workers[0].waiting += start.elapsed();
        }
        Ok(all)
    }

    pub fn sum(&mut self, number: u64) -> Result<u64, Error> {
        Ok(self.gather(vec![number])?.into_iter().flatten().sum())
    }

    /// Everyone's news, by rank, with this rank's keys for the states.
    pub fn share(&mut self, news: News) -> Result<Vec<News>, Error> {
        if self.partition.is_none() {
            return Ok(vec![news]);
        }
        let records = self.workers[0].expander.export(&news.states);
        let all = self.gather([vec![news.numbers.len() as u64], news.numbers, records].concat())?;
        let read = |words: Vec<u64>| {
            let (numbers, records) = words[1..].split_at(words[0] as usize);
            let (numbers, mut states) = (numbers.to_vec(), Vec::new());
            self.workers[0].expander.import(records, &mut states)?;
            Ok(News { numbers, states })
        };
        all.into_iter().map(read).collect()
    }

    /// The state of the first rank that has one.
    pub fn choose(&mut self, state: Option<u64>) -> Result<Option<u64>, Error> {
        let all = self.share(News {
            numbers: Vec::new(),
            states: state.into_iter().collect(),
        })?;
        Ok(all.into_iter().flat_map(|news| news.states).next())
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
