//! Fits the correction from DFT to [measurements](crate::measured), and cross-validates it.

use std::collections::BTreeMap;
use std::ops::Range;

use corehole::spectra::{Correction, Edge, LineChange};
use corehole::{Error, Model, Prediction, Result};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::measured::{CORRELATED_EV, MeasuredSpectrum, Measurements, Scores};

const FOLDS: usize = 10;
/// A shift, a log gain and a blur for each knot, and the slope.
const LINE_PARAMETERS: usize = 13;
const ROUNDS: usize = 6;
const DIFFERENCE_STEP: f64 = 0.01;
/// Each edge's parameters are the sum of a set that all edges share and a smaller one of its own.
const SHARED_PENALTY: f64 = 0.03;
const OWN_PENALTY: f64 = 0.25;
/// A spectrum with this squared misfit counts half, so that one wrong spectrum does not steer the fit.
const HALF_WEIGHT_MISFIT: f64 = 0.15;
/// The shape over so much of the grid counts too, at a lower weight, to hold the continuum in place.
const WIDE_EV: f64 = 25.0;
const WIDE_WEIGHT: f64 = 0.3;
/// Larger errors of a binding energy count by their size, not their square.
const HUBER_EV: f64 = 0.15;
/// For the shift and the slope of the binding energies.
const BINDING_PENALTIES: [f64; 2] = [2.0, 18.0];

/// The model with a correction fitted to all the measurements.
pub fn fit(model: &Model, measurements: &Measurements) -> Result<Model> {
    fit_where(&model.raw(), measurements, &|_| true)
}

/// The scores of every molecule under a correction that was fitted without it.
pub fn cross_validate(model: &Model, measurements: &Measurements) -> Result<Scores> {
    let folds: BTreeMap<&str, usize> =
        measurements.molecules().into_iter().zip((0..FOLDS).cycle()).collect();
    let score_fold = |fold: usize| {
        let fitted = fit_where(&model.raw(), measurements, &|name| folds[name] != fold)?;
        measurements.score_where(&fitted, |name| folds[name] == fold)
    };
    let scores: Vec<Scores> = (0..FOLDS).into_par_iter().map(score_fold).collect::<Result<_>>()?;
    Ok(scores.into_iter().collect())
}

