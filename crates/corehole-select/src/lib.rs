//! Diverse subsets of vectors and fingerprints, and measures of their diversity.
//!
//! Each selector takes a pool, the indices of the items that are already `held`, and the number
//! `k` of further picks. It returns them in order, so a prefix answers for a smaller `k`.
//!
//! ```
//! use corehole_select::{LogDet, Vectors, greedy};
//!
//! // Two rows that are nearly alike, and a third that is not.
//! let vectors = Vectors::new(vec![1.0, 0.0, 0.96, 0.28, 0.0, 1.0], 2)?;
//! let picks = greedy(&mut LogDet::new(&vectors)?, &[], 2)?;
//! assert_eq!([picks[0].index, picks[1].index], [0, 2]);
//! # Ok::<(), corehole_select::Error>(())
//! ```

mod dispersion;
mod fingerprints;
mod greedy;
mod kernels;
mod logdet;
mod picks;
mod vectors;
mod wasserstein;

pub use dispersion::{Distance, maxmin, maxsum, mean_pairwise_distance};
pub use fingerprints::{BitSets, Counts};
pub use greedy::{Submodular, greedy};
pub use logdet::{LogDet, Volume};
pub use picks::{Pick, random};
pub use vectors::Vectors;
pub use wasserstein::{wasserstein_greedy, wdud};

/// Why a selection could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Error {
    #[error("cannot pick {k} from {n_candidates} candidates")]
    TooFewCandidates { k: usize, n_candidates: usize },
    #[error("item {index} is said to be held, but the pool has only {n_items}")]
    NoSuchItem { index: usize, n_items: usize },
    #[error("{n_values} values do not make rows of {width}")]
    Ragged { n_values: usize, width: usize },
    #[error("the vectors have {found} columns where {expected} are expected")]
    WrongWidth { found: usize, expected: usize },
    #[error("the log-determinant takes up to {max} columns, not {0}", max = Volume::MAX_WIDTH)]
    TooWide(usize),
    #[error("the row with index {0} has a value that is not a number between -1e15 and 1e15")]
    BadValue(usize),
}
