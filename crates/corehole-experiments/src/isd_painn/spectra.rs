//! The x, y and z spectra of a site or a molecule, and the charts that show them.

use corehole::plot::{Axis, Chart, Colour, Series};
use corehole::spectra::metrics;

use super::{NETWORK_COLOURS, NETWORKS};

/// Spectra for a field along x, y and z.
#[derive(Clone, Debug)]
pub(super) struct Xyz(pub [Vec<f64>; 3]);

impl Xyz {
    /// The first three of `spectra`, in multiples of `unit`.
    pub fn new(spectra: impl IntoIterator<Item = impl AsRef<[f32]>>, unit: f64) -> Self {
        let mut spectra = spectra.into_iter();
        Self(std::array::from_fn(|_| {
            let spectrum = spectra.next().expect("there are three axes");
            spectrum.as_ref().iter().map(|&value| f64::from(value) / unit).collect()
        }))
    }

    /// The spectra of a molecule, which must have a site.
    pub fn sum(sites: &[Self]) -> Self {
        let total = |axis: usize, bin: usize| sites.iter().map(|site| site.0[axis][bin]).sum();
        let bins = sites[0].0[0].len();
        Self(std::array::from_fn(|axis| (0..bins).map(|bin| total(axis, bin)).collect()))
    }

    /// The mean over the three axes.
    pub fn average(&self) -> Vec<f64> {
        let [x, y, z] = &self.0;
        x.iter().zip(y).zip(z).map(|((x, y), z)| (x + y + z) / 3.0).collect()
    }
}

/// Pearson's correlation, or 0 for a flat spectrum.
pub(super) fn correlation(left: &[f64], right: &[f64]) -> f64 {
    metrics::pearson(left, right).unwrap_or(0.0)
}

/// ‖spectrum − reference‖ / ‖reference‖.
pub(super) fn relative_error(spectrum: &[f64], reference: &[f64]) -> f64 {
    let squares: f64 = spectrum.iter().zip(reference).map(|(a, b)| (a - b).powi(2)).sum();
    (squares / reference.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

pub(super) fn spectrum_chart(title: impl Into<String>) -> Chart {
    Chart::new("Energy (eV)", "Intensity").title(title)
}

/// Both networks' spectra as solid lines, and the reference dotted.
pub(super) fn overlay(
    energies_ev: &[f64],
    predicted: [&[f64]; 2],
    reference: Option<&[f64]>,
) -> impl Iterator<Item = Series> {
    let predicted = [0, 1].map(|network| network_line(network, energies_ev, predicted[network]));
    let reference = reference.map(|values| Series::line(energies_ev, values));
    let reference = reference.map(|line| line.dotted().colour(Colour::INK).label("DFT"));
    predicted.into_iter().chain(reference)
}

pub(super) fn network_line(network: usize, x: &[f64], y: &[f64]) -> Series {
    Series::line(x, y).colour(NETWORK_COLOURS[network]).label(NETWORKS[network])
}

/// A chart for sorted errors, whose x values are those of [`ranks_percent`].
pub(super) fn sorted_chart(title: &str) -> Chart {
    Chart::new("Percentile", Axis::new("Test MSE").log()).title(title)
}

pub(super) fn ranks_percent(count: usize) -> Vec<f64> {
    (0..count).map(|rank| 100.0 * rank as f64 / (count - 1) as f64).collect()
}
