//! Fitting predictions to a measurement: one as an overlay, or several as a mixture.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use crate::{
    Curve, Edge, Error, Result, Window,
    broaden::check_fwhm,
    error::require,
    measured::Technique,
    regression::{Line, non_negative_least_squares},
};

/// The most components of a mixture.
pub const MAX_COMPONENTS: usize = 1000;

/// One more than an overlay has parameters.
const FEWEST_POINTS: usize = 5;
/// Denser measurements are averaged down to this many points.
const MOST_POINTS: usize = 2000;
const WIDEST_FITTED_EV: f64 = 2.0;

/// What a fit may vary, and where it looks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FitSettings {
    /// The measured energies that count.
    pub window: Window,
    /// The expected shift; a positive one moves the prediction up.
    pub shift_ev: f64,
    /// How far the fitted shift may be from the expected one.
    pub max_shift_ev: f64,
    /// The extra Gaussian width, or none to fit it between 0 and 2 eV.
    pub broadening_ev: Option<f64>,
}

/// A fitted curve beside the measurement.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fit {
    /// Added to the predicted energies.
    pub shift_ev: f64,
    /// The full width at half maximum of the extra Gaussian broadening.
    pub broadening_ev: f64,
    /// Pearson's correlation of the fit with the measurement.
    pub correlation: f64,
    /// Σ (measured − fitted)² / Σ measured².
    pub r_factor: f64,
    /// The measured energies in the window.
    pub energies_ev: Vec<f64>,
    /// The measurement there.
    pub measured: Vec<f64>,
    /// The fit there.
    pub fitted: Vec<f64>,
}

/// The fit y(E) = scale (G ∗ I)(E − shift) + offset.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Overlay {
    /// Multiplies the prediction.
    pub scale: f64,
    /// Added to it.
    pub offset: f64,
    /// The shift, the width and the curves.
    #[serde(flatten)]
    pub fit: Fit,
}

/// A sum of spectra with one shift, one width and no negative weight.
#[derive(Debug, Clone, PartialEq)]
pub struct Mixture {
    /// Each component's part, in the order given.
    pub parts: Vec<MixturePart>,
    /// The shift, the width and the curves.
    pub fit: Fit,
}

/// How much of a mixture one component is.
#[derive(Debug, Clone, PartialEq)]
pub struct MixturePart {
    /// Its fraction of the absorbing atoms.
    pub atom_fraction: f64,
    /// Its fraction of the molecules.
    pub mole_fraction: f64,
    /// What it adds to [`Fit::fitted`].
    pub fitted: Vec<f64>,
}

impl Fit {
    /// The measurement minus the fit.
    pub fn residuals(&self) -> Vec<f64> {
        self.measured.iter().zip(&self.fitted).map(|(measured, fitted)| measured - fitted).collect()
    }
}

impl FitSettings {
    /// The first 20 eV of the edge's grid, above which predictions fade, and a shift of up to 1.5 eV.
    ///
    /// A photoelectron spectrum may be of a gas or of a solid, which lies about 5 eV lower.
    pub fn standard(edge: Edge, technique: Technique) -> FitSettings {
        let (window, shift_ev, max_shift_ev) = match technique {
            Technique::Photoemission => (edge.window(-3.0, 20.0), -3.0, 5.0),
            _ => (edge.window(0.0, 20.0), 0.0, 1.5),
        };
        FitSettings { window, shift_ev, max_shift_ev, broadening_ev: None }
    }

    /// Whether the shifts and the width are in range.
    pub fn check(&self) -> Result<()> {
        require!(
            self.shift_ev.abs() <= 20.0 && (0.0..=10.0).contains(&self.max_shift_ev),
            "the shift must be within 20 eV, and may vary by 0 to 10 eV"
        );
        check_fwhm(self.broadening_ev.unwrap_or(0.0))
    }

    /// The shifts to try, nearest to the expected one first, so that it wins a tie.
    pub(crate) fn shifts_ev(&self, step_ev: f64) -> Result<Vec<f64>> {
        self.check()?;
        let steps = (self.max_shift_ev / step_ev).ceil() as i32;
        let offsets =
            (1..=steps).map(|step| self.max_shift_ev * f64::from(step) / f64::from(steps));
        let others = offsets.flat_map(|offset| [self.shift_ev - offset, self.shift_ev + offset]);
        Ok([self.shift_ev]
            .into_iter()
            .chain(others)
            .map(|shift| (shift * 1e9).round() / 1e9)
            .collect())
    }

    fn broadenings_ev(&self, steps: u32) -> Vec<f64> {
        let fitted = (0..=steps).map(|step| WIDEST_FITTED_EV * f64::from(step) / f64::from(steps));
        self.broadening_ev.map_or_else(|| fitted.collect(), |fixed| vec![fixed])
    }

    /// The part of a measurement to fit, which must vary.
    pub(crate) fn select(&self, measured: &Curve) -> Result<Curve> {
        let part = measured.within(self.window)?;
        let values = part.values();
        require!(
            values.len() >= FEWEST_POINTS,
            "a fit needs {FEWEST_POINTS} points in {}, and the spectrum has {}",
            self.window,
            values.len()
        );
        require!(
            values.iter().any(|&value| value != values[0]),
            "there is no signal in {}",
            self.window
        );
        Ok(part.thinned(MOST_POINTS))
    }
}

