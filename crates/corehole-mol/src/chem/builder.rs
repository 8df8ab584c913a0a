//! Connection tables, as files give them.

use super::graph::Adjacency;
use super::molecule::Site;
use super::stereo::{IMPLICIT, Stereo};
use super::{Atom, Bond, BondKind, ChemError, Molecule, perceive};
use crate::Element;

/// The most bonds that one atom may have.
const MAX_NEIGHBOURS: usize = 16;

/// An atom of a connection table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AtomSpec {
    /// The element.
    pub element: Element,
    /// The formal charge.
    pub charge: i8,
    /// The mass number, or 0 for the natural mixture.
    pub isotope: u16,
    /// Unpaired electrons, each of which takes the place of an implied hydrogen.
    pub radical_electrons: u8,
    /// Hydrogens besides those listed as atoms. `None` fills the usual valence.
    pub hydrogens: Option<u8>,
}

impl AtomSpec {
    /// A neutral atom with as many hydrogens as its valence asks for.
    pub fn new(element: Element) -> Self {
        Self { element, charge: 0, isotope: 0, radical_electrons: 0, hydrogens: None }
    }
}

/// How a bond is drawn. The narrow end of a wedge is the bond's first atom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wedge {
    /// Towards the viewer.
    Up,
    /// Away from the viewer.
    Down,
    /// A wavy single bond or a crossed double bond: the stereochemistry is unknown.
    Either,
}

/// Collects atoms and bonds, and turns them into a [`Molecule`] with the same order of atoms.
#[derive(Debug, Clone, Default)]
pub struct MoleculeBuilder {
    pub(super) atoms: Vec<AtomSpec>,
    pub(super) bonds: Vec<Bond>,
    pub(super) wedges: Vec<(usize, Wedge)>,
    /// For each atom, whether SMILES wrote it in lower case. Empty for other input.
    pub(super) lower_case: Vec<bool>,
    pub(super) stereo: Stereo,
}

impl MoleculeBuilder {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an atom and returns its index.
    pub fn add_atom(&mut self, atom: AtomSpec) -> usize {
        self.atoms.push(atom);
        self.atoms.len() - 1
    }

    /// Adds a bond between two atom indices, which are checked when the molecule is built.
    pub fn add_bond(&mut self, first: usize, second: usize, kind: BondKind, wedge: Option<Wedge>) {
        self.wedges.extend(wedge.map(|wedge| (self.bonds.len(), wedge)));
        self.bonds.push(Bond::new([first, second], kind));
    }

    /// Checks the table and perceives the molecule.
    ///
    /// # Errors
    /// Impossible bonds or valences, aromatic bonds with no Kekulé form, or more than
    /// [`Molecule::MAX_ATOMS`] atoms.
    pub fn build(self) -> Result<Molecule, ChemError> {
        let adjacency = self.checked_adjacency()?;
        self.finish(adjacency)
    }

    /// As [`build`](Self::build), with stereochemistry read from a position for each atom, in any
    /// unit. If every z is the same, they are a drawing and its wedges give the stereocentres.
    ///
    /// # Errors
    /// As for `build`, and positions that are missing or not finite.
    pub fn build_with_positions(mut self, positions: &[[f64; 3]]) -> Result<Molecule, ChemError> {
        let adjacency = self.checked_adjacency()?;
        check_positions(positions, self.atoms.len())?;
        self.stereo = Stereo::from_positions(&self, &adjacency, positions);
        self.finish(adjacency)
    }

