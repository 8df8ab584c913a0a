//! Extra Gaussian broadening. Widths are full widths at half maximum, and add in squares.

use crate::{Curve, Grid, Result, TensorSpectrum, error::require};

/// A Gaussian's full width at half maximum over its standard deviation.
pub const FWHM_PER_SIGMA: f64 = 2.354_820_045_030_949;

pub(crate) const WIDEST_EV: f64 = 10.0;
/// Broadening works on this many points at most, so that its cost has a limit.
const MOST_BINS: usize = 10_001;

/// The broadening that takes a Gaussian line from one width to another.
pub fn extra_fwhm_ev(present_ev: f64, wanted_ev: f64) -> Result<f64> {
    require!(
        0.0 <= present_ev && present_ev <= wanted_ev,
        "a line {present_ev} eV wide cannot be sharpened to {wanted_ev} eV"
    );
    Ok((wanted_ev.powi(2) - present_ev.powi(2)).sqrt())
}

impl Curve {
    /// The curve convolved with a Gaussian, at evenly spaced energies over the same range.
    ///
    /// Beyond its ends the curve counts as constant, so a continuum stays level.
    pub fn broadened(&self, fwhm_ev: f64) -> Result<Curve> {
        let grid = self.range().grid(self.values().len().min(MOST_BINS));
        let energies_ev = grid.energies_ev();
        let values: Vec<f64> = self.shifted_values(&energies_ev, 0.0).collect();
        Curve::new(&energies_ev, &convolve(&values, &kernel(grid, fwhm_ev)?))
    }
}

impl TensorSpectrum {
    /// Each component convolved with a Gaussian, as in [`Curve::broadened`].
    pub fn broadened(&self, fwhm_ev: f64) -> Result<TensorSpectrum> {
        let kernel = kernel(self.grid(), fwhm_ev)?;
        let values = self.components().into_iter().flat_map(|values| convolve(values, &kernel));
        TensorSpectrum::new(self.grid(), values.map(|value| value as f32).collect())
    }
}

pub(crate) fn check_fwhm(fwhm_ev: f64) -> Result<()> {
    require!(
        (0.0..=WIDEST_EV).contains(&fwhm_ev),
        "the broadening must be 0 to {WIDEST_EV} eV, not {fwhm_ev}"
    );
    Ok(())
}

/// Weights that add up to 1, out to four standard deviations.
fn kernel(grid: Grid, fwhm_ev: f64) -> Result<Vec<f64>> {
    check_fwhm(fwhm_ev)?;
    let sigma_bins = (fwhm_ev / FWHM_PER_SIGMA / grid.step_ev()).max(1e-3);
    let reach = (4.0 * sigma_bins).round().min(MOST_BINS as f64) as i32;
    let weights = (-reach..=reach).map(|bin| (-0.5 * (f64::from(bin) / sigma_bins).powi(2)).exp());
    let total: f64 = weights.clone().sum();
    Ok(weights.map(|weight| weight / total).collect())
}

fn convolve<T: Copy + Into<f64>>(values: &[T], kernel: &[f64]) -> Vec<f64> {
    let reach = kernel.len() / 2;
    let padded: Vec<f64> = (0..values.len() + 2 * reach)
        .map(|bin| values[bin.saturating_sub(reach).min(values.len() - 1)].into())
        .collect();
    let mut sums = vec![0.0; values.len()];
    for (offset, weight) in kernel.iter().enumerate() {
        sums.iter_mut().zip(&padded[offset..]).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}
