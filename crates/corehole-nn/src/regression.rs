//! Small linear fits in double precision.

use nalgebra::{DMatrix, DVector};

/// The B that minimises ‖X B − Y‖² + Σ_i penalty_i ‖B_i‖², for positive penalties.
pub(crate) fn ridge(
    x: &DMatrix<f64>,
    y: &DMatrix<f64>,
    penalties: DVector<f64>,
) -> Option<DMatrix<f64>> {
    let transposed = x.transpose();
    let normal = &transposed * x + DMatrix::from_diagonal(&penalties);
    Some(normal.cholesky()?.solve(&(transposed * y)))
}

/// A matrix's entries row by row, as a model file holds them.
pub(crate) fn row_major(matrix: &DMatrix<f64>) -> Vec<f32> {
    matrix.transpose().iter().map(|&value| value as f32).collect()
}

/// The inverse of [`row_major`].
pub(crate) fn from_row_major(values: &[f32], columns: usize) -> DMatrix<f64> {
    DMatrix::from_row_iterator(
        values.len() / columns,
        columns,
        values.iter().map(|&v| f64::from(v)),
    )
}