    fn checked_adjacency(&self) -> Result<Adjacency, ChemError> {
        let n_atoms = self.atoms.len();
        if n_atoms == 0 {
            return Err(ChemError::Empty);
        }
        check_size(n_atoms)?;
        let fault = |[first, second]: [usize; 2], problem| {
            let (first, second) = (first.saturating_add(1), second.saturating_add(1));
            Err(ChemError::Bond { first, second, problem })
        };
        for bond in &self.bonds {
            if bond.atoms.iter().any(|&atom| atom >= n_atoms) {
                return fault(bond.atoms, "names an atom that does not exist");
            }
            if bond.atoms[0] == bond.atoms[1] {
                return fault(bond.atoms, "joins an atom to itself");
            }
        }
        let adjacency = Adjacency::new(n_atoms, self.bonds.iter().map(|bond| bond.atoms));
        for atom in 0..n_atoms {
            let links = adjacency.of(atom);
            if links.len() + usize::from(self.atoms[atom].hydrogens.unwrap_or(0)) > MAX_NEIGHBOURS {
                return Err(ChemError::TooLarge {
                    limit: MAX_NEIGHBOURS,
                    what: "bonds on an atom",
                });
            }
            for (place, link) in links.iter().enumerate() {
                if links[..place].iter().any(|earlier| earlier.atom == link.atom) {
                    return fault([atom, link.atom], "is given twice");
                }
            }
        }
        Ok(adjacency)
    }

    /// Folds ordinary hydrogens into counts, and hands over to perception.
    fn finish(mut self, mut adjacency: Adjacency) -> Result<Molecule, ChemError> {
        let n_listed = self.atoms.len();
        let mut index = vec![IMPLICIT; n_listed];
        let mut atoms = Vec::with_capacity(n_listed);
        let mut open = Vec::with_capacity(n_listed);
        for (listed, spec) in self.atoms.iter().enumerate() {
            if self.is_foldable(listed, &adjacency) {
                continue;
            }
            index[listed] = atoms.len();
            open.push(spec.hydrogens.is_none());
            atoms.push(Atom {
                element: spec.element,
                charge: spec.charge,
                isotope: spec.isotope,
                hydrogens: spec.hydrogens.unwrap_or(0),
                radical_electrons: spec.radical_electrons,
                aromatic: self.lower_case.get(listed) == Some(&true),
                smallest_ring: 0,
                hybridisation: None,
            });
        }
        let site = |listed: usize| match index[listed] {
            IMPLICIT => {
                let parent = index[adjacency.of(listed)[0].atom];
                atoms[parent].hydrogens += 1;
                Site::HydrogenOf(parent)
            }
            atom => Site::Atom(atom),
        };
        let listed = (0..n_listed).map(site).collect();
        if atoms.len() < n_listed {
            self.stereo.renumber(&index, &adjacency);
            self.bonds.retain_mut(|bond| {
                bond.atoms = bond.atoms.map(|atom| index[atom]);
                !bond.atoms.contains(&IMPLICIT)
            });
            adjacency = Adjacency::new(atoms.len(), self.bonds.iter().map(|bond| bond.atoms));
        }
        let Self { bonds, stereo, .. } = self;
        let mut molecule = Molecule { atoms, bonds, adjacency, rings: Vec::new(), stereo, listed };
        perceive::perceive(&mut molecule, &open)?;
        Ok(molecule)
    }

    fn is_foldable(&self, atom: usize, adjacency: &Adjacency) -> bool {
        let spec = self.atoms[atom];
        let &[link] = adjacency.of(atom) else { return false };
        let fixes_geometry = || {
            adjacency.of(link.atom).len() == 2
                && self.stereo.double_bonds.iter().any(|bond| bond.atoms.contains(&atom))
        };
        spec.element == Element::H
            && (spec.isotope, spec.charge, spec.hydrogens.unwrap_or(0)) == (0, 0, 0)
            && self.bonds[link.bond].kind == BondKind::Single
            && self.atoms[link.atom].element != Element::H
            && !fixes_geometry()
    }
}

pub(super) fn check_size(n_atoms: usize) -> Result<(), ChemError> {
    if n_atoms > Molecule::MAX_ATOMS {
        return Err(ChemError::TooLarge { limit: Molecule::MAX_ATOMS, what: "atoms" });
    }
    Ok(())
}

pub(super) fn check_positions(positions: &[[f64; 3]], atoms: usize) -> Result<(), ChemError> {
    let usable = positions.len() == atoms && positions.iter().flatten().all(|x| x.is_finite());
    usable.then_some(()).ok_or(ChemError::Positions { atoms })
}
