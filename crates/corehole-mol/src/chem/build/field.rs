//! The force field's terms for one molecule. Energies are in kcal/mol and lengths in ångström.
//!
//! Bonds and angles hold their fitted targets. Torsions, repulsion and hydrogen bonds, with generic
//! constants, choose the conformer.

use std::f64::consts::{PI, TAU};

use super::barriers;
use super::targets::{Constants, Coordinate, Surroundings, is_linear};
use crate::chem::stereo::Centre;
use crate::chem::{BondKind, Link, Molecule};

/// A nitrogen whose angles add up to more than this is flat.
const FLAT_NITROGEN_RAD: f64 = 354.0 * PI / 180.0;
/// What the wrong one of cis and trans costs.
const STEREO_BARRIER: f64 = 40.0;

#[derive(Default)]
pub(super) struct Field {
    pub spheres: Vec<Sphere>,
    pub stretches: Vec<Stretch>,
    pub bends: Vec<Bend>,
    pub torsions: Vec<Torsion>,
    /// For each atom, the atoms within three bonds and the factor on their repulsion.
    pub near: Vec<Vec<(usize, f64)>>,
    pub centres: Vec<Centre>,
}

/// How an atom meets those that it is not bonded to.
#[derive(Clone, Copy)]
pub(super) struct Sphere {
    pub radius: f64,
    pub hardness: f64,
    pub is_polar_hydrogen: bool,
    pub is_acceptor: bool,
    pub is_in_small_ring: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub atoms: [usize; 2],
    pub length: f64,
}

/// An angle at the middle atom: `stiffness (cos θ - cosine)²`, or `stiffness (1 + cos θ)` if straight.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    pub atoms: [usize; 3],
    pub cosine: f64,
    pub stiffness: f64,
}

/// `Σ barriers[n - 1] cos(n φ) / 2`: a negative barrier favours φ = 0.
#[derive(Clone, Copy)]
pub(super) struct Torsion {
    pub atoms: [usize; 4],
    pub barriers: [f64; 3],
    /// Whether it is about a double or aromatic bond, which must not be twisted far.
    pub is_stiff: bool,
}

impl Torsion {
    /// Whether the term holds a double bond cis or trans.
    pub fn is_stereo(&self) -> bool {
        self.barriers[0].abs() == STEREO_BARRIER
    }
}

impl Field {
    /// The terms for a molecule whose hydrogens are all atoms. Stretches are in the bonds' order.
    pub fn new(surroundings: &Surroundings, constants: &Constants) -> Self {
        let molecule = surroundings.molecule;
        let atoms = 0..molecule.atoms.len();
        let mut field = Self {
            spheres: atoms.clone().map(|atom| sphere(surroundings, atom)).collect(),
            near: atoms.map(|atom| near_atoms(molecule, atom)).collect(),
            centres: molecule.stereo.centres.clone(),
            ..Self::default()
        };
        let mut angles = Vec::new();
        for coordinate in surroundings.coordinates() {
            let target = surroundings.target(coordinate, constants);
            match coordinate {
                Coordinate::Length(bond) => field
                    .stretches
                    .push(Stretch { atoms: molecule.bonds[bond].atoms, length: target }),
                Coordinate::Angle(apex, [first, last]) => {
                    angles.push(([first.atom, apex, last.atom], target))
                }
            }
        }
        for angles in angles.chunk_by(|a, b| a.0[1] == b.0[1]) {
            field.add_bends(surroundings, angles);
        }
        for bond in 0..molecule.bonds.len() {
            field.add_torsions(surroundings, bond);
        }
        field.keep_medium_rings_cis(surroundings);
        for bond in &molecule.stereo.double_bonds {
            let barriers = [if bond.cis { -STEREO_BARRIER } else { STEREO_BARRIER }, 0.0, 0.0];
            field.torsions.push(Torsion { atoms: bond.atoms, barriers, is_stiff: true });
        }
        field
    }

