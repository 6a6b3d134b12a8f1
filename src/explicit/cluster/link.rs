//! The protocol between ranks: parcels under flow control, offers, signs of life and goodbyes.
//!
//! Frames from one rank arrive in order. So whoever has a rank's offer has every parcel that it sent
//! before, and whoever has its goodbye has all that it will ever send. A sender has at most a window
//! and one parcel on their way to each rank, and taking a parcel never waits for a send, so memory
//! is bounded and no two ranks can wait for each other.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Cause, Failure, LEADER, Transport};
use crate::explicit::Error;

// The last word of a frame is its kind.
const PARCEL: u64 = 0;
const OFFER: u64 = 1;
/// So many words of parcels have been taken.
const CREDIT: u64 = 2;
const PULSE: u64 = 3;
/// With the failure, if there is one, as JSON of one byte to a word.
const GOODBYE: u64 = 4;

/// The windows to all other ranks together, in words. It lets a rank work on while another pauses
/// to grow its table.
const WINDOWS: usize = 1 << 18;
const LEAST_WINDOW: usize = 1 << 14;

pub(super) struct Link {
    /// Absent once the job is closed.
    transport: Option<Box<dyn Transport>>,
    rank: usize,
    /// By rank, this one included.
    peers: Vec<Peer>,
    window: usize,
    /// Each with its sender.
    parcels: VecDeque<(usize, Vec<u64>)>,
    pub failure: Option<Failure>,
    /// The frames sent, and their bytes.
    pub traffic: (u64, u64),
}

#[derive(Clone, Default)]
struct Peer {
    offers: VecDeque<Vec<u64>>,
    /// The words that were sent to it, less its credits.
    in_flight: usize,
    /// The words that were taken from it since our last credit.
    owed: usize,
    silence: Duration,
    has_left: bool,
}

impl Link {
    pub fn new(transport: Box<dyn Transport>) -> Link {
        let (rank, ranks) = (transport.rank(), transport.ranks());
        Link {
            transport: Some(transport),
            rank,
            peers: vec![Peer::default(); ranks],
            window: (WINDOWS / (ranks - 1)).max(LEAST_WINDOW),
            parcels: VecDeque::new(),
            failure: None,
            traffic: (0, 0),
        }
    }

    pub fn has_left(&self, rank: usize) -> bool {
        self.peers[rank].has_left
    }

    fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let (rank, ranks) = (self.rank, self.peers.len());
        // Each rank starts at another, so that none gets all first frames at once.
        (1..ranks).map(move |distance| (rank + distance) % ranks)
    }

    fn send(&mut self, rank: usize, kind: u64, words: &[u64]) {
        if let Some(transport) = &mut self.transport {
            let frame = [words, &[kind]].concat();
            self.traffic.0 += 1;
            self.traffic.1 += size_of_val(&frame[..]) as u64;
            transport.send(rank, frame);
        }
    }

    /// Files all frames that have arrived.
    fn pump(&mut self) {
        while let Some((sender, mut frame)) = self.transport.as_mut().and_then(|it| it.receive()) {
            let peer = &mut self.peers[sender];
            peer.silence = Duration::ZERO;
            match frame.pop() {
                Some(PARCEL) => self.parcels.push_back((sender, frame)),
                Some(OFFER) => peer.offers.push_back(frame),
                Some(CREDIT) => peer.in_flight -= frame[0] as usize,
                Some(PULSE) => {}
                Some(GOODBYE) => {
                    peer.has_left = true;
                    let bytes: Vec<u8> = frame.iter().map(|&word| word as u8).collect();
                    let failure = serde_json::from_slice(&bytes).expect("a goodbye is well formed");
                    self.failure = self.failure.take().or(failure);
                }
                kind => panic!("rank {sender} sent a frame of kind {kind:?}"),
            }
        }
    }

    /// Whether the search may go on.
    fn check(&self) -> Result<(), Error> {
        match &self.failure {
            Some(failure) => Err(Error::Cluster(failure.clone())),
            None if self.has_left(self.rank) => Err(Error::Stopped),
            None => Ok(()),
        }
    }

    pub fn offer(&mut self, words: Vec<u64>) -> Result<(), Error> {
        self.check()?;
        for rank in self.others() {
            self.send(rank, OFFER, &words);
        }
        self.peers[self.rank].offers.push_back(words);
        Ok(())
    }

    pub fn has_all_offers(&mut self) -> Result<bool, Error> {
        self.pump();
        self.check()?;
        match self.peers.iter().find(|peer| peer.offers.is_empty()) {
            Some(peer) if peer.has_left => Err(Error::Stopped),
            missing => Ok(missing.is_none()),
        }
    }

    pub fn take_offers(&mut self) -> Vec<Vec<u64>> {
        let offers = self.peers.iter_mut().map(|peer| peer.offers.pop_front());
        offers.map(|it| it.expect("all have offered")).collect()
    }

    pub fn try_send(&mut self, rank: usize, parcel: &[u64]) -> Result<bool, Error> {
        self.check()?;
        let peer = &mut self.peers[rank];
        if peer.has_left {
            return Err(Error::Stopped);
        }
        let has_room = peer.in_flight < self.window;
        if has_room {
            peer.in_flight += parcel.len();
            self.send(rank, PARCEL, parcel);
        }
        Ok(has_room)
    }

    pub fn has_parcel(&self) -> bool {
        !self.parcels.is_empty()
    }

    pub fn take_parcel(&mut self) -> Result<Option<Vec<u64>>, Error> {
        if self.parcels.is_empty() {
            self.pump();
        }
        self.check()?;
        let Some((sender, parcel)) = self.parcels.pop_front() else {
            return Ok(None);
        };
        let owed = &mut self.peers[sender].owed;
        *owed += parcel.len();
        if *owed >= self.window / 4 {
            let credit = std::mem::take(owed) as u64;
            self.send(sender, CREDIT, &[credit]);
        }
        Ok(Some(parcel))
    }

    /// Gives a sign of life, and looks for those of others. Returns whether the job is still open.
    pub fn tick(&mut self, elapsed: Duration, patience: Duration) -> bool {
        self.pump();
        let own = self.rank;
        for rank in self.others().filter(|rank| [own, *rank].contains(&LEADER)) {
            let peer = &mut self.peers[rank];
            if peer.has_left {
                // One that has left waits for the others, and so still watches.
            } else if peer.silence < patience {
                peer.silence += elapsed;
            } else {
                let seconds = patience.as_secs_f64();
                self.failure.get_or_insert_with(|| Failure {
                    rank,
                    cause: Cause::Lost,
                    message: format!("lost, with no sign of life for {seconds} s"),
                });
            }
            if !self.has_left(own) {
                self.send(rank, PULSE, &[]);
            }
        }
        self.transport.is_some()
    }

    /// Only the first goodbye counts. It passes on the failure that this rank has heard of, if any.
    pub fn say_goodbye(&mut self, failure: Option<Failure>) {
        if std::mem::replace(&mut self.peers[self.rank].has_left, true) {
            return;
        }
        let text = serde_json::to_vec(&self.failure.clone().or(failure));
        let bytes = text.expect("a failure is plain data").into_iter();
        let words: Vec<u64> = bytes.map(u64::from).collect();
        for rank in self.others() {
            self.send(rank, GOODBYE, &words);
        }
    }

    /// Drops the transport, if all ranks have left and nothing is on its way.
    pub fn try_close(&mut self) -> bool {
        self.pump();
        self.parcels.clear();
        let have_all_left = self.peers.iter().all(|peer| peer.has_left);
        self.transport.take_if(|it| have_all_left && it.is_idle());
        self.transport.is_none()
    }
}
