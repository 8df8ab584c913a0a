//! Energy-loss spectra with real apertures, in the relativistic dipole approximation.
//!
//! After Jouffrey, Schattschneider and Hébert, Ultramicroscopy 102, 61 (2004).

use std::f64::consts::PI;

use serde::Serialize;

use crate::{Curve, Direction, Result, TensorSpectrum, error::require};

const ELECTRON_REST_EV: f64 = 510_998.95;
/// The dipole form needs small angles.
const WIDEST_MRAD: f64 = 200.0;
/// Steps across the ring in which the two discs overlap in part.
const RING_STEPS: u32 = 400;

/// A beam energy and two apertures.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Microscope {
    beam_kv: f64,
    convergence_mrad: f64,
    collection_mrad: f64,
}

impl Microscope {
    /// The angles are semi-angles. A convergence of 0 is a parallel beam.
    pub fn new(beam_kv: f64, convergence_mrad: f64, collection_mrad: f64) -> Result<Microscope> {
        require!(
            (1.0..=3000.0).contains(&beam_kv),
            "the beam must have 1 to 3000 kV, not {beam_kv}"
        );
        require!(
            (0.0..=WIDEST_MRAD).contains(&convergence_mrad)
                && (1e-3..=WIDEST_MRAD).contains(&collection_mrad),
            "the convergence must be 0 to {WIDEST_MRAD} mrad and the collection 0.001 to {WIDEST_MRAD} \
             mrad, not {convergence_mrad} and {collection_mrad}"
        );
        Ok(Microscope { beam_kv, convergence_mrad, collection_mrad })
    }

    /// The accelerating voltage.
    pub fn beam_kv(&self) -> f64 {
        self.beam_kv
    }

    /// The convergence semi-angle.
    pub fn convergence_mrad(&self) -> f64 {
        self.convergence_mrad
    }

    /// The collection semi-angle.
    pub fn collection_mrad(&self) -> f64 {
        self.collection_mrad
    }

    /// θE = E / (γ m v²).
    pub fn characteristic_angle_mrad(&self, loss_ev: f64) -> f64 {
        let gamma = self.gamma();
        1e3 * loss_ev / (ELECTRON_REST_EV * (gamma - 1.0 / gamma))
    }

    /// The fraction w of the signal whose momentum transfer is along the beam.
    ///
    /// The cross-sections within each scattering angle have closed forms. Each ring of them is weighted
    /// by the overlap of the two apertures' discs.
    pub fn parallel_weight(&self, loss_ev: f64) -> f64 {
        let gamma = self.gamma();
        let unit_mrad = self.characteristic_angle_mrad(loss_ev) / gamma;
        let within = |angle_mrad: f64| {
            let x = (angle_mrad / unit_mrad).powi(2);
            (x / (gamma * gamma * (1.0 + x)), x.ln_1p() - x / (1.0 + x))
        };
        let small = self.convergence_mrad.min(self.collection_mrad);
        let large = self.convergence_mrad.max(self.collection_mrad);
        // Steps are finest at the ring's rims, where the overlap and the cross-section bend.
        let radius = |step: f64| large - small * (PI * step / f64::from(RING_STEPS)).cos();
        let mut inner = within(large - small);
        let (mut parallel, mut perpendicular) = inner;
        for step in (1..=RING_STEPS).filter(|_| small > 1e-6 * large).map(f64::from) {
            let outer = within(radius(step));
            let overlap = overlap_fraction(small, large, radius(step - 0.5));
            parallel += overlap * (outer.0 - inner.0);
            perpendicular += overlap * (outer.1 - inner.1);
            inner = outer;
        }
        parallel / (parallel + perpendicular)
    }

    /// The collection semi-angle at which orientation drops out (w = 1/3). A beam that converges more
    /// widely than that by itself has none.
    pub fn magic_angle_mrad(&self, loss_ev: f64) -> Option<f64> {
        let is_below = |collection_mrad| {
            Microscope { collection_mrad, ..*self }.parallel_weight(loss_ev) > 1.0 / 3.0
        };
        let (mut low, mut high) = (1e-3, WIDEST_MRAD);
        if !is_below(low) || is_below(high) {
            return None;
        }
        for _ in 0..40 {
            let middle = (low + high) / 2.0;
            *(if is_below(middle) { &mut low } else { &mut high }) = middle;
        }
        Some(low)
    }

    /// I = w nᵀ T n + (1 − w)(tr T − nᵀ T n) / 2 for a beam along n, with w taken at each energy.
    pub fn spectrum(&self, tensor: &TensorSpectrum, beam: Direction) -> Result<Curve> {
        let (along, across) = tensor.uniaxial(beam)?;
        Ok(along.map(|loss_ev, along| {
            let weight = self.parallel_weight(loss_ev);
            weight * along + (1.0 - weight) * across.at(loss_ev)
        }))
    }

    fn gamma(&self) -> f64 {
        1.0 + 1e3 * self.beam_kv / ELECTRON_REST_EV
    }
}

/// The part of the small disc that the large one covers, when their rims cross.
fn overlap_fraction(small: f64, large: f64, distance: f64) -> f64 {
    let segment = |radius: f64, other: f64| {
        let cosine =
            (distance.powi(2) + radius.powi(2) - other.powi(2)) / (2.0 * distance * radius);
        let half_angle = cosine.clamp(-1.0, 1.0).acos();
        radius.powi(2) * (half_angle - (2.0 * half_angle).sin() / 2.0)
    };
    (segment(small, large) + segment(large, small)) / (PI * small.powi(2))
}
