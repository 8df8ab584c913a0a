use std::{fmt, ops::Range, str::FromStr};

use serde::Serialize;

use crate::{
    Error, Grid, Result,
    error::{require, require_length},
};

/// An energy range, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "[f64; 2]")]
pub struct Window {
    start_ev: f64,
    end_ev: f64,
}

/// Finite values at two or more strictly rising energies, which need not be evenly spaced.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Curve {
    energies_ev: Vec<f64>,
    values: Vec<f64>,
}

impl Window {
    /// The range between two different, finite energies, in either order.
    pub fn new(first_ev: f64, second_ev: f64) -> Result<Window> {
        require!(
            (second_ev - first_ev).is_finite() && first_ev != second_ev,
            "a window needs two different, finite energies, not {first_ev} and {second_ev}"
        );
        Ok(Window::between(first_ev, second_ev))
    }

    pub(crate) fn between(first_ev: f64, second_ev: f64) -> Window {
        Window { start_ev: first_ev.min(second_ev), end_ev: first_ev.max(second_ev) }
    }

    /// The lower end.
    pub fn start_ev(self) -> f64 {
        self.start_ev
    }

    /// The upper end.
    pub fn end_ev(self) -> f64 {
        self.end_ev
    }

    /// The distance between the ends.
    pub fn width_ev(self) -> f64 {
        self.end_ev - self.start_ev
    }

    /// The part that two windows share, if it has any width.
    pub fn overlap(self, other: Window) -> Option<Window> {
        let (start_ev, end_ev) = (self.start_ev.max(other.start_ev), self.end_ev.min(other.end_ev));
        (start_ev < end_ev).then_some(Window { start_ev, end_ev })
    }

    /// Whether an energy lies inside.
    pub fn contains(self, energy_ev: f64) -> bool {
        (self.start_ev..=self.end_ev).contains(&energy_ev)
    }

    pub(crate) fn grid(self, bins: usize) -> Grid {
        Grid { start_ev: self.start_ev, end_ev: self.end_ev, bins }
    }

    /// The indices of the rising energies that lie inside.
    pub(crate) fn indices(self, energies_ev: &[f64]) -> Range<usize> {
        const ROUNDING_EV: f64 = 1e-9;
        energies_ev.partition_point(|&energy| energy < self.start_ev - ROUNDING_EV)
            ..energies_ev.partition_point(|&energy| energy <= self.end_ev + ROUNDING_EV)
    }
}

impl From<Grid> for Window {
    fn from(grid: Grid) -> Window {
        Window::between(grid.start_ev, grid.end_ev)
    }
}

impl From<Window> for [f64; 2] {
    fn from(window: Window) -> [f64; 2] {
        [window.start_ev, window.end_ev]
    }
}

/// Such as `283-285.5 eV`.
impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = <[f64; 2]>::from(*self).map(|energy| (energy * 100.0).round() / 100.0);
        formatter.pad(&format!("{start}-{end} eV"))
    }
}

/// Reads `283,285`, `283-285` or `283:285`.
impl FromStr for Window {
    type Err = Error;

    fn from_str(text: &str) -> Result<Window> {
        let ends = text.split_once([',', '-', ':']);
        match ends.map(|(first, second)| (first.trim().parse(), second.trim().parse())) {
            Some((Ok(first_ev), Ok(second_ev))) => Window::new(first_ev, second_ev),
            _ => Err(Error::Invalid(format!(
                "'{text}' is not a window: expected two energies in eV, such as 283,285"
            ))),
        }
    }
}

impl Curve {
    /// A curve from points in any order. Values at the same energy are averaged.
    pub fn new(energies_ev: &[f64], values: &[f64]) -> Result<Curve> {
        require_length(energies_ev.len(), values.len())?;
        // Far above any count, and low enough that sums of squares cannot overflow.
        const LARGEST: f64 = 1e100;
        require!(
            energies_ev.iter().chain(values).all(|number| number.abs() < LARGEST),
            "a spectrum must hold finite numbers below {LARGEST:e}"
        );
        let mut points: Vec<_> = energies_ev.iter().zip(values).collect();
        points.sort_by(|left, right| left.0.total_cmp(right.0));
        let (energies_ev, values): (Vec<f64>, Vec<f64>) = points
            .chunk_by(|left, right| left.0 == right.0)
            .map(|same| (*same[0].0, same.iter().map(|p| p.1).sum::<f64>() / same.len() as f64))
            .unzip();
        require!(energies_ev.len() >= 2, "a spectrum needs at least two different energies");
        Ok(Curve { energies_ev, values })
    }

