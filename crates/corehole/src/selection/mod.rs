//! Diverse picks from a library of molecules or from a matrix of vectors.
//!
//! ```
//! use corehole::mol::Record;
//! use corehole::selection::{Descriptor, Library, Method};
//!
//! let smiles = ["CCO", "OCC", "CCCO", "c1ccncc1"].iter().enumerate();
//! let mut library = Library::new(Method::MaxMin, Descriptor::Ecfp)?;
//! library.offer(smiles.map(|(index, text)| Ok(Record::from_smiles(index, text))), drop);
//! let pool = library.into_pool()?;
//! assert_eq!(pool.n_candidates(), 3);
//! assert_eq!(pool.select(2, 0)?.picks()[0].record_index, 3);
//! # Ok::<(), corehole::Error>(())
//! ```

mod diversity;
mod figure;
mod library;
mod matrix;
mod space;

use std::sync::Arc;

use corehole_select::{
    LogDet, Pick, Submodular, greedy, maxmin, maxsum, random, wasserstein_greedy,
};

pub use diversity::{Diversity, Measure};
pub use library::{Descriptor, Library};
pub use matrix::Matrix;

use crate::{Error, Result};
use space::Space;

/// The rule by which picks are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), value(rename_all = "lower"))]
pub enum Method {
    /// The largest volume spanned by the descriptors (SubMo-GNN)
    #[default]
    LogDet,
    /// The largest distance to the nearest pick
    MaxMin,
    /// The largest sum of distances to the picks
    MaxSum,
    /// The most even cover of the predicted properties, or of a matrix's columns
    Wg,
    /// Drawn by lot
    Random,
}

/// The candidates and what the user already has, described for one method.
///
/// It comes from a [`Library`] of molecules or from a [`Matrix`].
#[derive(Debug)]
pub struct Pool {
    method: Method,
    space: Space,
    /// Where each item stood in the input. Items that only the user has come after these.
    record_indices: Vec<usize>,
    /// The items that the user already has, in rising order.
    held: Vec<usize>,
    /// Each item's canonical SMILES, if they are molecules.
    smiles: Vec<Arc<str>>,
}

/// The outcome of [`Pool::select`].
#[derive(Debug)]
pub struct Selection<'a> {
    pool: &'a Pool,
    /// With indices into the pool.
    picks: Vec<Pick>,
}

/// One pick, in the user's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picked<'a> {
    /// The place of its record or row in the input, from 0.
    pub record_index: usize,
    /// What it added, in the method's own measure. For random picks that is the log-determinant's.
    pub gain: f64,
    /// Its canonical SMILES, if it is a molecule.
    pub smiles: Option<&'a str>,
}

impl Pool {
    /// How many items could be picked: those that are readable, distinct and not held.
    pub fn n_candidates(&self) -> usize {
        self.n_items() - self.held.len()
    }

    /// How many of the items on offer the user already has.
    pub fn n_already_held(&self) -> usize {
        self.held.partition_point(|&item| item < self.record_indices.len())
    }

    /// Picks `k` candidates, best first. Only [`Method::Random`] uses the seed.
    pub fn select(&self, k: usize, seed: u64) -> Result<Selection<'_>> {
        let (space, held) = (&self.space, &self.held[..]);
        if k > self.n_candidates() {
            let kind = if self.smiles.is_empty() { "usable rows" } else { "distinct molecules" };
            let new = if held.is_empty() { "" } else { " that are not already held" };
            let found = self.n_candidates();
            return Err(Error::Refused(format!("cannot pick {k} from {found} {kind}{new}")));
        }
        let picks = match (self.method, space) {
            (Method::LogDet, Space::Vectors(vectors)) => {
                greedy(&mut LogDet::new(vectors)?, held, k)?
            }
            (Method::Wg, Space::Vectors(properties)) => wasserstein_greedy(properties, held, k)?,
            (Method::LogDet | Method::Wg, _) => unreachable!("these methods are given vectors"),
            (Method::MaxMin, _) => maxmin(space.distance(), held, k)?,
            (Method::MaxSum, _) => maxsum(space.distance(), held, k)?,
            (Method::Random, _) => {
                self.with_logdet_gains(random(self.n_items(), held, k, seed)?)?
            }
        };
        Ok(Selection { pool: self, picks })
    }

    fn n_items(&self) -> usize {
        self.space.distance().n_items()
    }

    fn with_logdet_gains(&self, items: Vec<usize>) -> Result<Vec<Pick>> {
        let vectors = self.space.vectors(&[&self.held[..], &items].concat())?;
        let mut function = LogDet::new(&vectors)?;
        (0..self.held.len()).for_each(|row| function.add(row));
        let take = |(index, row)| {
            let gain = function.gain(row);
            function.add(row);
            Pick { index, gain }
        };
        Ok(items.into_iter().zip(self.held.len()..).map(take).collect())
    }
}

impl<'a> Selection<'a> {
    /// The picks, in the order in which they were made.
    pub fn picks(&self) -> Vec<Picked<'a>> {
        let picked = |pick: &Pick| Picked {
            record_index: self.pool.record_indices[pick.index],
            gain: pick.gain,
            smiles: self.pool.smiles.get(pick.index).map(|smiles| &**smiles),
        };
        self.picks.iter().map(picked).collect()
    }

    fn items(&self) -> Vec<usize> {
        self.picks.iter().map(|pick| pick.index).collect()
    }
}
