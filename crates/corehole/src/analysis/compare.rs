//! One measured spectrum against one prediction.

use corehole_nn::EdgePrediction;
use corehole_spectra::measured::{Column, Technique};
use corehole_spectra::{
    Curve, Edge, Error, FitSettings, Overlay, Result, detect_edge, fit_overlay, normalise,
    xps_lines, xps_spectrum,
};

use super::sites;

/// The narrowest photoelectron line of a molecule, to which a fit adds its own broadening.
const XPS_FWHM_EV: f64 = 0.3;

/// A measured spectrum at one edge, without its background.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The edge that it shows.
    pub edge: Edge,
    /// How it was measured.
    pub technique: Technique,
    /// As [`normalise`] leaves it.
    pub curve: Curve,
}

impl Sample {
    /// Normalises a column, at the given edge or else at the one that rises most.
    pub fn new(column: &Column, technique: Technique, edge: Option<Edge>) -> Result<Sample> {
        let edge = edge.map_or_else(|| detect_edge(&column.curve, technique), Ok)?;
        Ok(Sample { edge, technique, curve: normalise(&column.curve, edge, technique)? })
    }

    /// The usual window and shifts for this edge and technique.
    pub fn settings(&self) -> FitSettings {
        FitSettings::standard(self.edge, self.technique)
    }

    /// What the same technique would show for a molecule: its photoelectron lines, or its absorption
    /// averaged over orientations. Both are summed over its sites.
    pub fn counterpart(&self, prediction: &EdgePrediction) -> Result<Curve> {
        if prediction.edge != self.edge {
            let (measured, predicted) = (self.edge, prediction.edge);
            return Err(Error::Invalid(format!(
                "the {measured} edge was measured, but {predicted} predicted"
            )));
        }
        match self.technique {
            Technique::Photoemission => xps_spectrum(&xps_lines(sites(prediction)?), XPS_FWHM_EV),
            _ => Curve::on_grid(prediction.grid, &prediction.spectrum()),
        }
    }

    /// Fits one molecule.
    pub fn compare(&self, prediction: &EdgePrediction, settings: &FitSettings) -> Result<Overlay> {
        fit_overlay(&self.curve, &self.counterpart(prediction)?, settings)
    }
}
