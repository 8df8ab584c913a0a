//! From a site's features to its threshold and its lines.

use corehole_spectra::{COMPONENTS, Grid, LineChange};

use super::layer::{length, silu};
use super::{TensorConfig, harmonics};
use crate::formulas::dot;
use crate::ops::{self, Formula, Real, Tensor, blocks, broaden, pointwise, standardise};
use crate::parameters::{Init, Layout, Linear, Weights, fan_in_bound};

/// What the network says of some sites.
pub(crate) struct Output {
    /// `[sites, 1]`, in eV above the start of each site's grid.
    pub thresholds: Tensor,
    /// `[sites, 2 × hidden]`: the last invariant features, from which all the rest follows.
    pub features: Tensor,
    /// The free lines, then any others, each `[sites, 8 × lines]` as [`broaden`] takes them.
    pub(super) lines: Vec<Tensor>,
}

#[derive(Clone, Debug)]
pub(crate) struct Head {
    channels: usize,
    lines: usize,
    grid: Grid,
    /// Each line's starting energy above the threshold in eV, then each line's starting area.
    anchors: Vec<f32>,
    mix: Linear,
    trunk: Linear,
    gates: Linear,
    shapes: Linear,
    threshold: Linear,
    output: Linear,
}

impl Head {
    /// Only the grid's step and number of bins matter.
    pub fn new(layout: &mut Layout, config: &TensorConfig, grid: Grid) -> Self {
        let &TensorConfig { hidden, channels, lines, .. } = config;
        // Dense near the edge, where the peaks are sharp.
        let anchor_ev = |line: f32| {
            let rank = (line / (lines - 1) as f32).max(0.0);
            -7.0 + 14.0 * line / (lines - 1) as f32 + 15.0 * rank.powf(2.5)
        };
        let ranks = (0..lines).map(|line| line as f32);
        let areas = ranks.clone().map(|line| anchor_ev(line + 0.5) - anchor_ev(line - 0.5));
        let (small, zero) = (0.1 * fan_in_bound(2 * hidden), Some(Init::Constant(0.0)));
        let bound = fan_in_bound(channels);
        Self {
            channels,
            lines,
            grid,
            anchors: ranks.map(anchor_ev).chain(areas).collect(),
            mix: layout.linear("head.mix", [channels, channels], bound, None),
            trunk: layout.affine("head.trunk", [hidden + channels, 2 * hidden]),
            gates: layout.affine("head.gates", [2 * hidden, channels]),
            shapes: layout.linear("head.shapes", [channels, lines], bound, None),
            threshold: layout.linear("head.threshold", [2 * hidden, 1], small, zero),
            output: layout.linear("head.output", [2 * hidden, 4 * lines], small, zero),
        }
    }

    /// The sites' last invariant features.
    pub fn features(&self, weights: &Weights, scalars: &Tensor, tensors: &Tensor) -> Tensor {
        let mixed = self.mix.mix(weights, tensors);
        let lengths = pointwise(Length, self.channels, [blocks(&mixed, 0, 5)]);
        silu(&self.trunk.forward(weights, &Tensor::cat(vec![standardise(scalars), lengths], 1)))
    }

    /// `usual_thresholds` is `[sites, 1]`; the network adds its correction.
    pub fn forward(
        &self,
        weights: &Weights,
        scalars: &Tensor,
        tensors: &Tensor,
        usual_thresholds: Tensor,
    ) -> Output {
        let features = self.features(weights, scalars, tensors);
        let gates = self.gates.forward(weights, &features);
        let gated = pointwise(Gated, self.channels, [blocks(&gates, 0, 1), blocks(tensors, 0, 5)]);
        let shapes = self.shapes.mix(weights, &gated);
        let output = self.output.forward(weights, &features);
        let anchors = weights.constant(self.anchors.clone(), 2 * self.lines);
        let inputs = [blocks(&output, 0, 4), blocks(&shapes, 0, 5), blocks(&anchors, 0, 2)];
        let lines = pointwise(Line, self.lines, inputs);
        let thresholds = self.threshold.forward(weights, &features) * 2.0 + usual_thresholds;
        Output { thresholds, features, lines: vec![lines] }
    }

    /// `[sites, 6 × bins]`, in units of the training set's mean intensity.
    pub fn tensors(&self, output: &Output) -> Tensor {
        self.broaden(output.lines.iter().cloned(), &output.thresholds, 1)
    }

