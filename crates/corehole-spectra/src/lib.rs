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

mod direction;
mod edge;
mod error;
mod tensor;
mod transitions;

pub use direction::Direction;
pub use edge::{Edge, Grid};
pub use error::{Error, Result};
pub use tensor::{COMPONENTS, TensorSpectrum};
pub use transitions::{Calibration, HARTREE_EV, Transitions, standard_width_ev};
