//! Selectors and a criterion that need only the distances between items.

use rayon::prelude::*;

use crate::picks::{mark_held, split_off_worse};
use crate::{Error, Pick};

/// The exact first pick takes n² distances, so a larger pool is sampled.
const MAX_ITEMS_FOR_EXACT_START: usize = 2048;
const N_SAMPLED: usize = 64;
/// An item that is still in the running after this many distances is worth preparing.
const N_UNPREPARED_DISTANCES: usize = 3;
const TASK_ITEMS: usize = 2048;

/// A pool of items with a symmetric distance.
pub trait Distance: Sync {
    /// The size of the pool.
    fn n_items(&self) -> usize;

    /// The distance between two items: finite, not negative, and zero from an item to itself.
    fn distance(&self, a: usize, b: usize) -> f64;

    /// The distance from one item, as a function of the other. Override it where preparing the
    /// one makes many such distances cheaper.
    fn distances_from(&self, a: usize) -> Box<dyn Fn(usize) -> f64 + Sync + '_> {
        Box::new(move |b| self.distance(a, b))
    }
}

/// Keeps picking the item that is farthest from its nearest chosen one, which is its gain. The
/// lowest index wins a tie.
///
/// With nothing held, it starts as [`maxsum`] does, and that pick's gain is its distance to the
/// item farthest from it.
pub fn maxmin(pool: &dyn Distance, held: &[usize], k: usize) -> Result<Vec<Pick>, Error> {
    let is_taken = mark_held(pool.n_items(), held, k)?;
    let (mut chosen, mut picks) = (held.to_vec(), Vec::with_capacity(k));
    // Each item's least distance to those of the chosen that it has been compared with so far.
    let bound = |&is_taken| if is_taken { f64::NEG_INFINITY } else { f64::INFINITY };
    let mut bounds: Vec<f64> = is_taken.iter().map(bound).collect();
    let mut n_compared = vec![0; bounds.len()];
    let task_items = bounds.len().div_ceil(2 * rayon::current_num_threads()).max(TASK_ITEMS);
    while picks.len() < k {
        let pick = if chosen.is_empty() {
            let index = outermost(pool);
            let distances =
                (0..bounds.len()).into_par_iter().map(|other| pool.distance(index, other));
            Pick { index, gain: distances.reduce(|| 0.0, f64::max) }
        } else {
            let tasks =
                bounds.par_chunks_mut(task_items).zip(n_compared.par_chunks_mut(task_items));
            let best_of_task =
                |(task, (bounds, n_compared)): (usize, (&mut [f64], &mut [usize]))| {
                    farthest_from_nearest(pool, &chosen, task * task_items, bounds, n_compared)
                };
            tasks.enumerate().map(best_of_task).reduce(|| Pick::NONE, Pick::better)
        };
        bounds[pick.index] = f64::NEG_INFINITY;
        chosen.push(pick.index);
        picks.push(pick);
    }
    Ok(picks)
}

/// Keeps picking the item with the largest sum of distances to the chosen ones, which is its gain.
/// The lowest index wins a tie.
///
/// With nothing held, it starts from the item with the largest total distance to the pool. Above
/// 2,048 items, totals are estimated from 64 evenly spaced items, and the exact totals of the best
/// 64 decide.
pub fn maxsum(pool: &dyn Distance, held: &[usize], k: usize) -> Result<Vec<Pick>, Error> {
    let is_taken = mark_held(pool.n_items(), held, k)?;
    let start = |&is_taken| if is_taken { f64::NEG_INFINITY } else { 0.0 };
    let mut sums: Vec<f64> = is_taken.iter().map(start).collect();
    (0..sums.len())
        .filter(|&item| is_taken[item])
        .for_each(|item| add_distances(pool, item, &mut sums));
    let mut picks = Vec::with_capacity(k);
    while picks.len() < k {
        let pick = match held.len() + picks.len() {
            0 => Pick { index: outermost(pool), gain: 0.0 },
            _ => as_picks(&sums).fold(Pick::NONE, Pick::better),
        };
        sums[pick.index] = f64::NEG_INFINITY;
        add_distances(pool, pick.index, &mut sums);
        picks.push(pick);
    }
    Ok(picks)
}

/// The mean distance over all pairs of these items, or `None` for fewer than two. On fingerprints
/// this is the mean pairwise dissimilarity, MPD.
pub fn mean_pairwise_distance(pool: &dyn Distance, items: &[usize]) -> Option<f64> {
    let to_earlier = |(position, &item): (usize, &usize)| {
        items[..position].iter().copied().map(pool.distances_from(item)).sum::<f64>()
    };
    let sums: Vec<f64> = items.par_iter().enumerate().map(to_earlier).collect();
    let count = items.len() as f64;
    (items.len() > 1).then(|| sums.iter().sum::<f64>() / (count * (count - 1.0) / 2.0))
}

/// The best of the items from `offset` on. An item is compared with further chosen ones only while
/// it could still be that.
fn farthest_from_nearest(
    pool: &dyn Distance,
    chosen: &[usize],
    offset: usize,
    bounds: &mut [f64],
    n_compared: &mut [usize],
) -> Pick {
    let mut best = Pick::NONE;
    for (index, (bound, n_compared)) in (offset..).zip(bounds.iter_mut().zip(n_compared)) {
        if *bound <= best.gain {
            continue;
        }
        let mut prepared = None;
        for (step, &other) in chosen[*n_compared..].iter().enumerate() {
            *bound = bound.min(match step {
                ..N_UNPREPARED_DISTANCES => pool.distance(index, other),
                _ => prepared.get_or_insert_with(|| pool.distances_from(index))(other),
            });
            *n_compared += 1;
            if *bound <= best.gain {
                break;
            }
        }
        best = best.better(Pick { index, gain: *bound });
    }
    best
}

/// The first pick, by the rule given for [`maxsum`].
fn outermost(pool: &dyn Distance) -> usize {
    let n_items = pool.n_items();
    let n_sampled = if n_items <= MAX_ITEMS_FOR_EXACT_START { n_items } else { N_SAMPLED };
    let mut sums = vec![0.0; n_items];
    (0..n_sampled).for_each(|step| add_distances(pool, step * n_items / n_sampled, &mut sums));
    let mut finalists: Vec<Pick> = as_picks(&sums).collect();
    if n_sampled < n_items {
        split_off_worse(&mut finalists, n_sampled);
        finalists.par_iter_mut().for_each(|finalist| {
            finalist.gain = (0..n_items).map(pool.distances_from(finalist.index)).sum();
        });
    }
    finalists.into_iter().fold(Pick::NONE, Pick::better).index
}

fn add_distances(pool: &dyn Distance, from: usize, sums: &mut [f64]) {
    let distance_to = pool.distances_from(from);
    let sums = sums.par_iter_mut().with_min_len(TASK_ITEMS).enumerate();
    sums.for_each(|(item, sum)| *sum += distance_to(item));
}

fn as_picks(gains: &[f64]) -> impl Iterator<Item = Pick> {
    gains.iter().enumerate().map(|(index, &gain)| Pick { index, gain })
}
