//! The one molecule that an analysis is about.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use anyhow::{Context, bail};
use corehole_mol::{Origin, Record, RecordError};
use corehole_spectra::Edge;
use serde::Serialize;

use crate::analysis::Axis;
use crate::cli::input::Molecules;
use crate::cli::options::{ModelArgs, atom_indices};
use crate::cli::report::{Report, usage};
use crate::{Prediction, Request};

#[derive(clap::Args)]
pub(super) struct Absorbers {
    /// Only these atoms absorb, counted from 1, as in 1,3-5
    #[arg(long, value_name = "LIST", value_parser = atom_indices)]
    pub atoms: Option<BTreeSet<usize>>,
    /// Which record of a file that has several, counted from 1
    #[arg(long, value_name = "N")]
    record: Option<NonZeroUsize>,
    #[command(flatten)]
    model: ModelArgs,
}

/// The fields with which a JSON object names its molecule.
#[derive(Serialize)]
pub(super) struct Identity<'a> {
    record_index: usize,
    name: &'a str,
    formula: String,
}

impl Absorbers {
    pub fn request(&self, edges: &[Edge], extra_fwhm_ev: Option<f64>) -> Request {
        Request {
            edges: edges.to_vec(),
            atom_indices: self.atoms.clone(),
            extra_fwhm_ev,
            ..Request::default()
        }
    }

    /// The prediction for the command line's molecule, or none if it has been reported as refused.
    pub fn predict(
        &self,
        molecules: &Molecules,
        request: &Request,
        report: &Report,
    ) -> anyhow::Result<Option<Prediction>> {
        let outcome = match self.choose(molecules.records(report)?) {
            Err(_) if report.refused() > 0 => return Ok(None),
            record => self.predict_record(record?, request, report)?,
        };
        Ok(outcome.map_err(|error| molecules.refuse(error, report)).ok())
    }

    /// The only record, or the one that `--record` names.
    pub fn choose<T>(&self, mut records: impl Iterator<Item = T>) -> anyhow::Result<T> {
        let number = self.record.map_or(1, NonZeroUsize::get);
        let record =
            records.nth(number - 1).with_context(|| format!("there is no record {number}"))?;
        if self.record.is_none() && records.next().is_some() {
            bail!("there are several molecules: choose one with --record N");
        }
        Ok(record)
    }

    pub fn predict_record(
        &self,
        record: Result<Record, RecordError>,
        request: &Request,
        report: &Report,
    ) -> anyhow::Result<Result<Prediction, RecordError>> {
        let model = self.model.open()?;
        model.network().check_request(request).map_err(usage)?;
        let outcome = record.and_then(|record| model.predict_records(&[record], request).remove(0));
        if let Ok(prediction) = &outcome {
            prediction.note.inspect(|note| report.note(note));
            if let [first, ..] = &prediction.unfamiliar_sites()[..] {
                report.note(format!(
                    "some sites, such as {first}, are unlike the model's training data"
                ));
            }
        }
        Ok(outcome)
    }
}

impl<'a> Identity<'a> {
    pub fn of(prediction: &'a Prediction) -> Self {
        let structure = &prediction.structure;
        Self {
            record_index: prediction.record_index,
            name: &structure.name,
            formula: structure.formula(),
        }
    }

    /// The name, or the formula of a molecule that has none.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.formula } else { self.name }
    }
}

pub(super) fn note_frame(prediction: &Prediction, axis: Option<Axis>, report: &Report) {
    if prediction.origin == Origin::Built && matches!(axis, Some(Axis::Given(_))) {
        report.note(
            "the direction refers to the 3D structure that was built, which `predict --save-structures` writes \
             out; `pi` names the first peak's direction instead",
        );
    }
}
