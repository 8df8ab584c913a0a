//! Three-dimensional structures from molecular graphs; `docs/chemistry.md` has the method.

mod assemble;
mod barriers;
mod embed;
mod energy;
mod field;
#[cfg(test)]
mod fit;
mod huckel;
mod judge;
mod known_lengths;
mod minimise;
mod orient;
mod rotor;
mod targets;
#[cfg(test)]
mod tests;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use self::field::Field;
use self::judge::Verdict;
use self::rotor::Placed;
use self::targets::{CONSTANTS, Surroundings};
use super::builder::check_positions;
use super::graph::Adjacency;
use super::molecule::Site;
use super::stereo::IMPLICIT;
use super::{Atom, Bond, BondKind, ChemError, Hybridisation, Molecule};
use crate::vector::Vector;
use crate::{Element, Structure};

/// The most atoms, hydrogens included, that [`build_structure`] places.
pub const MAX_BUILT_ATOMS: usize = 2_000;
const MAX_ATTEMPTS: usize = 6;
/// The RMS force, in kcal/mol/Å, of a finished structure.
const TOLERANCE: f64 = 0.02;

/// Builds a low-energy 3D structure of a molecule of H, C, N, O, F, S and Cl, with no name.
///
/// The atoms that the input listed keep their order, and the hydrogens that it implied follow.
/// Stereocentres and E/Z bonds are kept. The structure is on its principal axes, longest along x,
/// so a flat molecule lies in the xy plane; further components follow along x, 10 Å apart. The same
/// molecule and `seed` give the same structure.
///
/// # Errors
/// Another element, more than [`MAX_BUILT_ATOMS`] atoms, or no sound geometry, as when the
/// stereochemistry of a cage is impossible.
pub fn build_structure(molecule: &Molecule, seed: u64) -> Result<Structure, ChemError> {
    let full = AllAtoms::new(molecule)?;
    if full.order.len() > MAX_BUILT_ATOMS {
        let what = "atoms, which is too many to build in 3D";
        return Err(ChemError::TooLarge { limit: MAX_BUILT_ATOMS, what });
    }
    let field = Field::new(&Surroundings::new(&full.molecule), &CONSTANTS);
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    for attempt in 0..MAX_ATTEMPTS {
        let noise = 2.0 * attempt as f64;
        let Some(mut positions) = assemble::assemble(&full.molecule, &field, noise, &mut rng)
        else {
            break;
        };
        field.relax(&mut positions, &[], TOLERANCE);
        if field.judge(&positions, |_| false) != Verdict::Broken {
            orient::orient(&full.molecule, &mut positions);
            return Ok(full.structure(&positions));
        }
    }
    Err(ChemError::NoGeometry)
}

/// Adds the hydrogens that a 3D connection table only implies, after the atoms that it lists.
///
/// `positions_angstrom` has an entry for each listed atom, and those atoms stay where they are.
///
/// # Errors
/// An element other than H, C, N, O, F, S and Cl, positions that do not fit the list of atoms, or
/// no room for a hydrogen.
pub fn add_hydrogens(
    molecule: &Molecule,
    positions_angstrom: &[[f64; 3]],
) -> Result<Structure, ChemError> {
    check_positions(positions_angstrom, molecule.listed.len())?;
    let full = AllAtoms::new(molecule)?;
    let listed = &full.order[..positions_angstrom.len()];
    let mut placed = Placed::new(full.order.len());
    listed.iter().zip(positions_angstrom).for_each(|(&atom, &position)| placed.add(atom, position));
    if listed.len() < full.order.len() {
        let is_given: Vec<bool> = (0..full.order.len()).map(|atom| placed.has(atom)).collect();
        let field = Field::new(&Surroundings::new(&full.molecule), &CONSTANTS);
        assemble::place_hydrogens(&full.molecule, &field, &mut placed);
        field.relax(&mut placed.positions, listed, TOLERANCE);
        if field.judge(&placed.positions, |atom| is_given[atom]) == Verdict::Broken {
            return Err(ChemError::NoRoomForHydrogens);
        }
    }
    Ok(full.structure(&placed.positions))
}

/// A molecule with every hydrogen as an atom, after the others.
struct AllAtoms {
    molecule: Molecule,
    /// Its atoms, in the order of the structure.
    order: Vec<usize>,
}

impl AllAtoms {
    fn new(folded: &Molecule) -> Result<Self, ChemError> {
        for (index, atom) in folded.atoms.iter().enumerate() {
            if !targets::ELEMENTS.contains(&atom.element.number()) {
                return Err(ChemError::UnsupportedElement { element: atom.element });
            }
            // Sulphuranes and the like have shapes that the force field does not know.
            let is_known = match folded.coordination(index) {
                ..=2 | 6 => true,
                3 | 4 => {
                    !matches!(atom.hybridisation, Some(Hybridisation::Sp3d | Hybridisation::Sp3d2))
                }
                _ => false,
            };
            if !is_known
                || folded
                    .bonds_of(index)
                    .any(|bond| bond.kind == BondKind::Dative || bond.order > 3)
            {
                return Err(ChemError::NoGeometry);
            }
        }
        let mut molecule = folded.clone();
        let hydrogen = Atom {
            element: Element::H,
            charge: 0,
            isotope: 0,
            hydrogens: 0,
            radical_electrons: 0,
            aromatic: false,
            smallest_ring: 0,
            hybridisation: None,
        };
        let unfold = |site| match site {
            Site::Atom(atom) => atom,
            Site::HydrogenOf(parent) => {
                let atom = molecule.atoms.len();
                molecule.atoms[parent].hydrogens = 0;
                molecule.atoms.push(hydrogen);
                molecule.bonds.push(Bond::new([parent, atom], BondKind::Single));
                let centres =
                    molecule.stereo.centres.iter_mut().filter(|centre| centre.atom == parent);
                centres
                    .flat_map(|centre| &mut centre.neighbours)
                    .filter(|slot| **slot == IMPLICIT)
                    .for_each(|slot| *slot = atom);
                atom
            }
        };
        let order: Vec<usize> = folded.sites().into_iter().map(unfold).collect();
        molecule.adjacency =
            Adjacency::new(order.len(), molecule.bonds.iter().map(|bond| bond.atoms));
        Ok(Self { molecule, order })
    }

    fn structure(&self, positions: &[Vector]) -> Structure {
        Structure {
            elements: self.order.iter().map(|&atom| self.molecule.atoms[atom].element).collect(),
            positions_angstrom: self.order.iter().map(|&atom| positions[atom]).collect(),
            ..Structure::default()
        }
    }
}
