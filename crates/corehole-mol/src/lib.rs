#![doc = include_str!("../README.md")]

pub mod chem;
pub mod limits;

mod cell;
mod element;
mod input;
mod neighbours;
mod prepare;
mod record;
mod screen;
mod structure;
mod vector;

pub use cell::{BadCell, Cell};
pub use element::{Element, hill_formula};
pub use input::{Format, OpenError, Reader};
pub use neighbours::NeighbourList;
pub use prepare::{Options, Origin, Prepared};
pub use record::{Atoms, Content, Record, RecordError};
pub use screen::{AtomLabel, Refusal};
pub use structure::{BOHR_ANGSTROM, Structure};
