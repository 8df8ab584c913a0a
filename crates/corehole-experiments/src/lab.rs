//! The folder that experiments write to, with its cache of trained models.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use corehole::data::Dataset;
use corehole::export::{csv_row, spreadsheet_text};
use corehole::nn::{self, Monitor, Progress, PropertyModel, PropertyTable, Settings};
use corehole::plot::{Figure, Format};
use corehole::{AtomicFile, Error, Result};

/// Seconds between two messages on a training run.
const MESSAGE_INTERVAL_S: u64 = 30;

/// A folder of results. Models are kept in its `models` subfolder.
#[derive(Clone, Debug)]
pub struct Lab {
    folder: PathBuf,
    tell: fn(&str),
}

impl Lab {
    /// A lab that makes `folder` when it first writes. `tell` gets the messages on progress.
    pub fn new(folder: impl Into<PathBuf>, tell: fn(&str)) -> Self {
        Self { folder: folder.into(), tell }
    }

    /// Passes on a message on progress.
    pub fn tell(&self, message: &str) {
        (self.tell)(message);
    }

    /// The model of spectra for these data and settings, trained unless it is in the cache.
    pub fn spectrum_model(&self, data: &Dataset, settings: &Settings) -> Result<nn::SpectrumModel> {
        let fingerprint = nn::SpectrumModel::fingerprint(data, settings);
        let train = |monitor: Monitor<'_>, path: &Path| {
            nn::SpectrumModel::train(data, settings, monitor)?.save(path)
        };
        Ok(nn::SpectrumModel::open(&self.cached(settings, &fingerprint, train)?)?)
    }

    /// The Attentive FP for this table and these settings, trained unless it is in the cache.
    pub fn property_model(
        &self,
        table: &PropertyTable,
        settings: &Settings,
    ) -> Result<PropertyModel> {
        let fingerprint = PropertyModel::fingerprint(table, settings, None);
        let train = |monitor: Monitor<'_>, path: &Path| {
            PropertyModel::train(table, settings, None, monitor)?.save(path)
        };
        Ok(PropertyModel::open(&self.cached(settings, &fingerprint, train)?)?)
    }

    /// Writes a figure in the format that the extension of `name` asks for, and returns its path.
    pub fn write_figure(&self, name: &str, figure: &Figure) -> Result<PathBuf> {
        self.write(name, &figure.render(Format::from_path(name.as_ref())?)?)
    }

    /// Writes a CSV file whose first line is `header`, and returns its path.
    pub fn write_csv(
        &self,
        name: &str,
        header: &str,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
    ) -> Result<PathBuf> {
        let mut contents = format!("{header}\n").into_bytes();
        for row in rows {
            let cells = row.into_iter().map(|cell| spreadsheet_text(&cell).into_owned());
            contents.extend(csv_row(cells));
        }
        self.write(name, &contents)
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = place(&self.folder, name)?;
        AtomicFile::write_whole(&path, contents)?;
        Ok(path)
    }

    /// The path of a model file, which `train` must write if there is none yet.
    fn cached(
        &self,
        settings: &Settings,
        fingerprint: &str,
        train: impl FnOnce(Monitor<'_>, &Path) -> nn::Result<()>,
    ) -> Result<PathBuf> {
        let network = settings.network.name();
        let name = format!("{network}-{fingerprint}.safetensors");
        let path = place(&self.folder.join("models"), &name)?;
        if path.exists() {
            return Ok(path);
        }
        // Another experiment may be training the same model, and then this one waits for it.
        let [lock, checkpoint] = ["lock", "checkpoint"].map(|kind| path.with_extension(kind));
        let held = File::create(&lock).and_then(|file| file.lock().map(|()| file));
        let _held = held.map_err(|cause| Error::Io { path: lock.clone(), cause })?;
        if path.exists() {
            return Ok(path);
        }
        let run = format!("training {network}, seed {}", settings.recipe.seed);
        let mut told_at: Option<Instant> = None;
        let mut observer = |progress: Progress| {
            if told_at.is_none_or(|at| at.elapsed().as_secs() >= MESSAGE_INTERVAL_S) {
                let (epoch, epochs) = (progress.curve.len() + 1, settings.recipe.epochs);
                self.tell(&format!("{run}: epoch {epoch} of {epochs}"));
                told_at = Some(Instant::now());
            }
            ControlFlow::Continue(())
        };
        train(Monitor { checkpoint: Some(&checkpoint), observer: Some(&mut observer) }, &path)?;
        for path in [checkpoint, lock] {
            std::fs::remove_file(&path).map_err(|cause| Error::Io { path, cause })?;
        }
        Ok(path)
    }
}

/// The path of a file in a folder, which is made if need be.
fn place(folder: &Path, name: &str) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::Io { path: folder.into(), cause })?;
    Ok(folder.join(name))
}
