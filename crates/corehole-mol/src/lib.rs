//! Structures, neighbour lists, molecular graphs and the files that hold them.

pub mod chem;

mod cell;
mod element;
mod neighbours;
mod structure;
mod vector;
mod xyz;

pub use cell::{BadCell, Cell};
pub use element::{Element, hill_formula};
pub use neighbours::NeighbourList;
pub use structure::Structure;
pub use xyz::read_xyz;
