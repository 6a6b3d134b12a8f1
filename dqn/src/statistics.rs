//! Statistics that assume nothing of a distribution: a median's interval, and a rank test.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::stats_tests::Alternative;
use statrs::stats_tests::mannwhitneyu::{MannWhitneyUMethod, mannwhitneyu};

/// The chance that an interval misses on one side.
const TAIL: f64 = 0.025;

/// A median with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Median {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Median {
    /// The interval lies between two order statistics. Below six values it is their whole range, and
    /// less sure. Values may be infinite. Panics if there are none.
    pub fn of(values: &[f64]) -> Median {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let below = Binomial::new(0.5, sorted.len() as u64).expect("a half is a chance");
        let unlikely = (1..last).take_while(|&count| below.cdf(count as u64) <= TAIL);
        let outside = unlikely.count();
        Median {
            median: f64::midpoint(sorted[last / 2], sorted[last.div_ceil(2)]),
            low: sorted[outside],
            high: sorted[last - outside],
        }
    }
}

/// How two samples differ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// Of the two-sided Mann-Whitney test, in its normal approximation with ties.
    pub p_value: f64,
    /// Cliff's delta, from -1 to 1: how much more often the first sample is greater than less.
    pub effect: f64,
}

impl Difference {
    /// Panics if a sample is empty or has a NaN.
    pub fn between(first: &[f64], second: &[f64]) -> Difference {
        let method = MannWhitneyUMethod::AsymptoticInclContinuityCorrection;
        let tested = mannwhitneyu(first, second, method, Alternative::TwoSided);
        let (wins, p_value) = tested.expect("both samples are numbers");
        let effect = 2.0 * wins / (first.len() * second.len()) as f64 - 1.0;
        // When all values are tied the variance is zero, or by rounding just below it.
        let p_value = if effect == 0.0 { 1.0 } else { p_value };
        Difference { p_value, effect }
    }
}

/// The chance of at least this many successes.
pub fn binomial_tail(successes: usize, trials: usize, chance: f64) -> f64 {
    let distribution = Binomial::new(chance, trials as u64).expect("it is a chance");
    (successes as u64)
        .checked_sub(1)
        .map_or(1.0, |fewer| distribution.sf(fewer))
}
