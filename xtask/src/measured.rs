//! `cargo xtask measured`.

use std::io::Write;
use std::path::PathBuf;

use corehole::Model;
use corehole_experiments::measured;

/// Score a model against measured spectra and binding energies
#[derive(clap::Args)]
pub struct Args {
    /// The measurements, laid out as docs/measured.md says
    folder: PathBuf,
    /// A model file [default: the embedded tensor network]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.model.map(Model::open).transpose()?;
        let scores = measured::score(model.as_ref().unwrap_or(Model::embedded()), &self.folder)?;
        Ok(write!(std::io::stdout(), "{scores}")?)
    }
}
