//! Directions between atoms.

use crate::vector::{Vector, add_scaled, dot, norm, scale};

/// The vector scaled to length 1; zero stays zero.
pub(super) fn unit(vector: Vector) -> Vector {
    scale(vector, 1.0 / norm(vector).max(1e-12))
}

/// The part of a vector at right angles to a unit vector.
pub(super) fn across(vector: Vector, axis: Vector) -> Vector {
    add_scaled(vector, -dot(vector, axis), axis)
}
