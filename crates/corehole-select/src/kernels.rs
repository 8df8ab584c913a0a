//! Sums over two vectors, for the vector instructions that `dispatch!` chooses at run time.

use fearless_simd::prelude::*;

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    sum_over_pairs::<S, false>(simd, a, b)
}

#[inline(always)]
pub(crate) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    sum_over_pairs::<S, true>(simd, a, b)
}

/// Σ (a − b)² if `IS_DISTANCE`, and otherwise Σ a b.
#[inline(always)]
fn sum_over_pairs<S: Simd, const IS_DISTANCE: bool>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let lanes = S::f32s::LEN;
    let (a, b) = (a.chunks_exact(lanes), b.chunks_exact(lanes));
    let mut rest = 0.0;
    for (a, b) in a.remainder().iter().zip(b.remainder()) {
        rest += if IS_DISTANCE { (a - b) * (a - b) } else { a * b };
    }
    // Two sums take turns, so that each addition need not wait for the one before.
    let [mut sum, mut other_sum] = [S::f32s::splat(simd, 0.0); 2];
    for (a, b) in a.zip(b) {
        let (a, b) = (S::f32s::from_slice(simd, a), S::f32s::from_slice(simd, b));
        let next = if IS_DISTANCE { (a - b).mul_add(a - b, sum) } else { a.mul_add(b, sum) };
        (sum, other_sum) = (other_sum, next);
    }
    (sum + other_sum).reduce_sum() + rest
}

/// Asks for the values to be brought into the cache, where the processor has a way to ask.
#[inline(always)]
pub(crate) fn prefetch<S: Simd>(simd: S, values: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch_lines(_sse2: Sse2, values: &[f32]) {
                for line in values.chunks(16) {
                    _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast());
                }
            }
        );
        fetch_lines(sse2, values);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, values);
}