    /// The terms among some of the atoms, which are numbered by their place in `atoms`.
    pub fn among(&self, atoms: &[usize]) -> Self {
        let mut place = vec![None; self.spheres.len()];
        atoms.iter().enumerate().for_each(|(new, &old)| place[old] = Some(new));
        fn moved<const N: usize>(
            place: &[Option<usize>],
            mut atoms: [usize; N],
        ) -> Option<[usize; N]> {
            for atom in atoms.iter_mut().filter(|atom| **atom < place.len()) {
                *atom = place[*atom]?;
            }
            Some(atoms)
        }
        let near = |&atom: &usize| {
            self.near[atom]
                .iter()
                .filter_map(|&(other, factor)| Some((place[other]?, factor)))
                .collect()
        };
        Self {
            spheres: atoms.iter().map(|&atom| self.spheres[atom]).collect(),
            near: atoms.iter().map(near).collect(),
            stretches: self
                .stretches
                .iter()
                .filter_map(|term| Some(Stretch { atoms: moved(&place, term.atoms)?, ..*term }))
                .collect(),
            bends: self
                .bends
                .iter()
                .filter_map(|term| Some(Bend { atoms: moved(&place, term.atoms)?, ..*term }))
                .collect(),
            torsions: self
                .torsions
                .iter()
                .filter_map(|term| Some(Torsion { atoms: moved(&place, term.atoms)?, ..*term }))
                .collect(),
            centres: self
                .centres
                .iter()
                .filter_map(|centre| {
                    Some(Centre {
                        atom: place[centre.atom]?,
                        neighbours: moved(&place, centre.neighbours)?,
                    })
                })
                .collect(),
        }
    }

    /// The mean of an atom's target angles, in radians.
    pub fn mean_angle(&self, apex: usize) -> f64 {
        let first = self.bends.partition_point(|bend| bend.atoms[1] < apex);
        let bends = self.bends[first..].iter().take_while(|bend| bend.atoms[1] == apex);
        bends.clone().map(|bend| bend.cosine.acos()).sum::<f64>() / bends.count().max(1) as f64
    }

    /// Adds the angles around one atom, and keeps the atom flat if it should be.
    fn add_bends(&mut self, surroundings: &Surroundings, angles: &[([usize; 3], f64)]) {
        let molecule = surroundings.molecule;
        let apex = angles[0].0[1];
        let sum: f64 = angles.iter().map(|angle| angle.1).sum();
        let is_flat = angles.len() == 3
            && match molecule.number(apex) {
                6 => molecule.atoms[apex].charge >= 0 || surroundings.pi.electrons[apex] > 0,
                16 => molecule.valence(apex) == 6,
                _ => {
                    sum > FLAT_NITROGEN_RAD
                        || molecule.valence(apex) == 4
                        || molecule.atoms[apex].aromatic
                }
            };
        for &(atoms, mut angle) in angles {
            if is_flat {
                angle += (TAU - sum) / 3.0;
            }
            let has_hydrogen = atoms.iter().any(|&atom| molecule.number(atom) == 1);
            let stiffness = if has_hydrogen { 50.0 } else { 90.0 };
            self.bends.push(if angle == PI {
                Bend { atoms, cosine: -1.0, stiffness: 50.0 }
            } else {
                let (sine, cosine) = angle.clamp(0.8, 2.7).sin_cos();
                Bend { atoms, cosine, stiffness: stiffness / (sine * sine) }
            });
        }
        if let (true, &[a, b, c]) = (is_flat, molecule.neighbours(apex)) {
            let is_stiff = molecule.number(apex) == 6 && !molecule.atoms[apex].in_ring();
            let barrier = if is_stiff { -5.0 } else { -2.0 };
            for [a, b, c] in [[a, b, c], [b, c, a], [c, a, b]] {
                self.torsions.push(Torsion {
                    atoms: [a.atom, apex, b.atom, c.atom],
                    barriers: [0.0, barrier, 0.0],
                    is_stiff: false,
                });
            }
        }
    }

    /// A flat bond in a ring of seven to ten is cis, unless the input says otherwise.
    fn keep_medium_rings_cis(&mut self, surroundings: &Surroundings) {
        let molecule = surroundings.molecule;
        for ring in molecule.rings.iter().filter(|ring| (7..=10).contains(&ring.atoms.len())) {
            for (place, &bond) in ring.bonds.iter().enumerate() {
                let size = ring.atoms.len();
                let atoms = [size - 1, 0, 1, 2].map(|step| ring.atoms[(place + step) % size]);
                let is_stated = molecule.stereo.double_bonds.iter().any(|stated| {
                    molecule.bond_between(stated.atoms[1], stated.atoms[2]) == Some(bond)
                });
                if surroundings.pi.orders[bond] > 0.45 && !is_stated {
                    self.torsions.push(Torsion {
                        atoms,
                        barriers: [-5.0, 0.0, 0.0],
                        is_stiff: false,
                    });
                }
            }
        }
    }

