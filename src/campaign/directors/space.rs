//! The space of tests that the published directors search, and the director that draws from it.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::Director;
use crate::campaign::{Choice, Error, Progress};
use crate::coherence::generator::Parameters;

/// The generation space of table 5.2 of the thesis: powers of two, with `n` from 1,024 to 4,096,
/// `s` from 4 to 128 and `k` up to `s`. Any of the three can be fixed instead, for every director.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Space {
    pub operations: Option<usize>,
    pub variables: Option<usize>,
    pub sets: Option<usize>,
    pub mix: Option<[u8; 4]>,
}

impl Space {
    /// Every point. There is none if a fixed `k` exceeds every `s`.
    pub fn points(&self) -> Vec<Parameters> {
        let values = |fixed: Option<usize>, least: usize, most: usize| match fixed {
            Some(value) => vec![value],
            None => (least.ilog2()..=most.ilog2())
                .map(|power| 1 << power)
                .collect(),
        };
        let mut points = Vec::new();
        for operations in values(self.operations, 1024, 4096) {
            for variables in values(self.variables, 4, 128) {
                for sets in values(self.sets, 1, variables) {
                    let point = self.fix(Parameters::new(operations, variables, sets));
                    points.extend((sets <= variables).then_some(point));
                }
            }
        }
        points
    }

    pub fn validate(&self) -> Result<(), Error> {
        match self.points().is_empty() {
            true => Err(Error::Settings(
                "there cannot be more --sets than --variables".to_owned(),
            )),
            false => Ok(()),
        }
    }

    /// Puts the fixed values into any parameters. Whichever of `s` and `k` is free gives way.
    pub fn fix(&self, wanted: Parameters) -> Parameters {
        let least = self.sets.unwrap_or(1);
        let variables = self.variables.unwrap_or(wanted.variables.max(least));
        Parameters {
            operations: self.operations.unwrap_or(wanted.operations),
            variables,
            sets: self.sets.unwrap_or(wanted.sets.min(variables)),
            mix: self.mix.unwrap_or(wanted.mix),
            ..wanted
        }
    }
}

/// Draws each test uniformly from a space.
pub(super) struct Random(Vec<Parameters>);

impl Random {
    pub fn new(space: &Space) -> Self {
        Random(space.points())
    }
}

impl Director for Random {
    fn choose(&mut self, _progress: &Progress, random: &mut Rng) -> Choice {
        let arm = random.usize(..self.0.len());
        Choice::generated(arm, self.0[arm], None)
    }
}
