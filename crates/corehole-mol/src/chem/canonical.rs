//! Colours atoms by their surroundings, which gives a canonical order and classes of equal atoms.

use super::Molecule;
use super::stereo::Stereo;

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
