//! Eigenvalues of sixteen small symmetric matrices at a time, one in each lane.
//!
//! A library takes one matrix at a time, and spends most of it waiting for square roots. No lane's
//! result depends on the others, or on the zeros that pad its matrix to their size.

use fearless_simd::prelude::*;

use super::lanes::{Lanes, splat};

/// A smaller coupling counts as none. It suits eigenvalues of order 10.
const NEGLIGIBLE: f32 = 4e-6;
/// A sweep finds an eigenvalue about every second time.
const MOST_SWEEPS_PER_ROW: usize = 30;

/// Symmetric matrices, and vectors whose components along their eigenvectors are wanted.
pub(super) struct Eigenproblems<S: Simd> {
    simd: S,
    size: usize,
    /// Column by column, from the diagonal down.
    triangle: Vec<Lanes<S>>,
    vectors: usize,
    /// `[size, vectors]`.
    pub components: Vec<Lanes<S>>,
}

impl<S: Simd> Eigenproblems<S> {
    /// All zeros.
    #[inline(always)]
    pub fn new(simd: S, size: usize, vectors: usize) -> Self {
        let zeros = |count| vec![splat(simd, 0.0); count];
        let (triangle, components) = (zeros(size * (size + 1) / 2), zeros(size * vectors));
        Self { simd, size, triangle, vectors, components }
    }

    /// Makes one lane's matrix the sum of `half`, which is `[size, size]`, and its transpose.
    pub fn set_symmetrised(&mut self, lane: usize, half: &[f32], size: usize) {
        for (column, row) in half.chunks_exact(size).enumerate() {
            let (start, below) =
                (self.column_start(column), half[column * (size + 1)..].chunks(size));
            for ((target, a), b) in self.triangle[start..].iter_mut().zip(&row[column..]).zip(below)
            {
                target[lane] = a + b[0];
            }
        }
    }

    #[inline(always)]
    fn column_start(&self, column: usize) -> usize {
        column * (2 * self.size + 1 - column) / 2
    }

    /// The eigenvalues, in no order; those of the padding stay last. Row k of `components` becomes
    /// the vectors' components along eigenvector k.
    pub fn solve(&mut self) -> Vec<Lanes<S>> {
        self.simd.vectorize(
            #[inline(always)]
            || self.diagonalise(),
        )
    }

    #[inline(always)]
    fn diagonalise(&mut self) -> Vec<Lanes<S>> {
        let (mut diagonal, mut couplings) = (Vec::new(), Vec::new());
        let mut scratch = vec![splat(self.simd, 0.0); self.size.max(self.vectors)];
        for column in 0..self.size {
            diagonal.push(self.triangle[self.column_start(column)]);
            couplings.push(self.reflect(column, &mut scratch));
        }
        let mut converged = 0;
        for _ in 0..MOST_SWEEPS_PER_ROW * self.size {
            while couplings[converged].abs().simd_gt(NEGLIGIBLE).all_false() {
                converged += 1;
                if converged == self.size {
                    return diagonal;
                }
            }
            self.sweep(converged, &mut diagonal, &mut couplings);
        }
        diagonal
    }

