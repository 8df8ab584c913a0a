#![doc = include_str!("../README.md")]
//!
//! ```no_run
//! use corehole_experiments::{Lab, Preset, normalisation};
//!
//! let lab = Lab::new("out/quick", |message| eprintln!("{message}"));
//! let plan = normalisation::Plan::new(Preset::Quick)?;
//! print!("{}", normalisation::run(&lab, "data/qm9/properties.csv.gz".as_ref(), &plan)?);
//! # Ok::<(), corehole::Error>(())
//! ```

pub mod breakdown;
pub mod correction;
pub mod isd_painn;
pub mod learning_curve;
pub mod measured;
pub mod normalisation;
pub mod selection;
pub mod user_files;

mod lab;
mod preset;
mod report;
mod statistics;

pub use corehole::{Error, Result};
pub use lab::Lab;
pub use preset::Preset;
pub use report::{Finding, Report};
