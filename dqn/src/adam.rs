//! The Adam optimiser (Kingma and Ba, ICLR 2015), over the means and the spreads of a network.
//!
//! It is here, and not taken from a tensor library, so that both libraries train alike.

use crate::network::{Network, Shape, Weights};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
/// Rainbow's value.
const EPSILON: f32 = 1.5e-4;
/// Added to every gradient, so that the moments of idle weights never become subnormal, and slow.
const TRICKLE: f32 = 1e-15;

pub(crate) struct Adam {
    steps: i32,
    /// For the means and then the spreads, the first and the second moments.
    moments: [[Weights; 2]; 2],
}

impl Adam {
    pub fn new(shape: &Shape) -> Self {
        Adam {
            steps: 0,
            moments: std::array::from_fn(|_| [shape.zeros(), shape.zeros()]),
        }
    }

    /// Descends, given the gradients of the weights that this noise made of the network.
    pub fn step(&mut self, network: &mut Network, gradients: &Weights, noise: &Weights, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let rate = rate / (1.0 - FIRST_DECAY.powi(self.steps));
        let correction = (1.0 - SECOND_DECAY.powi(self.steps)).recip();
        let descend = |values: &mut [f32], moments: &mut [Weights; 2], layer, slopes: &[f32]| {
            let [first, second] = moments
                .each_mut()
                .map(|it| -> &mut Vec<f32> { &mut it[layer] });
            let moments = first.iter_mut().zip(second);
            for ((value, slope), (first, second)) in values.iter_mut().zip(slopes).zip(moments) {
                let slope = slope + TRICKLE;
                *first += (1.0 - FIRST_DECAY) * (slope - *first);
                *second += (1.0 - SECOND_DECAY) * (slope * slope - *second);
                *value -= rate * *first / ((*second * correction).sqrt() + EPSILON);
            }
        };
        let [of_means, of_spreads] = &mut self.moments;
        for (layer, (slopes, noise)) in gradients.iter().zip(noise).enumerate() {
            descend(&mut network.means[layer], of_means, layer, slopes);
            let slopes: Vec<f32> = slopes.iter().zip(noise).map(|(a, b)| a * b).collect();
            descend(&mut network.spreads[layer], of_spreads, layer, &slopes);
        }
    }
}
