//! A transport between threads, so that the distributed search runs and is tested without MPI.

use std::sync::mpsc::{Receiver, Sender, channel};

use super::Transport;

pub struct Channels {
    rank: usize,
    /// By rank.
    senders: Vec<Sender<(usize, Vec<u64>)>>,
    receiver: Receiver<(usize, Vec<u64>)>,
}

impl Channels {
    /// One end for each rank, in order.
    pub fn connect(ranks: usize) -> Vec<Channels> {
        let (senders, receivers): (Vec<_>, Vec<_>) = (0..ranks).map(|_| channel()).unzip();
        let end = |(rank, receiver)| Channels {
            rank,
            senders: senders.clone(),
            receiver,
        };
        receivers.into_iter().enumerate().map(end).collect()
    }
}

impl Transport for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.senders.len()
    }

    fn send(&mut self, rank: usize, frame: Vec<u64>) {
        // A rank that is gone has said goodbye, or will be missed.
        drop(self.senders[rank].send((self.rank, frame)));
    }

    fn receive(&mut self) -> Option<(usize, Vec<u64>)> {
        self.receiver.try_recv().ok()
    }

    fn is_idle(&self) -> bool {
        true
    }
}
