//! Proof obligations: states that lead to a violation, queued by the frame to block them in.
//!
//! Invariant: from every state of an obligation's cube, its choices lead into its successor's cube,
//! or violate the property if it has none. A blocked obligation is tried again one frame later,
//! which finds traces longer than the frames are many.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::ops::Index;

use super::State;

/// How much of its count of attempts an obligation keeps for each frame that it advances.
const KEPT_ATTEMPTS: f32 = 0.6;
/// How many obligations nearer the violation bear on the effort spent on one.
const SUCCESSORS_CONSULTED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ObligationId(usize);

pub(super) struct Obligation<Choices> {
    pub state: State<Choices>,
    pub property: usize,
    successor: Option<ObligationId>,
    /// Steps to the violation.
    distance: usize,
    attempts: f32,
}

impl<Choices> Obligation<Choices> {
    pub fn violating(state: State<Choices>, property: usize) -> Self {
        Self {
            state,
            property,
            successor: None,
            distance: 0,
            attempts: 0.0,
        }
    }
}

/// Lowest frame first, then farthest from the violation, then the widest cube, then the newest.
type Priority = (Reverse<usize>, usize, Reverse<usize>, ObligationId);

pub(super) struct Obligations<Choices> {
    all: Vec<Obligation<Choices>>,
    queue: BinaryHeap<Priority>,
}

impl<Choices> Index<ObligationId> for Obligations<Choices> {
    type Output = Obligation<Choices>;

    fn index(&self, id: ObligationId) -> &Self::Output {
        &self.all[id.0]
    }
}

impl<Choices> Obligations<Choices> {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    pub fn add(&mut self, obligation: Obligation<Choices>) -> ObligationId {
        self.all.push(obligation);
        ObligationId(self.all.len() - 1)
    }

    pub fn add_predecessor(
        &mut self,
        state: State<Choices>,
        successor: ObligationId,
    ) -> ObligationId {
        self.add(Obligation {
            successor: Some(successor),
            distance: self[successor].distance + 1,
            ..Obligation::violating(state, self[successor].property)
        })
    }

    pub fn schedule(&mut self, id: ObligationId, frame: usize) {
        let Obligation {
            state, distance, ..
        } = &self[id];
        self.queue
            .push((Reverse(frame), *distance, Reverse(state.cube.len()), id));
    }

    /// Schedules an obligation, now blocked, at a later frame.
    pub fn postpone(&mut self, id: ObligationId, from: usize, to: usize) {
        if to != usize::MAX {
            self.all[id.0].attempts *= KEPT_ATTEMPTS.powi((to - from) as i32);
            self.schedule(id, to);
        }
    }

    /// The most urgent obligation up to frame `top`, with its frame.
    pub fn next(&mut self, top: usize) -> Option<(ObligationId, usize)> {
        let first = self.queue.peek_mut().filter(|first| first.0.0 <= top)?;
        let (Reverse(frame), .., id) = PeekMut::pop(first);
        Some((id, frame))
    }

    pub fn count_attempt(&mut self, id: ObligationId) {
        self.all[id.0].attempts += 1.0;
    }

    /// How often the obligations just after this one have been tried in vain.
    pub fn difficulty(&self, id: ObligationId) -> f32 {
        let successors = self.path(id).skip(1).take(SUCCESSORS_CONSULTED);
        successors.map(|one| one.attempts).fold(0.0, f32::max)
    }

    /// The states from this obligation to the violation.
    pub fn chain(&self, first: ObligationId) -> impl Iterator<Item = &State<Choices>> {
        self.path(first).map(|one| &one.state)
    }

    fn path(&self, first: ObligationId) -> impl Iterator<Item = &Obligation<Choices>> {
        std::iter::successors(Some(&self[first]), |one| Some(&self[one.successor?]))
    }
}
