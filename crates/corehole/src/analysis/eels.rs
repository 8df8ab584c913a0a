//! A molecule's energy-loss spectrum in one microscope.

use corehole_nn::EdgePrediction;
use corehole_spectra::{Direction, Edge, Microscope, Result};
use serde::Serialize;

use super::tensor;

/// One edge as a microscope sees it. Angles and the weight are for [`Edge::nominal_ev`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EnergyLoss {
    /// The absorbing element.
    pub edge: Edge,
    /// θE.
    pub characteristic_angle_mrad: f64,
    /// The fraction of the signal whose momentum transfer is along the beam.
    pub parallel_weight: f64,
    /// The collection semi-angle at which orientation would drop out, if this convergence has one.
    pub magic_angle_mrad: Option<f64>,
    /// The energy losses.
    pub energies_ev: Vec<f64>,
    /// Oscillator strength per eV, averaged over the collected momentum transfers.
    pub spectrum: Vec<f64>,
    /// The same for a disordered sample.
    pub isotropic: Vec<f32>,
}

/// The spectrum for a beam along a direction of the structure's frame.
pub fn energy_loss(
    prediction: &EdgePrediction,
    microscope: &Microscope,
    beam: Direction,
) -> Result<EnergyLoss> {
    let (tensor, loss_ev) = (tensor(prediction)?, prediction.edge.nominal_ev());
    Ok(EnergyLoss {
        edge: prediction.edge,
        characteristic_angle_mrad: microscope.characteristic_angle_mrad(loss_ev),
        parallel_weight: microscope.parallel_weight(loss_ev),
        magic_angle_mrad: microscope.magic_angle_mrad(loss_ev),
        energies_ev: prediction.grid.energies_ev(),
        spectrum: microscope.spectrum(&tensor, beam)?.values().to_vec(),
        isotropic: tensor.isotropic(),
    })
}
