//! Colours atoms by their surroundings, which gives a canonical order and classes of equal atoms.

use std::collections::HashMap;

use super::Molecule;
use super::molecule::Site;
use super::stereo::Stereo;

/// Atom updates after which the searches below stop trying alternatives. Only large, highly
/// symmetric molecules get there, and their alternatives are nearly always equivalent.
const MAX_WORK: usize = 1_000_000;

impl Molecule {
    /// Numbers the classes of topologically equivalent atoms, in the order of their first members.
    ///
    /// There is an entry for each atom of the 3D structure: the listed atoms, hydrogens included,
    /// then the added hydrogens. Bond orders, charges and stereochemistry are not looked at, so the
    /// two oxygens of a nitro group are equivalent.
    pub fn equivalence_classes(&self) -> Vec<usize> {
        let colour = |atom: &super::Atom| {
            u64::from_le_bytes([atom.element.number(), atom.hydrogens, 0, 0, 0, 0, 0, 0])
        };
        let mut colours: Vec<u64> = self.atoms.iter().map(colour).collect();
        let no_stereo = Stereo::default();
        let mut refiner = Refiner::new(self, &no_stereo, false);
        refiner.refine(&mut colours);
        // Refinement cannot tell the atoms of a cage such as C70 apart, but the view from each can.
        let shared: Vec<usize> = (0..colours.len())
            .filter(|&atom| {
                self.atoms[atom].in_ring()
                    && colours.iter().filter(|&&other| other == colours[atom]).count() > 1
            })
            .collect();
        let mut views = colours.clone();
        for atom in shared {
            refiner.refine(&mut singled_out(&colours, atom));
            views[atom] = refiner.summary();
            if refiner.work > MAX_WORK {
                views = colours;
                break;
            }
        }
        refiner.refine(&mut views);
        let mut classes = HashMap::new();
        let class = |site| {
            let next = classes.len();
            *classes
                .entry(match site {
                    Site::Atom(atom) => (views[atom], false),
                    Site::HydrogenOf(atom) => (views[atom], true),
                })
                .or_insert(next)
        };
        self.sites().into_iter().map(class).collect()
    }
}

/// Hashes two values, in order.
pub(super) fn mix(first: u64, second: u64) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let first = fold(first ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15);
    fold(first ^ second, 0xd6e8_feb8_6659_fd93)
}

/// Colours that are equal for atoms whose surroundings are equal at every distance.
pub(super) fn refined_colours(molecule: &Molecule, stereo: &Stereo) -> Vec<u64> {
    let mut colours = chemical_colours(molecule);
    Refiner::new(molecule, stereo, true).refine(&mut colours);
    colours
}

/// A different colour for every atom, whatever the order in which the atoms are stored.
///
/// Ties are broken in every possible way and the least outcome wins. When two ways end alike, they
/// are related by a symmetry, and the rest of that branch is skipped (McKay, Congr. Numer. 30, 45,
/// 1981).
pub(super) fn canonical_colours(molecule: &Molecule) -> Vec<u64> {
    let mut refiner = Refiner::new(molecule, &molecule.stereo, true);
    let mut colours = chemical_colours(molecule);
    // For each tie on the current path: the colours before it, and the atoms not yet ruled out.
    let mut ties: Vec<(Vec<u64>, Vec<usize>)> = Vec::new();
    let mut outcomes: Vec<(u64, Vec<usize>)> = Vec::new();
    let mut best: Option<(u64, Vec<u64>)> = None;
    loop {
        refiner.refine(&mut colours);
        if let Some(&[shared, _]) = refiner.sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let tied: Vec<usize> =
                (0..colours.len()).filter(|&atom| colours[atom] == shared).collect();
            let next = singled_out(&colours, tied[tied.len() - 1]);
            let before = std::mem::replace(&mut colours, next);
            if refiner.work <= MAX_WORK {
                ties.push((before, tied));
            }
            continue;
        }
        let summary = refiner.summary();
        let path: Vec<usize> = ties.iter().map(|(_, tied)| tied[tied.len() - 1]).collect();
        match outcomes.iter().find(|outcome| outcome.0 == summary) {
            Some((_, seen)) => {
                ties.truncate(1 + seen.iter().zip(&path).take_while(|(a, b)| a == b).count())
            }
            None => outcomes.push((summary, path)),
        }
        let winner = best.take().filter(|best| best.0 <= summary).unwrap_or((summary, colours));
        while ties.pop_if(|(_, tied)| tied.len() == 1).is_some() {}
        let Some((before, tied)) = ties.last_mut().filter(|_| refiner.work <= MAX_WORK) else {
            return winner.1;
        };
        tied.pop();
        colours = singled_out(before, tied[tied.len() - 1]);
        best = Some(winner);
    }
}

fn singled_out(colours: &[u64], atom: usize) -> Vec<u64> {
    let mut colours = colours.to_vec();
    colours[atom] = mix(colours[atom], u64::MAX);
    colours
}

fn chemical_colours(molecule: &Molecule) -> Vec<u64> {
    let colour = |atom: &super::Atom| {
        let [a, b] = atom.isotope.to_le_bytes();
        let [c, d] = atom.smallest_ring.to_le_bytes();
        let (number, charge) = (atom.element.number(), atom.charge as u8);
        u64::from_le_bytes([number, charge, atom.hydrogens, atom.aromatic.into(), a, b, c, d])
    };
    molecule.atoms.iter().map(colour).collect()
}

struct Refiner<'a> {
    molecule: &'a Molecule,
    stereo: &'a Stereo,
    sees_bond_kinds: bool,
    /// After refining, the colours in rising order.
    sorted: Vec<u64>,
    work: usize,
}

impl<'a> Refiner<'a> {
    fn new(molecule: &'a Molecule, stereo: &'a Stereo, sees_bond_kinds: bool) -> Self {
        Self { molecule, stereo, sees_bond_kinds, sorted: Vec::new(), work: 0 }
    }

    /// A hash of the last refinement's outcome.
    fn summary(&self) -> u64 {
        self.sorted.iter().fold(0, |hash, &colour| mix(hash, colour))
    }

    /// Mixes the neighbours' colours into each atom's until no class splits any more.
    fn refine(&mut self, colours: &mut [u64]) {
        let molecule = self.molecule;
        let mut n_classes = 0;
        loop {
            let next = &mut self.sorted;
            next.clear();
            next.extend(colours.iter().enumerate().map(|(atom, &colour)| {
                let seen = molecule.neighbours(atom).iter().map(|link| {
                    let kind = molecule.bonds[link.bond].kind as u64;
                    mix(colours[link.atom], if self.sees_bond_kinds { kind } else { 0 })
                });
                mix(colour, seen.fold(0, u64::wrapping_add))
            }));
            for centre in &self.stereo.centres {
                let hand = centre.is_anticlockwise_by(|atom| colours.get(atom));
                next[centre.atom] = mix(next[centre.atom], hand.map_or(2, u64::from));
            }
            for bond in &self.stereo.double_bonds {
                let cis = bond.is_cis_by(&molecule.adjacency, |atom| colours[atom]);
                for &end in &bond.atoms[1..3] {
                    next[end] = mix(next[end], cis.map_or(2, u64::from));
                }
            }
            colours.copy_from_slice(next);
            next.sort_unstable();
            self.work += colours.len();
            let count = next.chunk_by(|a, b| a == b).count();
            if count <= n_classes {
                return;
            }
            n_classes = count;
        }
    }
}
