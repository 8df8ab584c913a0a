//! `cargo xtask measured` and `cargo xtask correction`.

use std::io::Write;
use std::path::PathBuf;

use corehole_experiments::correction;
use corehole_experiments::measured::{self, Measurements};

use crate::options;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Score a model against measured spectra and binding energies
    Measured(Args),
    /// Fit the correction from DFT to measurements, and score it by cross-validation
    Correction {
        #[command(flatten)]
        args: Args,
        /// Write the model here, with a correction fitted to all the measurements
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Args {
    /// The measurements, laid out as docs/measured.md says
    folder: PathBuf,
    /// A model file [default: the embedded tensor network]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let mut out = std::io::stdout();
        match self {
            Self::Measured(args) => {
                write!(out, "{}", measured::score(&options::model(args.model)?, &args.folder)?)?;
            }
            Self::Correction { args, output } => {
                let (model, measurements) =
                    (options::model(args.model)?, Measurements::open(&args.folder)?);
                writeln!(out, "Raw\n{}", measurements.score(&model.raw())?)?;
                let scores = correction::cross_validate(&model, &measurements)?;
                write!(out, "Corrected, cross-validated by molecule\n{scores}")?;
                if let Some(path) = output {
                    correction::fit(&model, &measurements)?.network().save(&path)?;
                }
            }
        }
        Ok(())
    }
}
