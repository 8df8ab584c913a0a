//! Colours: a palette for categories and a ramp for values.

use std::fmt;

/// An opaque sRGB colour. It displays as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

const PALETTE: [u32; 10] = [
    0x2a6fb0, 0xe07b22, 0x23967f, 0xcc3f54, 0x7d5bbe, 0xb08d12, 0x2aa3c9, 0xc95fa6, 0x6a9a2d,
    0x8c5a3c,
];

/// Samples of viridis (van der Walt and Smith, CC0), short of its palest yellow.
const RAMP: [u32; 8] =
    [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30];

impl Colour {
    /// The near black of text and of the main curve.
    pub const INK: Self = Self::hex(0x1f2933);
    /// A mid grey, for what is secondary.
    pub const GREY: Self = Self::hex(0x66727f);
    /// A pale grey, for what is background.
    pub const PALE: Self = Self::hex(0xc3cad2);
    /// The paper.
    pub const WHITE: Self = Self::hex(0xffffff);

    /// The colour of the category with this index. There are ten, and then they repeat.
    pub const fn category(index: usize) -> Self {
        Self::hex(PALETTE[index % PALETTE.len()])
    }

    /// The colour at `fraction`, from 0 to 1, of a ramp that grows steadily lighter.
    pub fn ramp(fraction: f64) -> Self {
        let position = fraction.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
        let step = (position as usize).min(RAMP.len() - 2);
        Self::hex(RAMP[step]).towards(Self::hex(RAMP[step + 1]), position - step as f64)
    }

    pub(crate) const fn hex(rgb: u32) -> Self {
        Self((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
    }

    pub(crate) fn towards(self, other: Self, fraction: f64) -> Self {
        let mix = |from: u8, to: u8| {
            (f64::from(from) * (1.0 - fraction) + f64::from(to) * fraction).round() as u8
        };
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}
