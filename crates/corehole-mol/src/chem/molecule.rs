//! The perceived molecular graph.

use std::fmt::Write;

use super::graph::{Adjacency, Link};
use super::stereo::Stereo;
use crate::{Element, hill_formula};

/// A molecular graph with its rings, aromaticity, conjugation, hybridisation and stereochemistry.
///
/// Ordinary hydrogens are counts on their atoms. Isotopic hydrogens, those bonded to no heavy atom
/// and those that alone fix an imine's geometry stay atoms. Atoms keep the order of the input.
#[derive(Debug, Clone)]
pub struct Molecule {
    pub(super) atoms: Vec<Atom>,
    pub(super) bonds: Vec<Bond>,
    pub(super) adjacency: Adjacency,
    pub(super) rings: Vec<Ring>,
    pub(super) stereo: Stereo,
    /// What became of each atom that the input listed.
    pub(super) listed: Vec<Site>,
}

/// An atom of a [`Molecule`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Atom {
    /// The element.
    pub element: Element,
    /// The formal charge.
    pub charge: i8,
    /// The mass number, or 0 for the natural mixture.
    pub isotope: u16,
    /// Bonded hydrogens that are not atoms of the graph.
    pub hydrogens: u8,
    /// Unpaired electrons.
    pub radical_electrons: u8,
    /// Whether it is in an aromatic ring, by RDKit's rules.
    pub aromatic: bool,
    /// The size of its smallest ring, or 0 outside rings.
    pub smallest_ring: u16,
    /// The hybridisation, by RDKit's rules.
    pub hybridisation: Option<Hybridisation>,
}

/// A bond of a [`Molecule`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bond {
    /// Its two atoms. A dative bond points from the first to the second.
    pub atoms: [usize; 2],
    /// Its type.
    pub kind: BondKind,
    /// Its order in one Kekulé form.
    pub order: u8,
    /// Whether it is conjugated, by RDKit's rules.
    pub conjugated: bool,
    /// The size of its smallest ring, or 0 outside rings.
    pub smallest_ring: u16,
}

/// The type of a bond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BondKind {
    /// `-`
    Single,
    /// `=`
    Double,
    /// `#`
    Triple,
    /// `:`
    Aromatic,
    /// `$`
    Quadruple,
    /// `->`, which takes up none of the first atom's valence.
    Dative,
}

/// The hybridisation of an atom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hybridisation {
    /// Two electron pairs.
    Sp,
    /// Three.
    Sp2,
    /// Four.
    Sp3,
    /// Five.
    Sp3d,
    /// Six.
    Sp3d2,
}

/// A ring, in the order of a walk around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ring {
    /// Its atoms.
    pub atoms: Vec<usize>,
    /// Its bonds; each joins the atom at the same place to the next.
    pub bonds: Vec<usize>,
}

/// What an atom of an input file or a 3D structure is in the graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Atom(usize),
    HydrogenOf(usize),
}

impl Molecule {
    /// The most atoms that a SMILES string or a connection table may list.
    pub const MAX_ATOMS: usize = 10_000;

    /// The atoms.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// The bonds.
    pub fn bonds(&self) -> &[Bond] {
        &self.bonds
    }

    /// The neighbours of an atom.
    pub fn neighbours(&self, atom: usize) -> &[Link] {
        self.adjacency.of(atom)
    }

    /// Every ring that is not a sum of smaller ones: six for cubane, as in RDKit.
    pub fn rings(&self) -> &[Ring] {
        &self.rings
    }

    /// The number of separate molecules or ions.
    pub fn n_components(&self) -> usize {
        self.adjacency.pieces(|_| true).1
    }

    /// The sum of the formal charges.
    pub fn net_charge(&self) -> i32 {
        self.atoms.iter().map(|atom| i32::from(atom.charge)).sum()
    }

    /// The net charge of each component, in the order of their first atoms. A salt has charged
    /// components although its net charge is zero.
    pub fn component_charges(&self) -> Vec<i32> {
        let (component, count) = self.adjacency.pieces(|_| true);
        let mut charges = vec![0; count];
        for (atom, component) in self.atoms.iter().zip(component) {
            charges[component] += i32::from(atom.charge);
        }
        charges
    }

    /// The number of unpaired electrons.
    pub fn radical_electrons(&self) -> usize {
        self.atoms.iter().map(|atom| usize::from(atom.radical_electrons)).sum()
    }