/// Fits a shift, an extra width, a scale and an offset.
///
/// Each measured point weighs as much as the energy range that it stands for, so the result does not
/// depend on where the scan took small steps.
pub fn fit_overlay(measured: &Curve, predicted: &Curve, settings: &FitSettings) -> Result<Overlay> {
    let target = Target::new(measured, settings)?;
    let shifts_ev = settings.shifts_ev(0.02)?;
    let mut best: Option<(Line, f64, f64, Vec<f64>)> = None;
    for broadening_ev in settings.broadenings_ev(40) {
        let broadened = predicted.broadened(broadening_ev)?;
        for &shift_ev in &shifts_ev {
            let values = target.sample(&broadened, shift_ev);
            let Some(line) = target.regress(&values).filter(|line| line.slope > 0.0) else {
                continue;
            };
            if best.as_ref().is_none_or(|best| line.residual < best.0.residual) {
                best = Some((line, shift_ev, broadening_ev, values));
            }
        }
    }
    let (line, shift_ev, broadening_ev, values) = best.ok_or_else(|| no_likeness(settings))?;
    let fitted = values.into_iter().map(|value| line.at(value)).collect();
    Ok(Overlay {
        scale: line.slope,
        offset: line.intercept,
        fit: target.report(shift_ev, broadening_ev, fitted),
    })
}

/// Fits a measurement without background as a sum of molecules' spectra.
///
/// Each component is a spectrum summed over its absorbing atoms, with their number.
pub fn fit_mixture(
    measured: &Curve,
    components: &[(&Curve, usize)],
    settings: &FitSettings,
) -> Result<Mixture> {
    require!(
        (1..=MAX_COMPONENTS).contains(&components.len()),
        "a mixture is fitted from 1 to {MAX_COMPONENTS} candidates, not {}",
        components.len()
    );
    let target = Target::new(measured, settings)?;
    let roots = DVector::from_vec(target.weights.clone()).map(f64::sqrt);
    let y = DVector::from_column_slice(target.curve.values()).component_mul(&roots);
    let shifts_ev = settings.shifts_ev(0.05)?;
    let mut best: Option<(f64, f64, f64, DVector<f64>)> = None;
    for broadening_ev in settings.broadenings_ev(10) {
        let curves = components.iter().map(|component| component.0.broadened(broadening_ev));
        let curves = curves.collect::<Result<Vec<Curve>>>()?;
        for &shift_ev in &shifts_ev {
            let columns = curves.iter().flat_map(|curve| target.sample(curve, shift_ev));
            let weighted =
                columns.zip(roots.as_slice().iter().cycle()).map(|(value, root)| value * root);
            let a = DMatrix::from_vec(y.len(), curves.len(), weighted.collect());
            let amounts = non_negative_least_squares(&a, &y);
            let residual = (&a * &amounts - &y).norm_squared();
            if amounts.sum() > 0.0 && best.as_ref().is_none_or(|best| residual < best.0) {
                best = Some((residual, shift_ev, broadening_ev, amounts));
            }
        }
    }
    let (_, shift_ev, broadening_ev, amounts) = best.ok_or_else(|| no_likeness(settings))?;
    let atoms: f64 =
        amounts.iter().zip(components).map(|(amount, part)| amount * part.1 as f64).sum();
    require!(atoms > 0.0, "a mixture's components need absorbing atoms");
    let (molecules, mut total, mut parts) = (amounts.sum(), vec![0.0; y.len()], Vec::new());
    for (&amount, &(curve, absorbers)) in amounts.iter().zip(components) {
        let fitted = target
            .sample(&curve.broadened(broadening_ev)?.map(|_, value| amount * value), shift_ev);
        total.iter_mut().zip(&fitted).for_each(|(sum, value)| *sum += value);
        let atom_fraction = amount * absorbers as f64 / atoms;
        parts.push(MixturePart { atom_fraction, mole_fraction: amount / molecules, fitted });
    }
    Ok(Mixture { parts, fit: target.report(shift_ev, broadening_ev, total) })
}

/// The measured points of a fit, with their weights.
struct Target {
    curve: Curve,
    weights: Vec<f64>,
}

impl Target {
    fn new(measured: &Curve, settings: &FitSettings) -> Result<Target> {
        let curve = settings.select(measured)?;
        let energies_ev = curve.energies_ev();
        let last = energies_ev.len() - 1;
        let weight =
            |index: usize| energies_ev[last.min(index + 1)] - energies_ev[index.saturating_sub(1)];
        Ok(Target { weights: (0..=last).map(weight).collect(), curve })
    }

    fn sample(&self, predicted: &Curve, shift_ev: f64) -> Vec<f64> {
        predicted.shifted_values(self.curve.energies_ev(), shift_ev).collect()
    }

    fn regress(&self, values: &[f64]) -> Option<Line> {
        let points = values.iter().zip(self.curve.values()).zip(&self.weights);
        Line::fit(points.map(|((&x, &y), &weight)| (x, y, weight)))
    }

    fn report(&self, shift_ev: f64, broadening_ev: f64, fitted: Vec<f64>) -> Fit {
        let measured = self.curve.values().to_vec();
        let residual: f64 = measured.iter().zip(&fitted).map(|(y, fit)| (y - fit).powi(2)).sum();
        Fit {
            shift_ev,
            broadening_ev,
            correlation: self.regress(&fitted).map_or(0.0, |line| line.correlation()),
            r_factor: residual / measured.iter().map(|y| y * y).sum::<f64>(),
            energies_ev: self.curve.energies_ev().to_vec(),
            measured,
            fitted,
        }
    }
}

fn no_likeness(settings: &FitSettings) -> Error {
    Error::Invalid(format!(
        "the measurement does not rise where the prediction does in {}, at any allowed shift",
        settings.window
    ))
}
