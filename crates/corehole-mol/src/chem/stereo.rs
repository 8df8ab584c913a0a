//! Tetrahedral centres and the geometry of double bonds.

use super::geometry::{across, chiral_volume, unit};
use super::graph::Adjacency;
use super::{BondKind, Hybridisation, Molecule, MoleculeBuilder, Wedge, canonical};
use crate::vector::{dot, norm, sub};

/// Stands for a centre's hydrogen or lone pair.
pub(super) const IMPLICIT: usize = usize::MAX;
/// A double bond in a smaller ring can only be cis.
pub(super) const SMALLEST_TRANS_RING: u16 = 8;

#[derive(Debug, Clone, Default)]
pub(super) struct Stereo {
    pub centres: Vec<Centre>,
    pub double_bonds: Vec<DoubleBond>,
}

/// Seen from the first neighbour, the other three run anticlockwise (`@` in SMILES).
#[derive(Debug, Clone, Copy)]
pub(super) struct Centre {
    pub atom: usize,
    pub neighbours: [usize; 4],
}

/// A chain a-b=c-d, and whether a and d are on the same side.
#[derive(Debug, Clone, Copy)]
pub(super) struct DoubleBond {
    pub atoms: [usize; 4],
    pub cis: bool,
}

impl Centre {
    /// Whether the neighbours run anticlockwise when sorted by `key`; `None` if two keys are equal.
    pub fn is_anticlockwise_by<K: Ord>(&self, key: impl Fn(usize) -> K) -> Option<bool> {
        let keys = self.neighbours.map(key);
        let mut even = true;
        for (place, later) in keys.iter().enumerate() {
            for earlier in &keys[..place] {
                if earlier == later {
                    return None;
                }
                even ^= earlier > later;
            }
        }
        Some(even)
    }
}

impl DoubleBond {
    /// For each end: its atom, the neighbour that `cis` speaks of, and its other neighbour.
    pub fn ends(&self, adjacency: &Adjacency) -> [(usize, usize, Option<usize>); 2] {
        let [a, b, c, d] = self.atoms;
        [(b, a), (c, d)].map(|(end, named)| {
            let mut others = adjacency.of(end).iter().map(|link| link.atom);
            (end, named, others.find(|atom| !self.atoms.contains(atom)))
        })
    }

    /// Whether the neighbours of highest `key` are cis; `None` if those of one end are equal.
    pub fn is_cis_by<K: Ord>(
        &self,
        adjacency: &Adjacency,
        key: impl Fn(usize) -> K,
    ) -> Option<bool> {
        let mut cis = self.cis;
        for (_, named, other) in self.ends(adjacency) {
            match other.map(|other| key(other).cmp(&key(named))) {
                Some(std::cmp::Ordering::Equal) => return None,
                Some(std::cmp::Ordering::Greater) => cis = !cis,
                _ => {}
            }
        }
        Some(cis)
    }
}

impl Stereo {
    pub fn is_empty(&self) -> bool {
        self.centres.is_empty() && self.double_bonds.is_empty()
    }

    /// Follows the atoms to their new indices. Hydrogens that were folded have [`IMPLICIT`].
    pub fn renumber(&mut self, index: &[usize], old_adjacency: &Adjacency) {
        let new = |atom| index.get(atom).copied().unwrap_or(IMPLICIT);
        self.centres.retain_mut(|centre| {
            *centre = Centre { atom: new(centre.atom), neighbours: centre.neighbours.map(new) };
            centre.atom != IMPLICIT
        });
        self.double_bonds.retain_mut(|bond| {
            for (place, (_, named, other)) in [0, 3].into_iter().zip(bond.ends(old_adjacency)) {
                if let Some(other) = other.filter(|_| new(named) == IMPLICIT) {
                    (bond.atoms[place], bond.cis) = (other, !bond.cis);
                }
            }
            bond.atoms = bond.atoms.map(new);
            !bond.atoms.contains(&IMPLICIT)
        });
    }

