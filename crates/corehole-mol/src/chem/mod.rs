//! Molecular graphs: SMILES, perception, scaffolds, fingerprints and 3D building.

mod aromaticity;
mod bond_orders;
mod build;
mod builder;
mod canonical;
mod ecfp;
mod error;
mod features;
mod geometry;
mod graph;
mod maccs;
mod molecule;
mod pattern;
mod perceive;
mod rings;
mod scaffold;
mod smiles;
mod stereo;
mod valence;

pub use build::{MAX_BUILT_ATOMS, add_hydrogens, build_structure};
pub use builder::{AtomSpec, MoleculeBuilder, Wedge};
pub use ecfp::ecfp4_counts;
pub use error::ChemError;
pub use features::{Features, N_ATOM_FEATURES, N_BOND_FEATURES, features};
pub use graph::Link;
pub use maccs::maccs_keys;
pub use molecule::{Atom, Bond, BondKind, Hybridisation, Molecule, Ring};
pub use scaffold::{Part, SplitError, scaffold_split};

#[cfg(test)]
mod tests;
