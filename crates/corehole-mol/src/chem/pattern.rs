//! Substructure search, for the small notation in which the MACCS keys are written.
//!
//! A pattern is a list of words. An atom is a name of [`TRAITS`], after an optional bond to the
//! atom before it: `-`, `=`, `#`, `:` (aromatic), `~` (not aromatic), `@` (ring), `!` (chain)
//! or `%` (double, in a ring); without one, any bond will do. `<` steps back one atom, for a branch.
//! `>` closes a ring to the first atom, and `>2` to the atom at that place, counted from 0.
//! After `first`, matches count as different only if they start on different atoms.

use super::{Atom, BondKind, Molecule};

/// Steps after which a search gives up, far beyond what any real molecule takes.
const MAX_STEPS: usize = 2_000_000;

/// Whether an atom with this atomic number and number of hydrogens has the trait.
type Test = fn(&Atom, u8, u8) -> bool;

const TRAITS: [(&str, Test); 25] = [
    ("A", |_, _, _| true),
    ("C", |_, number, _| number == 6),
    ("N", |_, number, _| number == 7),
    ("O", |_, number, _| number == 8),
    ("S", |_, number, _| number == 16),
    ("X", |_, number, _| matches!(number, 9 | 17 | 35 | 53)),
    ("Q", |_, number, _| !matches!(number, 1 | 6)),
    ("QH", |_, number, hydrogens| !matches!(number, 1 | 6) && hydrogens > 0),
    ("NH", |_, number, hydrogens| number == 7 && hydrogens > 0),
    ("NH2", |atom, number, hydrogens| (number, hydrogens, atom.aromatic) == (7, 2, false)),
    ("OH", |atom, number, hydrogens| number == 8 && hydrogens > 0 && !atom.aromatic),
    ("CH2", |atom, number, hydrogens| (number, hydrogens, atom.aromatic) == (6, 2, false)),
    ("CH3", |_, number, hydrogens| (number, hydrogens) == (6, 3)),
    ("CH2/3", |atom, number, hydrogens| {
        matches!((number, hydrogens, atom.aromatic), (6, 2 | 3, false))
    }),
    ("CH3/4", |_, number, hydrogens| matches!((number, hydrogens), (6, 3 | 4))),
    ("ion", |atom, _, _| atom.charge != 0),
    ("aromatic", |atom, _, _| atom.aromatic),
    ("rare", |_, number, _| !matches!(number, 1 | 6..=9 | 14..=17 | 35 | 53)),
    ("R", |atom, _, _| atom.in_ring()),
    ("R3", |atom, _, _| atom.smallest_ring == 3),
    ("R4", |atom, _, _| matches!(atom.smallest_ring, 3 | 4)),
    ("RQ", |atom, number, _| atom.in_ring() && number != 6),
    ("RN", |atom, number, _| atom.in_ring() && number == 7),
    ("RO", |atom, number, _| atom.in_ring() && number == 8),
    ("RS", |atom, number, _| atom.in_ring() && number == 16),
];
/// The trait `L`: an atom that a ring of eight or more must have, as it is large or a junction.
const LARGE_RING: u32 = 1 << TRAITS.len();
const BOND_SIGNS: &str = "-=#:~@!%";

/// A substructure, as a tree of atoms with at most one ring bond, from its last atom.
pub(super) struct Pattern {
    atoms: Vec<PatternAtom>,
    closes_on: Option<usize>,
    /// How many of the leading atoms tell one match from another.
    n_telling: usize,
    traits: u32,
}

struct PatternAtom {
    traits: u32,
    bond_traits: u8,
    parent: usize,
}

/// A molecule with the traits of its atoms and bonds.
pub(super) struct Target<'a> {
    molecule: &'a Molecule,
    atoms: Vec<u32>,
    bonds: Vec<u8>,
    traits: u32,
    mapped: Vec<usize>,
    /// Hashes of the distinct sets of atoms that matched.
    matches: Vec<u64>,
    steps: usize,
}

