//! Atoms in space.

use std::io::{self, Write};
use std::ops::ControlFlow;

use crate::neighbours::visit_neighbours;
use crate::vector::norm;
use crate::{Cell, Element, hill_formula};

/// One bohr in ångström.
pub const BOHR_ANGSTROM: f64 = 0.529_177_210_903;

/// A bond may exceed the sum of the covalent radii by this much. It covers thermal motion, and stops
/// short of the 1.85 Å between the unbonded bridgeheads of bicyclo\[1.1.1\]pentane.
const BOND_TOLERANCE_ANGSTROM: f64 = 0.3;

/// A molecule, a cluster or the contents of a periodic cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Structure {
    /// What the user calls it; may be empty.
    pub name: String,
    /// The element of each atom.
    pub elements: Vec<Element>,
    /// The position of each atom.
    pub positions_angstrom: Vec<[f64; 3]>,
    /// The lattice, if the structure is periodic.
    pub cell: Option<Cell>,
}

impl Structure {
    /// The formula in Hill order.
    pub fn formula(&self) -> String {
        hill_formula(self.elements.iter().copied())
    }

    /// How many atoms are not hydrogen.
    pub fn heavy_atoms(&self) -> usize {
        self.elements.iter().filter(|&&element| element != Element::H).count()
    }

    /// The pairs of atoms that are near enough to be bonded, sorted, with the lower index first.
    /// Bonds through the walls of a cell count.
    pub fn bonds(&self) -> Vec<[usize; 2]> {
        let mut bonds = Vec::new();
        let _ = visit_neighbours::<()>(self, self.longest_bond_angstrom(), |atom, neighbours| {
            let bonded = neighbours.iter().filter(|other| {
                let limit = bond_limit_angstrom(self.elements[atom], self.elements[other.atom]);
                atom < other.atom && norm(other.offset_angstrom) < limit
            });
            bonds.extend(bonded.map(|other| [atom, other.atom]));
            ControlFlow::Continue(())
        });
        bonds.sort_unstable();
        bonds.dedup();
        bonds
    }

    /// Writes one frame of extended XYZ, with the name, the cell and `fields` on its comment line.
    pub fn write_xyz(&self, mut out: impl Write, fields: &[(&str, &str)]) -> io::Result<()> {
        write!(out, "{}\nname={}", self.elements.len(), quoted(&self.name))?;
        for (key, value) in fields {
            write!(out, " {key}={}", quoted(value))?;
        }
        if let Some(cell) = &self.cell {
            let lattice: Vec<_> =
                cell.vectors_angstrom().as_flattened().iter().map(f64::to_string).collect();
            let periodic = cell.periodic().map(|repeats| if repeats { "T" } else { "F" });
            write!(out, r#" Lattice="{}" pbc="{}""#, lattice.join(" "), periodic.join(" "))?;
        }
        writeln!(out)?;
        for (element, [x, y, z]) in self.elements.iter().zip(&self.positions_angstrom) {
            writeln!(out, "{element:<2} {x:12.6} {y:12.6} {z:12.6}")?;
        }
        Ok(())
    }

    /// No two atoms of this structure are bonded at a greater distance.
    fn longest_bond_angstrom(&self) -> f64 {
        self.elements.iter().map(|&a| bond_limit_angstrom(a, a)).fold(0.0, f64::max)
    }
}

/// Two atoms closer than this are bonded.
fn bond_limit_angstrom(a: Element, b: Element) -> f64 {
    a.covalent_radius_angstrom() + b.covalent_radius_angstrom() + BOND_TOLERANCE_ANGSTROM
}

/// In double quotes, on one line. Other backslashes stay single, as SMILES need and shells allow.
fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '"'
            || character == '\\' && matches!(characters.peek(), None | Some('"' | '\\'))
        {
            out.push('\\');
        }
        out.push(if character.is_control() { ' ' } else { character });
    }
    out + "\""
}
