//! Sixteen floats at a time, whatever the processor's registers hold.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

pub(super) const LANES: usize = 16;

pub(super) type Lanes<S> = f32x16<S>;

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// A run of at most [`LANES`] columns.
#[derive(Clone, Copy)]
pub(super) struct Chunk<S> {
    pub simd: S,
    pub start: usize,
    length: usize,
}

/// Runs `$body` for each [`Chunk`] of `$width` columns. The whole chunks get a copy of the body to
/// themselves, in which their length is a constant.
macro_rules! for_chunks {
    ($simd:expr, $width:expr, |$chunk:ident| $body:block) => {{
        use $crate::ops::lanes::{Chunk, LANES};
        let width: usize = $width;
        for index in 0..width / LANES {
            let $chunk = Chunk::new($simd, index * LANES, LANES);
            $body
        }
        if !width.is_multiple_of(LANES) {
            let $chunk = Chunk::new($simd, width - width % LANES, width % LANES);
            $body
        }
    }};
}
pub(super) use for_chunks;

impl<S: Simd> Chunk<S> {
    #[inline(always)]
    pub fn new(simd: S, start: usize, length: usize) -> Self {
        Self { simd, start, length }
    }

    /// This chunk of the columns that begin at `values[offset]`, padded with zeros.
    #[inline(always)]
    pub fn load(self, values: &[f32], offset: usize) -> Lanes<S> {
        let first = offset + self.start;
        if self.length == LANES {
            Lanes::from_slice(self.simd, &values[first..first + LANES])
        } else {
            Lanes::load_array(self.simd, padded(&values[first..first + self.length]))
        }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], offset: usize, lanes: Lanes<S>) {
        let first = offset + self.start;
        if self.length == LANES {
            lanes.store_slice(&mut values[first..first + LANES]);
        } else {
            values[first..first + self.length].copy_from_slice(&lanes.to_array()[..self.length]);
        }
    }

    /// Adds `lanes` to what is there.
    #[inline(always)]
    pub fn add(self, values: &mut [f32], offset: usize, lanes: Lanes<S>) {
        self.store(values, offset, self.load(values, offset) + lanes);
    }

    /// Adds `a * b` to what is there.
    #[inline(always)]
    pub fn add_product(self, values: &mut [f32], offset: usize, a: Lanes<S>, b: Lanes<S>) {
        self.store(values, offset, a.mul_add(b, self.load(values, offset)));
    }
}

#[inline(never)]
fn padded(values: &[f32]) -> [f32; LANES] {
    let mut lanes = [0.0; LANES];
    lanes[..values.len()].copy_from_slice(values);
    lanes
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = splat(simd, 0.0);
    for_chunks!(simd, a.len(), |chunk| {
        sum = chunk.load(a, 0).mul_add(chunk.load(b, 0), sum);
    });
    sum.reduce_sum()
}

/// `target += factor * source`.
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, target: &mut [f32], factor: f32, source: &[f32]) {
    for_chunks!(simd, target.len(), |chunk| {
        chunk.add_product(target, 0, splat(simd, factor), chunk.load(source, 0));
    });
}

/// eˣ to about two units in the last place, as 2ⁿ times a Taylor polynomial of the remainder.
/// The argument is held within ±50, which keeps products of the result clear of slow denormals.
#[inline(always)]
pub(super) fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Adding 1.5 × 2²³ rounds to an integer, which is then the low bits of the sum.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let x = x.max(-50.0).min(50.0);
    let rounded = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    let remainder = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, x));
    let mut series = splat(x.simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(remainder, coefficient);
    }
    let exponent: u32x16<S> = rounded.to_bits();
    series * Lanes::from_bits(exponent << 23)
}
