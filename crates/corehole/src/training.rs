//! A training run from files to a folder, for any of the three networks.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use corehole_data::Dataset;
use corehole_mol::{Content, Reader, RecordError, Structure};
use corehole_nn::{
    Architecture, Card, Device, Epoch, Monitor, Observer, PropertyModel, Settings, SpectrumModel,
};
use corehole_plot::{Axis, Chart, Figure, Series};

use crate::{AtomicFile, Error, Model, Result, embedded_property_model, read_property_table};

/// What to train on, and where the results go.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// Labelled shards or, for Attentive FP, a table of molecules and numbers.
    pub data: PathBuf,
    /// For Attentive FP: the columns to learn. With none, all that hold numbers.
    pub targets: Vec<String>,
    /// Gets `model.safetensors` and the learning curve, and a checkpoint while the run is unfinished.
    pub folder: PathBuf,
}

/// A trained model of either kind.
#[derive(Clone, Debug)]
pub enum Trained {
    /// The tensor network or ISD-PaiNN.
    Spectra(Box<SpectrumModel>),
    /// Attentive FP.
    Properties(Box<PropertyModel>),
}

impl Trained {
    /// Reads a model file. The names `default` and `default-properties` stand for the embedded models.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(match path.to_str() {
            Some("default") => Self::Spectra(Model::embedded().network().clone().into()),
            Some("default-properties") => {
                Self::Properties(embedded_property_model().clone().into())
            }
            _ => match Card::read(path)?.network {
                Architecture::AttentiveFp(_) => Self::Properties(PropertyModel::open(path)?.into()),
                _ => Self::Spectra(SpectrumModel::open(path)?.into()),
            },
        })
    }

    /// The same model on another device.
    pub fn on(&self, device: Device) -> Self {
        match self {
            Self::Spectra(model) => Self::Spectra(model.on(device).into()),
            Self::Properties(model) => Self::Properties(model.on(device).into()),
        }
    }

    /// What the model's file says about it.
    pub fn card(&self) -> Card {
        match self {
            Self::Spectra(model) => model.card(),
            Self::Properties(model) => model.card(),
        }
    }
}

impl Training {
    /// Trains a new model or fine-tunes `base`, resuming if the folder holds this run's checkpoint.
    /// `refuse` is told of each row of a table that is left out, and `observer` of each batch.
    pub fn run(
        &self,
        settings: &Settings,
        base: Option<&Trained>,
        refuse: impl FnMut(RecordError),
        observer: Observer,
    ) -> Result<Trained> {
        self.run_on(Device::CPU, settings, base, refuse, observer)
    }

    /// As [`Self::run`], on a device where the model then stays. A run may resume on another.
    pub fn run_on(
        &self,
        device: Device,
        settings: &Settings,
        base: Option<&Trained>,
        refuse: impl FnMut(RecordError),
        observer: Observer,
    ) -> Result<Trained> {
        let (checkpoint, path) = (self.folder.join("checkpoint.safetensors"), self.model_path());
        let create_folder =
            || std::fs::create_dir_all(&self.folder).map_err(Error::io(&self.folder));
        let monitor = Monitor { checkpoint: Some(&checkpoint), observer: Some(observer) };
        let trained = match (base, &settings.network) {
            (Some(Trained::Properties(_)), _) | (None, Architecture::AttentiveFp(_)) => {
                let base =
                    if let Some(Trained::Properties(base)) = base { Some(&**base) } else { None };
                let known =
                    base.iter().flat_map(|base| base.targets()).map(|target| target.name.clone());
                let targets =
                    if self.targets.is_empty() { known.collect() } else { self.targets.clone() };
                let (table, refused) = read_property_table(&self.data, &targets)?;
                refused.into_iter().for_each(refuse);
                create_folder()?;
                let model = PropertyModel::train_on(device, &table, settings, base, monitor)?;
                model.save(&path)?;
                Trained::Properties(model.into())
            }
            _ => {
                let data = Dataset::open(&self.data)?;
                create_folder()?;
                let model = match base {
                    Some(Trained::Spectra(base)) => {
                        base.on(device).fine_tune(&data, settings, &rehearsal(), monitor)?
                    }
                    _ => SpectrumModel::train_on(device, &data, settings, monitor)?,
                };
                model.save(&path)?;
                Trained::Spectra(model.into())
            }
        };
        if let Some(run) = trained.card().training.last() {
            self.write_curve(&run.curve)?;
        }
        std::fs::remove_file(&checkpoint).map_err(Error::io(&checkpoint))?;
        Ok(trained)
    }

    /// Where the trained model is stored.
    pub fn model_path(&self) -> PathBuf {
        self.folder.join("model.safetensors")
    }

    fn write_curve(&self, curve: &[Epoch]) -> Result<()> {
        let mut table = String::from("epoch,train_loss,valid_loss\n");
        for (epoch, Epoch { train_loss, valid_loss }) in (1..).zip(curve) {
            let valid_loss = valid_loss.map_or(String::new(), |loss| loss.to_string());
            writeln!(table, "{epoch},{train_loss},{valid_loss}").expect("a string takes any text");
        }
        AtomicFile::write_whole(&self.folder.join("learning-curve.csv"), table.as_bytes())?;
        let series = |label: &str, loss: fn(&Epoch) -> Option<f64>| {
            let points = (1..).zip(curve).filter_map(|(epoch, point)| Some((epoch, loss(point)?)));
            let (epochs, losses): (Vec<u32>, Vec<f64>) = points.unzip();
            (!epochs.is_empty()).then(|| Series::line(&epochs, &losses).label(label))
        };
        let series = [
            series("Training", |point| Some(point.train_loss)),
            series("Validation", |point| point.valid_loss),
        ];
        let chart =
            Chart::new("Epoch", Axis::new("Loss").log()).with_all(series.into_iter().flatten());
        let figure = Figure::new(1).title("Learning curve").with(chart);
        AtomicFile::write_whole(&self.folder.join("learning-curve.svg"), figure.to_svg().as_bytes())
    }
}

/// Structures from the default model's training split, on which fine-tuning holds a model steady.
fn rehearsal() -> Vec<Structure> {
    let reader = Reader::new(&include_bytes!("../models/rehearsal.xyz")[..], None);
    let records = reader.expect("the embedded structures are whole").flatten();
    records
        .filter_map(|record| {
            if let Content::Atoms(atoms) = record.content { Some(atoms.structure) } else { None }
        })
        .collect()
}
