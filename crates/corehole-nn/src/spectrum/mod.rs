//! Models of spectra: the tensor network and ISD-PaiNN behind one interface.

mod evaluate;
mod parts;
mod predict;
mod prediction;
mod samples;
mod training;
mod uncertainty;

use std::collections::BTreeMap;
use std::path::Path;

use corehole_mol::{Element, Structure};
use corehole_spectra::{Correction, Edge};

pub use evaluate::{EdgeScore, Evaluation, SiteScore};
pub use parts::EdgeParts;
pub use predict::Request;
pub use prediction::EdgePrediction;

use crate::archive::{Archive, write_atomically};
use crate::card::{self, Card, EdgeCard, Outputs, Provenance, SpectraCard};
use crate::device::Device;
use crate::error::{Error, Result, check_range};
use crate::isd::IsdPainn;
use crate::parameters::{Layout, Values, Weights};
use crate::settings::Architecture;
use crate::tensor_net::{LAST_ELEMENT, TensorNet};
use uncertainty::Uncertainty;

/// ISD-PaiNN holds every atom's features for every polarisation, and caps neighbours by index, so it
/// is no model for large structures.
const MOST_ISD_ATOMS: usize = 2000;

/// A trained model of K-edge spectra.
#[derive(Clone, Debug)]
pub struct SpectrumModel {
    design: Design,
    weights: Weights,
    uncertainty: Option<Uncertainty>,
    training: Vec<Provenance>,
    corrections: BTreeMap<Edge, Correction>,
}

/// A model less its trained numbers.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    spectra: SpectraCard,
    network: Network,
    pub layout: Layout,
}

#[derive(Clone, Debug)]
enum Network {
    Tensor(TensorNet),
    Isd(IsdPainn),
}

impl Design {
    pub fn new(architecture: &Architecture, spectra: SpectraCard) -> Result<Self> {
        architecture.check()?;
        let no_edge =
            || Error::Data("there is no labelled site that this network can learn".into());
        let grid = spectra.edges.first().ok_or_else(no_edge)?.grid;
        check_range("the grid's number of bins", grid.bins, 2..=16_384)?;
        for edge in &spectra.edges {
            check_range("the grid's step in eV", edge.grid.step_ev(), 1e-4..=100.0)?;
            if edge.grid.bins != grid.bins || (edge.grid.step_ev() - grid.step_ev()).abs() > 1e-9 {
                return Err(Error::Format("the edges' grids differ in step or length".into()));
            }
        }
        let mut layout = Layout { bins: grid.bins, ..Layout::default() };
        let (network, last_element) = match architecture {
            Architecture::Tensor(config) => {
                (Network::Tensor(TensorNet::new(&mut layout, config, grid)), LAST_ELEMENT)
            }
            Architecture::IsdPainn(config) => {
                (Network::Isd(IsdPainn::new(&mut layout, config, grid.bins)), config.elements)
            }
            Architecture::AttentiveFp(_) => return Err(Self::not_of_spectra()),
        };
        for &number in &spectra.atomic_numbers {
            check_range("an atomic number", usize::from(number), 1..=last_element)?;
        }
        Ok(Self { spectra, network, layout })
    }

    fn on(mut self, device: Device) -> Self {
        self.layout.device = device;
        self
    }

    fn not_of_spectra() -> Error {
        Error::Format("Attentive FP predicts properties of molecules, not spectra".into())
    }

    fn edge_of(&self, element: Element) -> Option<&EdgeCard> {
        self.spectra.edges.iter().find(|card| card.edge.atomic_number() == element.number())
    }

    /// A GPU must hold the widest array of all nodes, for the structure and the rest of its batch.
    fn most_nodes(&self) -> Option<usize> {
        let (layout, rest) = (&self.layout, self.layout.batch_rows()?);
        let of_pairs = match &self.network {
            Network::Tensor(network) => network.pair_columns_per_node(),
            Network::Isd(_) => 0,
        };
        Some(layout.device.most_rows(of_pairs.max(layout.widest() * 5 / 4))?.saturating_sub(rest))
    }

