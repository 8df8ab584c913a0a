//! An edge's prediction as flat arrays, so that it can go to another process and be rebuilt there.

use corehole_spectra::{Direction, Edge, Grid, Site, TensorSpectrum};

use super::prediction::{Curves, EdgePrediction};
use crate::error::{Error, Result};

/// Everything in an [`EdgePrediction`].
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeParts {
    /// The absorbing element.
    pub edge: Edge,
    /// The energies.
    pub grid: Grid,
    /// The polarisations that were asked for.
    pub directions: Vec<Direction>,
    /// One for each site.
    pub atom_indices: Vec<usize>,
    /// One for each site, or none if the model gives no tensors.
    pub binding_energies_ev: Vec<f64>,
    /// One for each site, or none.
    pub expected_errors: Vec<f32>,
    /// `[sites][6][bins]`, or without tensors `[sites][1 + directions][bins]` with the average first.
    pub values: Vec<f32>,
}

impl From<&EdgePrediction> for EdgeParts {
    fn from(edge: &EdgePrediction) -> Self {
        let tensors = edge.sites.iter().map(|site| site.tensor.values());
        let curves =
            edge.curves.iter().flat_map(|site| [&site.spectrum].into_iter().chain(&site.polarised));
        Self {
            edge: edge.edge,
            grid: edge.grid,
            directions: edge.directions.clone(),
            atom_indices: (0..edge.n_sites()).map(|site| edge.atom_index(site)).collect(),
            binding_energies_ev: edge.sites.iter().map(|site| site.binding_energy_ev).collect(),
            expected_errors: edge.expected_errors.clone(),
            values: tensors.chain(curves.map(Vec::as_slice)).collect::<Vec<_>>().concat(),
        }
    }
}

impl TryFrom<EdgeParts> for EdgePrediction {
    type Error = Error;

    fn try_from(parts: EdgeParts) -> Result<Self> {
        let EdgeParts { edge, grid, directions, binding_energies_ev, expected_errors, .. } = parts;
        let (n_sites, has_tensors) = (parts.atom_indices.len(), !binding_energies_ev.is_empty());
        let width = grid.bins * if has_tensors { 6 } else { 1 + directions.len() };
        let fits = |length: usize| length == 0 || length == n_sites;
        if parts.values.is_empty()
            || parts.values.len() != n_sites * width
            || !fits(binding_energies_ev.len())
            || !fits(expected_errors.len())
        {
            return Err(Error::Format("the arrays of a prediction do not fit each other".into()));
        }
        let (mut sites, mut curves) = (Vec::new(), Vec::new());
        for (site, values) in parts.values.chunks_exact(width).enumerate() {
            let atom_index = parts.atom_indices[site];
            if let Some(&binding_energy_ev) = binding_energies_ev.get(site) {
                let tensor = TensorSpectrum::new(grid, values.to_vec())
                    .map_err(|cause| Error::Format(cause.to_string()))?;
                sites.push(Site { atom_index, binding_energy_ev, tensor });
            } else {
                let (spectrum, polarised) = values.split_at(grid.bins);
                let polarised = polarised.chunks_exact(grid.bins).map(<[f32]>::to_vec).collect();
                curves.push(Curves { atom_index, spectrum: spectrum.to_vec(), polarised });
            }
        }
        Ok(Self { edge, grid, directions, sites, expected_errors, curves })
    }
}
