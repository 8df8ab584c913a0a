//! Bond orders and formal charges from a structure that has all its hydrogens.
//!
//! Each unused valence is a node, and each π bond pairs two nodes on bonded atoms, so the best
//! Lewis structure is a maximum matching. Where that leaves nodes over, atoms may take a higher
//! valence or a charge.

use super::builder::{check_positions, check_size};
use super::graph::{Adjacency, maximum_matching};
use super::{AtomSpec, BondKind, ChemError, Molecule, MoleculeBuilder, valence};
use crate::Structure;
use crate::vector::{norm, sub};

/// A bond that is not this much shorter than its covalent radii is single if there is a choice.
const MULTIPLE_BOND_SHORTENING_ANGSTROM: f64 = 0.075;
/// A contact this much longer than its covalent radii is no bond if an atom has too many.
const DOUBTFUL_STRETCH_ANGSTROM: f64 = 0.1;

impl Molecule {
    /// Perceives bonds, their orders and stereochemistry in a structure with all its hydrogens.
    ///
    /// The whole is taken to be neutral where its bonds allow that. Valences that cannot be paired
    /// become unpaired electrons, and metals become unbonded ions.
    ///
    /// # Errors
    /// An atom with too many neighbours, or more than [`Molecule::MAX_ATOMS`] atoms.
    pub fn from_structure(structure: &Structure) -> Result<Self, ChemError> {
        let (elements, positions) = (&structure.elements, &structure.positions_angstrom);
        check_size(elements.len())?;
        check_positions(positions, elements.len())?;
        let mut lewis = Lewis::new(structure);
        lewis.pair_valences();
        let mut table = MoleculeBuilder::new();
        for (&element, &charge) in elements.iter().zip(&lewis.charges) {
            table.add_atom(AtomSpec { charge, hydrogens: Some(0), ..AtomSpec::new(element) });
        }
        for (&([first, second], _), &pi_bonds) in lewis.bonds.iter().zip(&lewis.pi_bonds) {
            let kind = [BondKind::Single, BondKind::Double, BondKind::Triple][pi_bonds.min(2)];
            table.add_bond(first, second, kind, None);
        }
        // In a cell, a bonded neighbour's position may be that of another image.
        if structure.cell.is_some() { table.build() } else { table.build_with_positions(positions) }
    }
}

struct Lewis {
    numbers: Vec<u8>,
    /// Each bond, with how much longer it is than its covalent radii.
    bonds: Vec<([usize; 2], f64)>,
    adjacency: Adjacency,
    charges: Vec<i8>,
    /// Each atom's valences beyond its single bonds.
    free: Vec<usize>,
    pi_bonds: Vec<usize>,
    forced_single: Vec<bool>,
}

impl Lewis {
    fn new(structure: &Structure) -> Self {
        let numbers: Vec<u8> = structure.elements.iter().map(|element| element.number()).collect();
        let bonds = covalent_bonds(structure, &numbers);
        let adjacency = Adjacency::new(numbers.len(), bonds.iter().map(|bond| bond.0));
        let start = |(atom, &number): (usize, &u8)| {
            let degree = adjacency.of(atom).len() as i32;
            let lowest = valence::usual(number).first().copied().unwrap_or(0);
            match (number, degree) {
                _ if valence::is_metal(number) => (lowest as i8, 0),
                (7, 4) | (8, 3) => (1, 0),
                (5, 4) | (15, 6) => (-1, 0),
                _ => (0, (valence::filled(number, 0, degree).unwrap_or(degree) - degree) as usize),
            }
        };
        let (charges, free) = numbers.iter().enumerate().map(start).unzip();
        let (pi_bonds, forced_single) = (vec![0; bonds.len()], vec![false; bonds.len()]);
        Self { numbers, bonds, adjacency, charges, free, pi_bonds, forced_single }
    }

