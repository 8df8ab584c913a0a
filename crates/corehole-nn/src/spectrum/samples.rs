//! Labelled data as a network of spectra sees them: their scope, their samples and their digest.

use std::collections::BTreeSet;

use corehole_data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole_spectra::{Calibration, Edge};
use rayon::prelude::*;

use super::Design;
use crate::card::{EdgeCard, Fingerprint, SpectraCard};
use crate::error::{Error, Result};
use crate::settings::{Architecture, Settings};
use crate::tensor_net::TensorSample;

/// Where the data give no thresholds: a little above the first peaks.
const DEFAULT_THRESHOLD_EV: f32 = 7.0;

impl Design {
    pub(super) fn samples<'a>(
        &self,
        data: &'a Dataset,
        split: Split,
        components: usize,
    ) -> Result<Vec<TensorSample<'a>>> {
        let sample = |molecule: &'a Labelled| {
            self.check_labelled(molecule)?;
            let structure = &molecule.structure;
            let (sites, spectra, thresholds_ev) = Default::default();
            let mut sample = TensorSample { structure, sites, spectra, thresholds_ev };
            for site in &molecule.sites {
                let Some(card) = self.edge_of(structure.elements[site.atom_index]) else {
                    continue;
                };
                sample.sites.push((site.atom_index, card.usual_threshold_ev));
                let values = self::spectra(data, card.edge, site)
                    .into_iter()
                    .take(components * card.grid.bins);
                sample
                    .spectra
                    .extend(values.map(|value| value / self.spectra.intensity_scale as f32));
                sample.thresholds_ev.extend(threshold_ev(card.edge, site));
            }
            Ok(sample)
        };
        let samples: Result<Vec<_>> = part(data, split).into_par_iter().map(sample).collect();
        Ok(samples?.into_iter().filter(|sample| !sample.sites.is_empty()).collect())
    }

    pub(super) fn check_labelled(&self, molecule: &Labelled) -> Result<()> {
        let named = |cause| Error::Data(format!("molecule {:?}: {cause}", molecule.structure.name));
        self.check(&molecule.structure).map_err(named)
    }

    pub(super) fn check_grids(&self, data: &Dataset) -> Result<()> {
        let Some(card) = self.spectra.edges.iter().find(|card| card.grid != data.grid(card.edge))
        else {
            return Ok(());
        };
        let [ours, theirs] = [card.grid, data.grid(card.edge)]
            .map(|grid| format!("{} to {} eV in {} bins", grid.start_ev, grid.end_ev, grid.bins));
        Err(Error::Data(format!(
            "the model's {} edge is {ours}, but that of the data is {theirs}",
            card.edge
        )))
    }
}

fn part(data: &Dataset, split: Split) -> Vec<&Labelled> {
    data.molecules
        .iter()
        .filter(|molecule| molecule.split.unwrap_or(Split::Train) == split)
        .collect()
}

/// A site's x, y and z spectra, followed by xy, xz and yz if the data have those.
pub(super) fn spectra(data: &Dataset, edge: Edge, site: &LabelledSite) -> Vec<f32> {
    match &site.label {
        Label::Transitions(transitions) => transitions.standard_spectrum(edge).values().to_vec(),
        Label::Axes(values) => {
            let unit = data.axes.map_or(1.0, |axes| axes.intensity_unit as f32);
            values.iter().map(|value| value * unit).collect()
        }
    }
}

/// On the measured scale, above the start of the standard grid.
fn threshold_ev(edge: Edge, site: &LabelledSite) -> Option<f32> {
    let Label::Transitions(transitions) = &site.label else { return None };
    let shift_ev = Calibration::standard(edge).excitation_shift_ev;
    Some((transitions.threshold_ev - shift_ev - edge.grid().start_ev) as f32)
}

/// The elements, edges and mean intensity of the training split. ISD-PaiNN has carbon alone.
pub(super) fn scope(data: &Dataset, architecture: &Architecture) -> Result<SpectraCard> {
    let molecules = part(data, Split::Train);
    if molecules.is_empty() {
        return Err(Error::Data("the data have no molecule in the train split".into()));
    }
    let is_tensor = matches!(architecture, Architecture::Tensor(_));
    let sites = molecules
        .iter()
        .flat_map(|molecule| molecule.sites.iter().map(|site| (molecule.edge(site), site)));
    let sites: Vec<_> = sites.filter(|(edge, _)| is_tensor || *edge == Edge::C).collect();
    let edge_card = |edge: Edge| {
        let own = sites.iter().filter(|site| site.0 == edge);
        let thresholds: Vec<f32> =
            own.map(|site| threshold_ev(edge, site.1).unwrap_or(DEFAULT_THRESHOLD_EV)).collect();
        (!thresholds.is_empty()).then(|| EdgeCard {
            edge,
            grid: data.grid(edge),
            calibration: (is_tensor && data.axes.is_none()).then(|| Calibration::standard(edge)),
            usual_threshold_ev: thresholds.iter().sum::<f32>() / thresholds.len() as f32,
        })
    };
    let (intensity_scale, unit) = match data.axes {
        Some(axes) => (axes.intensity_unit, "that of the imported data, per eV"),
        None => {
            let mean = |&(edge, site): &(Edge, _)| {
                let axes = 3 * edge.grid().bins;
                f64::from(spectra(data, edge, site)[..axes].iter().sum::<f32>()) / axes as f64
            };
            let means: Vec<f64> = sites.par_iter().map(mean).collect();
            (
                (means.iter().sum::<f64>() / means.len() as f64).max(1e-12),
                "oscillator strength per eV",
            )
        }
    };
    let elements = molecules.iter().flat_map(|molecule| &molecule.structure.elements);
    Ok(SpectraCard {
        atomic_numbers: elements
            .map(|element| element.number())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        edges: Edge::ALL.into_iter().filter_map(edge_card).collect(),
        intensity_scale,
        unit: unit.into(),
    })
}

pub(super) fn fingerprint(data: &Dataset, settings: &Settings) -> Fingerprint {
    let mut fingerprint = Fingerprint::new(settings);
    if let Some(axes) = data.axes {
        fingerprint.add_floats(&[axes.grid.start_ev, axes.grid.end_ev, axes.intensity_unit]);
    }
    for split in [Split::Train, Split::Valid] {
        fingerprint.add(split.to_string().into_bytes());
        for molecule in part(data, split) {
            fingerprint.add(molecule.structure.elements.iter().map(|element| element.number()));
            fingerprint.add_floats(molecule.structure.positions_angstrom.as_flattened());
            for site in &molecule.sites {
                fingerprint.add((site.atom_index as u64).to_le_bytes());
                match &site.label {
                    Label::Axes(values) => fingerprint.add_floats(values),
                    Label::Transitions(transitions) => {
                        fingerprint.add_floats(&[transitions.threshold_ev]);
                        fingerprint.add_floats(&transitions.offsets_ev);
                        fingerprint.add_floats(transitions.dipoles_bohr.as_flattened());
                    }
                }
            }
        }
    }
    fingerprint
}
