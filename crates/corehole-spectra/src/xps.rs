//! Photoelectron spectra: one line of unit area for each atom.

use serde::Serialize;

use crate::{Curve, FWHM_PER_SIGMA, Grid, Result, Site, equivalent_sites, error::require};

/// The 1s line of one group of equivalent atoms.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct XpsLine {
    /// The atoms, from 0. Their number is the line's area.
    pub atom_indices: Vec<usize>,
    /// Their mean binding energy.
    pub binding_energy_ev: f64,
}

/// The lines of some sites, with equivalent atoms merged, by rising binding energy.
pub fn xps_lines(sites: &[Site]) -> Vec<XpsLine> {
    let line_of = |group: Vec<usize>| {
        let sum_ev: f64 = group.iter().map(|&member| sites[member].binding_energy_ev).sum();
        XpsLine {
            atom_indices: group.iter().map(|&member| sites[member].atom_index).collect(),
            binding_energy_ev: sum_ev / group.len() as f64,
        }
    };
    let mut lines: Vec<XpsLine> = equivalent_sites(sites).into_iter().map(line_of).collect();
    lines.sort_by(|left, right| left.binding_energy_ev.total_cmp(&right.binding_energy_ev));
    lines
}

/// The sum of Gaussian lines, in atoms per eV, on a grid of 0.02 eV that holds them all.
pub fn xps_spectrum(lines: &[XpsLine], fwhm_ev: f64) -> Result<Curve> {
    const STEP_EV: f64 = 0.02;
    require!(
        (0.05..=10.0).contains(&fwhm_ev),
        "the line width must be 0.05 to 10 eV, not {fwhm_ev}"
    );
    let energies_ev = lines.iter().map(|line| line.binding_energy_ev);
    let margin_ev = (3.0 * fwhm_ev).max(1.0);
    let start_ev = (energies_ev.clone().fold(f64::INFINITY, f64::min) - margin_ev).floor();
    let end_ev = (energies_ev.fold(f64::NEG_INFINITY, f64::max) + margin_ev).ceil();
    require!(
        (0.0..1000.0).contains(&(end_ev - start_ev)),
        "a photoelectron spectrum needs lines that lie within 1000 eV"
    );
    let grid =
        Grid { start_ev, end_ev, bins: ((end_ev - start_ev) / STEP_EV).round() as usize + 1 };
    let mut sums = vec![0.0; grid.bins];
    for line in lines {
        let values = line.on_grid(grid, fwhm_ev);
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
    Curve::new(&grid.energies_ev(), &sums)
}

impl XpsLine {
    fn on_grid(&self, grid: Grid, fwhm_ev: f64) -> impl Iterator<Item = f64> {
        (0..grid.bins).map(move |bin| self.at(grid.energy_ev(bin), fwhm_ev))
    }

    /// This line's part of [`xps_spectrum`] at one energy.
    pub fn at(&self, energy_ev: f64, fwhm_ev: f64) -> f64 {
        let sigma_ev = fwhm_ev / FWHM_PER_SIGMA;
        let height = self.atom_indices.len() as f64 / (sigma_ev * std::f64::consts::TAU.sqrt());
        height * (-0.5 * ((energy_ev - self.binding_energy_ev) / sigma_ev).powi(2)).exp()
    }
}
