use super::*;
use crate::chem::geometry::{across, unit};
use crate::chem::tests::{parse, read_structures};
use crate::chem::{AtomSpec, MoleculeBuilder, Wedge};
use crate::vector::{dot, norm, sub};

#[track_caller]
fn build(smiles: &str) -> Structure {
    build_structure(&parse(smiles), 0).unwrap_or_else(|error| panic!("{smiles}: {error}"))
}

fn distance(structure: &Structure, [first, second]: [usize; 2]) -> f64 {
    norm(sub(structure.positions_angstrom[first], structure.positions_angstrom[second]))
}

fn angle_deg(structure: &Structure, atoms: [usize; 3]) -> f64 {
    let [a, apex, c] = atoms.map(|atom| structure.positions_angstrom[atom]);
    dot(unit(sub(a, apex)), unit(sub(c, apex))).clamp(-1.0, 1.0).acos().to_degrees()
}

fn dihedral_deg(structure: &Structure, atoms: [usize; 4]) -> f64 {
    let [a, b, c, d] = atoms.map(|atom| structure.positions_angstrom[atom]);
    let [first, last] = [sub(a, b), sub(d, c)].map(|arm| unit(across(arm, unit(sub(c, b)))));
    dot(first, last).clamp(-1.0, 1.0).acos().to_degrees()
}

