//! Formulae that more than one network uses.

use crate::ops::{Formula, Real};

/// scale × x / (1 + e⁻ˣ).
#[derive(Debug)]
pub(crate) struct Silu {
    pub scale: f32,
}

impl Formula<1, 1> for Silu {
    #[inline(always)]
    fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
        [x * x.sigmoid() * self.scale]
    }
}

/// Σ a_m b_m over the components of two features.
#[inline(always)]
pub(crate) fn dot<R: Real, const N: usize>(a: [R; N], b: [R; N]) -> R {
    let mut sum = a[0] * b[0];
    for m in 1..N {
        sum = a[m].times_plus(b[m], sum);
    }
    sum
}

/// The two halves of mixed features, which lie component by component: p₀ q₀ p₁ q₁ …
#[inline(always)]
pub(crate) fn halves<R: Real, const N: usize>(mixed: &[R]) -> [[R; N]; 2] {
    let mut halves = [[mixed[0]; N]; 2];
    for m in 0..N {
        (halves[0][m], halves[1][m]) = (mixed[2 * m], mixed[2 * m + 1]);
    }
    halves
}
