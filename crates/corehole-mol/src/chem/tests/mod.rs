//! The goldens are RDKit's answers; `tests/data/chem/README.md` describes them.

mod fingerprints;
mod identity;
mod perception;
mod robustness;

use std::collections::HashMap;

use super::Molecule;
use crate::{Content, Reader, Record, Structure};

#[track_caller]
pub(super) fn parse(smiles: &str) -> Molecule {
    Molecule::from_smiles(smiles).unwrap_or_else(|error| panic!("{smiles}: {error}"))
}

/// Each record of an XYZ file, named from the crate's folder, with its structure.
pub(super) fn read_structures(path: impl AsRef<std::path::Path>) -> Vec<(Record, Structure)> {
    let reader = Reader::open(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    let with_structure = |record: Record| match record.content.clone() {
        Content::Atoms(atoms) => (record, atoms.structure),
        Content::Smiles(_) => panic!("not a structure"),
    };
    reader.map(Result::unwrap).map(with_structure).collect()
}

/// The rows of `molecules.csv`, by column name.
fn golden_molecules() -> Vec<HashMap<&'static str, &'static str>> {
    let mut rows =
        include_str!("../../../tests/data/chem/molecules.csv").lines().map(|line| line.split(','));
    let header = rows.next().unwrap();
    let rows: Vec<_> = rows.map(|row| header.clone().zip(row).collect()).collect();
    assert_eq!(rows.len(), 1000);
    rows
}
