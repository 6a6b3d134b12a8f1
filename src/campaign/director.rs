//! Directors choose the parameters of the next test. They never see the time.

use fastrand::Rng;

use super::Coverage;
use crate::coherence::generator::Parameters;

/// What a test that a director chose has done.
pub struct Feedback<'a> {
    pub parameters: Parameters,
    pub operations: u64,
    /// Of this test alone.
    pub coverage: &'a Coverage,
}

/// A strategy for choosing tests.
pub trait Director {
    fn choose(&mut self, random: &mut Rng) -> Parameters;

    /// Hears of each chosen test, in the order of choosing.
    fn learn(&mut self, _feedback: &Feedback) {}
}

/// The generation space of table 5.2 of the thesis: powers of two, with `n` from 1,024 to 4,096,
/// `s` from 4 to 128 and `k` up to `s`. Any of the three can be fixed instead.
#[derive(Clone, Copy, Debug, Default)]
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
                    let mut point = Parameters::new(operations, variables, sets);
                    point.mix = self.mix.unwrap_or(point.mix);
                    points.extend((sets <= variables).then_some(point));
                }
            }
        }
        points
    }
}

/// Draws each test uniformly from a space.
pub struct Random {
    points: Vec<Parameters>,
}

impl Random {
    /// None if the space is empty.
    pub fn new(space: &Space) -> Option<Self> {
        let points = space.points();
        (!points.is_empty()).then_some(Random { points })
    }
}

impl Director for Random {
    fn choose(&mut self, random: &mut Rng) -> Parameters {
        self.points[random.usize(..self.points.len())]
    }
}
