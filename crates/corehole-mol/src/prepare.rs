//! From a record to a structure that a model can take: repaired if that is unambiguous, else refused.

use crate::chem::{Atom, BondKind, Hybridisation, Molecule, add_hydrogens, build_structure};
use crate::record::ConnectionTable;
use crate::screen::{check_elements, is_flat};
use crate::vector::{norm, sub};
use crate::{Atoms, Content, Element, Record, Refusal, Structure};

/// What the caller's model can treat, and how structures are built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The elements that a molecule may hold.
    pub elements: Vec<Element>,
    /// The seed of the 3D builder.
    pub seed: u64,
}

/// A structure that has passed [`Structure::screen`].
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    /// The atoms, under the record's name. Those that the record listed come first, in its order.
    pub structure: Structure,
    /// Where the positions come from.
    pub origin: Origin,
    /// Something about how the record was read that its user should be told.
    pub note: Option<&'static str>,
}

/// Where a structure's positions come from, which decides what a direction refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// They are the record's own.
    Given,
    /// The record's atoms are where it put them, and hydrogens were added.
    HydrogensAdded,
    /// They were built from a SMILES or a drawing, in a frame of the builder's choosing.
    Built,
}

impl Options {
    /// Allows these elements, with seed 0.
    pub fn new(elements: impl Into<Vec<Element>>) -> Self {
        Self { elements: elements.into(), seed: 0 }
    }
}

impl Record {
    /// Screens the molecule, after building 3D coordinates or adding hydrogens where its bonds are
    /// given. This is the costly half of reading, and is meant to run on many threads.
    pub fn prepare(&self, options: &Options) -> Result<Prepared, Refusal> {
        let ((mut structure, origin), note) = match &self.content {
            Content::Smiles(smiles) => (build(&Molecule::from_smiles(smiles)?, options)?, None),
            Content::Atoms(atoms) => (atoms.prepare(options)?, atoms.note),
        };
        structure.name.clone_from(&self.name);
        Ok(Prepared { structure, origin, note })
    }

    /// The molecular graph, of any elements and charge. Without declared bonds it is perceived from
    /// the coordinates, which must then have their hydrogens and be in ångström.
    pub fn graph(&self) -> Result<Molecule, Refusal> {
        let atoms = match &self.content {
            Content::Smiles(smiles) => return Ok(Molecule::from_smiles(smiles)?),
            Content::Atoms(atoms) => atoms,
        };
        let structure = &atoms.structure;
        let declared =
            atoms.table.as_ref().map(|table| table.molecule(&structure.positions_angstrom));
        if atoms.table.as_ref().is_some_and(|table| !table.inferred)
            && let Some(Ok(molecule)) = declared
        {
            return Ok(molecule);
        }
        let mut elements = structure.elements.clone();
        elements.sort_unstable();
        elements.dedup();
        match (structure.screen(&elements), declared) {
            (Err(_), Some(declared)) => Ok(declared?),
            (Ok(()) | Err(Refusal::Multiplicity(_)), _) => Ok(Molecule::from_structure(structure)?),
            // Bonds can be perceived in an ion or a radical, if the file says that it is one.
            (Err(Refusal::Unsaturated { .. }), _)
                if atoms.charge != 0 || atoms.unpaired_electrons > 0 =>
            {
                Ok(Molecule::from_structure(structure)?)
            }
            (Err(refusal), None) => Err(refusal),
        }
    }
}