    fn pair_valences(&mut self) {
        let n_atoms = self.numbers.len();
        let mut unpaired = self.free.iter().sum::<usize>() - 2 * self.rematch(0..n_atoms);
        // Sulphones and the like.
        for atom in 0..n_atoms {
            while unpaired >= 2 && self.can_expand(atom) && self.try_change(atom, 2, 2) {
                unpaired -= 2;
            }
        }
        // Sulphonium and phosphonium ions.
        for atom in 0..n_atoms {
            let onium =
                matches!((self.numbers[atom], self.adjacency.of(atom).len()), (16, 3) | (15, 4));
            if onium && self.is_unsatisfied(atom) && self.try_change(atom, -1, 0) {
                self.charges[atom] = 1;
                unpaired -= 1;
            }
        }
        // Nitro groups and the like: a lone pair becomes a π bond, if an anion can balance it.
        let mut charge: isize = self.charges.iter().map(|&charge| isize::from(charge)).sum();
        for atom in self.donors() {
            if unpaired as isize - charge >= 2 && self.try_change(atom, 1, 1) {
                self.charges[atom] = 1;
                (unpaired, charge) = (unpaired - 1, charge + 1);
            }
        }
        for atom in self.acceptors() {
            if charge > 0 && unpaired > 0 && self.try_change(atom, -1, 0) {
                self.charges[atom] -= 1;
                (unpaired, charge) = (unpaired - 1, charge - 1);
            }
        }
        // Where Kekulé forms are different molecules, as in cyclooctatetraenes, lengths decide.
        for bond in 0..self.bonds.len() {
            let ([atom, _], stretch) = self.bonds[bond];
            if stretch > -MULTIPLE_BOND_SHORTENING_ANGSTROM {
                self.forced_single[bond] = true;
                if self.pi_bonds[bond] > 0 && !self.try_change(atom, 0, 0) {
                    self.forced_single[bond] = false;
                }
            }
        }
    }

    fn can_expand(&self, atom: usize) -> bool {
        let used = self.adjacency.of(atom).len() + self.free[atom];
        let number = self.numbers[atom];
        let oxo = |link: &super::Link| self.numbers[link.atom] != 6;
        // Chlorine expands in its oxo-acids, which perception then writes with charges.
        let highest =
            if number == 17 { 7 } else { valence::usual(number).last().copied().unwrap_or(0) };
        !valence::is_metal(number)
            && used + 2 <= highest as usize
            && self.adjacency.of(atom).len() > 1
            && self.adjacency.of(atom).iter().any(oxo)
    }

    fn is_unsatisfied(&self, atom: usize) -> bool {
        self.adjacency.of(atom).iter().map(|link| self.pi_bonds[link.bond]).sum::<usize>()
            < self.free[atom]
    }

    /// Atoms that could be cations, the likeliest first: N before O and S, then by shortest bond.
    fn donors(&self) -> Vec<usize> {
        let mut donors: Vec<_> = (0..self.numbers.len())
            .filter(|&atom| matches!(self.numbers[atom], 7 | 8 | 16) && self.charges[atom] == 0)
            .filter(|&atom| self.adjacency.of(atom).len() + self.free[atom] <= 3)
            .map(|atom| {
                let links = self.adjacency.of(atom);
                let is_oxide = links
                    .iter()
                    .any(|link| self.numbers[link.atom] == 8 && self.free[link.atom] > 0);
                let shortest = links.iter().map(|link| self.bonds[link.bond].1).fold(0.0, f64::min);
                (self.numbers[atom] != 7, !is_oxide, (1e3 * shortest) as i32, atom)
            })
            .collect();
        donors.sort_unstable();
        donors.into_iter().map(|donor| donor.3).collect()
    }

    /// Atoms that could be anions, the likeliest first: the ends of azides and the like, then by group.
    fn acceptors(&self) -> Vec<usize> {
        let mut acceptors: Vec<usize> = (0..self.numbers.len())
            .filter(|&atom| self.free[atom] > 0 && self.charges[atom] == 0)
            .collect();
        acceptors.sort_by_key(|&atom| {
            let is_dipole_end =
                matches!(self.adjacency.of(atom), [link] if self.charges[link.atom] > 0);
            (!is_dipole_end, -valence::outer_electrons(self.numbers[atom]))
        });
        acceptors
    }

