//! Dropout on gathered rows, with a mask that is hashed from each element's place and never stored.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::lanes::{Lanes, for_chunks, splat};
use super::{Kernel, Matrix, Tensor, Upstream, apply, gather, tensor};

/// Which elements are dropped. The others are scaled to keep the mean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask {
    pub seed: u32,
    pub share: f32,
}

impl Mask {
    /// The given rows of `table`, each with a mask of its own.
    pub fn gather(self, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Tensor {
        apply(Dropped { mask: self, rows: rows.into_iter().collect() }, [table])
    }

    /// The same, times a `[columns, 1]` weight.
    pub fn project(
        self,
        table: &Tensor,
        rows: impl IntoIterator<Item = usize>,
        weight: &Tensor,
    ) -> Tensor {
        apply(Dropped { mask: self, rows: rows.into_iter().collect() }, [table, weight])
    }

    /// The factors of the sixteen elements from `first` on, by a multiply-xorshift hash.
    #[inline(always)]
    fn factors<S: Simd>(self, simd: S, first: usize) -> Lanes<S> {
        let places =
            u32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
        let mut hash = ((places + first as u32) * 0x9E37_79B9) ^ self.seed;
        hash = (hash ^ (hash >> 16)) * 0x85EB_CA6B;
        hash = (hash ^ (hash >> 13)) * 0xC2B2_AE35;
        // From 1 up to 2.
        let draws = Lanes::from_bits((hash >> 9) | 1f32.to_bits());
        draws
            .simd_ge(1.0 + self.share)
            .select(splat(simd, (1.0 - self.share).recip()), splat(simd, 0.0))
    }
}

/// With a second input, each row is reduced to its product with that.
#[derive(Debug)]
struct Dropped {
    mask: Mask,
    rows: Vec<usize>,
}

impl<const N: usize> Kernel<N> for Dropped {
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; N]) -> (Vec<f32>, usize) {
        let (table, width) = (inputs[0], inputs[0].columns);
        let columns = if N == 1 { width } else { 1 };
        let mut output = vec![0.0; self.rows.len() * columns];
        for (index, (&row, output)) in
            self.rows.iter().zip(output.chunks_exact_mut(columns)).enumerate()
        {
            let mut sum = splat(simd, 0.0);
            for_chunks!(simd, width, |chunk| {
                let kept = chunk.load(table.row(row), 0)
                    * self.mask.factors(simd, index * width + chunk.start);
                match inputs.get(1) {
                    Some(weight) => sum = kept.mul_add(chunk.load(weight.values, 0), sum),
                    None => chunk.store(output, 0, kept),
                }
            });
            if N == 2 {
                output[0] = sum.reduce_sum();
            }
        }
        (output, columns)
    }

    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<N>) -> [Vec<f32>; N] {
        let Upstream { inputs, gradient, .. } = upstream;
        let (table, width) = (inputs[0], inputs[0].columns);
        let mut results = inputs.map(|input| input.zeros_like());
        for (index, &row) in self.rows.iter().enumerate() {
            for_chunks!(simd, width, |chunk| {
                let factors = self.mask.factors(simd, index * width + chunk.start);
                if let Some(weight) = inputs.get(1) {
                    let scaled = factors * gradient.values[index];
                    chunk.add_product(
                        &mut results[0],
                        row * width,
                        scaled,
                        chunk.load(weight.values, 0),
                    );
                    chunk.add_product(
                        &mut results[N - 1],
                        0,
                        scaled,
                        chunk.load(table.row(row), 0),
                    );
                } else {
                    chunk.add_product(
                        &mut results[0],
                        row * width,
                        factors,
                        chunk.load(gradient.row(index), 0),
                    );
                }
            });
        }
        results
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; N]) -> Tensor {
        let shape = [self.rows.len(), inputs[0].dims()[1]];
        self.with_factors(
            inputs.map(Tensor::clone),
            super::gpu::dropout::factors(self.mask, shape, inputs[0]),
        )
    }

    fn plain(&self, inputs: [Tensor; N]) -> Tensor {
        let width = inputs[0].dims()[1];
        let (ones, masks) =
            (vec![1.0; width], Self { mask: self.mask, rows: vec![0; self.rows.len()] });
        let level = fearless_simd::Level::new();
        let (factors, _) = fearless_simd::dispatch!(level, simd => masks.forward(simd, [Matrix::new(&ones, width)]));
        let factors = tensor(factors, width, &inputs[0].device());
        self.with_factors(inputs, factors)
    }
}

impl Dropped {
    fn with_factors<const N: usize>(&self, inputs: [Tensor; N], factors: Tensor) -> Tensor {
        let kept = gather(&inputs[0], self.rows.iter().copied()) * factors;
        inputs.into_iter().skip(1).fold(kept, Tensor::matmul)
    }
}
