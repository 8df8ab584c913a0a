//! The experiments of the SubMo-GNN paper.

use std::path::PathBuf;

use corehole_experiments::{normalisation, selection};

use crate::options::{Common, print, repository};

#[derive(clap::Subcommand)]
pub enum Command {
    /// SubMo-GNN Table 1: Attentive FP's errors with and without the normalisation layer
    Normalisation(Args),
    /// SubMo-GNN's main result: how diverse each selector's picks are, on QM9 and on your own table
    Selection {
        #[command(flatten)]
        args: Args,
        /// Also pick from this table of SMILES and measured properties
        #[arg(long, value_name = "FILE")]
        transfer: Option<PathBuf>,
        /// A property of that table; may be repeated [default: every column of numbers]
        #[arg(long, value_name = "NAME", requires = "transfer")]
        column: Vec<String>,
    },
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
            Self::Selection { args, transfer, column } => {
                let plan = normalisation::Plan::new(args.common.preset)?;
                let transfer = transfer.map(|path| selection::Transfer { path, columns: column });
                let model = corehole::embedded_property_model();
                print(&selection::run(
                    &args.common.lab(),
                    &args.qm9(),
                    model,
                    &plan,
                    transfer.as_ref(),
                )?)
            }
            Self::Normalisation(args) => {
                let plan = normalisation::Plan::new(args.common.preset)?;
                print(&normalisation::run(&args.common.lab(), &args.qm9(), &plan)?)
            }
        }
    }
}
