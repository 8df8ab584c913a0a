//! Molecular tilt from spectra at several angles of incidence (Stöhr, NEXAFS Spectroscopy, ch. 9).
//!
//! The incidence angle θ lies between the beam and the surface, so 90° is normal incidence. The film
//! has threefold or higher symmetry about its normal, and each molecule spins freely about its axis.

use serde::Serialize;

use crate::{
    Curve, Direction, Edge, Error, Polarisation, Result, TensorSpectrum, Window,
    error::require,
    normalise::{edge_step, mean_within},
    regression::Line,
};

/// Closer than this to a third, a resonance is too isotropic to show a tilt.
const LEAST_ANISOTROPY: f64 = 0.05;
/// A window with less of the molecule's absorption than this holds only tails, which point anywhere.
const LEAST_SHARE: f64 = 0.002;
/// Noise may put cos²α this far outside 0 to 1. Anything further is a wrong model.
const LARGEST_EXCESS: f64 = 0.25;

/// How a resonance is polarised about the molecular axis whose tilt is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Resonance {
    /// uᵀ T u / tr T, for the axis u.
    pub axial_fraction: f64,
}

/// The fit area = intercept + slope cos²θ, and the tilt that it implies.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tilt {
    /// The angle α between the molecular axis and the surface normal, from the mean of cos²α.
    pub tilt_deg: f64,
    /// Its standard error from the scatter about the line, which needs three angles.
    pub tilt_error_deg: Option<f64>,
    /// (3 cos²α − 1) / 2.
    pub order_parameter: f64,
    /// Whether the areas vary a little more than any tilt explains, so that α was set to 0° or 90°.
    pub is_at_limit: bool,
    /// The incidence angles.
    pub angles_deg: Vec<f64>,
    /// The area at each.
    pub areas: Vec<f64>,
    /// The fitted area at normal incidence.
    pub intercept: f64,
    /// The fitted coefficient of cos²θ.
    pub slope: f64,
}

impl Resonance {
    /// Polarised along the axis, as a π* is along its ring's normal.
    pub const VECTOR: Resonance = Resonance { axial_fraction: 1.0 };
    /// Polarised evenly in the plane whose normal is the axis.
    pub const PLANE: Resonance = Resonance { axial_fraction: 0.0 };

    /// What a molecule absorbs in a window, and the axis that this refers to: the given one, or else
    /// the principal axis that differs most from the other two.
    pub fn of(
        tensor: &TensorSpectrum,
        window: Window,
        axis: Option<Direction>,
    ) -> Result<(Resonance, Direction)> {
        let principal = Polarisation::of(tensor, window)
            .ok_or_else(|| Error::Invalid(format!("the molecule does not absorb in {window}")))?;
        let axis = axis.unwrap_or(if principal.is_axial() {
            principal.strongest
        } else {
            principal.weakest
        });
        let area =
            |values: Vec<f32>| Ok(Curve::on_grid(tensor.grid(), &values)?.within(window)?.area());
        let (isotropic, whole) = (area(tensor.isotropic())?, tensor.isotropic_curve()?.area());
        require!(isotropic > LEAST_SHARE * whole, "the molecule has no resonance in {window}");
        let axial_fraction = area(tensor.polarised(axis))? / (3.0 * isotropic);
        Ok((Resonance { axial_fraction: axial_fraction.min(1.0) }, axis))
    }

    /// The absorption, as a fraction of tr T, for a degree of linear polarisation P.
    ///
    /// I = Tx + P (Tz − Tx) cos²θ, with Tz = Tu cos²α + Tw sin²α and Tw = (tr T − Tu) / 2.
    pub fn intensity(self, tilt_deg: f64, incidence_deg: f64, polarisation: f64) -> f64 {
        let across = (1.0 - self.axial_fraction) / 2.0;
        let normal = across + (self.axial_fraction - across) * cos_squared(tilt_deg);
        let in_plane = (1.0 - normal) / 2.0;
        in_plane + polarisation * (normal - in_plane) * cos_squared(incidence_deg)
    }
}

impl Tilt {
    /// The fitted area at any incidence angle.
    pub fn area_at(&self, incidence_deg: f64) -> f64 {
        self.intercept + self.slope * cos_squared(incidence_deg)
    }
}

/// The incidence angle at which the tilt has no effect: cos²θ = 1 / (3P). It needs P ≥ 1/3.
pub fn magic_incidence_deg(polarisation: f64) -> Option<f64> {
    (polarisation >= 1.0 / 3.0).then(|| angle_deg(1.0 / (3.0 * polarisation)))
}

