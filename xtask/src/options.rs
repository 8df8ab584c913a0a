//! What the commands share.

use std::io::Write;
use std::path::{Path, PathBuf};

use corehole::Model;
use corehole_experiments::{Lab, Preset, Report};

#[derive(clap::Args, Clone)]
pub struct Common {
    /// quick (minutes on two cores), full (what the docs report) or paper (its size and recipe)
    #[arg(long, default_value_t = Preset::Quick)]
    pub preset: Preset,
    /// The folder for figures, numbers and cached models [default: out/PRESET]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Common {
    pub fn lab(&self) -> Lab {
        let default = || repository("out").join(self.preset.to_string());
        Lab::new(self.out.clone().unwrap_or_else(default), |message| eprintln!("{message}"))
    }
}

/// A path in the repository, wherever the command was started.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// The model in this file, or the embedded tensor network.
pub fn model(path: Option<PathBuf>) -> corehole::Result<Model> {
    path.map_or_else(|| Ok(Model::embedded().clone()), Model::open)
}

pub fn print(report: &Report) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{report}")?)
}
