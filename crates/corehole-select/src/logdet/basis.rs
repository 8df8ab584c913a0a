//! The product that selection spends its time on: Σ (b · x)² over a few vectors b, for many rows x.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::kernels::{dot, prefetch};
use crate::{Distance, Vectors};

/// Rows multiplied at once: with two registers of columns they fill 12 of AVX2's 16.
const TILE_ROWS: usize = 6;

/// The multiplications that make it worth waking another thread.
const TASK_SIZE: usize = 1 << 21;
/// With fewer vectors than this, plain dot products beat a panel that is mostly padding.
const MIN_PANEL_VECTORS: usize = 4;
/// The length to which a vector is scaled before it is rounded to 16-bit integers. A dot product of
/// two such vectors fits 32 bits.
const COARSE_LENGTH: f32 = 32_000.0;

/// Vectors b for sums in single precision. One that is shorter than the rows ends in zeros.
#[derive(Clone, Debug)]
pub(super) enum Basis {
    Few(Vec<Vec<f32>>),
    Many(Panels),
}

impl Basis {
    pub fn new(vectors: &[&[f32]]) -> Self {
        let words: Vec<Vec<f32>> = vectors.iter().map(|vector| vector.to_vec()).collect();
        if words.len() < MIN_PANEL_VECTORS {
            Self::Few(words)
        } else {
            Self::Many(Panels::new(&words))
        }
    }

    /// Σ (b · x)² for each of these rows.
    pub fn squared_projections(&self, vectors: &Vectors, rows: &[usize]) -> Vec<f32> {
        let n_words = match self {
            Self::Few(basis) => basis.iter().map(Vec::len).sum(),
            Self::Many(panels) => panels.n_words(),
        };
        in_tasks(
            rows,
            n_words,
            |rows, sums| dispatch!(Level::new(), simd => self.project(simd, vectors, rows, sums)),
        )
    }

    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, vectors: &Vectors, rows: &[usize], sums: &mut [f32]) {
        match self {
            Self::Few(basis) => {
                for (sum, &row) in sums.iter_mut().zip(rows) {
                    for vector in basis {
                        *sum += dot(simd, vector, &vectors.row(row)[..vector.len()]).powi(2);
                    }
                }
            }
            Self::Many(panels) => {
                panels.project::<S, false>(simd, rows, |row| vectors.row(row), sums)
            }
        }
    }
}

/// A pool's rows in 16-bit integers, which a processor reads and multiplies twice as fast.
#[derive(Clone, Debug)]
pub(super) struct CoarseRows {
    words: Vec<f32>,
    n_words: usize,
    pub squared_lengths: Vec<f32>,
}

impl CoarseRows {
    pub fn new(vectors: &Vectors) -> Self {
        let n_words = vectors.width().div_ceil(2);
        let mut words = vec![0.0; vectors.n_items() * n_words];
        let round = |(row, words): (usize, &mut [f32])| {
            let row = vectors.row(row);
            dispatch!(Level::new(), simd => {
                let squared_length = dot(simd, row, row);
                round_in_pairs(row, squared_length.sqrt(), words);
                squared_length
            })
        };
        let squared_lengths = words.par_chunks_mut(n_words).enumerate().map(round).collect();
        Self { words, n_words, squared_lengths }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[f32] {
        &self.words[row * self.n_words..][..self.n_words]
    }
}

/// The side on which a coarse sum errs.
pub(super) enum Limit {
    Lower,
    Upper,
}

/// Vectors b for sums over [`CoarseRows`].
pub(super) struct CoarseBasis {
    panels: Panels,
    longest: f32,
}

impl CoarseBasis {
    pub fn new(vectors: &[&[f32]]) -> Self {
        let length =
            |vector: &&[f32]| dispatch!(Level::new(), simd => dot(simd, vector, vector)).sqrt();
        let longest = vectors.iter().map(length).fold(0.0, f32::max);
        let round = |vector: &&[f32]| {
            let mut words = vec![0.0; vector.len().div_ceil(2)];
            round_in_pairs(vector, longest, &mut words);
            words
        };
        Self { panels: Panels::new(&vectors.iter().map(round).collect::<Vec<_>>()), longest }
    }

    /// A limit of Σ (b · x)² / ‖x‖² for each of these rows.
    ///
    /// The sum's root is allowed the most that rounding can do to one product. In practice the
    /// errors cancel, and that is about 2.5 √d standard deviations.
    pub fn limits(&self, pool: &CoarseRows, rows: &[usize], limit: Limit) -> Vec<f32> {
        let mut sums = in_tasks(rows, self.panels.n_words(), |rows, sums| {
            dispatch!(Level::new(), simd => {
             self.panels.project::<_, true>(simd, rows, |row| pool.row(row), sums);
            });
        });
        let slack = ((2 * pool.n_words).max(64) as f32).sqrt() / COARSE_LENGTH;
        let slack = match limit {
            Limit::Lower => -slack,
            Limit::Upper => slack,
        };
        for sum in &mut sums {
            let share = sum.sqrt() / (COARSE_LENGTH * COARSE_LENGTH) + slack;
            *sum = (share.max(0.0) * self.longest).powi(2);
        }
        sums
    }
}

/// Vectors of 32-bit words, each an `f32` or, in the same bits, two `i16`.
#[derive(Clone, Debug)]
pub(super) struct Panels(Vec<Panel>);

/// One or two registers' worth of vectors, interleaved as far as the longest goes, so that a
/// triangle costs half a square.
#[derive(Clone, Debug)]
struct Panel {
    words: Vec<f32>,
    depth: usize,
}

impl Panels {
    fn new(vectors: &[Vec<f32>]) -> Self {
        let lanes = dispatch!(Level::new(), simd => lanes(simd));
        // From the end, so that the panel with padding is that of a triangle's shortest rows.
        let panels = vectors.rchunks(2 * lanes).map(|group| {
            let depth = group.iter().map(Vec::len).max().unwrap_or(0);
            let width = group.len().next_multiple_of(lanes);
            let mut words = vec![0.0; depth * width];
            for (column, vector) in group.iter().enumerate() {
                let slots = words.chunks_exact_mut(width);
                slots.zip(vector).for_each(|(slots, &word)| slots[column] = word);
            }
            Panel { words, depth }
        });
        Self(panels.collect())
    }

