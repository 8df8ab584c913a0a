//! Bemis-Murcko scaffolds (J. Med. Chem. 39, 2887, 1996), and DeepChem's split by them.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::graph::Adjacency;
use super::stereo::Stereo;
use super::{Atom, Bond, BondKind, Molecule, valence};

/// A part of a split data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// For fitting.
    Train,
    /// For choosing between models.
    Valid,
    /// For the final score.
    Test,
}

/// Why a scaffold split is not possible.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SplitError {
    /// The fractions are not shares of a whole.
    #[error("the fractions {0:?} must not be negative and must add up to 1")]
    Fractions([f64; 3]),
    /// One group is larger than every part, so the parts would be nothing like those asked for.
    #[error(
        "{size} of the {total} molecules {}, which is more than any part may hold",
        if scaffold.is_empty() { "have no ring and so share the empty scaffold".into() } else { format!("share the scaffold {scaffold}") }
    )]
    GroupTooLarge {
        /// The group's key; empty for the molecules without rings.
        scaffold: String,
        /// Its number of molecules.
        size: usize,
        /// The number of all molecules.
        total: usize,
    },
}

impl Molecule {
    /// The canonical SMILES of the rings, the chains between them and the atoms double-bonded to
    /// either, without stereochemistry or isotopes. Empty for a molecule with no ring.
    pub fn scaffold(&self) -> String {
        if self.rings.is_empty() {
            return String::new();
        }
        let n_atoms = self.atoms.len();
        let mut degree: Vec<usize> = (0..n_atoms).map(|atom| self.neighbours(atom).len()).collect();
        for mut leaf in 0..n_atoms {
            while degree[leaf] == 1 {
                degree[leaf] = 0;
                let Some(stem) = self.neighbours(leaf).iter().find(|link| degree[link.atom] > 0)
                else {
                    break;
                };
                leaf = stem.atom;
                degree[leaf] -= 1;
            }
        }
        let on_core = |bond: &Bond| {
            bond.kind == BondKind::Double && bond.atoms.iter().any(|&atom| degree[atom] > 0)
        };
        let kept: Vec<usize> = (0..n_atoms)
            .filter(|&atom| degree[atom] > 0 || self.bonds_of(atom).any(on_core))
            .collect();
        let mut index = vec![None; n_atoms];
        kept.iter().enumerate().for_each(|(new, &old)| index[old] = Some(new));

        let renumbered = |bond: &Bond| {
            Some(Bond { atoms: [index[bond.atoms[0]]?, index[bond.atoms[1]]?], ..*bond })
        };
        let mut bonds = Vec::with_capacity(self.bonds.len());
        bonds.extend(self.bonds.iter().filter_map(renumbered));
        let mut scaffold = Self {
            atoms: kept.iter().map(|&atom| Atom { isotope: 0, ..self.atoms[atom] }).collect(),
            adjacency: Adjacency::new(kept.len(), bonds.iter().map(|bond| bond.atoms)),
            bonds,
            rings: Vec::new(),
            stereo: Stereo::default(),
            listed: Vec::new(),
        };
        for (new, &old) in kept.iter().enumerate() {
            if scaffold.neighbours(new).len() < self.neighbours(old).len() {
                scaffold.fill_cut_bonds(new);
            }
        }
        scaffold.canonical_smiles()
    }

    /// Gives an atom the hydrogens of its lowest valence, as RDKit does after a cut.
    fn fill_cut_bonds(&mut self, index: usize) {
        let atom = self.atoms[index];
        let used =
            self.valence(index) - i32::from(atom.hydrogens) + i32::from(atom.radical_electrons);
        let filled = valence::filled(self.number(index), atom.charge, used).unwrap_or(used);
        self.atoms[index].hydrogens = (filled - used) as u8;
    }
}

/// Assigns each molecule to a part so that no scaffold is in two, exactly as DeepChem does.
///
/// Groups of equal keys go, largest first and then latest first, to the first part that has room
/// for them. All molecules without rings share the empty key.
///
/// # Errors
/// Fractions that are not shares of a whole, or a group larger than any part. DeepChem would then
/// return a training part that is empty, or nearly so.
pub fn scaffold_split(
    keys: &[impl AsRef<str>],
    fractions: [f64; 3],
) -> Result<Vec<Part>, SplitError> {
    let [train, valid, test] = fractions;
    if !(fractions.iter().all(|&fraction| fraction >= 0.0)
        && (train + valid + test - 1.0).abs() < 1e-6)
    {
        return Err(SplitError::Fractions(fractions));
    }
    // A group goes by the index of its first member.
    let mut groups = HashMap::new();
    let group_of: Vec<usize> = keys
        .iter()
        .enumerate()
        .map(|(index, key)| *groups.entry(key.as_ref()).or_insert(index))
        .collect();
    let mut sizes = vec![0; keys.len()];
    group_of.iter().for_each(|&group| sizes[group] += 1);
    let mut order: Vec<usize> = groups.into_values().collect();
    order.sort_unstable_by_key(|&group| Reverse((sizes[group], group)));

    let total = keys.len();
    let fits = |size: usize, fraction: f64| size as f64 <= fraction * total as f64;
    if let Some(&group) =
        order.first().filter(|&&group| !fits(sizes[group], train.max(valid).max(test)))
    {
        let scaffold = keys[group].as_ref().to_owned();
        return Err(SplitError::GroupTooLarge { scaffold, size: sizes[group], total });
    }
    let mut parts = vec![Part::Test; total];
    let (mut n_train, mut n_valid) = (0, 0);
    for group in order {
        if fits(n_train + sizes[group], train) {
            n_train += sizes[group];
            parts[group] = Part::Train;
        } else if fits(n_train + n_valid + sizes[group], train + valid) || test == 0.0 {
            n_valid += sizes[group];
            parts[group] = Part::Valid;
        }
    }
    Ok(group_of.into_iter().map(|group| parts[group]).collect())
}
