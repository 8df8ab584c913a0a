//! What a model file says about its model.

use std::collections::BTreeMap;
use std::path::Path;

use corehole_spectra::{Calibration, Correction, Edge, Grid};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::archive::{Archive, Header};
use crate::error::{Error, Result};
use crate::property::Domain;
use crate::settings::{Architecture, Recipe, Settings};
use crate::train::Epoch;

/// The metadata of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// The network and its size.
    pub network: Architecture,
    /// What it predicts, and for which molecules.
    pub outputs: Outputs,
    /// Each run that made it, oldest first. An imported model starts with none.
    pub training: Vec<Provenance>,
    /// From the network's spectra and binding energies to measured ones, for the edges that have one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corrections: BTreeMap<Edge, Correction>,
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outputs {
    /// K-edge spectra, atom by atom.
    Spectra(SpectraCard),
    /// Numbers for a whole molecule.
    Properties(PropertiesCard),
}

/// The scope and scale of a model of spectra.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpectraCard {
    /// The elements seen in training. The model is applied to no others.
    pub atomic_numbers: Vec<u8>,
    /// The edges that it has. Their grids differ only in where they start.
    pub edges: Vec<EdgeCard>,
    /// The network's output times this is an intensity in [`Self::unit`].
    pub intensity_scale: f64,
    /// The unit of intensity.
    pub unit: String,
}

/// One edge of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EdgeCard {
    /// The absorbing element.
    pub edge: Edge,
    /// The energies of its spectra.
    pub grid: Grid,
    /// From computed energies to measured ones. Present if the model predicts whole tensors and
    /// binding energies.
    pub calibration: Option<Calibration>,
    /// Where the tensor network starts from, above the start of the grid.
    pub usual_threshold_ev: f32,
}

/// The scope and scale of a model of properties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PropertiesCard {
    /// The properties, in order.
    pub targets: Vec<Target>,
    /// The chemistry seen in training.
    pub domain: Domain,
}

/// A property, in the unit of the training table: `offset + scale × output`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Its column's name.
    pub name: String,
    /// The training mean, less any share of it that the sum over atoms carries.
    pub offset: f64,
    /// The deviation of what the network has to learn.
    pub scale: f64,
}

/// One training run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// How it was run.
    pub recipe: Recipe,
    /// The size of the training split.
    pub train_molecules: usize,
    /// The size of the validation split.
    pub valid_molecules: usize,
    /// SHA-256 of the data, the settings and any starting model.
    pub fingerprint: String,
    /// Its losses, epoch by epoch.
    pub curve: Vec<Epoch>,
}

impl Header for Card {
    const KIND: &str = "model";
    const VERSION: u32 = 3;

    fn version(&self) -> u32 {
        let of_network = match &self.network {
            Architecture::Tensor(config) => config.format_version(),
            _ => 1,
        };
        of_network.max(if self.corrections.is_empty() { 1 } else { 2 })
    }
}

impl Card {
    /// The card of a model file of any kind.
    pub fn read(path: &Path) -> Result<Self> {
        open(path, |bytes| Ok(Archive::from_bytes::<Self>(bytes)?.0))
    }
}

/// Parses a file, naming it in any error.
pub(crate) fn open<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    parse(&std::fs::read(path).map_err(Error::io(path))?).map_err(|error| error.in_file(path))
}

/// A digest of all that decides a training run.
pub(crate) struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn new(settings: &Settings) -> Self {
        let mut fingerprint = Self(Sha256::new());
        fingerprint.add(serde_json::to_vec(settings).expect("settings are plain data"));
        fingerprint
    }

    pub fn add(&mut self, bytes: impl IntoIterator<Item = u8>) {
        let bytes: Vec<u8> = bytes.into_iter().collect();
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn add_floats<T: Copy + Into<f64>>(&mut self, values: &[T]) {
        self.add(values.iter().flat_map(|&value| value.into().to_le_bytes()));
    }

    pub fn finish(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
