//! From labelled data to a trained model of spectra.

use corehole_data::{Dataset, Split};
use corehole_mol::Structure;
use corehole_spectra::TensorSpectrum;
use rayon::prelude::*;

use super::samples::{fingerprint, scope};
use super::uncertainty::{Observed, Uncertainty};
use super::{Design, Network, Request, SpectrumModel};
use crate::card::Provenance;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::isd::{IsdLoss, IsdSample};
use crate::ops;
use crate::settings::{Polarisations, Settings};
use crate::tensor_net::{Graph, TensorLoss, TensorNet, TensorSample};
use crate::train::{Monitor, Run, earlier_settings};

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
        let fingerprint = |settings: &Settings| Self::fingerprint(data, settings);
        let earlier =
            monitor.checkpoint.and_then(|path| earlier_settings(path, settings, fingerprint));
        let settings = earlier.as_ref().unwrap_or(settings);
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
                vec![[network.head.tensors(&output), output.thresholds].map(ops::values)]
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

    /// The last invariant features of the labelled sites, `[sites, features]`.
    fn site_features(&self, network: &TensorNet, sample: &TensorSample) -> Vec<f32> {
        let graph = Graph::new([sample.structure], network.config.cutoff_angstrom);
        let nodes = sample.sites.iter().map(|&(atom, _)| graph.nodes[atom]);
        ops::values(ops::gather(&network.describe(&self.weights, &graph), nodes))
    }

    /// The labelled sites as the trained network sees them.
    fn observe(&self, network: &TensorNet, sample: &TensorSample) -> Vec<Observed> {
        let atom_indices = Some(sample.sites.iter().map(|site| site.0).collect());
        let wanted =
            self.wanted(&[sample.structure], &Request { atom_indices, ..Request::default() });
        let (scale, size) =
            (self.design.spectra.intensity_scale as f32, sample.spectra.len() / sample.sites.len());
        self.run_tensor_net(network, &[sample.structure], &wanted, |wanted, output| {
            let (tensors, features) =
                (self.raw_tensors(network, &output), ops::values(output.features));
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
            _ if whole_tensors => 6,
            _ => 3,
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
}

fn calibrate(
    model: &SpectrumModel,
    network: &TensorNet,
    known: Option<&Uncertainty>,
    train: &[TensorSample],
    valid: &[TensorSample],
) -> Option<Uncertainty> {
    let features: Vec<f32> =
        train.par_iter().flat_map_iter(|sample| model.site_features(network, sample)).collect();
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
