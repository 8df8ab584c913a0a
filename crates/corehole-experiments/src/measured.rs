//! A model against measured gas-phase spectra and binding energies.
//!
//! The folder holds `spectra/index.csv` (`file`, `molecule`, `edge`) with the files that it lists, and
//! `xps/energies.csv` (`molecule`, `atom_index`, `binding_energy_ev`). Beside each is a `molecules.xyz`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use corehole::analysis::{Ranking, Sample, Search, sites};
use corehole::export::{Align, Columns};
use corehole::mol::{Reader, Record};
use corehole::spectra::measured::Measurement;
use corehole::spectra::metrics::pearson;
use corehole::spectra::{Curve, Edge, Window};
use corehole::{Error, Model, Prediction, Request, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::statistics::{mean, median, shown};

/// The correlation is taken over this much of the start of an edge's grid.
pub(crate) const CORRELATED_EV: f64 = 14.0;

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

/// The contents of a folder of measurements.
pub struct Measurements {
    pub(crate) spectra: Vec<MeasuredSpectrum>,
    spectra_molecules: Molecules,
    energies: Vec<BindingRow>,
    xps_molecules: Molecules,
}

pub(crate) struct MeasuredSpectrum {
    pub molecule: String,
    pub edge: Edge,
    path: PathBuf,
    measurement: Measurement,
}

pub(crate) struct BindingEnergy {
    pub edge: Edge,
    pub predicted_ev: f64,
    pub measured_ev: f64,
}

struct Molecules {
    path: PathBuf,
    records: Vec<Record>,
}

/// Scores a model on every spectrum and binding energy of a folder.
pub fn score(model: &Model, folder: &Path) -> Result<Scores> {
    Measurements::open(folder)?.score(model)
}

impl Measurements {
    /// Reads all of the folder's files.
    pub fn open(folder: &Path) -> Result<Self> {
        let spectrum = |SpectrumRow { file, molecule, edge }| {
            let path = folder.join("spectra").join(file);
            let measurement = Measurement::open(&path).map_err(in_file(&path))?;
            Ok(MeasuredSpectrum { molecule, edge, path, measurement })
        };
        let index = rows(&folder.join("spectra/index.csv"))?;
        Ok(Self {
            spectra: index.into_iter().map(spectrum).collect::<Result<_>>()?,
            spectra_molecules: Molecules::open(folder.join("spectra/molecules.xyz"))?,
            energies: rows(&folder.join("xps/energies.csv"))?,
            xps_molecules: Molecules::open(folder.join("xps/molecules.xyz"))?,
        })
    }

    /// Scores a model on every spectrum and binding energy.
    pub fn score(&self, model: &Model) -> Result<Scores> {
        self.score_where(model, |_| true)
    }

    pub(crate) fn score_where(
        &self,
        model: &Model,
        is_scored: impl Fn(&str) -> bool,
    ) -> Result<Scores> {
        let (mut scores, library) = (Scores::default(), self.library(model)?);
        for spectrum in self.spectra.iter().filter(|spectrum| is_scored(&spectrum.molecule)) {
            let edge = scores.0.entry(spectrum.edge).or_default();
            edge.ranks.push(spectrum.rank(&library).map_err(in_file(&spectrum.path))?);
            let [predicted, measured] = spectrum.beside(&library, CORRELATED_EV)?;
            edge.correlations
                .push(pearson(&predicted, &measured).map_err(in_file(&spectrum.path))?);
        }
        for energy in self.binding_energies(model, is_scored)? {
            let error_ev = energy.predicted_ev - energy.measured_ev;
            scores.0.entry(energy.edge).or_default().binding_errors_ev.push(error_ev);
        }
        Ok(scores)
    }

    /// Their names, with those that have spectra first.
    pub(crate) fn molecules(&self) -> Vec<&str> {
        let with_spectra: BTreeSet<&str> = self.spectra.iter().map(|one| &*one.molecule).collect();
        let with_energies: BTreeSet<&str> =
            self.energies.iter().map(|row| &*row.molecule).collect();
        with_spectra.iter().chain(with_energies.difference(&with_spectra)).copied().collect()
    }

    /// The predictions for all molecules that have spectra.
    pub(crate) fn library(&self, model: &Model) -> Result<Vec<Prediction>> {
        self.spectra_molecules.predict(model)
    }

    pub(crate) fn binding_energies(
        &self,
        model: &Model,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<BindingEnergy>> {
        let (molecules, mut energies) = (self.xps_molecules.predict(model)?, Vec::new());
        for row in self.energies.iter().filter(|row| is_wanted(&row.molecule)) {
            let molecule = named(&molecules, &row.molecule);
            for edge in &molecule.map_err(in_file(&self.xps_molecules.path))?.edges {
                let site = sites(edge)?.iter().find(|site| site.atom_index == row.atom_index);
                energies.extend(site.map(|site| BindingEnergy {
                    edge: edge.edge,
                    predicted_ev: site.binding_energy_ev,
                    measured_ev: row.binding_energy_ev,
                }));
            }
        }
        Ok(energies)
    }
}

impl FromIterator<Scores> for Scores {
    fn from_iter<I: IntoIterator<Item = Scores>>(parts: I) -> Self {
        let mut whole = Self::default();
        for (edge, part) in parts.into_iter().flat_map(|part| part.0) {
            let scores = whole.0.entry(edge).or_default();
            scores.ranks.extend(part.ranks);
            scores.correlations.extend(part.correlations);
            scores.binding_errors_ev.extend(part.binding_errors_ev);
        }
        whole
    }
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
            table.push([
                edge.to_string(),
                ranks.len().to_string(),
                share(1),
                share(3),
                shown(Some(median(correlations.clone()))),
                errors_ev.len().to_string(),
                shown(Some(mean(&errors_ev))),
            ]);
        }
        table.fmt(formatter)
    }
}

