//! What all selectors share, and the random one.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::Error;

/// One chosen item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    /// Its place in the pool.
    pub index: usize,
    /// What it added, in the selector's own measure.
    pub gain: f64,
}

impl Pick {
    /// Loses to every real pick.
    pub(crate) const NONE: Self = Self { index: usize::MAX, gain: f64::NEG_INFINITY };

    /// Whether it has the larger gain or, in a tie, the lower index.
    pub(crate) fn beats(&self, other: &Self) -> bool {
        self.gain > other.gain || (self.gain == other.gain && self.index < other.index)
    }

    pub(crate) fn better(self, other: Self) -> Self {
        if other.beats(&self) { other } else { self }
    }
}

/// `k` of the items that are not held, drawn evenly without replacement.
pub fn random(n_items: usize, held: &[usize], k: usize, seed: u64) -> Result<Vec<usize>, Error> {
    let is_taken = mark_held(n_items, held, k)?;
    let mut free: Vec<usize> = (0..n_items).filter(|&item| !is_taken[item]).collect();
    Ok(free.partial_shuffle(&mut ChaCha8Rng::seed_from_u64(seed), k).0.to_vec())
}

/// Flags the held items, and checks that at least `k` others are left.
pub(crate) fn mark_held(n_items: usize, held: &[usize], k: usize) -> Result<Vec<bool>, Error> {
    let mut is_taken = vec![false; n_items];
    for &index in held {
        *is_taken.get_mut(index).ok_or(Error::NoSuchItem { index, n_items })? = true;
    }
    match is_taken.iter().filter(|&&is_taken| !is_taken).count() {
        n_candidates if n_candidates < k => Err(Error::TooFewCandidates { k, n_candidates }),
        _ => Ok(is_taken),
    }
}

/// Keeps the `count` best, in no order, and returns the rest.
pub(crate) fn split_off_worse(picks: &mut Vec<Pick>, count: usize) -> Vec<Pick> {
    if picks.len() <= count {
        return Vec::new();
    }
    picks.select_nth_unstable_by(count, |a, b| {
        b.gain.total_cmp(&a.gain).then(a.index.cmp(&b.index))
    });
    picks.split_off(count)
}
