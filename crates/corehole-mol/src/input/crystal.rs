//! The cell lengths and angles of PDB and MOL2 files, which often stand for no crystal.

use super::words;
use crate::{Atoms, Cell};

/// Diamond has 0.176 atoms in each Å³. A denser cell is a placeholder or a mere bounding box.
const MOST_ATOMS_PER_CUBIC_ANGSTROM: f64 = 0.19;
/// With this much vacuum along every axis, the box is not felt.
const VACUUM_ANGSTROM: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Parameters {
    vectors_angstrom: [[f64; 3]; 3],
    /// Whether the space group is P1, so that the listed atoms fill the cell.
    is_whole_cell: bool,
}

impl Parameters {
    /// From a, b, c in Å and α, β, γ in degrees, with a along x and b in the xy plane.
    pub(super) fn read(row: &[&str], is_whole_cell: bool) -> Result<Self, String> {
        let triple = |skipped| words::position(row.iter().copied().skip(skipped));
        let (Ok([a, b, c]), Ok(angles)) = (triple(0), triple(3)) else {
            return Err("expected the cell's three lengths and three angles".into());
        };
        let [cos_alpha, cos_beta, cos_gamma] = angles.map(|angle| angle.to_radians().cos());
        let sin_gamma = angles[2].to_radians().sin();
        let (x, y) = (cos_beta, (cos_alpha - cos_beta * cos_gamma) / sin_gamma);
        let third = [c * x, c * y, c * (1.0 - x * x - y * y).sqrt()];
        let vectors_angstrom = [[a, 0.0, 0.0], [b * cos_gamma, b * sin_gamma, 0.0], third];
        Ok(Self { vectors_angstrom, is_whole_cell })
    }

    /// Makes the atoms periodic if the cell is a real one that they fill.
    pub(super) fn apply_to(self, atoms: &mut Atoms) {
        let positions = &atoms.structure.positions_angstrom;
        let heights = [0, 1, 2].map(|axis| self.vectors_angstrom[axis][axis]);
        let extent = |axis: usize| {
            let along = positions.iter().map(|position| position[axis]);
            along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
        };
        let density = positions.len() as f64 / heights.iter().product::<f64>();
        let is_vacuum = (0..3).all(|axis| heights[axis] - extent(axis) > VACUUM_ANGSTROM);
        let is_real = density < MOST_ATOMS_PER_CUBIC_ANGSTROM;
        if is_real && !self.is_whole_cell {
            atoms.note = Some(
                "the space group is not P1, so the listed atoms are taken alone, without the crystal around them",
            );
        } else if is_real && !is_vacuum {
            atoms.structure.cell = Cell::new(self.vectors_angstrom, [true; 3]).ok();
        }
    }
}
