//! From labelled data to a trained model of spectra.

use std::collections::BTreeSet;

use corehole_data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole_mol::Structure;
use corehole_spectra::{Calibration, Edge, TensorSpectrum};
use rayon::prelude::*;

use super::uncertainty::{Observed, Uncertainty};
use super::{Design, Network, Request, SpectrumModel};
use crate::card::{EdgeCard, Fingerprint, Provenance, SpectraCard};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::isd::{IsdLoss, IsdSample};
use crate::ops;
use crate::settings::{Architecture, Polarisations, Settings};
use crate::tensor_net::{TensorLoss, TensorNet, TensorSample};
use crate::train::{Monitor, Run, unfinished_run};

/// Where the data give no thresholds: a little above the first peaks.
const DEFAULT_THRESHOLD_EV: f32 = 7.0;
/// In fine-tuning, the new molecules are repeated until they are a fifth of each epoch.
const REHEARSED_PER_NEW: usize = 4;

impl SpectrumModel {
    /// Trains a new model on the `train` split, with `valid` for the learning curve and for the
    /// expected errors. Molecules that have no split count as `train`.
    pub fn train(data: &Dataset, settings: &Settings, monitor: Monitor) -> Result<Self> {
        Self::train_on(Device::CPU, data, settings, monitor)
    }

    /// As [`Self::train`], on a device where the model then stays.
    pub fn train_on(
        device: Device,
        data: &Dataset,
        settings: &Settings,
        monitor: Monitor,
    ) -> Result<Self> {
        settings.check()?;
        // A run that began before the network gained a part is finished without that part.
        let earlier = Settings { network: settings.network.as_version_1(), ..settings.clone() };
        let unfinished = monitor.checkpoint.and_then(unfinished_run);
        let is_earlier = unfinished.is_some_and(|run| run == Self::fingerprint(data, &earlier));
        let settings = if is_earlier { &earlier } else { settings };
        let design = Design::new(&settings.network, scope(data, &settings.network)?)?;
        design.on(device).fit(data, settings, None, monitor)
    }

    /// Trains this model further. So that a tensor network keeps what it knows, it also rehearses
    /// its own present predictions for the structures of `rehearsal`.
    pub fn fine_tune(
        &self,
        data: &Dataset,
        settings: &Settings,
        rehearsal: &[Structure],
        monitor: Monitor,
    ) -> Result<Self> {
        settings.check()?;
        if settings.network != self.card().network {
            return Err(Error::Settings(
                "fine-tuning cannot change a network's kind or size".into(),
            ));
        }
        let (mut spectra, new) = (self.design.spectra.clone(), scope(data, &settings.network)?);
        spectra.atomic_numbers.extend(new.atomic_numbers);
        spectra.atomic_numbers.sort_unstable();
        spectra.atomic_numbers.dedup();
        Design::new(&settings.network, spectra)?.on(self.device()).fit(
            data,
            settings,
            Some((self, rehearsal)),
            monitor,
        )
    }

    /// What [`Self::train`] would record as [`Provenance::fingerprint`]. The test split plays no part.
    pub fn fingerprint(data: &Dataset, settings: &Settings) -> String {
        fingerprint(data, settings).finish()
    }

    /// Structures labelled with this model's own tensors and thresholds.
    fn rehearse<'a>(
        &self,
        network: &TensorNet,
        structures: &'a [Structure],
    ) -> Vec<TensorSample<'a>> {
        let sample = |structure: &'a Structure| {
            let wanted = self.wanted(&[structure], &Request::default());
            let blocks = self.run_tensor_net(network, &[structure], &wanted, |_, output| {
                vec![[output.tensors, output.thresholds].map(ops::values)]
            });
            let [spectra, thresholds_ev] =
                [0, 1].map(|part| blocks.iter().flat_map(|b| b[part].clone()).collect());
            let sites =
                wanted.iter().map(|site| (site.atom_index, site.card.usual_threshold_ev)).collect();
            TensorSample { structure, sites, spectra, thresholds_ev }
        };
        let known = structures.par_iter().filter(|structure| self.check(structure).is_ok());
        known.map(sample).filter(|sample| !sample.sites.is_empty()).collect()
    }

    /// The labelled sites as the trained network sees them.
    fn observe(&self, network: &TensorNet, sample: &TensorSample) -> Vec<Observed> {
        let atom_indices = Some(sample.sites.iter().map(|site| site.0).collect());
        let wanted =
            self.wanted(&[sample.structure], &Request { atom_indices, ..Request::default() });
        let (scale, size) =
            (self.design.spectra.intensity_scale as f32, sample.spectra.len() / sample.sites.len());
        self.run_tensor_net(network, &[sample.structure], &wanted, |wanted, output| {
            let (tensors, features) = (self.scaled(output.tensors), ops::values(output.features));
            let outputs = tensors.chunks_exact(size).zip(features.chunks_exact(network.features()));
            let observed = wanted.iter().zip(outputs).filter_map(|(site, (tensor, features))| {
                let place =
                    sample.sites.iter().position(|labelled| labelled.0 == site.atom_index)?;
                let truth =
                    sample.spectra[place * size..][..size].iter().map(|value| value * scale);
                let truth = TensorSpectrum::new(site.card.grid, truth.collect()).ok()?;
                let error = TensorSpectrum::new(site.card.grid, tensor.to_vec())
                    .ok()?
                    .relative_error(&truth);
                Some(Observed {
                    edge: site.card.edge,
                    features: features.to_vec(),
                    tensor: tensor.to_vec(),
                    error,
                })
            });
            observed.collect()
        })
    }
}