    /// Changes an atom's free valences, and keeps the change if it gains that many π bonds.
    fn try_change(&mut self, atom: usize, change: isize, gain: usize) -> bool {
        let system = self.pi_system(atom);
        let bonds = system.iter().flat_map(|&atom| self.adjacency.of(atom));
        let before: Vec<(usize, usize)> =
            bonds.map(|link| (link.bond, self.pi_bonds[link.bond])).collect();
        let free = self.free[atom];
        self.free[atom] = free.saturating_add_signed(change);
        let n_before = before.iter().map(|bond| bond.1).sum::<usize>() / 2;
        let kept = self.rematch(system.into_iter()) == n_before + gain;
        if !kept {
            self.free[atom] = free;
            before.into_iter().for_each(|(bond, count)| self.pi_bonds[bond] = count);
        }
        kept
    }

    /// The atom and those that unsaturated atoms connect it to, sorted.
    fn pi_system(&self, atom: usize) -> Vec<usize> {
        let mut system = std::collections::BTreeSet::from([atom]);
        let mut stack = vec![atom];
        while let Some(atom) = stack.pop() {
            let unsaturated = self
                .adjacency
                .of(atom)
                .iter()
                .map(|link| link.atom)
                .filter(|&atom| self.free[atom] > 0);
            stack.extend(unsaturated.filter(|&atom| system.insert(atom)));
        }
        system.into_iter().collect()
    }

    /// Places the π bonds among these atoms, given in rising order, afresh. Returns their number.
    fn rematch(&mut self, atoms: impl Iterator<Item = usize> + Clone) -> usize {
        for link in atoms.clone().flat_map(|atom| self.adjacency.of(atom)) {
            self.pi_bonds[link.bond] = 0;
        }
        let nodes: Vec<usize> =
            atoms.flat_map(|atom| std::iter::repeat_n(atom, self.free[atom])).collect();
        let nodes_of = |atom| {
            nodes.partition_point(|&other| other < atom)
                ..nodes.partition_point(|&other| other <= atom)
        };
        let edges = nodes.iter().enumerate().flat_map(|(node, &atom)| {
            let links = self.adjacency.of(atom).iter();
            let open = links
                .filter(|link| !self.forced_single[link.bond])
                .filter(move |link| link.atom < atom);
            open.flat_map(|link| nodes_of(link.atom)).map(move |other| [node, other])
        });
        let mut count = 0;
        for (node, partner) in maximum_matching(nodes.len(), edges).into_iter().enumerate() {
            let is_partner = |link: &&super::Link| {
                partner.is_some_and(|other| other < node && nodes[other] == link.atom)
            };
            if let Some(link) = self.adjacency.of(nodes[node]).iter().find(is_partner) {
                self.pi_bonds[link.bond] += 1;
                count += 1;
            }
        }
        count
    }
}

/// The bonds between non-metals with their stretch, longest first. Strained cages bring unbonded
/// atoms close, so long contacts are dropped from atoms that have too many.
fn covalent_bonds(structure: &Structure, numbers: &[u8]) -> Vec<([usize; 2], f64)> {
    let stretch = |atoms: [usize; 2]| {
        let [first, second] = atoms.map(|atom| structure.positions_angstrom[atom]);
        let radii: f64 =
            atoms.iter().map(|&atom| structure.elements[atom].covalent_radius_angstrom()).sum();
        (atoms, norm(sub(first, second)) - radii)
    };
    let covalent = structure
        .bonds()
        .into_iter()
        .filter(|atoms| !atoms.iter().any(|&atom| valence::is_metal(numbers[atom])));
    let mut bonds: Vec<_> = covalent.map(stretch).collect();
    bonds.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut degree = vec![0; numbers.len()];
    bonds.iter().flat_map(|bond| bond.0).for_each(|atom| degree[atom] += 1);
    bonds.retain(|&(atoms, stretch)| {
        let is_crowded = |&atom: &usize| match numbers[atom] {
            1 | 9 => degree[atom] > 1,
            8 => degree[atom] > 2,
            number => number < 10 && degree[atom] > 4,
        };
        let dropped = stretch > DOUBTFUL_STRETCH_ANGSTROM && atoms.iter().any(is_crowded);
        atoms.iter().for_each(|&atom| degree[atom] -= usize::from(dropped));
        !dropped
    });
    bonds
}
