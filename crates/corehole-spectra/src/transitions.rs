use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::{COMPONENTS, Edge, Grid, TensorSpectrum, tensor::add_scaled};

/// One hartree in eV.
pub const HARTREE_EV: f64 = 27.211386246;

/// Beyond this many standard deviations a Gaussian is below single precision's rounding.
const TAIL_SIGMAS: f64 = 6.0;

/// The computed 1s excitations of one atom.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Transitions {
    /// The computed ionisation energy, without calibration.
    pub threshold_ev: f64,
    /// Each transition's energy minus the threshold.
    pub offsets_ev: Vec<f32>,
    /// Each transition's ⟨final|r|1s⟩.
    pub dipoles_bohr: Vec<[f32; 3]>,
}

/// Puts the computed energies of one edge on the measured scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Subtracted from every computed excitation energy.
    pub excitation_shift_ev: f64,
    /// The computed threshold that corresponds to `measured_binding_ev`.
    pub computed_threshold_ev: f64,
    /// A gas-phase binding energy.
    pub measured_binding_ev: f64,
    /// The change of the binding energy for each eV of computed threshold.
    pub binding_slope: f64,
}

impl Calibration {
    /// The constants for corehole's DFT labels, fitted on gas-phase measurements.
    pub const fn standard(edge: Edge) -> Calibration {
        let (excitation_shift_ev, computed_threshold_ev, measured_binding_ev, binding_slope) =
            match edge {
                Edge::C => (8.35, 300.0, 292.33, 1.076),
                Edge::N => (9.25, 415.0, 406.09, 1.0),
                Edge::O => (10.5, 549.0, 539.17, 1.0),
            };
        Calibration {
            excitation_shift_ev,
            computed_threshold_ev,
            measured_binding_ev,
            binding_slope,
        }
    }

    /// The gas-phase 1s binding energy for a computed threshold.
    pub fn binding_energy_ev(&self, threshold_ev: f64) -> f64 {
        self.measured_binding_ev + self.binding_slope * (threshold_ev - self.computed_threshold_ev)
    }
}

/// The Gaussian standard deviation of the standard broadening, which grows above the threshold.
pub fn standard_width_ev(above_threshold_ev: f64) -> f64 {
    (0.45 + 0.2 * above_threshold_ev).clamp(0.35, 2.5)
}

impl Transitions {
    /// The calibrated and broadened spectrum on the edge's grid.
    ///
    /// T(E) = Σ 4 (E_k / hartree) d_k d_kᵀ g(E − E_k), with g a Gaussian of unit area and
    /// [`standard_width_ev`]; the 4 counts both spins.
    pub fn standard_spectrum(&self, edge: Edge) -> TensorSpectrum {
        let grid = edge.grid();
        let origin_ev = self.threshold_ev - Calibration::standard(edge).excitation_shift_ev;
        let mut spectrum = TensorSpectrum::zeros(grid);
        let mut line = Vec::with_capacity(grid.bins);
        for (&offset_ev, dipole) in self.offsets_ev.iter().zip(&self.dipoles_bohr) {
            let energy_ev = origin_ev + f64::from(offset_ev);
            let first_bin =
                gaussian_line(grid, energy_ev, standard_width_ev(offset_ev.into()), &mut line);
            let strength = (4.0 * energy_ev / HARTREE_EV) as f32;
            let components = spectrum.values_mut().chunks_exact_mut(grid.bins);
            for (component, (row, column)) in components.zip(COMPONENTS) {
                let weight = strength * dipole[row] * dipole[column];
                add_scaled(&mut component[first_bin..], weight, &line);
            }
        }
        spectrum
    }
}

/// Fills `line` with the part of a unit-area Gaussian that matters, and returns its first bin.
fn gaussian_line(grid: Grid, centre_ev: f64, sigma_ev: f64, line: &mut Vec<f32>) -> usize {
    let bin_above = |sigmas: f64| {
        let bin = (centre_ev + sigmas * sigma_ev - grid.start_ev) / grid.step_ev();
        (bin.ceil() as usize).min(grid.bins)
    };
    let bins = bin_above(-TAIL_SIGMAS)..bin_above(TAIL_SIGMAS);
    // On an even grid the ratio of neighbouring values is geometric, so three exponentials serve a line.
    let step = grid.step_ev() / sigma_ev;
    let first = (grid.energy_ev(bins.start) - centre_ev) / sigma_ev;
    let mut value = (-0.5 * first * first).exp() / (sigma_ev * TAU.sqrt());
    let mut ratio = (-step * (first + 0.5 * step)).exp();
    let decay = (-step * step).exp();
    line.clear();
    line.extend(bins.clone().map(|_| {
        let here = value as f32;
        value *= ratio;
        ratio *= decay;
        here
    }));
    bins.start
}
