//! Options that several commands share.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use corehole_mol::limits::MAX_ATOMS;

use super::report::Report;
use crate::{Device, Model, PropertyModel, embedded_property_model};

#[derive(clap::Args)]
pub(super) struct Compute {
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where the networks run
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = DeviceName::Cpu)]
    device: DeviceName,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum DeviceName {
    Cpu,
    Gpu,
}

impl DeviceName {
    pub fn open(self) -> anyhow::Result<Device> {
        Ok(if self == Self::Gpu { Device::gpu()? } else { Device::CPU })
    }

    /// The model of spectra in this file, or the embedded one.
    pub fn model(self, path: Option<&Path>) -> anyhow::Result<Cow<'static, Model>> {
        let model = match path {
            Some(path) => Cow::Owned(Model::open(path)?),
            None => Cow::Borrowed(Model::embedded()),
        };
        Ok(if self == Self::Cpu { model } else { Cow::Owned(model.on(self.open()?)) })
    }

    /// The Attentive FP in this file, or the embedded one.
    pub fn property_model(
        self,
        path: Option<&Path>,
    ) -> anyhow::Result<Cow<'static, PropertyModel>> {
        let model = match path {
            Some(path) => Cow::Owned(PropertyModel::open(path)?),
            None => Cow::Borrowed(embedded_property_model()),
        };
        Ok(if self == Self::Cpu { model } else { Cow::Owned(model.on(self.open()?)) })
    }
}

impl Compute {
    pub fn run(
        &self,
        report: &Report,
        work: impl FnOnce() -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        if self.device == DeviceName::Gpu {
            report.note(format!("running on {}", self.device.open()?));
        }
        let threads = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(8 << 20)
            .build()?
            .install(work)
    }
}

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// A model file [default: the embedded tensor network]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The seed of the 3D structures built from SMILES and drawings
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Predict plain DFT, without the model's correction to measurement
    #[arg(long)]
    raw: bool,
    #[arg(from_global)]
    device: DeviceName,
}

impl ModelArgs {
    pub fn open(&self) -> anyhow::Result<Cow<'static, Model>> {
        let model = self.device.model(self.model.as_deref())?;
        let model = if self.raw { Cow::Owned(model.raw()) } else { model };
        Ok(if self.seed == 0 { model } else { Cow::Owned(model.into_owned().with_seed(self.seed)) })
    }
}

/// Parses `1,3-5`, which counts from 1, into indices from 0.
pub(super) fn atom_indices(list: &str) -> Result<BTreeSet<usize>, String> {
    let number = |text: &str| match text.trim().parse() {
        Ok(number @ 1..=MAX_ATOMS) => Ok(number - 1),
        _ => Err(format!("{text:?} is no atom number; count from 1, as in 1,3-5")),
    };
    let mut indices = BTreeSet::new();
    for item in list.split(',') {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let range = number(first)?..=number(last)?;
        if range.is_empty() {
            return Err(format!("the range {item} runs backwards"));
        }
        indices.extend(range);
    }
    Ok(indices)
}
