//! Scoring the candidates of a library against one measurement.

use serde::Serialize;

use crate::{
    Curve, FitSettings, Result, broaden::WIDEST_EV, error::require, measured::Technique,
    regression::Line,
};

/// Both curves are smoothed by this much: finer detail is noise in one and not predicted in the other.
const SMOOTHING_EV: f64 = 0.5;
/// The usual error of a predicted peak position. A shift this large doubles the misfit.
const USUAL_SHIFT_EV: f64 = 0.5;
/// Curves are compared, and shifted, in steps of this size.
const STEP_EV: f64 = 0.05;

/// A measurement, made ready to score any number of candidates.
///
/// Candidates are compared by the square roots of the intensities, since a prediction errs in
/// proportion to a peak's height and weak peaks tell molecules apart as well as strong ones. With r
/// their correlation at a shift d from the expected one, the misfit is (1 − r²)(1 + (d / 0.5 eV)²),
/// at the best allowed shift. Photoelectron spectra have no usual shift, so theirs is free.
#[derive(Debug, Clone)]
pub struct Matcher {
    /// The energies of the comparison, extended on both sides by the largest shift.
    extended_ev: Vec<f64>,
    roots: Vec<f64>,
    shift_ev: f64,
    usual_shift_ev: f64,
    broadening_ev: f64,
}

/// How well one candidate fits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Similarity {
    /// 1 − misfit: 1 for the same shape at the expected shift, 0 for no likeness.
    pub score: f64,
    /// The correlation r.
    pub correlation: f64,
    /// Added to the candidate's energies.
    pub shift_ev: f64,
}

impl Matcher {
    /// Prepares a measurement that has no background.
    pub fn new(measured: &Curve, technique: Technique, settings: &FitSettings) -> Result<Matcher> {
        let is_photoemission = technique == Technique::Photoemission;
        let part = settings.select(measured)?;
        let range = part.range();
        require!(range.width_ev() <= 200.0, "a window may span 200 eV at most");
        let reach = settings.shifts_ev(STEP_EV)?.len() / 2;
        let bins = (range.width_ev() / STEP_EV) as usize + 1;
        let energy_ev = |bin: usize| range.start_ev() + (bin as f64 - reach as f64) * STEP_EV;
        let extended_ev: Vec<f64> = (0..bins + 2 * reach).map(energy_ev).collect();

        let fine_ev = range.grid(5 * bins).energies_ev();
        let fine: Vec<f64> = part.shifted_values(&fine_ev, 0.0).collect();
        let smooth = Curve::new(&fine_ev, &fine)?.broadened(SMOOTHING_EV)?;
        // Laboratory photoelectron lines are about 1 eV wide.
        let extra_ev = settings.broadening_ev.unwrap_or(if is_photoemission { 1.0 } else { 0.0 });
        Ok(Matcher {
            roots: roots(&smooth, &extended_ev[reach..][..bins], 0.0),
            extended_ev,
            shift_ev: settings.shift_ev,
            usual_shift_ev: if is_photoemission { f64::INFINITY } else { USUAL_SHIFT_EV },
            broadening_ev: extra_ev.hypot(SMOOTHING_EV).min(WIDEST_EV),
        })
    }

    /// Scores one predicted spectrum.
    pub fn score(&self, predicted: &Curve) -> Result<Similarity> {
        let candidate =
            roots(&predicted.broadened(self.broadening_ev)?, &self.extended_ev, self.shift_ev);
        let reach = (candidate.len() - self.roots.len()) / 2;
        let mut best = Similarity { score: 0.0, correlation: 0.0, shift_ev: self.shift_ev };
        for (start, values) in candidate.windows(self.roots.len()).enumerate() {
            let line = Line::through(values.iter().copied().zip(self.roots.iter().copied()));
            let correlation = line.map_or(0.0, |line| line.correlation());
            let offset_ev = (reach as f64 - start as f64) / STEP_EV.recip();
            let misfit =
                (1.0 - correlation.powi(2)) * (1.0 + (offset_ev / self.usual_shift_ev).powi(2));
            if correlation > 0.0 && 1.0 - misfit > best.score {
                best = Similarity {
                    score: 1.0 - misfit,
                    correlation,
                    shift_ev: self.shift_ev + offset_ev,
                };
            }
        }
        Ok(best)
    }
}

fn roots(curve: &Curve, energies_ev: &[f64], shift_ev: f64) -> Vec<f64> {
    curve.shifted_values(energies_ev, shift_ev).map(|value| value.max(0.0).sqrt()).collect()
}
