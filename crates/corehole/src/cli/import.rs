//! `corehole import`: other people's weights and data.

use std::path::PathBuf;

use corehole_nn::{IsdImport, Variant};
use corehole_spectra::Window;

use super::output::protect;
use super::report::Report;

/// Convert the ISD-PaiNN paper's weights and data
#[derive(clap::Subcommand)]
pub(super) enum Command {
    IsdPainn(IsdPainn),
    Hdf5(super::import_data::Hdf5),
    Castep(super::import_data::Castep),
}

impl Command {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        match self {
            Self::IsdPainn(args) => args.run(report),
            Self::Hdf5(args) => args.run(report),
            Self::Castep(args) => args.run(report),
        }
    }
}

/// Turn a checkpoint of the ISD-PaiNN authors' code into a model file
#[derive(clap::Args)]
pub(super) struct IsdPainn {
    /// Their .pt checkpoint, or its state dict as .safetensors
    weights: PathBuf,
    /// Their configuration file; the options below override it
    #[arg(long, value_name = "YAML")]
    config: Option<PathBuf>,
    /// isd, isd-sign, wo-sm, wo-de or wo-de-sm
    #[arg(long, value_name = "NAME")]
    variant: Option<Variant>,
    /// The reach of a message in ångström
    #[arg(long, value_name = "A")]
    cutoff: Option<f64>,
    /// The cap on an atom's neighbours
    #[arg(long, value_name = "N")]
    max_neighbours: Option<usize>,
    /// The first and last energy of the spectra
    #[arg(long, value_name = "FROM,TO")]
    energies: Option<Window>,
    /// What the training spectra were divided by
    #[arg(long, value_name = "FACTOR")]
    intensity_scale: Option<f64>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

impl IsdPainn {
    fn run(self, report: &Report) -> anyhow::Result<()> {
        protect([&self.weights].into_iter().chain(&self.config), [&self.output])?;
        let import = IsdImport {
            variant: self.variant,
            cutoff_angstrom: self.cutoff,
            max_neighbours: self.max_neighbours,
            energies_ev: self.energies.map(Into::into),
            intensity_scale: self.intensity_scale,
        };
        let (model, from_paper) = import.convert(&self.weights, self.config.as_deref())?;
        model.save(&self.output)?;
        if !from_paper.is_empty() {
            report.note(format!("as in the authors' code and data set: {}", from_paper.join("; ")));
        }
        let (name, count) = (model.card().network.name(), model.parameter_count());
        report.note(format!("wrote {}: {name} with {count} parameters", self.output.display()));
        Ok(())
    }
}
