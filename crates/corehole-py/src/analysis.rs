//! The analyses. Each result has the fields of the package's class for it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use corehole::analysis::{
    AngleSeries, Axis, FrameAverage, Material, OpticalResult, Ranking, Sample, Search, energy_loss,
    photoemission, reference_shift_ev,
};
use corehole::mol::{Record, RecordError};
use corehole::spectra::measured::{Column, Measurement, ReadError, Technique};
use corehole::spectra::{self, Curve, FitSettings, MAX_COMPONENTS, Microscope, Resonance};
use corehole::stream_on;
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::convert::{Data, choose, parse, window};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::model::{Model, Wanted};
use crate::prediction::Prediction;
use crate::records::{Records, Refused, refused};

const TECHNIQUES: [(&str, Technique); 3] = [
    ("nexafs", Technique::Absorption),
    ("eels", Technique::EnergyLoss),
    ("xps", Technique::Photoemission),
];

/// The package's `Measured`.
#[derive(FromPyObject)]
pub struct Measured {
    energies_ev: Vec<f64>,
    intensity: Vec<f64>,
    technique: String,
    name: String,
}

/// The edge, the window, the expected shift, its limit and the broadening. `None` is the usual.
type Fitting = (Option<String>, Option<[f64; 2]>, Option<f64>, Option<f64>, Option<f64>);

impl Measured {
    fn column(&self, number: usize) -> Result<Column> {
        let curve = Curve::new(&self.energies_ev, &self.intensity).map_err(Error::data)?;
        Ok(Column { number, name: self.name.clone(), curve, gaps: 0 })
    }

    fn sample(&self, edge: Option<&str>) -> Result<Sample> {
        let technique = choose("technique", &self.technique, &TECHNIQUES)?;
        Sample::new(&self.column(1)?, technique, edge.map(parse).transpose()?).map_err(Error::data)
    }

    fn for_fit(&self, fitting: Fitting) -> Result<(Sample, FitSettings)> {
        let (edge, window_ev, shift_ev, max_shift_ev, broadening_ev) = fitting;
        let sample = self.sample(edge.as_deref())?;
        let usual = sample.settings();
        let settings = FitSettings {
            window: window_ev.map_or(Ok(usual.window), window)?,
            shift_ev: shift_ev.unwrap_or(usual.shift_ev),
            max_shift_ev: max_shift_ev.unwrap_or(usual.max_shift_ev),
            broadening_ev,
        };
        settings.check()?;
        Ok((sample, settings))
    }
}

/// The named columns, or with no names the likeliest, or with `None` all.
#[pyfunction]
pub fn read_spectra(py: Python<'_>, path: PathBuf, names: Option<Vec<String>>) -> Result<Data> {
    let in_file = |cause: String| Error::data(format!("{}: {cause}", path.display()));
    let measurement = py.detach(|| Measurement::open(&path)).map_err(|error| match error {
        ReadError::Io(cause) => Error::io(&path, cause),
        other => in_file(other.to_string()),
    })?;
    let columns = match names.as_deref() {
        None => measurement.columns().iter().collect(),
        Some([]) => vec![measurement.main_column()],
        Some(names) => (names.iter().map(|name| measurement.column(name)))
            .collect::<Result<_, _>>()
            .map_err(|cause| in_file(cause.to_string()))?,
    };
    let technique = TECHNIQUES.iter().find(|named| named.1 == measurement.technique);
    let measured = |Column { name, curve, .. }: &Column| {
        json!({
            "energies_ev": curve.energies_ev(),
            "intensity": curve.values(),
            "technique": technique.map(|named| named.0),
            "name": name,
        })
    };
    Ok(Data::of(columns.into_iter().map(measured).collect::<Value>()))
}

#[pyfunction]
pub fn xps(
    prediction: &Prediction,
    width_ev: f64,
    shift_ev: f64,
    reference_ev: Option<f64>,
) -> Result<Data> {
    let edges = &prediction.0.edges;
    let to_reference = reference_ev.map(|energy_ev| reference_shift_ev(&edges[0], energy_ev));
    let shift_ev = to_reference.unwrap_or(Ok(shift_ev))?;
    let spectra = edges.iter().map(|edge| photoemission(edge, width_ev, shift_ev));
    Ok(Data::of(spectra.collect::<Result<Vec<_>, _>>()?))
}

