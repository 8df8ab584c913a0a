use std::fmt::Write;

use corehole_mol::chem::Molecule;
use corehole_mol::{Origin, Prepared};

use crate::{check, distance, only, sample};

/// A V2000 record. An atom is `symbol x y z`, and a bond is `first second order wedge`.
fn molfile(dimensions: &str, atoms: &str, bonds: &str) -> String {
    let (atoms, bonds): (Vec<&str>, Vec<&str>) =
        (atoms.split(", ").collect(), bonds.split(", ").collect());
    let mut text =
        format!("\n  corehole          {dimensions}\n\n{} {} V2000\n", atoms.len(), bonds.len());
    for (symbol, position) in atoms.iter().filter_map(|atom| atom.split_once(' ')) {
        writeln!(text, "{position} {symbol}").unwrap();
    }
    text + &bonds.join("\n") + "\nM  END\n"
}

#[track_caller]
fn assert_is(prepared: &Prepared, origin: Origin, smiles: &str) {
    let found = Molecule::from_structure(&prepared.structure).unwrap().canonical_smiles();
    assert_eq!(
        (prepared.origin, found),
        (origin, Molecule::from_smiles(smiles).unwrap().canonical_smiles())
    );
}

#[test]
fn smiles_are_built_unless_they_cannot_be_treated() {
    check(
        "C[N+](=O)[O-]\nCC(=O)[O-]\n[NH4+].[Cl-]\n[CH3]\nCBr\nO=O\nC1CC\nCO.O\n",
        &[
            "CH3NO2",
            "!charge -1",
            "!charge +1",
            "!multiplicity 2",
            "!element Br",
            "!multiplicity 3",
            "!invalid SMILES",
            "CH6O2",
        ],
    );
}

#[test]
fn drawings_keep_their_double_bonds_and_wedges() {
    for dimensions in ["2D", "3D", ""] {
        let butene = |y| {
            molfile(
                dimensions,
                &format!("C -0.75 1.3 0, C 0 0 0, C 1.5 0 0, C 2.25 {y} 0"),
                "1 2 1, 2 3 2, 3 4 1",
            )
        };
        assert_is(&only(butene(1.3)), Origin::Built, r"C/C=C\C");
        assert_is(&only(butene(-1.3)), Origin::Built, "C/C=C/C");
    }
    let on_its_side =
        molfile("3D", "C 0 -0.75 1.3, C 0 0 0, C 0 1.5 0, C 0 2.25 1.3", "1 2 1, 2 3 2, 3 4 1");
    assert_is(&only(on_its_side), Origin::Built, r"C/C=C\C");
    // Cl, F and C run anticlockwise, with the hydrogen on the far side from the wedge: S, then R.
    let centre = |wedge| {
        molfile(
            "2D",
            "C 0 0 0, Cl 0 1 0, F -0.87 -0.5 0, C 0.87 -0.5 0",
            &format!("1 2 1 {wedge}, 1 3 1, 1 4 1"),
        )
    };
    assert_is(&only(centre(1)), Origin::Built, "[C@H](Cl)(C)F");
    assert_is(&only(centre(6)), Origin::Built, "[C@@H](Cl)(C)F");
}

#[test]
fn a_flat_molecule_keeps_its_coordinates_unless_it_is_called_a_drawing() {
    let formaldehyde = |dimensions| {
        molfile(
            dimensions,
            "C 0 0 0, O 0 1.21 0, H 0.94 -0.59 0, H -0.94 -0.59 0",
            "1 2 2, 1 3 1, 1 4 1",
        )
    };
    assert_eq!(
        ["3D", "", "2D"].map(|flag| only(formaldehyde(flag)).origin),
        [Origin::Given, Origin::Given, Origin::Built]
    );
}

#[test]
fn hydrogens_are_added_in_the_frame_of_the_heavy_atoms() {
    let mol2 = "@<TRIPOS>MOLECULE\nx\n3 2\nSMALL\n@<TRIPOS>ATOM\n1 CA -0.729 -0.128 -0.037 C.2\n2 CB 0.544 0.259 0.032 C.2\n\
                3 CL 1.848 -0.849 0.069 Cl\n@<TRIPOS>BOND\n1 1 2 2\n2 2 3 1\n";
    let sdf = molfile(
        "3D",
        "C -0.729 -0.128 -0.037, C 0.544 0.259 0.032, Cl 1.848 -0.849 0.069",
        "1 2 2, 2 3 1",
    );
    let whole = only(sample("xyz")).structure.positions_angstrom;
    for text in [mol2, &sdf] {
        let prepared = only(text);
        assert_is(&prepared, Origin::HydrogensAdded, "C=CCl");
        let positions = &prepared.structure.positions_angstrom;
        assert_eq!(positions[..3], whole[..3]);
        assert!(
            whole.iter().all(|&atom| positions.iter().any(|&found| distance(atom, found) < 0.15))
        );
    }
}

#[test]
fn one_gap_among_listed_hydrogens_is_not_filled() {
    let methoxy = "C 0 0 0, O 0 0 1.38, H 1.03 0 -0.36, H -0.51 0.89 -0.36, H -0.51 -0.89 -0.36";
    check(molfile("3D", methoxy, "1 2 1, 1 3 1, 1 4 1, 1 5 1"), &["!an ion or a radical"]);
}

#[test]
fn mol2_atom_types_stand_in_for_charges() {
    let mol2 = |centre, oxygen, order| {
        format!(
            "@<TRIPOS>MOLECULE\nx\n4 3\n@<TRIPOS>ATOM\n1 C 0 0 -1.49 C.3\n2 X 0 0 0 {centre}\n3 O 1.09 0 0.57 {oxygen}\n\
             4 O -1.09 0 0.57 {oxygen}\n@<TRIPOS>BOND\n1 1 2 1\n2 2 3 {order}\n3 2 4 {order}\n"
        )
    };
    check(mol2("N.pl3", "O.2", "ar"), &["CH3NO2"]);
    check(mol2("N.pl3", "O.2", "2"), &["CH3NO2"]);
    check(mol2("C.2", "O.co2", "ar"), &["!charge -1"]);
}
