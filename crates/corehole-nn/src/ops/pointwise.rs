//! A formula applied to every row and channel in one pass.

use std::cell::RefCell;
use std::fmt::Debug;

use fearless_simd::Simd;

use super::lanes::{Chunk, LANES, splat};
use super::real::Plain;
use super::tape::Tape;
use super::{Kernel, Matrix, Real, Tensor, Upstream, apply};

/// `O` numbers from `I` numbers. It is written once, and serves for values and gradients on every
/// device. Implementations are `#[inline(always)]` and use loops rather than closures, so that they
/// compile to vector instructions.
pub(crate) trait Formula<const I: usize, const O: usize>:
    Debug + Send + Sync + 'static
{
    fn apply<R: Real>(&self, inputs: [R; I]) -> [R; O];
}

/// Consecutive blocks of a tensor's columns, each one input of a formula.
#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a> {
    tensor: &'a Tensor,
    first_column: usize,
    count: usize,
}

/// `count` blocks from `first_column` on. A tensor of one row serves for all rows.
pub(crate) fn blocks(tensor: &Tensor, first_column: usize, count: usize) -> Blocks<'_> {
    Blocks { tensor, first_column, count }
}

/// The formula's outputs side by side, `[rows, O × width]`, from `I` blocks of `width` columns.
pub(crate) fn pointwise<const I: usize, const O: usize, const N: usize>(
    formula: impl Formula<I, O>,
    width: usize,
    inputs: [Blocks; N],
) -> Tensor {
    let slots = inputs.iter().enumerate().flat_map(|(input, blocks)| {
        (0..blocks.count).map(move |block| (input, blocks.first_column + block * width))
    });
    let slots = slots.collect::<Vec<_>>().try_into().expect("one block for each input");
    apply(Pointwise { formula, width, slots }, inputs.map(|blocks| blocks.tensor))
}

/// The formula applied to every element of `N` tensors of one shape.
pub(crate) fn elementwise<const N: usize>(
    formula: impl Formula<N, 1>,
    inputs: [&Tensor; N],
) -> Tensor {
    pointwise(formula, inputs[0].dims()[1], inputs.map(|input| blocks(input, 0, 1)))
}

#[derive(Debug)]
pub(super) struct Pointwise<F, const I: usize, const O: usize> {
    pub formula: F,
    pub width: usize,
    /// The tensor and first column of each input of the formula.
    pub slots: [(usize, usize); I],
}

impl<F, const I: usize, const O: usize> Pointwise<F, I, O> {
    /// Each slot's values from its first column on, and the step from one row to the next.
    fn sources<'a>(&self, inputs: &[Matrix<'a>]) -> [(&'a [f32], usize); I] {
        self.slots.map(|(input, column)| {
            let input = inputs[input];
            (&input.values[column..], if input.rows == 1 { 0 } else { input.columns })
        })
    }

    /// A formula is long, so it is compiled once rather than apart for whole chunks.
    #[inline(always)]
    fn chunk<S: Simd>(&self, simd: S, start: usize) -> Chunk<S> {
        Chunk::new(simd, start, LANES.min(self.width - start))
    }
}

impl<F: Formula<I, O>, const I: usize, const O: usize, const N: usize> Kernel<N>
    for Pointwise<F, I, O>
{
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; N]) -> (Vec<f32>, usize) {
        let sources = self.sources(&inputs);
        let mut output = vec![0.0; inputs[0].rows * O * self.width];
        for (row, output) in output.chunks_exact_mut(O * self.width).enumerate() {
            for start in (0..self.width).step_by(LANES) {
                let chunk = self.chunk(simd, start);
                let mut numbers = [splat(simd, 0.0); I];
                for (number, (values, step)) in numbers.iter_mut().zip(&sources) {
                    *number = chunk.load(values, row * step);
                }
                for (block, result) in self.formula.apply(numbers).iter().enumerate() {
                    chunk.store(output, block * self.width, *result);
                }
            }
        }
        (output, O * self.width)
    }

    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<N>) -> [Vec<f32>; N] {
        let sources = self.sources(&upstream.inputs);
        let mut gradients = upstream.inputs.map(|input| input.zeros_like());
        let tape = Tape::new(simd);
        for row in 0..upstream.output.rows {
            for start in (0..self.width).step_by(LANES) {
                let chunk = self.chunk(simd, start);
                tape.clear();
                let mut numbers = [tape.push(chunk.load(sources[0].0, row * sources[0].1)); I];
                for (number, (values, step)) in numbers.iter_mut().zip(&sources).skip(1) {
                    *number = tape.push(chunk.load(values, row * step));
                }
                for (block, result) in self.formula.apply(numbers).iter().enumerate() {
                    result.seed(chunk.load(upstream.gradient.row(row), block * self.width));
                }
                tape.sweep(I);
                for (slot, &(input, column)) in self.slots.iter().enumerate() {
                    let offset = row * sources[slot].1 + column;
                    chunk.add(&mut gradients[input], offset, tape.gradient(slot));
                }
            }
        }
        gradients
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; N]) -> Tensor {
        super::gpu::apply(self, inputs)
    }

    fn plain(&self, inputs: [Tensor; N]) -> Tensor {
        let tensors = RefCell::new(Vec::new());
        let numbers = self.slots.map(|(input, column)| {
            Plain::new(&tensors, inputs[input].clone().narrow(1, column, self.width))
        });
        Tensor::cat(self.formula.apply(numbers).map(Plain::tensor).to_vec(), 1)
    }
}