    fn n_words(&self) -> usize {
        self.0.iter().map(|panel| panel.words.len()).sum()
    }

    /// Fills in the rows' sums, a tile at a time. Rows lie scattered in memory, and waiting for one
    /// takes as long as its products, so the next tile is fetched meanwhile, a part before each panel.
    #[inline(always)]
    fn project<'a, S: Simd, const IS_COARSE: bool>(
        &self,
        simd: S,
        rows: &[usize],
        words_of: impl Fn(usize) -> &'a [f32],
        sums: &mut [f32],
    ) {
        let mut tiles = rows.chunks(TILE_ROWS).peekable();
        let fetches_per_panel = TILE_ROWS.div_ceil(self.0.len());
        for sums in sums.chunks_mut(TILE_ROWS) {
            let Some(rows) = tiles.next() else { break };
            let tile = array::from_fn(|row| words_of(rows[row.min(rows.len() - 1)]));
            let mut coming = tiles.peek().copied().unwrap_or_default().iter();
            let mut squares = [S::f32s::splat(simd, 0.0); TILE_ROWS];
            for panel in &self.0 {
                for &row in coming.by_ref().take(fetches_per_panel) {
                    prefetch(simd, words_of(row));
                }
                if panel.words.len() == panel.depth * lanes(simd) {
                    panel.add_squares::<S, IS_COARSE, 1>(simd, tile, &mut squares);
                } else {
                    panel.add_squares::<S, IS_COARSE, 2>(simd, tile, &mut squares);
                }
            }
            for (sum, square) in sums.iter_mut().zip(squares) {
                *sum = square.reduce_sum();
            }
        }
    }
}

impl Panel {
    #[inline(always)]
    fn add_squares<S: Simd, const IS_COARSE: bool, const REGISTERS: usize>(
        &self,
        simd: S,
        tile: [&[f32]; TILE_ROWS],
        squares: &mut [S::f32s; TILE_ROWS],
    ) {
        let (zero, lanes) = (S::f32s::splat(simd, 0.0), lanes(simd));
        let tile: [&[f32]; TILE_ROWS] = array::from_fn(|row| &tile[row][..self.depth]);
        let mut products = [[zero; REGISTERS]; TILE_ROWS];
        for (column, words) in (0..self.depth).zip(self.words.chunks_exact(REGISTERS * lanes)) {
            let mut factors = [zero; REGISTERS];
            for (index, factor) in factors.iter_mut().enumerate() {
                *factor = S::f32s::from_slice(simd, &words[index * lanes..][..lanes]);
            }
            for (products, row) in products.iter_mut().zip(tile) {
                let word = S::f32s::splat(simd, row[column]);
                for index in 0..REGISTERS {
                    products[index] =
                        multiply_add::<S, IS_COARSE>(word, factors[index], products[index]);
                }
            }
        }
        for (square, products) in squares.iter_mut().zip(products) {
            for product in products {
                let value = if IS_COARSE {
                    S::f32s::float_from(product.bitcast::<S::i32s>())
                } else {
                    product
                };
                *square = value.mul_add(value, *square);
            }
        }
    }
}

#[inline(always)]
fn multiply_add<S: Simd, const IS_COARSE: bool>(a: S::f32s, b: S::f32s, sum: S::f32s) -> S::f32s {
    if IS_COARSE {
        let products = a.bitcast::<S::i16s>().pairwise_dot_product(b.bitcast::<S::i16s>());
        (products + sum.bitcast::<S::i32s>()).bitcast()
    } else {
        a.mul_add(b, sum)
    }
}

/// Scales values so that `length` becomes [`COARSE_LENGTH`], and packs two to a word.
#[inline(always)]
fn round_in_pairs(values: &[f32], length: f32, words: &mut [f32]) {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits of a float.
    const SHIFT: f32 = 12_582_912.0;
    let scale = COARSE_LENGTH / length.max(1e-30);
    let round = |value: f32| (value * scale + SHIFT).to_bits() & 0xffff;
    let (pairs, last) = values.as_chunks::<2>();
    for (word, &[first, second]) in words.iter_mut().zip(pairs) {
        *word = f32::from_bits(round(first) | round(second) << 16);
    }
    if let [last] = *last {
        words[pairs.len()] = f32::from_bits(round(last));
    }
}

/// Has `work` fill in a sum for each row, on several threads if a basis of `n_words` makes that
/// worthwhile.
fn in_tasks(
    rows: &[usize],
    n_words: usize,
    work: impl Fn(&[usize], &mut [f32]) + Sync,
) -> Vec<f32> {
    let task_rows = TASK_SIZE.div_ceil(n_words.max(1)).next_multiple_of(TILE_ROWS);
    let mut sums = vec![0.0; rows.len()];
    rows.par_chunks(task_rows)
        .zip(sums.par_chunks_mut(task_rows))
        .for_each(|(rows, sums)| work(rows, sums));
    sums
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}
