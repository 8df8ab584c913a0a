//! The length that each bond and the size that each angle aims for.
//!
//! A target is a textbook value plus a fitted correction for each feature of its surroundings.
//! Features run from coarse to fine, so unfamiliar chemistry falls back on the coarse ones.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::huckel::PiSystems;
use super::known_lengths::known_length;
use crate::chem::{BondKind, Hybridisation, Link, Molecule};

/// The elements that have constants, by atomic number.
pub(super) const ELEMENTS: [u8; 7] = [1, 6, 7, 8, 9, 16, 17];
/// Larger rings are as free of strain as chains.
const LARGEST_STRAINED_RING: usize = 8;

/// The kind of a feature, then up to seven small numbers that describe it.
pub(super) type Key = u64;
/// The correction for each feature: in ångström for bonds and in radians for angles.
pub(super) type Constants = HashMap<Key, f64>;

/// The constants that `fit.rs` wrote.
pub(super) static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| {
    let entry = |line: &str| {
        let (key, value) = line.split_once(' ')?;
        Some((Key::from_str_radix(key, 16).ok()?, value.parse::<f64>().ok()? * 1e-4))
    };
    include_str!("constants.txt").lines().filter_map(entry).collect()
});

/// A bond by its index, or an angle by its apex and its two arms.
#[derive(Clone, Copy)]
pub(super) enum Coordinate {
    Length(usize),
    Angle(usize, [Link; 2]),
}