#[pyfunction]
pub fn eels(prediction: &Prediction, microscope: [f64; 3], beam: &str) -> Result<Data> {
    let [beam_kv, convergence_mrad, collection_mrad] = microscope;
    let microscope = Microscope::new(beam_kv, convergence_mrad, collection_mrad)?;
    let edges = &prediction.0.edges;
    let beam = parse::<Axis>(beam)?.direction(&edges[0])?;
    let losses = edges.iter().map(|edge| energy_loss(edge, &microscope, beam));
    Ok(Data::of(losses.collect::<Result<Vec<_>, _>>()?))
}

#[pyfunction]
pub fn optical(
    py: Python<'_>,
    prediction: &Prediction,
    density_g_cm3: f64,
    axis: Option<&str>,
    formula: Option<&str>,
    atom_indices: Option<Vec<usize>>,
) -> Result<Data> {
    let corehole::Prediction { structure, edges, .. } = &*prediction.0;
    let material = match formula {
        Some(formula) => Material { composition: parse(formula)?, density_g_cm3 },
        None => {
            Material::of(structure, atom_indices.map(BTreeSet::from_iter).as_ref(), density_g_cm3)?
        }
    };
    let axis = axis.map(parse).transpose()?;
    Ok(constants(material, py.detach(|| material.predicted_constants(edges, axis))?))
}

#[pyfunction]
pub fn optical_measured(
    py: Python<'_>,
    measured: Measured,
    density_g_cm3: f64,
    formula: &str,
    edge: Option<&str>,
    merge_ev: Option<[f64; 2]>,
) -> Result<Data> {
    let material = Material { composition: parse(formula)?, density_g_cm3 };
    let (sample, merge) = (measured.sample(edge)?, merge_ev.map(window).transpose()?);
    Ok(constants(material, py.detach(|| material.measured_constants(&sample, merge))?))
}

fn constants(material: Material, result: OpticalResult) -> Data {
    let mut fields = json!(result.constants);
    fields["formula"] = material.composition.to_string().into();
    fields["axis"] = json!(result.axis);
    Data::of(fields)
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    measured: Measured,
    prediction: &Prediction,
    fitting: Fitting,
) -> Result<Data> {
    let (sample, settings) = measured.for_fit(fitting)?;
    let edge = prediction.edge(sample.edge.symbol())?;
    let mut fields = json!(py.detach(|| sample.compare(edge, &settings)).map_err(Error::data)?);
    fields["edge"] = json!(sample.edge);
    Ok(Data::of(fields))
}

/// The edge, with the library's molecules in order of likeness or as the parts of a mixture.
#[pyfunction]
pub fn rank(
    measured: Measured,
    records: &Records,
    predicting: (Py<Model>, Wanted),
    fitting: Fitting,
    is_mixture: bool,
    job: Job<'_>,
) -> Result<(Data, Vec<Refused>)> {
    let (sample, settings) = measured.for_fit(fitting)?;
    let ((model, request), records) =
        (predicting.0.get().for_request(predicting.1)?, records.drain());
    job.run(move |watch| {
        let search = Search::new(&sample, settings).map_err(Error::data)?;
        let work = |records: &[Record]| {
            let outcomes = model.predict_records(records, &request).into_iter().zip(records);
            let score = |(prediction, record): (Result<_, RecordError>, &Record)| {
                search.score(&prediction?).map_err(|cause| record.error(cause))
            };
            outcomes.map(score).collect()
        };
        let mut ranking = Ranking::new(if is_mixture { MAX_COMPONENTS } else { 1 });
        let mut refusals = Vec::new();
        stream_on(model.device(), watch.records(records), work, |outcome| {
            outcome.map_or_else(|error| refusals.push(refused(error)), |found| ranking.push(found));
            watch.check()
        })?;
        let (candidates, edge) = (ranking.finish(), sample.edge);
        if candidates.iter().all(|candidate| candidate.spectrum.is_none()) {
            let cause =
                format!("no molecule of the library has {edge} absorption like the spectrum");
            let cause = refusals.first().filter(|_| candidates.is_empty()).map_or(&cause, |r| &r.0);
            return Err(corehole::Error::Refused(cause.clone()).into());
        }
        if !is_mixture {
            return Ok((Data::of(json!({"edge": edge, "candidates": candidates})), refusals));
        }
        if candidates.len() > MAX_COMPONENTS {
            return Err(Error::settings(format!(
                "a mixture has {MAX_COMPONENTS} molecules at most"
            )));
        }
        let (components, fit) = search.unmix(&candidates).map_err(Error::data)?;
        let mut fields = json!(fit);
        (fields["edge"], fields["components"]) = (json!(edge), json!(components));
        Ok((Data::of(fields), refusals))
    })
}