    /// Reads every arrangement that the positions show, whether it matters or not.
    pub fn from_positions(
        table: &MoleculeBuilder,
        adjacency: &Adjacency,
        positions: &[[f64; 3]],
    ) -> Self {
        let is_drawing =
            positions.iter().all(|position| (position[2] - positions[0][2]).abs() < 1e-3);
        let mut wedges = vec![None; table.bonds.len()];
        table.wedges.iter().for_each(|&(bond, wedge)| wedges[bond] = Some(wedge));
        let wedge_from =
            |atom, bond: usize| wedges[bond].filter(|_| table.bonds[bond].atoms[0] == atom);
        let unknown = |atom| {
            adjacency.of(atom).iter().any(|link| wedge_from(atom, link.bond) == Some(Wedge::Either))
        };
        let direction = |from: usize, to: usize| unit(sub(positions[to], positions[from]));
        let number = |atom: usize| table.atoms[atom].element.number();

        let centre = |atom| {
            let links = adjacency.of(atom);
            // An amine inverts freely, so its shape in one geometry says nothing.
            if !matches!((links.len(), number(atom)), (4, _) | (3, 1..=6 | 8..)) || unknown(atom) {
                return None;
            }
            let (mut neighbours, mut arms) = ([IMPLICIT; 4], [[0.0; 3]; 4]);
            for (place, link) in links.iter().enumerate() {
                (neighbours[place], arms[place]) = (link.atom, direction(atom, link.atom));
                match wedge_from(atom, link.bond).filter(|_| is_drawing) {
                    Some(Wedge::Up) => arms[place][2] = 1.0,
                    Some(Wedge::Down) => arms[place][2] = -1.0,
                    _ => {}
                }
            }
            let volume = chiral_volume(arms);
            if volume < 0.0 {
                neighbours.swap(0, 1);
            }
            (volume.abs() > 0.1).then_some(Centre { atom, neighbours })
        };
        let double_bond = |(index, bond): (usize, &super::Bond)| {
            let [b, c] = bond.atoms;
            if bond.kind != BondKind::Double || unknown(b) || unknown(c) {
                return None;
            }
            let axis = direction(b, c);
            let side = |end| {
                let links = adjacency.of(end).iter().filter(|link| link.bond != index);
                // An imine's hydrogen is drawn wherever it fits.
                let mut links =
                    links.filter(|link| number(link.atom) != 1 || adjacency.of(end).len() > 2);
                links.find_map(|link| {
                    let arm = across(direction(end, link.atom), axis);
                    (norm(arm) > 0.1).then_some((link.atom, unit(arm)))
                })
            };
            let ((a, first), (d, second)) = (side(b)?, side(c)?);
            let cosine = dot(first, second);
            (cosine.abs() > 0.3).then_some(DoubleBond { atoms: [a, b, c, d], cis: cosine > 0.0 })
        };
        Self {
            centres: (0..positions.len()).filter_map(centre).collect(),
            double_bonds: table.bonds.iter().enumerate().filter_map(double_bond).collect(),
        }
    }
}

/// Drops the marks that distinguish no stereoisomers.
pub(super) fn keep_meaningful(molecule: &mut Molecule) {
    let mut stereo = std::mem::take(&mut molecule.stereo);
    stereo.centres.retain(|centre| can_be_centre(molecule, centre));
    stereo.double_bonds.retain(|bond| can_be_cis_or_trans(molecule, bond));
    if stereo.is_empty() {
        return;
    }
    let colours = canonical::refined_colours(molecule, &stereo);
    let colour = |atom: usize| colours.get(atom);
    // Equal neighbours are harmless in a ring that has a second such atom, as in
    // cis-1,4-dimethylcyclohexane.
    let ties = |atom: usize| {
        let links = molecule.neighbours(atom);
        let tied = links.iter().filter(|link| {
            links.iter().filter(|other| colours[other.atom] == colours[link.atom]).count() > 1
        });
        tied.map(|link| molecule.bonds[link.bond].in_ring()).reduce(|a, b| a && b)
    };
    stereo.centres.retain(|centre| ties(centre.atom) != Some(false));
    let tied_ends = |bond: &DoubleBond| {
        let ends = bond.ends(&molecule.adjacency).into_iter();
        ends.filter(|&(_, named, other)| other.and_then(colour) == colour(named))
            .map(|(end, ..)| end)
    };
    stereo.double_bonds.retain(|bond| tied_ends(bond).all(|end| ties(end) != Some(false)));
    let tied_centres =
        stereo.centres.iter().map(|centre| centre.atom).filter(|&atom| ties(atom).is_some());
    let tied: Vec<usize> =
        tied_centres.chain(stereo.double_bonds.iter().flat_map(tied_ends)).collect();
    if !tied.is_empty() {
        let (system, n_systems) = molecule.adjacency.pieces(|bond| molecule.bonds[bond].in_ring());
        let mut counts = vec![0; n_systems];
        tied.iter().for_each(|&atom| counts[system[atom]] += 1);
        let has_partner = |atom: usize| counts[system[atom]] > 1;
        stereo.centres.retain(|centre| ties(centre.atom).is_none() || has_partner(centre.atom));
        stereo.double_bonds.retain(|bond| tied_ends(bond).all(has_partner));
    }
    molecule.stereo = stereo;
}

