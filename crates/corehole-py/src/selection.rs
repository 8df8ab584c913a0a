//! Diverse picks, splits and Attentive FP's properties.

use corehole::mol::Record;
use corehole::selection::{Descriptor, Library, Matrix, Method, Pool};
use corehole::{Fractions, Model as SpectraModel, SplitBy, embedded_property_model, stream_on};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::convert::{array, choose};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::model::Model;
use crate::records::{Records, Refused, refused};

const METHODS: [(&str, Method); 5] = [
    ("logdet", Method::LogDet),
    ("maxmin", Method::MaxMin),
    ("maxsum", Method::MaxSum),
    ("wg", Method::Wg),
    ("random", Method::Random),
];

/// The method's name, the number of picks and the seed.
type Picking = (String, usize, u64);
/// Each pick's index, gain and SMILES; and each measure of diversity, for the picks and at random.
type Picks = (Vec<(usize, f64, Option<String>)>, Vec<(&'static str, f64, f64)>);

#[pyfunction]
pub fn select_molecules(
    records: &Records,
    against: &Records,
    picking: Picking,
    descriptor: String,
    model: Option<Py<Model>>,
    job: Job<'_>,
) -> Result<(Picks, Vec<Refused>)> {
    let method = choose("method", &picking.0, &METHODS)?;
    let names = ["gnn", "spectral", "ecfp", "maccs"].map(|name| (name, name));
    let name = choose("descriptor", &descriptor, &names)?;
    let (records, against) = (records.drain(), against.drain());
    let (gnn, spectral) = match (name, model.as_ref().map(Py::get)) {
        (_, None) => (None, None),
        ("gnn", Some(model)) => (Some(model.properties()?), None),
        ("spectral", Some(model)) => (None, Some(model.spectra()?)),
        _ => return Err(Error::settings("fingerprints need no model")),
    };
    job.run(move |watch| {
        let descriptor = match name {
            "gnn" => Descriptor::Gnn(gnn.as_deref().unwrap_or_else(|| embedded_property_model())),
            "spectral" => Descriptor::Spectral(
                spectral.as_deref().unwrap_or_else(|| SpectraModel::embedded()),
            ),
            "ecfp" => Descriptor::Ecfp,
            _ => Descriptor::Maccs,
        };
        let mut library = Library::new(method, descriptor).map_err(Error::settings)?;
        let mut refusals = Vec::new();
        library.offer(watch.records(records), |error| refusals.push(refused(error)));
        let pool = library.into_pool_against(watch.records(against), |error| {
            let (message, index, name) = refused(error);
            refusals.push((format!("against: {message}"), index, name));
        })?;
        watch.check()?;
        Ok((pick(&pool, picking)?, refusals))
    })
}

#[pyfunction]
pub fn select_vectors(
    vectors: PyReadonlyArray2<'_, f32>,
    against: Option<PyReadonlyArray2<'_, f32>>,
    picking: Picking,
    job: Job<'_>,
) -> Result<(Picks, Vec<Refused>)> {
    let method = choose("method", &picking.0, &METHODS)?;
    let mut refusals = Vec::new();
    let mut matrix = |label: &str, rows: PyReadonlyArray2<f32>| {
        let matrix = Matrix::new(rows.as_array().iter().copied().collect(), rows.shape()[1])?;
        refusals.extend(matrix.bad_row_indices().iter().map(|&row| {
            let message = format!("{label}[{row}]: a value is not a number between -1e15 and 1e15");
            (message, row, String::new())
        }));
        Ok::<_, Error>(matrix)
    };
    let vectors = matrix("vectors", vectors)?;
    let against = against.map(|rows| matrix("against", rows)).transpose()?;
    job.run(move |_| Ok((pick(&vectors.into_pool(method, against.as_ref())?, picking)?, refusals)))
}

fn pick(pool: &Pool, (_, k, seed): Picking) -> Result<Picks> {
    let selection = pool.select(k, seed)?;
    let (picks, measures) = (selection.picks(), selection.diversity()?.measures);
    Ok((
        picks
            .iter()
            .map(|pick| (pick.record_index, pick.gain, pick.smiles.map(Into::into)))
            .collect(),
        measures.iter().map(|measure| (measure.name, measure.picks, measure.random)).collect(),
    ))
}

/// A record's index, scaffold and part.
type Assigned = (usize, String, String);

#[pyfunction]
pub fn split(
    records: &Records,
    by: &str,
    fractions: [f64; 3],
    seed: u64,
    job: Job<'_>,
) -> Result<(Vec<Assigned>, Vec<Refused>)> {
    let by = choose("split", by, &[("scaffold", SplitBy::Scaffold), ("random", SplitBy::Random)])?;
    let fractions = Fractions::new(fractions).map_err(Error::settings)?;
    let records = records.drain();
    job.run(move |watch| {
        let mut refusals = Vec::new();
        let refuse = |error| refusals.push(refused(error));
        let rows =
            corehole::split(watch.records(records), by, fractions, seed, refuse)?.into_iter();
        let rows = rows.map(|row| (row.record_index, row.scaffold, row.split.to_string()));
        Ok((rows.collect(), refusals))
    })
}

/// One row of values and one of descriptors for each record, with NaN for what was refused.
#[pyfunction]
pub fn properties<'py>(
    py: Python<'py>,
    model: &Model,
    records: &Records,
    job: Job<'py>,
) -> Result<(Bound<'py, PyAny>, Bound<'py, PyAny>, Vec<Refused>)> {
    let (model, records) = (model.properties()?, records.drain());
    let (n_targets, width) = (model.targets().len(), model.descriptor_length());
    let (values, descriptors, refusals) = job.run(move |watch| {
        let work = |records: &[Record]| {
            let graphs: Vec<_> = records.iter().map(Record::graph).collect();
            let mut answers =
                model.try_predict(&graphs.iter().flatten().collect::<Vec<_>>()).map(Vec::into_iter);
            let answer = |(graph, record): (Result<_, _>, &Record)| {
                graph.map_err(|cause| record.error(cause))?;
                let answers = answers.as_mut().map_err(|cause| record.error(cause))?;
                let properties = answers.next().expect("one for each graph");
                let withheld = |cause| record.error(format!("properties withheld: {cause}"));
                Ok((properties.objection.as_ref().map(withheld), properties))
            };
            graphs.into_iter().zip(records).map(answer).collect()
        };
        let (mut values, mut descriptors, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        let mut rows = 0;
        stream_on(model.device(), watch.records(records), work, |outcome| {
            match outcome {
                Ok((objection, properties)) => {
                    values.extend_from_slice(properties.values().unwrap_or_default());
                    descriptors.extend(properties.descriptor);
                    refusals.extend(objection.map(refused));
                }
                Err(error) => refusals.push(refused(error)),
            }
            rows += 1;
            values.resize(rows * n_targets, f64::NAN);
            descriptors.resize(rows * width, f32::NAN);
            watch.check()
        })?;
        Ok((values, descriptors, refusals))
    })?;
    let rows = values.len() / n_targets;
    Ok((array(py, values, &[rows, n_targets])?, array(py, descriptors, &[rows, width])?, refusals))
}
