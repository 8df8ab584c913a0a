//! Extended-connectivity fingerprints (Rogers and Hahn, J. Chem. Inf. Model. 50, 742, 2010).

use super::Molecule;
use super::canonical::mix;

/// ECFP4 (Morgan radius 2) as unfolded counts: `(id, count)` pairs, sorted by id.
///
/// The ids are our own hashes. Similarities between these fingerprints equal RDKit's.
pub fn ecfp4_counts(molecule: &Molecule) -> Vec<(u32, u32)> {
    let n_atoms = molecule.atoms.len();
    let first_id = |(index, atom): (usize, &super::Atom)| {
        // RDKit sees an isotope as its whole number of daltons above or below the mean mass.
        let excess = if atom.isotope == 0 {
            0
        } else {
            (f64::from(atom.isotope) - atom.element.mass_da()) as i8
        };
        let (number, degree) = (atom.element.number(), molecule.coordination(index) as u8);
        let deuterons =
            molecule.neighbours(index).iter().filter(|link| molecule.number(link.atom) == 1);
        let hydrogens = atom.hydrogens + deuterons.count() as u8;
        let bytes = [
            number,
            degree,
            hydrogens,
            atom.charge as u8,
            excess as u8,
            atom.in_ring().into(),
            0,
            0,
        ];
        mix(0, u64::from_le_bytes(bytes))
    };
    let mut ids: Vec<u64> = molecule.atoms.iter().enumerate().map(first_id).collect();
    let mut counted = Vec::with_capacity(3 * n_atoms);
    counted.extend(ids.iter().map(|&id| id as u32));

    // Each environment as a hash of its set of bonds, its radius and its id.
    let mut environments = Vec::with_capacity(2 * n_atoms);
    let mut bonds = Vec::with_capacity(16);
    for radius in 1..=2 {
        let next_id = |atom: usize| {
            let seen = molecule
                .neighbours(atom)
                .iter()
                .map(|link| mix(ids[link.atom], molecule.bonds[link.bond].kind as u64));
            mix(mix(ids[atom], radius), seen.fold(0, u64::wrapping_add))
        };
        ids = (0..n_atoms).map(next_id).collect();
        for (atom, &id) in ids.iter().enumerate() {
            bonds.clear();
            for link in molecule.neighbours(atom) {
                match radius {
                    1 => bonds.push(link.bond),
                    _ => bonds.extend(molecule.neighbours(link.atom).iter().map(|link| link.bond)),
                }
            }
            bonds.sort_unstable();
            bonds.dedup();
            let set = bonds.iter().map(|&bond| mix(0, bond as u64)).reduce(u64::wrapping_add);
            environments.extend(set.map(|set| (set, radius, id)));
        }
    }
    environments.sort_unstable();
    environments.dedup_by_key(|environment| environment.0);
    counted.extend(environments.iter().map(|environment| environment.2 as u32));
    counted.sort_unstable();
    counted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect()
}
