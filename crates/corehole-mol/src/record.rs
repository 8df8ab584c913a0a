//! One entry of a molecule file, as written.

use std::fmt;

use crate::chem::{AtomSpec, BondKind, ChemError, Molecule, MoleculeBuilder, Wedge};
use crate::limits::MAX_ATOMS;
use crate::{Element, Structure};

/// A frame, a model or a table row. Nothing has been checked beyond its syntax.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its place in the file, from 0. Records that could not be read count too.
    pub index: usize,
    /// The line or row on which it starts, from 1.
    pub line: usize,
    /// Its title, or its SMILES if it has none; may be empty.
    pub name: String,
    /// A table's columns, an SDF's data fields or an XYZ comment's `key=value` pairs, in order.
    pub fields: Vec<(String, String)>,
    /// The molecule.
    pub content: Content,
}

/// How a record gives its molecule.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "records are streamed, and most hold atoms")]
pub enum Content {
    /// A SMILES string, not yet parsed.
    Smiles(String),
    /// Atoms with coordinates, which may be those of a drawing.
    Atoms(Atoms),
}

/// Coordinates, with whatever the file declares about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Atoms {
    /// The atoms as written. The name is in the [`Record`].
    pub structure: Structure,
    /// The net charge, or 0 if none is declared.
    pub charge: i32,
    /// The spin multiplicity less one, or 0 if none is declared.
    pub unpaired_electrons: u32,
    pub(crate) table: Option<ConnectionTable>,
    pub(crate) note: Option<&'static str>,
}

/// The bonds and formal charges of a MOL or MOL2 record.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ConnectionTable {
    pub(crate) atoms: Vec<AtomSpec>,
    pub(crate) bonds: Vec<TableBond>,
    /// 2 or 3, if the file says.
    pub(crate) dimensions: Option<u8>,
    /// Whether charges and bond orders were inferred from atom types, and so may be wrong.
    pub(crate) inferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TableBond {
    pub(crate) atoms: [usize; 2],
    pub(crate) kind: BondKind,
    pub(crate) wedge: Option<Wedge>,
}

/// A record that could not be read. The records after it are not affected.
///
/// It prints as `record 3 (benzene), line 29: cause`, counting from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct RecordError {
    /// The record's place in the file, from 0.
    pub index: usize,
    /// The line or row at fault, from 1.
    pub line: usize,
    /// The record's title, as far as it was read.
    pub name: String,
    /// The record's columns or fields, as far as they were read.
    pub fields: Vec<(String, String)>,
    /// What is wrong.
    pub cause: String,
}

impl Record {
    /// A record for a SMILES that came from no file.
    pub fn from_smiles(index: usize, smiles: &str) -> Self {
        let smiles = smiles.trim();
        let content = Content::Smiles(smiles.to_owned());
        Self { index, line: index + 1, name: smiles.to_owned(), fields: Vec::new(), content }
    }

    /// The value of the first field with this key, in any letter case.
    pub fn field(&self, key: &str) -> Option<&str> {
        field(&self.fields, key)
    }

    /// An error that names this record, as the reader's own errors do.
    pub fn error(&self, cause: impl fmt::Display) -> RecordError {
        let (name, fields) = (self.name.clone(), self.fields.clone());
        RecordError { index: self.index, line: self.line, name, fields, cause: cause.to_string() }
    }
}

impl Atoms {
    pub(crate) fn push(&mut self, element: Element, position: [f64; 3]) -> Result<(), String> {
        check_atom_count(self.structure.elements.len() + 1)?;
        self.structure.elements.push(element);
        self.structure.positions_angstrom.push(position);
        Ok(())
    }
}

impl From<Structure> for Atoms {
    fn from(structure: Structure) -> Self {
        Self { structure, ..Self::default() }
    }
}

impl ConnectionTable {
    /// The graph, with the stereochemistry that the positions and wedges show.
    pub(crate) fn molecule(&self, positions: &[[f64; 3]]) -> Result<Molecule, ChemError> {
        let mut builder = MoleculeBuilder::new();
        for &atom in &self.atoms {
            builder.add_atom(atom);
        }
        for bond in &self.bonds {
            builder.add_bond(bond.atoms[0], bond.atoms[1], bond.kind, bond.wedge);
        }
        builder.build_with_positions(positions)
    }
}

impl fmt::Display for RecordError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "record {}", self.index + 1)?;
        if !self.name.is_empty() {
            write!(formatter, " ({})", excerpt(&self.name))?;
        }
        write!(formatter, ", line {}: {}", self.line, self.cause)
    }
}

pub(crate) fn field<'a>(fields: &'a [(String, String)], key: &str) -> Option<&'a str> {
    fields.iter().find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| &**value)
}

pub(crate) fn check_atom_count(count: usize) -> Result<(), String> {
    if count > MAX_ATOMS {
        return Err(format!("the record has more than the limit of {MAX_ATOMS} atoms"));
    }
    Ok(())
}

/// The start of some text from a file, made safe to show in a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(LENGTH).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
