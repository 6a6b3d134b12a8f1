//! Transition coverage: how often each (state, event) pair was met, and by which instances.
//!
//! Stalls count, as in the thesis. A pair of a controller type is covered once any instance meets it.

use serde::{Deserialize, Serialize};

use crate::coherence::protocol::{PairId, Protocol};
use crate::coherence::simulator::{Message, Observer};

/// A coverage point: a protocol's pair, or the position of a name that a user's simulator reported.
pub type PointId = PairId;

/// The coverage of one run or of many.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Coverage {
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    /// The number of points, met or not.
    pub fn total(&self) -> usize {
        self.points.len()
    }

    pub fn hits(&self, point: PointId) -> u64 {
        self.points[point].hits
    }

    /// A bit for each core whose instance has met a point. A shared controller has bit 0.
    pub fn instances(&self, point: PointId) -> u64 {
        self.points[point].instances
    }

    /// The points that were met.
    pub fn met_points(&self) -> impl Iterator<Item = PointId> {
        (0..self.total()).filter(|&point| self.hits(point) > 0)
    }

    /// The number of points that were met.
    pub fn covered(&self) -> usize {
        self.met_points().count()
    }

    /// Counts hits of a point that has one instance and may be new.
    pub fn add(&mut self, point: PointId, hits: u64) {
        let total = self.total().max(point + 1);
        self.points.resize(total, Point::default());
        let instances = (hits > 0).into();
        self.points[point].merge(Point { hits, instances });
    }

    pub fn merge(&mut self, other: &Coverage) {
        for (point, &other) in self.points.iter_mut().zip(&other.points) {
            point.merge(other);
        }
    }
}

impl Point {
    fn merge(&mut self, other: Point) {
        self.hits = self.hits.saturating_add(other.hits);
        self.instances |= other.instances;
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

/// The points that one test met, small enough to keep for every test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PointSet(Vec<u32>);

const WORD: usize = u32::BITS as usize;

impl PointSet {
    pub fn contains(&self, point: PointId) -> bool {
        let word = self.0.get(point / WORD);
        word.is_some_and(|word| word >> (point % WORD) & 1 == 1)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = PointId> {
        self.0.iter().enumerate().flat_map(|(position, &word)| {
            let without_lowest = |&rest: &u32| Some(rest & rest.wrapping_sub(1));
            let rests = std::iter::successors(Some(word), without_lowest);
            let rests = rests.take_while(|&rest| rest != 0);
            rests.map(move |rest| position * WORD + rest.trailing_zeros() as usize)
        })
    }
}

impl FromIterator<PointId> for PointSet {
    fn from_iter<Points: IntoIterator<Item = PointId>>(points: Points) -> Self {
        let mut words = Vec::new();
        for point in points {
            words.resize(words.len().max(point / WORD + 1), 0);
            words[point / WORD] |= 1 << (point % WORD);
        }
        PointSet(words)
    }
}
