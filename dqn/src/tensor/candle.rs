//! The tensor step on candle, on the calling thread alone.

use candle_core::{CpuStorage, CustomOp2, D, Device, Layout, Result, Tensor, Var};

use super::{Lesson, Marks, Step};
use crate::network::{Shape, Weights};

const FITS: &str = "the sizes fit the shape";

/// The default library, which is compiled into the program.
pub struct Candle;

/// The product of two matrices, by candle's own kernel. Its `matmul` shares even small products
/// among threads, and reads `/proc/cpuinfo` each time to count them, which made training several
/// times slower. Only an environment variable turns that off, and child processes would inherit it.
struct Product;

impl CustomOp2 for Product {
    fn name(&self) -> &'static str {
        "product"
    }

    fn cpu_fwd(
        &self,
        left: &CpuStorage,
        left_layout: &Layout,
        right: &CpuStorage,
        right_layout: &Layout,
    ) -> Result<(CpuStorage, candle_core::Shape)> {
        let (rows, depth) = left_layout.shape().dims2()?;
        let (right_depth, columns) = right_layout.shape().dims2()?;
        assert_eq!(depth, right_depth, "{FITS}");
        let (left, [left_row, left_column]) = elements(left, left_layout)?;
        let (right, [right_row, right_column]) = elements(right, right_layout)?;
        let mut product = vec![0_f32; rows * columns];
        // SAFETY: `elements` has checked that each operand's slice holds all that its dimensions and
        // strides reach, the inner dimensions are equal, and `product` is a new, dense matrix.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                rows, columns, depth,
                product.as_mut_ptr(), 1, columns as isize, false,
                left.as_ptr(), left_column, left_row,
                right.as_ptr(), right_column, right_row,
                0.0, 1.0, false, false, false, gemm::Parallelism::None,
            )
        };
        Ok((CpuStorage::F32(product), (rows, columns).into()))
    }

    fn bwd(
        &self,
        left: &Tensor,
        right: &Tensor,
        _product: &Tensor,
        slope: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        Ok((
            Some(slope.apply_op2_no_bwd(&right.t()?, self)?),
            Some(left.t()?.apply_op2_no_bwd(slope, self)?),
        ))
    }
}

/// From the first element of a matrix to its last, and the strides of its rows and its columns.
fn elements<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<(&'a [f32], [isize; 2])> {
    let (sizes, strides) = (layout.dims(), layout.stride());
    let reach = |axis: usize| sizes[axis].checked_sub(1).expect(FITS) * strides[axis];
    let elements = &storage.as_slice()?[layout.start_offset()..][..=reach(0) + reach(1)];
    Ok((elements, [strides[0] as isize, strides[1] as isize]))
}

fn tensor(values: &[f32], dimensions: &[usize]) -> Result<Tensor> {
    Tensor::from_slice(values, dimensions, &Device::Cpu)
}

fn matrices(shape: &Shape, weights: &Weights) -> Result<Vec<Tensor>> {
    let layers = weights.iter().zip(shape.matrices());
    layers.map(|(layer, size)| tensor(layer, &size)).collect()
}

fn layer(inputs: &Tensor, matrix: &Tensor) -> Result<Tensor> {
    let ones = Tensor::ones((inputs.dim(0)?, 1), inputs.dtype(), inputs.device())?;
    Tensor::cat(&[inputs, &ones], 1)?.apply_op2(matrix, Product)
}

/// The advantages by state, action and atom; and by state and atom, the value less their mean.
fn heads(shape: &Shape, matrices: &[Tensor], states: &[f32]) -> Result<(Tensor, Tensor)> {
    let count = states.len() / shape.inputs;
    let states = tensor(states, &[count, shape.inputs])?;
    let stream = |layers: &[Tensor]| layer(&layer(&states, &layers[0])?.relu()?, &layers[1]);
    let advantages = stream(&matrices[2..])?.reshape((count, shape.actions, shape.atoms))?;
    let base = (stream(&matrices[..2])? - advantages.mean(1)?)?;
    Ok((advantages, base))
}

fn logits(shape: &Shape, weights: &Weights, states: &[f32]) -> Result<Vec<f32>> {
    let (advantages, base) = heads(shape, &matrices(shape, weights)?, states)?;
    let logits = advantages.broadcast_add(&base.unsqueeze(1)?)?;
    logits.flatten_all()?.to_vec1()
}

fn mark(shape: &Shape, weights: &Weights, lesson: &Lesson) -> Result<Marks> {
    let variable = |matrix: &Tensor| Var::from_tensor(matrix).map(Var::into_inner);
    let matrices = matrices(shape, weights)?;
    let matrices = matrices.iter().map(variable).collect::<Result<Vec<_>>>()?;
    let (advantages, base) = heads(shape, &matrices, &lesson.states)?;
    let count = lesson.actions.len();
    let firsts = (0..).step_by(shape.actions);
    let rows = firsts
        .zip(&lesson.actions)
        .map(|(first, own): (u32, _)| first + own);
    let rows = Tensor::from_iter(rows, &Device::Cpu)?;
    let logits = (advantages.flatten_to(1)?.index_select(&rows, 0)? + base)?;
    let shifted = logits.broadcast_sub(&logits.max_keepdim(D::Minus1)?.detach())?;
    let surprises = (shifted.exp()?.sum_keepdim(1)?.log()?).broadcast_sub(&shifted)?;
    let losses = (surprises * tensor(&lesson.targets, &[count, shape.atoms])?)?.sum(1)?;
    let loss = (&losses * tensor(&lesson.importances, &[count])?)?.mean_all()?;
    let slopes = loss.backward()?;
    let mut gradients = Weights::default();
    for (gradient, matrix) in gradients.iter_mut().zip(&matrices) {
        let slope = slopes.get(matrix).expect("every layer bears on the loss");
        *gradient = slope.flatten_all()?.to_vec1()?;
    }
    let losses = losses.to_vec1()?;
    Ok(Marks { losses, gradients })
}

impl Step for Candle {
    fn logits(shape: &Shape, weights: &Weights, states: &[f32]) -> Vec<f32> {
        logits(shape, weights, states).expect(FITS)
    }

    fn mark(shape: &Shape, weights: &Weights, lesson: &Lesson) -> Marks {
        mark(shape, weights, lesson).expect(FITS)
    }
}
