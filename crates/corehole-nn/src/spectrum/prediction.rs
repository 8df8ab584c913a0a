//! One edge of one molecule, as any model predicts it.

use std::borrow::Cow;

use corehole_spectra::{Curve, Direction, Edge, Grid, Site, TensorSpectrum, total_tensor};

/// The spectra of a molecule's absorbing atoms at one edge. Sites are in the order of their atoms,
/// and methods that take a `site` panic unless it is below [`Self::n_sites`].
#[derive(Clone, Debug, PartialEq)]
pub struct EdgePrediction {
    /// The absorbing element.
    pub edge: Edge,
    /// The energies of every spectrum here.
    pub grid: Grid,
    /// The polarisations that were asked for.
    pub directions: Vec<Direction>,
    pub(super) sites: Vec<Site>,
    pub(super) expected_errors: Vec<f32>,
    pub(super) curves: Vec<Curves>,
}

/// A site of a model that gives no tensor.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Curves {
    pub atom_index: usize,
    /// The mean of x, y and z.
    pub spectrum: Vec<f32>,
    pub polarised: Vec<Vec<f32>>,
}

impl EdgePrediction {
    /// How many atoms absorb.
    pub fn n_sites(&self) -> usize {
        self.sites.len() + self.curves.len()
    }

    /// Each site's tensor and binding energy, if the model gives those.
    pub fn sites(&self) -> Option<&[Site]> {
        self.curves.is_empty().then_some(&self.sites)
    }

    /// The relative error to expect in each site's tensor, if the model was calibrated for it.
    pub fn expected_errors(&self) -> Option<&[f32]> {
        (!self.expected_errors.is_empty()).then_some(&self.expected_errors)
    }

    /// The site's atom, counted from 0.
    pub fn atom_index(&self, site: usize) -> usize {
        self.sites().map_or_else(|| self.curves[site].atom_index, |sites| sites[site].atom_index)
    }

    /// The site's label, such as `C3`, which counts atoms from 1.
    pub fn label(&self, site: usize) -> String {
        format!("{}{}", self.edge, self.atom_index(site) + 1)
    }

    /// The site's spectrum, averaged over orientations.
    pub fn site_spectrum(&self, site: usize) -> Cow<'_, [f32]> {
        match self.sites() {
            Some(sites) => sites[site].tensor.isotropic().into(),
            None => Cow::from(&self.curves[site].spectrum),
        }
    }

    /// The site's spectrum for each of [`Self::directions`].
    pub fn site_polarised(&self, site: usize) -> Cow<'_, [Vec<f32>]> {
        match self.sites() {
            Some(sites) => {
                self.directions.iter().map(|&n| sites[site].tensor.polarised(n)).collect()
            }
            None => Cow::from(&self.curves[site].polarised),
        }
    }

    /// The sum of the sites' tensors, if the model gives those.
    pub fn tensor(&self) -> Option<TensorSpectrum> {
        total_tensor(self.sites()?).ok()
    }

    /// The sum over sites, averaged over orientations.
    pub fn spectrum(&self) -> Vec<f32> {
        let mut sum = vec![0.0; self.grid.bins];
        (0..self.n_sites()).for_each(|site| add(&mut sum, &self.site_spectrum(site)));
        sum.into_iter().map(|value| value as f32).collect()
    }

    pub(super) fn broaden(&mut self, fwhm_ev: f64) -> corehole_spectra::Result<()> {
        for site in &mut self.sites {
            site.tensor = site.tensor.broadened(fwhm_ev)?;
        }
        let curves = self
            .curves
            .iter_mut()
            .flat_map(|site| site.polarised.iter_mut().chain([&mut site.spectrum]));
        for values in curves {
            let broadened = Curve::on_grid(self.grid, values)?.broadened(fwhm_ev)?;
            *values = self
                .grid
                .energies_ev()
                .into_iter()
                .map(|energy_ev| broadened.at(energy_ev) as f32)
                .collect();
        }
        Ok(())
    }

    /// The sum over sites for each of [`Self::directions`].
    pub fn polarised(&self) -> Vec<Vec<f32>> {
        let mut sums = vec![vec![0.0; self.grid.bins]; self.directions.len()];
        for site in 0..self.n_sites() {
            sums.iter_mut()
                .zip(self.site_polarised(site).iter())
                .for_each(|(sum, term)| add(sum, term));
        }
        sums.into_iter().map(|sum| sum.into_iter().map(|value| value as f32).collect()).collect()
    }
}

/// In double precision, since a structure may have 100,000 sites.
fn add(sum: &mut [f64], term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, &term)| *sum += f64::from(term));
}
