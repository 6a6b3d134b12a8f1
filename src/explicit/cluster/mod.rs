//! The ranks of a distributed search, and what they say to each other.
//!
//! Every rank runs the same search on its own part of the states, so all of them make the same
//! collective calls in the same order. One machine is a cluster of one rank, whose collectives cost
//! nothing. No call blocks in the transport: a rank that waits gives up its core, and fails as soon
//! as any other rank has failed or fallen silent.
//!
//! ```
//! use latchkey::explicit::cluster::Cluster;
//! use latchkey::explicit::{Model, Options, Tuning, check_on};
//!
//! let text = "byte x; process P { state s; init s; trans s -> s { effect x = x + 1; }; }
//!             system async;";
//! let model = Model::from_program(vmt::Dve::read(text.as_bytes())?.finish(false));
//! std::thread::scope(|scope| {
//!     for rank in Cluster::in_process(3) {
//!         let model = &model;
//!         scope.spawn(move || {
//!             let report = check_on(model, &Options::default(), &rank, &Tuning::default());
//!             assert_eq!(report.unwrap().states, 256);
//!             rank.leave(None);
//!         });
//!     }
//! });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod channels;
mod link;
#[cfg(feature = "mpi")]
pub mod mpi;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Error;
use crate::control::{Control, lock};
pub use channels::Channels;
use link::Link;

/// The rank that watches all others, and that all others watch.
pub const LEADER: usize = 0;
/// How long a rank may be silent before it counts as lost, unless the caller says otherwise.
pub const PATIENCE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(100);

/// Carries frames of words between ranks. Those from one rank to another arrive in order, and no
/// method waits for another rank.
pub trait Transport: Send {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    fn send(&mut self, rank: usize, frame: Vec<u64>);
    /// A frame that has arrived, with its sender.
    fn receive(&mut self) -> Option<(usize, Vec<u64>)>;
    /// Whether every frame that was sent has left.
    fn is_idle(&self) -> bool;
}

/// Why a job ends before its search does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("rank {rank}: {message}")]
pub struct Failure {
    pub rank: usize,
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The rank ran out of time or memory, or was told to stop.
    Limit,
    /// It refused its model or its options.
    Input,
    /// It met a fault of ours.
    Crash,
    /// It no longer answers.
    Lost,
}

/// One rank's view of a job. The default is one machine on its own.
pub struct Cluster {
    rank: usize,
    ranks: usize,
    patience: Duration,
    link: Option<Arc<Mutex<Link>>>,
}

impl Default for Cluster {
    fn default() -> Self {
        Cluster {
            rank: LEADER,
            ranks: 1,
            patience: PATIENCE,
            link: None,
        }
    }
}

impl Cluster {
    /// Joins a job, in which a rank that is silent for `patience` counts as lost.
    pub fn new(transport: impl Transport + 'static, patience: Duration) -> Cluster {
        let (rank, ranks) = (transport.rank(), transport.ranks());
        if ranks == 1 {
            return Cluster::default();
        }
        let link = Arc::new(Mutex::new(Link::new(Box::new(transport))));
        let watched = Arc::downgrade(&link);
        // Silence is counted in ticks, so a job that is suspended as a whole loses no rank.
        std::thread::spawn(move || {
            while watched
                .upgrade()
                .is_some_and(|link| lock(&link).tick(TICK, patience))
            {
                std::thread::sleep(TICK);
            }
        });
        Cluster {
            rank,
            ranks,
            patience,
            link: Some(link),
        }
    }

