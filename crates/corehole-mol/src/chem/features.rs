//! The atom and bond features of Attentive FP, as DGL-LifeSci's canonical featurisers give them.

use super::{BondKind, Molecule, smiles, stereo};

/// The number of features of an atom.
pub const N_ATOM_FEATURES: usize = 74;
/// The number of features of a bond.
pub const N_BOND_FEATURES: usize = 12;

/// The atomic numbers of columns 0 to 42.
const ELEMENTS: [u8; 43] = [
    6, 7, 8, 16, 9, 14, 15, 17, 35, 12, 11, 20, 26, 33, 13, 53, 5, 23, 19, 81, 70, 51, 50, 47, 46,
    27, 34, 22, 30, 1, 3, 32, 29, 79, 28, 48, 49, 25, 40, 24, 78, 80, 82,
];

/// A molecule as a graph network sees it. `as_flattened` turns the rows into one slice.
#[derive(Debug, Clone, PartialEq)]
pub struct Features {
    /// For each atom: element (columns 0-42), neighbours (43-53), implicit hydrogens (54-60),
    /// charge (61), unpaired electrons (62), hybridisation (63-67), aromatic (68) and all
    /// hydrogens (69-73). A value outside a one-hot range leaves it zero.
    pub atoms: Vec<[f32; N_ATOM_FEATURES]>,
    /// The two atoms of each bond. Each bond is listed once.
    pub bonds: Vec<[u32; 2]>,
    /// For each bond: single, double, triple, aromatic (0-3), conjugated (4), in a ring (5), and
    /// stereo none, any, Z, E, cis, trans (6-11).
    pub bond_features: Vec<[f32; N_BOND_FEATURES]>,
}

/// Computes the features. They are those of the canonical SMILES, whatever the input's spelling.
///
/// A stereocentre's hydrogen does not count as implicit, so a network that was trained without
/// stereochemistry should be given [`Molecule::without_stereo`].
pub fn features(molecule: &Molecule) -> Features {
    let mut atoms = vec![[0.0; N_ATOM_FEATURES]; molecule.atoms.len()];
    for (index, (atom, row)) in molecule.atoms.iter().zip(&mut atoms).enumerate() {
        let hydrogens = usize::from(atom.hydrogens);
        let implicit = if smiles::needs_brackets(molecule, index) { 0 } else { hydrogens };
        let element = ELEMENTS.iter().position(|&number| number == molecule.number(index));
        set_one(&mut row[..43], element);
        set_one(&mut row[43..54], Some(molecule.neighbours(index).len()));
        set_one(&mut row[54..61], Some(implicit));
        row[61] = atom.charge.into();
        row[62] = atom.radical_electrons.into();
        set_one(&mut row[63..68], atom.hybridisation.map(|hybridisation| hybridisation as usize));
        row[68] = atom.aromatic.into();
        set_one(&mut row[69..], Some(hydrogens));
    }
    for centre in &molecule.stereo.centres {
        set_one(&mut atoms[centre.atom][54..61], Some(0));
    }

    let mut bond_features = vec![[0.0; N_BOND_FEATURES]; molecule.bonds.len()];
    for (bond, row) in molecule.bonds.iter().zip(&mut bond_features) {
        let kinds = [BondKind::Single, BondKind::Double, BondKind::Triple, BondKind::Aromatic];
        set_one(&mut row[..4], kinds.iter().position(|&kind| kind == bond.kind));
        row[4] = bond.conjugated.into();
        row[5] = bond.in_ring().into();
        row[6] = 1.0;
    }
    for (double_bond, is_z) in molecule.stereo.double_bonds.iter().zip(stereo::zusammen(molecule)) {
        let bond = molecule.bond_between(double_bond.atoms[1], double_bond.atoms[2]);
        if let (Some(bond), Some(is_z)) = (bond, is_z) {
            set_one(&mut bond_features[bond][6..], Some(if is_z { 2 } else { 3 }));
        }
    }
    let bonds = molecule.bonds.iter().map(|bond| bond.atoms.map(|atom| atom as u32)).collect();
    Features { atoms, bonds, bond_features }
}

fn set_one(columns: &mut [f32], place: Option<usize>) {
    columns.fill(0.0);
    if let Some(column) = place.and_then(|place| columns.get_mut(place)) {
        *column = 1.0;
    }
}
