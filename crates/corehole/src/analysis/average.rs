//! The mean spectrum of a trajectory or of conformers.

use std::collections::BTreeMap;

use corehole_mol::{Element, Structure};
use corehole_nn::EdgePrediction;
use corehole_spectra::{Average, Edge, Ensemble, Error, Result, aligning_rotation};

use super::tensor;

/// A running average over frames of one formula. Its memory does not grow with their number.
#[derive(Clone, Debug, Default)]
pub struct FrameAverage {
    aligns: bool,
    first: Option<Structure>,
    edges: BTreeMap<Edge, Ensemble>,
}

impl FrameAverage {
    /// Averages tensors in the frames' own axes, as for a film.
    pub fn new() -> FrameAverage {
        FrameAverage::default()
    }

    /// Turns each frame's heavy atoms onto the first frame's, which gives the molecule's own tensor.
    pub fn aligned() -> FrameAverage {
        FrameAverage { aligns: true, ..FrameAverage::default() }
    }

    /// Adds a frame with its predicted edges. A frame that is refused changes nothing.
    pub fn add(
        &mut self,
        structure: &Structure,
        predictions: &[EdgePrediction],
        weight: f64,
    ) -> Result<()> {
        let first = self.first.as_ref().unwrap_or(structure);
        if structure.elements != first.elements
            && (self.aligns || structure.formula() != first.formula())
        {
            let (formula, expected) = (structure.formula(), first.formula());
            return Err(Error::Invalid(if formula == expected {
                "aligning needs the atoms in the order of the first frame".into()
            } else {
                format!("this is {formula}, but the first frame is {expected}")
            }));
        }
        let rotation = self
            .aligns
            .then(|| aligning_rotation(&skeleton(structure), &skeleton(first)))
            .transpose()?;
        let turned = |prediction| {
            let tensor = tensor(prediction)?;
            Ok(rotation.map(|rotation| tensor.rotated(&rotation)).unwrap_or(tensor))
        };
        let tensors = predictions.iter().map(turned).collect::<Result<Vec<_>>>()?;
        for (prediction, tensor) in predictions.iter().zip(tensors) {
            self.edges
                .entry(prediction.edge)
                .or_insert_with(|| Ensemble::new(tensor.grid()))
                .add(&tensor, weight)?;
        }
        self.first.get_or_insert_with(|| structure.clone());
        Ok(())
    }

    /// The first frame, if there has been one.
    pub fn first_frame(&self) -> Option<&Structure> {
        self.first.as_ref()
    }

    /// Each edge's average so far.
    pub fn averages(&self) -> Result<Vec<(Edge, Average)>> {
        self.edges.iter().map(|(&edge, ensemble)| Ok((edge, ensemble.average()?))).collect()
    }
}

/// The atoms to align on. Hydrogens turn freely, so they count only where heavy atoms are too few.
fn skeleton(structure: &Structure) -> Vec<[f64; 3]> {
    let atoms = structure.elements.iter().zip(&structure.positions_angstrom);
    let heavy: Vec<[f64; 3]> =
        atoms.filter(|atom| *atom.0 != Element::H).map(|atom| *atom.1).collect();
    if heavy.len() > 3 { heavy } else { structure.positions_angstrom.clone() }
}
