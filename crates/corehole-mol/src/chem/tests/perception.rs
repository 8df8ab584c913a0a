use serde_json::Value;

use super::{golden_molecules, parse};
use crate::chem::{ChemError, Hybridisation, Molecule, features};

#[test]
fn perception_equals_rdkit() {
    for row in golden_molecules() {
        for smiles in [row["smiles"], row["canonical"]] {
            let molecule = parse(smiles);
            let (atoms, bonds) = (molecule.atoms(), molecule.bonds());
            let hybridised =
                |kind| atoms.iter().filter(|atom| atom.hybridisation == Some(kind)).count();
            let counts = [
                ("rings", bonds.len() + molecule.n_components() - atoms.len()),
                ("symmetric_rings", molecule.rings().len()),
                ("aromatic_atoms", atoms.iter().filter(|atom| atom.aromatic).count()),
                ("conjugated_bonds", bonds.iter().filter(|bond| bond.conjugated).count()),
                ("sp", hybridised(Hybridisation::Sp)),
                ("sp2", hybridised(Hybridisation::Sp2)),
                ("sp3", hybridised(Hybridisation::Sp3)),
            ];
            for (column, count) in counts {
                assert_eq!(count.to_string(), row[column], "{column} of {smiles}");
            }
            assert_eq!(molecule.formula(), row["formula"], "{smiles}");
        }
    }
}

#[test]
fn boronates_and_macrocycles_follow_rdkit() {
    assert_eq!(parse("B1Oc2ccccc2O1").atoms().iter().filter(|atom| atom.aromatic).count(), 6);
    // Each of its phenylenes doubles the number of shortest paths around the large ring.
    let belt = format!("C1{}C1", "c2ccc(cc2)C".repeat(12));
    assert_eq!(parse(&belt).rings().iter().filter(|ring| ring.atoms.len() == 6).count(), 12);
}

#[test]
fn features_equal_dgl_lifesci() {
    let golden: Value =
        serde_json::from_str(include_str!("../../../tests/data/chem/features.json")).unwrap();
    for case in golden["molecules"].as_array().unwrap() {
        let smiles = case["smiles"].as_str().unwrap();
        let rows =
            |key: &str| -> Vec<Vec<f32>> { serde_json::from_value(case[key].clone()).unwrap() };
        let molecule = parse(smiles);
        let found = features(&molecule);
        assert_eq!(rows("atoms"), found.atoms, "{smiles}");
        assert_eq!(rows("bonds").len(), found.bonds.len(), "{smiles}");
        for (ends, expected) in rows("bonds").iter().zip(rows("bond_features")) {
            let bond = molecule.bond_between(ends[0] as usize, ends[1] as usize).unwrap();
            assert_eq!(expected, found.bond_features[bond], "{smiles}");
        }
    }
}

#[test]
fn features_do_not_depend_on_spelling() {
    for (plain, other) in [
        ("CCO", "[CH3][CH2][OH]"),
        ("CCO", "[H]C([H])([H])CO[H]"),
        ("c1cc[nH]c1", "C1=CC=CN1"),
        ("CC(C)O", "C[C@H](C)O"),
        ("CC=C(C)C", "C/C=C(/C)C"),
        ("C/C=C/C", "C/C([H])=C(\\[H])C"),
    ] {
        let sorted_rows = |smiles| {
            let found = features(&parse(smiles));
            let atoms = found.atoms.iter().map(|row| format!("{row:?}"));
            let mut rows: Vec<_> =
                atoms.chain(found.bond_features.iter().map(|row| format!("{row:?}"))).collect();
            rows.sort();
            rows
        };
        assert_eq!(sorted_rows(plain), sorted_rows(other), "{other}");
    }
}

#[test]
fn invalid_smiles_are_refused() {
    let more = ["", "C.", ".C", "C%1", "C=1CC#1", "C O", "*C", "[c", "C(=1)CC1", "[CH5]", "Cé"];
    for smiles in include_str!("../../../tests/data/chem/invalid.smi").lines().chain(more) {
        assert!(Molecule::from_smiles(smiles).is_err(), "{smiles}");
    }
    let message = |smiles| Molecule::from_smiles(smiles).unwrap_err().to_string();
    assert_eq!(message("CC1CC"), "invalid SMILES at character 3: this ring is never closed");
    assert_eq!(message("[H]CN(C)(C)(C)C"), "atom 3 (N) has 5 bonds, more than its valence allows");
    assert!(message("c1ccnc1").contains("cannot be kekulised"));
}

#[test]
fn deep_and_long_smiles_need_no_stack() {
    let depth = Molecule::MAX_ATOMS - 1;
    let nested = "C(".repeat(depth) + "C" + &")".repeat(depth);
    assert_eq!(parse(&nested).atoms().len(), Molecule::MAX_ATOMS);
    assert_eq!(parse(&format!("c1{}c1", "c".repeat(depth - 1))).rings().len(), 1);
    assert!(matches!(Molecule::from_smiles(&(nested + "C")), Err(ChemError::TooLarge { .. })));
}
