//! Hückel π bond orders, which tell how conjugation stretches and shrinks bonds.
//!
//! A bond's resonance integral grows with its order (Longuet-Higgins and Salem, Proc. R. Soc. A
//! 251, 172, 1959), so polyenes alternate while benzene does not.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::chem::{BondKind, Molecule};

/// The growth of a resonance integral's logarithm with the bond order.
const COUPLING: f64 = 0.55;
/// The order of a delocalised bond before any calculation.
const DELOCALISED_ORDER: f64 = 0.6;

/// The π electrons of a molecule whose hydrogens are all atoms.
pub(super) struct PiSystems {
    /// How many electrons each atom gives; 0 outside the π systems.
    pub electrons: Vec<u8>,
    /// Each atom's π charge.
    pub charges: Vec<f64>,
    /// Each bond's π order; 0 outside the π systems.
    pub orders: Vec<f64>,
}

impl PiSystems {
    pub fn new(molecule: &Molecule) -> Self {
        let electrons = electrons(molecule);
        let is_pi =
            |bond: usize| molecule.bonds[bond].atoms.iter().all(|&atom| electrons[atom] > 0);
        let (system, n_systems) = molecule.adjacency.pieces(is_pi);
        let mut members = vec![(Vec::new(), Vec::new()); n_systems];
        for atom in (0..electrons.len()).filter(|&atom| electrons[atom] > 0) {
            members[system[atom]].0.push(atom);
        }
        let mut orders = vec![0.0; molecule.bonds.len()];
        for (index, bond) in molecule.bonds.iter().enumerate().filter(|&(index, _)| is_pi(index)) {
            members[system[bond.atoms[0]]].1.push(index);
            // The Kekulé form is the start only where it is no arbitrary choice.
            let resonant = |&atom: &usize| {
                molecule.atoms[atom].charge != 0 || molecule.neighbours(atom).len() == 1
            };
            let delocalised = bond.kind == BondKind::Aromatic || bond.atoms.iter().any(resonant);
            orders[index] = if delocalised {
                DELOCALISED_ORDER
            } else if bond.order > 1 {
                0.9
            } else {
                0.3
            };
        }
        let mut pi = Self { charges: vec![0.0; electrons.len()], electrons, orders };
        for (atoms, bonds) in members.iter().filter(|(_, bonds)| !bonds.is_empty()) {
            // The cost is cubic, so very large systems get fewer rounds.
            let rounds = match atoms.len() {
                ..=2 | 201..=600 => 1,
                3..=200 => 3,
                _ => 0,
            };
            for _ in 0..rounds {
                pi.solve(molecule, atoms, bonds);
            }
        }
        pi
    }

    fn solve(&mut self, molecule: &Molecule, atoms: &[usize], bonds: &[usize]) {
        let rows = |bond: usize| {
            molecule.bonds[bond].atoms.map(|end| atoms.partition_point(|&atom| atom < end))
        };
        let mut hamiltonian = DMatrix::zeros(atoms.len(), atoms.len());
        for (row, &atom) in atoms.iter().enumerate() {
            hamiltonian[(row, row)] = -parameters(molecule, atom).0;
        }
        for &bond in bonds {
            let [first, second] =
                molecule.bonds[bond].atoms.map(|atom| parameters(molecule, atom).1);
            let resonance = -first * second * (COUPLING * (self.orders[bond] - 2.0 / 3.0)).exp();
            let [row, column] = rows(bond);
            (hamiltonian[(row, column)], hamiltonian[(column, row)]) = (resonance, resonance);
        }
        let SymmetricEigen { eigenvalues: levels, eigenvectors: orbitals } =
            SymmetricEigen::new(hamiltonian);
        let n_electrons: f64 = atoms.iter().map(|&atom| f64::from(self.electrons[atom])).sum();
        // Degenerate levels share their electrons, which keeps the symmetry.
        let occupation = |&level: &f64| {
            let below = levels.iter().filter(|&&other| other < level - 1e-6).count() as f64;
            let up_to = levels.iter().filter(|&&other| other < level + 1e-6).count() as f64;
            ((n_electrons - 2.0 * below) / (up_to - below)).clamp(0.0, 2.0)
        };
        let occupations: Vec<f64> = levels.iter().map(occupation).collect();
        let density = |[row, column]: [usize; 2]| -> f64 {
            let terms = occupations.iter().enumerate();
            terms
                .map(|(level, count)| count * orbitals[(row, level)] * orbitals[(column, level)])
                .sum()
        };
        for (row, &atom) in atoms.iter().enumerate() {
            let core = f64::from(self.electrons[atom]) + f64::from(molecule.atoms[atom].charge);
            self.charges[atom] = core - density([row, row]);
        }
        for &bond in bonds {
            self.orders[bond] = density(rows(bond)).max(0.0);
        }
    }
}

/// One electron from an atom with a π bond, and two from a lone pair next to one. Cumulated bonds
/// and those of four-valent sulphur stay outside.
fn electrons(molecule: &Molecule) -> Vec<u8> {
    let n_multiple = |atom| molecule.bonds_of(atom).filter(|bond| bond.order > 1).count();
    let is_plain = |atom| {
        n_multiple(atom) == 1 && (molecule.number(atom) != 16 || molecule.valence(atom) <= 3)
    };
    let mut electrons = vec![0; molecule.atoms.len()];
    for bond in
        molecule.bonds.iter().filter(|bond| bond.order > 1 && bond.atoms.into_iter().all(is_plain))
    {
        bond.atoms.iter().for_each(|&atom| electrons[atom] = 1);
    }
    for atom in 0..electrons.len() {
        let has_lone_pair = match molecule.number(atom) {
            6 => molecule.atoms[atom].charge < 0,
            7 => molecule.coordination(atom) <= 3,
            8 | 9 | 16 | 17 => molecule.valence(atom) <= 2,
            _ => false,
        };
        if electrons[atom] == 0
            && has_lone_pair
            && molecule.neighbours(atom).iter().any(|link| electrons[link.atom] == 1)
        {
            electrons[atom] = 2;
        }
    }
    electrons
}

/// The depth of an atom's orbital and its factor on resonance integrals, in units of β. They follow
/// from its neighbours alone, so that they are the same in every resonance form.
fn parameters(molecule: &Molecule, atom: usize) -> (f64, f64) {
    match (molecule.number(atom), molecule.neighbours(atom).len()) {
        (7, 3) => (1.4, 1.0),
        (7, _) => (0.5, 1.0),
        (8, 1) => (1.0, 1.0),
        (8, _) => (2.0, 0.9),
        (9, _) => (2.7, 0.7),
        (16, 1) => (0.4, 0.8),
        (16, _) => (1.1, 0.75),
        (17, _) => (1.8, 0.55),
        _ => (0.0, 1.0),
    }
}
