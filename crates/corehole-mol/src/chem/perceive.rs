//! From a bare connection table to a checked Kekulé form with all its hydrogens.

use super::molecule::Site;
use super::{BondKind, ChemError, Molecule, aromaticity, graph, rings, stereo, valence};

/// Completes a molecule. Atoms marked `open` take as many hydrogens as their valence asks for.
pub(super) fn perceive(molecule: &mut Molecule, open: &[bool]) -> Result<(), ChemError> {
    rings::assign(molecule)?;
    for atom in 0..molecule.atoms.len() {
        separate_charges(molecule, atom);
    }
    kekulise(molecule)?;
    for (atom, &open) in open.iter().enumerate() {
        fill_valence(molecule, atom, open)?;
    }
    aromaticity::assign(molecule);
    stereo::keep_meaningful(molecule);
    Ok(())
}

/// Rewrites five-valent N (nitro, N-oxide, azide), oxo-halogens and P ylides with formal charges.
fn separate_charges(molecule: &mut Molecule, atom: usize) {
    let number = molecule.number(atom);
    if !matches!(number, 7 | 15 | 17 | 35 | 53) || molecule.atoms[atom].charge != 0 {
        return;
    }
    let aromatic = molecule.bonds_of(atom).any(|bond| bond.kind == BondKind::Aromatic);
    let valence = molecule.valence(atom) + i32::from(aromatic);
    let links = molecule.neighbours(atom);
    let find = |molecule: &Molecule, kind, number| {
        molecule.neighbours(atom).iter().copied().find(|link| {
            molecule.bonds[link.bond].kind == kind
                && molecule.number(link.atom) == number
                && molecule.atoms[link.atom].charge == 0
        })
    };
    let transfers = match (number, valence) {
        (7, 5) => 1,
        (15, 5) if links.len() == 3 => {
            let ylide = |link: &graph::Link| {
                molecule.bonds[link.bond].kind == BondKind::Double
                    && matches!(molecule.number(link.atom), 6 | 7)
                    && molecule.neighbours(link.atom).len() >= 2
            };
            usize::from(links.iter().any(ylide))
        }
        (17 | 35 | 53, 3 | 5 | 7) if links.iter().all(|link| molecule.number(link.atom) == 8) => 3,
        _ => 0,
    };
    for _ in 0..transfers {
        let oxo = find(molecule, BondKind::Double, 8).map(|link| (link, BondKind::Single));
        let diazo = || find(molecule, BondKind::Triple, 7).map(|link| (link, BondKind::Double));
        let Some((link, lowered)) = oxo.or_else(diazo) else { break };
        molecule.bonds[link.bond].set_kind(lowered);
        molecule.atoms[link.atom].charge = -1;
        molecule.atoms[atom].charge += 1;
    }
}

/// Gives one double bond to every aromatic atom that has room for it.
fn kekulise(molecule: &mut Molecule) -> Result<(), ChemError> {
    let n_atoms = molecule.atoms.len();
    let stray = |atom: &super::Atom| atom.aromatic && !atom.in_ring();
    if let Some(atom) = molecule.atoms.iter().position(stray) {
        return Err(ChemError::AromaticOutsideRing { atom: listed_number(molecule, atom) });
    }
    for bond in molecule.bonds.iter_mut().filter(|bond| bond.kind == BondKind::Aromatic) {
        if !bond.in_ring() && bond.atoms.iter().all(|&atom| molecule.atoms[atom].in_ring()) {
            bond.kind = BondKind::Single;
            continue;
        }
        for atom in bond.atoms {
            molecule.atoms[atom].aromatic = true;
        }
    }
    if !molecule.atoms.iter().any(|atom| atom.aromatic) {
        return Ok(());
    }
    let has_room = |index: usize| {
        let atom = &molecule.atoms[index];
        let used = molecule.valence(index) + i32::from(atom.radical_electrons);
        atom.aromatic && valence::filled(molecule.number(index), atom.charge, used) > Some(used)
    };
    let needy: Vec<bool> = (0..n_atoms).map(has_room).collect();
    let edges = molecule.bonds.iter().filter(|bond| bond.kind == BondKind::Aromatic);
    let edges = edges.map(|bond| bond.atoms).filter(|atoms| atoms.iter().all(|&atom| needy[atom]));
    let partner = graph::maximum_matching(n_atoms, edges);
    if let Some(atom) = (0..n_atoms).find(|&atom| needy[atom] && partner[atom].is_none()) {
        return Err(ChemError::Kekulisation { atom: listed_number(molecule, atom) });
    }
    for bond in molecule.bonds.iter_mut().filter(|bond| bond.kind == BondKind::Aromatic) {
        let double = partner[bond.atoms[0]] == Some(bond.atoms[1]);
        bond.set_kind(if double { BondKind::Double } else { BondKind::Single });
    }
    for atom in &mut molecule.atoms {
        atom.aromatic = false;
    }
    Ok(())
}

/// Checks an atom's valence, and fills what is left of it with hydrogens or unpaired electrons.
fn fill_valence(molecule: &mut Molecule, index: usize, open: bool) -> Result<(), ChemError> {
    let atom = molecule.atoms[index];
    let number = molecule.number(index);
    let mut used = molecule.valence(index);
    if valence::filled(number, atom.charge, used).is_none() && donate_to_metal(molecule, index) {
        used -= 1;
    }
    if valence::filled(number, atom.charge, used).is_none() {
        let (element, valence) = (atom.element, used as usize);
        return Err(ChemError::Valence { atom: listed_number(molecule, index), element, valence });
    }
    // A bare metal or hydrogen atom in a table is that atom, not its hydride.
    if open && number != 1 && !valence::is_metal(number) {
        let used = used + i32::from(atom.radical_electrons);
        let filled = valence::filled(number, atom.charge, used).unwrap_or(used);
        molecule.atoms[index].hydrogens += (filled - used) as u8;
    } else {
        let unpaired = valence::radical_electrons(number, atom.charge, used);
        molecule.atoms[index].radical_electrons = unpaired.max(atom.radical_electrons);
    }
    Ok(())
}

/// Reads one single bond from an overfull ligand atom to a metal as dative, if it has one.
fn donate_to_metal(molecule: &mut Molecule, atom: usize) -> bool {
    let to_metal = molecule.neighbours(atom).iter().copied().find(|link| {
        molecule.bonds[link.bond].kind == BondKind::Single
            && valence::is_metal(molecule.number(link.atom))
    });
    let is_ligand =
        !valence::is_metal(molecule.number(atom)) && !matches!(molecule.number(atom), 1 | 9);
    let Some(link) = to_metal.filter(|_| is_ligand) else { return false };
    let bond = &mut molecule.bonds[link.bond];
    (bond.atoms, bond.kind) = ([atom, link.atom], BondKind::Dative);
    true
}

/// An atom's number as the user counts it.
fn listed_number(molecule: &Molecule, atom: usize) -> usize {
    molecule.listed.iter().position(|&site| site == Site::Atom(atom)).unwrap_or(atom) + 1
}