fn fit_where(
    raw: &Model,
    measurements: &Measurements,
    is_used: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Model> {
    let mut corrections = fit_lines(raw, measurements, is_used)?;
    let energies = measurements.binding_energies(raw, is_used)?;
    for (&edge, correction) in &mut corrections {
        let own = energies.iter().filter(|energy| energy.edge == edge);
        let point = |raw_ev, measured_ev: f64| {
            (Correction::chemical_shift_ev(edge, raw_ev), measured_ev - raw_ev)
        };
        let points: Vec<_> = own.map(|one| point(one.predicted_ev, one.measured_ev)).collect();
        [correction.binding_shift_ev, correction.binding_slope] = robust_line(&points)?;
    }
    raw.with_corrections(corrections)
}

/// Gauss-Newton steps on the shapes of the spectra, with the weights renewed in each.
fn fit_lines(
    raw: &Model,
    measurements: &Measurements,
    is_used: &dyn Fn(&str) -> bool,
) -> Result<BTreeMap<Edge, Correction>> {
    let spectra: Vec<_> =
        measurements.spectra.iter().filter(|one| is_used(&one.molecule)).collect();
    let size = 4 * LINE_PARAMETERS;
    let penalty = |index| if index < LINE_PARAMETERS { SHARED_PENALTY } else { OWN_PENALTY };
    let penalties = DVector::from_fn(size, |index, _| penalty(index));
    let misfits = |parameters: &DVector<f64>| -> Result<Vec<DVector<f64>>> {
        let library = measurements.library(&raw.with_corrections(corrections(raw, parameters))?)?;
        spectra.iter().map(|spectrum| misfit(spectrum, &library)).collect()
    };
    let mut parameters = DVector::zeros(size);
    for _ in 0..ROUNDS {
        let here = misfits(&parameters)?;
        let nudged = |index: usize| {
            let mut parameters = parameters.clone();
            parameters[index] += DIFFERENCE_STEP;
            misfits(&parameters)
        };
        let nudged = (0..LINE_PARAMETERS).map(nudged).collect::<Result<Vec<_>>>()?;
        let mut curvature = DMatrix::from_diagonal(&penalties);
        let mut gradient = penalties.component_mul(&parameters);
        for (index, (spectrum, misfit)) in spectra.iter().zip(&here).enumerate() {
            let mut slopes = DMatrix::zeros(misfit.len(), size);
            for (shared, own) in own_parameters(spectrum.edge).enumerate() {
                let slope = (&nudged[shared][index] - misfit) / DIFFERENCE_STEP;
                slopes.set_column(shared, &slope);
                slopes.set_column(own, &slope);
            }
            let weight = (1.0 + misfit.norm_squared() / HALF_WEIGHT_MISFIT).recip();
            curvature += slopes.tr_mul(&slopes) * weight;
            gradient += slopes.tr_mul(misfit) * weight;
        }
        parameters -= solve(curvature, &gradient)?;
    }
    Ok(corrections(raw, &parameters))
}

fn own_parameters(edge: Edge) -> Range<usize> {
    let start = (1 + edge as usize) * LINE_PARAMETERS;
    start..start + LINE_PARAMETERS
}

/// The parameters are scaled so that 1 is a large change of each. At 0 the lines only have the
/// usual resolution of the measurements, 0.7 eV in full width.
fn corrections(raw: &Model, parameters: &DVector<f64>) -> BTreeMap<Edge, Correction> {
    let correction = |edge: Edge| {
        let sum = parameters.rows(0, LINE_PARAMETERS) + parameters.rows_range(own_parameters(edge));
        let lines = std::array::from_fn(|knot| LineChange {
            shift_ev: sum[3 * knot] as f32,
            gain: sum[3 * knot + 1].exp() as f32,
            blur_ev: 0.3 * (1.5 * sum[3 * knot + 2]).exp() as f32,
        });
        (edge, Correction { lines, line_slope: 0.2 * sum[12], ..Correction::default() })
    };
    raw.network().edges().into_iter().map(correction).collect()
}

/// Its squared norm is 2 − 2r for each range, with r the correlation there.
fn misfit(spectrum: &MeasuredSpectrum, library: &[Prediction]) -> Result<DVector<f64>> {
    let mut misfit = Vec::new();
    for (range_ev, weight) in [(CORRELATED_EV, 1.0), (WIDE_EV, WIDE_WEIGHT)] {
        let [predicted, measured] = spectrum.beside(library, range_ev)?.map(|values| {
            let values = DVector::from(values);
            values.add_scalar(-values.mean()).normalize()
        });
        misfit.extend(&((predicted - measured) * weight));
    }
    Ok(misfit.into())
}

/// The intercept and slope under Huber's loss, drawn towards zero.
fn robust_line(points: &[(f64, f64)]) -> Result<[f64; 2]> {
    let mut line = DVector::zeros(2);
    for _ in 0..2 * ROUNDS {
        let mut curvature = DMatrix::from_diagonal(&BINDING_PENALTIES.to_vec().into());
        let mut moments = DVector::zeros(2);
        for &(x, y) in points {
            let inputs = DVector::from(vec![1.0, x]);
            let weight = HUBER_EV / (y - inputs.dot(&line)).abs().max(HUBER_EV);
            curvature += &inputs * inputs.transpose() * weight;
            moments += inputs * weight * y;
        }
        line = solve(curvature, &moments)?;
    }
    Ok([line[0], line[1]])
}

fn solve(matrix: DMatrix<f64>, vector: &DVector<f64>) -> Result<DVector<f64>> {
    let failure = || Error::Refused("the correction cannot be fitted to a flat spectrum".into());
    Ok(matrix.cholesky().ok_or_else(failure)?.solve(vector))
}