    /// The number of hydrogens that the input implied but did not list as atoms.
    pub fn n_unlisted_hydrogens(&self) -> usize {
        let hydrogens: usize = self.atoms.iter().map(|atom| usize::from(atom.hydrogens)).sum();
        self.atoms.len() + hydrogens - self.listed.len()
    }

    /// The formula in Hill order, with the net charge last, such as `C2H3O2-`.
    pub fn formula(&self) -> String {
        let with_hydrogens = self.atoms.iter().flat_map(|atom| {
            std::iter::repeat_n(Element::H, atom.hydrogens.into()).chain([atom.element])
        });
        let mut formula = hill_formula(with_hydrogens);
        push_charge(&mut formula, self.net_charge());
        formula
    }

    /// The same molecule with no stereocentres and no E/Z bonds.
    #[must_use]
    pub fn without_stereo(self) -> Self {
        Self { stereo: Stereo::default(), ..self }
    }

    /// The atoms of the 3D structure: those listed, then the hydrogens that the input implied.
    pub(super) fn sites(&self) -> Vec<Site> {
        let mut unlisted: Vec<u8> = self.atoms.iter().map(|atom| atom.hydrogens).collect();
        for site in &self.listed {
            if let &Site::HydrogenOf(atom) = site {
                unlisted[atom] -= 1;
            }
        }
        let added = unlisted
            .into_iter()
            .enumerate()
            .flat_map(|(atom, count)| std::iter::repeat_n(Site::HydrogenOf(atom), count.into()));
        self.listed.iter().copied().chain(added).collect()
    }

    /// The atomic number of an atom.
    pub(super) fn number(&self, atom: usize) -> u8 {
        self.atoms[atom].element.number()
    }

    /// The bonds of an atom.
    pub(super) fn bonds_of(&self, atom: usize) -> impl Iterator<Item = &Bond> + Clone {
        self.neighbours(atom).iter().map(|link| &self.bonds[link.bond])
    }

    /// The index of the bond between two atoms.
    pub(super) fn bond_between(&self, first: usize, second: usize) -> Option<usize> {
        self.neighbours(first).iter().find(|link| link.atom == second).map(|link| link.bond)
    }

    /// Neighbours plus hydrogens.
    pub(super) fn coordination(&self, atom: usize) -> i32 {
        self.neighbours(atom).len() as i32 + i32::from(self.atoms[atom].hydrogens)
    }

    /// The coordination, less the dative bonds that the atom gives.
    pub(super) fn sigma_bonds(&self, atom: usize) -> i32 {
        self.coordination(atom)
            - self.bonds_of(atom).filter(|bond| bond.is_given_by(atom)).count() as i32
    }

    /// Kekulé bond orders plus hydrogens.
    pub(super) fn valence(&self, atom: usize) -> i32 {
        let counted = self.bonds_of(atom).filter(|bond| !bond.is_given_by(atom));
        counted.map(|bond| i32::from(bond.order)).sum::<i32>()
            + i32::from(self.atoms[atom].hydrogens)
    }
}

impl Atom {
    /// Whether the atom lies on a ring.
    pub fn in_ring(&self) -> bool {
        self.smallest_ring > 0
    }
}

impl Bond {
    /// Whether the bond lies on a ring.
    pub fn in_ring(&self) -> bool {
        self.smallest_ring > 0
    }

    pub(super) fn new(atoms: [usize; 2], kind: BondKind) -> Self {
        let order = match kind {
            BondKind::Single | BondKind::Aromatic | BondKind::Dative => 1,
            BondKind::Double => 2,
            BondKind::Triple => 3,
            BondKind::Quadruple => 4,
        };
        Self { atoms, kind, order, conjugated: false, smallest_ring: 0 }
    }

    pub(super) fn set_kind(&mut self, kind: BondKind) {
        *self = Self { smallest_ring: self.smallest_ring, ..Self::new(self.atoms, kind) };
    }

    fn is_given_by(&self, atom: usize) -> bool {
        self.kind == BondKind::Dative && self.atoms[0] == atom
    }
}

/// Appends a count, unless it is 1.
pub(super) fn push_count(text: &mut String, count: usize) {
    if count > 1 {
        // Writing to a string cannot fail.
        let _ = write!(text, "{count}");
    }
}

/// Appends a charge as `+`, `-2` and so on.
pub(super) fn push_charge(text: &mut String, charge: i32) {
    if charge != 0 {
        text.push(if charge > 0 { '+' } else { '-' });
        push_count(text, charge.unsigned_abs() as usize);
    }
}