impl Pattern {
    /// Panics on a word that is not in the notation: patterns are constants of this crate.
    pub fn new(text: &str) -> Self {
        let mut pattern =
            Self { atoms: Vec::new(), closes_on: None, n_telling: usize::MAX, traits: 0 };
        let mut parent = 0;
        for word in text.split(' ') {
            if word == "<" {
                parent = pattern.atoms[parent].parent;
            } else if word == "first" {
                pattern.n_telling = 1;
            } else if let Some(place) = word.strip_prefix('>') {
                pattern.closes_on = Some(place.parse().unwrap_or(0));
            } else {
                let sign = BOND_SIGNS.find(&word[..1]);
                let traits = match &word[sign.iter().count()..] {
                    "L" => LARGE_RING,
                    name => 1 << TRAITS.iter().position(|known| known.0 == name).expect("a trait"),
                };
                pattern.traits |= traits;
                pattern.atoms.push(PatternAtom {
                    traits,
                    bond_traits: sign.map_or(0, |sign| 1 << sign),
                    parent,
                });
                parent = pattern.atoms.len() - 1;
            }
        }
        pattern
    }
}

impl<'a> Target<'a> {
    pub fn new(molecule: &'a Molecule) -> Self {
        let atom_traits = |(index, atom): (usize, &Atom)| {
            let listed =
                molecule.neighbours(index).iter().filter(|link| molecule.number(link.atom) == 1);
            let hydrogens = atom.hydrogens + listed.count() as u8;
            let large = atom.smallest_ring >= 8
                || molecule.bonds_of(index).filter(|bond| bond.in_ring()).count() > 2;
            let bits = TRAITS.iter().enumerate().map(|(bit, (_, test))| {
                u32::from(test(atom, atom.element.number(), hydrogens)) << bit
            });
            bits.sum::<u32>() | if large { LARGE_RING } else { 0 }
        };
        let bond_traits = |bond: &super::Bond| {
            let kind = match bond.kind {
                BondKind::Single => 0b10001,
                BondKind::Double => 0b10010,
                BondKind::Triple => 0b10100,
                BondKind::Aromatic => 0b01000,
                BondKind::Quadruple | BondKind::Dative => 0b10000,
            };
            match (bond.in_ring(), bond.kind) {
                (true, BondKind::Double) => kind | 0b1010_0000,
                (true, _) => kind | 0b0010_0000,
                (false, _) => kind | 0b0100_0000,
            }
        };
        let atoms: Vec<u32> = molecule.atoms.iter().enumerate().map(atom_traits).collect();
        let traits = atoms.iter().fold(0, |all, traits| all | traits);
        let bonds = molecule.bonds.iter().map(bond_traits).collect();
        Self { molecule, atoms, bonds, traits, mapped: Vec::new(), matches: Vec::new(), steps: 0 }
    }

    /// Whether at least `count` different sets of atoms match.
    pub fn has(&mut self, pattern: &Pattern, count: usize) -> bool {
        if pattern.traits & !self.traits != 0 || pattern.atoms.len() > self.atoms.len() {
            return false;
        }
        self.matches.clear();
        self.steps = 0;
        (0..self.atoms.len()).any(|atom| {
            self.atoms[atom] & pattern.atoms[0].traits != 0 && self.extend(pattern, atom, count)
        })
    }

    /// Maps the pattern's next atom to `atom` and tries to match the rest.
    fn extend(&mut self, pattern: &Pattern, atom: usize, count: usize) -> bool {
        let molecule = self.molecule;
        self.steps += 1;
        self.mapped.push(atom);
        let found = match pattern.atoms.get(self.mapped.len()) {
            _ if self.steps > MAX_STEPS => false,
            Some(next) => molecule.neighbours(self.mapped[next.parent]).iter().any(|link| {
                self.atoms[link.atom] & next.traits != 0
                    && self.bonds[link.bond] & next.bond_traits == next.bond_traits
                    && !self.mapped.contains(&link.atom)
                    && self.extend(pattern, link.atom, count)
            }),
            None if pattern
                .closes_on
                .is_some_and(|place| molecule.bond_between(atom, self.mapped[place]).is_none()) =>
            {
                false
            }
            None => {
                let set = self
                    .mapped
                    .iter()
                    .take(pattern.n_telling)
                    .map(|&atom| super::canonical::mix(0, atom as u64))
                    .fold(0, u64::wrapping_add);
                if !self.matches.contains(&set) {
                    self.matches.push(set);
                }
                self.matches.len() >= count
            }
        };
        self.mapped.pop();
        found
    }
}
