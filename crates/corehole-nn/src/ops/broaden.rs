//! Gaussian lines summed onto an energy grid.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::lanes::{Chunk, LANES, Lanes, exp, splat};
use super::{Kernel, Matrix, Tensor, Upstream, apply, tensor};

/// Beyond this many standard deviations a line is below 2 × 10⁻⁷ of its height.
pub(super) const REACH: f32 = 5.6;

/// T_c(E) = Σ_l height_lc exp(−½ ((E − threshold − offset_l) sharpness_l)²) at E = 0, step, 2 step …
///
/// `lines` is `[sites, 8 × lines]`: offsets, sharpnesses, and heights for six components.
/// `thresholds` is `[sites, 1]`, and the result `[sites, 6 × bins]`.
pub(crate) fn broaden(lines: &Tensor, thresholds: &Tensor, step_ev: f32, bins: usize) -> Tensor {
    apply(Broaden { step_ev, bins }, [lines, thresholds])
}

#[derive(Debug)]
pub(super) struct Broaden {
    pub step_ev: f32,
    pub bins: usize,
}

struct Line {
    centre_ev: f32,
    sharpness_per_ev: f32,
    heights: [f32; 6],
}

impl Line {
    #[inline(always)]
    fn of([lines, thresholds]: [Matrix; 2], site: usize, line: usize) -> Self {
        let (row, count) = (lines.row(site), lines.columns / 8);
        Self {
            centre_ev: thresholds.values[site] + row[line],
            sharpness_per_ev: row[count + line],
            heights: std::array::from_fn(|component| row[(2 + component) * count + line]),
        }
    }
}

impl Broaden {
    /// The chunks of bins that the line reaches.
    #[inline(always)]
    fn reach(&self, line: &Line) -> Range<usize> {
        let chunks_per_ev = 1.0 / (self.step_ev * LANES as f32);
        let reach_ev = REACH / line.sharpness_per_ev;
        let end = ((line.centre_ev + reach_ev) * chunks_per_ev + 1.0) as usize;
        ((line.centre_ev - reach_ev) * chunks_per_ev) as usize..end.min(self.bins.div_ceil(LANES))
    }

    /// The chunk, its bins' distances from the line in standard deviations, and the line's profile.
    #[inline(always)]
    fn profile<S: Simd>(&self, simd: S, line: &Line, index: usize) -> (Chunk<S>, [Lanes<S>; 2]) {
        const RAMP: [f32; LANES] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        let start = index * LANES;
        let bins = Lanes::load_array(simd, RAMP) + start as f32;
        let distance = bins.mul_add(self.step_ev, -line.centre_ev) * line.sharpness_per_ev;
        let chunk = Chunk::new(simd, start, LANES.min(self.bins - start));
        (chunk, [distance, exp(distance * distance * -0.5)])
    }
}

impl Kernel<2> for Broaden {
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; 2]) -> (Vec<f32>, usize) {
        let mut output = vec![0.0; inputs[0].rows * 6 * self.bins];
        for (site, spectra) in output.chunks_exact_mut(6 * self.bins).enumerate() {
            for line in 0..inputs[0].columns / 8 {
                let line = Line::of(inputs, site, line);
                for index in self.reach(&line) {
                    let (chunk, [_, profile]) = self.profile(simd, &line, index);
                    for component in 0..6 {
                        let height = splat(simd, line.heights[component]);
                        chunk.add_product(spectra, component * self.bins, height, profile);
                    }
                }
            }
        }
        (output, 6 * self.bins)
    }

    /// With p the profile, z the distance and w = p Σ_c g_c height_c: dheight_c = Σ_E g_c p,
    /// dcentre = sharpness Σ_E w z and dsharpness = −Σ_E w z² / sharpness.
    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<2>) -> [Vec<f32>; 2] {
        let Upstream { inputs, gradient, .. } = upstream;
        let [mut for_lines, mut for_thresholds] = inputs.map(|input| input.zeros_like());
        let count = inputs[0].columns / 8;
        for (site, result) in for_lines.chunks_exact_mut(8 * count).enumerate() {
            for index in 0..count {
                let line = Line::of(inputs, site, index);
                let mut sums = [splat(simd, 0.0); 8];
                for chunk in self.reach(&line) {
                    let (chunk, [distance, profile]) = self.profile(simd, &line, chunk);
                    let mut weight = splat(simd, 0.0);
                    for component in 0..6 {
                        let g = chunk.load(gradient.row(site), component * self.bins);
                        sums[2 + component] = g.mul_add(profile, sums[2 + component]);
                        weight = g.mul_add(line.heights[component], weight);
                    }
                    let moment = weight * profile * distance;
                    sums[0] += moment;
                    sums[1] = moment.mul_add(distance, sums[1]);
                }
                for (block, sum) in sums.iter().enumerate() {
                    result[block * count + index] = sum.reduce_sum();
                }
                result[index] *= line.sharpness_per_ev;
                result[count + index] /= -line.sharpness_per_ev;
                for_thresholds[site] += result[index];
            }
        }
        [for_lines, for_thresholds]
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; 2]) -> Tensor {
        super::gpu::apply(self, inputs)
    }

    fn plain(&self, [lines, thresholds]: [Tensor; 2]) -> Tensor {
        let (sites, count) = (lines.dims()[0], lines.dims()[1] / 8);
        let energies = (0..self.bins).map(|bin| bin as f32 * self.step_ev).collect();
        let energies = tensor(energies, self.bins, &lines.device()).reshape([1, 1, self.bins]);
        let centres = (lines.clone().narrow(1, 0, count) + thresholds).reshape([sites, count, 1]);
        let sharpness = lines.clone().narrow(1, count, count).reshape([sites, count, 1]);
        let distance = (energies - centres) * sharpness;
        let profiles = (distance.clone() * distance * -0.5).exp();
        let heights = lines.narrow(1, 2 * count, 6 * count).reshape([sites, 6, count]);
        heights.matmul(profiles).reshape([sites, 6 * self.bins])
    }
}
