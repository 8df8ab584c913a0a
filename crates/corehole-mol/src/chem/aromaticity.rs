//! Aromaticity, conjugation and hybridisation, decided on the Kekulé form by RDKit's rules.

use std::collections::BTreeSet;

use super::{Bond, BondKind, Hybridisation, Molecule, Ring, valence};

/// The most rings whose common rim is tried for Hückel's rule.
const MAX_FUSED_RINGS: usize = 6;
/// Larger rings are only tried alone.
const MAX_FUSED_RING_SIZE: usize = 24;
/// Sets of rings stop growing when there are this many, which bounds the time for graphenes.
const MAX_RING_SETS: usize = 20_000;

pub(super) fn assign(molecule: &mut Molecule) {
    let n_atoms = molecule.atoms.len();
    let spare: Vec<i32> = (0..n_atoms).map(|atom| spare_electrons(molecule, atom)).collect();
    if !molecule.rings.is_empty() {
        for bond in aromatic_bonds(molecule, &spare) {
            let bond = &mut molecule.bonds[bond];
            bond.conjugated = true;
            if bond.order <= 2 {
                bond.kind = BondKind::Aromatic;
                bond.atoms.iter().for_each(|&atom| molecule.atoms[atom].aromatic = true);
            }
        }
    }
    mark_conjugation(molecule, &spare);
    for atom in 0..n_atoms {
        molecule.atoms[atom].hybridisation = hybridisation(molecule, atom);
    }
}

/// The electrons that an atom could give to a π system, or -1 if it cannot join one.
fn spare_electrons(molecule: &Molecule, index: usize) -> i32 {
    let (atom, number) = (&molecule.atoms[index], molecule.number(index));
    let lowest = valence::usual(number).first().copied().unwrap_or(0);
    let sigma = molecule.sigma_bonds(index);
    if lowest <= 1 || sigma > 3 {
        return -1;
    }
    let unshared = (valence::outer_electrons(number) - lowest - i32::from(atom.charge)).max(0);
    let spare = lowest - sigma + unshared - i32::from(atom.radical_electrons);
    if spare > 1 && molecule.valence(index) - sigma > 1 { 1 } else { spare }
}

/// What a ring atom adds to the Hückel count, or `None` if it cannot be aromatic.
fn pi_electrons(molecule: &Molecule, index: usize, spare: i32) -> Option<i32> {
    let (atom, number) = (&molecule.atoms[index], molecule.number(index));
    if spare < 0 || !atom.in_ring() || !matches!(number, 1..=18 | 34 | 52) {
        return None;
    }
    let lowest = *valence::usual(valence::isoelectronic(number, atom.charge)).first()?;
    let mut multiple = molecule.bonds_of(index).filter(|bond| bond.order > 1);
    let (first, second) = (multiple.next(), multiple.next());
    let radical = atom.radical_electrons > 0 && (number, atom.charge) != (6, 0);
    if second.is_some() || radical || molecule.valence(index) > lowest {
        return None;
    }
    let pull = |number| (valence::outer_electrons(number), std::cmp::Reverse(number));
    let drains = |bond: &Bond| {
        !bond.in_ring() && bond.atoms.iter().any(|&end| pull(molecule.number(end)) > pull(number))
    };
    let drained = first.is_some_and(drains);
    match spare {
        0 => first.map(|bond| bond.in_ring().into()),
        1 if first.is_some() => Some(i32::from(!drained)),
        1 => (atom.charge == 1).then_some(0),
        _ => Some(2 - (spare - i32::from(drained)) % 2),
    }
}

/// The bonds on the rim of any set of fused rings with 4m + 2 π electrons.
fn aromatic_bonds(molecule: &Molecule, spare: &[i32]) -> Vec<usize> {
    let electrons: Vec<Option<i32>> = spare
        .iter()
        .enumerate()
        .map(|(atom, &spare)| pi_electrons(molecule, atom, spare))
        .collect();
    let eligible = |ring: &&Ring| {
        ring.atoms.iter().all(|&atom| electrons[atom].is_some())
            && ring.bonds.iter().all(|&bond| molecule.bonds[bond].kind != BondKind::Dative)
    };
    let rings: Vec<&Ring> = molecule.rings.iter().filter(eligible).collect();
    let mut aromatic = Vec::new();
    let mut unsettled = Vec::new();
    for (index, ring) in rings.iter().enumerate() {
        if ring.atoms.iter().filter_map(|&atom| electrons[atom]).sum::<i32>() % 4 == 2 {
            aromatic.extend(&ring.bonds);
        } else {
            unsettled.push(index);
        }
    }
    if unsettled.is_empty() || rings.len() == 1 {
        return aromatic;
    }
    let mut marked = vec![false; molecule.bonds.len()];
    aromatic.iter().for_each(|&bond| marked[bond] = true);
    let fused = fused_neighbours(&rings, marked.len());
    let mut sets: BTreeSet<Vec<usize>> = unsettled.into_iter().map(|ring| vec![ring]).collect();
    for _ in 1..MAX_FUSED_RINGS {
        // A set matters only while one of its bonds could still become aromatic.
        sets.retain(|set| {
            set.iter().flat_map(|&ring| &rings[ring].bonds).any(|&bond| !marked[bond])
        });
        sets = grow(&sets, &fused);
        for set in &sets {
            let atoms = shared_by_at_most(2, set.iter().map(|&ring| &rings[ring].atoms));
            if atoms.iter().filter_map(|&atom| electrons[atom]).sum::<i32>() % 4 == 2 {
                let rim = shared_by_at_most(1, set.iter().map(|&ring| &rings[ring].bonds));
                rim.into_iter().for_each(|bond| marked[bond] = true);
            }
        }
    }
    (0..marked.len()).filter(|&bond| marked[bond]).collect()
}

