//! Rows picked by index: embeddings, and the atoms that absorb.

use fearless_simd::Simd;

use super::lanes::add_scaled;
use super::{Kernel, Matrix, Tensor, Upstream, apply, index_tensor};

/// The given rows of `table`, in that order.
pub(crate) fn gather(table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Tensor {
    apply(Gather(rows.into_iter().collect()), [table])
}

#[derive(Debug)]
pub(super) struct Gather(pub Vec<usize>);

impl Kernel<1> for Gather {
    #[inline(always)]
    fn forward<S: Simd>(&self, _: S, [table]: [Matrix; 1]) -> (Vec<f32>, usize) {
        let mut output = Vec::with_capacity(self.0.len() * table.columns);
        for &row in &self.0 {
            output.extend_from_slice(table.row(row));
        }
        (output, table.columns)
    }

    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<1>) -> [Vec<f32>; 1] {
        let Upstream { inputs: [table], gradient, .. } = upstream;
        let mut result = table.zeros_like();
        for (index, &row) in self.0.iter().enumerate() {
            let target = &mut result[row * table.columns..][..table.columns];
            add_scaled(simd, target, 1.0, gradient.row(index));
        }
        [result]
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; 1]) -> Tensor {
        super::gpu::apply(self, inputs)
    }

    fn plain(&self, [table]: [Tensor; 1]) -> Tensor {
        let rows = index_tensor(self.0.iter().copied(), &table.device());
        table.select(0, rows)
    }
}
