#![doc = include_str!("../README.md")]

mod dataset;
mod error;
mod shard;
mod split;

pub use dataset::{AxesScale, Dataset, Label, Labelled, LabelledSite};
pub use error::{Error, Result};
pub use split::{Split, UnknownSplit, random_split};