/// Whether spectra agree within 20 % far above the edge, as normalised ones do. Spectra that end
/// before that get the benefit of the doubt.
pub fn share_edge_step(curves: &[&Curve], edge: Edge) -> bool {
    // Further up, the σ* resonances no longer depend on the angle.
    let step =
        |curve: &&Curve| mean_within(curve, edge.window(38.0, 58.0)).or(edge_step(curve, edge));
    let steps = curves.iter().filter_map(step);
    steps.clone().fold(0.0, f64::max) <= 1.2 * steps.fold(f64::INFINITY, f64::min).max(0.0)
}

/// Fits the tilt to normalised spectra, one for each angle.
///
/// Areas are trapezoid sums over the first spectrum's energies in the window, at which the others are
/// interpolated, so that no area gains or loses a point by jitter.
pub fn fit_tilt(
    curves: &[&Curve],
    angles_deg: &[f64],
    window: Window,
    polarisation: f64,
    resonance: Resonance,
) -> Result<Tilt> {
    require!(
        polarisation > 0.0 && polarisation <= 1.0,
        "the degree of polarisation must be above 0 and at most 1, not {polarisation}"
    );
    require!(
        (resonance.axial_fraction - 1.0 / 3.0).abs() >= LEAST_ANISOTROPY,
        "the molecule absorbs almost equally along and across its axis in {window}, so its tilt \
         cannot be found there"
    );
    let areas = areas(curves, angles_deg, window)?;
    let points = angles_deg.iter().map(|&angle| cos_squared(angle)).zip(areas.iter().copied());
    let line = Line::through(points)
        .ok_or_else(|| Error::Invalid("a tilt needs at least two different angles".into()))?;

    // Tx is the intercept, and Tz = Tx + slope / P.
    let (in_plane, excess) = (line.intercept, line.slope / polarisation);
    let trace = 3.0 * in_plane + excess;
    require!(trace > 0.0, "there is no signal in {window}");
    let across = (1.0 - resonance.axial_fraction) / 2.0;
    let contrast = resonance.axial_fraction - across;
    let mean_cos_squared = ((in_plane + excess) / trace - across) / contrast;
    require!(
        (-LARGEST_EXCESS..=1.0 + LARGEST_EXCESS).contains(&mean_cos_squared),
        "no tilt explains these areas (cos² would be {mean_cos_squared:.2}): check that the angles are \
         from the surface and in the columns' order, and that the spectra are normalised"
    );
    let factor = 2.0 / (trace * trace * contrast);
    let error = line.standard_error(-factor * excess, factor * in_plane / polarisation);
    let bounded = mean_cos_squared.clamp(0.0, 1.0);
    Ok(Tilt {
        tilt_deg: angle_deg(bounded),
        // Half the interval stays finite at 0° and 90°, where the derivative does not.
        tilt_error_deg: error
            .map(|error| (angle_deg(bounded - error) - angle_deg(bounded + error)) / 2.0),
        order_parameter: (3.0 * bounded - 1.0) / 2.0,
        is_at_limit: (bounded - mean_cos_squared).abs() > 1e-9,
        angles_deg: angles_deg.to_vec(),
        areas,
        intercept: line.intercept,
        slope: line.slope,
    })
}

fn areas(curves: &[&Curve], angles_deg: &[f64], window: Window) -> Result<Vec<f64>> {
    require!(
        curves.len() == angles_deg.len() && !curves.is_empty(),
        "there must be one angle for each spectrum, not {} for {}",
        angles_deg.len(),
        curves.len()
    );
    require!(angles_deg.iter().all(|angle| angle.abs() <= 180.0), "an angle must be within 180°");
    let reference = curves[0].within(window)?;
    let area = |curve: &&Curve| {
        let shared = curve.within(window)?.range().overlap(reference.range());
        require!(
            shared.is_some_and(|shared| shared.width_ev() > 0.5 * reference.range().width_ev()),
            "a spectrum ({}) covers too little of {window}",
            curve.range()
        );
        Ok(reference.map(|energy_ev, _| curve.at(energy_ev)).area())
    };
    curves.iter().map(area).collect()
}

fn cos_squared(angle_deg: f64) -> f64 {
    angle_deg.to_radians().cos().powi(2)
}

fn angle_deg(cos_squared: f64) -> f64 {
    cos_squared.clamp(0.0, 1.0).sqrt().acos().to_degrees()
}
