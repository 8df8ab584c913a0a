//! Finding the main peaks of a spectrum and assigning them to atoms.

use std::{fmt, ops::Range};

use nalgebra::Matrix3;
use serde::Serialize;

use crate::{
    COMPONENTS, Curve, Direction, Grid, Result, Site, TensorSpectrum, Window, equivalent_sites,
    error::{require, require_length},
    site::equivalent_curves,
    total_tensor,
};

/// The most peaks that are found without being asked for.
const MAIN_PEAKS: usize = 8;
/// A peak is at least this fraction of the spectrum's maximum.
const LEAST_HEIGHT: f64 = 0.05;
/// A peak rises by this fraction of the maximum over the line between its inflection points.
const LEAST_BULGE: f64 = 0.005;

/// A peak or a shoulder, with the atoms that cause it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Peak {
    /// The position of the maximum or, for a shoulder, of the sharpest bend.
    pub energy_ev: f64,
    /// The orientation-averaged spectrum there.
    pub height: f64,
    /// Whether it has no maximum of its own.
    pub is_shoulder: bool,
    /// The range over which shares and direction were integrated.
    #[serde(rename = "window_ev")]
    pub window: Window,
    /// Each group of equivalent atoms, largest share first. The shares add up to 1.
    pub shares: Vec<Share>,
    /// How the absorption depends on direction, if the tensors are known.
    pub polarisation: Option<Polarisation>,
}

/// What one group of equivalent atoms contributes to a peak.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Share {
    /// The atoms, from 0.
    pub atom_indices: Vec<usize>,
    /// Their joint fraction of the area.
    pub share: f64,
}

/// The principal axes of a tensor that was integrated over a window.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Polarisation {
    /// The transition direction, which absorbs most: the ring's normal for an aromatic π*.
    pub strongest: Direction,
    /// The direction that absorbs least.
    pub weakest: Direction,
    /// The eigenvalues as fractions of their sum, falling: 1, 0, 0 for a pure vector, thirds for none.
    pub fractions: [f64; 3],
}

/// Assigns peaks to the atoms of one element, with equivalent atoms merged.
///
/// There is one peak for each of `windows`. With no windows, the main peaks and shoulders are found,
/// by rising energy: the first, and the others that stand out most, eight at most. Each is a
/// stretch where the spectrum curves downwards, so its window runs between its inflection points.
pub fn assign_peaks(sites: &[Site], windows: &[Window]) -> Result<Vec<Peak>> {
    let total = total_tensor(sites)?;
    let curves: Vec<Vec<f32>> = sites.iter().map(|site| site.tensor.isotropic()).collect();
    let curves: Vec<(usize, &[f32])> =
        sites.iter().zip(&curves).map(|(site, curve)| (site.atom_index, &curve[..])).collect();
    let mut peaks = assign(total.grid(), &curves, &equivalent_sites(sites), windows)?;
    for peak in &mut peaks {
        peak.polarisation = Polarisation::of(&total, peak.window);
    }
    Ok(peaks)
}

/// As [`assign_peaks`], for atoms that have only an averaged spectrum: each atom's index and curve.
pub fn assign_curve_peaks(
    grid: Grid,
    curves: &[(usize, &[f32])],
    windows: &[Window],
) -> Result<Vec<Peak>> {
    let values: Vec<&[f32]> = curves.iter().map(|curve| curve.1).collect();
    let centres_ev: Vec<f64> = values.iter().map(|curve| centre_ev(grid, curve)).collect();
    assign(grid, curves, &equivalent_curves(&values, &centres_ev), windows)
}

impl Polarisation {
    /// Whether it is closer to one direction than to one plane.
    pub fn is_axial(&self) -> bool {
        let [first, second, third] = self.fractions;
        first - second >= second - third
    }

    /// The principal axes of what a tensor absorbs in a window, if it absorbs there.
    pub fn of(tensor: &TensorSpectrum, window: Window) -> Option<Polarisation> {
        let bins = window.indices(&tensor.grid().energies_ev());
        let mut matrix = Matrix3::zeros();
        for (component, (row, column)) in tensor.components().into_iter().zip(COMPONENTS) {
            matrix[(row, column)] = trapezoid_sum(&component[bins.clone()]);
            matrix[(column, row)] = matrix[(row, column)];
        }
        if !(matrix.trace() > 0.0 && matrix.sum().is_finite()) {
            return None;
        }
        let eigen = (matrix / matrix.trace()).symmetric_eigen();
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let axis = |index: usize| {
            let vector = eigen.eigenvectors.column(index);
            // An axis has no sign, so choose the one that reads best.
            Direction::new((vector * vector[vector.iamax()].signum()).into()).ok()
        };
        Some(Polarisation {
            strongest: axis(order[0])?,
            weakest: axis(order[2])?,
            fractions: order.map(|index| eigen.eigenvalues[index].clamp(0.0, 1.0)),
        })
    }
}

/// `98 % along z`, `95 % in the plane normal to z` or `unpolarised`, whichever describes it best.
impl fmt::Display for Polarisation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second, third] = self.fractions.map(|fraction| 100.0 * fraction);
        formatter.pad(&if first - third < 15.0 {
            "unpolarised".to_owned()
        } else if self.is_axial() {
            format!("{first:.0} % along {}", axis_name(self.strongest))
        } else {
            format!("{:.0} % in the plane normal to {}", first + second, axis_name(self.weakest))
        })
    }
}