fn rms(errors: &[f64]) -> f64 {
    (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt()
}

#[test]
fn the_gradient_matches_finite_differences() {
    let smiles = "N#C/C=C/[C@H](O)c1ccccc1C(=O)NSSC";
    let full = AllAtoms::new(&parse(smiles)).unwrap();
    let field = Field::new(&Surroundings::new(&full.molecule), &CONSTANTS);
    let mut positions = build(smiles).positions_angstrom;
    for (index, x) in positions.as_flattened_mut().iter_mut().enumerate() {
        *x += 0.2 * (index as f64).powi(2).sin();
    }
    let contacts = field.contacts(&positions, 1.0);
    let (mut gradient, mut unused) = (positions.clone(), positions.clone());
    field.energy(&contacts, &positions, &mut gradient);
    for (index, slope) in gradient.as_flattened().iter().enumerate() {
        let [after, before] = [1e-6, -1e-6].map(|step| {
            let mut moved = positions.clone();
            moved.as_flattened_mut()[index] += step;
            field.energy(&contacts, &moved, &mut unused)
        });
        assert!(((after - before) / 2e-6 - slope).abs() < 1e-4, "coordinate {index}");
    }
}

#[test]
fn bonds_and_angles_are_close_to_b3lyp() {
    let (mut lengths, mut angles) = (Vec::new(), Vec::new());
    for (record, reference) in read_structures("tests/data/chem/b3lyp.xyz") {
        let molecule = Molecule::from_structure(&reference).unwrap();
        let named = parse(record.field("smiles").unwrap()).without_stereo();
        assert_eq!(molecule.clone().without_stereo().canonical_smiles(), named.canonical_smiles());
        let built = build_structure(&molecule, 0).unwrap();
        assert_eq!(built.elements, reference.elements);
        let mut bonds = reference.bonds();
        bonds.retain(|bond| bond.iter().all(|&atom| reference.elements[atom] != Element::H));
        lengths
            .extend(bonds.iter().map(|&bond| distance(&built, bond) - distance(&reference, bond)));
        let arms: Vec<_> = bonds.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
        for &[apex, a] in &arms {
            let triples =
                arms.iter().filter(|arm| arm[0] == apex && arm[1] < a).map(|arm| [a, apex, arm[1]]);
            angles.extend(
                triples.map(|atoms| angle_deg(&built, atoms) - angle_deg(&reference, atoms)),
            );
        }
    }
    assert!(rms(&lengths) < 0.01 && rms(&angles) < 2.5, "{} Å, {}°", rms(&lengths), rms(&angles));
}

/// Perceiving a built structure afresh checks its bonds, their orders and its stereochemistry.
#[test]
fn hard_molecules_come_back_from_their_structures() {
    for line in include_str!("../../../tests/data/chem/hard.smi").lines() {
        let (smiles, name) = line.split_once(' ').unwrap();
        let asked = parse(smiles);
        let mut found = Molecule::from_structure(&build(smiles)).unwrap();
        // A structure also settles what the SMILES left open.
        found
            .stereo
            .centres
            .retain(|centre| asked.stereo.centres.iter().any(|other| other.atom == centre.atom));
        found.stereo.double_bonds.retain(|bond| {
            asked
                .stereo
                .double_bonds
                .iter()
                .any(|other| other.atoms[1..3].iter().all(|end| bond.atoms[1..3].contains(end)))
        });
        assert_eq!(found.canonical_smiles(), asked.canonical_smiles(), "{name}");
    }
}

#[test]
fn flat_molecules_lie_in_the_xy_plane() {
    for smiles in [
        "c1ccccc1",
        "O",
        "NC=O",
        "C=CC=C",
        "OC(=O)c1ccccc1",
        "c1ccccc1C#Cc1ccccc1",
        "c1ccc2cc3ccccc3cc2c1",
        "O=C1c2ccccc2C(=O)c2c(O)c(O)ccc12",
        "c1cc2cccc3c4cccc5cccc(c(c1)c23)c45",
    ] {
        let positions = build(smiles).positions_angstrom;
        assert!(positions.iter().all(|position| position[2].abs() < 0.03), "{smiles}");
    }
    let [x, y, _] = build("c1ccccc1").positions_angstrom[0];
    assert!((x - 1.395).abs() < 0.005 && y.abs() < 0.005, "benzene starts at {x}, {y}");
}

#[test]
fn conformers_are_the_known_ones() {
    for (smiles, atoms, expected_deg, tolerance_deg) in [
        ("CCCC", [0, 1, 2, 3], 180.0, 3.0),
        ("COC(C)=O", [0, 1, 2, 4], 0.0, 3.0),
        ("CNC(C)=O", [0, 1, 2, 4], 0.0, 5.0),
        ("C=CC=C", [0, 1, 2, 3], 180.0, 3.0),
        ("CSSC", [0, 1, 2, 3], 87.0, 10.0),
        ("C1CCCCC1", [0, 1, 2, 3], 55.0, 4.0),
        ("CC1CCCCC1", [0, 1, 2, 3], 180.0, 8.0),
        ("C/C=C\\C", [0, 1, 2, 3], 0.0, 5.0),
        ("O=Cc1ccccc1O", [0, 1, 2, 7], 0.0, 5.0),
        ("s1cccc1-c1sccc1", [0, 4, 5, 6], 165.0, 20.0),
        ("FC=C=CF", [0, 1, 3, 4], 90.0, 3.0),
    ] {
        let found = dihedral_deg(&build(smiles), atoms);
        assert!((found - expected_deg).abs() < tolerance_deg, "{smiles}: {found}°");
    }
    for smiles in ["c1ccccc1-c1ccccc1", "c1ccccc1N(c1ccccc1)c1ccccc1", "C1=CC=CC=CC=C1"] {
        let twist = dihedral_deg(&build(smiles), [4, 5, 6, 7]);
        assert!((30.0..60.0).contains(&twist.min(180.0 - twist)), "{smiles}: {twist}°");
    }
    // A spiro atom holds its two rings at right angles.
    let spiro = build("O1CC12CCC2");
    assert!([0, 1].iter().all(|&atom| (angle_deg(&spiro, [atom, 2, 3]) - 128.0).abs() < 7.0));
}

#[test]
fn seeds_repeat_and_components_keep_apart() {
    let molecule = parse("[H]OC1CCCCCC1.O.C");
    let built = build_structure(&molecule, 7).unwrap();
    assert_eq!(built, build_structure(&molecule, 7).unwrap());
    assert_eq!(built.elements[..3], [Element::H, Element::O, Element::C]);
    assert!(distance(&built, [2, 9]) > 10.0 && distance(&built, [9, 10]) > 10.0);
}

#[test]
fn what_cannot_be_built_is_an_error() {
    let error = |smiles: &str| build_structure(&parse(smiles), 0).unwrap_err();
    assert!(matches!(error("CBr"), ChemError::UnsupportedElement { .. }));
    assert!(matches!(error(&"C".repeat(700)), ChemError::TooLarge { .. }));
    // Norbornane with one bridgehead turned inside out.
    assert_eq!(error("F[C@]12CC[C@@](Cl)(CC1)C2").to_string(), ChemError::NoGeometry.to_string());
}

#[test]
fn added_hydrogens_return_to_their_places() {
    let mut errors = Vec::new();
    for (_, reference) in read_structures("tests/data/chem/b3lyp.xyz") {
        let mut molecule = Molecule::from_structure(&reference).unwrap();
        let n_heavy = molecule.atoms.len();
        molecule.listed.truncate(n_heavy);
        let (heavy, hydrogens) = reference.positions_angstrom.split_at(n_heavy);
        let completed = add_hydrogens(&molecule, heavy).unwrap();
        assert_eq!(completed.formula(), reference.formula());
        assert_eq!(&completed.positions_angstrom[..n_heavy], heavy);
        for (site, &added) in molecule.sites().iter().zip(&completed.positions_angstrom) {
            if matches!(site, &Site::HydrogenOf(atom) if molecule.number(atom) == 6) {
                errors.push(
                    hydrogens.iter().map(|&known| norm(sub(known, added))).fold(f64::MAX, f64::min),
                );
            }
        }
    }
    assert!(rms(&errors) < 0.12, "{} Å", rms(&errors));
}

#[test]
fn a_drawing_gives_its_wedges_and_double_bonds() {
    let drawn = |wedge| {
        let mut table = MoleculeBuilder::new();
        for element in [Element::N, Element::C, Element::O, Element::C, Element::C, Element::F] {
            table.add_atom(AtomSpec::new(element));
        }
        table.add_bond(1, 0, BondKind::Single, None);
        table.add_bond(1, 2, BondKind::Single, wedge);
        table.add_bond(1, 3, BondKind::Single, None);
        table.add_bond(3, 4, BondKind::Double, None);
        table.add_bond(4, 5, BondKind::Single, None);
        let points = [[-0.9, -0.5], [0.0, 0.0], [0.0, 1.0], [0.9, -0.5], [1.7, 0.0], [2.6, -0.5]];
        table.build_with_positions(&points.map(|[x, y]| [x, y, 0.0])).unwrap().canonical_smiles()
    };
    // With H behind, O, N and C run anticlockwise when O comes forward.
    assert_eq!(drawn(Some(Wedge::Up)), parse("[H][C@@](O)(N)/C=C/F").canonical_smiles());
    assert_eq!(drawn(Some(Wedge::Down)), parse("[H][C@](O)(N)/C=C/F").canonical_smiles());
    assert_eq!(drawn(None), parse("C(O)(N)/C=C/F").canonical_smiles());
}
