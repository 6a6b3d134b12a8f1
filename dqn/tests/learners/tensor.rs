//! The tensor step is the network that it claims to be, in each library.

use dqn::network::{Shape, Weights};
use dqn::policy::softmax;
use dqn::tensor::{Candle, Lesson, Step};
use fastrand::Rng;

fn example(seed: u64) -> (Shape, Weights, Lesson) {
    let mut random = Rng::with_seed(seed);
    let shape = Shape {
        inputs: random.usize(1..6),
        hidden: random.usize(1..6),
        actions: random.usize(1..5),
        atoms: random.usize(2..6),
    };
    let count = random.usize(1..6);
    let actions = (0..count).map(|_| random.u32(..shape.actions as u32));
    let actions = actions.collect();
    let mut draw = |count| -> Vec<f32> { (0..count).map(|_| 2.0 * random.f32() - 1.0).collect() };
    let mut lesson = Lesson {
        states: draw(count * shape.inputs),
        actions,
        targets: draw(count * shape.atoms),
        importances: draw(count).into_iter().map(f32::abs).collect(),
    };
    lesson.targets.chunks_mut(shape.atoms).for_each(softmax);
    let weights = shape.matrices().map(|[rows, columns]| draw(rows * columns));
    (shape, weights, lesson)
}

/// The logits of one state, by plain loops.
fn logits(shape: &Shape, weights: &[Vec<f64>], state: &[f32]) -> Vec<f64> {
    let layer = |inputs: &[f64], matrix: &[f64]| -> Vec<f64> {
        let columns = matrix.len() / (inputs.len() + 1);
        let rows = || inputs.iter().chain(&[1.0]).zip(matrix.chunks(columns));
        let output = |column: usize| rows().map(|(input, row)| input * row[column]).sum();
        (0..columns).map(output).collect()
    };
    let state: Vec<f64> = state.iter().map(|&one| one.into()).collect();
    let [values, advantages] = [0, 2].map(|first| {
        let hidden = layer(&state, &weights[first]).into_iter();
        layer(
            &hidden.map(|one| one.max(0.0)).collect::<Vec<_>>(),
            &weights[first + 1],
        )
    });
    let logit = |(position, advantage): (usize, &f64)| {
        let atom = position % shape.atoms;
        let total: f64 = advantages[atom..].iter().step_by(shape.atoms).sum();
        values[atom] + advantage - total / shape.actions as f64
    };
    advantages.iter().enumerate().map(logit).collect()
}

fn losses(shape: &Shape, weights: &[Vec<f64>], lesson: &Lesson) -> Vec<f64> {
    let examples = lesson.states.chunks(shape.inputs).zip(&lesson.actions);
    let losses = examples.zip(lesson.targets.chunks(shape.atoms));
    let losses = losses.map(|((state, &action), target)| {
        let logits = logits(shape, weights, state);
        let own = &logits[action as usize * shape.atoms..][..shape.atoms];
        let norm = own.iter().map(|one| one.exp()).sum::<f64>().ln();
        let terms = own.iter().zip(target);
        terms
            .map(|(one, &chance)| f64::from(chance) * (norm - one))
            .sum()
    });
    losses.collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[impl Copy + Into<f64>]) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        let expected: f64 = expected.into();
        assert!(
            (f64::from(found) - expected).abs() < 1e-5,
            "{found}, {expected}"
        );
    }
}

#[test]
fn candle_agrees_with_plain_loops_and_finite_differences() {
    const NUDGE: f64 = 1e-7;
    for seed in 0..40 {
        let (shape, weights, lesson) = example(seed);
        let widen = |layer: &Vec<f32>| layer.iter().map(|&one| one.into()).collect();
        let wide: Vec<Vec<f64>> = weights.iter().map(widen).collect();
        let states = lesson.states.chunks(shape.inputs);
        let expected: Vec<f64> = states.flat_map(|one| logits(&shape, &wide, one)).collect();
        assert_close(&Candle::logits(&shape, &weights, &lesson.states), &expected);
        let marks = Candle::mark(&shape, &weights, &lesson);
        assert_close(&marks.losses, &losses(&shape, &wide, &lesson));
        let loss = |weights: &[Vec<f64>]| {
            let terms = losses(&shape, weights, &lesson)
                .into_iter()
                .zip(&lesson.importances);
            let total: f64 = terms.map(|(loss, &weight)| loss * f64::from(weight)).sum();
            total / lesson.actions.len() as f64
        };
        for (layer, gradients) in marks.gradients.iter().enumerate() {
            let slope = |position: usize| {
                let mut nudged = wide.clone();
                nudged[layer][position] += NUDGE;
                (loss(&nudged) - loss(&wide)) / NUDGE
            };
            assert_close(
                gradients,
                &(0..wide[layer].len()).map(slope).collect::<Vec<_>>(),
            );
        }
    }
}

#[cfg(feature = "tch")]
#[test]
fn libtorch_agrees_with_candle() {
    use dqn::tensor::Libtorch;
    for seed in 0..200 {
        let (shape, weights, lesson) = example(seed);
        let [one, other] = [Candle::logits, Libtorch::logits];
        let states = &lesson.states;
        assert_close(
            &one(&shape, &weights, states),
            &other(&shape, &weights, states),
        );
        let [one, other] = [Candle::mark, Libtorch::mark].map(|it| it(&shape, &weights, &lesson));
        assert_close(&one.losses, &other.losses);
        assert_close(&one.gradients.concat(), &other.gradients.concat());
    }
}
