//! The shape of the network, and its noisy weights (Fortunato et al., ICLR 2018).
//!
//! There are two streams, for the value of a state and the advantage of each action, and each has
//! one hidden layer. A layer's weights are a matrix with a row for each input and a last row of
//! biases. Each weight is a mean plus a spread times noise, where the noise of a weight is the
//! product of one number for its row and one for its column.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// The spread at first, before it is divided by the root of the number of inputs.
const FIRST_SPREAD: f32 = 0.5;

/// The names of the layers, in the order in which everything lists them.
pub const LAYERS: [&str; 4] = [
    "value.hidden",
    "value.output",
    "advantage.hidden",
    "advantage.output",
];

/// A number for each weight: by layer, then by row, then by column.
pub type Weights = [Vec<f32>; 4];

/// The sizes of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub inputs: usize,
    pub hidden: usize,
    pub actions: usize,
    /// The returns that a distribution is over; at least two.
    pub atoms: usize,
}

impl Shape {
    /// By layer, its rows and its columns.
    pub fn matrices(&self) -> [[usize; 2]; 4] {
        let hidden = [self.inputs + 1, self.hidden];
        let output = |columns| [self.hidden + 1, columns];
        let advantages = self.actions * self.atoms;
        [hidden, output(self.atoms), hidden, output(advantages)]
    }

    fn fill(&self, mut weight: impl FnMut(usize) -> f32) -> Weights {
        let layer =
            |[rows, columns]: [usize; 2]| (0..rows * columns).map(|_| weight(rows)).collect();
        self.matrices().map(layer)
    }

    pub fn zeros(&self) -> Weights {
        self.fill(|_| 0.0)
    }

    pub(crate) fn noise(&self, random: &mut impl Rng) -> Weights {
        let mut factors = |count| -> Vec<f32> {
            let draws = (0..count).map(|_| random.sample::<f32, _>(StandardNormal));
            draws.map(|draw| draw.abs().sqrt().copysign(draw)).collect()
        };
        self.matrices().map(|[rows, columns]| {
            let (by_row, by_column) = (factors(rows - 1), factors(columns));
            let mut noise = Vec::with_capacity(rows * columns);
            for row in by_row.into_iter().chain([1.0]) {
                noise.extend(by_column.iter().map(|column| row * column));
            }
            noise
        })
    }
}

/// What is learnt.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub means: Weights,
    pub spreads: Weights,
}

impl Network {
    pub fn new(shape: &Shape, random: &mut impl Rng) -> Self {
        let scale = |rows: usize| ((rows - 1) as f32).sqrt().recip();
        Network {
            means: shape.fill(|rows| scale(rows) * random.random_range(-1.0..1.0)),
            spreads: shape.fill(|rows| scale(rows) * FIRST_SPREAD),
        }
    }

    pub(crate) fn weights(&self, noise: &Weights) -> Weights {
        std::array::from_fn(|layer| {
            let parts = self.means[layer].iter().zip(&self.spreads[layer]);
            let weight = |((mean, spread), noise)| mean + spread * noise;
            parts.zip(&noise[layer]).map(weight).collect()
        })
    }
}
