//! Dropout masks, the same as the CPU's.

use cubecl::prelude::*;

use super::GpuMatrix;
use crate::ops::{self, Mask};

/// The factors of a matrix's elements.
pub(in crate::ops) fn factors(mask: Mask, shape: [usize; 2], like: &ops::Tensor) -> ops::Tensor {
    let factors = GpuMatrix::of(ops::Tensor::empty(shape, &crate::Device::of(like).burn()));
    factors.launch(factors.len(), |client, count, dimensions| {
        let (least, kept) = (1.0 + mask.share, (1.0 - mask.share).recip());
        draw::launch(client, count, dimensions, factors.argument(), mask.seed, least, kept);
    });
    factors.into_tensor()
}

#[cube(launch)]
fn draw(factors: &mut [f32], seed: u32, least: f32, kept: f32) {
    if ABSOLUTE_POS < factors.len() {
        let mut hash = (u32::cast_from(ABSOLUTE_POS) * 0x9E37_79B9u32) ^ seed;
        hash = (hash ^ (hash >> 16)) * 0x85EB_CA6Bu32;
        hash = (hash ^ (hash >> 13)) * 0xC2B2_AE35u32;
        let draw = 1.0f32 + (hash >> 9) as f32 * (1.0f32 / 8_388_608.0f32);
        factors[ABSOLUTE_POS] = select(draw >= least, kept, 0.0f32);
    }
}
