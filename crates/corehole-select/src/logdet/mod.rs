//! The log-determinant as a submodular function of a pool's rows.

mod basis;
mod volume;

use std::collections::VecDeque;

pub use volume::Volume;

use crate::{Distance, Error, Submodular, Vectors};
use basis::{Basis, CoarseBasis, CoarseRows};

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
    leverages: Vec<Leverage>,
}

#[derive(Clone, Copy, Debug)]
struct Leverage {
    value: f32,
    /// The value when it was last computed outright, or `None` if it is now only an upper bound.
    outright: Option<f32>,
    /// How many additions the value takes into account.
    n_seen: u32,
}

impl Leverage {
    fn exact(value: f32, n_seen: u32) -> Self {
        Self { value, outright: Some(value), n_seen }
    }
}

impl<'a> LogDet<'a> {
    /// The function on this pool, with the empty set.
    pub fn new(vectors: &'a Vectors) -> Result<Self, Error> {
        let (volume, coarse) = (Volume::new(vectors.width())?, CoarseRows::new(vectors));
        let leverages =
            coarse.squared_lengths.iter().map(|&value| Leverage::exact(value, 0)).collect();
        Ok(Self { vectors, coarse, volume, n_added: 0, updates: VecDeque::new(), leverages })
    }

    /// The stale rows that can catch up, by how many additions they missed, and those that cannot.
    fn group_stale(
        &self,
        rows: &[usize],
        can_catch_up: fn(&Leverage) -> bool,
    ) -> (Vec<(usize, Vec<usize>)>, Vec<usize>) {
        let mut groups = vec![Vec::new(); self.updates.len() + 2];
        let too_many = groups.len() - 1;
        for &row in rows {
            let leverage = &self.leverages[row];
            let n_missed = if can_catch_up(leverage) {
                (self.n_added - leverage.n_seen) as usize
            } else {
                too_many
            };
            groups[n_missed.min(too_many)].push(row);
        }
        let rest = groups.pop().unwrap_or_default();
        (
            groups.into_iter().enumerate().skip(1).filter(|(_, rows)| !rows.is_empty()).collect(),
            rest,
        )
    }

    fn latest_updates(&self, count: usize) -> Vec<&[f32]> {
        self.updates.range(self.updates.len() - count..).map(Vec::as_slice).collect()
    }

    fn values(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| f64::from(self.leverages[row].value)).collect()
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
                if self.leverages[row].outright.is_none() {
                    self.leverages[row] = Leverage::exact(self.coarse.squared_lengths[row], 0);
                }
            }
        }
        let (groups, mut outright) =
            self.group_stale(items, |leverage| leverage.outright.is_some());
        for (n_missed, rows) in groups {
            let falls =
                Basis::new(&self.latest_updates(n_missed)).squared_projections(self.vectors, &rows);
            for (row, fall) in rows.into_iter().zip(falls) {
                let leverage = &mut self.leverages[row];
                (leverage.value, leverage.n_seen) = (leverage.value - fall, self.n_added);
                if leverage
                    .outright
                    .is_some_and(|value| leverage.value < LEAST_TRUSTED_SHARE * value)
                {
                    outright.push(row);
                }
            }
        }
        if !outright.is_empty() {
            for (&row, value) in outright.iter().zip(self.volume.leverages(self.vectors, &outright))
            {
                self.leverages[row] = Leverage::exact(value, self.n_added);
            }
        }
        self.values(items)
    }

    fn score_bounds(&mut self, items: &[usize]) -> Vec<f64> {
        let n_seen = self.n_added;
        let (groups, outright) = self.group_stale(items, |_| true);
        for (n_missed, rows) in groups {
            let basis = CoarseBasis::new(&self.latest_updates(n_missed));
            for (&row, [least_fall, _]) in rows.iter().zip(basis.limits(&self.coarse, &rows)) {
                let value = self.leverages[row].value - least_fall;
                self.leverages[row] = Leverage { value, outright: None, n_seen };
            }
        }
        if !outright.is_empty() {
            let basis = self.volume.coarse_basis();
            for (&row, [_, most]) in outright.iter().zip(basis.limits(&self.coarse, &outright)) {
                let value = self.leverages[row].value.min(most);
                self.leverages[row] = Leverage { value, outright: None, n_seen };
            }
        }
        self.values(items)
    }

    fn block_size(&self) -> usize {
        512
    }
}
