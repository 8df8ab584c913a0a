//! Sums over groups of rows, plain or weighted by attention.

use std::sync::{Arc, OnceLock};

use cubecl::prelude::*;

use super::sums::Sums;
use super::{GpuKernel, GpuMatrix, Upstream, narrow, uploaded};
use crate::ops::pool::Pool;

struct Groups {
    offsets: GpuMatrix,
    by_group: Sums,
    /// For training: the sums by row, and each member's group and row.
    backward: OnceLock<(Sums, GpuMatrix)>,
}

impl Pool {
    fn groups(&self, like: &GpuMatrix) -> Arc<Groups> {
        uploaded(&self.0, || {
            let owners: Vec<usize> = self.0.owners().collect();
            Groups {
                offsets: like.upload(&narrow(self.0.offsets.iter().copied())),
                by_group: Sums::new(like, self.0.len(), &owners, &|member| self.0.members[member]),
                backward: OnceLock::new(),
            }
        })
    }
}

impl Groups {
    fn weights(&self, scores: &GpuMatrix) -> GpuMatrix {
        let weights = scores.empty(scores.rows(), 1);
        scores.launch(self.offsets.len() - 1, |client, count, dimensions| {
            let [offsets, scores, weights] =
                [&self.offsets, scores, &weights].map(GpuMatrix::argument);
            softmax::launch(client, count, dimensions, offsets, scores, weights);
        });
        weights
    }
}

impl<const N: usize> GpuKernel<N> for Pool {
    fn forward(&self, inputs: &[GpuMatrix; N]) -> GpuMatrix {
        let groups = self.groups(&inputs[0]);
        groups.by_group.of(&inputs[0], inputs.get(1).map(|scores| groups.weights(scores)).as_ref())
    }

    fn backward(&self, upstream: Upstream<N>) -> [Option<GpuMatrix>; N] {
        let Upstream { inputs, output, gradient, .. } = upstream;
        let (values, groups) = (&inputs[0], self.groups(&gradient));
        let (by_row, members) = groups.backward.get_or_init(|| {
            let (owners, rows) = (self.0.owners().collect::<Vec<_>>(), &self.0.members);
            let pairs = owners.iter().zip(rows).flat_map(|(&group, &row)| [group, row]);
            let by_row = Sums::new(values, values.rows(), rows, &|member| owners[member]);
            (by_row, values.upload(&narrow(pairs)))
        });
        let weights = inputs.get(1).map(|scores| groups.weights(scores));
        let mut results = [const { None }; N];
        results[0] = Some(by_row.of(&gradient, weights.as_ref()));
        if let Some(weights) = weights {
            weights.launch(weights.len(), |client, count, dimensions| {
                score_gradients::launch(
                    client,
                    count,
                    dimensions,
                    members.argument(),
                    values.argument(),
                    output.argument(),
                    gradient.argument(),
                    weights.argument(),
                    values.columns(),
                );
            });
            results[N - 1] = Some(weights);
        }
        results
    }
}

/// A unit for each group.
#[cube(launch)]
fn softmax(offsets: &[u32], scores: &[f32], weights: &mut [f32]) {
    if ABSOLUTE_POS + 1 < offsets.len() {
        let (start, end) = (offsets[ABSOLUTE_POS] as usize, offsets[ABSOLUTE_POS + 1] as usize);
        let mut highest = f32::min_value();
        for member in start..end {
            highest = max(highest, scores[member]);
        }
        let mut total = 0.0f32;
        for member in start..end {
            let weight = max(scores[member] - highest, -50.0f32).exp();
            weights[member] = weight;
            total += weight;
        }
        for member in start..end {
            weights[member] /= total;
        }
    }
}

/// A unit for each member turns its weight α into α g · (value − output).
#[cube(launch)]
fn score_gradients(
    members: &[u32],
    values: &[f32],
    output: &[f32],
    gradient: &[f32],
    weights: &mut [f32],
    columns: usize,
) {
    if ABSOLUTE_POS < weights.len() {
        let group = members[2 * ABSOLUTE_POS] as usize * columns;
        let row = members[2 * ABSOLUTE_POS + 1] as usize * columns;
        let mut sum = 0.0f32;
        for column in 0..columns {
            sum += gradient[group + column] * (values[row + column] - output[group + column]);
        }
        weights[ABSOLUTE_POS] *= sum;
    }
}
