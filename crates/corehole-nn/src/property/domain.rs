//! The chemistry that a model of properties has seen.

use std::collections::BTreeSet;

use corehole_mol::Element;
use corehole_mol::chem::Molecule;
use serde::{Deserialize, Serialize};

/// The range of the training molecules. Outside it, predicted properties are withheld.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    /// Their elements.
    pub atomic_numbers: BTreeSet<u8>,
    /// The most atoms other than hydrogen.
    pub most_heavy_atoms: usize,
    /// Their net charges.
    pub net_charges: BTreeSet<i32>,
    /// Whether any had unpaired electrons.
    pub radicals: bool,
    /// The most separate parts, as in a salt.
    pub most_components: usize,
}

impl Domain {
    pub(super) fn include(&mut self, molecule: &Molecule) {
        self.atomic_numbers.extend(molecule.atoms().iter().map(|atom| atom.element.number()));
        self.most_heavy_atoms = self.most_heavy_atoms.max(heavy_atoms(molecule));
        self.net_charges.insert(molecule.net_charge());
        self.radicals |= molecule.radical_electrons() > 0;
        self.most_components = self.most_components.max(molecule.n_components());
    }

    /// How the molecule lies outside this range, if it does.
    pub fn objection(&self, molecule: &Molecule) -> Option<String> {
        let mut elements = molecule.atoms().iter().map(|atom| atom.element);
        let (heavy, charge, parts) =
            (heavy_atoms(molecule), molecule.net_charge(), molecule.n_components());
        Some(
            if let Some(element) =
                elements.find(|e| *e != Element::H && !self.atomic_numbers.contains(&e.number()))
            {
                format!("no training molecule had {element}")
            } else if !self.net_charges.contains(&charge) {
                format!("no training molecule had a charge of {charge:+}")
            } else if molecule.radical_electrons() > 0 && !self.radicals {
                "no training molecule was a radical".into()
            } else if parts > self.most_components {
                format!(
                    "it has {parts} separate parts, and no training molecule had more than {}",
                    self.most_components
                )
            } else if heavy == 0 || heavy > self.most_heavy_atoms {
                format!(
                    "it has {heavy} heavy atoms, and the training molecules had 1 to {}",
                    self.most_heavy_atoms
                )
            } else {
                return None;
            },
        )
    }
}

fn heavy_atoms(molecule: &Molecule) -> usize {
    molecule.atoms().iter().filter(|atom| atom.element != Element::H).count()
}