impl Design {
    fn fit(
        self,
        data: &Dataset,
        settings: &Settings,
        base: Option<(&SpectrumModel, &[Structure])>,
        monitor: Monitor,
    ) -> Result<SpectrumModel> {
        self.check_grids(data)?;
        let (layout, recipe, grid) = (&self.layout, &settings.recipe, self.spectra.edges[0].grid);
        let whole_tensors = data.axes.is_none();
        let random = recipe.polarisations == Polarisations::Random;
        let components = match self.network {
            Network::Isd(_) if random && !whole_tensors => {
                return Err(Error::Data(
                    "random polarisations need tensors; these data have only x, y and z".into(),
                ));
            }
            Network::Isd(_) if !random => 3,
            _ => {
                if whole_tensors {
                    6
                } else {
                    3
                }
            }
        };
        let (train, valid) = (
            self.samples(data, Split::Train, components)?,
            self.samples(data, Split::Valid, components)?,
        );
        if train.is_empty() {
            return Err(Error::Data("the train split has no site of this model's edges".into()));
        }
        let (train_molecules, valid_molecules) = (train.len(), valid.len());
        let mut fingerprint = fingerprint(data, settings);
        if let Some((base, _)) = base {
            fingerprint.add(base.to_bytes());
        }
        let fingerprint = &fingerprint.finish();
        let start = base.map(|(base, _)| base.weights.clone().into_values());

        let (mut model, curve) = match &self.network {
            Network::Tensor(network) => {
                let mut mixed = base
                    .filter(|_| whole_tensors)
                    .map_or(Vec::new(), |(base, old)| base.on(Device::CPU).rehearse(network, old));
                let repeats = (mixed.len() / REHEARSED_PER_NEW).div_ceil(train.len()).max(1);
                let mixed = if mixed.is_empty() {
                    &train
                } else {
                    mixed.extend(std::iter::repeat_n(&train, repeats).flatten().cloned());
                    &mixed
                };
                let objective = TensorLoss::new(network, grid, components);
                let run =
                    Run { objective, layout, recipe, train: mixed, valid: &valid, fingerprint };
                let (values, curve) = run.fit(start, monitor)?;
                let mut model = SpectrumModel::new(self.clone(), values);
                if whole_tensors {
                    let known = base.and_then(|(base, _)| base.uncertainty.as_ref());
                    // Like the rehearsal, this takes one molecule at a time, which suits no GPU.
                    model.uncertainty =
                        calibrate(&model.on(Device::CPU), network, known, &train, &valid);
                }
                (model, curve)
            }
            Network::Isd(network) => {
                let [train, valid] = [train, valid]
                    .map(|samples| samples.into_iter().map(isd_sample).collect::<Vec<_>>());
                let objective =
                    IsdLoss { network, bins: grid.bins, polarisations: recipe.polarisations };
                let run =
                    Run { objective, layout, recipe, train: &train, valid: &valid, fingerprint };
                let (values, curve) = run.fit(start, monitor)?;
                (SpectrumModel::new(self.clone(), values), curve)
            }
        };
        if let Some((base, _)) = base {
            (model.training, model.corrections) = (base.training.clone(), base.corrections.clone());
        }
        let (recipe, fingerprint) = (recipe.clone(), fingerprint.clone());
        model.training.push(Provenance {
            recipe,
            train_molecules,
            valid_molecules,
            fingerprint,
            curve,
        });
        Ok(model)
    }

    fn samples<'a>(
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

fn calibrate(
    model: &SpectrumModel,
    network: &TensorNet,
    known: Option<&Uncertainty>,
    train: &[TensorSample],
    valid: &[TensorSample],
) -> Option<Uncertainty> {
    let features: Vec<f32> = train
        .par_iter()
        .flat_map_iter(|sample| model.observe(network, sample))
        .flat_map_iter(|site| site.features)
        .collect();
    match known {
        Some(known) => known.extended(&features),
        None => {
            let valid: Vec<_> =
                valid.par_iter().flat_map_iter(|sample| model.observe(network, sample)).collect();
            Uncertainty::fit(network.features(), &features, &valid)
        }
    }
}

fn isd_sample(sample: TensorSample) -> IsdSample {
    let atoms = sample.sites.iter().map(|site| site.0).collect();
    IsdSample { structure: sample.structure, atoms, spectra: sample.spectra }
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
fn scope(data: &Dataset, architecture: &Architecture) -> Result<SpectraCard> {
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

fn fingerprint(data: &Dataset, settings: &Settings) -> Fingerprint {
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
