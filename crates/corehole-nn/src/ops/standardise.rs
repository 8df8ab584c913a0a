//! Rows scaled by their own size.

use fearless_simd::Simd;

use super::lanes::{dot, for_chunks};
use super::{Kernel, Matrix, Tensor, Upstream, apply};

/// Layer normalisation without its learned scale and shift: (x − mean) / √(variance + 10⁻⁵).
pub(crate) fn standardise(input: &Tensor) -> Tensor {
    apply(Rescale { centres: true, epsilon: 1e-5 }, [input])
}

/// x / √(mean(x²) + 1), which leaves small rows alone. It commutes with a rotation of the features.
pub(crate) fn limit(input: &Tensor) -> Tensor {
    apply(Rescale { centres: false, epsilon: 1.0 }, [input])
}

/// y = c / √(mean(c²) + ε), where c is the row, less its mean if it is centred.
#[derive(Debug)]
pub(super) struct Rescale {
    pub centres: bool,
    pub epsilon: f32,
}

impl Rescale {
    #[inline(always)]
    fn mean<S: Simd>(&self, simd: S, row: &[f32], ones: &[f32]) -> f32 {
        if self.centres { dot(simd, row, ones) / row.len() as f32 } else { 0.0 }
    }

    /// Turns the row into c and returns 1 / √(mean(c²) + ε).
    #[inline(always)]
    fn centre<S: Simd>(&self, simd: S, row: &mut [f32], ones: &[f32]) -> f32 {
        if self.centres {
            let mean = self.mean(simd, row, ones);
            for_chunks!(simd, row.len(), |chunk| {
                chunk.store(row, 0, chunk.load(row, 0) - mean);
            });
        }
        (dot(simd, row, row) / row.len() as f32 + self.epsilon).sqrt().recip()
    }
}

impl Kernel<1> for Rescale {
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, [input]: [Matrix; 1]) -> (Vec<f32>, usize) {
        let (mut output, ones) = (input.values.to_vec(), vec![1.0; input.columns]);
        for row in output.chunks_exact_mut(input.columns) {
            let scale = self.centre(simd, row, &ones);
            for_chunks!(simd, row.len(), |chunk| {
                chunk.store(row, 0, chunk.load(row, 0) * scale);
            });
        }
        (output, input.columns)
    }

    /// dx = (g − mean(g) − y mean(g y)) / √(mean(c²) + ε), with mean(g) only if the row is centred.
    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<1>) -> [Vec<f32>; 1] {
        let Upstream { inputs: [input], output, gradient, .. } = upstream;
        let (mut result, ones) = (input.values.to_vec(), vec![1.0; input.columns]);
        for (index, row) in result.chunks_exact_mut(input.columns).enumerate() {
            let scale = self.centre(simd, row, &ones);
            let (g, y) = (gradient.row(index), output.row(index));
            let mean = self.mean(simd, g, &ones);
            let overlap = dot(simd, g, y) / input.columns as f32;
            for_chunks!(simd, input.columns, |chunk| {
                chunk.store(row, 0, (chunk.load(g, 0) - chunk.load(y, 0) * overlap - mean) * scale);
            });
        }
        [result]
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; 1]) -> Tensor {
        super::gpu::apply(self, inputs)
    }

    fn plain(&self, [input]: [Tensor; 1]) -> Tensor {
        let centred = if self.centres { input.clone() - input.mean_dim(1) } else { input };
        centred.clone() / ((centred.clone() * centred).mean_dim(1) + self.epsilon).sqrt()
    }
}