    /// Householder's reflection I − v vᵀ, which leaves one element below the diagonal in this
    /// column. Returns that element.
    #[inline(always)]
    fn reflect(&mut self, column: usize, scratch: &mut [Lanes<S>]) -> Lanes<S> {
        let (zero, length) = (splat(self.simd, 0.0), self.size - column - 1);
        if length == 0 {
            return zero;
        }
        let start = self.column_start(column) + 1;
        let (v, trailing) = self.triangle[start..].split_at_mut(length);
        let squared = dot(zero, v, v);
        let kept = -squared.sqrt().copysign(v[0]);
        let scale = squared.simd_gt(1e-20).select((squared - kept * v[0]).sqrt().recip(), zero);
        v[0] -= kept;
        for value in v.iter_mut() {
            *value *= scale;
        }

        // The trailing matrix A becomes A − v qᵀ − q vᵀ, with q = A v − ½ (vᵀ A v) v.
        let q = &mut scratch[..length];
        q.fill(zero);
        let mut rest = &*trailing;
        for j in 0..length {
            let own;
            (own, rest) = rest.split_at(length - j);
            let (v_j, mut sum) = (v[j], own[0].mul_add(v[j], q[j]));
            for ((a, v_i), q_i) in own[1..].iter().zip(&v[j + 1..]).zip(&mut q[j + 1..]) {
                *q_i = a.mul_add(v_j, *q_i);
                sum = a.mul_add(*v_i, sum);
            }
            q[j] = sum;
        }
        let half = dot(zero, v, q) * -0.5;
        add_scaled(q, half, v);
        let mut rest = trailing;
        for j in 0..length {
            let own;
            (own, rest) = rest.split_at_mut(length - j);
            let (v_j, q_j) = (-v[j], -q[j]);
            for ((a, v_i), q_i) in own.iter_mut().zip(&v[j..]).zip(&q[j..]) {
                *a = v_i.mul_add(q_j, q_i.mul_add(v_j, *a));
            }
        }

        let (rows, along) =
            (&mut self.components[(column + 1) * self.vectors..], &mut scratch[..self.vectors]);
        along.fill(zero);
        for (row, v_i) in rows.chunks_exact(self.vectors).zip(&*v) {
            add_scaled(along, *v_i, row);
        }
        for (row, v_i) in rows.chunks_exact_mut(self.vectors).zip(&*v) {
            add_scaled(row, -*v_i, along);
        }
        kept
    }

    /// One QL step with Wilkinson's shift, on each lane's rows from its first coupled one.
    /// `couplings[i]` joins rows i and i + 1.
    #[inline(always)]
    fn sweep(&mut self, first: usize, diagonal: &mut [Lanes<S>], couplings: &mut [Lanes<S>]) {
        let (zero, one, last) = (splat(self.simd, 0.0), splat(self.simd, 1.0), self.size - 1);
        let (mut top, mut corner) = (splat(self.simd, self.size as f32), [zero, zero, one]);
        for row in (first..last).rev() {
            let coupled = couplings[row].abs().simd_gt(NEGLIGIBLE);
            couplings[row] = coupled.select(couplings[row], zero);
            top = coupled.select(splat(self.simd, row as f32), top);
            for (old, new) in
                corner.iter_mut().zip([diagonal[row], diagonal[row + 1], couplings[row]])
            {
                *old = coupled.select(new, *old);
            }
        }
        let [upper, lower, coupling] = corner;
        let (half_gap, squared) = ((lower - upper) * 0.5, coupling * coupling);
        let root = half_gap.mul_add(half_gap, squared).sqrt().copysign(half_gap);
        let shift = upper - squared / (half_gap + root);

        let (mut cosine, mut sine, mut pivot) = (one, zero, diagonal[last] - shift);
        for row in (first..last).rev() {
            let (shifted, coupling) = (diagonal[row] - shift, couplings[row]);
            pivot = pivot.abs().max(1e-15).copysign(pivot);
            let (below, beside) = (cosine * pivot, cosine * coupling);
            let length = pivot.mul_add(pivot, coupling * coupling).sqrt().copysign(pivot);
            couplings[row + 1] = sine * length;
            (cosine, sine) = (pivot / length, coupling / length);
            pivot = cosine * shifted - sine * beside;
            let new = sine.mul_add(cosine.mul_add(beside, sine * shifted), below) + shift;
            diagonal[row + 1] = top.simd_le((row + 1) as f32).select(new, diagonal[row + 1]);
            let rows = &mut self.components[row * self.vectors..][..2 * self.vectors];
            let (uppers, lowers) = rows.split_at_mut(self.vectors);
            for (upper, lower) in uppers.iter_mut().zip(lowers) {
                (*upper, *lower) =
                    (cosine.mul_sub(*upper, sine * *lower), sine.mul_add(*upper, cosine * *lower));
            }
        }
        pivot = pivot.abs().max(1e-15).copysign(pivot);
        couplings[first] = sine * pivot;
        diagonal[first] = top.simd_le(first as f32).select(cosine * pivot + shift, diagonal[first]);
    }
}