    fn check(&self, structure: &Structure) -> Result<()> {
        let refuse = |cause: String| Err(Error::Unsupported(cause));
        let known = &self.spectra.atomic_numbers;
        if let Some(atom) = structure.elements.iter().position(|e| !known.contains(&e.number())) {
            let symbols: Vec<_> = elements(known).map(Element::symbol).collect();
            let (element, symbols) = (structure.elements[atom], symbols.join(" "));
            return refuse(format!(
                "atom {} is {element}, and the model knows only {symbols}",
                atom + 1
            ));
        }
        let positions = &structure.positions_angstrom;
        if positions.len() != structure.elements.len()
            || !positions.as_flattened().iter().all(|x| x.is_finite())
        {
            return refuse("each atom needs three finite coordinates".into());
        }
        match self.network {
            Network::Isd(_) if structure.cell.is_some() => {
                refuse("ISD-PaiNN does not treat periodic structures".into())
            }
            Network::Isd(_) if positions.len() > MOST_ISD_ATOMS => refuse(format!(
                "{} atoms are more than ISD-PaiNN's limit of {MOST_ISD_ATOMS}",
                positions.len()
            )),
            _ if self.most_nodes().is_some_and(|most| structure.heavy_atoms() > most) => {
                refuse(format!("{} atoms are too many for this GPU; use the CPU", positions.len()))
            }
            _ => Ok(()),
        }
    }
}

fn elements(atomic_numbers: &[u8]) -> impl Iterator<Item = Element> {
    atomic_numbers.iter().copied().filter_map(Element::from_number)
}

impl SpectrumModel {
    pub(crate) fn new(design: Design, values: Values) -> Self {
        let weights = design.layout.weights(values);
        let (uncertainty, training, corrections) = Default::default();
        Self { design, weights, uncertainty, training, corrections }
    }

    /// Reads a model file.
    pub fn open(path: &Path) -> Result<Self> {
        card::open(path, Self::from_bytes)
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (card, mut archive) = Archive::from_bytes::<Card>(bytes)?;
        let Outputs::Spectra(spectra) = card.outputs else { return Err(Design::not_of_spectra()) };
        let design = Design::new(&card.network, spectra)?;
        let values = design.layout.read(&mut archive, "")?;
        let uncertainty = match &design.network {
            Network::Tensor(network) => Uncertainty::read(&mut archive, network.features())?,
            Network::Isd(_) => None,
        };
        Self { uncertainty, training: card.training, ..Self::new(design, values) }
            .with_corrections(card.corrections)
    }

    /// The same network with these corrections from DFT to measurement, in place of its own.
    pub fn with_corrections(self, corrections: BTreeMap<Edge, Correction>) -> Result<Self> {
        for (edge, correction) in &corrections {
            let edges = &self.design.spectra.edges;
            if !edges.iter().any(|card| card.edge == *edge && card.calibration.is_some()) {
                let cause = format!("this model has no {edge} binding energies to correct by");
                return Err(Error::Settings(cause));
            }
            correction.check().map_err(|cause| Error::Settings(cause.to_string()))?;
        }
        Ok(Self { corrections, ..self })
    }

    /// The same network without its corrections, so that it predicts the DFT that it was trained on.
    pub fn raw(&self) -> Self {
        Self { corrections: BTreeMap::new(), ..self.clone() }
    }

    /// The same model on another device, where it then predicts and is fine-tuned.
    pub fn on(&self, device: Device) -> Self {
        if device.is_gpu() == self.device().is_gpu() {
            return self.clone();
        }
        let design = self.design.clone().on(device);
        let weights = design.layout.weights(self.weights.clone().into_values());
        Self { design, weights, ..self.clone() }
    }

    /// Where it runs.
    pub fn device(&self) -> Device {
        self.design.layout.device
    }

    /// The contents of this model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut archive = Archive::default();
        self.design.layout.write(&mut archive, "", self.weights.clone().into_values());
        if let Some(uncertainty) = &self.uncertainty {
            uncertainty.write(&mut archive);
        }
        archive.to_bytes(&self.card())
    }

    /// Writes the model file atomically.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_bytes())
    }

    /// What the model's file says about it.
    pub fn card(&self) -> Card {
        let network = match &self.design.network {
            Network::Tensor(network) => Architecture::Tensor(network.config.clone()),
            Network::Isd(network) => Architecture::IsdPainn(network.config.clone()),
        };
        Card {
            network,
            outputs: Outputs::Spectra(self.design.spectra.clone()),
            training: self.training.clone(),
            corrections: self.corrections.clone(),
        }
    }

    /// Its edges, grids and unit.
    pub fn spectra(&self) -> &SpectraCard {
        &self.design.spectra
    }

    /// The elements that it may be applied to.
    pub fn elements(&self) -> Vec<Element> {
        elements(&self.design.spectra.atomic_numbers).collect()
    }

    /// The edges that it predicts.
    pub fn edges(&self) -> Vec<Edge> {
        self.design.spectra.edges.iter().map(|card| card.edge).collect()
    }

    /// How many trained numbers it has.
    pub fn parameter_count(&self) -> usize {
        self.design.layout.count()
    }

    /// Refuses a structure that the network cannot take, such as one with an element that it does
    /// not know. Whether the structure is a sound molecule is for `corehole_mol` to say.
    pub fn check(&self, structure: &Structure) -> Result<()> {
        self.design.check(structure)
    }
}
