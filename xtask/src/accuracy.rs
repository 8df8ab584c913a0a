//! `cargo xtask learning-curve` and `cargo xtask errors`.

use std::io::Write;
use std::path::PathBuf;

use corehole::data::Dataset;
use corehole_experiments::{breakdown, learning_curve};

use crate::options::{self, Common, print, repository};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The tensor network's error against the number of labels, picked or random
    LearningCurve {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        data: Data,
    },
    /// A model's errors on the test split, by size and chemistry
    Errors {
        #[command(flatten)]
        data: Data,
        /// A model file [default: the embedded tensor network]
        #[arg(long, value_name = "FILE")]
        model: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Data {
    /// Labelled shards [default: data/core-hole]
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
}

impl Data {
    fn open(self) -> anyhow::Result<Dataset> {
        Ok(Dataset::open(self.data.unwrap_or_else(|| repository("data/core-hole")))?)
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::LearningCurve { common, data } => {
                let plan = learning_curve::Plan::new(common.preset)?;
                print(&learning_curve::run(&common.lab(), &data.open()?, &plan)?)
            }
            Self::Errors { data, model } => {
                let table = breakdown::run(options::model(model)?.network(), &data.open()?)?;
                Ok(write!(std::io::stdout(), "{table}")?)
            }
        }
    }
}
