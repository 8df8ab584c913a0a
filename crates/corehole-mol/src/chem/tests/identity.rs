//! Canonical SMILES, scaffolds, splits and equivalent atoms.

use std::collections::HashMap;

use super::{golden_molecules, parse};
use crate::chem::{Part, SplitError, scaffold_split};

fn canonical(smiles: &str) -> String {
    parse(smiles).canonical_smiles()
}

#[test]
fn canonical_smiles_identify_the_molecules_that_rdkit_identifies() {
    let mut rdkit_of = HashMap::new();
    for row in golden_molecules() {
        let ours = canonical(row["smiles"]);
        assert_eq!(ours, canonical(row["canonical"]), "{}", row["smiles"]);
        assert_eq!(ours, canonical(&ours), "{}", row["smiles"]);
        assert_eq!(*rdkit_of.entry(ours).or_insert(row["canonical"]), row["canonical"]);
    }
}

#[test]
fn stereoisomers_differ_and_their_spellings_agree() {
    let isomers: [&[&str]; 12] = [
        &["N[C@@H](C)C(=O)O", "[C@H](N)(C)C(=O)O", "N[C@]([H])(C(=O)O)C", "[C@H]1(C)C(=O)O.N1"],
        &["N[C@H](C)C(=O)O", "N[C@TH1H](C)C(=O)O"],
        &["C[C@H]1CC[C@@H](C)CC1", "C[C@@H]1CC[C@H](C)CC1"],
        &["C[C@H]1CC[C@H](C)CC1", "C[C@@H]1CC[C@@H](C)CC1"],
        &["CC1CCC(C)CC1", "C[C@H]1CCC(C)CC1"],
        &["C[C@H](O)[C@H](O)C", "C[C@@H](O)[C@@H](O)C"],
        &["C[C@H](O)[C@@H](O)C"],
        &["F/C=C/F", "F\\C=C\\F", "C(\\F)=C/F", "C\\1=C/F.F1"],
        &["F/C=C\\F", "C(/F)=C/F", "[H]/C(F)=C(/F)[H]"],
        &["C/C=C/C=C\\C", "C/C=C\\C=C\\C"],
        &["[H]/N=C(/C)CC"],
        &["[H]/N=C(\\C)CC"],
    ];
    let mut seen = Vec::new();
    for spellings in isomers {
        let name = canonical(spellings[0]);
        assert!(!seen.contains(&name), "{name}");
        assert_eq!(canonical(&name), name);
        spellings.iter().for_each(|other| assert_eq!(canonical(other), name, "{other}"));
        seen.push(name);
    }
    assert_eq!(
        parse("C/C=C/[C@H](N)O").without_stereo().canonical_smiles(),
        canonical("CC=CC(N)O")
    );
}

#[test]
fn scaffolds_equal_rdkit_and_the_split_equals_deepchem() {
    let rows = golden_molecules();
    let keys: Vec<String> = rows.iter().map(|row| parse(row["smiles"]).scaffold()).collect();
    let (mut rdkit_of, mut ours_of) = (HashMap::new(), HashMap::new());
    for (row, key) in rows.iter().zip(&keys) {
        assert_eq!(*rdkit_of.entry(key).or_insert(row["scaffold"]), row["scaffold"]);
        assert_eq!(*ours_of.entry(row["scaffold"]).or_insert(key), key);
        let expected = Some(row["scaffold"]).filter(|key| !key.is_empty()).map(canonical);
        assert_eq!(*key, expected.unwrap_or_default(), "{}", row["smiles"]);
    }
    for (row, part) in rows.iter().zip(scaffold_split(&keys, [0.6, 0.2, 0.2]).unwrap()) {
        assert_eq!(format!("{part:?}").to_lowercase(), row["split"]);
    }
}

#[test]
fn a_split_never_gives_an_empty_training_part() {
    let error = scaffold_split(&[""; 10], [0.8, 0.1, 0.1]).unwrap_err();
    assert!(error.to_string().starts_with("10 of the 10 molecules have no ring"), "{error}");
    assert_eq!(scaffold_split(&["", ""], [1.0, 0.0, 0.0]), Ok(vec![Part::Train; 2]));
    assert!(matches!(scaffold_split(&["a"], [0.8, 0.1, f64::NAN]), Err(SplitError::Fractions(_))));
}

#[test]
fn equivalent_atoms_share_a_class() {
    let classes = |smiles| parse(smiles).equivalence_classes();
    assert_eq!(classes("[O-][N+](=O)c1ccccc1"), [0, 1, 0, 2, 3, 4, 5, 4, 3, 6, 7, 8, 7, 6]);
    assert_eq!(classes("[H]OC"), [0, 1, 2, 3, 3, 3]);
    // In cuneane every atom is a CH with three neighbours, yet they are of three kinds.
    assert_eq!(classes("C12C3C1C1C4C2C3C14")[..8].iter().max(), Some(&2));
    assert_eq!(classes("C12C3C4C1C5C2C3C45")[..8], [0; 8]);
}
