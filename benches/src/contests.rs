//! Each piece of work, and what it is measured against.

use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use corehole::mol::Structure;
use corehole::nn::{Monitor, PropertyModel, Settings, SpectrumModel};
use corehole::select::{LogDet, Vectors, greedy};
use corehole::spectra::Direction;
use corehole::{Model, Request};
use serde_json::json;

use crate::inputs::{BUILT, LIBRARY, MANY, pairs};
use crate::runners::Bench;

pub struct Contest {
    pub work: &'static str,
    pub beside: &'static str,
    pub unit: &'static str,
    pub ours: fn(&Bench) -> Result<f64>,
    pub theirs: fn(&Bench) -> Result<f64>,
}

const fn molecules(
    work: &'static str,
    beside: &'static str,
    ours: fn(&Bench) -> Result<f64>,
    theirs: fn(&Bench) -> Result<f64>,
) -> Contest {
    Contest { work, beside, unit: "molecules", ours, theirs }
}

pub const ALL: &[Contest] = &[
    molecules("Default model, file to .npz", "isd_painn.py at the paper's size", to_npz, |bench| {
        bench.torch("isd_painn.py predict few.xyz")
    }),
    molecules("Default model, file to .npz", "tensor_net.py", to_npz, |bench| {
        bench.torch("tensor_net.py predict few.xyz")
    }),
    molecules(
        "Default model, prediction in memory",
        "tensor_net.py",
        |bench| {
            in_memory(bench, Model::embedded().network(), &bench.inputs.few, &Request::default())
        },
        |bench| bench.torch("tensor_net.py predict few.xyz"),
    ),
    molecules(
        "Default model, training",
        "tensor_net.py",
        |bench| bench.training(&Settings::standard("tensor")?, 40),
        |bench| bench.torch("tensor_net.py train few.xyz"),
    ),
    molecules(
        "ISD-PaiNN 128 × 3, prediction",
        "isd_painn.py",
        |bench| isd_prediction(bench, 128, 3),
        |bench| bench.torch("isd_painn.py predict few.xyz --hidden 128 --layers 3"),
    ),
    molecules(
        "ISD-PaiNN 128 × 3, training",
        "isd_painn.py",
        |bench| bench.training(&isd(128, 3)?, 1),
        |bench| bench.torch("isd_painn.py train few.xyz --hidden 128 --layers 3"),
    ),
    molecules(
        "ISD-PaiNN 512 × 8, prediction",
        "isd_painn.py",
        |bench| isd_prediction(bench, 512, 8),
        |bench| bench.torch("isd_painn.py predict few.xyz"),
    ),
    molecules(
        "ISD-PaiNN 512 × 8, training",
        "isd_painn.py",
        |bench| bench.training(&isd(512, 8)?, 1),
        |bench| bench.torch("isd_painn.py train few.xyz"),
    ),
    molecules("Attentive FP 280, prediction", "attentive_fp.py", attentive_prediction, |bench| {
        bench.torch("attentive_fp.py predict library.smi")
    }),
    molecules(
        "Attentive FP 280, training",
        "attentive_fp.py",
        |bench| bench.training(&Settings::paper("attentive-fp")?, 1),
        |bench| bench.torch("attentive_fp.py train library.smi"),
    ),
    Contest {
        work: "Log-determinant, 1,000 of 133,885 × 200",
        beside: "diverse.py",
        unit: "selections",
        ours: log_determinant,
        theirs: |bench| Ok(1.0 / bench.python("seconds", "diverse.py logdet vectors.npy 1000")?),
    },
    molecules(
        "MaxMin, 1,000 of 20,000 SMILES",
        "diverse.py",
        |bench| {
            bench.command(
                LIBRARY,
                "select library.smi -k 1000 --method maxmin --descriptor ecfp -o out.csv",
            )
        },
        |bench| Ok(LIBRARY as f64 / bench.python("seconds", "diverse.py maxmin library.smi 1000")?),
    ),
    molecules(
        "Scaffold split",
        "diverse.py",
        |bench| bench.command(LIBRARY, "split library.smi -o out.csv"),
        |bench| Ok(LIBRARY as f64 / bench.python("seconds", "diverse.py scaffolds library.smi")?),
    ),
    molecules(
        "SMILES to .npz",
        "conformers.py (RDKit, 3D only)",
        |bench| bench.command(BUILT, "predict build.smi -o out.npz"),
        |bench| bench.python("molecules_per_s", "conformers.py build.smi"),
    ),
    molecules(
        "File to JSON",
        "file to .npz",
        |bench| bench.command(MANY, "predict many.xyz -o out.json"),
        to_npz,
    ),
    molecules(
        "File to CSV",
        "file to .npz",
        |bench| bench.command(MANY, "predict many.xyz -o out.csv"),
        to_npz,
    ),
    molecules(
        "File to .npz on twice the threads",
        "file to .npz",
        |bench| bench.command_on(2 * bench.threads(), MANY, "predict many.xyz -o out.npz"),
        to_npz,
    ),
    Contest {
        work: "One structure of over 10,000 atoms",
        beside: "small molecules",
        unit: "neighbour pairs",
        ours: |bench| per_pair(bench, std::slice::from_ref(&bench.inputs.large)),
        theirs: |bench| per_pair(bench, &bench.inputs.few),
    },
    Contest {
        work: "One molecule, start to exit",
        beside: "corehole --version",
        unit: "runs",
        ours: |bench| bench.command(1, "predict one.xyz"),
        theirs: |bench| bench.command(1, "--version"),
    },
];

