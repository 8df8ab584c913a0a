//! The paper's loss: the squared error of the labelled sites' spectra for one polarisation.

use corehole_mol::Structure;
use corehole_spectra::Direction;
use rand::RngExt;

use super::IsdPainn;
use crate::ops::Tensor;
use crate::parameters::Weights;
use crate::settings::Polarisations;
use crate::train::{Objective, Step};

pub(crate) struct IsdLoss<'a> {
    pub network: &'a IsdPainn,
    pub bins: usize,
    pub polarisations: Polarisations,
}

/// A molecule and the truth about its labelled sites.
#[derive(Clone)]
pub(crate) struct IsdSample<'a> {
    pub structure: &'a Structure,
    pub atoms: Vec<usize>,
    /// `[sites, components × bins]` in the model's intensity unit: xx, yy and zz, and for random
    /// polarisations also xy, xz and yz.
    pub spectra: Vec<f32>,
}

impl<'a> Objective for IsdLoss<'a> {
    type Sample = IsdSample<'a>;
    const SHARD: usize = 16;

    fn terms(sample: &IsdSample) -> usize {
        sample.atoms.len()
    }

    fn atoms(sample: &IsdSample) -> usize {
        sample.structure.elements.len()
    }

    fn passes(&self, training: bool) -> usize {
        if training && self.polarisations == Polarisations::Random { 1 } else { 3 }
    }

    fn loss(&self, weights: &Weights, samples: &[&IsdSample], step: Step) -> Tensor {
        let directions = samples.chunks(Self::SHARD).enumerate().flat_map(|(index, shard)| {
            let mut rng =
                step.after(index).rng().filter(|_| self.polarisations == Polarisations::Random);
            shard.iter().map(move |_| match &mut rng {
                Some(rng) => {
                    Direction::new(rng.sample(rand_distr::UnitSphere)).unwrap_or(Direction::Z)
                }
                None => Direction::AXES[step.pass],
            })
        });
        let directions: Vec<[Direction; 1]> = directions.map(|direction| [direction]).collect();
        let (mut sites, mut truth, mut first_atom) = (Vec::new(), Vec::new(), 0);
        for (sample, [direction]) in samples.iter().zip(&directions) {
            sites.extend(sample.atoms.iter().map(|atom| first_atom + atom));
            first_atom += sample.structure.elements.len();
            let [x, y, z] = direction.vector().map(|part| part as f32);
            let shares = [x * x, y * y, z * z, 2.0 * x * y, 2.0 * x * z, 2.0 * y * z];
            for site in sample.spectra.chunks_exact(sample.spectra.len() / sample.atoms.len()) {
                let mut spectrum = vec![0.0; self.bins];
                for (component, share) in site.chunks_exact(self.bins).zip(shares) {
                    spectrum
                        .iter_mut()
                        .zip(component)
                        .for_each(|(sum, value)| *sum += share * value);
                }
                truth.append(&mut spectrum);
            }
        }
        let structures: Vec<_> = samples.iter().map(|sample| sample.structure).collect();
        let directions: Vec<_> = directions.iter().map(|direction| &direction[..]).collect();
        let spectra = self.network.forward(weights, &structures, &directions, &sites);
        let error = spectra - weights.constant(truth, self.bins);
        (error.clone() * error).sum().reshape([1, 1]) / self.bins as f32
    }
}
