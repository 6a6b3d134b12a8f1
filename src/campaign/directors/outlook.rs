//! What `dqn` sees of a campaign. No input names a pair, so one policy serves every protocol.
//!
//! The points that few tests have met say where new ones are still to be found, as in Good and
//! Turing's estimate of unseen species. They are counted by class, and by the position of each knob
//! in the test that found them; the latter needs no classes, so it also guides a user's simulator.

use super::actions::{KNOBS, positions};
use crate::campaign::classes::CLASSES;
use crate::campaign::{PointSet, Progress};

/// The positions of all the knobs together.
const POSITIONS: usize = KNOBS[0] + KNOBS[1] + KNOBS[2] + KNOBS[3] + KNOBS[4];
/// Gaps and rare points by class, cost and yield by position, and three totals.
pub(super) const INPUTS: usize = 2 * CLASSES + 2 * POSITIONS + 3;
/// A point is rare while at most this many tests have met it.
const RARE: u32 = 2;

#[derive(Default)]
pub(super) struct Outlook {
    /// By position, the operations of its tests.
    spent: [f32; POSITIONS],
    /// By point, the action that met it first.
    finders: Vec<Option<usize>>,
}

/// The positions of an action's knobs, numbered through all the knobs.
fn places(arm: usize) -> impl Iterator<Item = usize> {
    let knobs = positions(arm).into_iter().zip(KNOBS);
    knobs.scan(0, |first, (position, count)| {
        *first += count;
        Some(*first - count + position)
    })
}

/// Brings a count to about the range from 0 to 2.
fn squash(count: f32) -> f32 {
    count.ln_1p() / 3.0
}

impl Outlook {
    /// Hears of a test that the progress has just counted.
    pub fn hear(&mut self, arm: usize, points: &PointSet, operations: u64, progress: &Progress) {
        places(arm).for_each(|place| self.spent[place] += operations as f32);
        self.finders.resize(progress.points.len(), None);
        for point in points.iter() {
            if progress.points[point].tests == 1 {
                self.finders[point] = Some(arm);
            }
        }
    }

    pub fn state(&self, progress: &Progress) -> Vec<f32> {
        let (mut gaps, mut rare) = ([0.0; CLASSES], [0.0; CLASSES]);
        let (mut found, mut all_found) = ([0.0; POSITIONS], 0.0);
        for (point, standing) in progress.points.iter().enumerate() {
            if standing.is_excluded || standing.tests > RARE {
                continue;
            }
            if let Some(class) = standing.class {
                let counts = if standing.is_gap() {
                    &mut gaps
                } else {
                    &mut rare
                };
                counts[class] += 1.0;
            }
            if let Some(&Some(arm)) = self.finders.get(point) {
                places(arm).for_each(|place| found[place] += 1.0);
                all_found += 1.0;
            }
        }
        let all_spent = self.spent[..KNOBS[0]].iter().sum::<f32>().max(1.0);
        let shares = self.spent.map(|spent| spent / all_spent);
        // How far a position has found more, or less, than its share of the cost would give.
        let surplus = |(found, share): (&f32, &f32)| found.ln_1p() - (share * all_found).ln_1p();
        let totals = [progress.tests, progress.tests - progress.last_gain].map(|it| it as f32);
        let counts = gaps
            .into_iter()
            .chain(rare)
            .chain(totals)
            .chain([all_found]);
        let surpluses = found.iter().zip(&shares).map(surplus);
        counts.map(squash).chain(shares).chain(surpluses).collect()
    }
}
