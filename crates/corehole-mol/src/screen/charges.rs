//! Whether each molecule has a neutral, closed-shell Lewis structure.
//!
//! Every valence left over by the single bonds is a node, and a π bond matches two nodes. A node left
//! unmatched, a *hole*, must be an anion that a cation in the same molecule balances: an atom with
//! an extra bond (ammonium, sulphoxide), or a *donor* whose lone pair takes up another hole (azide,
//! pyridinium). Only the verdict is needed, so this is far cheaper than perceiving a graph.

use super::Refusal;
use super::matching::{Matching, Reach};
use super::skeleton::{Skeleton, valence};
use crate::{Element, hill_formula};

pub(super) fn check(skeleton: &Skeleton) -> Result<(), Refusal> {
    let fragment_of = fragments(skeleton);
    let refuse = |atom: usize| {
        let members = skeleton.atoms().filter(|&other| fragment_of[other] == fragment_of[atom]);
        let formula = hill_formula(members.map(|other| skeleton.element(other)));
        Err(Refusal::Unsaturated { formula, atom: skeleton.structure.label(atom) })
    };
    if skeleton.atoms().any(|atom| is_triplet_diatomic(skeleton, atom)) {
        return Err(Refusal::Multiplicity(3));
    }
    let nodes = Nodes::new(skeleton);
    let mut matching = nodes.matching(skeleton);
    for node in nodes.valences() {
        matching.fill(node, Reach::Valences, |_| false);
    }
    // Holes less cations. It is odd where the number of electrons is.
    let mut balance = vec![0; fragment_of.len()];
    for atom in skeleton.atoms() {
        balance[fragment_of[atom]] -= nodes.charges[atom] as isize;
    }
    let holes = |matching: &Matching| -> Vec<usize> {
        nodes.valences().filter(|&node| matching.is_free(node)).collect()
    };
    let is_carbon = |node: usize| skeleton.element(nodes.atoms[node]) == Element::C;
    for hole in holes(&matching) {
        balance[fragment_of[nodes.atoms[hole]]] += 1;
        matching.fill(hole, Reach::Valences, |node| !is_carbon(node));
    }
    // Carbon is the least likely anion, so it is the first to get a donor.
    let mut open = holes(&matching);
    open.sort_by_key(|&hole| !is_carbon(hole));
    for hole in open {
        let balance = &mut balance[fragment_of[nodes.atoms[hole]]];
        if *balance >= 2 && matching.fill(hole, Reach::Donors, |_| false) {
            *balance -= 2;
        }
    }
    // What is left on carbon must be an ylide.
    let cations: Vec<bool> =
        skeleton.atoms().map(|atom| nodes.is_cation(atom, &matching)).collect();
    for hole in holes(&matching) {
        let is_anion = |node: usize| {
            !is_carbon(node) || skeleton.arms(nodes.atoms[node]).iter().any(|arm| cations[arm.atom])
        };
        let atom = nodes.atoms[hole];
        if balance[fragment_of[atom]] != 0 || !matching.fill(hole, Reach::Valences, is_anion) {
            return refuse(atom);
        }
    }
    let unbalanced = |&atom: &usize| cations[atom] && balance[fragment_of[atom]] != 0;
    skeleton.atoms().find(unbalanced).map_or(Ok(()), refuse)
}

struct Nodes {
    /// The atom of each node.
    atoms: Vec<usize>,
    is_donor: Vec<bool>,
    /// Where each atom's nodes start. A donor node is the last of its atom.
    starts: Vec<usize>,
    /// The charge that each atom's single bonds force on it.
    charges: Vec<usize>,
}

impl Nodes {
    fn new(skeleton: &Skeleton) -> Self {
        let count = skeleton.atoms().len();
        let (mut atoms, mut is_donor) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut starts, mut charges) = (Vec::with_capacity(count + 1), Vec::with_capacity(count));
        for atom in skeleton.atoms() {
            let (free, charge, donates) = state(skeleton, atom);
            starts.push(atoms.len());
            charges.push(charge);
            for node in 0..free + usize::from(donates) {
                atoms.push(atom);
                is_donor.push(node == free);
            }
        }
        starts.push(atoms.len());
        Self { atoms, is_donor, starts, charges }
    }

    fn of(&self, atom: usize) -> std::ops::Range<usize> {
        self.starts[atom]..self.starts[atom + 1]
    }

    fn valences(&self) -> impl Iterator<Item = usize> {
        (0..self.atoms.len()).filter(|&node| !self.is_donor[node])
    }

    fn is_cation(&self, atom: usize, matching: &Matching) -> bool {
        self.charges[atom] > 0
            || self.of(atom).any(|node| self.is_donor[node] && !matching.is_free(node))
    }

    fn matching(&self, skeleton: &Skeleton) -> Matching<'_> {
        Matching::new(&self.is_donor, |node, partners| {
            let others = skeleton.arms(self.atoms[node]).iter().flat_map(|arm| self.of(arm.atom));
            partners.extend(
                others.filter(|&other| {
                    other != node && !(self.is_donor[node] && self.is_donor[other])
                }),
            );
        })
    }
}

/// An atom's free valences, its forced positive charge, and whether it can be a donor.
fn state(skeleton: &Skeleton, atom: usize) -> (usize, usize, bool) {
    let (element, arms) = (skeleton.element(atom), skeleton.arms(atom));
    let valence = valence(element).unwrap_or(arms.len());
    // Terminal O, N and S, which can be the anions of a polar bond.
    let is_oxo = |end: usize| {
        skeleton.arms(end).len() == 1
            && matches!(skeleton.element(end), Element::O | Element::N | Element::S)
    };
    let oxo = || arms.iter().filter(|arm| is_oxo(arm.atom)).count();
    let is_heavy = element > Element::F;
    match arms.len().checked_sub(valence) {
        Some(0) if element == Element::N && oxo() >= 2 => (1, 1, false),
        // Past the octet, extra bonds come in neutral pairs (SF₆) unless they are polar (sulphones).
        Some(extra @ 1..) => {
            let polar = if is_heavy { oxo() + (oxo() + extra) % 2 } else { extra };
            (0, polar.min(extra), element == Element::S && (extra == 1 || extra == 2 && polar == 0))
        }
        _ => {
            let ends_carbon_monoxide = || {
                skeleton.element(arms[0].atom) == Element::C
                    && skeleton.arms(arms[0].atom).len() == 1
            };
            let has_lone_pair = matches!(element, Element::N | Element::O | Element::S);
            (valence - arms.len(), 0, has_lone_pair && (arms.len() > 1 || ends_carbon_monoxide()))
        }
    }
}

/// O₂, SO and S₂ have a Lewis structure, yet two unpaired electrons.
fn is_triplet_diatomic(skeleton: &Skeleton, atom: usize) -> bool {
    let is_end = |atom| {
        matches!(skeleton.element(atom), Element::O | Element::S) && skeleton.arms(atom).len() == 1
    };
    is_end(atom) && is_end(skeleton.arms(atom)[0].atom)
}

/// For each atom, one atom that stands for its molecule.
fn fragments(skeleton: &Skeleton) -> Vec<usize> {
    let mut sets = petgraph::unionfind::UnionFind::new(skeleton.atoms().len());
    for atom in skeleton.atoms() {
        for arm in skeleton.arms(atom).iter().filter(|arm| arm.atom < atom) {
            sets.union(atom, arm.atom);
        }
    }
    sets.into_labeling()
}