fn axis_name(axis: Direction) -> String {
    // Within 2.5 degrees of x, y or z.
    match axis.vector().iter().position(|part| part.abs() > 0.999) {
        Some(index) => Direction::AXES[index].to_string(),
        None => format!("{axis:.2}"),
    }
}

fn assign(
    grid: Grid,
    curves: &[(usize, &[f32])],
    groups: &[Vec<usize>],
    windows: &[Window],
) -> Result<Vec<Peak>> {
    let mut sums = vec![0.0; grid.bins];
    for (_, curve) in curves {
        require_length(grid.bins, curve.len())?;
        sums.iter_mut().zip(*curve).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    let total = Curve::new(&grid.energies_ev(), &sums)?;
    let mut stretches = if windows.is_empty() { main_stretches(&sums) } else { Vec::new() };
    for &window in windows {
        let has_signal = total.within(window)?.area() > 0.0;
        require!(has_signal, "nothing absorbs in {window}");
        stretches.push(window.indices(total.energies_ev()));
    }
    let peaks = stretches.into_iter().map(|bins| {
        let summit = summit(&sums, bins.clone());
        let position = summit.unwrap_or_else(|| sharpest_bend(&sums, bins.clone()));
        let energy_ev = grid.start_ev + position * grid.step_ev();
        Peak {
            energy_ev,
            height: total.at(energy_ev),
            is_shoulder: summit.is_none(),
            window: Window::between(grid.energy_ev(bins.start), grid.energy_ev(bins.end - 1)),
            shares: shares(curves, groups, bins),
            polarisation: None,
        }
    });
    Ok(peaks.collect())
}

fn shares(curves: &[(usize, &[f32])], groups: &[Vec<usize>], bins: Range<usize>) -> Vec<Share> {
    let area = |&member: &usize| trapezoid_sum(&curves[member].1[bins.clone()]).max(0.0);
    let share_of = |group: &Vec<usize>| Share {
        atom_indices: group.iter().map(|&member| curves[member].0).collect(),
        share: group.iter().map(area).sum(),
    };
    let mut shares: Vec<Share> = groups.iter().map(share_of).collect();
    let total: f64 = shares.iter().map(|group| group.share).sum();
    shares.iter_mut().for_each(|group| group.share /= total.max(f64::MIN_POSITIVE));
    shares.sort_by(|left, right| right.share.total_cmp(&left.share));
    shares
}

/// The bins of the main peaks and shoulders.
fn main_stretches(values: &[f64]) -> Vec<Range<usize>> {
    let maximum = values.iter().copied().fold(0.0, f64::max);
    let inner: Vec<usize> = (1..values.len() - 1).collect();
    let is_concave = |bin: usize| bend(values, bin) > 0.0;
    let mut found = Vec::new();
    for run in inner.chunk_by(|&left, &right| is_concave(left) == is_concave(right)) {
        let (first, last) = (run[0] - 1, run[run.len() - 1] + 1);
        let slope = (values[last] - values[first]) / (last - first) as f64;
        let bulge = |&bin: &usize| values[bin] - values[first] - slope * (bin - first) as f64;
        let bulge = run.iter().map(bulge).fold(0.0, f64::max);
        let height = run.iter().map(|&bin| values[bin]).fold(0.0, f64::max);
        let is_cut_off = last == values.len() - 1 && summit(values, first..last + 1).is_none();
        if bulge > LEAST_BULGE * maximum && height > LEAST_HEIGHT * maximum && !is_cut_off {
            // The onset is what people ask about first, however weak it is.
            found.push((if found.is_empty() { f64::INFINITY } else { bulge }, first..last + 1));
        }
    }
    found.sort_by(|left, right| right.0.total_cmp(&left.0));
    found.truncate(MAIN_PEAKS);
    found.sort_by_key(|(_, bins)| bins.start);
    found.into_iter().map(|(_, bins)| bins).collect()
}

/// The highest local maximum among the bins, placed between them by a parabola.
fn summit(values: &[f64], bins: Range<usize>) -> Option<f64> {
    let bin = (bins.start + 1..bins.end - 1)
        .filter(|&bin| values[bin] > values[bin - 1] && values[bin] >= values[bin + 1])
        .max_by(|&left, &right| values[left].total_cmp(&values[right]))?;
    Some(bin as f64 + (values[bin + 1] - values[bin - 1]) / (2.0 * bend(values, bin)))
}

fn sharpest_bend(values: &[f64], bins: Range<usize>) -> f64 {
    (bins.start + 1..bins.end - 1)
        .max_by(|&left, &right| bend(values, left).total_cmp(&bend(values, right)))
        .unwrap_or(bins.start) as f64
}

/// Minus the second difference.
fn bend(values: &[f64], bin: usize) -> f64 {
    (values[bin] - values[bin - 1]) + (values[bin] - values[bin + 1])
}

fn centre_ev(grid: Grid, curve: &[f32]) -> f64 {
    let weights = curve.iter().map(|value| f64::from(value.abs()));
    let moment: f64 = weights.clone().enumerate().map(|(bin, weight)| bin as f64 * weight).sum();
    grid.start_ev + grid.step_ev() * moment / weights.sum::<f64>().max(f64::MIN_POSITIVE)
}

fn trapezoid_sum(values: &[f32]) -> f64 {
    values.windows(2).map(|pair| f64::from(pair[0] + pair[1]) / 2.0).sum()
}