#[inline(always)]
fn dot<S: Simd>(mut sum: Lanes<S>, a: &[Lanes<S>], b: &[Lanes<S>]) -> Lanes<S> {
    for (a, b) in a.iter().zip(b) {
        sum = a.mul_add(*b, sum);
    }
    sum
}

#[inline(always)]
fn add_scaled<S: Simd>(target: &mut [Lanes<S>], factor: Lanes<S>, source: &[Lanes<S>]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target = source.mul_add(factor, *target);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use nalgebra::{DMatrix, DVector};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::ops::tests::assert_close;

    /// Each matrix's eigenvalues, with the square of the first orbital's share in each.
    fn levels(matrices: &[DMatrix<f32>]) -> Vec<Vec<[f32; 2]>> {
        let size = matrices.iter().map(DMatrix::nrows).max().unwrap();
        dispatch!(Level::new(), simd => {
            let mut problems = Eigenproblems::new(simd, size, 1);
            for (lane, matrix) in matrices.iter().enumerate() {
                problems.components[0][lane] = 1.0;
                problems.set_symmetrised(lane, (matrix * 0.5).as_slice(), matrix.nrows());
            }
            let values = problems.solve();
            let level = |lane, k: usize| [values[k][lane], problems.components[k][lane].powi(2)];
            let own = |(lane, matrix): (usize, &DMatrix<f32>)| {
                (0..matrix.nrows()).map(|k| level(lane, k)).collect()
            };
            matrices.iter().enumerate().map(own).collect()
        })
    }

    /// Most elements are whole numbers or zero, so levels coincide and blocks come apart.
    fn matrices() -> impl Strategy<Value = DMatrix<f32>> {
        let element = prop_oneof![4 => Just(0.0), 1 => Just(-2.0), 1 => -4.0..4.0f32];
        prop::collection::vec(element, 1..900).prop_map(|values| {
            let size = values.len().isqrt();
            let half = DMatrix::from_fn(size, size, |row, column| values[row * size + column]);
            &half + half.transpose()
        })
    }

    #[test]
    fn a_ring_has_hueckels_levels() {
        let bond = |a: usize, b| if matches!(a.abs_diff(b), 1 | 5) { -1.0 } else { 0.0 };
        let mut found: Vec<f32> =
            levels(&[DMatrix::from_fn(6, 6, bond)])[0].iter().map(|level| level[0]).collect();
        found.sort_by(f32::total_cmp);
        assert_close(&found, &[-2.0, -1.0, -1.0, 1.0, 1.0, 2.0], 1e-5, "levels");
    }

    proptest! {
        #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        /// Between equal levels only the sum of the shares is defined, so spectra are compared.
        #[test]
        fn each_lane_agrees_with_nalgebra(matrices in prop::collection::vec(matrices(), 1..=16)) {
            let spectrum = |levels: &[[f32; 2]]| -> Vec<f32> {
                let at = |energy: f32| {
                    levels.iter().map(|[level, share]| (share + 0.1) / (1.0 + (level - energy).powi(2))).sum()
                };
                (-30..30).map(|energy| at(energy as f32)).collect()
            };
            for (matrix, found) in matrices.iter().zip(levels(&matrices)) {
                let exact = matrix.clone().cast::<f64>().symmetric_eigen();
                let shares: DVector<f64> = exact.eigenvectors.row(0).map(|x| x * x).transpose();
                let exact: Vec<_> = exact.eigenvalues.iter().zip(&shares).map(|(&a, &b)| [a as f32, b as f32]).collect();
                assert_close(&spectrum(&found), &spectrum(&exact), 5e-5, "spectrum");
                prop_assert_eq!(&found, &levels(std::slice::from_ref(matrix))[0]);
            }
        }
    }
}