/// A molecule whose hydrogens are all atoms, with what its features are made from.
pub(super) struct Surroundings<'a> {
    pub molecule: &'a Molecule,
    pub pi: PiSystems,
    /// Element, coordination, linearity and conjugation of each atom, in one byte.
    types: Vec<u8>,
    /// The strained rings through each bond, smallest first.
    rings_of: Vec<Vec<usize>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(molecule: &'a Molecule) -> Self {
        let pi = PiSystems::new(molecule);
        let mut rings_of = vec![Vec::new(); molecule.bonds.len()];
        for (index, ring) in molecule.rings.iter().enumerate() {
            if ring.bonds.len() <= LARGEST_STRAINED_RING {
                ring.bonds.iter().for_each(|&bond| rings_of[bond].push(index));
            }
        }
        let type_of = |atom: usize| {
            let element =
                ELEMENTS.iter().take_while(|&&number| number != molecule.number(atom)).count();
            let coordination = molecule.coordination(atom).min(7) as u8;
            (element as u8 + 1) << 5
                | coordination << 2
                | u8::from(is_linear(molecule, atom)) << 1
                | u8::from(pi.electrons[atom] > 0)
        };
        let types = (0..molecule.atoms.len()).map(type_of).collect();
        Self { molecule, pi, types, rings_of }
    }

    /// Every bond, then every angle, grouped by apex.
    pub fn coordinates(&self) -> impl Iterator<Item = Coordinate> {
        let angles = (0..self.types.len()).flat_map(|apex| {
            let links = self.molecule.neighbours(apex);
            (0..links.len()).flat_map(move |last| {
                (0..last).map(move |first| Coordinate::Angle(apex, [links[first], links[last]]))
            })
        });
        (0..self.molecule.bonds.len()).map(Coordinate::Length).chain(angles)
    }

    /// The target, in ångström or radians.
    pub fn target(&self, coordinate: Coordinate, constants: &Constants) -> f64 {
        let mut correction = 0.0;
        let textbook = self.describe(coordinate, &mut |key, amount| {
            correction += constants.get(&key).map_or(0.0, |constant| constant * amount);
        });
        textbook + correction
    }

    /// Reports each feature with its amount, and returns the textbook value.
    pub fn describe(&self, coordinate: Coordinate, report: &mut dyn FnMut(Key, f64)) -> f64 {
        let mut feature = |fields: &[u8], amount: f64| {
            if amount != 0.0 {
                let mut bytes = [0; 8];
                bytes[..fields.len()].copy_from_slice(fields);
                report(Key::from_le_bytes(bytes), amount);
            }
        };
        match coordinate {
            Coordinate::Length(bond) => self.length_angstrom(bond, &mut feature),
            Coordinate::Angle(apex, arms) => self.angle_deg(apex, arms, &mut feature).to_radians(),
        }
    }

    fn length_angstrom(&self, index: usize, feature: &mut impl FnMut(&[u8], f64)) -> f64 {
        let (molecule, types) = (self.molecule, &self.types);
        let bond = &molecule.bonds[index];
        if let Some(length) = known_length(molecule, bond) {
            return length;
        }
        let mut ends = bond.atoms;
        ends.sort_by_key(|&atom| types[atom]);
        let [low, high] = ends.map(|atom| types[atom]);
        let (order, class, ring) =
            (self.pi.orders[index], self.class(index), self.ring_size(index));
        feature(&[1, element(low), element(high)], 1.0);
        feature(&[2, element(low), element(high)], 3.0 * order);
        feature(&[3, low, high, class], 1.0);
        feature(&[4, low, high], 3.0 * order);
        feature(&[5, low, high], 3.0 * order * order);
        feature(&[6, low, high, class, ring], 1.0);
        let mut sizes = [7, 0, 0, 0, 0, class];
        for (size, &ring) in sizes[1..5].iter_mut().zip(&self.rings_of[index]) {
            *size = molecule.rings[ring].bonds.len() as u8;
        }
        feature(&sizes, 1.0);
        for [near, far] in [[ends[0], ends[1]], [ends[1], ends[0]]] {
            let (near_type, far_type) = (types[near], types[far]);
            let [first, second, third] = self.ring_angles(near);
            feature(
                &[
                    8,
                    near_type,
                    element(far_type),
                    ring,
                    first,
                    second,
                    third,
                    self.ring_degree(near),
                ],
                1.0,
            );
            feature(&[9, near_type, far_type], 3.0 * self.pi.charges[near]);
            for link in molecule.neighbours(near).iter().filter(|link| link.atom != far) {
                let (next, next_class) = (types[link.atom], self.class(link.bond));
                let shared =
                    self.ring_of_angle([index, link.bond]).map_or(0, |ring| ring.len() as u8);
                feature(&[10, near_type, element(next)], 1.0);
                feature(&[11, near_type, far_type, next, next_class], 1.0);
                feature(&[12, near_type, far_type, next, class, shared], 1.0);
                feature(
                    &[13, near_type, element(far_type), ring, shared, self.ring_size(link.bond)],
                    1.0,
                );
                for beyond in molecule.neighbours(link.atom).iter().filter(|link| link.atom != near)
                {
                    feature(
                        &[14, near_type, element(far_type), next, types[beyond.atom], shared],
                        0.5,
                    );
                }
            }
        }
        let radii: f64 =
            ends.iter().map(|&atom| molecule.atoms[atom].element.covalent_radius_angstrom()).sum();
        let localised =
            f64::from(bond.order - 1) - if order > 0.0 { f64::from(bond.order > 1) } else { 0.0 };
        radii - 0.18 * order - 0.14 * localised
    }

    fn angle_deg(
        &self,
        apex: usize,
        mut arms: [Link; 2],
        feature: &mut impl FnMut(&[u8], f64),
    ) -> f64 {
        let (molecule, types) = (self.molecule, &self.types);
        let links = molecule.neighbours(apex);
        if links.len() > 4 {
            // An octahedron, with its neighbours opposite each other in pairs.
            let opposite = links.chunks(2).any(|pair| pair == arms);
            return if opposite { 180.0 } else { 90.0 };
        }
        if is_linear(molecule, apex) {
            return 180.0;
        }
        arms.sort_by_key(|arm| (types[arm.atom], self.class(arm.bond)));
        let (centre, [low, high]) = (types[apex], arms.map(|arm| types[arm.atom]));
        let ring = self.ring_of_angle(arms.map(|arm| arm.bond)).unwrap_or_default();
        let size = ring.len() as u8;
        let arm_rings = arms.map(|arm| self.ring_size(arm.bond));
        let (tight, loose) = (arm_rings[0].min(arm_rings[1]), arm_rings[0].max(arm_rings[1]));
        let [first, second, third] = self.ring_angles(apex);
        feature(&[32, centre, size], 1.0);
        let degree = self.ring_degree(apex);
        feature(&[33, centre, size, tight, loose, first, degree], 1.0);
        feature(&[34, centre, size << 4 | degree, tight, loose, first, second, third], 1.0);
        feature(&[35, centre, element(low), element(high)], 1.0);
        feature(&[36, centre, low, high, size, first, degree], 1.0);
        feature(&[37, centre, low, high, self.class(arms[0].bond), self.class(arms[1].bond)], 1.0);
        feature(&[38, centre, size], 3.0 * self.pi.charges[apex]);
        for [arm, other] in [[arms[0], arms[1]], [arms[1], arms[0]]] {
            let (end, other_end) = (types[arm.atom], element(types[other.atom]));
            feature(&[39, centre, element(end), size], 3.0 * self.pi.orders[arm.bond]);
            feature(
                &[
                    40,
                    centre,
                    end,
                    size,
                    self.ring_size(arm.bond),
                    self.ring_size(other.bond),
                    other_end,
                ],
                1.0,
            );
            feature(
                &[
                    41,
                    centre,
                    size,
                    self.ring_size(arm.bond),
                    self.ring_angles(arm.atom)[0],
                    self.ring_angles(arm.atom)[1],
                ],
                1.0,
            );
            for beyond in molecule.neighbours(arm.atom).iter().filter(|link| link.atom != apex) {
                feature(&[42, centre, end, types[beyond.atom], other_end, size], 0.5);
            }
        }
        for link in links.iter().filter(|link| !arms.contains(link)) {
            feature(&[43, centre, types[link.atom], size, self.class(link.bond)], 1.0);
            feature(&[44, centre, types[link.atom], low, high, size], 1.0);
        }
        let place = ring.iter().take_while(|&&atom| atom != apex).count();
        for steps in 2..ring.len().saturating_sub(1) {
            let across = types[ring[(place + steps) % ring.len()]];
            feature(&[45, centre, across, size, steps.min(ring.len() - steps) as u8], 1.0);
        }
        let is_trigonal = molecule.atoms[apex].hybridisation == Some(Hybridisation::Sp2);
        match (size, is_trigonal) {
            (3, _) => 60.0,
            (4, _) => 89.0,
            _ if molecule.number(apex) == 16 && links.len() < 4 => 98.0,
            (5, _) => 106.0,
            (0, _)
                if links.len() == 4 && first < 5 && (degree == 2 || degree == 4 && third == 9) =>
            {
                // The arms lie in two planes at right angles, and each plane holds a small ring or none.
                let half_cosine = |size| match size {
                    3 => 0.866,
                    4 => 0.713,
                    _ => 0.58,
                };
                let cosine =
                    if loose == 0 { -0.42 } else { -half_cosine(first) * half_cosine(second) };
                f64::acos(cosine).to_degrees()
            }
            (_, true) => 120.0,
            (_, false) => 109.5,
        }
    }

    /// Whether a bond is in a fully conjugated ring of five or six. Thianthrenes and the like fold.
    pub fn is_in_flat_ring(&self, bond: usize) -> bool {
        let is_flat = |&atom: &usize| {
            self.molecule.atoms[atom].aromatic
                || self.pi.electrons[atom] > 0 && self.molecule.number(atom) != 16
        };
        let mut rings = self.rings_of[bond].iter().map(|&ring| &self.molecule.rings[ring].atoms);
        rings.any(|atoms| matches!(atoms.len(), 5 | 6) && atoms.iter().all(is_flat))
    }

    /// The kind of a bond, by its π order where it has one, so that resonance forms agree.
    fn class(&self, index: usize) -> u8 {
        match (self.molecule.bonds[index].kind, self.pi.orders[index]) {
            (BondKind::Aromatic, _) => 4,
            (BondKind::Triple, _) => 3,
            (_, 0.0) => self.molecule.bonds[index].order,
            (_, ..0.55) => 5,
            _ => 6,
        }
    }

    fn ring_size(&self, bond: usize) -> u8 {
        self.rings_of[bond].first().map_or(0, |&ring| self.molecule.rings[ring].bonds.len() as u8)
    }

    /// The atoms of the smallest strained ring with both bonds.
    fn ring_of_angle(&self, [first, second]: [usize; 2]) -> Option<&'a [usize]> {
        let ring = self.rings_of[first].iter().find(|ring| self.rings_of[second].contains(ring))?;
        Some(&self.molecule.rings[*ring].atoms)
    }

    /// The number of an atom's bonds in strained rings, which tells spiro atoms from fused ones.
    fn ring_degree(&self, atom: usize) -> u8 {
        self.molecule.neighbours(atom).iter().filter(|link| self.ring_size(link.bond) > 0).count()
            as u8
    }

    /// The sizes of the three smallest strained rings that an atom's angles lie in; 9 for none.
    fn ring_angles(&self, atom: usize) -> [u8; 3] {
        let mut sizes = [9; 4];
        let links = self.molecule.neighbours(atom);
        for (place, last) in
            links.iter().enumerate().filter(|(_, link)| self.ring_size(link.bond) > 0)
        {
            for ring in links[..place]
                .iter()
                .filter_map(|first| self.ring_of_angle([first.bond, last.bond]))
            {
                sizes[3] = ring.len() as u8;
                sizes.sort_unstable();
            }
        }
        [sizes[0], sizes[1], sizes[2]]
    }
}

pub(super) fn is_linear(molecule: &Molecule, atom: usize) -> bool {
    molecule.neighbours(atom).len() == 2
        && molecule.atoms[atom].hybridisation == Some(Hybridisation::Sp)
}

fn element(atom_type: u8) -> u8 {
    atom_type >> 5
}