impl Atoms {
    fn prepare(&self, options: &Options) -> Result<(Structure, Origin), Refusal> {
        let structure = &self.structure;
        structure.check_lists(&options.elements)?;
        check_state(self.charge, self.unpaired_electrons as usize)?;
        let verdict = structure.screen(&options.elements);
        let as_given =
            |verdict: Result<(), Refusal>| verdict.map(|()| (structure.clone(), Origin::Given));
        let Some(table) = self.table.as_ref().filter(|_| structure.cell.is_none()) else {
            return as_given(verdict);
        };
        if !table.inferred {
            let charge = table.atoms.iter().map(|atom| i32::from(atom.charge)).sum();
            check_state(
                charge,
                table.atoms.iter().map(|atom| usize::from(atom.radical_electrons)).sum(),
            )?;
        }
        let positions = &structure.positions_angstrom;
        let is_level = positions.iter().all(|position| position[2] == positions[0][2]);
        let is_called_2d = table.dimensions == Some(2);
        let may_be_drawn = is_level || is_called_2d || positions.len() > 3 && is_flat(positions);
        let is_drawing = verdict == Err(Refusal::Drawing)
            || is_level && is_called_2d
            || may_be_drawn && !lengths_fit(table, structure);
        // Sound coordinates outrank bond orders, which converters often get wrong, as in fullerenes.
        let has =
            |wanted: fn(Element) -> bool| structure.elements.iter().any(|&element| wanted(element));
        if !is_drawing
            && verdict.is_ok()
            && (has(|element| element == Element::H) || !has(|element| element != Element::C))
        {
            return as_given(verdict);
        }
        let molecule = match table.molecule(positions) {
            Err(_) if !is_drawing && !matches!(verdict, Err(Refusal::MissingHydrogens(_))) => {
                return as_given(verdict);
            }
            molecule => molecule?,
        };
        let missing = molecule.n_unlisted_hydrogens();
        if is_drawing || is_level && missing > 0 && !is_planar_skeleton(table, structure, &molecule)
        {
            return build(&molecule, options);
        }
        check_molecule(&molecule, options)?;
        // Where most hydrogens are listed, a gap is as likely an undeclared charge or radical.
        if missing == 0 || missing < hydrogens_on_carbon(table) {
            return as_given(verdict);
        }
        let completed = add_hydrogens(&molecule, positions)?;
        completed.screen(&options.elements)?;
        Ok((completed, Origin::HydrogensAdded))
    }
}

fn build(molecule: &Molecule, options: &Options) -> Result<(Structure, Origin), Refusal> {
    check_molecule(molecule, options)?;
    let structure = build_structure(molecule, options.seed)?;
    structure.screen(&options.elements)?;
    Ok((structure, Origin::Built))
}

fn check_molecule(molecule: &Molecule, options: &Options) -> Result<(), Refusal> {
    check_elements(molecule.atoms().iter().map(|atom| atom.element), &options.elements)?;
    let charge = molecule.component_charges().into_iter().find(|&charge| charge != 0);
    check_state(charge.unwrap_or(0), molecule.radical_electrons())
}

fn check_state(charge: i32, unpaired_electrons: usize) -> Result<(), Refusal> {
    match (charge, unpaired_electrons) {
        (0, 0) => Ok(()),
        (0, _) => Err(Refusal::Multiplicity((unpaired_electrons as u32).saturating_add(1))),
        _ => Err(Refusal::Charge(charge)),
    }
}

fn bond_lengths_angstrom(
    table: &ConnectionTable,
    structure: &Structure,
) -> impl Iterator<Item = f64> {
    let position = |atom: usize| structure.positions_angstrom[atom];
    table.bonds.iter().map(move |bond| norm(sub(position(bond.atoms[0]), position(bond.atoms[1]))))
}

/// Whether every bond has a length that a real bond of its order could have.
fn lengths_fit(table: &ConnectionTable, structure: &Structure) -> bool {
    let mut bonds = table.bonds.iter().zip(bond_lengths_angstrom(table, structure)).peekable();
    bonds.peek().is_some()
        && bonds.all(|(bond, length_angstrom)| {
            let radii = bond.atoms.map(|atom| structure.elements[atom].covalent_radius_angstrom());
            let stretches_angstrom = match bond.kind {
                BondKind::Triple => -0.42..-0.2,
                BondKind::Double => -0.36..-0.05,
                BondKind::Aromatic => -0.25..-0.03,
                _ => -0.27..0.3,
            };
            stretches_angstrom.contains(&(length_angstrom - radii[0] - radii[1]))
        })
}

/// Whether atoms that lie in the xy plane, without their hydrogens, could really do so.
fn is_planar_skeleton(table: &ConnectionTable, structure: &Structure, molecule: &Molecule) -> bool {
    let is_bent_chain = |(index, atom): (usize, &Atom)| {
        (atom.element, atom.hybridisation) == (Element::C, Some(Hybridisation::Sp3))
            && molecule.neighbours(index).len() > 1
    };
    let lengths = || bond_lengths_angstrom(table, structure);
    let spread_angstrom = lengths().fold(0.0, f64::max) - lengths().fold(f64::MAX, f64::min);
    !molecule.atoms().iter().enumerate().any(is_bent_chain)
        && (table.dimensions == Some(3) || spread_angstrom > 0.02)
}

fn hydrogens_on_carbon(table: &ConnectionTable) -> usize {
    let ends = table.bonds.iter().map(|bond| bond.atoms.map(|atom| table.atoms[atom].element));
    ends.filter(|ends| ends.contains(&Element::H) && ends.contains(&Element::C)).count()
}
