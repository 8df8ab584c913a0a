//! The descriptors of a pool, in the form that its method works on.

use corehole_select::{BitSets, Counts, Distance, Vectors};

use super::Method;
use crate::Result;

/// ECFP's counts are hashed into this many columns where a dense vector is needed. More would take
/// a million molecules past 2 GB.
const FOLDED_WIDTH: usize = 256;
/// MACCS keys are numbered from 1 to 166.
const MACCS_WIDTH: usize = 166;

#[derive(Debug)]
pub(super) enum Space {
    Vectors(Vectors),
    Ecfp(Counts),
    Maccs(BitSets<3>),
}

impl Space {
    /// Dense rows. The properties that WG covers come in unlike units, and are scaled to [0, 1].
    pub fn from_rows(values: Vec<f32>, width: usize, method: Method) -> Result<Self> {
        let vectors = Vectors::new(values, width)?;
        Ok(Self::Vectors(if method == Method::Wg { vectors.with_unit_ranges() } else { vectors }))
    }

    pub fn distance(&self) -> &dyn Distance {
        match self {
            Self::Vectors(vectors) => vectors,
            Self::Ecfp(counts) => counts,
            Self::Maccs(keys) => keys,
        }
    }

    /// A dense row for each of these items.
    pub fn vectors(&self, items: &[usize]) -> Result<Vectors> {
        let row = |&item: &usize| match self {
            Self::Vectors(vectors) => vectors.row(item).to_vec(),
            Self::Ecfp(counts) => ecfp_vector(counts.features(item)),
            Self::Maccs(keys) => maccs_vector(keys.0[item]),
        };
        let width = match self {
            Self::Vectors(vectors) => vectors.width(),
            Self::Ecfp(_) => FOLDED_WIDTH,
            Self::Maccs(_) => MACCS_WIDTH,
        };
        Ok(Vectors::new(items.iter().flat_map(row).collect(), width)?)
    }
}

/// A unit vector of the counts' roots, so that a long chain's one feature does not drown the rest.
/// Each feature's hash also gives it a sign, so that collisions cancel on average.
pub(super) fn ecfp_vector(features: &[(u32, u32)]) -> Vec<f32> {
    let mut vector = vec![0.0; FOLDED_WIDTH];
    for &(id, count) in features {
        let sign = if id >> 31 == 0 { 1.0 } else { -1.0 };
        vector[id as usize % FOLDED_WIDTH] += sign * (count as f32).sqrt();
    }
    with_unit_length(vector)
}

pub(super) fn maccs_vector(keys: [u64; 3]) -> Vec<f32> {
    with_unit_length(
        (1..=MACCS_WIDTH).map(|key| (keys[key / 64] >> (key % 64) & 1) as f32).collect(),
    )
}

fn with_unit_length(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
