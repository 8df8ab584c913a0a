//! The analyses that need a molecule's prediction. Their physics is in `corehole-spectra`.

mod average;
mod compare;
mod eels;
mod library;
mod optical;
mod tilt;
mod xps;

use std::str::FromStr;

use corehole_nn::EdgePrediction;
use corehole_spectra::{
    Direction, Error, Result, Site, TensorSpectrum, assign_peaks, total_tensor,
};

pub use average::FrameAverage;
pub use compare::Sample;
pub use eels::{EnergyLoss, energy_loss};
pub use library::{Candidate, Component, Ranking, Search};
pub use optical::{Material, OpticalResult};
pub use tilt::{AngleSeries, MolecularAxis};
pub use xps::{Photoemission, photoemission, reference_shift_ev};

/// An axis of a molecule, written `x`, `y`, `z`, `a,b,c` or `pi`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// In the structure's frame.
    Given(Direction),
    /// The direction of the first peak: the ring's normal for an aromatic π*. It needs no frame, so it
    /// suits structures that were built from a SMILES.
    FirstPeak,
}

impl Axis {
    /// The axis as a vector, for a molecule's lowest edge.
    pub fn direction(self, prediction: &EdgePrediction) -> Result<Direction> {
        match self {
            Axis::Given(direction) => Ok(direction),
            Axis::FirstPeak => {
                let peaks = assign_peaks(sites(prediction)?, &[])?;
                let polarisation = peaks.first().and_then(|peak| peak.polarisation);
                let axial =
                    polarisation.filter(|found| found.is_axial() && found.fractions[0] > 0.5);
                axial.map(|found| found.strongest).ok_or_else(|| {
                    let edge = prediction.edge;
                    Error::Invalid(format!(
                        "the first {edge} peak has no one direction: give the axis as a vector"
                    ))
                })
            }
        }
    }
}

impl FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Axis> {
        if text.trim().eq_ignore_ascii_case("pi") {
            Ok(Axis::FirstPeak)
        } else {
            text.parse().map(Axis::Given)
        }
    }
}

/// The sites' tensors and binding energies, or an error if the model gives none.
pub fn sites(prediction: &EdgePrediction) -> Result<&[Site]> {
    prediction.sites().ok_or_else(|| {
        Error::Invalid(
            "this needs tensors and binding energies, which only the tensor network gives".into(),
        )
    })
}

/// The sum of the sites' tensors, or an error if the model gives none.
pub fn tensor(prediction: &EdgePrediction) -> Result<TensorSpectrum> {
    total_tensor(sites(prediction)?)
}
