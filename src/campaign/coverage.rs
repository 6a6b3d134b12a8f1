//! Transition coverage: how often each (state, event) pair was met, and by which instances.
//!
//! Stalls count, as in the thesis. A pair of a controller type is covered once any instance meets it.

use crate::coherence::protocol::{PairId, Protocol};
use crate::coherence::simulator::{Message, Observer};

/// The coverage of one run or of many.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// By pair.
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Point {
    hits: u64,
    /// The set of instances.
    instances: u64,
}

impl Coverage {
    pub fn new(protocol: &Protocol) -> Self {
        Coverage {
            points: vec![Point::default(); protocol.pairs.len()],
        }
    }

    pub fn hits(&self, pair: PairId) -> u64 {
        self.points[pair].hits
    }

    /// Whether the instance for this core, or for 0 the shared one, has met a pair.
    pub fn is_met_by(&self, pair: PairId, instance: usize) -> bool {
        self.points[pair].instances >> instance & 1 == 1
    }

    /// The number of pairs that were met.
    pub fn covered(&self) -> usize {
        self.points.iter().filter(|point| point.hits > 0).count()
    }

    pub fn merge(&mut self, other: &Coverage) {
        for (point, other) in self.points.iter_mut().zip(&other.points) {
            point.hits += other.hits;
            point.instances |= other.instances;
        }
    }
}

impl Observer for Coverage {
    #[inline]
    fn met(&mut self, _time: u64, pair: PairId, message: &Message) {
        let point = &mut self.points[pair];
        point.hits += 1;
        point.instances |= 1 << message.to.core;
    }
}