    fn add_torsions(&mut self, surroundings: &Surroundings, bond: usize) {
        let molecule = surroundings.molecule;
        let [mut start, mut end] = molecule.bonds[bond].atoms;
        if is_linear(molecule, start) {
            (start, end) = (end, start);
        }
        if is_linear(molecule, start)
            || molecule.bonds[bond].smallest_ring == 3 && molecule.bonds[bond].order == 1
        {
            return;
        }
        // The axis runs straight through alkynes and cumulenes.
        let (mut last_bond, mut n_straight) = (bond, 0);
        while let (true, &[first, second]) = (is_linear(molecule, end), molecule.neighbours(end)) {
            let onward = if first.bond == last_bond { second } else { first };
            (end, last_bond, n_straight) = (onward.atom, onward.bond, n_straight + 1);
        }
        if n_straight > 0 && start >= end
            || [start, end].iter().any(|&atom| molecule.neighbours(atom).len() > 4)
        {
            return;
        }
        let arms =
            |atom, axis| molecule.neighbours(atom).iter().filter(move |link| link.bond != axis);
        let is_stiff = n_straight == 0 && surroundings.pi.orders[bond] > 0.6;
        let share = 1.0 / (arms(start, bond).count() * arms(end, last_bond).count()) as f64;
        for &first in arms(start, bond) {
            for &last in arms(end, last_bond).filter(|last| last.atom != first.atom) {
                let is_pi = [start, end].iter().all(|&atom| surroundings.pi.electrons[atom] > 0);
                let barriers = match (n_straight, molecule.bonds[bond].kind) {
                    (0, _) => barriers::barriers(surroundings, bond, [first, last], share),
                    (_, BondKind::Double) => {
                        [0.0, share * if n_straight % 2 == 0 { -30.0 } else { 30.0 }, 0.0]
                    }
                    _ => [0.0, if is_pi { -share } else { 0.0 }, 0.0],
                };
                if barriers != [0.0; 3] {
                    self.torsions.push(Torsion {
                        atoms: [first.atom, start, end, last.atom],
                        barriers,
                        is_stiff,
                    });
                }
            }
        }
    }
}

fn sphere(surroundings: &Surroundings, atom: usize) -> Sphere {
    let molecule = surroundings.molecule;
    let number = molecule.number(atom);
    let is_on = |link: &Link| matches!(molecule.number(link.atom), 7 | 8);
    let is_polar_hydrogen = number == 1 && molecule.neighbours(atom).iter().any(is_on);
    let (radius, hardness) = match number {
        1 if is_polar_hydrogen => (1.25, 3.0),
        1 => (1.45, 3.0),
        6 => (2.0, 5.5),
        7 => (1.85, 5.5),
        8 => (1.75, 5.5),
        9 => (1.65, 5.5),
        _ => (2.15, 6.5),
    };
    let has_free_pair = match (number, molecule.neighbours(atom).len()) {
        (8, _) | (7, 1 | 2) => true,
        (7, 3) => surroundings.pi.electrons[atom] == 0,
        _ => false,
    };
    Sphere {
        radius,
        hardness,
        is_polar_hydrogen,
        is_in_small_ring: matches!(molecule.atoms[atom].smallest_ring, 3 | 4),
        is_acceptor: has_free_pair && molecule.atoms[atom].charge <= 0,
    }
}

/// Atoms one or two bonds away do not repel, nor do those across a small ring. Other atoms three
/// bonds away repel by half.
fn near_atoms(molecule: &Molecule, atom: usize) -> Vec<(usize, f64)> {
    let mut near: Vec<(usize, f64)> = Vec::with_capacity(24);
    let mut add = |atom, factor: f64| match near.iter_mut().find(|known| known.0 == atom) {
        Some(known) => known.1 = known.1.min(factor),
        None => near.push((atom, factor)),
    };
    let in_small_ring = |link: &&Link| (1..=6).contains(&molecule.bonds[link.bond].smallest_ring);
    for first in molecule.neighbours(atom) {
        add(first.atom, 0.0);
        for second in molecule.neighbours(first.atom).iter().filter(|link| link.atom != atom) {
            add(second.atom, 0.0);
            for third in
                molecule.neighbours(second.atom).iter().filter(|link| link.atom != first.atom)
            {
                add(
                    third.atom,
                    if [first, second, third].iter().all(in_small_ring) { 0.0 } else { 0.5 },
                );
            }
        }
    }
    near
}
