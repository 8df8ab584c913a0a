//! A model against measured gas-phase spectra and binding energies.
//!
//! The folder holds `spectra/index.csv` (`file`, `molecule`, `edge`) with the files that it lists, and
//! `xps/energies.csv` (`molecule`, `atom_index`, `binding_energy_ev`). Beside each is a `molecules.xyz`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use corehole::analysis::{Ranking, Sample, Search, sites};
use corehole::export::{Align, Columns};
use corehole::mol::Reader;
use corehole::spectra::measured::Measurement;
use corehole::spectra::metrics::pearson;
use corehole::spectra::{Curve, Edge, Window};
use corehole::{Error, Model, Prediction, Request, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::statistics::{mean, median};

/// The correlation is taken over this much of the start of an edge's grid.
const CORRELATED_EV: f64 = 14.0;

/// How a model did, edge by edge.
#[derive(Debug, Default)]
pub struct Scores(pub BTreeMap<Edge, EdgeScores>);

/// One value for each measured spectrum or atom of an edge.
#[derive(Debug, Default)]
pub struct EdgeScores {
    /// The place, from 1, at which `match` puts the right molecule among all of the folder's.
    pub ranks: Vec<usize>,
    /// Pearson's correlation with the prediction, with no shift.
    pub correlations: Vec<f64>,
    /// Predicted minus measured binding energies.
    pub binding_errors_ev: Vec<f64>,
}

#[derive(Deserialize)]
struct SpectrumRow {
    file: String,
    molecule: String,
    edge: Edge,
}

#[derive(Deserialize)]
struct BindingRow {
    molecule: String,
    atom_index: usize,
    binding_energy_ev: f64,
}

/// Scores a model on every spectrum and binding energy of a folder.
pub fn score(model: &Model, folder: &Path) -> Result<Scores> {
    let mut scores = Scores::default();
    let library = predict(model, &folder.join("spectra/molecules.xyz"))?;
    for row in rows::<SpectrumRow>(&folder.join("spectra/index.csv"))? {
        let path = folder.join("spectra").join(&row.file);
        let (rank, correlation) = score_spectrum(&path, &row, &library).map_err(in_file(&path))?;
        let edge = scores.0.entry(row.edge).or_default();
        edge.ranks.push(rank);
        edge.correlations.push(correlation);
    }
    let molecules = predict(model, &folder.join("xps/molecules.xyz"))?;
    let path = folder.join("xps/energies.csv");
    for row in rows::<BindingRow>(&path)? {
        for edge in &named(&molecules, &row.molecule).map_err(in_file(&path))?.edges {
            if let Some(site) = sites(edge)?.iter().find(|site| site.atom_index == row.atom_index) {
                let error_ev = site.binding_energy_ev - row.binding_energy_ev;
                scores.0.entry(edge.edge).or_default().binding_errors_ev.push(error_ev);
            }
        }
    }
    Ok(scores)
}

impl fmt::Display for Scores {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = [
            "Edge",
            "Spectra",
            "Ranked first",
            "In the top three",
            "Median correlation",
            "Atoms",
            "Binding energy MAE (eV)",
        ];
        let mut table = Columns::new(headings.map(|heading| (heading, Align::Right)));
        for (edge, EdgeScores { ranks, correlations, binding_errors_ev }) in &self.0 {
            let share = |places: usize| {
                let count = ranks.iter().filter(|&&rank| rank <= places).count();
                format!("{count} ({:.0} %)", 100.0 * count as f64 / ranks.len().max(1) as f64)
            };
            let errors_ev: Vec<f64> = binding_errors_ev.iter().map(|error| error.abs()).collect();
            let shown =
                |value: f64| if value.is_nan() { String::new() } else { format!("{value:.3}") };
            table.push([
                edge.to_string(),
                ranks.len().to_string(),
                share(1),
                share(3),
                shown(median(correlations.clone())),
                errors_ev.len().to_string(),
                shown(mean(&errors_ev)),
            ]);
        }
        table.fmt(formatter)
    }
}

fn score_spectrum(
    path: &Path,
    row: &SpectrumRow,
    library: &[Prediction],
) -> Result<(usize, f64), Box<dyn std::error::Error>> {
    let measurement = Measurement::open(path)?;
    let column = measurement.main_column();
    // As `corehole match` with no options, which finds the edge by itself.
    let sample = Sample::new(column, measurement.technique, None)?;
    let search = Search::new(&sample, sample.settings())?;
    let mut ranking = Ranking::new(0);
    for prediction in library {
        ranking.push(search.score(prediction)?);
    }
    let molecule = named(library, &row.molecule)?;
    let ranked = ranking.finish();
    let ahead = ranked
        .iter()
        .take_while(|candidate| candidate.record_index != molecule.record_index)
        .count();

    let edge = molecule
        .edge(row.edge)
        .ok_or_else(|| format!("{} has no {} atom", row.molecule, row.edge))?;
    let window = Window::new(edge.grid.start_ev, edge.grid.start_ev + CORRELATED_EV)?;
    let predicted = Curve::on_grid(edge.grid, &edge.spectrum())?.within(window)?;
    let measured = predicted.map(|energy_ev, _| column.curve.at(energy_ev));
    Ok((ahead + 1, pearson(predicted.values(), measured.values())?))
}

fn predict(model: &Model, path: &Path) -> Result<Vec<Prediction>> {
    let records: Result<Vec<_>, _> = Reader::open(path).map_err(in_file(path))?.collect();
    let predictions = model.predict_records(&records.map_err(in_file(path))?, &Request::default());
    predictions.into_iter().collect::<Result<_, _>>().map_err(in_file(path))
}

pub(crate) fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = csv::Reader::from_path(path).and_then(|reader| reader.into_deserialize().collect());
    rows.map_err(in_file(path))
}

fn named<'a>(predictions: &'a [Prediction], name: &str) -> Result<&'a Prediction, String> {
    let found = predictions.iter().find(|prediction| prediction.structure.name == name);
    found.ok_or_else(|| format!("molecules.xyz has no molecule named {name}"))
}

fn in_file<E: ToString>(path: &Path) -> impl FnOnce(E) -> Error {
    move |cause| Error::Input { path: path.to_owned(), cause: cause.to_string() }
}
