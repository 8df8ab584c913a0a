//! Molecular graphs: SMILES, perception, scaffolds, fingerprints and 3D building.

mod aromaticity;
mod builder;
mod canonical;
mod error;
mod features;
mod geometry;
mod graph;
mod molecule;
mod perceive;
mod rings;
mod smiles;
mod stereo;
mod valence;

pub use builder::{AtomSpec, MoleculeBuilder, Wedge};
pub use error::ChemError;
pub use features::{Features, N_ATOM_FEATURES, N_BOND_FEATURES, features};
pub use graph::Link;
pub use molecule::{Atom, Bond, BondKind, Hybridisation, Molecule, Ring};

#[cfg(test)]
mod tests;
