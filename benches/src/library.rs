//! The work that is timed through the crate.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use corehole::data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole::mol::{Element, NeighbourList, Structure};
use corehole::nn::{Monitor, PropertyModel, PropertyTable, Settings, SpectrumModel, TensorConfig};
use corehole::select::{LogDet, Vectors, greedy};
use corehole::spectra::{Direction, Edge, Transitions};
use corehole::{Model, Request};
use serde_json::json;

use crate::Rate;
use crate::runners::Bench;

/// The default model's optimiser renews its bases once in so many steps.
const SOAP_CYCLE: usize = 40;
/// A GPU gets small inputs several times over in one call, up to about so many atoms.
const GPU_ATOMS: usize = 50_000;

pub fn default_prediction(bench: &Bench, structures: &[Structure]) -> Result<Rate> {
    bench.once(&format!("{} structures of {} atoms", structures.len(), atoms(structures)), || {
        predict(bench, Model::embedded().network(), structures, &Request::default())
    })
}

/// With the screening that a user's call has.
pub fn one_at_a_time(bench: &Bench) -> Result<Rate> {
    let (model, one) = (Model::embedded().on(bench.device()), &bench.inputs.few[0]);
    bench.library(1, || Ok(model.predict(one, &Request::default()).map(drop)?))
}

/// Counts ordered pairs of atoms within the tensor network's cutoff.
pub fn per_pair(bench: &Bench, structures: &[Structure]) -> Result<Rate> {
    let cutoff_angstrom = TensorConfig::default().cutoff_angstrom;
    let pairs = |structure| NeighbourList::new(structure, cutoff_angstrom).senders.len();
    let mut rate = default_prediction(bench, structures)?;
    rate.items *= structures.iter().map(pairs).sum::<usize>() as f64 / structures.len() as f64;
    Ok(rate)
}

pub fn default_training(bench: &Bench) -> Result<Rate> {
    train(bench, &Settings::standard("tensor")?, &bench.inputs.few, SOAP_CYCLE)
}

pub fn isd_prediction(bench: &Bench, size: [usize; 2], structures: &[Structure]) -> Result<Rate> {
    // One step on a few molecules that between them hold every element gives a model to time.
    let (mut data, mut seen) = (labelled(structures), BTreeSet::new());
    data.molecules.retain(|molecule| {
        molecule.structure.elements.iter().filter(|&&element| seen.insert(element)).count() > 0
    });
    let model = SpectrumModel::train(&data, &isd(size)?, Monitor::default())?;
    let request = Request { directions: Direction::AXES.to_vec(), ..Request::default() };
    predict(bench, &model, structures, &request)
}

pub fn isd_training(bench: &Bench, size: [usize; 2], structures: &[Structure]) -> Result<Rate> {
    train(bench, &isd(size)?, structures, 1)
}

/// From parsed graphs, so with the features, which the baseline's rate leaves out.
pub fn attentive_prediction(bench: &Bench) -> Result<Rate> {
    let table = sample(bench)?;
    let few = PropertyTable { targets: table.targets.clone(), rows: table.rows[..50].to_vec() };
    let settings = Settings::paper("attentive-fp")?.with(&json!({"recipe": {"epochs": 1}}))?;
    let model = PropertyModel::train(&few, &settings, None, Monitor::default())?.on(bench.device());
    let molecules: Vec<_> = table.rows.iter().map(|row| &row.molecule).collect();
    bench.library(molecules.len(), || Ok(model.try_predict(&molecules).map(drop)?))
}

pub fn attentive_training(bench: &Bench) -> Result<Rate> {
    let (table, device) = (sample(bench)?, bench.device());
    bench.training(&Settings::paper("attentive-fp")?, table.rows.len(), 1, |settings, monitor| {
        Ok(PropertyModel::train_on(device, &table, settings, None, monitor).map(drop)?)
    })
}

/// The selection alone, which is what the baseline reports.
pub fn log_determinant(bench: &Bench) -> Result<Rate> {
    let array = npyz::NpyFile::new(BufReader::new(File::open(bench.path("vectors.npy"))?))?;
    let width = array.shape()[1] as usize;
    let vectors = Vectors::new(array.into_vec()?, width)?;
    bench.library(1, || Ok(greedy(&mut LogDet::new(&vectors)?, &[], 1000).map(drop)?))
}

fn predict(
    bench: &Bench,
    model: &SpectrumModel,
    structures: &[Structure],
    request: &Request,
) -> Result<Rate> {
    let repeats = if bench.device().is_gpu() { GPU_ATOMS.div_ceil(atoms(structures)) } else { 1 };
    let (model, structures) =
        (model.on(bench.device()), Vec::from_iter(structures).repeat(repeats));
    bench.library(structures.len(), || Ok(model.predict(&structures, request).map(drop)?))
}

fn train(
    bench: &Bench,
    settings: &Settings,
    structures: &[Structure],
    cycle: usize,
) -> Result<Rate> {
    let (data, device) = (labelled(structures), bench.device());
    bench.training(settings, structures.len(), cycle, |settings, monitor| {
        Ok(SpectrumModel::train_on(device, &data, settings, monitor).map(drop)?)
    })
}

fn atoms(structures: &[Structure]) -> usize {
    structures.iter().map(|structure| structure.elements.len()).sum()
}

/// As the baseline trains: the paper's recipe, with one random direction for each molecule.
fn isd([hidden, layers]: [usize; 2]) -> Result<Settings> {
    let changes = json!({"network": {"hidden": hidden, "layers": layers}, "recipe": {"polarisations": "random", "epochs": 1}});
    Ok(Settings::paper("isd")?.with(&changes)?)
}

/// With nothing held out, as the baseline has it.
fn sample(bench: &Bench) -> Result<PropertyTable> {
    let mut table = corehole::read_property_table(&bench.path("sample.csv"), &[])?.0;
    table.rows.iter_mut().for_each(|row| row.split = Split::Train);
    Ok(table)
}

/// With made-up labels: the time of a step does not depend on them.
fn labelled(structures: &[Structure]) -> Dataset {
    let site = |(atom_index, element): (usize, &Element)| {
        let threshold_ev = Edge::from_atomic_number(element.number())?.grid().start_ev + 18.0;
        let transitions =
            Transitions { threshold_ev, offsets_ev: vec![2.0], dipoles_bohr: vec![[0.05; 3]] };
        Some(LabelledSite { atom_index, multiplicity: 1, label: Label::Transitions(transitions) })
    };
    let labelled = |structure: &Structure| Labelled {
        structure: structure.clone(),
        sites: structure.elements.iter().enumerate().filter_map(site).collect(),
        split: Some(Split::Train),
        ..Labelled::default()
    };
    Dataset { molecules: structures.iter().map(labelled).collect(), axes: None }
}
