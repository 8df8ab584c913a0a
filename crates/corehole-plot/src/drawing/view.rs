//! Chooses the direction from which a molecule is seen.

use nalgebra::{Matrix3, Rotation3, Vector3};

/// Up to this many atoms, the view is tilted until as few as possible hide each other.
const MAX_ATOMS_TO_UNCOVER: usize = 150;
/// Atoms that appear closer than this start to hide each other.
const CLEARANCE_ANGSTROM: f64 = 0.85;

/// A rotation whose rows point right, up and towards the viewer. It shows the molecule's best
/// plane, with the longest axis level.
pub(crate) fn best_view(positions_angstrom: &[[f64; 3]]) -> Matrix3<f64> {
    let positions: Vec<Vector3<f64>> = positions_angstrom.iter().map(|&p| p.into()).collect();
    let flat = principal_axes(&positions).unwrap_or_else(Matrix3::identity);
    if positions.len() > MAX_ATOMS_TO_UNCOVER {
        return flat;
    }
    let angles = || (-4..=4).map(|step| f64::from(12 * step).to_radians());
    let tilted =
        angles().flat_map(|pitch| angles().map(move |yaw| (pitch, yaw))).map(|(pitch, yaw)| {
            let view = Rotation3::from_euler_angles(pitch, yaw, 0.0) * flat;
            (overlap(&positions, &view) + 0.6 * (pitch * pitch + yaw * yaw), view)
        });
    tilted.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(flat, |(_, view)| view)
}

fn principal_axes(positions: &[Vector3<f64>]) -> Option<Matrix3<f64>> {
    let centre = positions.iter().sum::<Vector3<f64>>() / positions.len() as f64;
    let spread: Matrix3<f64> =
        positions.iter().map(|p| (p - centre) * (p - centre).transpose()).sum();
    // Where the molecule has no preference, as within benzene's plane, the input's axes decide.
    let preference =
        Matrix3::from_diagonal(&Vector3::new(2e-3, 1e-3, 0.0)) * (spread.trace() + 1.0);
    let eigen = (spread + preference).try_symmetric_eigen(1e-12, 100)?;
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [right, up] = [order[0], order[1]].map(|column| {
        let axis = eigen.eigenvectors.column(column).into_owned();
        axis * axis[axis.iamax()].signum()
    });
    // The cross product keeps the frame right-handed, so a chiral molecule is never mirrored.
    Some(Matrix3::from_columns(&[right, up, right.cross(&up)]).transpose())
}

fn overlap(positions: &[Vector3<f64>], view: &Matrix3<f64>) -> f64 {
    let seen: Vec<_> = positions.iter().map(|position| (view * position).xy()).collect();
    let pairs =
        seen.iter().enumerate().flat_map(|(index, a)| seen[..index].iter().map(move |b| a - b));
    pairs.map(|offset| (CLEARANCE_ANGSTROM - offset.norm()).max(0.0).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_molecule_is_seen_along_its_normal_and_never_mirrored() {
        let turn = Rotation3::from_euler_angles(0.4, 1.1, -2.0);
        let flat = [[0.0, 0.0], [1.4, 0.0], [2.1, 1.2], [3.5, 1.2], [-0.7, 1.2]];
        let view = best_view(&flat.map(|[x, y]| (turn * Vector3::new(x, y, 0.0)).into()));
        assert!(((view * (turn * Vector3::z())).z.abs() - 1.0).abs() < 1e-3);
        assert!((view.determinant() - 1.0).abs() < 1e-9);
    }
}
