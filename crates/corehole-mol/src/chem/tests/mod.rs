//! The goldens are RDKit's answers; `tests/data/chem/README.md` describes them.

mod fingerprints;
mod identity;
mod perception;

use std::collections::HashMap;

use super::Molecule;

#[track_caller]
fn parse(smiles: &str) -> Molecule {
    Molecule::from_smiles(smiles).unwrap_or_else(|error| panic!("{smiles}: {error}"))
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
