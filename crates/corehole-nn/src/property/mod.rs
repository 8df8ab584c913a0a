//! Models of molecular properties: Attentive FP with its targets' scales and its domain.

mod domain;
mod training;

use std::path::Path;

use corehole_mol::chem::{self, Features, Molecule};
use rayon::prelude::*;

pub use domain::Domain;
pub use training::{PropertyRow, PropertyTable};

use crate::archive::{Archive, Array, write_atomically};
use crate::attentive::AttentiveFp;
use crate::card::{self, Card, Outputs, PropertiesCard, Provenance, Target};
use crate::device::{Device, batches, catch_gpu_failure};
use crate::error::{Error, Result, check_range};
use crate::ops;
use crate::parameters::{Layout, Weights};
use crate::settings::Architecture;

/// Molecules that one thread predicts at a time. The more, the more surroundings they share.
const GROUP: usize = 256;
/// The elements of the atom features, and hydrogen.
const N_ELEMENTS: usize = 44;

/// A trained Attentive FP.
#[derive(Clone, Debug)]
pub struct PropertyModel {
    network: AttentiveFp,
    layout: Layout,
    weights: Weights,
    outputs: PropertiesCard,
    /// `[44, targets]`: what an atom of each element adds to each property. Zero in the paper's network.
    increments: Vec<f32>,
    training: Vec<Provenance>,
}

/// What a [`PropertyModel`] says of a molecule.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    /// The network's last vector, which has unit length if the network normalises.
    pub descriptor: Vec<f32>,
    /// One value for each of the model's targets, whether or not the molecule is in its domain.
    pub extrapolated: Vec<f64>,
    /// How the molecule lies outside the training chemistry, if it does.
    pub objection: Option<String>,
}

impl Properties {
    /// The properties, unless the molecule lies outside the training chemistry.
    pub fn values(&self) -> Option<&[f64]> {
        self.objection.is_none().then_some(&self.extrapolated)
    }
}

impl PropertyModel {
    /// Reads a model file.
    pub fn open(path: &Path) -> Result<Self> {
        card::open(path, Self::from_bytes)
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (card, mut archive) = Archive::from_bytes::<Card>(bytes)?;
        let Outputs::Properties(outputs) = card.outputs else { return Err(not_of_properties()) };
        let (network, layout) = design(&card.network, outputs.targets.len())?;
        let weights = layout.weights(layout.read(&mut archive, "")?);
        let increments = archive.take("increments", [N_ELEMENTS, outputs.targets.len()])?;
        Ok(Self { network, layout, weights, outputs, increments, training: card.training })
    }

    /// The same model on another device, where it then predicts and is fine-tuned.
    pub fn on(&self, device: Device) -> Self {
        let layout = Layout { device, ..self.layout.clone() };
        Self { weights: layout.weights(self.weights.clone().into_values()), layout, ..self.clone() }
    }

    /// Where it runs.
    pub fn device(&self) -> Device {
        self.layout.device
    }

    /// The contents of this model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut archive = Archive::default();
        self.layout.write(&mut archive, "", self.weights.clone().into_values());
        let shape = [N_ELEMENTS, self.targets().len()];
        archive
            .arrays
            .insert("increments".into(), Array { shape, values: self.increments.clone() });
        archive.to_bytes(&self.card())
    }

    /// Writes the model file atomically.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_bytes())
    }

    /// What the model's file says about it.
    pub fn card(&self) -> Card {
        Card {
            network: Architecture::AttentiveFp(self.network.config.clone()),
            outputs: Outputs::Properties(self.outputs.clone()),
            training: self.training.clone(),
            corrections: Default::default(),
        }
    }

    /// The properties that it predicts.
    pub fn targets(&self) -> &[Target] {
        &self.outputs.targets
    }

    /// The length of its descriptors.
    pub fn descriptor_length(&self) -> usize {
        self.network.config.hidden
    }

    /// Each molecule's descriptor and properties. Stereochemistry plays no part.
    ///
    /// # Panics
    ///
    /// If the model is on a GPU and that fails. [`Self::try_predict`] returns the error.
    pub fn predict(&self, molecules: &[&Molecule]) -> Vec<Properties> {
        self.try_predict(molecules).unwrap_or_else(|cause| panic!("{cause}"))
    }

    /// As [`Self::predict`]. It never fails on the CPU.
    pub fn try_predict(&self, molecules: &[&Molecule]) -> Result<Vec<Properties>> {
        let group = |molecules: &[&Molecule]| {
            let features: Vec<Features> =
                molecules.iter().map(|molecule| features(molecule)).collect();
            let batch: Vec<_> = features.iter().collect();
            let [descriptors, outputs] = self
                .device()
                .run(|| self.network.forward(&self.weights, &batch, None))
                .map(ops::values);
            let rows = descriptors
                .chunks_exact(self.descriptor_length())
                .zip(outputs.chunks_exact(self.targets().len()));
            let answer = |((molecule, features), (descriptor, outputs)): (
                (&&Molecule, _),
                (&[f32], &[f32]),
            )| {
                let mut values = sum_over_atoms(&self.increments, features);
                for ((value, target), &output) in values.iter_mut().zip(self.targets()).zip(outputs)
                {
                    *value += target.offset + target.scale * f64::from(output);
                }
                let objection = self.outputs.domain.objection(molecule);
                Properties { descriptor: descriptor.to_vec(), extrapolated: values, objection }
            };
            molecules.iter().zip(&features).zip(rows).map(answer).collect::<Vec<_>>()
        };
        let groups = match self.weights.batch_rows {
            Some(rows) => batches(molecules.iter().map(|molecule| molecule.atoms().len()), rows),
            None => batches(molecules.iter().map(|_| 1), GROUP),
        };
        catch_gpu_failure(|| {
            groups.into_par_iter().flat_map_iter(|range| group(&molecules[range])).collect()
        })
    }
}

fn not_of_properties() -> Error {
    Error::Format("this network predicts spectra, not properties of molecules".into())
}

fn design(architecture: &Architecture, targets: usize) -> Result<(AttentiveFp, Layout)> {
    let Architecture::AttentiveFp(config) = architecture else { return Err(not_of_properties()) };
    config.check()?;
    check_range("the number of targets", targets, 1..=4096)?;
    let mut layout = Layout::default();
    Ok((AttentiveFp::new(&mut layout, config, targets), layout))
}

/// QM9 has no stereochemistry, and the features of a stereocentre would be new to its model.
fn features(molecule: &Molecule) -> Features {
    chem::features(&molecule.clone().without_stereo())
}

/// How many atoms there are of each element that has a feature, and then how many folded hydrogens.
fn composition(features: &Features) -> [f32; N_ELEMENTS] {
    const HYDROGEN_COUNTS: std::ops::Range<usize> = 69..74;
    let mut counts = [0.0; N_ELEMENTS];
    for atom in &features.atoms {
        counts[..N_ELEMENTS - 1].iter_mut().zip(atom).for_each(|(count, is)| *count += is);
        let hydrogens = atom[HYDROGEN_COUNTS].iter().position(|&is| is == 1.0);
        counts[N_ELEMENTS - 1] += hydrogens.unwrap_or(0) as f32;
    }
    counts
}

fn sum_over_atoms(increments: &[f32], features: &Features) -> Vec<f64> {
    let mut sums = vec![0.0; increments.len() / N_ELEMENTS];
    for (count, increments) in
        composition(features).into_iter().zip(increments.chunks_exact(sums.len()))
    {
        sums.iter_mut()
            .zip(increments)
            .for_each(|(sum, &term)| *sum += f64::from(count) * f64::from(term));
    }
    sums
}
