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
        let (Self::Few(parts) | Self::Many(Panels(parts))) = self;
        in_tasks(
            rows,
            parts,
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
                for (sums, rows) in sums.chunks_mut(TILE_ROWS).zip(rows.chunks(TILE_ROWS)) {
                    let tile = array::from_fn(|row| vectors.row(rows[row.min(rows.len() - 1)]));
                    panels.project::<S, false>(simd, tile, sums);
                }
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

    /// A lower and an upper limit of Σ (b · x)² for each of these rows.
    ///
    /// The sum's root is allowed the most that rounding can do to one product. In practice the
    /// errors cancel, and that is about 2.5 √d standard deviations.
    pub fn limits(&self, pool: &CoarseRows, rows: &[usize]) -> impl Iterator<Item = [f32; 2]> {
        let sums = in_tasks(rows, &self.panels.0, |rows, sums| {
            dispatch!(Level::new(), simd => self.project(simd, pool, rows, sums));
        });
        let slack = ((2 * pool.n_words).max(64) as f32).sqrt() / COARSE_LENGTH;
        sums.into_iter().zip(rows).map(move |(sum, &row)| {
            let share = sum.sqrt() / (COARSE_LENGTH * COARSE_LENGTH);
            [(share - slack).max(0.0), share + slack]
                .map(|share| (share * self.longest).powi(2) * pool.squared_lengths[row])
        })
    }

    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, pool: &CoarseRows, rows: &[usize], sums: &mut [f32]) {
        // The rows lie scattered in memory, and waiting for one takes as long as its products.
        let mut coming = rows.chunks(TILE_ROWS).skip(1);
        for (sums, rows) in sums.chunks_mut(TILE_ROWS).zip(rows.chunks(TILE_ROWS)) {
            for &row in coming.next().unwrap_or_default() {
                prefetch(simd, pool.row(row));
            }
            let tile = array::from_fn(|row| pool.row(rows[row.min(rows.len() - 1)]));
            self.panels.project::<S, true>(simd, tile, sums);
        }
    }
}

/// Vectors of 32-bit words, each an `f32` or, in the same bits, two `i16`. A panel interleaves two
/// registers' worth of vectors as far as the longest goes, so a triangle costs half a square.
#[derive(Clone, Debug)]
pub(super) struct Panels(Vec<Vec<f32>>);

impl Panels {
    fn new(vectors: &[Vec<f32>]) -> Self {
        let panel_width = dispatch!(Level::new(), simd => 2 * lanes(simd));
        // From the end, so that the panel with padding is that of a triangle's shortest rows.
        let panels = vectors.rchunks(panel_width).map(|group| {
            let depth = group.iter().map(Vec::len).max().unwrap_or(0);
            let mut panel = vec![0.0; depth * panel_width];
            for (column, vector) in group.iter().enumerate() {
                let slots = panel.iter_mut().skip(column).step_by(panel_width);
                slots.zip(vector).for_each(|(slot, &word)| *slot = word);
            }
            panel
        });
        Self(panels.collect())
    }

    #[inline(always)]
    fn project<S: Simd, const IS_COARSE: bool>(
        &self,
        simd: S,
        tile: [&[f32]; TILE_ROWS],
        sums: &mut [f32],
    ) {
        let (zero, lanes) = (S::f32s::splat(simd, 0.0), lanes(simd));

        let mut squares = [zero; TILE_ROWS];
        for panel in &self.0 {
            let depth = panel.len() / (2 * lanes);
            let tile: [&[f32]; TILE_ROWS] = array::from_fn(|row| &tile[row][..depth]);
            let mut products = [[zero; 2]; TILE_ROWS];
            for (column, pair) in (0..depth).zip(panel.chunks_exact(2 * lanes)) {
                let low = S::f32s::from_slice(simd, &pair[..lanes]);
                let high = S::f32s::from_slice(simd, &pair[lanes..]);
                for (product, row) in products.iter_mut().zip(tile) {
                    let word = S::f32s::splat(simd, row[column]);
                    product[0] = multiply_add::<S, IS_COARSE>(word, low, product[0]);
                    product[1] = multiply_add::<S, IS_COARSE>(word, high, product[1]);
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
        for (sum, square) in sums.iter_mut().zip(squares) {
            *sum = square.reduce_sum();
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

/// Has `work` fill in a sum for each row, on several threads if the `basis` makes that worthwhile.
fn in_tasks(
    rows: &[usize],
    basis: &[Vec<f32>],
    work: impl Fn(&[usize], &mut [f32]) + Sync,
) -> Vec<f32> {
    let work_per_row = basis.iter().map(Vec::len).sum::<usize>().max(1);
    let task_rows = TASK_SIZE.div_ceil(work_per_row).next_multiple_of(TILE_ROWS);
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
