//! `corehole select`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::input::source_name;
use super::options::DeviceName;
use super::output::{plot_path, protect};
use super::report::{Report, usage};
use super::rows::{Answer, Destination, Rows, open};
use crate::AtomicFile;
use crate::selection::{Descriptor, Library, Matrix, Method, Pool};

/// Pick diverse molecules from a library
#[derive(clap::Args)]
pub(super) struct Args {
    /// SMILES in a list or table (CSV, TSV, XLSX) or structures, gzipped or not; or vectors as .npy; - for standard input
    file: PathBuf,
    /// How many to pick
    #[arg(short, value_name = "N")]
    k: NonZeroUsize,
    /// What each pick is chosen for
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    method: Method,
    /// What makes two molecules alike [default: gnn, or ecfp for random picks]
    #[arg(long, value_enum, ignore_case = true)]
    descriptor: Option<DescriptorName>,
    /// Continue from these molecules or vectors, which you already have
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// The model behind the gnn or the spectral descriptor [default: the embedded one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The seed of random picks
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Draw the picks over the pool, as .svg, .png or .html
    #[arg(long, value_name = "FILE", value_parser = plot_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[arg(from_global)]
    device: DeviceName,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DescriptorName {
    /// Attentive FP's last vector, learnt from QM9's properties
    Gnn,
    /// ECFP4 counts
    Ecfp,
    /// MACCS keys
    Maccs,
    /// The tensor network's atom features
    Spectral,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let inputs = [&self.file].into_iter().chain(&self.against).chain(&self.model);
        protect(inputs, self.destination.output.iter().chain(&self.plot))?;
        if self.against.as_ref().is_some_and(|against| is_npy(against) != is_npy(&self.file)) {
            return Err(usage(
                "FILE and --against must both hold molecules, or both be .npy vectors",
            ));
        }
        let writer = self.destination.open()?;
        let mut rows = Rows::default();
        let pool = if is_npy(&self.file) {
            self.read_vectors(report)?
        } else {
            self.read_molecules(&mut rows, report)?
        };
        if pool.n_already_held() > 0 {
            report
                .note(format!("candidates passed over as already held: {}", pool.n_already_held()));
        }
        let selection =
            pool.select(self.k.get(), self.seed).with_context(|| source_name(&self.file))?;
        let answers = selection.picks().into_iter().map(|pick| Answer {
            record_index: pick.record_index,
            smiles: pick.smiles,
            values: [pick.record_index.into(), pick.gain.into()],
        });
        writer.write(&rows, ["record_index", "gain"], answers)?;

        report.note(format!("picked {} of {} candidates", self.k, pool.n_candidates()));
        let diversity = selection.diversity()?;
        if !diversity.measures.is_empty() {
            diversity.to_string().lines().for_each(|line| report.note(line));
        }
        if let Some(path) = &self.plot {
            AtomicFile::write_whole(
                path,
                &selection.figure()?.render(corehole_plot::Format::from_path(path)?)?,
            )?;
        }
        Ok(())
    }

    fn read_vectors(&self, report: &Report) -> anyhow::Result<Pool> {
        if self.descriptor.is_some() || self.model.is_some() {
            return Err(usage("vectors are used as they are; leave out --descriptor and --model"));
        }
        let read = |path: &Path| {
            let matrix = Matrix::open(path)?;
            for row in matrix.bad_row_indices() {
                report.refuse(
                    path.display(),
                    format!("row {}: a value is not a number between -1e15 and 1e15", row + 1),
                );
            }
            anyhow::Ok(matrix)
        };
        let against = self.against.as_deref().map(read).transpose()?;
        Ok(read(&self.file)?.into_pool(self.method, against.as_ref())?)
    }

    fn read_molecules(&self, rows: &mut Rows, report: &Report) -> anyhow::Result<Pool> {
        // Random picks need no network, unless one is asked for.
        let is_plain = self.method == Method::Random && self.model.is_none();
        let name = self.descriptor.unwrap_or(if is_plain {
            DescriptorName::Ecfp
        } else {
            DescriptorName::Gnn
        });
        let descriptor = match (name, self.model.as_deref()) {
            (DescriptorName::Gnn, path) => Descriptor::Gnn(&*self.device.property_model(path)?),
            (DescriptorName::Spectral, path) => Descriptor::Spectral(&*self.device.model(path)?),
            (DescriptorName::Ecfp, None) => Descriptor::Ecfp,
            (DescriptorName::Maccs, None) => Descriptor::Maccs,
            (_, Some(_)) => return Err(usage("fingerprints need no --model")),
        };
        let mut library = Library::new(self.method, descriptor).map_err(usage)?;
        let source = source_name(&self.file);
        let against = self
            .against
            .as_deref()
            .map(|path| anyhow::Ok((source_name(path), open(path)?)))
            .transpose()?;
        library.offer(rows.keep(open(&self.file)?), |error| report.refuse(&source, error));
        if library.n_repeats() > 0 {
            report.note(format!(
                "records passed over as repeats of an earlier molecule: {}",
                library.n_repeats()
            ));
        }
        let pool = match against {
            Some((source, records)) => {
                library.into_pool_against(records, |error| report.refuse(&source, error))
            }
            None => library.into_pool(),
        };
        pool.context(source)
    }
}

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}
