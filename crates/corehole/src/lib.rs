//! Polarised carbon, nitrogen and oxygen K-edge spectra and 1s binding energies, atom by atom, from a
//! molecule's structure.
//!
//! ```
//! use corehole::spectra::Direction;
//! use corehole::{Model, Request};
//!
//! let request = Request { directions: vec![Direction::Z], ..Request::default() };
//! let pyridine = Model::embedded().predict_smiles("c1ccncc1", &request)?;
//! for edge in &pyridine.edges {
//!     let first = &corehole::peaks(edge, &[])?[0];
//!     println!("{} edge: first peak at {:.1} eV", edge.edge, first.energy_ev);
//! }
//! assert_eq!(pyridine.edges[0].n_sites(), 5);
//! # Ok::<(), corehole::Error>(())
//! ```

pub mod analysis;
#[cfg(feature = "cli")]
pub mod cli;
pub mod export;
pub mod selection;

mod atomic;
mod error;
mod model;
mod prediction;
mod properties;
mod split;
mod stream;
mod training;

pub use {
    corehole_data as data, corehole_mol as mol, corehole_nn as nn, corehole_plot as plot,
    corehole_select as select, corehole_spectra as spectra,
};

pub use atomic::AtomicFile;
pub use corehole_nn::{Device, EdgePrediction, PropertyModel, Request};
pub use error::{Error, Result};
pub use model::Model;
pub use prediction::{Prediction, UNFAMILIAR_ERROR, atom_list, peaks};
pub use properties::{embedded_property_model, read_property_table};
pub use split::{Assignment, Fractions, SplitBy, split};
pub use stream::{Shard, stream, stream_on};
pub use training::{Trained, Training};