    /// The ranks of a job that runs on threads of this process.
    pub fn in_process(ranks: usize) -> Vec<Cluster> {
        let join = |channels| Cluster::new(channels, PATIENCE);
        Channels::connect(ranks).into_iter().map(join).collect()
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// The first failure that this rank has heard of.
    pub fn failure(&self) -> Option<Failure> {
        lock(self.link.as_ref()?).failure.clone()
    }

    /// Whether nothing that this rank could still do is of use to the job.
    pub fn is_over(&self) -> bool {
        self.link.as_ref().is_some_and(|link| {
            let link = lock(link);
            link.failure.is_some() || (self.rank != LEADER && link.has_left(LEADER))
        })
    }

    /// Tells the other ranks that this one is done, or why it has failed, and waits for them to do
    /// the same. Returns whether they all did, after which the transport is not used again.
    pub fn leave(&self, failure: Option<(Cause, String)>) -> bool {
        let Some(link) = &self.link else {
            return true;
        };
        self.say_goodbye(failure);
        let (mut waiter, mut since) = (Waiter::default(), Instant::now());
        loop {
            let mut link = lock(link);
            if link.try_close() {
                return true;
            }
            if !link.has_left(LEADER) {
                since = Instant::now();
            }
            let is_lost = |failure: &Failure| failure.cause == Cause::Lost;
            if link.failure.as_ref().is_some_and(is_lost) || since.elapsed() > self.patience {
                return false;
            }
            drop(link);
            waiter.pause();
        }
    }

    pub(super) fn say_goodbye(&self, failure: Option<(Cause, String)>) {
        let failure = failure.map(|(cause, message)| Failure {
            rank: self.rank,
            cause,
            message,
        });
        if let Some(link) = &self.link {
            lock(link).say_goodbye(failure);
        }
    }

    /// Everyone's words, by rank. All ranks must call this.
    pub fn gather(&self, words: Vec<u64>, control: &Control) -> Result<Vec<Vec<u64>>, Error> {
        let Some(link) = &self.link else {
            return Ok(vec![words]);
        };
        self.offer(words)?;
        let mut waiter = Waiter::default();
        while !lock(link).has_all_offers()? {
            control.checkpoint()?;
            waiter.pause();
        }
        Ok(self.take_offers())
    }

    /// Starts a gather without waiting for it. The words follow every parcel sent before them.
    pub(super) fn offer(&self, words: Vec<u64>) -> Result<(), Error> {
        lock(self.link()).offer(words)
    }

    /// Whether all ranks have made their offers, and every parcel that they sent has been taken.
    pub(super) fn is_drained(&self) -> Result<bool, Error> {
        let mut link = lock(self.link());
        Ok(link.has_all_offers()? && !link.has_parcel())
    }

    /// Ends a gather for which all ranks have made their offers.
    pub(super) fn take_offers(&self) -> Vec<Vec<u64>> {
        lock(self.link()).take_offers()
    }

    /// Sends a parcel of states, unless that rank has too many of ours still to take.
    pub(super) fn try_send(&self, rank: usize, parcel: &[u64]) -> Result<bool, Error> {
        lock(self.link()).try_send(rank, parcel)
    }

    pub(super) fn take_parcel(&self) -> Result<Option<Vec<u64>>, Error> {
        lock(self.link()).take_parcel()
    }

    /// How many frames this rank has sent, and their bytes.
    pub(super) fn traffic(&self) -> (u64, u64) {
        self.link.as_ref().map_or((0, 0), |link| lock(link).traffic)
    }

    fn link(&self) -> &Mutex<Link> {
        self.link.as_ref().expect("there are other ranks")
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let failure = || (Cause::Crash, "internal error".to_owned());
        self.say_goodbye(std::thread::panicking().then(failure));
    }
}

/// Waits for another rank without keeping a core from anyone who has work.
#[derive(Default)]
pub(super) struct Waiter {
    since: Option<Instant>,
}

impl Waiter {
    /// Most waits are shorter than this, and so than the shortest sleep that the system grants.
    const EAGER: Duration = Duration::from_micros(150);
    const LONGEST_SLEEP: Duration = Duration::from_millis(1);

    /// Pauses for a small part of the wait so far, and returns for how long.
    pub fn pause(&mut self) -> Duration {
        let now = Instant::now();
        match now - *self.since.get_or_insert(now) {
            waited if waited < Self::EAGER => std::thread::yield_now(),
            waited => std::thread::sleep((waited / 16).min(Self::LONGEST_SLEEP)),
        }
        now.elapsed()
    }
}
