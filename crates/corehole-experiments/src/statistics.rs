//! Summaries of numbers, which are NaN if there are too few, and random samples.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / values.len().saturating_sub(1) as f64).sqrt()
}

pub(crate) fn median(values: Vec<f64>) -> f64 {
    corehole::spectra::metrics::median(values).unwrap_or(f64::NAN)
}

/// A table's cell, which is empty for a summary that does not exist.
pub(crate) fn shown(value: Option<f64>) -> String {
    value.filter(|value| !value.is_nan()).map_or(String::new(), |value| format!("{value:.3}"))
}

/// The item of the nearest rank in a sorted list, which must not be empty.
pub(crate) fn at_percentile<T>(sorted: &[T], percent: usize) -> &T {
    &sorted[((sorted.len() - 1) * percent + 50) / 100]
}

/// Of the least-squares line.
pub(crate) fn slope(x: &[f64], y: &[f64]) -> f64 {
    let correlation = corehole::spectra::metrics::pearson(x, y).unwrap_or(f64::NAN);
    correlation * deviation(y) / deviation(x)
}

/// Shuffles the items, the same way every time, and keeps at most `most` of each group.
pub(crate) fn sample<T, G: Ord>(items: &mut Vec<T>, most: usize, group: impl Fn(&T) -> G) {
    items.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    let mut counts = BTreeMap::new();
    items.retain(|item| {
        let count = counts.entry(group(item)).or_insert(0);
        *count += 1;
        *count <= most
    });
}
