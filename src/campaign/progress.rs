//! What a director may know of its campaign: which points were met by how many tests, at what cost.
//!
//! Invariant: it follows from the records of the tests alone, and never from the time.

use super::classes::classes;
use super::{PointId, PointSet};
use crate::coherence::protocol::Protocol;

/// Fewer tests than this without a gain are no stall.
const PATIENCE: usize = 64;

/// The standing of one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// Unknown for the points of a user's simulator.
    pub class: Option<usize>,
    /// How many tests met it.
    pub tests: u32,
    /// It earns no reward and is no gap.
    pub is_excluded: bool,
}

impl Standing {
    pub fn is_gap(&self) -> bool {
        self.tests == 0 && !self.is_excluded
    }
}

/// A campaign as its director sees it.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub points: Vec<Standing>,
    pub tests: usize,
    pub operations: u64,
    /// How many tests had run when the last gap was filled.
    pub last_gain: usize,
}

impl Progress {
    pub fn new(protocol: &Protocol) -> Self {
        let standing = |class| Standing {
            class: Some(class),
            ..Standing::default()
        };
        Progress {
            points: classes(protocol).into_iter().map(standing).collect(),
            ..Progress::default()
        }
    }

    fn standing(&mut self, point: PointId) -> &mut Standing {
        if point >= self.points.len() {
            self.points.resize(point + 1, Standing::default());
        }
        &mut self.points[point]
    }

    /// Counts a test, and returns how many gaps it filled.
    pub fn record(&mut self, points: &PointSet, operations: u64) -> usize {
        let mut gain = 0;
        for point in points.iter() {
            let standing = self.standing(point);
            gain += usize::from(standing.is_gap());
            standing.tests = standing.tests.saturating_add(1);
        }
        self.tests += 1;
        self.operations += operations;
        if gain > 0 {
            self.last_gain = self.tests;
        }
        gain
    }

    pub fn exclude(&mut self, point: PointId) {
        self.standing(point).is_excluded = true;
    }

    /// The share of the points that were met, leaving out the excluded ones.
    pub fn fraction(&self) -> f32 {
        let counted = self.points.iter().filter(|point| !point.is_excluded);
        let met = counted.clone().filter(|point| point.tests > 0).count();
        met as f32 / counted.count().max(1) as f32
    }

    /// Whether the last quarter of the tests, and at least 64, have filled no gap.
    pub fn has_stalled(&self) -> bool {
        self.tests - self.last_gain >= PATIENCE.max(self.tests / 4)
    }
}
