//! Pools of fingerprints. Their distance is 1 − T, with Tanimoto's T = Σ min(a, b) / Σ max(a, b).
//! Two empty fingerprints are equal.

use fearless_simd::{Level, dispatch};

use crate::Distance;

/// Slots of the table in which [`Counts`] looks features up: few enough for the nearest cache.
const N_SLOTS: usize = 2048;

/// Fingerprints of up to `64 * WORDS` bits, such as MACCS keys.
#[derive(Clone, Debug, Default)]
pub struct BitSets<const WORDS: usize>(pub Vec<[u64; WORDS]>);

impl<const WORDS: usize> Distance for BitSets<WORDS> {
    fn n_items(&self) -> usize {
        self.0.len()
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        // The dispatch is for the instruction that counts bits, which plain x86-64 lacks.
        dispatch!(Level::new(), _ => bit_distance(&self.0[a], &self.0[b]))
    }
}

/// Fingerprints that count features with any 32-bit ids, such as unfolded ECFP.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    /// Every fingerprint's ids and counts, by rising id.
    features: Vec<(u32, u32)>,
    /// Where each fingerprint ends in `features`, and the sum of its counts.
    ends: Vec<(usize, u64)>,
}

impl Counts {
    /// Adds a fingerprint, as pairs of an id and its count. The counts of a repeated id add up.
    pub fn push(&mut self, features: &[(u32, u32)]) {
        let mut sorted = features.to_vec();
        sorted.sort_unstable();
        let merge = |run: &[(u32, u32)]| {
            (run[0].0, run.iter().fold(0, |sum: u32, &(_, count)| sum.saturating_add(count)))
        };
        let start = self.features.len();
        self.features.extend(sorted.chunk_by(|a, b| a.0 == b.0).map(merge));
        let total = self.features[start..].iter().map(|&(_, count)| u64::from(count)).sum();
        self.ends.push((self.features.len(), total));
    }

    /// One fingerprint's ids and counts, by rising id. Panics if there is no such fingerprint.
    pub fn features(&self, item: usize) -> &[(u32, u32)] {
        let start = item.checked_sub(1).map_or(0, |previous| self.ends[previous].0);
        &self.features[start..self.ends[item].0]
    }

    fn distance_given(&self, a: usize, b: usize, shared: u64) -> f64 {
        tanimoto_distance(shared, self.ends[a].1 + self.ends[b].1 - shared)
    }
}

impl Distance for Counts {
    fn n_items(&self) -> usize {
        self.ends.len()
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        self.distance_given(a, b, shared_count(self.features(a), self.features(b)))
    }

    fn distances_from(&self, a: usize) -> Box<dyn Fn(usize) -> f64 + Sync + '_> {
        // Look-ups in a table do not wait for each other, as the steps of a merge do.
        let mut table = vec![(0, 0); N_SLOTS];
        let mut crowded_out = Vec::new();
        for &feature in self.features(a) {
            match &mut table[feature.0 as usize % N_SLOTS] {
                slot @ (_, 0) => *slot = feature,
                _ => crowded_out.push(feature),
            }
        }
        Box::new(move |b| {
            let (features, table) = (self.features(b), &table[..N_SLOTS]);
            let in_table = features.iter().map(|&(id, count)| {
                let (found, other_count) = table[id as usize % N_SLOTS];
                u64::from(count.min(other_count) * u32::from(found == id))
            });
            let outside = crowded_out.iter().map(|&(id, count)| {
                let found = features.binary_search_by_key(&id, |feature| feature.0);
                found.map_or(0, |place| u64::from(count.min(features[place].1)))
            });
            self.distance_given(a, b, in_table.sum::<u64>() + outside.sum::<u64>())
        })
    }
}

/// Σ min(a, b) of two lists with rising ids.
fn shared_count(a: &[(u32, u32)], b: &[(u32, u32)]) -> u64 {
    let (mut in_a, mut in_b, mut shared) = (0, 0, 0);
    while let (Some(&(a_id, a_count)), Some(&(b_id, b_count))) = (a.get(in_a), b.get(in_b)) {
        shared += u64::from(a_count.min(b_count) * u32::from(a_id == b_id));
        in_a += usize::from(a_id <= b_id);
        in_b += usize::from(b_id <= a_id);
    }
    shared
}

#[inline(always)]
fn bit_distance(a: &[u64], b: &[u64]) -> f64 {
    let (mut shared, mut either) = (0, 0);
    for (a, b) in a.iter().zip(b) {
        shared += (a & b).count_ones();
        either += (a | b).count_ones();
    }
    tanimoto_distance(shared.into(), either.into())
}

#[inline(always)]
fn tanimoto_distance(shared: u64, either: u64) -> f64 {
    if either == 0 { 0.0 } else { 1.0 - shared as f64 / either as f64 }
}
