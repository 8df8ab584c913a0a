//! Gaussian lines summed onto an energy grid.

use cubecl::prelude::*;

use super::sums::zeros;
use super::{GpuKernel, GpuMatrix, Upstream};
use crate::ops::broaden::{Broaden, REACH};

impl GpuKernel<2> for Broaden {
    fn forward(&self, [lines, thresholds]: &[GpuMatrix; 2]) -> GpuMatrix {
        let spectra = lines.empty(lines.rows(), 6 * self.bins);
        lines.launch(lines.rows() * self.bins, |client, count, dimensions| {
            add_lines::launch(
                client,
                count,
                dimensions,
                lines.argument(),
                thresholds.argument(),
                spectra.argument(),
                lines.columns() / 8,
                self.bins,
                self.step_ev,
            );
        });
        spectra
    }

    fn backward(&self, upstream: Upstream<2>) -> [Option<GpuMatrix>; 2] {
        let [lines, thresholds] = upstream.inputs;
        let (for_lines, n_lines) =
            (lines.empty(lines.rows(), lines.columns()), lines.columns() / 8);
        lines.launch(lines.rows() * n_lines, |client, count, dimensions| {
            line_gradients::launch(
                client,
                count,
                dimensions,
                lines.argument(),
                thresholds.argument(),
                upstream.gradient.argument(),
                for_lines.argument(),
                n_lines,
                self.bins,
                self.step_ev,
            );
        });
        let for_thresholds = for_lines.clone().into_tensor().narrow(1, 0, n_lines).sum_dim(1);
        [Some(for_lines), Some(GpuMatrix::of(for_thresholds))]
    }
}

/// A unit for each site and bin.
#[cube(launch)]
fn add_lines(
    lines: &[f32],
    thresholds: &[f32],
    spectra: &mut [f32],
    n_lines: usize,
    bins: usize,
    step_ev: f32,
) {
    let (site, bin) = (ABSOLUTE_POS / bins, ABSOLUTE_POS % bins);
    if site < thresholds.len() {
        let mut sums = zeros(6usize);
        for line in site * 8 * n_lines..(site * 8 + 1) * n_lines {
            let centre_ev = thresholds[site] + lines[line];
            let distance = (bin as f32 * step_ev - centre_ev) * lines[line + n_lines];
            if distance.abs() < REACH {
                let profile = (distance * distance * -0.5f32).exp();
                #[unroll]
                for component in 0..6usize {
                    sums[component] += lines[line + (2 + component) * n_lines] * profile;
                }
            }
        }
        #[unroll]
        for component in 0..6usize {
            spectra[(site * 6 + component) * bins + bin] = sums[component];
        }
    }
}

/// A unit for each site and line.
#[cube(launch)]
fn line_gradients(
    lines: &[f32],
    thresholds: &[f32],
    gradient: &[f32],
    result: &mut [f32],
    n_lines: usize,
    bins: usize,
    step_ev: f32,
) {
    let site = ABSOLUTE_POS / n_lines;
    if site < thresholds.len() {
        let line = site * 8 * n_lines + ABSOLUTE_POS % n_lines;
        let (centre_ev, sharpness) = (thresholds[site] + lines[line], lines[line + n_lines]);
        let first = clamp((centre_ev - REACH / sharpness) / step_ev, 0.0f32, bins as f32);
        let end = clamp((centre_ev + REACH / sharpness) / step_ev + 1.0f32, 0.0f32, bins as f32);
        let mut sums = zeros(8usize);
        for bin in first as usize..min(end as usize, bins) {
            let distance = (bin as f32 * step_ev - centre_ev) * sharpness;
            let profile = (distance * distance * -0.5f32).exp();
            let mut weight = 0.0f32;
            #[unroll]
            for component in 0..6usize {
                let g = gradient[(site * 6 + component) * bins + bin];
                sums[2 + component] += g * profile;
                weight += g * lines[line + (2 + component) * n_lines];
            }
            let moment = weight * profile * distance;
            sums[0] += moment * sharpness;
            sums[1] -= moment * distance / sharpness;
        }
        #[unroll]
        for block in 0..8usize {
            result[line + block * n_lines] = sums[block];
        }
    }
}
