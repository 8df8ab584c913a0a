//! Training, scoring, and the structures that the labeller computes.

use std::ops::ControlFlow;
use std::path::PathBuf;

use corehole::data::{Dataset, Split};
use corehole::mol::{Element, Options, Origin, Record};
use corehole::nn::{Progress, Settings};
use corehole::{Device, Trained, Training, read_property_table};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::convert::{Data, choose, parse};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::model::Model;
use crate::records::{PlainStructure, Records, Refused, plain_structure, refused, refused_in};

/// The arguments of the package's `train`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Run {
    data: PathBuf,
    folder: PathBuf,
    targets: Vec<String>,
    base: Option<Py<Model>>,
    arch: Option<String>,
    preset: String,
    config: Option<PathBuf>,
    /// JSON, with the tables of a configuration file.
    changes: String,
    device: String,
}

#[pyfunction]
pub fn train(run: Run, job: Job<'_>) -> Result<(Model, Vec<Refused>)> {
    let base = run.base.as_ref().map(|base| base.get().trained());
    let settings = run.settings(base.as_ref())?;
    let training = Training { data: run.data, targets: run.targets, folder: run.folder };
    job.run(move |watch| {
        let (device, mut refusals) = (run.device.parse::<Device>()?, Vec::new());
        let refuse = |error| refusals.push(refused_in(&training.data, error));
        let mut observer = |progress: Progress| {
            watch.report(progress.batches, progress.total_batches);
            watch.check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
        };
        let trained = training.run_on(device, &settings, base.as_ref(), refuse, &mut observer)?;
        Ok((trained.on(Device::CPU).into(), refusals))
    })
}

impl Run {
    fn settings(&self, base: Option<&Trained>) -> Result<Settings> {
        let is_paper = choose("preset", &self.preset, &[("standard", false), ("paper", true)])?;
        let arch = self.arch.as_deref().unwrap_or("tensor");
        let mut settings = match base {
            Some(_) if is_paper || self.arch.is_some() => {
                return Err(Error::settings(
                    "a base model keeps its network: give no arch or preset",
                ));
            }
            Some(base) => Settings::fine_tuning(&base.card().network),
            None if is_paper => Settings::paper(arch)?,
            None => Settings::standard(arch)?,
        };
        if let Some(path) = &self.config {
            settings = settings.with_file(path)?;
        }
        Ok(settings.with(&serde_json::from_str(&self.changes).map_err(Error::settings)?)?)
    }
}

/// The scores, with the name of the edge or property in each.
#[pyfunction]
pub fn evaluate(
    model: &Model,
    data: PathBuf,
    split: &str,
    job: Job<'_>,
) -> Result<(Data, Vec<Refused>)> {
    let (model, split) = (model.trained(), (split != "all").then(|| parse(split)).transpose()?);
    job.run(move |_| match model {
        Trained::Spectra(model) => {
            let data = Dataset::open(&data).map_err(Error::data)?;
            Ok((Data::of(model.evaluate(&data, split)?.edges()), Vec::new()))
        }
        Trained::Properties(model) => {
            let names: Vec<_> = model.targets().iter().map(|target| target.name.clone()).collect();
            let (table, refusals) = read_property_table(&data, &names)?;
            let molecules = table.part(split).len();
            let score = |(name, mae)| json!({"property": name, "molecules": molecules, "mae": mae});
            let errors = model.mean_absolute_errors(&table, split)?;
            let scores: Value = names.iter().zip(errors).map(score).collect();
            Ok((Data::of(scores), refusals.into_iter().map(|row| refused_in(&data, row)).collect()))
        }
    })
}

/// A record's index, its structure, its canonical SMILES without stereochemistry, and the pairs for
/// its comment line.
type Unlabelled = (usize, PlainStructure, String, Vec<(&'static str, String)>);

/// Builds and screens the records as a prediction would, for a method that knows these elements.
#[pyfunction]
pub fn prepare_for_labelling(
    records: &Records,
    symbols: Vec<String>,
    job: Job<'_>,
) -> Result<(Vec<Unlabelled>, Vec<Refused>)> {
    let elements = symbols.iter().filter_map(|symbol| Element::from_symbol(symbol));
    let (options, records) = (Options::new(elements.collect::<Vec<_>>()), records.drain());
    job.run(move |watch| {
        let (mut molecules, mut refusals) = (Vec::new(), Vec::new());
        for record in watch.records(records) {
            let prepare = |record| unlabelled(&record, &options).map_err(|why| record.error(why));
            match record.and_then(prepare) {
                Ok(molecule) => molecules.push(molecule),
                Err(error) => refusals.push(refused(error)),
            }
        }
        Ok((molecules, refusals))
    })
}

fn unlabelled(
    record: &Record,
    options: &Options,
) -> Result<Unlabelled, Box<dyn std::error::Error>> {
    let (prepared, graph) = (record.prepare(options)?, record.graph()?);
    let given = |key| record.field(key).map(str::trim).filter(|value| !value.is_empty());
    let geometry = match prepared.origin {
        Origin::Given => given("geometry").unwrap_or("given"),
        Origin::HydrogensAdded | Origin::Built => "built",
    };
    let split = given("split").map(str::parse::<Split>).transpose()?;
    let pairs = [
        ("smiles", Some(given("smiles").map_or_else(|| graph.canonical_smiles(), str::to_owned))),
        ("source", given("source").map(str::to_owned)),
        ("geometry", Some(geometry.to_owned())),
        ("split", split.map(|split| split.to_string())),
    ];
    let pairs = pairs.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    let identity = graph.without_stereo().canonical_smiles();
    Ok((record.index, plain_structure(&prepared.structure), identity, pairs))
}
