//! One molecule's spectra. They stay in Rust until Python asks for an edge's arrays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use corehole::export::{Encoded, Encoder, Format, Writer};
use corehole::mol::Origin;
use corehole::nn::EdgeParts;
use corehole::spectra::{Direction, Grid};
use corehole::{AtomicFile, EdgePrediction, analysis, plot};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Data, array, choose, parse, window};
use crate::error::{Error, Result};
use crate::records::{PlainStructure, plain_structure, structure};

const ORIGINS: [(&str, Origin); 3] = [
    ("given", Origin::Given),
    ("hydrogens added", Origin::HydrogensAdded),
    ("built", Origin::Built),
];

#[pyclass(frozen, module = "corehole._native")]
pub struct Prediction(pub Arc<corehole::Prediction>);

/// The fields of [`EdgeParts`], in its order.
type PickledEdge<'py> = (
    String,
    (f64, f64, usize),
    Vec<[f64; 3]>,
    Vec<usize>,
    Vec<f64>,
    Vec<f32>,
    Bound<'py, PyArray1<f32>>,
);

/// The package's `SITE_COLUMNS`.
type SiteRow<'a> = (usize, &'a str, String, &'a str, usize, String, Option<f64>, Option<f32>);

#[pymethods]
impl Prediction {
    /// Rebuilds what [`Self::__getnewargs__`] took apart.
    #[new]
    fn new(
        record_index: usize,
        plain: PlainStructure,
        geometry: &str,
        edges: Vec<PickledEdge<'_>>,
    ) -> Result<Self> {
        Ok(Self::from(corehole::Prediction {
            record_index,
            structure: structure(plain).map_err(Error::data)?,
            origin: choose("geometry", geometry, &ORIGINS)?,
            note: None,
            edges: edges.into_iter().map(unpickle).collect::<Result<_>>()?,
        }))
    }

    fn __getnewargs__<'py>(
        &self,
        py: Python<'py>,
    ) -> (usize, PlainStructure, &'static str, Vec<PickledEdge<'py>>) {
        let edges = self.0.edges.iter().map(|edge| pickle(py, edge.into())).collect();
        (self.record_index(), self.structure(), self.geometry(), edges)
    }

    fn record_index(&self) -> usize {
        self.0.record_index
    }

    fn name(&self) -> &str {
        &self.0.structure.name
    }

    fn formula(&self) -> String {
        self.0.structure.formula()
    }

    fn geometry(&self) -> &'static str {
        ORIGINS.iter().find(|named| named.1 == self.0.origin).expect("all are listed").0
    }

    fn structure(&self) -> PlainStructure {
        plain_structure(&self.0.structure)
    }

    fn unfamiliar_sites(&self) -> Vec<String> {
        self.0.unfamiliar_sites()
    }

    fn edges(&self) -> Vec<&'static str> {
        self.0.edges.iter().map(|edge| edge.edge.symbol()).collect()
    }

    /// The fields of the package's `EdgeSpectra`.
    fn arrays<'py>(&self, py: Python<'py>, edge: &str) -> Result<Bound<'py, PyDict>> {
        let edge = self.edge(edge)?;
        let (sites, directions, bins) = (edge.n_sites(), edge.directions.len(), edge.grid.bins);
        let (mut spectra, mut polarised) = (Vec::new(), Vec::new());
        for site in 0..sites {
            spectra.extend_from_slice(&edge.site_spectrum(site));
            polarised.extend(edge.site_polarised(site).concat());
        }
        let parts = EdgeParts::from(edge);
        let vectors = parts.directions.iter().flat_map(|direction| direction.vector()).collect();
        let atom_indices = parts.atom_indices.iter().map(|&index| index as i64).collect();

        let arrays = PyDict::new(py);
        arrays.set_item("energies_ev", array(py, edge.grid.energies_ev(), &[bins])?)?;
        arrays.set_item("spectrum", array(py, edge.spectrum(), &[bins])?)?;
        arrays.set_item("directions", array(py, vectors, &[directions, 3])?)?;
        arrays.set_item("polarised", array(py, edge.polarised().concat(), &[directions, bins])?)?;
        arrays.set_item("atom_indices", array(py, atom_indices, &[sites])?)?;
        arrays.set_item("site_spectra", array(py, spectra, &[sites, bins])?)?;
        arrays.set_item("site_polarised", array(py, polarised, &[sites, directions, bins])?)?;
        if edge.sites().is_some() {
            let energies_ev = array(py, parts.binding_energies_ev, &[sites])?;
            arrays.set_item("binding_energies_ev", energies_ev)?;
            arrays.set_item("tensors", array(py, parts.values, &[sites, 6, bins])?)?;
        }
        if edge.expected_errors().is_some() {
            arrays.set_item("expected_errors", array(py, parts.expected_errors, &[sites])?)?;
        }
        Ok(arrays)
    }

    fn spectrum<'py>(&self, py: Python<'py>, edge: &str) -> Result<Bound<'py, PyArray1<f32>>> {
        Ok(PyArray1::from_vec(py, self.edge(edge)?.spectrum()))
    }

    fn sites(&self) -> Vec<SiteRow<'_>> {
        let (mut rows, formula) = (Vec::new(), self.formula());
        for edge in &self.0.edges {
            rows.extend((0..edge.n_sites()).map(|site| {
                (
                    self.record_index(),
                    self.name(),
                    formula.clone(),
                    edge.edge.symbol(),
                    edge.atom_index(site),
                    edge.label(site),
                    edge.sites().map(|sites| sites[site].binding_energy_ev),
                    edge.expected_errors().map(|errors| errors[site]),
                )
            }));
        }
        rows
    }

    fn along<'py>(
        &self,
        py: Python<'py>,
        edge: &str,
        axis: &str,
    ) -> Result<Bound<'py, PyArray1<f32>>> {
        let edge = self.edge(edge)?;
        let direction = parse::<analysis::Axis>(axis)?.direction(edge)?;
        Ok(PyArray1::from_vec(py, analysis::tensor(edge)?.polarised(direction)))
    }

    fn peaks(&self, edge: &str, windows_ev: Vec<[f64; 2]>) -> Result<Data> {
        let windows = windows_ev.into_iter().map(window).collect::<Result<Vec<_>>>()?;
        Ok(Data::of(corehole::peaks(self.edge(edge)?, &windows)?))
    }

    /// The table that the command prints.
    fn table(&self) -> Result<String> {
        let encoder = Encoder { format: Format::Table, windows: Vec::new() };
        let mut writer = Writer::new(encoder.clone(), Vec::new(), Path::new(""));
        let written = writer.write(&encoder.encode(corehole::Prediction::clone(&self.0)));
        let bytes = written.and_then(|()| writer.finish()).map_err(Error::other)?;
        String::from_utf8(bytes).map_err(Error::other)
    }

    /// The contents of a figure with this file name.
    fn figure(&self, py: Python<'_>, path: PathBuf) -> Result<Vec<u8>> {
        let format = plot::Format::from_path(&path).map_err(Error::settings)?;
        Ok(py.detach(|| self.0.plot(format))?)
    }

    fn save_figure(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(AtomicFile::write_whole(&path, &self.figure(py, path.clone())?)?)
    }
}