/// For each ring, the rings that share exactly one bond with it.
fn fused_neighbours(rings: &[&Ring], n_bonds: usize) -> Vec<Vec<usize>> {
    let small = |ring: &Ring| ring.bonds.len() <= MAX_FUSED_RING_SIZE;
    let mut owners = vec![Vec::new(); n_bonds];
    for (index, ring) in rings.iter().enumerate().filter(|(_, ring)| small(ring)) {
        ring.bonds.iter().for_each(|&bond| owners[bond].push(index));
    }
    let neighbours = |ring: &&Ring| {
        shared_by_at_most(1, ring.bonds.iter().filter(|_| small(ring)).map(|&bond| &owners[bond]))
    };
    rings.iter().map(neighbours).collect()
}

/// Every set with one more neighbouring ring, or none if they are too many.
fn grow(sets: &BTreeSet<Vec<usize>>, fused: &[Vec<usize>]) -> BTreeSet<Vec<usize>> {
    let mut grown = BTreeSet::new();
    for set in sets {
        for &ring in set.iter().flat_map(|&ring| &fused[ring]) {
            if let Err(place) = set.binary_search(&ring) {
                grown.insert([&set[..place], &[ring], &set[place..]].concat());
            }
        }
        if grown.len() > MAX_RING_SETS {
            return BTreeSet::new();
        }
    }
    grown
}

/// The items that occur in at least one and at most `limit` of the lists.
fn shared_by_at_most<'a>(limit: usize, lists: impl Iterator<Item = &'a Vec<usize>>) -> Vec<usize> {
    let mut items: Vec<usize> = lists.flatten().copied().collect();
    items.sort_unstable();
    items.chunk_by(|a, b| a == b).filter(|run| run.len() <= limit).map(|run| run[0]).collect()
}

fn mark_conjugation(molecule: &mut Molecule, spare: &[i32]) {
    let is_open = |index: usize| {
        let number = molecule.number(index);
        let outer = valence::outer_electrons(number);
        spare[index] > 0
            && (molecule.atoms[index].charge != 0
                || molecule.valence(index) <= valence::usual(number)[0])
            && (number <= 10
                || !matches!(outer, 5 | 6)
                || outer == 6 && molecule.coordination(index) < 2)
    };
    let open: Vec<bool> = (0..spare.len()).map(is_open).collect();
    for centre in (0..open.len()).filter(|&atom| open[atom]) {
        let links = molecule.adjacency.of(centre).iter().filter(|link| open[link.atom]);
        let multiple = |bond: &Bond| bond.order > 1 || bond.kind == BondKind::Aromatic;
        if links.clone().count() > 1
            && links.clone().any(|link| multiple(&molecule.bonds[link.bond]))
        {
            links.for_each(|link| molecule.bonds[link.bond].conjugated = true);
        }
    }
}

fn hybridisation(molecule: &Molecule, index: usize) -> Option<Hybridisation> {
    let (atom, number) = (&molecule.atoms[index], molecule.number(index));
    let (sigma, valence) = (molecule.sigma_bonds(index), molecule.valence(index));
    let electrons = valence::outer_electrons(number) - i32::from(atom.charge);
    let unpaired = if valence + electrons < 8 { i32::from(atom.radical_electrons) } else { 0 };
    let unshared = if number == 1 { 0 } else { (electrons - valence - unpaired) / 2 + unpaired };
    let conjugated = || molecule.bonds_of(index).any(|bond| bond.conjugated);
    match sigma + unshared {
        2 => Some(Hybridisation::Sp),
        3 => Some(Hybridisation::Sp2),
        4 if molecule.coordination(index) < 4 && conjugated() => Some(Hybridisation::Sp2),
        4 => Some(Hybridisation::Sp3),
        5 => Some(Hybridisation::Sp3d),
        6 => Some(Hybridisation::Sp3d2),
        _ => None,
    }
}
