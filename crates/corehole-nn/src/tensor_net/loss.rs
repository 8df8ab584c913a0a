//! What the tensor network is trained to minimise.

use corehole_mol::Structure;
use corehole_spectra::Grid;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::{Absorber, Graph, TensorNet};
use crate::ops::{Formula, Real, Tensor, blocks, dense, elementwise, pointwise};
use crate::parameters::Weights;
use crate::train::{Objective, Step};

const BLUR_EV: f64 = 1.2;
const BLURRED_BINS: usize = 32;
/// The loss of 1 eV of error in a threshold, beside a relative tensor error of 1.
const THRESHOLD_WEIGHT_PER_EV: f32 = 0.8;
/// Of the intensity where the truth has none. The squared error barely sees a weak false peak below
/// the edge, but a reader of the spectrum does.
const GHOST_WEIGHT: f32 = 0.2;
/// A trace that counts as half dark, in units of the mean intensity.
const DARK: f32 = 0.02;
/// In this share of the steps the Hamiltonians are cut to between half and all of their atoms. Few
/// labelled molecules are large enough to teach what a cut does otherwise.
const CUT_SHARE: f64 = 0.25;

/// A molecule and the truth about its labelled sites.
#[derive(Clone)]
pub(crate) struct TensorSample<'a> {
    pub structure: &'a Structure,
    /// Each site's atom, and the usual threshold of its edge.
    pub sites: Vec<(usize, f32)>,
    /// `[sites, components × bins]` in the model's intensity unit.
    pub spectra: Vec<f32>,
    /// In eV above the start of the grid; empty where the data have none.
    pub thresholds_ev: Vec<f32>,
}

/// The sum of the sites' relative tensor errors and threshold errors. A blurred copy of the error,
/// faded out over the run, lets a line find a peak that it does not yet overlap.
pub(crate) struct TensorLoss<'a> {
    network: &'a TensorNet,
    bins: usize,
    /// 6, or 3 where the data hold only the x, y and z spectra.
    components: usize,
    blur: Vec<f32>,
}

impl<'a> TensorLoss<'a> {
    pub fn new(network: &'a TensorNet, grid: Grid, components: usize) -> Self {
        let stride = (grid.bins - 1) as f64 / (BLURRED_BINS - 1) as f64;
        let sigma = BLUR_EV / grid.step_ev();
        // Scaled so that a smooth error keeps its norm.
        let height = stride.sqrt() / (sigma * std::f64::consts::TAU.sqrt());
        let weight = move |bin: usize, blurred: usize| {
            let distance = (bin as f64 - blurred as f64 * stride) / sigma;
            if distance.abs() < 5.0 {
                (height * (-0.5 * distance * distance).exp()) as f32
            } else {
                0.0
            }
        };
        let blur = (0..grid.bins).flat_map(|bin| (0..BLURRED_BINS).map(move |to| weight(bin, to)));
        Self { network, bins: grid.bins, components, blur: blur.collect() }
    }

    /// Each site's excess of intensity in the bins where the truth is dark.
    fn ghosts(&self, weights: &Weights, error: &Tensor, truth: &Tensor) -> Tensor {
        let shape = [error.dims()[0] / self.components, self.components * self.bins];
        let [error, truth] = [error, truth].map(|spectra| spectra.clone().reshape(shape));
        let excess = pointwise(Ghost, self.bins, [blocks(&error, 0, 3), blocks(&truth, 0, 3)]);
        dense(&excess, &weights.constant(vec![GHOST_WEIGHT; self.bins], 1), None)
    }

    /// Each site's norm over all nine components, from `[sites × components, bins]`.
    fn norms(&self, weights: &Weights, spectra: &Tensor) -> Tensor {
        let [rows, bins] = spectra.dims();
        let squares = elementwise(Square, [spectra])
            .reshape([rows / self.components, self.components * bins]);
        let counts =
            (0..self.components * bins).map(|column| if column < 3 * bins { 1.0 } else { 2.0 });
        (dense(&squares, &weights.constant(counts.collect(), 1), None) + 1e-6).sqrt()
    }
}

impl<'a> Objective for TensorLoss<'a> {
    type Sample = TensorSample<'a>;
    const SHARD: usize = 8;

    fn terms(sample: &TensorSample) -> usize {
        sample.sites.len()
    }

    fn atoms(sample: &TensorSample) -> usize {
        sample.structure.elements.len()
    }

    fn loss(&self, weights: &Weights, samples: &[&TensorSample], step: Step) -> Tensor {
        let structures = samples.iter().map(|sample| sample.structure);
        let graph = Graph::new(structures, self.network.config.cutoff_angstrom);
        let (mut sites, mut first_atom) = (Vec::new(), 0);
        for sample in samples {
            sites.extend(sample.sites.iter().map(|&(atom, usual_threshold_ev)| Absorber {
                node: graph.nodes[first_atom + atom],
                usual_threshold_ev,
            }));
            first_atom += sample.structure.elements.len();
        }
        let mut propagated = self.network.propagate(weights, &graph);
        // Alike for all shards of a batch, so that a GPU can join them.
        let mut rng = ChaCha8Rng::seed_from_u64(step.progress.to_bits().into());
        if let Some(blocks) = propagated.blocks.as_mut().filter(|_| step.seed.is_some())
            && rng.random_bool(CUT_SHARE)
        {
            blocks.most_atoms = rng.random_range(blocks.most_atoms.div_ceil(2)..=blocks.most_atoms);
        }
        let output = self.network.absorb(weights, &propagated, &sites);
        let truth = samples.iter().map(|sample| &sample.spectra[..]).collect::<Vec<_>>().concat();
        let truth = weights.constant(truth, self.bins);
        let spectra = match (self.components, self.network.head.tensors(&output)) {
            (6, tensors) => tensors,
            (components, tensors) => tensors.narrow(1, 0, components * self.bins),
        };
        let error = spectra.reshape(truth.dims()) - truth.clone();
        let mut losses = self.norms(weights, &error) + self.ghosts(weights, &error, &truth);
        if step.progress < 1.0 {
            let blurred = dense(&error, &weights.constant(self.blur.clone(), BLURRED_BINS), None);
            losses = losses + self.norms(weights, &blurred) * (1.0 - step.progress);
        }
        losses = losses / self.norms(weights, &truth).clamp_min(1.0);
        let thresholds: Vec<f32> = samples.iter().flat_map(|s| &s.thresholds_ev).copied().collect();
        if !thresholds.is_empty() {
            let error = output.thresholds - weights.constant(thresholds, 1);
            let rounded_size = (error.clone() * error + 0.03 * 0.03).sqrt();
            losses = losses + rounded_size * THRESHOLD_WEIGHT_PER_EV;
        }
        losses.sum_dim(0)
    }
}

#[derive(Debug)]
struct Square;

impl Formula<1, 1> for Square {
    #[inline(always)]
    fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
        [x * x]
    }
}

/// From the errors along x, y and z, and the truth along those.
#[derive(Debug)]
struct Ghost;

impl Formula<6, 1> for Ghost {
    #[inline(always)]
    fn apply<R: Real>(&self, [dx, dy, dz, x, y, z]: [R; 6]) -> [R; 1] {
        let brightness = (x + y + z) * DARK.recip();
        [(dx + dy + dz).at_least(0.0) * (brightness * brightness + 1.0).reciprocal()]
    }
}