fn can_be_centre(molecule: &Molecule, centre: &Centre) -> bool {
    let atom = &molecule.atoms[centre.atom];
    let n_neighbours = molecule.neighbours(centre.atom).len();
    if centre.neighbours.iter().filter(|&&atom| atom != IMPLICIT).count() != n_neighbours {
        return false;
    }
    match (n_neighbours, atom.hydrogens, molecule.number(centre.atom)) {
        (4, 0, _) | (3, 1, _) => true,
        (3, 0, 15 | 16 | 33 | 34) => !atom.aromatic,
        (3, 0, 7) => {
            let caged = molecule.bonds_of(centre.atom).all(|bond| bond.in_ring());
            atom.hybridisation == Some(Hybridisation::Sp3) && (atom.smallest_ring == 3 || caged)
        }
        _ => false,
    }
}

fn can_be_cis_or_trans(molecule: &Molecule, double_bond: &DoubleBond) -> bool {
    let [_, b, c, _] = double_bond.atoms;
    let Some(bond) = molecule.bond_between(b, c).map(|bond| &molecule.bonds[bond]) else {
        return false;
    };
    let is_bent = |end| {
        molecule.coordination(end) <= 3
            && molecule.bonds_of(end).filter(|bond| bond.kind == BondKind::Double).count() == 1
    };
    bond.kind == BondKind::Double
        && !(1..SMALLEST_TRANS_RING).contains(&bond.smallest_ring)
        && is_bent(b)
        && is_bent(c)
}

/// For each stereo double bond, whether it is Z, by RDKit's approximation of the CIP rules.
pub(super) fn zusammen(molecule: &Molecule) -> Vec<Option<bool>> {
    let double_bonds = &molecule.stereo.double_bonds;
    if double_bonds.is_empty() {
        return Vec::new();
    }
    let key =
        |atom: &super::Atom| vec![usize::from(atom.element.number()), usize::from(atom.isotope)];
    let mut keys: Vec<Vec<usize>> = molecule.atoms.iter().map(key).collect();
    let mut n_ranks = 0;
    loop {
        let labels: Vec<_> = double_bonds
            .iter()
            .map(|bond| bond.is_cis_by(&molecule.adjacency, |atom| &keys[atom]))
            .collect();
        let mut distinct: Vec<&Vec<usize>> = keys.iter().collect();
        distinct.sort_unstable();
        distinct.dedup();
        if labels.iter().all(Option::is_some) || distinct.len() == n_ranks {
            return labels;
        }
        n_ranks = distinct.len();
        let ranks: Vec<usize> =
            keys.iter().map(|key| distinct.partition_point(|&other| other < key) + 1).collect();
        for (atom, key) in keys.iter_mut().enumerate() {
            key.clear();
            key.push(ranks[atom]);
            for link in molecule.neighbours(atom) {
                let bond = &molecule.bonds[link.bond];
                let twice_order = if bond.kind == BondKind::Aromatic { 3 } else { 2 * bond.order };
                key.extend(std::iter::repeat_n(ranks[link.atom], twice_order.into()));
            }
            key.extend(std::iter::repeat_n(0, molecule.atoms[atom].hydrogens.into()));
            key[1..].sort_unstable_by(|a, b| b.cmp(a));
        }
    }
}
