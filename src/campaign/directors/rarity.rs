//! The reward of directors that learn during a campaign.
//!
//! New points soon become too scarce to learn from, so a test is paid for the rarity of all that it
//! meets, per operation. The reward is from 0 to 1, and a half for the recent average.

use super::Feedback;

/// The weight of the latest test in the average.
const RECENCY: f64 = 1.0 / 32.0;

#[derive(Default)]
pub(super) struct Rarity {
    average: Option<f64>,
}

impl Rarity {
    pub fn reward(&mut self, feedback: &Feedback) -> f64 {
        let met = feedback.record.points.iter();
        let met = met.map(|point| feedback.progress.points[point]);
        let counted = met.filter(|point| !point.is_excluded);
        let rarity: f64 = counted.map(|point| f64::from(point.tests).powi(-2)).sum();
        let rate = rarity / feedback.record.operations.max(1) as f64;
        let average = self.average.get_or_insert(rate);
        let reward = rate / (rate + *average).max(f64::MIN_POSITIVE);
        *average += RECENCY * (rate - *average);
        reward
    }
}
