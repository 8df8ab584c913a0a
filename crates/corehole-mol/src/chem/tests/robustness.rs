//! Seeded mutations of real SMILES: whatever is accepted must survive everything else.

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::{golden_molecules, parse};
use crate::chem::{
    AtomSpec, BondKind, Molecule, MoleculeBuilder, build_structure, ecfp4_counts, features,
    maccs_keys,
};

#[test]
fn mutated_smiles_are_refused_or_handled() {
    let pieces: Vec<&str> =
        "C c N n O o S s F Cl ( ) [ ] 1 2 3 %10 %( = # $ : / \\ . @ @@ H + - -> * é [H] [2H] [C@H] [nH] [N+] [O-] [Fe] [S@] 99".split(' ').collect();
    let originals = golden_molecules();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut n_accepted = 0;
    for _ in 0..40_000 {
        let mut text = originals.choose(&mut rng).unwrap()["smiles"].to_owned();
        for _ in 0..rng.random_range(1..4) {
            let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
            let end = text.floor_char_boundary(start + rng.random_range(0..3));
            text.replace_range(
                start..end,
                if rng.random_bool(0.8) { pieces.choose(&mut rng).unwrap() } else { "" },
            );
        }
        let Ok(molecule) = Molecule::from_smiles(&text) else { continue };
        n_accepted += 1;
        let reread = Molecule::from_smiles(&molecule.canonical_smiles());
        assert_eq!(reread.map(|reread| reread.formula()), Ok(molecule.formula()), "{text}");
        assert_eq!(molecule.scaffold().is_empty(), molecule.rings().is_empty(), "{text}");
        assert_eq!(features(&molecule).atoms.len(), molecule.atoms().len());
        assert!(!ecfp4_counts(&molecule).is_empty());
        assert_eq!(maccs_keys(&molecule)[2] >> (165 - 128) & 1 == 1, !molecule.rings().is_empty());
        if n_accepted % 20 == 0
            && let Ok(built) = build_structure(&molecule, 0)
        {
            assert_eq!(built.elements.len(), molecule.equivalence_classes().len(), "{text}");
            assert!(
                built.positions_angstrom.as_flattened().iter().all(|x| x.is_finite()),
                "{text}"
            );
        }
    }
    assert!(n_accepted > 2_000, "{n_accepted}");
}

#[test]
fn the_order_of_atoms_changes_nothing() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let hard = include_str!("../../../tests/data/chem/hard.smi")
        .lines()
        .filter_map(|line| line.split(' ').next());
    for smiles in golden_molecules().iter().map(|row| row["smiles"]).chain(hard) {
        let molecule = parse(smiles).without_stereo();
        let mut order: Vec<usize> = (0..molecule.atoms().len()).collect();
        order.shuffle(&mut rng);
        let mut table = MoleculeBuilder::new();
        let mut index = order.clone();
        for old in order {
            let atom = molecule.atoms()[old];
            let spec = AtomSpec {
                charge: atom.charge,
                isotope: atom.isotope,
                hydrogens: Some(atom.hydrogens),
                ..AtomSpec::new(atom.element)
            };
            index[old] = table.add_atom(spec);
        }
        let mut bonds = molecule.bonds().to_vec();
        bonds.shuffle(&mut rng);
        for bond in bonds {
            let kekule = if bond.order == 2 { BondKind::Double } else { BondKind::Single };
            let kind = if bond.kind == BondKind::Aromatic { kekule } else { bond.kind };
            table.add_bond(index[bond.atoms[0]], index[bond.atoms[1]], kind, None);
        }
        let shuffled = table.build().unwrap();
        assert_eq!(shuffled.canonical_smiles(), molecule.canonical_smiles(), "{smiles}");
        assert_eq!(shuffled.scaffold(), molecule.scaffold(), "{smiles}");
        assert_eq!(ecfp4_counts(&shuffled), ecfp4_counts(&molecule), "{smiles}");
    }
}
