//! Periodic cells.

use crate::vector::{Vector, add_scaled, cross, dot, norm, scale};

/// No atom can lie closer than this to its own image, which also bounds the number of images.
const SHORTEST_REPEAT_ANGSTROM: f64 = 1.0;

/// A lattice that repeats along one, two or three of its vectors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    vectors_angstrom: [Vector; 3],
    periodic: [bool; 3],
}

/// The vectors given to [`Cell::new`] span no usable lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the cell is flat, not finite, or repeats in less than {SHORTEST_REPEAT_ANGSTROM} Å")]
pub struct BadCell;

impl Cell {
    /// A cell from its three vectors (the rows) and whether the structure repeats along each.
    pub fn new(vectors_angstrom: [[f64; 3]; 3], periodic: [bool; 3]) -> Result<Self, BadCell> {
        let cell = Self { vectors_angstrom, periodic };
        let usable = |&(vector, dual): &(Vector, Vector)| {
            (SHORTEST_REPEAT_ANGSTROM..f64::INFINITY).contains(&norm(vector))
                && norm(dual) * SHORTEST_REPEAT_ANGSTROM < 2.0
        };
        if cell.axes().iter().all(usable) { Ok(cell) } else { Err(BadCell) }
    }

    /// The three vectors, as rows.
    pub fn vectors_angstrom(&self) -> [[f64; 3]; 3] {
        self.vectors_angstrom
    }

    /// Whether the structure repeats along each vector.
    pub fn periodic(&self) -> [bool; 3] {
        self.periodic
    }

    /// Short, nearly orthogonal vectors for the same lattice, each with its dual vector.
    pub(crate) fn axes(&self) -> Vec<(Vector, Vector)> {
        let mut basis: Vec<Vector> =
            (0..3).filter(|&i| self.periodic[i]).map(|i| self.vectors_angstrom[i]).collect();
        // A skewed basis would need many images. The cap only ends the loop on degenerate input.
        for _ in 0..200 {
            if !shorten(&mut basis) {
                break;
            }
        }
        let normals = match basis[..] {
            [a, b, c] => vec![cross(b, c), cross(c, a), cross(a, b)],
            [a, b] => vec![cross(b, cross(a, b)), cross(a, cross(a, b))],
            _ => basis.clone(),
        };
        basis.iter().zip(normals).map(|(&a, n)| (a, scale(n, 1.0 / dot(a, n)))).collect()
    }
}

/// Subtracts from each vector the multiples of the others that shorten it; says whether any did.
fn shorten(basis: &mut [Vector]) -> bool {
    let mut changed = false;
    for i in 0..basis.len() {
        let mut steps: Vec<Vector> =
            (0..basis.len()).filter(|&j| j != i).map(|j| basis[j]).collect();
        if let [a, b] = steps[..] {
            steps.extend([add_scaled(a, 1.0, b), add_scaled(a, -1.0, b)]);
        }
        for step in steps {
            let multiple = dot(basis[i], step) / dot(step, step);
            if multiple.abs() > 0.501 {
                basis[i] = add_scaled(basis[i], -multiple.round(), step);
                changed = true;
            }
        }
    }
    changed
}
