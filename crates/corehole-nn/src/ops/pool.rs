//! Sums over groups of rows, plain or weighted by attention.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::IndexingUpdateOp;
use fearless_simd::Simd;

use super::lanes::{add_scaled, dot};
use super::{Kernel, Matrix, Tensor, Upstream, apply, index_tensor};

/// Groups of rows, such as each atom's neighbours or each molecule's atoms.
#[derive(Debug)]
pub(crate) struct Segments {
    /// Where each group starts in `members`, and then their number.
    pub offsets: Vec<usize>,
    pub members: Vec<usize>,
}

impl Segments {
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn range(&self, group: usize) -> Range<usize> {
        self.offsets[group]..self.offsets[group + 1]
    }

    /// The group of each member.
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).flat_map(|group| self.range(group).map(move |_| group))
    }
}

/// Σⱼ softmaxⱼ(score) valueⱼ over each group, with one score for each member. An empty group gives 0.
pub(crate) fn attend(segments: &Arc<Segments>, values: &Tensor, scores: &Tensor) -> Tensor {
    apply(Pool(Arc::clone(segments)), [values, scores])
}

/// The sum of each group's rows.
pub(crate) fn sum_segments(segments: &Arc<Segments>, values: &Tensor) -> Tensor {
    apply(Pool(Arc::clone(segments)), [values])
}

#[derive(Debug)]
pub(super) struct Pool(pub Arc<Segments>);

impl Pool {
    fn weights(&self, scores: Option<&Matrix>) -> Vec<f32> {
        let Some(scores) = scores else { return vec![1.0; self.0.members.len()] };
        let mut weights = scores.values.to_vec();
        for group in 0..self.0.len() {
            let weights = &mut weights[self.0.range(group)];
            let highest = weights.iter().copied().fold(f32::MIN, f32::max);
            weights.iter_mut().for_each(|weight| *weight = (*weight - highest).max(-50.0).exp());
            let total: f32 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        weights
    }
}

impl<const N: usize> Kernel<N> for Pool {
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; N]) -> (Vec<f32>, usize) {
        let (values, weights) = (inputs[0], self.weights(inputs.get(1)));
        let mut output = vec![0.0; self.0.len() * values.columns];
        for (group, sum) in output.chunks_exact_mut(values.columns).enumerate() {
            for member in self.0.range(group) {
                add_scaled(simd, sum, weights[member], values.row(self.0.members[member]));
            }
        }
        (output, values.columns)
    }

    /// dvalueⱼ = αⱼ g and dscoreⱼ = αⱼ g · (valueⱼ − output).
    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<N>) -> [Vec<f32>; N] {
        let Upstream { inputs, output, gradient, .. } = upstream;
        let (values, weights) = (inputs[0], self.weights(inputs.get(1)));
        let mut results = inputs.map(|input| input.zeros_like());
        for group in 0..self.0.len() {
            let g = gradient.row(group);
            let mean = dot(simd, g, output.row(group));
            for member in self.0.range(group) {
                let row = self.0.members[member];
                let target = &mut results[0][row * values.columns..][..values.columns];
                add_scaled(simd, target, weights[member], g);
                if let Some(scores) = results.get_mut(1) {
                    scores[member] = weights[member] * (dot(simd, g, values.row(row)) - mean);
                }
            }
        }
        results
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; N]) -> Tensor {
        super::gpu::apply(self, inputs)
    }

    fn plain(&self, inputs: [Tensor; N]) -> Tensor {
        let device = inputs[0].device();
        let owners = index_tensor(self.0.owners(), &device);
        let sum = |terms: Tensor| {
            let zeros = Tensor::zeros([self.0.len(), terms.dims()[1]], &device);
            zeros.select_assign(0, owners.clone(), terms, IndexingUpdateOp::Add)
        };
        let members = index_tensor(self.0.members.iter().copied(), &device);
        let values = inputs[0].clone().select(0, members);
        let Some(scores) = inputs.get(1) else { return sum(values) };
        let weights = (scores.clone() - scores.clone().detach().max_dim(0)).exp();
        sum(values * (weights.clone() / sum(weights).select(0, owners.clone())))
    }
}
