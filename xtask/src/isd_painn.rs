//! The experiments of the ISD-PaiNN paper.

use std::path::PathBuf;

use corehole::data::Dataset;
use corehole_experiments::isd_painn::{self, Plan, Study};
use corehole_experiments::{Report, Result};

use crate::options::{Common, print, repository};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Every experiment of the ISD-PaiNN paper, on shared models
    Reproduce(ProbeArgs),
    /// ISD-PaiNN Figure S1: MSE and discriminatory entropy under Poisson noise
    Noise(Args),
    /// ISD-PaiNN Figure 1: the sites' test errors on the random split
    RandomSplit(Args),
    /// ISD-PaiNN Figure S2: the four variants, from three seeds each
    Ablation(Args),
    /// ISD-PaiNN Figures S3 to S7: molecular spectra as sums over sites
    Molecular(Args),
    /// ISD-PaiNN Figure S8: the sites' test errors on the scaffold split
    ScaffoldSplit(Args),
    /// ISD-PaiNN Figure S9: four aromatic amino acids
    AminoAcids(ProbeArgs),
    /// ISD-PaiNN Figure S10: benzene turned about x
    RotationBenzene(ProbeArgs),
    /// ISD-PaiNN Figure S11: the time of a prediction beside that of DFT
    Timing(Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// Labelled shards, such as those of `corehole import hdf5` [default: data/core-hole]
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ProbeArgs {
    #[command(flatten)]
    args: Args,
    /// Shards with the amino acids and the turned benzenes, such as those of `corehole import castep`
    /// [default: data/core-hole/probes]
    #[arg(long, value_name = "PATH")]
    probes: Option<PathBuf>,
}

impl Args {
    fn study(self) -> Result<Study> {
        let data = Dataset::open(self.data.unwrap_or_else(|| repository("data/core-hole")))?;
        Study::new(self.common.lab(), data, Plan::new(self.common.preset)?)
    }
}

impl ProbeArgs {
    fn open(self) -> Result<(Study, Dataset)> {
        let probes = self.probes.unwrap_or_else(|| repository("data/core-hole/probes"));
        Ok((self.args.study()?, Dataset::open(probes)?))
    }

    fn run(self, driver: fn(&Study, &Dataset) -> Result<Report>) -> Result<Report> {
        let (study, probes) = self.open()?;
        driver(&study, &probes)
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        print(&match self {
            Self::Reproduce(args) => return reproduce(args),
            Self::Noise(args) => isd_painn::noise(&args.study()?),
            Self::RandomSplit(args) => isd_painn::random_split(&args.study()?),
            Self::Ablation(args) => isd_painn::ablation(&args.study()?),
            Self::Molecular(args) => isd_painn::molecular(&args.study()?),
            Self::ScaffoldSplit(args) => isd_painn::scaffold_split(&args.study()?),
            Self::AminoAcids(args) => args.run(isd_painn::amino_acids),
            Self::RotationBenzene(args) => args.run(isd_painn::rotation_benzene),
            Self::Timing(args) => isd_painn::timing(&args.study()?),
        }?)
    }
}

/// An experiment that cannot run on the user's data does not cost them the others.
fn reproduce(args: ProbeArgs) -> anyhow::Result<()> {
    let (study, probes) = args.open()?;
    let mut failures = 0;
    for outcome in isd_painn::reproduce(&study, &probes) {
        match outcome {
            Ok(report) => print(&report)?,
            Err(error) => {
                eprintln!("error: {error}\n");
                failures += 1;
            }
        }
    }
    anyhow::ensure!(failures == 0, "{failures} of the experiments failed");
    Ok(())
}
