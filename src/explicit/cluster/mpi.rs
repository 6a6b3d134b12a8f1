//! The transport over MPI, by non-blocking sends and matched probes alone.
//!
//! Blocking calls would spin, and could not be given up when a rank is lost. All frames have one
//! tag, so those between two ranks match in order; they are handed on in that order too, whichever
//! transfer ends first. MPI is called by one thread at a time.

use std::collections::VecDeque;
use std::ptr::NonNull;

use mpi::Threading;
use mpi::environment::Universe;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};

use super::Transport;

pub struct Mpi {
    world: SimpleCommunicator,
    /// By rank, oldest first.
    outgoing: Vec<VecDeque<Transfer>>,
    /// The ranks to which something is on its way.
    busy: Vec<usize>,
    /// Each with its sender, in the order of matching.
    incoming: VecDeque<(usize, Transfer)>,
}

// SAFETY: the library was started at `Threading::Serialized` or above, so any thread may use its
// handles, and `&mut self` lets only one at a time do so. Each transfer owns its frame.
unsafe impl Send for Mpi {}

/// A frame that is lent to MPI. If the transfer never ends, the frame is never freed.
struct Transfer {
    request: Option<Request<'static, [u64]>>,
    frame: NonNull<[u64]>,
}

impl Transfer {
    fn start(
        frame: Vec<u64>,
        start: impl FnOnce(&'static mut [u64]) -> Request<'static, [u64]>,
    ) -> Transfer {
        let mut frame = NonNull::from(Box::leak(frame.into_boxed_slice()));
        // SAFETY: it was just leaked, and is not touched again until the request has ended.
        let request = Some(start(unsafe { frame.as_mut() }));
        Transfer { request, frame }
    }

    /// The frame, the first time that the transfer is found to have ended.
    fn finish(&mut self) -> Option<Vec<u64>> {
        self.request = self.request.take()?.test().err();
        // SAFETY: the frame came from a box, and the request that borrowed it has just ended.
        let reclaim = || unsafe { Box::from_raw(self.frame.as_ptr()) }.into_vec();
        self.request.is_none().then(reclaim)
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        // Dropping an open request panics, and waiting for it might never end.
        std::mem::forget(self.request.take());
    }
}

impl Mpi {
    /// Starts MPI, which a process can do once. Dropping the universe ends it: that must happen on
    /// this thread, and only after [`super::Cluster::leave`] has succeeded.
    pub fn start() -> Result<(Universe, Mpi), &'static str> {
        let started = mpi::initialize_with_threading(Threading::Serialized);
        let (universe, threading) = started.ok_or("MPI has been started before")?;
        if threading < Threading::Serialized {
            return Err("this MPI library does not support MPI_THREAD_SERIALIZED");
        }
        let world = universe.world();
        let transport = Mpi {
            outgoing: (0..world.size()).map(|_| VecDeque::new()).collect(),
            busy: Vec::new(),
            incoming: VecDeque::new(),
            world,
        };
        Ok((universe, transport))
    }

    fn retire_sends(&mut self) {
        self.busy.retain(|&rank| {
            let queue = &mut self.outgoing[rank];
            while queue.pop_front_if(|it| it.finish().is_some()).is_some() {}
            !queue.is_empty()
        });
    }
}

impl Transport for Mpi {
    fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    fn ranks(&self) -> usize {
        self.outgoing.len()
    }

    fn send(&mut self, rank: usize, frame: Vec<u64>) {
        let process = self.world.process_at_rank(rank as mpi::Rank);
        let transfer = Transfer::start(frame, |it| process.immediate_send(StaticScope, &*it));
        if self.outgoing[rank].is_empty() {
            self.busy.push(rank);
        }
        self.outgoing[rank].push_back(transfer);
    }

    fn receive(&mut self) -> Option<(usize, Vec<u64>)> {
        while let Some((message, status)) = self.world.any_process().immediate_matched_probe() {
            let frame = vec![0; status.count(u64::equivalent_datatype()) as usize];
            let start = |frame| message.immediate_matched_receive_into(StaticScope, frame);
            let sender = status.source_rank() as usize;
            self.incoming
                .push_back((sender, Transfer::start(frame, start)));
        }
        // A sender that is slow to finish a transfer holds up only its own later frames.
        let mut delayed = Vec::new();
        for (position, (sender, transfer)) in self.incoming.iter_mut().enumerate() {
            let sender = *sender;
            if delayed.contains(&sender) {
                continue;
            }
            if let Some(frame) = transfer.finish() {
                self.incoming.remove(position);
                return Some((sender, frame));
            }
            delayed.push(sender);
        }
        self.retire_sends();
        None
    }

    fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }
}
