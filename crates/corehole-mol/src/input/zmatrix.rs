//! The atom lines of quantum chemistry inputs: Cartesian, or placed by a Z-matrix.

use std::collections::HashMap;

use super::words;
use crate::record::{check_atom_count, excerpt};
use crate::vector::{Vector, add_scaled, cross, norm, scale, sub};
use crate::{Atoms, Element};

/// Atoms as they are placed. Dummy and ghost atoms can be referred to, but are not kept.
pub(super) struct Geometry {
    pub(super) atoms: Atoms,
    pub(super) variables: HashMap<String, f64>,
    unit_angstrom: f64,
    positions: Vec<Vector>,
    labels: HashMap<String, usize>,
}

impl Geometry {
    pub(super) fn new(charge: i32, multiplicity: u32, unit_angstrom: f64) -> Self {
        let unpaired_electrons = multiplicity.saturating_sub(1);
        let atoms = Atoms { charge, unpaired_electrons, ..Atoms::default() };
        let (variables, labels) = (HashMap::new(), HashMap::new());
        Self { atoms, variables, unit_angstrom, positions: Vec::new(), labels }
    }

    /// How many atoms have been placed, dummies included.
    pub(super) fn placed(&self) -> usize {
        self.positions.len()
    }

    pub(super) fn add(
        &mut self,
        label: &str,
        element: Option<Element>,
        position: Vector,
    ) -> Result<(), String> {
        check_atom_count(self.positions.len() + 1)?;
        self.labels.insert(label.to_ascii_lowercase(), self.positions.len());
        self.positions.push(position);
        element.map_or(Ok(()), |element| self.atoms.push(element, position))
    }

    pub(super) fn cartesian(&self, row: &[&str]) -> Result<Vector, String> {
        let &[x, y, z, ..] = row else { return Err("expected three coordinates".into()) };
        Ok(scale([self.value(x)?, self.value(y)?, self.value(z)?], self.unit_angstrom))
    }

    /// Places an atom by `atom distance atom angle atom dihedral`, as far as there are atoms before it.
    /// The first lies at the origin, the second on z and the third in the xz plane.
    pub(super) fn internal(&mut self, row: &[&str]) -> Result<Vector, String> {
        self.atoms.note =
            Some("a Z-matrix has no frame: atom 2 was put on z and atom 3 in the xz plane");
        let needed = self.placed().min(3);
        if row.len() < 2 * needed {
            return Err("expected three coordinates or a row of a Z-matrix".into());
        }
        if needed == 3 && matches!(row.get(6), Some(&("1" | "-1"))) {
            return Err("an atom placed by two angles is not supported".into());
        }
        let (mut anchors, mut values) = ([[0.0; 3]; 3], [0.0; 3]);
        for index in 0..needed {
            anchors[index] = self.anchor(row[2 * index])?;
            values[index] = self.value(row[2 * index + 1])?;
        }
        let (distance, angle, dihedral) =
            (values[0] * self.unit_angstrom, values[1].to_radians(), values[2].to_radians());
        let [bonded, angled, twisted] = anchors;
        let towards = match needed {
            0 | 1 => return Ok(add_scaled(bonded, distance, [0.0, 0.0, 1.0])),
            2 => [1.0, 0.0, 0.0],
            _ => sub(twisted, angled),
        };
        let axis = scale(sub(bonded, angled), 1.0 / norm(sub(bonded, angled)));
        let along = add_scaled(bonded, -distance * angle.cos(), axis);
        let (normal, radius) = (cross(axis, towards), distance * angle.sin());
        if norm(normal) < 1e-6 {
            let undefined = || "the dihedral is undefined, as its three atoms lie on a line".into();
            return (radius.abs() < 1e-6).then_some(along).ok_or_else(undefined);
        }
        let normal = scale(normal, 1.0 / norm(normal));
        let in_plane = add_scaled(along, radius * dihedral.cos(), cross(normal, axis));
        Ok(add_scaled(in_plane, radius * dihedral.sin(), normal))
    }

    fn anchor(&self, word: &str) -> Result<Vector, String> {
        let by_number = word.parse::<usize>().ok().map(|number| number.wrapping_sub(1));
        let index = by_number.or_else(|| self.labels.get(&word.to_ascii_lowercase()).copied());
        let position = index.and_then(|index| self.positions.get(index).copied());
        position.ok_or_else(|| format!("'{}' is no earlier atom", excerpt(word)))
    }

    fn value(&self, word: &str) -> Result<f64, String> {
        let variable = || {
            let value =
                self.variables.get(&word.trim_start_matches(['-', '+']).to_ascii_lowercase())?;
            Some(if word.starts_with('-') { -value } else { *value })
        };
        let value = words::number(word).or_else(variable);
        value.ok_or_else(|| format!("'{}' is neither a number nor a variable", excerpt(word)))
    }
}
