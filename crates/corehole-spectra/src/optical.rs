//! Optical constants n = 1 − δ + iβ, by a Kramers-Kronig transform from 10 eV to 30 keV.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use serde::Serialize;

use crate::{
    Composition, Curve, Direction, Edge, Result, TensorSpectrum, Window, error::require,
    normalise::mean_within,
};

const ELECTRON_RADIUS_CM: f64 = 2.817_94e-13;
const HC_EV_CM: f64 = 1_239.842e-7;
const AVOGADRO: f64 = 6.022_140_76e23;

/// A prediction gives way to the bare atoms between these energies above the start of its grid.
/// Its basis set runs out of states towards the grid's end.
const FADE_EV: (f64, f64) = (18.0, 26.0);
/// Results are kept well inside the tables, whose ends distort δ.
const REPORTED_EV: (f64, f64) = (50.0, 10_000.0);
/// Measurements are thinned to this many points, since the transform costs their square.
const MOST_POINTS: usize = 4000;

/// f2 of a formula unit near one edge, for fields along and across the optic axis.
#[derive(Debug, Clone, PartialEq)]
pub struct NearEdge {
    parallel: Curve,
    perpendicular: Curve,
}

/// δ and β of a uniaxial material. An isotropic one has the same values along and across.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OpticalConstants {
    /// Rising, and closely spaced near the edges.
    pub energies_ev: Vec<f64>,
    /// δ for a field along the optic axis (extraordinary).
    pub delta_para: Vec<f64>,
    /// β for a field along the optic axis.
    pub beta_para: Vec<f64>,
    /// δ for a field across the optic axis (ordinary).
    pub delta_perp: Vec<f64>,
    /// β for a field across the optic axis.
    pub beta_perp: Vec<f64>,
}

impl NearEdge {
    /// From the mean tensor of one absorbing atom; without an axis, its orientation average.
    ///
    /// Oscillator strengths are absolute, so f2 = (π/2) E df/dE needs no scaling. It is added to the
    /// other shells' and atoms' f2, and fades into the bare atoms' from 18 to 26 eV up the grid.
    pub fn predicted(
        composition: &Composition,
        edge: Edge,
        per_atom: &TensorSpectrum,
        axis: Option<Direction>,
    ) -> Result<NearEdge> {
        let (along, across) = match axis {
            Some(axis) => per_atom.uniaxial(axis)?,
            None => (per_atom.isotropic_curve()?, per_atom.isotropic_curve()?),
        };
        let fade = edge.window(FADE_EV.0, FADE_EV.1);
        require!(
            along.range().overlap(fade) == Some(fade),
            "a prediction at the {edge} edge must cover {fade}"
        );
        let absorbers = absorbers(composition, edge)?;
        let to_f2 = |energy_ev: f64, strength: f64| {
            let own = composition.f2_beneath(edge, energy_ev)
                + absorbers * FRAC_PI_2 * energy_ev * strength;
            let progress = ((energy_ev - fade.start_ev()) / fade.width_ev()).clamp(0.0, 1.0);
            own + (FRAC_PI_2 * progress).sin().powi(2) * (composition.bare_f2(energy_ev) - own)
        };
        Ok(NearEdge { parallel: along.map(to_f2), perpendicular: across.map(to_f2) })
    }

    /// From an isotropic absorption spectrum in any unit.
    ///
    /// It is multiplied by E, then scaled and offset to meet the bare atoms at both ends of `merge`,
    /// where it is averaged over 1 eV against noise.
    pub fn measured(
        composition: &Composition,
        edge: Edge,
        absorption: &Curve,
        merge: Window,
    ) -> Result<NearEdge> {
        absorbers(composition, edge)?;
        require!(
            absorption.range().overlap(merge) == Some(merge),
            "the spectrum ({}) must reach both merge energies ({merge})",
            absorption.range()
        );
        let fade = edge.window(0.0, FADE_EV.0);
        require!(merge.overlap(fade) == Some(fade), "the merge energies must lie outside {fade}");
        let unscaled = absorption.map(|energy_ev, value| energy_ev * value);
        let level = |energy_ev: f64| {
            mean_within(&unscaled, Window::between(energy_ev - 0.5, energy_ev + 0.5))
                .unwrap_or(unscaled.at(energy_ev))
        };
        let (low, high) = (level(merge.start_ev()), level(merge.end_ev()));
        require!(high > low, "there is no signal: the spectrum does not rise across {merge}");
        let bare_low = composition.bare_f2(merge.start_ev());
        let scale = (composition.bare_f2(merge.end_ev()) - bare_low) / (high - low);
        let part = unscaled.within(merge)?.thinned(MOST_POINTS);
        let f2 = part.map(|_, value| (bare_low + scale * (value - low)).max(0.0));
        Ok(NearEdge { parallel: f2.clone(), perpendicular: f2 })
    }
}

impl OpticalConstants {
    /// Refuses a density that no material has, such as one in kg/m³.
    pub fn check_density(density_g_cm3: f64) -> Result<()> {
        require!(
            density_g_cm3 > 0.0 && density_g_cm3 <= 25.0,
            "the density must be above 0 and at most 25 g/cm³, not {density_g_cm3}"
        );
        Ok(())
    }

