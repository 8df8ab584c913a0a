//! The experiments of the SubMo-GNN paper.

use std::path::PathBuf;

use corehole_experiments::normalisation;

use crate::options::{Common, print, repository};

#[derive(clap::Subcommand)]
pub enum Command {
    /// SubMo-GNN Table 1: Attentive FP's errors with and without the normalisation layer
    Normalisation(Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// A table of SMILES with QM9's 12 properties [default: data/qm9/properties.csv.gz]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

impl Args {
    fn qm9(&self) -> PathBuf {
        self.data.clone().unwrap_or_else(|| repository("data/qm9/properties.csv.gz"))
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Normalisation(args) => {
                let plan = normalisation::Plan::new(args.common.preset)?;
                print(&normalisation::run(&args.common.lab(), &args.qm9(), &plan)?)
            }
        }
    }
}
