//! Dense descriptors, one to a row.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::kernels::{dot, squared_distance};
use crate::{Distance, Error};

/// Sums of squares of such values stay within `f32`.
const MAX_MAGNITUDE: f32 = 1e15;

/// A matrix of finite numbers with a row for each item. Its [`Distance`] is Euclidean.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors {
    values: Vec<f32>,
    width: usize,
}

impl Vectors {
    /// Takes the values row after row. They are neither centred nor scaled.
    pub fn new(values: Vec<f32>, width: usize) -> Result<Self, Error> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::Ragged { n_values: values.len(), width });
        }
        match values.par_chunks(width).position_first(|row| !Self::accepts(row)) {
            Some(row) => Err(Error::BadValue(row)),
            None => Ok(Self { values, width }),
        }
    }

    /// Whether every value of the row is a number between −10¹⁵ and 10¹⁵, as [`Self::new`] needs.
    pub fn accepts(row: &[f32]) -> bool {
        row.iter().fold(true, |is_fine, value| is_fine & (value.abs() <= MAX_MAGNITUDE))
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row. Panics if there is no such row.
    #[inline]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// All rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.values.chunks_exact(self.width)
    }

    /// Shifts and scales each column to run from 0 to 1. A column that does not vary becomes 0.
    #[must_use]
    pub fn with_unit_ranges(mut self) -> Self {
        let ranges = self.ranges();
        for row in self.values.chunks_exact_mut(self.width) {
            for (value, [low, high]) in row.iter_mut().zip(&ranges) {
                *value = (*value - low) / (high - low).max(f32::MIN_POSITIVE);
            }
        }
        self
    }

    /// The least and the greatest value of each column.
    pub(crate) fn ranges(&self) -> Vec<[f32; 2]> {
        let mut ranges = vec![[f32::MAX, f32::MIN]; self.width];
        for row in self.rows() {
            for ([low, high], &value) in ranges.iter_mut().zip(row) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        ranges
    }

    /// Each row's coordinates along the two directions of greatest variance, for a picture of the
    /// pool. The directions come from power iteration on up to 2,000 evenly spaced rows.
    pub fn principal_coordinates(&self) -> Vec<[f32; 2]> {
        let dot = |a: &[f32], b: &[f32]| dispatch!(Level::new(), simd => dot(simd, a, b));
        let sample = self.rows().step_by(self.n_items().div_ceil(2_000).max(1));
        let mut sample: Vec<Vec<f32>> = sample.map(<[f32]>::to_vec).collect();
        let mut mean = vec![0.0; self.width];
        sample.iter().for_each(|row| add_multiple(&mut mean, row, 1.0 / sample.len() as f32));
        sample.iter_mut().for_each(|row| add_multiple(row, &mean, -1.0));

        let axes = [(); 2].map(|()| {
            let longest = sample.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
            let mut axis = normalised(longest.unwrap_or(&mean));
            for _ in 0..50 {
                let mut next = vec![0.0; self.width];
                sample.iter().for_each(|row| add_multiple(&mut next, row, dot(row, &axis)));
                axis = normalised(&next);
            }
            for row in &mut sample {
                let along = dot(row, &axis);
                add_multiple(row, &axis, -along);
            }
            (dot(&mean, &axis), axis)
        });
        let coordinates = |row| axes.each_ref().map(|(origin, axis)| dot(row, axis) - origin);
        self.values.par_chunks(self.width).map(coordinates).collect()
    }
}

impl Distance for Vectors {
    fn n_items(&self) -> usize {
        self.values.len() / self.width
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (self.row(a), self.row(b));
        f64::from(dispatch!(Level::new(), simd => squared_distance(simd, a, b))).sqrt()
    }
}

fn add_multiple(sum: &mut [f32], row: &[f32], factor: f32) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}

fn normalised(row: &[f32]) -> Vec<f32> {
    let norm = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    row.iter().map(|&value| (f64::from(value) / norm.max(f64::MIN_POSITIVE)) as f32).collect()
}
