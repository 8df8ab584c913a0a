//! Traceless symmetric tensors as five numbers, in the orthonormal basis
//! xy, xz, yz, x² − y², 2z² − x² − y².

use std::f32::consts::FRAC_1_SQRT_2;

use crate::ops::Real;

pub(super) const FRAC_1_SQRT_6: f32 = 0.408_248_3;

/// The unit vector, then its rank-2 harmonics, which also have length 1.
pub(crate) fn of_direction([x, y, z]: [f32; 3]) -> [f32; 8] {
    const SQRT_3: f32 = 1.732_050_8;
    let (plane, axial) = (0.5 * SQRT_3 * (x * x - y * y), 1.5 * z * z - 0.5);
    [x, y, z, SQRT_3 * x * y, SQRT_3 * x * z, SQRT_3 * y * z, plane, axial]
}

/// The 3 × 3 matrix.
#[inline(always)]
pub(super) fn matrix<R: Real>(t: [R; 5]) -> [[R; 3]; 3] {
    let (xy, xz, yz) = (t[0] * FRAC_1_SQRT_2, t[1] * FRAC_1_SQRT_2, t[2] * FRAC_1_SQRT_2);
    let (plane, axial) = (t[3] * FRAC_1_SQRT_2, t[4] * FRAC_1_SQRT_6);
    [[plane - axial, xy, xz], [xy, (plane + axial) * -1.0, yz], [xz, yz, axial * 2.0]]
}

/// The traceless symmetric part of a bᵀ.
#[inline(always)]
pub(super) fn outer<R: Real>(a: [R; 3], b: [R; 3]) -> [R; 5] {
    let (xx, yy, zz) = (a[0] * b[0], a[1] * b[1], a[2] * b[2]);
    [
        a[0].times_plus(b[1], a[1] * b[0]) * FRAC_1_SQRT_2,
        a[0].times_plus(b[2], a[2] * b[0]) * FRAC_1_SQRT_2,
        a[1].times_plus(b[2], a[2] * b[1]) * FRAC_1_SQRT_2,
        (xx - yy) * FRAC_1_SQRT_2,
        (zz * 2.0 - xx - yy) * FRAC_1_SQRT_6,
    ]
}
