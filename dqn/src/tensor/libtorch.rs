//! The tensor step on libtorch, on the calling thread alone.

use tch::{Kind, Tensor};

use super::{Lesson, Marks, Step};
use crate::network::{Shape, Weights};

/// The library of the `tch` feature, which the program loads when it starts.
pub struct Libtorch;

fn rows(values: &[f32], columns: usize) -> Tensor {
    Tensor::from_slice(values).view([-1, columns as i64])
}

fn numbers(tensor: &Tensor) -> Vec<f32> {
    Vec::try_from(tensor.detach().reshape([-1])).expect("it is a vector of floats")
}

fn matrices(shape: &Shape, weights: &Weights) -> [Tensor; 4] {
    tch::set_num_threads(1);
    std::array::from_fn(|layer| rows(&weights[layer], shape.matrices()[layer][1]))
}

fn layer(inputs: &Tensor, matrix: &Tensor) -> Tensor {
    let biases = matrix.size()[0] - 1;
    inputs.matmul(&matrix.narrow(0, 0, biases)) + matrix.get(biases)
}

fn forward(shape: &Shape, matrices: &[Tensor; 4], states: &[f32]) -> Tensor {
    let states = rows(states, shape.inputs);
    let stream = |layers: &[Tensor], heads: usize| {
        let outputs = layer(&layer(&states, &layers[0]).relu(), &layers[1]);
        outputs.view([-1, heads as i64, shape.atoms as i64])
    };
    let advantages = stream(&matrices[2..], shape.actions);
    stream(&matrices[..2], 1) + &advantages - advantages.mean_dim(1, true, Kind::Float)
}

impl Step for Libtorch {
    fn logits(shape: &Shape, weights: &Weights, states: &[f32]) -> Vec<f32> {
        numbers(&forward(shape, &matrices(shape, weights), states))
    }

    fn mark(shape: &Shape, weights: &Weights, lesson: &Lesson) -> Marks {
        let matrices = matrices(shape, weights).map(|matrix| matrix.set_requires_grad(true));
        let actions: Vec<i64> = lesson.actions.iter().map(|&one| one.into()).collect();
        let actions = Tensor::from_slice(&actions).view([-1, 1, 1]);
        let actions = actions.expand([-1, 1, shape.atoms as i64], false);
        let logits = forward(shape, &matrices, &lesson.states).gather(1, &actions, false);
        let surprises = -logits.squeeze_dim(1).log_softmax(1, Kind::Float);
        let expected = surprises * rows(&lesson.targets, shape.atoms);
        let losses = expected.sum_dim_intlist(1, false, Kind::Float);
        let weighted = &losses * Tensor::from_slice(&lesson.importances);
        weighted.mean(Kind::Float).backward();
        Marks {
            losses: numbers(&losses),
            gradients: matrices.map(|matrix| numbers(&matrix.grad())),
        }
    }
}
