//! A molecule's photoelectron spectrum.

use corehole_nn::EdgePrediction;
use corehole_spectra::{Edge, Error, Result, XpsLine, xps_lines, xps_spectrum};
use serde::Serialize;

use super::sites;

/// The 1s spectrum of one element.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Photoemission {
    /// The element.
    pub edge: Edge,
    /// One for each group of equivalent atoms, by rising binding energy.
    pub lines: Vec<XpsLine>,
    /// Binding energies.
    pub energies_ev: Vec<f64>,
    /// Atoms per eV.
    pub spectrum: Vec<f64>,
}

/// Gaussian lines of this full width, at the gas-phase binding energies plus a shift.
pub fn photoemission(
    prediction: &EdgePrediction,
    fwhm_ev: f64,
    shift_ev: f64,
) -> Result<Photoemission> {
    if !(-50.0..=50.0).contains(&shift_ev) {
        return Err(Error::Invalid(format!("the shift must be within 50 eV, not {shift_ev:.2}")));
    }
    let mut lines = xps_lines(sites(prediction)?);
    lines.iter_mut().for_each(|line| line.binding_energy_ev += shift_ev);
    let (energies_ev, spectrum) = xps_spectrum(&lines, fwhm_ev)?.points().unzip();
    Ok(Photoemission { edge: prediction.edge, lines, energies_ev, spectrum })
}

/// The shift that puts an edge's lowest line at a reference energy, as solids' spectra are set to
/// C-C = 284.8 eV.
pub fn reference_shift_ev(prediction: &EdgePrediction, reference_ev: f64) -> Result<f64> {
    Ok(xps_lines(sites(prediction)?)
        .first()
        .map_or(0.0, |lowest| reference_ev - lowest.binding_energy_ev))
}
