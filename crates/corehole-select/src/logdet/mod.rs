//! The log-determinant as a submodular function of a pool's rows.

mod basis;
mod volume;

use std::collections::VecDeque;
use std::hint::select_unpredictable;

pub use volume::Volume;

use crate::{Distance, Error, Submodular, Vectors};
use basis::{Basis, CoarseBasis, CoarseRows, Limit};

/// A leverage that subtraction has brought below this share of its last outright value has too few
/// good digits left, and is computed anew.
const LEAST_TRUSTED_SHARE: f32 = 1e-3;

/// f(S) = ln det(I + X Xᵀ), where X holds the rows of S: the volume that they span. Long rows
/// count for more, so scale them to unit length if only their directions should matter.
///
/// A row's score is its leverage ‖Wx‖² (see [`Volume`]), in single precision. Each addition takes
/// (u · x)² off it, so a stale one catches up by a product with the u's that it missed, or by one
/// with the triangular W if that is less work. Nearly all such products serve only to show that a
/// row is not the best, and those are done on a 16-bit copy of the pool, which takes half as much
/// memory again.
#[derive(Clone, Debug)]
pub struct LogDet<'a> {
    vectors: &'a Vectors,
    coarse: CoarseRows,
    volume: Volume,
    n_added: u32,
    /// The u of the latest additions, as many as are cheaper than W.
    updates: VecDeque<Vec<f32>>,
    /// One for each row, as are the next two. They lie apart because most passes need only some.
    leverages: Vec<f32>,
    /// How many additions the leverage takes into account.
    n_seen: Vec<u32>,
    /// The leverage when it was last computed outright, or NaN if it is now only an upper bound.
    outright: Vec<f32>,
}

impl<'a> LogDet<'a> {
    /// The function on this pool, with the empty set.
    pub fn new(vectors: &'a Vectors) -> Result<Self, Error> {
        let (volume, coarse) = (Volume::new(vectors.width())?, CoarseRows::new(vectors));
        Ok(Self {
            vectors,
            volume,
            n_added: 0,
            updates: VecDeque::new(),
            leverages: coarse.squared_lengths.clone(),
            n_seen: vec![0; vectors.n_items()],
            outright: coarse.squared_lengths.clone(),
            coarse,
        })
    }

    fn set_outright(&mut self, row: usize, leverage: f32, n_seen: u32) {
        (self.leverages[row], self.outright[row], self.n_seen[row]) = (leverage, leverage, n_seen);
    }

    /// How many additions the row has missed, up to one more than it can catch up on.
    fn lag(&self, row: usize) -> usize {
        ((self.n_added - self.n_seen[row]) as usize).min(self.updates.len() + 1)
    }

    /// The rows of each lag, in their order.
    fn group(&self, rows: &[usize], lag: impl Fn(usize) -> usize) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.updates.len() + 2];
        rows.iter().for_each(|&row| groups[lag(row)].push(row));
        groups
    }

    fn latest_updates(&self, count: usize) -> Vec<&[f32]> {
        self.updates.range(self.updates.len() - count..).map(Vec::as_slice).collect()
    }
}

impl Submodular for LogDet<'_> {
    fn n_items(&self) -> usize {
        self.vectors.n_items()
    }

    fn gain(&self, item: usize) -> f64 {
        self.volume.gain(self.vectors.row(item))
    }

    fn add(&mut self, item: usize) {
        self.updates.push_back(self.volume.add(self.vectors.row(item)));
        self.n_added += 1;
        if self.updates.len() > self.vectors.width() / 2 {
            self.updates.pop_front();
        }
    }

    fn scores(&mut self, items: &[usize]) -> Vec<f64> {
        if self.n_added as usize == self.updates.len() {
            // While every u is still at hand, a mere bound can start again from the row's length.
            for &row in items {
                if self.outright[row].is_nan() {
                    self.set_outright(row, self.coarse.squared_lengths[row], 0);
                }
            }
        }
        let too_many = self.updates.len() + 1;
        let lag = |row: usize| if self.outright[row].is_nan() { too_many } else { self.lag(row) };
        let mut groups = self.group(items, lag);
        let mut outright = groups.pop().unwrap_or_default();
        let stale = groups.into_iter().enumerate().skip(1).filter(|(_, rows)| !rows.is_empty());
        for (n_missed, rows) in stale {
            let falls =
                Basis::new(&self.latest_updates(n_missed)).squared_projections(self.vectors, &rows);
            for (row, fall) in rows.into_iter().zip(falls) {
                self.leverages[row] -= fall;
                self.n_seen[row] = self.n_added;
                if self.leverages[row] < LEAST_TRUSTED_SHARE * self.outright[row] {
                    outright.push(row);
                }
            }
        }
        if !outright.is_empty() {
            for (&row, value) in outright.iter().zip(self.volume.leverages(self.vectors, &outright))
            {
                self.set_outright(row, value, self.n_added);
            }
        }
        items.iter().map(|&row| f64::from(self.leverages[row])).collect()
    }

    fn score_bounds(&mut self, items: &[usize]) -> Vec<f64> {
        let too_many = self.updates.len() + 1;
        // For each unit of a row's squared length: the least fall, or else the highest value.
        let shares = |(lag, rows): (usize, Vec<usize>)| {
            let shares = if lag == 0 || rows.is_empty() {
                Vec::new()
            } else if lag == too_many {
                self.volume.coarse_basis().limits(&self.coarse, &rows, Limit::Upper)
            } else {
                CoarseBasis::new(&self.latest_updates(lag)).limits(
                    &self.coarse,
                    &rows,
                    Limit::Lower,
                )
            };
            shares.into_iter()
        };
        let groups = self.group(items, |row| self.lag(row));
        let mut shares: Vec<_> = groups.into_iter().enumerate().map(shares).collect();
        // In the pool's order rather than group by group, which would miss the cache at every row.
        let update = |&row: &usize| {
            let lag = self.lag(row);
            if let Some(share) = shares[lag].next() {
                let (old, limit) = (self.leverages[row], share * self.coarse.squared_lengths[row]);
                self.leverages[row] =
                    select_unpredictable(lag == too_many, old.min(limit), old - limit);
                (self.outright[row], self.n_seen[row]) = (f32::NAN, self.n_added);
            }
            f64::from(self.leverages[row])
        };
        items.iter().map(update).collect()
    }

    fn block_size(&self) -> usize {
        512
    }
}
