//! Directions between atoms.

use crate::vector::{Vector, add_scaled, cross, dot, norm, scale, sub};

/// The vector scaled to length 1; zero stays zero.
pub(super) fn unit(vector: Vector) -> Vector {
    scale(vector, 1.0 / norm(vector).max(1e-12))
}

/// The part of a vector at right angles to a unit vector.
pub(super) fn across(vector: Vector, axis: Vector) -> Vector {
    add_scaled(vector, -dot(vector, axis), axis)
}

/// Positive if the last three of an atom's arms run anticlockwise, seen from the first. A lone pair
/// or a missing hydrogen is a zero vector.
pub(super) fn chiral_volume(arms: [Vector; 4]) -> f64 {
    let [a, b, c, _] = arms.map(|arm| sub(arm, arms[3]));
    dot(a, cross(b, c))
}

/// A right-handed Cartesian frame.
pub(super) struct Frame {
    origin: Vector,
    axes: [Vector; 3],
}

impl Frame {
    /// With x along `forward` and y towards `side`, or anywhere if `side` has no part across x.
    pub fn new(origin: Vector, forward: Vector, side: Vector) -> Self {
        let x = unit(forward);
        let sides = [side, [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]].map(|side| across(side, x));
        let y = unit(sides.into_iter().find(|&side| norm(side) > 1e-3).unwrap_or_default());
        Self { origin, axes: [x, y, cross(x, y)] }
    }

    pub fn local(&self, point: Vector) -> Vector {
        self.axes.map(|axis| dot(axis, sub(point, self.origin)))
    }

    pub fn global(&self, point: Vector) -> Vector {
        (0..3).fold(self.origin, |sum, axis| add_scaled(sum, point[axis], self.axes[axis]))
    }
}
