//! The networks of corehole, their training loop and their model files.
//!
//! A [`SpectrumModel`] is the tensor network or ISD-PaiNN; a [`PropertyModel`] is Attentive FP.
//! Work runs on the current rayon pool or, with the feature `wgpu`, on the GPU of a [`Device`].
//!
//! ```no_run
//! use corehole_data::{Dataset, Split};
//! use corehole_nn::{Monitor, Settings, SpectrumModel};
//!
//! let data = Dataset::open("data/core-hole")?;
//! let model = SpectrumModel::train(&data, &Settings::standard("tensor")?, Monitor::default())?;
//! for edge in model.evaluate(&data, Some(Split::Test))?.edges() {
//!     println!("{}: {:?}", edge.edge, edge.median_tensor_error);
//! }
//! model.save("model.safetensors".as_ref())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The GPU's unit tests share the made-up data of the integration tests.
#[cfg(all(test, feature = "wgpu"))]
extern crate self as corehole_nn;

mod archive;
mod attentive;
mod card;
mod device;
mod error;
mod formulas;
mod isd;
mod ops;
mod parameters;
mod property;
mod regression;
mod settings;
mod spectrum;
mod tensor_net;
mod train;

pub use attentive::AttentiveConfig;
pub use card::{Card, EdgeCard, Outputs, PropertiesCard, Provenance, SpectraCard, Target};
pub use device::Device;
pub use error::{Error, Result};
pub use isd::import::IsdImport;
pub use isd::{IsdConfig, Variant};
pub use ops::product_operations;
pub use property::{Domain, Properties, PropertyModel, PropertyRow, PropertyTable};
pub use settings::{Architecture, Optimiser, Polarisations, Recipe, Schedule, Settings};
pub use spectrum::{
    EdgeParts, EdgePrediction, EdgeScore, Evaluation, Request, SiteScore, SpectrumModel,
};
pub use tensor_net::TensorConfig;
pub use train::{Epoch, Monitor, Observer, Progress};
