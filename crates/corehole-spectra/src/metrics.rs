//! Distances between spectra on the same grid, and counting noise.
//!
//! Spectra may be `f32` or `f64`, and may hold negative values. Empty spectra, unequal lengths and
//! values that are not finite are errors, and so is anything that would otherwise be NaN.

use rand::Rng;
use rand_distr::{Distribution, Poisson};

use crate::{
    Error, Result,
    error::{require, require_length},
};

/// The mean squared error over the bins.
pub fn mse<T: Copy + Into<f64>>(left: &[T], right: &[T]) -> Result<f64> {
    let squares = pairs(left, right)?.map(|(left, right)| (left - right).powi(2));
    finite(squares.sum::<f64>() / left.len() as f64)
}

/// The spectral angle arccos(s·t / |s||t|) in radians, from 0 to π. A zero spectrum has none.
pub fn sam<T: Copy + Into<f64>>(left: &[T], right: &[T]) -> Result<f64> {
    angle(pairs(left, right)?)?
        .ok_or_else(|| Error::Invalid("a spectrum of zeros has no spectral angle".into()))
}

/// Pearson's correlation, from −1 to 1. A constant spectrum has none.
pub fn pearson<T: Copy + Into<f64>>(left: &[T], right: &[T]) -> Result<f64> {
    let count = left.len() as f64;
    let pairs = pairs(left, right)?;
    // Counting from the first bin makes a constant spectrum exactly zero.
    let origin: (f64, f64) = (left[0].into(), right[0].into());
    let pairs = pairs.map(|(left, right)| (left - origin.0, right - origin.1));
    let sums = pairs.clone().fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    angle(pairs.map(|(left, right)| (left - sums.0 / count, right - sums.1 / count)))?
        .map(f64::cos)
        .ok_or_else(|| Error::Invalid("a constant spectrum has no correlation".into()))
}

/// The spectral discriminatory entropy in bits, from a target's distances to a library's spectra.
///
/// H = −Σ p log₂ p with p = distance / Σ distance and 0 log 0 = 0. If every distance is zero nothing
/// is discriminated, and H takes its largest value, log₂ of their number.
pub fn sde(distances: &[f64]) -> Result<f64> {
    require!(!distances.is_empty(), "the entropy needs a library of at least one spectrum");
    require!(distances.iter().all(|&distance| distance >= 0.0), "a distance must be 0 or more");
    let total = finite(distances.iter().sum())?;
    if total == 0.0 {
        return Ok((distances.len() as f64).log2());
    }
    let fractions = distances.iter().map(|distance| distance / total).filter(|&p| p > 0.0);
    Ok(fractions.fold(0.0, |entropy, p| entropy - p * p.log2()))
}

/// Poisson(λS)/λ in each bin, for λ counts per unit of intensity. Bins at or below zero count nothing.
pub fn poisson_noise<T: Copy + Into<f64>>(
    spectrum: &[T],
    lambda: f64,
    rng: &mut impl Rng,
) -> Result<Vec<f64>> {
    require!(lambda > 0.0 && lambda.is_finite(), "λ must be positive and finite, not {lambda}");
    let noisy = |&value: &T| {
        let rate = finite(lambda * value.into())?;
        if rate <= 0.0 {
            return Ok(0.0);
        }
        let counts = Poisson::new(rate)
            .map_err(|_| Error::Invalid(format!("{rate:e} counts in one bin are too many")))?;
        Ok(counts.sample(rng) / lambda)
    };
    spectrum.iter().map(noisy).collect()
}

fn pairs<T: Copy + Into<f64>>(
    left: &[T],
    right: &[T],
) -> Result<impl Iterator<Item = (f64, f64)> + Clone> {
    require_length(left.len(), right.len())?;
    require!(!left.is_empty(), "a spectrum must have at least one bin");
    Ok(left.iter().zip(right).map(|(&left, &right)| (left.into(), right.into())))
}

/// The angle between two vectors, unless one is zero.
fn angle(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Result<Option<f64>> {
    let add_squares = |sums: (f64, f64), (left, right): (f64, f64)| {
        (sums.0 + left * left, sums.1 + right * right)
    };
    let squares = pairs.clone().fold((0.0, 0.0), add_squares);
    if finite(squares.0)? == 0.0 || finite(squares.1)? == 0.0 {
        return Ok(None);
    }
    // Unlike arccos, 2 atan(|u − v| / |u + v|) keeps its digits for nearly parallel unit vectors.
    let scales = (squares.0.sqrt().recip(), squares.1.sqrt().recip());
    let units = pairs.map(|(left, right)| (left * scales.0, right * scales.1));
    let (apart, along) = units.map(|(u, v)| (u - v, u + v)).fold((0.0, 0.0), add_squares);
    Ok(Some(2.0 * apart.sqrt().atan2(along.sqrt())))
}

fn finite(value: f64) -> Result<f64> {
    require!(value.is_finite(), "a spectrum holds a value that is not finite");
    Ok(value)
}

/// The median, or `None` of nothing.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some(0.5 * (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]))
}
