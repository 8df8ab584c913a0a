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

/// The median, or `None` of nothing.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some(0.5 * (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]))
}
