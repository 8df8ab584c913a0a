//! An angle series, with or without the molecule's tensor.

use corehole_nn::EdgePrediction;
use corehole_spectra::measured::{Column, Technique};
use corehole_spectra::{
    Curve, Direction, Edge, Error, Resonance, Result, Tilt, Window, fit_tilt, normalise,
    share_edge_step,
};
use serde::Serialize;

use super::{Axis, Sample, tensor};

/// Spectra of one film at several angles of incidence.
#[derive(Clone, Debug, PartialEq)]
pub struct AngleSeries {
    columns: Vec<Column>,
    angles_deg: Vec<f64>,
    window: Window,
    edge: Edge,
}

/// What a molecule's tensor says about the resonance in a window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MolecularAxis {
    /// The axis whose tilt is found, in the structure's frame.
    pub axis: Direction,
    /// How much of the absorption is along it.
    #[serde(flatten)]
    pub resonance: Resonance,
    /// The shift that laid the prediction on the measurement.
    pub shift_ev: f64,
}

impl AngleSeries {
    /// One column for each angle between beam and surface, and the window of the resonance.
    pub fn new(columns: Vec<Column>, angles_deg: &[f64], window: Window) -> Result<AngleSeries> {
        if columns.len() != angles_deg.len() || columns.is_empty() {
            let (columns, angles) = (columns.len(), angles_deg.len());
            let message = format!(
                "there are {angles} angles for {columns} intensity columns: give one for each"
            );
            return Err(Error::Invalid(message));
        }
        let edge = Edge::ALL.into_iter().find(|edge| window.overlap(edge.grid().into()).is_some());
        let edge = edge
            .ok_or_else(|| Error::Invalid(format!("{window} is outside the C, N and O K edges")))?;
        Ok(AngleSeries { columns, angles_deg: angles_deg.to_vec(), window, edge })
    }

    /// The edge that the window lies at.
    pub fn edge(&self) -> Edge {
        self.edge
    }

    /// The spectra, in the order of the angles.
    pub fn curves(&self) -> Vec<&Curve> {
        self.columns.iter().map(|column| &column.curve).collect()
    }

    /// Whether the spectra agree far above the edge, as a tilt needs.
    pub fn looks_normalised(&self) -> bool {
        share_edge_step(&self.curves(), self.edge)
    }

    /// Removes each spectrum's background and scales its edge step to 1.
    pub fn normalise(&mut self) -> Result<()> {
        let beyond_ev = self.edge.grid().end_ev + 2.0;
        for column in &mut self.columns {
            // Equal areas, which shorter spectra would get, depend on the tilt themselves.
            if column.curve.range().end_ev() < beyond_ev {
                return Err(Error::Invalid(format!(
                    "{} must reach {beyond_ev} eV to be normalised",
                    column.label()
                )));
            }
            column.curve = normalise(&column.curve, self.edge, Technique::Absorption)?;
        }
        Ok(())
    }

    /// How the molecule absorbs in the window, after the shift and width that fit it to the spectrum
    /// nearest the magic angle. Without an axis it takes the resonance's own.
    pub fn molecular_axis(
        &self,
        prediction: &EdgePrediction,
        axis: Option<Axis>,
    ) -> Result<MolecularAxis> {
        let from_magic = |angle_deg: f64| (angle_deg.to_radians().cos().powi(2) - 1.0 / 3.0).abs();
        let nearest = (self.columns.iter().zip(&self.angles_deg))
            .min_by(|left, right| from_magic(*left.1).total_cmp(&from_magic(*right.1)));
        let column = nearest.map_or(&self.columns[0], |nearest| nearest.0);
        let sample = Sample::new(column, Technique::Absorption, Some(self.edge))?;
        let fit = sample.compare(prediction, &sample.settings())?.fit;
        let window = Window::new(
            self.window.start_ev() - fit.shift_ev,
            self.window.end_ev() - fit.shift_ev,
        )?;
        let axis = axis.map(|axis| axis.direction(prediction)).transpose()?;
        let (resonance, axis) =
            Resonance::of(&tensor(prediction)?.broadened(fit.broadening_ev)?, window, axis)?;
        Ok(MolecularAxis { axis, resonance, shift_ev: fit.shift_ev })
    }

    /// Fits the tilt, for a degree of linear polarisation.
    pub fn fit(&self, polarisation: f64, resonance: Resonance) -> Result<Tilt> {
        fit_tilt(&self.curves(), &self.angles_deg, self.window, polarisation, resonance)
    }
}
