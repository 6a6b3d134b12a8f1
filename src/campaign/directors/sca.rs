//! Steep coverage ascent (Andrade, Graf, Pfeifer and dos Santos, ICCAD 2018).
//!
//! It hears nothing. It visits every point of the space once, shortest tests first, in turn one
//! that favours evictions and one that avoids them; then it starts again.

use std::cmp::Reverse;

use fastrand::Rng;

use super::{Director, Space};
use crate::campaign::{Choice, Progress};
use crate::coherence::generator::Parameters;

pub(super) struct Sca {
    order: Vec<Parameters>,
    next: usize,
}

/// The least of these has the fewest sets, and in them the most variables.
pub(super) fn eviction_rank(point: &Parameters) -> (usize, Reverse<usize>) {
    (point.sets, Reverse(point.variables))
}

/// The least of these has the fewest variables, spread over the most sets.
pub(super) fn quiet_rank(point: &Parameters) -> (usize, Reverse<usize>) {
    (point.variables, Reverse(point.sets))
}

/// Orders points by picks for evictions and for quiet in turn, each the least by `key` of the point
/// and its rank. A quiet pick needs more than one set.
pub(super) fn alternate<Key: Ord>(
    mut points: Vec<Parameters>,
    key: impl Fn(&Parameters, (usize, Reverse<usize>)) -> Key,
) -> Vec<Parameters> {
    let mut order = Vec::new();
    while !points.is_empty() {
        let is_quiet_turn = order.len() % 2 == 1;
        let quiet = (0..points.len()).filter(|&one| is_quiet_turn && points[one].sets > 1);
        let by = |rank: fn(&Parameters) -> _| {
            let (key, points) = (&key, &points);
            move |&one: &usize| key(&points[one], rank(&points[one]))
        };
        let evicting = || (0..points.len()).min_by_key(by(eviction_rank));
        let pick = quiet.min_by_key(by(quiet_rank)).or_else(evicting);
        order.push(points.remove(pick.expect("a point is left")));
    }
    order
}

impl Sca {
    pub fn new(space: &Space) -> Self {
        Sca {
            order: alternate(space.points(), |point, rank| (point.operations, rank)),
            next: 0,
        }
    }
}

impl Director for Sca {
    fn choose(&mut self, _progress: &Progress, _random: &mut Rng) -> Choice {
        let arm = self.next;
        self.next = (arm + 1) % self.order.len();
        Choice::generated(arm, self.order[arm], None)
    }
}
