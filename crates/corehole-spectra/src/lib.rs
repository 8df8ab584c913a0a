//! Polarised K-edge spectra and what spectroscopists do with them.
//!
//! A spectrum depends on the polarisation **n** only through I(E) = nᵀ T(E) n, with T symmetric.
//! [`TensorSpectrum`] holds T. Energies are in eV and intensities are oscillator strength per eV.
//!
//! ```
//! use corehole_spectra::{Direction, Edge, Transitions};
//!
//! // One π* transition, polarised along z.
//! let site = Transitions {
//!     threshold_ev: 298.0,
//!     offsets_ev: vec![-4.5],
//!     dipoles_bohr: vec![[0.0, 0.0, 0.05]],
//! };
//! let tensor = site.standard_spectrum(Edge::C);
//! assert!(tensor.polarised(Direction::Z).iter().any(|&value| value > 0.1));
//! assert!(tensor.polarised(Direction::X).iter().all(|&value| value == 0.0));
//! ```

mod broaden;
mod composition;
mod correction;
mod curve;
mod direction;
mod edge;
mod eels;
mod ensemble;
mod error;
mod export;
mod fit;
pub mod measured;
pub mod metrics;
mod normalise;
mod optical;
mod peaks;
mod regression;
mod similarity;
mod site;
mod tensor;
mod tilt;
mod transitions;
mod xps;

pub use broaden::{FWHM_PER_SIGMA, extra_fwhm_ev};
pub use composition::Composition;
pub use correction::{Correction, LineChange};
pub use curve::{Curve, Window};
pub use direction::Direction;
pub use edge::{Edge, Grid};
pub use eels::Microscope;
pub use ensemble::{Average, Ensemble, aligning_rotation, boltzmann_weights};
pub use error::{Error, Result};
pub use export::CurveTable;
pub use fit::{
    Fit, FitSettings, MAX_COMPONENTS, Mixture, MixturePart, Overlay, fit_mixture, fit_overlay,
};
pub use normalise::{detect_edge, normalise};
pub use optical::{NearEdge, OpticalConstants, attenuation_length_nm, kramers_kronig};
pub use peaks::{Peak, Polarisation, Share, assign_curve_peaks, assign_peaks};
pub use similarity::{Matcher, Similarity};
pub use site::{Site, equivalent_sites, total_tensor};
pub use tensor::{COMPONENTS, TensorSpectrum};
pub use tilt::{Resonance, Tilt, fit_tilt, magic_incidence_deg, share_edge_step};
pub use transitions::{Calibration, HARTREE_EV, Transitions, standard_width_ev};
pub use xps::{XpsLine, xps_lines, xps_spectrum};
