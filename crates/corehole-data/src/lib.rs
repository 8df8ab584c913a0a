#![doc = include_str!("../README.md")]

mod castep;
mod dataset;
mod error;
mod hdf5;
mod paper;
mod qm9;
mod shard;
mod split;

pub use castep::{CoreLoss, excitation_energy_ev, import_castep};
pub use dataset::{AxesScale, Dataset, Label, Labelled, LabelledSite};
pub use error::{Error, Result};
pub use hdf5::{Hdf5Options, MolecularSpectra, import_hdf5, read_molecular_spectra};
pub use paper::{PAPER_SCALE, PAPER_SIGMA_EV};
pub use qm9::read_qm9_ids;
pub use split::{Split, UnknownSplit, random_split};
