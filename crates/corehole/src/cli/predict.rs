//! `corehole predict`.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use corehole_mol::{Origin, Record, RecordError};
use corehole_spectra::{Direction, Edge, Window};

use super::input::Molecules;
use super::options::{ModelArgs, atom_indices};
use super::output::{Output, choose_format, plot_path, protect};
use super::report::{Report, usage};
use crate::export::{Encoder, Format, Writer};
use crate::{AtomicFile, Prediction, Request, Shard, stream_on};

/// Predict K-edge spectra and 1s binding energies, atom by atom
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    molecules: Molecules,
    /// C, N or O; may be repeated [default: all that the molecule and the model have]
    #[arg(long = "edge", value_name = "EDGE", value_delimiter = ',')]
    edges: Vec<Edge>,
    /// A polarisation in the structure's frame: x, y, z or a,b,c; may be repeated
    #[arg(long = "direction", value_name = "DIRECTION", allow_hyphen_values = true)]
    directions: Vec<Direction>,
    /// Only these atoms absorb, counted from 1, as in 1,3-5
    #[arg(long, value_name = "LIST", value_parser = atom_indices)]
    atoms: Option<BTreeSet<usize>>,
    /// Broaden further with a Gaussian of this full width at half maximum
    #[arg(long, value_name = "EV")]
    broaden: Option<f64>,
    /// In the table, assign this range of energies rather than the main peaks; may be repeated
    #[arg(long = "window", value_name = "FROM,TO")]
    windows: Vec<Window>,
    #[command(flatten)]
    model: ModelArgs,
    /// [default: from the extension of -o, else table]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the first molecule as .svg, .png or .html; with {} in the name, draw each under its record's number
    #[arg(long, value_name = "FILE", value_parser = plot_path)]
    plot: Option<PathBuf>,
    /// Write the structures that atom numbers and directions refer to, as XYZ
    #[arg(long, value_name = "FILE")]
    save_structures: Option<PathBuf>,
    /// Answer only every Nth record, for job I of an array numbered from 0 or from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format =
            choose_format(self.format, self.output.as_deref(), Format::from_path, Format::Table)?;
        if format == Format::Npz && self.output.is_none() && std::io::stdout().is_terminal() {
            return Err(usage("a NumPy archive is not for the terminal; give -o FILE.npz"));
        }
        if self.save_structures.as_ref().and_then(|path| path.extension()).is_some_and(
            |extension| {
                !["xyz", "extxyz"].iter().any(|known| extension.eq_ignore_ascii_case(known))
            },
        ) {
            return Err(usage("--save-structures writes XYZ, so its name must end in .xyz"));
        }
        protect(
            &self.molecules.files,
            [&self.output, &self.plot, &self.save_structures].into_iter().flatten(),
        )?;
        let model = self.model.open()?;
        let request = Request {
            edges: self.edges.clone(),
            atom_indices: self.atoms.clone(),
            directions: self.directions.clone(),
            extra_fwhm_ev: self.broaden,
        };
        model.network().check_request(&request).map_err(usage)?;
        let records = self.molecules.records(report)?.filter(|record| {
            let (Ok(Record { index, .. }) | Err(RecordError { index, .. })) = record;
            self.shard.is_none_or(|shard| shard.contains(*index))
        });

        let encoder = Encoder { format, windows: self.windows.clone() };
        let output = Output::create(self.output.as_deref())?;
        let (scratch_folder, file) = (output.scratch_folder(), output.handle());
        let mut writer = Writer::new(encoder.clone(), output, &scratch_folder).backed_by(file);
        let mut structures = self.save_structures.as_deref().map(AtomicFile::create).transpose()?;
        let mut notes = Notes::default();
        let work = |records: &[Record]| {
            let predictions = model.predict_records(records, &request).into_iter();
            predictions.map(|prediction| Ok(encoder.encode(prediction?))).collect()
        };
        stream_on(model.device(), records, work, |outcome| {
            let encoded = match outcome {
                Ok(encoded) => encoded,
                Err(error) => {
                    self.molecules.refuse(error, report);
                    return anyhow::Ok(());
                }
            };
            let prediction = &encoded.prediction;
            self.draw(prediction, writer.written() == 0)?;
            notes.observe(prediction, &self.molecules, report);
            if let Some(file) = &mut structures {
                prediction
                    .structure
                    .write_xyz(file, &[("record_index", &prediction.record_index.to_string())])?;
            }
            Ok(writer.write(&encoded)?)
        })?;

        // A run that answered nothing must not replace earlier results.
        let answered = writer.written();
        if answered == 0 && report.refused() > 0 {
            return Ok(());
        }
        writer.finish()?.commit()?;
        structures.map(AtomicFile::commit).transpose()?;
        notes.finish(&self, answered, format, report);
        Ok(())
    }

    fn draws_each(&self) -> bool {
        self.plot.as_ref().is_some_and(|path| path.to_string_lossy().contains("{}"))
    }

    fn draw(&self, prediction: &Prediction, is_first: bool) -> anyhow::Result<()> {
        let Some(path) = self.plot.as_ref().filter(|_| is_first || self.draws_each()) else {
            return Ok(());
        };
        let path = path.to_string_lossy().replace("{}", &(prediction.record_index + 1).to_string());
        let format = corehole_plot::Format::from_path(Path::new(&path))?;
        Ok(AtomicFile::write_whole(Path::new(&path), &prediction.plot(format)?)?)
    }
}

/// What the user should hear about the answered records, each thing once.
#[derive(Default)]
struct Notes {
    told: BTreeSet<&'static str>,
    any_built: bool,
    unfamiliar: usize,
    first_unfamiliar: Option<String>,
}

impl Notes {
    fn observe(&mut self, prediction: &Prediction, molecules: &Molecules, report: &Report) {
        let place = || {
            let (source, index) = molecules.locate(prediction.record_index);
            format!("{source}, record {}", index + 1)
        };
        if let Some(note) = prediction.note.filter(|note| self.told.insert(note)) {
            report.note(format!("{}: {note}", place()));
        }
        self.any_built |= prediction.origin == Origin::Built;
        if let Some(site) = prediction.unfamiliar_sites().first() {
            self.unfamiliar += 1;
            self.first_unfamiliar.get_or_insert_with(|| format!("{site} of {}", place()));
        }
    }

    fn finish(self, args: &Args, answered: usize, format: Format, report: &Report) {
        if let Some(first) = self.first_unfamiliar.filter(|_| format != Format::Table) {
            report.note(format!(
                "{} of {answered} molecules have sites unlike the training data, such as {first}; see expected_error",
                self.unfamiliar
            ));
        }
        if self.any_built && !args.directions.is_empty() && args.save_structures.is_none() {
            report.note("directions refer to the 3D structures that were built; --save-structures writes those out");
        }
        if args.plot.is_some() && answered > 1 && !args.draws_each() {
            report.note(format!("the plot shows the first of {answered} molecules; put {{}} in its name to draw each"));
        }
        if report.refused() > 0 {
            report.note(format!("{answered} answered, {} refused", report.refused()));
        }
    }
}
