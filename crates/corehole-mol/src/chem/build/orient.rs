//! The frame of a built structure.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::chem::Molecule;
use crate::chem::geometry::{Frame, across, unit};
use crate::vector::{Vector, add_scaled, dot, norm, sub};

/// The gap between components, beyond the reach of a network's neighbour lists.
const GAP_ANGSTROM: f64 = 10.0;

/// Turns each component to its principal axes, and lines them up along x from the origin.
pub(super) fn orient(molecule: &Molecule, positions: &mut [Vector]) {
    let (component, n_components) = molecule.adjacency.pieces(|_| true);
    let mut members = vec![Vec::new(); n_components];
    component.iter().enumerate().for_each(|(atom, &component)| members[component].push(atom));
    let mut free_from = None;
    for atoms in members {
        let weighted: Vec<_> = atoms
            .iter()
            .map(|&atom| (molecule.atoms[atom].element.mass_da(), positions[atom]))
            .collect();
        let frame = principal_frame(&weighted);
        atoms.iter().for_each(|&atom| positions[atom] = frame.local(positions[atom]));
        let xs = atoms.iter().map(|&atom| positions[atom][0]);
        let (least, most) = (xs.clone().fold(f64::MAX, f64::min), xs.fold(f64::MIN, f64::max));
        let shift = free_from.map_or(0.0, |free_from| free_from - least);
        atoms.iter().for_each(|&atom| positions[atom][0] += shift);
        free_from = Some(most + shift + GAP_ANGSTROM);
    }
}

/// At the centre of mass, with x along the greatest extent and z along the least. Where that leaves
/// a choice, of sign or between equal moments, the axis points to the first atom that can decide.
fn principal_frame(atoms: &[(f64, Vector)]) -> Frame {
    let total: f64 = atoms.iter().map(|atom| atom.0).sum();
    let centre = atoms
        .iter()
        .fold([0.0; 3], |sum, &(mass, position)| add_scaled(sum, mass / total, position));
    let offsets = atoms.iter().map(|&(mass, position)| (mass, sub(position, centre)));
    let moments = DMatrix::from_fn(3, 3, |row, column| {
        offsets.clone().map(|(mass, r)| mass * r[row] * r[column]).sum::<f64>()
    });
    let SymmetricEigen { eigenvalues, eigenvectors } = SymmetricEigen::new(moments);
    let mut axes: [(f64, Vector); 3] = std::array::from_fn(|axis| {
        (eigenvalues[axis], std::array::from_fn(|row| eigenvectors[(row, axis)]))
    });
    axes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let pointing = |(moment, axis): (f64, Vector), taken: Vector| {
        let equal = axes.iter().filter(|other| (other.0 - moment).abs() <= 0.005 * moment);
        let projected = |(_, offset)| {
            equal
                .clone()
                .fold([0.0; 3], |sum, other| add_scaled(sum, dot(offset, other.1), other.1))
        };
        offsets
            .clone()
            .map(|atom| across(projected(atom), taken))
            .find(|&part| norm(part) > 0.1)
            .map_or(axis, unit)
    };
    let x = pointing(axes[0], [0.0; 3]);
    Frame::new(centre, x, pointing(axes[1], x))
}