fn to_npz(bench: &Bench) -> Result<f64> {
    bench.command(MANY, "predict many.xyz -o out.npz")
}

fn in_memory(
    bench: &Bench,
    model: &SpectrumModel,
    structures: &[Structure],
    request: &Request,
) -> Result<f64> {
    let structures: Vec<_> = structures.iter().collect();
    bench.library(structures.len(), || Ok(model.predict(&structures, request).map(drop)?))
}

/// The selection alone, which is what the baseline reports.
fn log_determinant(bench: &Bench) -> Result<f64> {
    let array = npyz::NpyFile::new(BufReader::new(File::open(bench.path("vectors.npy"))?))?;
    let width = array.shape()[1] as usize;
    let vectors = Vectors::new(array.into_vec()?, width)?;
    bench.library(1, || Ok(greedy(&mut LogDet::new(&vectors)?, &[], 1000).map(drop)?))
}

fn per_pair(bench: &Bench, structures: &[Structure]) -> Result<f64> {
    let mean_pairs = structures.iter().map(pairs).sum::<usize>() as f64 / structures.len() as f64;
    Ok(mean_pairs * in_memory(bench, Model::embedded().network(), structures, &Request::default())?)
}

/// As the baseline trains: the paper's recipe, with one random direction for each molecule.
fn isd(hidden: usize, layers: usize) -> Result<Settings> {
    let changes = json!({"network": {"hidden": hidden, "layers": layers}, "recipe": {"polarisations": "random", "epochs": 1}});
    Ok(Settings::paper("isd")?.with(&changes)?)
}

fn isd_prediction(bench: &Bench, hidden: usize, layers: usize) -> Result<f64> {
    // One step on a few molecules that between them hold every element gives a model to time.
    let mut data = bench.labelled();
    let mut seen = std::collections::BTreeSet::new();
    data.molecules.retain(|molecule| {
        molecule.structure.elements.iter().filter(|&&element| seen.insert(element)).count() > 0
    });
    let model = SpectrumModel::train(&data, &isd(hidden, layers)?, Monitor::default())?;
    let request = Request { directions: Direction::AXES.to_vec(), ..Request::default() };
    in_memory(bench, &model, &bench.inputs.few, &request)
}

/// From parsed graphs, so with the features, which the baseline's rate leaves out.
fn attentive_prediction(bench: &Bench) -> Result<f64> {
    let mut table = corehole::read_property_table(&bench.path("library.csv"), &[])?.0;
    let rows = table.rows.split_off(50);
    let settings = Settings::paper("attentive-fp")?.with(&json!({"recipe": {"epochs": 1}}))?;
    let model = PropertyModel::train(&table, &settings, None, Monitor::default())?;
    let molecules: Vec<_> = rows.iter().step_by(20).map(|row| &row.molecule).collect();
    bench.library(molecules.len(), || {
        model.predict(&molecules);
        Ok(())
    })
}
