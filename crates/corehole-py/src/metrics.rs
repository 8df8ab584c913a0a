//! Measures of spectra and of sets of molecules.

use corehole::mol::chem::{ecfp4_counts, maccs_keys};
use corehole::select::{self, BitSets, Counts};
use corehole::spectra::{Grid, TensorSpectrum, metrics};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::convert::{Data, choose};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::records::{Records, refused};

#[pyfunction]
pub fn mse(left: Vec<f64>, right: Vec<f64>) -> Result<f64> {
    Ok(metrics::mse(&left, &right)?)
}

#[pyfunction]
pub fn sam(left: Vec<f64>, right: Vec<f64>) -> Result<f64> {
    Ok(metrics::sam(&left, &right)?)
}

#[pyfunction]
pub fn pearson(left: Vec<f64>, right: Vec<f64>) -> Result<f64> {
    Ok(metrics::pearson(&left, &right)?)
}

#[pyfunction]
pub fn sde(distances: Vec<f64>) -> Result<f64> {
    Ok(metrics::sde(&distances)?)
}

#[pyfunction]
pub fn poisson_noise(spectrum: Vec<f64>, counts_per_unit: f64, seed: u64) -> Result<Data> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Ok(Data::of(metrics::poisson_noise(&spectrum, counts_per_unit, &mut rng)?))
}

#[pyfunction]
pub fn tensor_error(tensor: Vec<f32>, reference: Vec<f32>) -> Result<f64> {
    let grid = Grid { start_ev: 0.0, end_ev: 1.0, bins: reference.len() / 6 };
    Ok(TensorSpectrum::new(grid, tensor)?.relative_error(&TensorSpectrum::new(grid, reference)?))
}

#[pyfunction]
pub fn wdud(values: Vec<f64>, low: f64, high: f64) -> Result<f64> {
    let is_inside = |value: &f64| (low..=high).contains(value);
    if values.is_empty() || !(high - low).is_finite() || !values.iter().all(is_inside) {
        return Err(Error::settings(format!("give values from {low} to {high}, all finite")));
    }
    Ok(select::wdud(&values, low, high))
}

#[pyfunction]
pub fn mpd(records: &Records, descriptor: &str, job: Job<'_>) -> Result<f64> {
    let is_ecfp = choose("fingerprint", descriptor, &[("ecfp", true), ("maccs", false)])?;
    let records = records.drain();
    job.run(move |watch| {
        let (mut counts, mut keys, mut items) = (Counts::default(), BitSets::default(), Vec::new());
        for record in watch.records(records) {
            let graph = record
                .and_then(|record| record.graph().map_err(|cause| record.error(cause)))
                .map_err(|error| corehole::Error::Refused(refused(error).0))?;
            if is_ecfp {
                counts.push(&ecfp4_counts(&graph))
            } else {
                keys.0.push(maccs_keys(&graph))
            }
            items.push(items.len());
        }
        watch.check()?;
        select::mean_pairwise_distance(if is_ecfp { &counts } else { &keys }, &items)
            .ok_or_else(|| Error::settings("a mean distance needs two molecules or more"))
    })
}