impl Prediction {
    pub fn edge(&self, symbol: &str) -> Result<&EdgePrediction> {
        self.0.edge(parse(symbol)?).ok_or_else(|| {
            let formula = self.formula();
            corehole::Error::Refused(format!("the prediction for {formula} has no {symbol} edge"))
                .into()
        })
    }
}

impl From<corehole::Prediction> for Prediction {
    fn from(prediction: corehole::Prediction) -> Self {
        Self(Arc::new(prediction))
    }
}

/// A file of predictions in the format that its name gives.
pub struct Output {
    writer: Writer<AtomicFile>,
    path: PathBuf,
}

impl Output {
    pub fn create(path: &Path) -> Result<(Self, Encoder)> {
        let format = Format::from_path(path).ok_or_else(|| {
            Error::settings(format!("{} must end in .npz, .csv, .jsonl or .txt", path.display()))
        })?;
        let (encoder, file) = (Encoder { format, windows: Vec::new() }, AtomicFile::create(path)?);
        let (scratch_folder, handle) = (file.scratch_folder(), file.handle());
        let writer = Writer::new(encoder.clone(), file, &scratch_folder).backed_by(handle);
        Ok((Self { writer, path: path.to_owned() }, encoder))
    }

    pub fn write(&mut self, encoded: &Encoded) -> Result<()> {
        self.writer.write(encoded).map_err(|cause| Error::io(&self.path, cause))
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.writer.finish().map_err(|cause| Error::io(&self.path, cause))?.commit()?)
    }
}

#[pyfunction]
pub fn save(py: Python<'_>, predictions: Vec<Py<Prediction>>, path: PathBuf) -> Result<()> {
    let layout = |prediction: &Py<Prediction>| {
        let edge = &prediction.get().0.edges[0];
        let has = (edge.sites().is_some(), edge.expected_errors().is_some());
        (edge.directions.clone(), edge.grid.bins, has)
    };
    if predictions.windows(2).any(|pair| layout(&pair[0]) != layout(&pair[1])) {
        return Err(Error::settings("one file holds one kind of model and one set of directions"));
    }
    let (mut output, encoder) = Output::create(&path)?;
    for prediction in &predictions {
        let prediction = &*prediction.get().0;
        py.detach(|| output.write(&encoder.encode(prediction.clone())))?;
        py.check_signals()?;
    }
    py.detach(|| output.commit())
}

fn pickle(py: Python<'_>, parts: EdgeParts) -> PickledEdge<'_> {
    (
        parts.edge.to_string(),
        (parts.grid.start_ev, parts.grid.end_ev, parts.grid.bins),
        parts.directions.into_iter().map(Direction::vector).collect(),
        parts.atom_indices,
        parts.binding_energies_ev,
        parts.expected_errors,
        PyArray1::from_vec(py, parts.values),
    )
}

fn unpickle(pickled: PickledEdge<'_>) -> Result<EdgePrediction> {
    let (edge, grid, vectors, atom_indices, binding_energies_ev, expected_errors, values) = pickled;
    Ok(EdgePrediction::try_from(EdgeParts {
        edge: parse(&edge)?,
        grid: Grid { start_ev: grid.0, end_ev: grid.1, bins: grid.2 },
        directions: vectors.into_iter().map(Direction::new).collect::<Result<_, _>>()?,
        atom_indices,
        binding_energies_ev,
        expected_errors,
        values: values.to_vec().map_err(Error::data)?,
    })?)
}