/// The arguments of the package's `tilt`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Film {
    spectra: Vec<Measured>,
    angles_deg: Vec<f64>,
    window_ev: [f64; 2],
    polarisation: f64,
    normalise: bool,
    plane: bool,
    molecule: Option<Py<Prediction>>,
    axis: Option<String>,
}

#[pyfunction]
pub fn tilt(film: Film) -> Result<Data> {
    let columns = film.spectra.iter().zip(1..).map(|(measured, number)| measured.column(number));
    let columns = columns.collect::<Result<_>>()?;
    let mut series = AngleSeries::new(columns, &film.angles_deg, window(film.window_ev)?)?;
    if film.normalise {
        series.normalise().map_err(Error::data)?;
    }
    let axis = film.axis.as_deref().map(parse).transpose()?;
    let molecule = (film.molecule.as_ref().map(|molecule| {
        Ok::<_, Error>(series.molecular_axis(molecule.get().edge(series.edge().symbol())?, axis)?)
    }))
    .transpose()?;
    let assumed = if film.plane { Resonance::PLANE } else { Resonance::VECTOR };
    let resonance = molecule.map_or(assumed, |molecule| molecule.resonance);
    let mut fields = json!(series.fit(film.polarisation, resonance)?);
    fields["axis"] = json!(molecule.map(|molecule| molecule.axis));
    fields["axial_fraction"] = resonance.axial_fraction.into();
    fields["looks_normalised"] = series.looks_normalised().into();
    Ok(Data::of(fields))
}

#[pyfunction]
pub fn boltzmann_weights(energies_kcal_mol: Vec<f64>, temperature_k: f64) -> Result<Data> {
    Ok(Data::of(spectra::boltzmann_weights(&energies_kcal_mol, temperature_k)?))
}

#[pyfunction]
pub fn average(
    model: &Model,
    records: &Records,
    wanted: Wanted,
    weights: Option<Vec<f64>>,
    align: bool,
    job: Job<'_>,
) -> Result<(Data, Vec<Refused>)> {
    let ((model, request), records) = (model.for_request(wanted)?, records.drain());
    job.run(move |watch| {
        let work = |records: &[Record]| {
            let predictions = model.predict_records(records, &request).into_iter().zip(records);
            predictions.map(|(prediction, record)| Ok((prediction?, record.error("")))).collect()
        };
        let mut sum = if align { FrameAverage::aligned() } else { FrameAverage::new() };
        let (mut frames, mut refusals) = (0, Vec::new());
        stream_on(model.device(), watch.records(records), work, |outcome| {
            let weight = weights.as_ref().map_or(1.0, |all| all.get(frames).copied().unwrap_or(0.0));
            let added = outcome.and_then(|(prediction, place)| {
                let added = sum.add(&prediction.structure, &prediction.edges, weight);
                added.map_err(|cause| RecordError { cause: cause.to_string(), ..place })
            });
            refusals.extend(added.err().map(refused));
            frames += 1;
            watch.check()
        })?;
        if let Some(given) = weights.map(|all| all.len()).filter(|&given| given != frames) {
            return Err(Error::settings(format!("{given} weights were given for {frames} frames")));
        }
        let fields = |(edge, average): (spectra::Edge, spectra::Average)| {
            let tensor = &average.tensor;
            json!({
                "edge": edge,
                "frames": average.frames,
                "energies_ev": tensor.grid().energies_ev(),
                "spectrum": tensor.isotropic(),
                "spread": average.spread,
                "standard_error": average.standard_error,
                "tensor": tensor.components(),
                "polarised": Value::from_iter(request.directions.iter().map(|&n| tensor.polarised(n))),
            })
        };
        Ok((Data::of(sum.averages()?.into_iter().map(fields).collect::<Value>()), refusals))
    })
}
