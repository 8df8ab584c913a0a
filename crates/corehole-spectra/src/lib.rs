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

mod curve;
mod direction;
mod edge;
mod error;
pub mod metrics;
mod peaks;
mod site;
mod tensor;
mod transitions;
mod xps;

pub use curve::{Curve, Window};
pub use direction::Direction;
pub use edge::{Edge, Grid};
pub use error::{Error, Result};
pub use peaks::{Peak, Polarisation, Share, assign_curve_peaks, assign_peaks};
pub use site::{Site, equivalent_sites, total_tensor};
pub use tensor::{COMPONENTS, TensorSpectrum};
pub use transitions::{Calibration, HARTREE_EV, Transitions, standard_width_ev};
pub use xps::{FWHM_PER_SIGMA, XpsLine, xps_lines, xps_spectrum};
