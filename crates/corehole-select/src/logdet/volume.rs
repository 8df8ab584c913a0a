//! The log-determinant of a set, kept in d²/2 numbers however many rows the set has.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::basis::{Basis, CoarseBasis};
use crate::{Distance, Error, Vectors};

/// The value f(S) = ln det(I + XᵀX) of a growing set of rows X, and what further rows would add.
///
/// It holds the lower triangular W with WᵀW = (I + XᵀX)⁻¹, so that a row x would add
/// ln(1 + ‖Wx‖²). Updating this root, and not the inverse itself, keeps every gain positive and
/// loses half as many digits.
#[derive(Clone, Debug)]
pub struct Volume {
    width: usize,
    /// The rows of W, each as far as the diagonal.
    factor: Vec<f64>,
    basis: OnceLock<Basis>,
}

impl Volume {
    /// The most columns, at which the factor takes 270 MB.
    pub const MAX_WIDTH: usize = 8192;

    /// The empty set of rows with this many columns.
    pub fn new(width: usize) -> Result<Self, Error> {
        if width > Self::MAX_WIDTH {
            return Err(Error::TooWide(width));
        }
        let mut factor = vec![0.0; triangle(width)];
        (1..=width).for_each(|row| factor[triangle(row) - 1] = 1.0);
        Ok(Self { width, factor, basis: OnceLock::new() })
    }

    /// The value f of the set.
    pub fn logdet(&self) -> f64 {
        (1..=self.width).map(|row| -2.0 * self.factor[triangle(row) - 1].ln()).sum()
    }

    /// Adds all these rows to the set.
    pub fn extend(&mut self, vectors: &Vectors) -> Result<(), Error> {
        self.check_width(vectors)?;
        for row in vectors.rows() {
            self.add(row);
        }
        Ok(())
    }

    /// What each of these rows would add, were it the next to join the set.
    pub fn gains(&self, vectors: &Vectors) -> Result<Vec<f32>, Error> {
        self.check_width(vectors)?;
        let rows: Vec<usize> = (0..vectors.n_items()).collect();
        Ok(self.leverages(vectors, &rows).into_iter().map(f32::ln_1p).collect())
    }

    /// ‖Wx‖² for each of these rows.
    pub(super) fn leverages(&self, vectors: &Vectors, rows: &[usize]) -> Vec<f32> {
        self.basis.get_or_init(|| self.basis_from(Basis::new)).squared_projections(vectors, rows)
    }

    pub(super) fn coarse_basis(&self) -> CoarseBasis {
        self.basis_from(CoarseBasis::new)
    }

    /// One row's gain, in double precision.
    pub(super) fn gain(&self, row: &[f32]) -> f64 {
        let row = widen(row);
        let projected = dispatch!(Level::new(), simd => project(simd, &self.factor, &row));
        projected.iter().map(|value| value * value).sum::<f64>().ln_1p()
    }

    /// Adds a row, and returns the u for which every ‖Wx‖² has fallen by (u · x)².
    pub(super) fn add(&mut self, row: &[f32]) -> Vec<f32> {
        self.basis.take();
        let row = widen(row);
        dispatch!(Level::new(), simd => update(&project(simd, &self.factor, &row), &mut self.factor))
    }

    fn basis_from<B>(&self, new: fn(&[&[f32]]) -> B) -> B {
        let factor: Vec<f32> = self.factor.iter().map(|&value| value as f32).collect();
        new(&(0..self.width).map(|row| &factor[triangle(row)..][..=row]).collect::<Vec<_>>())
    }

    fn check_width(&self, vectors: &Vectors) -> Result<(), Error> {
        match vectors.width() {
            found if found == self.width => Ok(()),
            found => Err(Error::WrongWidth { found, expected: self.width }),
        }
    }
}

/// The number of entries in the first `rows` rows of a triangle.
fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

fn widen(row: &[f32]) -> Vec<f64> {
    row.iter().map(|&value| f64::from(value)).collect()
}

/// p = Wx.
#[inline(always)]
fn project<S: Simd>(simd: S, factor: &[f64], x: &[f64]) -> Vec<f64> {
    let mut projected = vec![0.0; x.len()];
    for (row, entry) in projected.iter_mut().enumerate() {
        let weights = factor[triangle(row)..][..=row].chunks_exact(S::f64s::LEN);
        let values = x[..=row].chunks_exact(S::f64s::LEN);
        let rest: f64 =
            weights.remainder().iter().zip(values.remainder()).map(|(w, x)| w * x).sum();
        let mut sum = S::f64s::splat(simd, 0.0);
        for (weights, values) in weights.zip(values) {
            sum =
                S::f64s::from_slice(simd, weights).mul_add(S::f64s::from_slice(simd, values), sum);
        }
        *entry = sum.reduce_sum() + rest;
    }
    projected
}

/// W ← T⁻¹W, where T Tᵀ = I + p pᵀ. With tᵢ = 1 + Σ pⱼ² and sᵢ = Σ pⱼ Wⱼ over the rows j before i,
/// row i becomes (Wᵢ − pᵢ sᵢ / tᵢ) √(tᵢ / tᵢ₊₁). Returns the last s / √t.
#[inline(always)]
fn update(projected: &[f64], factor: &mut [f64]) -> Vec<f32> {
    let (mut total, mut sums) = (1.0_f64, vec![0.0; projected.len()]);
    for (row, &entry) in projected.iter().enumerate() {
        let next_total = total + entry * entry;
        let (share, shrink) = (entry / total, (total / next_total).sqrt());
        for (weight, sum) in factor[triangle(row)..][..=row].iter_mut().zip(&mut sums) {
            (*weight, *sum) = ((*weight - share * *sum) * shrink, *sum + entry * *weight);
        }
        total = next_total;
    }
    sums.iter().map(|sum| (sum / total.sqrt()) as f32).collect()
}