    /// A curve with one value for each bin of a grid.
    pub fn on_grid(grid: Grid, values: &[f32]) -> Result<Curve> {
        require_length(grid.bins, values.len())?;
        let values: Vec<f64> = values.iter().map(|&value| value.into()).collect();
        Curve::new(&grid.energies_ev(), &values)
    }

    /// The energies, rising.
    pub fn energies_ev(&self) -> &[f64] {
        &self.energies_ev
    }

    /// The value at each energy.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Each energy with its value.
    pub fn points(&self) -> impl DoubleEndedIterator<Item = (f64, f64)> + Clone {
        self.energies_ev.iter().copied().zip(self.values.iter().copied())
    }

    /// From the first energy to the last.
    pub fn range(&self) -> Window {
        Window::between(self.energies_ev[0], self.energies_ev[self.energies_ev.len() - 1])
    }

    /// The value at any energy: linear between the points, and constant beyond the ends.
    pub fn at(&self, energy_ev: f64) -> f64 {
        let above = self.energies_ev.partition_point(|&energy| energy < energy_ev);
        self.interpolate(above.clamp(1, self.values.len() - 1), energy_ev)
    }

    /// [`Curve::at`] each of some rising energies, after moving the curve up by a shift.
    pub(crate) fn shifted_values(
        &self,
        energies_ev: &[f64],
        shift_ev: f64,
    ) -> impl Iterator<Item = f64> {
        let mut above = 1;
        energies_ev.iter().map(move |energy_ev| {
            while above + 1 < self.values.len() && self.energies_ev[above] < energy_ev - shift_ev {
                above += 1;
            }
            self.interpolate(above, energy_ev - shift_ev)
        })
    }

    fn interpolate(&self, above: usize, energy_ev: f64) -> f64 {
        let (low_ev, high_ev) = (self.energies_ev[above - 1], self.energies_ev[above]);
        let fraction = ((energy_ev - low_ev) / (high_ev - low_ev)).clamp(0.0, 1.0);
        self.values[above - 1] * (1.0 - fraction) + self.values[above] * fraction
    }

    /// Runs of neighbouring points averaged, so that at most `points` (two or more) are left.
    pub(crate) fn thinned(&self, points: usize) -> Curve {
        let size = self.values.len().div_ceil(points);
        let means = |all: &[f64]| {
            all.chunks(size).map(|run| run.iter().sum::<f64>() / run.len() as f64).collect()
        };
        Curve { energies_ev: means(&self.energies_ev), values: means(&self.values) }
    }

    /// The points inside a window, of which there must be two or more.
    pub fn within(&self, window: Window) -> Result<Curve> {
        let inside = window.indices(&self.energies_ev);
        require!(
            inside.len() >= 2,
            "the spectrum ({}) has fewer than two points in {window}",
            self.range()
        );
        let energies_ev = self.energies_ev[inside.clone()].to_vec();
        Ok(Curve { energies_ev, values: self.values[inside].to_vec() })
    }

    /// The area under the points, by the trapezoid rule.
    pub fn area(&self) -> f64 {
        let pieces = self.energies_ev.windows(2).zip(self.values.windows(2));
        pieces.map(|(energy, value)| (energy[1] - energy[0]) * (value[0] + value[1]) / 2.0).sum()
    }

    /// The same energies, with each value replaced by a function of its energy and itself.
    pub fn map(&self, mut function: impl FnMut(f64, f64) -> f64) -> Curve {
        let values = self.points().map(|(energy_ev, value)| function(energy_ev, value)).collect();
        Curve { energies_ev: self.energies_ev.clone(), values }
    }
}
