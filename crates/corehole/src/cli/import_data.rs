//! `corehole import hdf5` and `corehole import castep`: the ISD-PaiNN paper's spectra as a data set.

use std::path::{Path, PathBuf};

use corehole_data::{Dataset, Hdf5Options, Split, import_castep, import_hdf5, read_qm9_ids};

use super::output::protect;
use super::report::Report;

/// Turn the paper's HDF5 site spectra and QM9's geometries into a data set
#[derive(clap::Args)]
pub(super) struct Hdf5 {
    /// site_spectra_0.5eV.hdf5 or site_eigen_dsf.hdf5
    file: PathBuf,
    /// QM9's geometries: an XYZ or SDF file, or a folder of its raw XYZ files
    #[arg(long, value_name = "PATH")]
    geometries: PathBuf,
    /// Leave out the QM9 ids that start this file's lines; the paper uses QM9's uncharacterized.txt
    #[arg(long, value_name = "FILE")]
    exclude: Option<PathBuf>,
    /// Leave out molecules that have no geometry, instead of stopping
    #[arg(long)]
    skip_missing: bool,
    /// The folder to write the data set in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// Turn CASTEP core-loss runs into a data set
#[derive(clap::Args)]
pub(super) struct Castep {
    /// Folders in or below which each SEED_elnes.eels_mat is one site
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// The part to put the molecules in: train, valid or test
    #[arg(long, default_value_t = Split::Test)]
    split: Split,
    /// The folder to write the data set in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Hdf5 {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        const SHARD: &str = "ck-edge";
        protect([&self.geometries], [&self.output.join(SHARD).with_extension("xyz")])?;
        let excluded = self.exclude.as_deref().map(read_qm9_ids).transpose()?.unwrap_or_default();
        let options = Hdf5Options { excluded, skip_missing: self.skip_missing };
        write(&import_hdf5(&self.file, &self.geometries, &options)?, &self.output, SHARD, report)
    }
}

impl Castep {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        write(&import_castep(&self.folders, self.split)?, &self.output, "castep", report)
    }
}

fn write(dataset: &Dataset, folder: &Path, shard: &str, report: &Report) -> anyhow::Result<()> {
    dataset.write_axes_shard(folder, shard)?;
    let sites: usize = dataset.molecules.iter().map(|molecule| molecule.sites.len()).sum();
    let parts = Split::ALL.map(|split| format!("{} {split}", dataset.part(split).count()));
    report.note(format!(
        "wrote {}: {sites} sites of {} molecules ({})",
        folder.display(),
        dataset.molecules.len(),
        parts.join(", ")
    ));
    Ok(())
}