    /// Splices the edges into the bare atoms' f2, and transforms it. Results span 50 eV to 10 keV.
    ///
    /// δ = K f1 and β = K f2, with K = rₑ λ² N / 2π for N formula units in a volume.
    pub fn new(
        composition: &Composition,
        density_g_cm3: f64,
        edges: &[NearEdge],
    ) -> Result<OpticalConstants> {
        Self::check_density(density_g_cm3)?;
        let nodes_ev = nodes_ev(composition, edges);
        let reported = Window::between(REPORTED_EV.0, REPORTED_EV.1);
        let energies_ev = nodes_ev[reported.indices(&nodes_ev)].to_vec();
        let units_per_cm3 = density_g_cm3 * AVOGADRO / composition.molar_mass();
        let factor = |energy_ev: f64| {
            ELECTRON_RADIUS_CM * (HC_EV_CM / energy_ev).powi(2) * units_per_cm3 / TAU
        };
        let constants = |pick: fn(&NearEdge) -> &Curve| -> Result<(Vec<f64>, Vec<f64>)> {
            let f2_at = |&energy_ev: &f64| match edges
                .iter()
                .map(pick)
                .find(|f2| f2.range().contains(energy_ev))
            {
                Some(f2) => f2.at(energy_ev),
                None => composition.bare_f2(energy_ev),
            };
            let f2 = Curve::new(&nodes_ev, &nodes_ev.iter().map(f2_at).collect::<Vec<f64>>())?;
            let electrons = composition.effective_electrons();
            let pairs = energies_ev.iter().zip(kramers_kronig(&f2, &energies_ev)).map(
                |(&energy_ev, dispersion)| {
                    (
                        factor(energy_ev) * (electrons + dispersion),
                        factor(energy_ev) * f2.at(energy_ev),
                    )
                },
            );
            Ok(pairs.unzip())
        };
        let (delta_para, beta_para) = constants(|edge| &edge.parallel)?;
        let (delta_perp, beta_perp) = constants(|edge| &edge.perpendicular)?;
        Ok(OpticalConstants { energies_ev, delta_para, beta_para, delta_perp, beta_perp })
    }
}

/// The depth at which the intensity has fallen by a factor e: λ / 4πβ.
pub fn attenuation_length_nm(energy_ev: f64, beta: f64) -> f64 {
    1e7 * HC_EV_CM / energy_ev / (4.0 * PI * beta)
}

/// f1 − Z* = (2/π) P∫ x f2(x) / (E² − x²) dx at each energy E, exact for straight pieces.
///
/// Outside its range f2 falls linearly to zero, at 0.99 times its first energy and twice its last.
pub fn kramers_kronig(f2: &Curve, energies_ev: &[f64]) -> Vec<f64> {
    let ends =
        [0.99 * f2.range().start_ev(), 2.0 * f2.range().end_ev()].map(|energy| (energy, 0.0));
    let nodes: Vec<(f64, f64)> =
        [ends[0]].into_iter().chain(f2.points()).chain([ends[1]]).collect();
    let slopes = nodes.windows(2).map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0));
    let slopes: Vec<f64> = [0.0].into_iter().chain(slopes).chain([0.0]).collect();
    // Integrating by parts twice leaves one term for each change of slope, with no singularity.
    let term = |x: f64| if x == 0.0 { 0.0 } else { x * x.abs().ln() };
    let at = |&energy_ev: &f64| {
        let kinks = nodes.iter().zip(slopes.windows(2));
        let terms = kinks.map(|(node, slope)| {
            (slope[0] - slope[1]) * (term(node.0 - energy_ev) + term(node.0 + energy_ev))
        });
        terms.sum::<f64>() / PI
    };
    energies_ev.iter().map(at).collect()
}

/// The edges' own energies, steps of 0.25 eV beside them, where δ still bends, and the tables' elsewhere.
fn nodes_ev(composition: &Composition, edges: &[NearEdge]) -> Vec<f64> {
    let ranges = || edges.iter().map(|edge| edge.parallel.range());
    let beside = ranges().flat_map(|range| {
        let offsets = (1..=80).map(|step| 0.25 * f64::from(step));
        offsets.flat_map(move |offset| [range.start_ev() - offset, range.end_ev() + offset])
    });
    let mut nodes_ev: Vec<f64> = (composition.tabulated_energies_ev().chain(beside))
        .filter(|&energy_ev| energy_ev > 0.0 && !ranges().any(|range| range.contains(energy_ev)))
        .chain(edges.iter().flat_map(|edge| edge.parallel.energies_ev().iter().copied()))
        .collect();
    nodes_ev.sort_by(f64::total_cmp);
    nodes_ev.dedup_by(|next, kept| *next - *kept < 1e-3);
    nodes_ev
}

fn absorbers(composition: &Composition, edge: Edge) -> Result<f64> {
    require!(composition.absorbers(edge) > 0, "the formula {composition} has no {edge}");
    Ok(composition.absorbers(edge).into())
}
