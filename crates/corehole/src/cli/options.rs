//! Options that several commands share.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::bail;
use corehole_mol::limits::MAX_ATOMS;

use crate::Model;

#[derive(clap::Args)]
pub(super) struct Compute {
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where the networks run
    #[arg(long, global = true, value_enum, default_value_t = Device::Cpu)]
    device: Device,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

impl Compute {
    pub fn run(&self, work: impl FnOnce() -> anyhow::Result<()> + Send) -> anyhow::Result<()> {
        if self.device == Device::Gpu {
            bail!("this corehole cannot use a GPU; leave out --device gpu");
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
}

impl ModelArgs {
    pub fn open(&self) -> anyhow::Result<Cow<'static, Model>> {
        let model = match &self.model {
            Some(path) => Cow::Owned(Model::open(path)?),
            None => Cow::Borrowed(Model::embedded()),
        };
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
