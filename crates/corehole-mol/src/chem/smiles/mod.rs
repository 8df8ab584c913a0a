//! Reading and writing SMILES.

mod parse;
mod write;

use super::{Molecule, valence};

/// Whether canonical SMILES writes an atom in brackets, stereochemistry aside.
pub(super) fn needs_brackets(molecule: &Molecule, index: usize) -> bool {
    let (atom, number) = (&molecule.atoms[index], molecule.number(index));
    if !matches!(number, 5..=9 | 15..=17 | 35 | 53)
        || (atom.charge, atom.isotope, atom.radical_electrons) != (0, 0, 0)
    {
        return true;
    }
    let (valence, usual) = (molecule.valence(index), valence::usual(number));
    let unusual = if atom.hydrogens > 0 {
        valence != usual[0] || atom.aromatic && number != 6
    } else {
        !usual.contains(&valence)
    };
    unusual
        || molecule
            .neighbours(index)
            .iter()
            .any(|link| valence::is_metal(molecule.number(link.atom)))
}
