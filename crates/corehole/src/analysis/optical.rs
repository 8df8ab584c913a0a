//! Optical constants of a material made of one molecule or repeat unit.

use std::collections::BTreeSet;

use corehole_mol::{Element, Structure};
use corehole_nn::EdgePrediction;
use corehole_spectra::measured::Technique;
use corehole_spectra::{Composition, Direction, Error, NearEdge, OpticalConstants, Result, Window};

use super::{Axis, Sample, tensor};

/// What a film is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// The formula unit.
    pub composition: Composition,
    /// The mass density.
    pub density_g_cm3: f64,
}

/// Optical constants, and the axis that they refer to.
#[derive(Clone, Debug, PartialEq)]
pub struct OpticalResult {
    /// In the structure's frame; none for an isotropic material.
    pub axis: Option<Direction>,
    /// δ and β along and across it.
    pub constants: OpticalConstants,
}

impl Material {
    /// A whole structure or, for a polymer, the chosen atoms with the hydrogens bonded to them.
    pub fn of(
        structure: &Structure,
        atom_indices: Option<&BTreeSet<usize>>,
        density_g_cm3: f64,
    ) -> Result<Material> {
        let mut is_kept: Vec<bool> = (0..structure.elements.len())
            .map(|index| atom_indices.is_none_or(|atoms| atoms.contains(&index)))
            .collect();
        if let Some(atoms) = atom_indices {
            for [first, second] in structure.bonds() {
                for (holder, held) in [(first, second), (second, first)] {
                    is_kept[held] |=
                        structure.elements[held] == Element::H && atoms.contains(&holder);
                }
            }
        }
        let kept = structure.elements.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
        let composition =
            Composition::from_atomic_numbers(kept.map(|(element, _)| element.number()))?;
        Ok(Material { composition, density_g_cm3 })
    }

    /// From predicted edges. Each stands for all of its element's atoms in the formula, and elements
    /// without one count as bare atoms. Molecules spin freely about the axis; with none they are
    /// disordered.
    pub fn predicted_constants(
        &self,
        predictions: &[EdgePrediction],
        axis: Option<Axis>,
    ) -> Result<OpticalResult> {
        let lowest = predictions
            .first()
            .ok_or_else(|| Error::Invalid("there is no predicted edge".into()))?;
        let axis = axis.map(|axis| axis.direction(lowest)).transpose()?;
        let near_edge = |prediction: &EdgePrediction| {
            let mut per_atom = tensor(prediction)?;
            per_atom *= 1.0 / prediction.n_sites() as f32;
            NearEdge::predicted(&self.composition, prediction.edge, &per_atom, axis)
        };
        let edges = predictions.iter().map(near_edge).collect::<Result<Vec<NearEdge>>>()?;
        Ok(OpticalResult {
            axis,
            constants: OpticalConstants::new(&self.composition, self.density_g_cm3, &edges)?,
        })
    }

    /// From a measured, isotropic edge, which meets the bare atoms at the ends of `merge`. By default
    /// those are 2 eV below the edge's grid and 10 eV above it, or as far as the measurement goes.
    pub fn measured_constants(
        &self,
        sample: &Sample,
        merge: Option<Window>,
    ) -> Result<OpticalResult> {
        if sample.technique == Technique::Photoemission {
            return Err(Error::Invalid(
                "optical constants need an absorption spectrum, not XPS".into(),
            ));
        }
        let grid = sample.edge.grid();
        let usual = Window::new(grid.start_ev - 2.0, grid.end_ev + 10.0)?;
        let merge = merge.or(usual.overlap(sample.curve.range())).unwrap_or(usual);
        let edge = NearEdge::measured(&self.composition, sample.edge, &sample.curve, merge)?;
        Ok(OpticalResult {
            axis: None,
            constants: OpticalConstants::new(&self.composition, self.density_g_cm3, &[edge])?,
        })
    }
}