    /// The same at the middle of every few bins, scaled so that its norm stays within a thousandth or two.
    pub fn coarse_tensors(&self, output: &Output) -> Tensor {
        const STRIDE: usize = 4;
        let middle_ev = 0.5 * (STRIDE - 1) as f32 * self.grid.step_ev() as f32;
        let thresholds = output.thresholds.clone() - middle_ev;
        self.broaden(output.lines.iter().cloned(), &thresholds, STRIDE) * (STRIDE as f32).sqrt()
    }

    /// The tensors once each line has been changed, by its site and its energy above the threshold.
    pub fn changed_tensors(
        &self,
        weights: &Weights,
        output: &Output,
        change: impl Fn(usize, f32) -> LineChange,
    ) -> Tensor {
        let changed = |lines: &Tensor| {
            let (count, mut lines) = (lines.dims()[1] / 8, ops::values(lines.clone()));
            for (site, row) in lines.chunks_exact_mut(8 * count).enumerate() {
                change_lines(row, |offset_ev| change(site, offset_ev));
            }
            weights.constant(lines, 8 * count)
        };
        self.broaden(output.lines.iter().map(changed), &output.thresholds, 1)
    }

    fn broaden(
        &self,
        lines: impl Iterator<Item = Tensor>,
        thresholds: &Tensor,
        stride: usize,
    ) -> Tensor {
        let (step_ev, bins) =
            (self.grid.step_ev() as f32 * stride as f32, self.grid.bins.div_ceil(stride));
        let spectra = lines.map(|lines| broaden(&lines, thresholds, step_ev, bins));
        spectra.reduce(|sum, more| sum + more).expect("there are always free lines")
    }
}

/// Changes one site's lines.
fn change_lines(row: &mut [f32], change: impl Fn(f32) -> LineChange) {
    let count = row.len() / 8;
    for line in 0..count {
        let LineChange { shift_ev, gain, blur_ev } = change(row[line]);
        let lowering = (1.0 + (blur_ev * row[count + line]).powi(2)).sqrt().recip();
        row[line] += shift_ev;
        row[count + line] *= lowering;
        for block in 2..8 {
            row[block * count + line] *= gain * lowering;
        }
    }
}

/// The standard deviation of a line in the standard spectrum.
#[inline(always)]
pub(super) fn standard_width_ev<R: Real>(offset_ev: R) -> R {
    (offset_ev * 0.2 + 0.45).at_least(0.35).at_most(2.5)
}

#[inline(always)]
pub(super) fn peak_height<R: Real>(area: R, sharpness_per_ev: R) -> R {
    area * sharpness_per_ev * std::f32::consts::TAU.sqrt().recip()
}

#[derive(Debug)]
struct Length;

impl Formula<5, 1> for Length {
    #[inline(always)]
    fn apply<R: Real>(&self, t: [R; 5]) -> [R; 1] {
        [length(t)]
    }
}

#[derive(Debug)]
struct Gated;

impl Formula<6, 5> for Gated {
    #[inline(always)]
    fn apply<R: Real>(&self, [gate, a, b, c, d, e]: [R; 6]) -> [R; 5] {
        [gate * a, gate * b, gate * c, gate * d, gate * e]
    }
}

/// A line's energy above the threshold, the inverse of its width, and its peak tensor.
///
/// The tensor is the square of a symmetric matrix, so no intensity is negative. The width is that of
/// the standard spectrum, which the network may stretch where it is unsure of the energy.
#[derive(Debug)]
struct Line;

impl Formula<11, 8> for Line {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 11]) -> [R; 8] {
        let [shift, isotropic, anisotropic, widen, a, b, c, d, e, anchor_ev, area] = x;
        let offset_ev = anchor_ev + shift;
        let standard_ev = standard_width_ev(offset_ev);
        let sharpness = (standard_ev * ((widen + -3.0).sigmoid() * 3.0 + 1.0)).reciprocal();
        let height = peak_height(area, sharpness);
        let (gain, diagonal) = (anisotropic + 1.0, isotropic + 1.0);
        let mut root = harmonics::matrix([gain * a, gain * b, gain * c, gain * d, gain * e]);
        for (axis, row) in root.iter_mut().enumerate() {
            row[axis] = row[axis] + diagonal;
        }
        let mut line = [offset_ev, sharpness, height, height, height, height, height, height];
        for (component, &(row, column)) in COMPONENTS.iter().enumerate() {
            line[2 + component] = height * dot(root[row], root[column]);
        }
        line
    }
}
