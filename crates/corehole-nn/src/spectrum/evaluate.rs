//! A model's errors against labelled data.

use corehole_data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole_spectra::metrics::{median, mse, pearson};
use corehole_spectra::{Direction, Edge};
use rayon::prelude::*;
use serde::Serialize;

use super::{EdgePrediction, Request, SpectrumModel};
use crate::error::{Error, Result};

/// Molecules predicted at a time, which bounds the memory.
const BATCH: usize = 512;

/// The errors of every labelled site that the model has an edge for.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// In the data set's order.
    pub sites: Vec<SiteScore>,
}

/// One site's errors.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SiteScore {
    /// The molecule's place in the data set.
    pub molecule_index: usize,
    /// The atom's place in the molecule.
    pub atom_index: usize,
    /// Its edge.
    pub edge: Edge,
    /// The mean squared error of its x, y and z spectra.
    pub mse: [f64; 3],
    /// ‖T − T_DFT‖ / ‖T_DFT‖ over nine components and all bins.
    pub tensor_error: Option<f64>,
    /// What the model expected that to be.
    pub expected_error: Option<f64>,
    /// Predicted less computed.
    pub binding_error_ev: Option<f64>,
}

/// The errors of one edge.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EdgeScore {
    /// The edge.
    pub edge: Edge,
    /// How many sites were scored.
    pub sites: usize,
    /// Over sites, the x, y and z spectra, and bins.
    pub mse: f64,
    /// Over sites.
    pub median_tensor_error: Option<f64>,
    /// The mean absolute error of the binding energy.
    pub binding_mae_ev: Option<f64>,
    /// Over sites.
    pub median_expected_error: Option<f64>,
    /// Spearman's, between the expected and the true tensor error.
    pub error_rank_correlation: Option<f64>,
}

impl Evaluation {
    /// A summary of each edge that has sites.
    pub fn edges(&self) -> Vec<EdgeScore> {
        let score = |edge: Edge| {
            let sites: Vec<_> = self.sites.iter().filter(|site| site.edge == edge).collect();
            let column = |value: fn(&SiteScore) -> Option<f64>| -> Vec<f64> {
                sites.iter().filter_map(|site| value(site)).collect()
            };
            let (errors, expected) =
                (column(|site| site.tensor_error), column(|site| site.expected_error));
            Some(EdgeScore {
                edge,
                sites: sites.len(),
                mse: mean(&column(|site| mean(&site.mse)))?,
                binding_mae_ev: mean(&column(|site| site.binding_error_ev.map(f64::abs))),
                error_rank_correlation: pearson(&ranks(&errors), &ranks(&expected)).ok(),
                median_tensor_error: median(errors),
                median_expected_error: median(expected),
            })
        };
        Edge::ALL.into_iter().filter_map(score).collect()
    }
}

impl SpectrumModel {
    /// Scores the model on one split of the data, or on all of them. The labels are DFT, so any
    /// correction to measurement is left out.
    pub fn evaluate(&self, data: &Dataset, split: Option<Split>) -> Result<Evaluation> {
        self.design.check_grids(data)?;
        let molecules = data.molecules.iter().enumerate();
        let molecules: Vec<_> =
            molecules.filter(|(_, m)| split.is_none() || m.split == split).collect();
        molecules.iter().try_for_each(|(_, molecule)| self.design.check_labelled(molecule))?;
        let request = Request { directions: Direction::AXES.to_vec(), ..Request::default() };
        let (raw, mut sites) = (self.raw(), Vec::new());
        for batch in molecules.chunks(BATCH) {
            let structures: Vec<_> =
                batch.iter().map(|(_, molecule)| &molecule.structure).collect();
            let predictions = raw.predict(&structures, &request)?;
            sites.par_extend(batch.par_iter().zip(predictions).flat_map_iter(
                |(&(index, molecule), edges)| {
                    molecule
                        .sites
                        .iter()
                        .filter_map(move |site| self.score(data, (index, molecule), site, &edges))
                },
            ));
        }
        if sites.is_empty() {
            let part = split.map_or(String::new(), |split| format!(" in the {split} split"));
            return Err(Error::Data(format!("the data have no site of this model's edges{part}")));
        }
        Ok(Evaluation { sites })
    }

    fn score(
        &self,
        data: &Dataset,
        (molecule_index, molecule): (usize, &Labelled),
        labelled: &LabelledSite,
        edges: &[EdgePrediction],
    ) -> Option<SiteScore> {
        let (edge, atom_index) = (molecule.edge(labelled), labelled.atom_index);
        let predicted = edges.iter().find(|predicted| predicted.edge == edge)?;
        let site =
            (0..predicted.n_sites()).find(|&site| predicted.atom_index(site) == atom_index)?;
        let (mut tensor_error, mut binding_error_ev) = (None, None);
        if let (Label::Transitions(truth), Some(sites)) = (&labelled.label, predicted.sites()) {
            let calibration =
                self.design.edge_of(molecule.structure.elements[atom_index])?.calibration?;
            tensor_error = Some(sites[site].tensor.relative_error(&truth.standard_spectrum(edge)));
            let computed_ev = calibration.binding_energy_ev(truth.threshold_ev);
            binding_error_ev = Some(sites[site].binding_energy_ev - computed_ev);
        }
        let (truth, axes) =
            (super::samples::spectra(data, edge, labelled), predicted.site_polarised(site));
        let bins = predicted.grid.bins;
        let error =
            |axis: usize| mse(&axes[axis], &truth[axis * bins..][..bins]).unwrap_or(f64::NAN);
        let expected_error = predicted.expected_errors().map(|errors| f64::from(errors[site]));
        let mse = [0, 1, 2].map(error);
        Some(SiteScore {
            molecule_index,
            atom_index,
            edge,
            mse,
            tensor_error,
            expected_error,
            binding_error_ev,
        })
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    values.iter().map(|value| sorted.partition_point(|other| other < value) as f64).collect()
}
