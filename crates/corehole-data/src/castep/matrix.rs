//! `.eels_mat` files: dipole matrix elements, in big-endian Fortran records.

use corehole_mol::BOHR_ANGSTROM;

use super::Sizes;

#[derive(Clone, Debug)]
pub(super) struct Matrix {
    pub(super) sizes: Sizes,
    pub(super) projectors: usize,
    /// In Å², by k-point, spin, projector and band.
    strengths: Vec<[f64; 3]>,
}

impl Matrix {
    pub(super) fn parse(mut bytes: &[u8]) -> Result<Self, String> {
        let mut count = || {
            let word =
                record(&mut bytes, 4)?.iter().fold(0, |word, &byte| word << 8 | usize::from(byte));
            Ok::<_, String>(word)
        };
        let (projectors, bands, k_points, spins) = (count()?, count()?, count()?, count()?);
        for _ in ["species", "ion", "n", "lm"] {
            record(&mut bytes, projectors.saturating_mul(4))?;
        }
        let states = [bands, k_points, spins].into_iter().fold(projectors, usize::saturating_mul);
        let strength = |_| {
            let parts = record(&mut bytes, 48)?.as_chunks::<8>().0;
            let squared = |part: usize| (f64::from_be_bytes(parts[part]) * BOHR_ANGSTROM).powi(2);
            Ok([0, 2, 4].map(|real| squared(real) + squared(real + 1)))
        };
        let strengths = (0..states).map(strength).collect::<Result<Vec<_>, String>>()?;
        if !bytes.is_empty() {
            return Err(format!(
                "{} bytes follow the matrix elements that the header announces",
                bytes.len()
            ));
        }
        Ok(Self { sizes: Sizes { k_points, spins, bands }, projectors, strengths })
    }

    /// The strengths of each band, for a set numbered by k-point and then spin.
    pub(super) fn strengths(&self, set: usize, projector: usize) -> &[[f64; 3]] {
        &self.strengths[(set * self.projectors + projector) * self.sizes.bands..]
            [..self.sizes.bands]
    }
}

/// Takes a record of this length, which stands before and after it.
fn record<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8], String> {
    let mut take = |count: usize| bytes.split_off(..count).ok_or("the file is truncated");
    let frame = u32::try_from(length).unwrap_or(u32::MAX).to_be_bytes();
    let misframed =
        || "a record has the wrong length: this is no big-endian .eels_mat file of CASTEP 8".into();
    if take(4)? != frame {
        return Err(misframed());
    }
    let content = take(length)?;
    if take(4)? == frame { Ok(content) } else { Err(misframed()) }
}