impl MeasuredSpectrum {
    /// As `corehole match` with no options, which finds the edge by itself.
    fn rank(&self, library: &[Prediction]) -> Result<usize, Box<dyn std::error::Error>> {
        let sample = Sample::new(self.measurement.main_column(), self.measurement.technique, None)?;
        let search = Search::new(&sample, sample.settings())?;
        let mut ranking = Ranking::new(0);
        for prediction in library {
            ranking.push(search.score(prediction)?);
        }
        let own = named(library, &self.molecule)?.record_index;
        Ok(1 + ranking.finish().iter().take_while(|other| other.record_index != own).count())
    }

    /// The predicted and the measured spectrum over the start of the edge's grid.
    pub fn beside(&self, library: &[Prediction], range_ev: f64) -> Result<[Vec<f64>; 2]> {
        let edge = named(library, &self.molecule).and_then(|molecule| {
            let absent = || format!("{} has no {} atom", self.molecule, self.edge);
            molecule.edge(self.edge).ok_or_else(absent)
        });
        let edge = edge.map_err(in_file(&self.path))?;
        let window = Window::new(edge.grid.start_ev, edge.grid.start_ev + range_ev)?;
        let predicted = Curve::on_grid(edge.grid, &edge.spectrum())?.within(window)?;
        let curve = &self.measurement.main_column().curve;
        let measured = predicted.map(|energy_ev, _| curve.at(energy_ev));
        Ok([predicted, measured].map(|curve| curve.values().to_vec()))
    }
}

impl Molecules {
    fn open(path: PathBuf) -> Result<Self> {
        let records: Result<_, _> = Reader::open(&path).map_err(in_file(&path))?.collect();
        Ok(Self { records: records.map_err(in_file(&path))?, path })
    }

    fn predict(&self, model: &Model) -> Result<Vec<Prediction>> {
        let predictions = model.predict_records(&self.records, &Request::default());
        predictions.into_iter().collect::<Result<_, _>>().map_err(in_file(&self.path))
    }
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
