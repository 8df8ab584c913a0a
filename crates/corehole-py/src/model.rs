//! Models of either kind, and the prediction of spectra.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use corehole::mol::Record;
use corehole::nn::SpectrumModel;
use corehole::{Device, PropertyModel, Request, Trained, stream_on};
use pyo3::prelude::*;

use crate::convert::{Data, parse_all};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::prediction::{Output, Prediction};
use crate::records::{Records, Refused, refused};

#[pyclass(frozen, module = "corehole._native")]
pub struct Model(Kind);

enum Kind {
    Spectra(Arc<corehole::Model>),
    Properties(Arc<PropertyModel>),
}

/// The package's `Request`.
#[derive(FromPyObject)]
pub struct Wanted {
    edges: Vec<String>,
    directions: Vec<String>,
    atom_indices: Option<Vec<usize>>,
    broaden_ev: Option<f64>,
    seed: u64,
}

/// The answers, the refusals, and what else the user should be told.
type Outcomes<T> = (T, Vec<Refused>, BTreeSet<&'static str>);

/// The name of the device, if it is a GPU that the processor only imitates.
#[pyfunction]
pub fn software_adapter(py: Python<'_>, device: &str) -> Result<Option<String>> {
    let device: Device = py.detach(|| device.parse())?;
    Ok(device.is_software().then(|| device.to_string()))
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(py.detach(|| Trained::open(&path))?.into())
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], predicts_spectra: bool) -> Result<Self> {
        Ok(Self::from(if predicts_spectra {
            Trained::Spectra(SpectrumModel::from_bytes(bytes)?.into())
        } else {
            Trained::Properties(PropertyModel::from_bytes(bytes)?.into())
        }))
    }

    fn on(&self, py: Python<'_>, device: &str) -> Result<Self> {
        py.detach(|| Ok(self.trained().on(device.parse::<Device>()?).into()))
    }

    fn raw(&self) -> Result<Self> {
        Ok(Self(Kind::Spectra(self.spectra()?.raw().into())))
    }

    fn to_bytes(&self) -> Vec<u8> {
        match &self.0 {
            Kind::Spectra(model) => model.network().to_bytes(),
            Kind::Properties(model) => model.to_bytes(),
        }
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(corehole::AtomicFile::write_whole(&path, &self.to_bytes())?)
    }

    fn card(&self) -> Data {
        Data::of(self.trained().card())
    }

    fn check(&self, wanted: Wanted) -> Result<()> {
        self.for_request(wanted).map(drop)
    }

    /// Gives `None` in the place of each refused record, and counts those with unfamiliar sites.
    fn predict(
        &self,
        records: &Records,
        wanted: Wanted,
        job: Job<'_>,
    ) -> Result<Outcomes<(Vec<Option<Prediction>>, usize)>> {
        let ((model, request), records) = (self.for_request(wanted)?, records.drain());
        job.run(move |watch| {
            let (mut answers, mut refusals, mut notes) = (Vec::new(), Vec::new(), BTreeSet::new());
            let mut n_unfamiliar = 0;
            let work = |records: &[Record]| model.predict_records(records, &request);
            stream_on(model.device(), watch.records(records), work, |outcome| {
                let answer = outcome.map_err(|error| refusals.push(refused(error))).ok();
                if let Some(prediction) = &answer {
                    notes.extend(prediction.note);
                    n_unfamiliar += usize::from(!prediction.unfamiliar_sites().is_empty());
                }
                answers.push(answer.map(Prediction::from));
                watch.check()
            })?;
            Ok(((answers, n_unfamiliar), refusals, notes))
        })
    }

    /// Writes the predictions as they come, and counts them. With `keeps_empty` the file is written
    /// even if every record was refused.
    fn predict_to_file(
        &self,
        records: &Records,
        wanted: Wanted,
        path: PathBuf,
        keeps_empty: bool,
        job: Job<'_>,
    ) -> Result<Outcomes<usize>> {
        let ((model, request), records) = (self.for_request(wanted)?, records.drain());
        job.run(move |watch| {
            let (mut output, encoder) = Output::create(&path)?;
            let (mut written, mut refusals, mut notes) = (0, Vec::new(), BTreeSet::new());
            let work = |records: &[Record]| {
                let predictions = model.predict_records(records, &request).into_iter();
                predictions.map(|prediction| Ok(encoder.encode(prediction?))).collect()
            };
            stream_on(model.device(), watch.records(records), work, |outcome| {
                match outcome {
                    Ok(encoded) => {
                        notes.extend(encoded.prediction.note);
                        output.write(&encoded)?;
                        written += 1;
                    }
                    Err(error) => refusals.push(refused(error)),
                }
                watch.check()
            })?;
            watch.check()?;
            if written > 0 || keeps_empty {
                output.commit()?;
            }
            Ok((written, refusals, notes))
        })
    }
}

impl Model {
    pub fn spectra(&self) -> Result<Arc<corehole::Model>> {
        match &self.0 {
            Kind::Spectra(model) => Ok(Arc::clone(model)),
            Kind::Properties(_) => Err(Error::model("this model predicts properties, not spectra")),
        }
    }

    pub fn properties(&self) -> Result<Arc<PropertyModel>> {
        match &self.0 {
            Kind::Properties(model) => Ok(Arc::clone(model)),
            Kind::Spectra(_) => Err(Error::model("this model predicts spectra, not properties")),
        }
    }

    pub fn trained(&self) -> Trained {
        match &self.0 {
            Kind::Spectra(model) => Trained::Spectra(model.network().clone().into()),
            Kind::Properties(model) => Trained::Properties(PropertyModel::clone(model).into()),
        }
    }

    /// The model with the request's seed, and the request once that model has accepted it.
    pub fn for_request(&self, wanted: Wanted) -> Result<(Arc<corehole::Model>, Request)> {
        let mut model = self.spectra()?;
        if wanted.seed != 0 {
            model = Arc::unwrap_or_clone(model).with_seed(wanted.seed).into();
        }
        let request = Request {
            edges: parse_all(&wanted.edges)?,
            atom_indices: wanted.atom_indices.map(BTreeSet::from_iter),
            directions: parse_all(&wanted.directions)?,
            extra_fwhm_ev: wanted.broaden_ev,
        };
        model.network().check_request(&request)?;
        Ok((model, request))
    }
}

impl From<Trained> for Model {
    fn from(trained: Trained) -> Self {
        Self(match trained {
            Trained::Spectra(network) => Kind::Spectra(Arc::new((*network).into())),
            Trained::Properties(model) => Kind::Properties(model.into()),
        })
    }
}
