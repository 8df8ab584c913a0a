//! The grid, the unit and the broadening of the ISD-PaiNN paper's data.

use std::f64::consts::TAU;

use corehole_mol::Structure;
use corehole_mol::chem::Molecule;
use corehole_spectra::Grid;

use crate::{AxesScale, Label, Labelled, LabelledSite};

/// The paper's 256 energies, and the constant by which it divides intensities in Å²/eV.
pub const PAPER_SCALE: AxesScale = AxesScale {
    grid: Grid { start_ev: 288.0, end_ev: 310.0, bins: 256 },
    intensity_unit: 1.170_421_310_234_814_9e-4,
};

/// The standard deviation of the paper's Gaussians.
pub const PAPER_SIGMA_EV: f64 = 0.5;

/// An energy, with the strengths along x, y and z.
pub(crate) type Line = (f64, [f64; 3]);

/// The x, y and z sums of unit-area Gaussians, one for each line.
pub(crate) fn smear(lines: impl Iterator<Item = Line>, grid: Grid, sigma_ev: f64) -> [Vec<f64>; 3] {
    const TAIL_SIGMAS: f64 = 9.0;
    let mut spectra = [(); 3].map(|()| vec![0.0; grid.bins]);
    for (centre_ev, strengths) in lines {
        let bin_above = |sigmas: f64| {
            let bin = (centre_ev + sigmas * sigma_ev - grid.start_ev) / grid.step_ev();
            (bin.ceil() as usize).min(grid.bins)
        };
        for bin in bin_above(-TAIL_SIGMAS)..bin_above(TAIL_SIGMAS) {
            let sigmas = (grid.energy_ev(bin) - centre_ev) / sigma_ev;
            let height = (-0.5 * sigmas * sigmas).exp() / (sigma_ev * TAU.sqrt());
            for (spectrum, strength) in spectra.iter_mut().zip(strengths) {
                spectrum[bin] += height * strength;
            }
        }
    }
    spectra
}

/// `[3][bins]` in the paper's unit, from spectra on its grid in Å²/eV.
pub(crate) fn scaled(spectra: &[Vec<f64>; 3]) -> Result<Vec<f32>, String> {
    let values: Vec<f32> =
        spectra.iter().flatten().map(|value| (value / PAPER_SCALE.intensity_unit) as f32).collect();
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err("an intensity is not finite".into())
    }
}

pub(crate) fn site(
    atom_index: usize,
    multiplicity: u32,
    spectra: &[Vec<f64>; 3],
) -> Result<LabelledSite, String> {
    Ok(LabelledSite { atom_index, multiplicity, label: Label::Axes(scaled(spectra)?) })
}

/// A molecule without sites or a split. Scaffold splits need its SMILES, so that is perceived.
pub(crate) fn molecule(structure: Structure, source: &str) -> Labelled {
    let smiles = Molecule::from_structure(&structure).ok().map(|graph| graph.canonical_smiles());
    let info = [("source".to_owned(), source.to_owned())].into();
    Labelled { structure, smiles, info, ..Labelled::default() }
}
