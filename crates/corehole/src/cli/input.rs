//! The molecules that a command line names.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use corehole_mol::{Reader, Record, RecordError};

use super::report::{Report, usage};

/// Opens a file of molecules, or standard input for `-`.
pub(super) fn reader(path: &Path) -> Result<Reader, corehole_mol::OpenError> {
    if path == Path::new("-") { Reader::new(std::io::stdin(), None) } else { Reader::open(path) }
}

/// What messages call an input.
pub(super) fn source_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

#[derive(clap::Args)]
pub(super) struct Molecules {
    /// XYZ, SDF, MOL, MOL2, PDB, Gaussian or ORCA input, or SMILES in a list or table; gzipped or not; - for standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A molecule as SMILES; may be repeated
    #[arg(long, value_name = "SMILES")]
    smiles: Vec<String>,
    /// Each input that has been opened, with the index of its first record.
    #[arg(skip)]
    sources: Mutex<Vec<(usize, String)>>,
}

impl Molecules {
    /// The records of all files and then the SMILES, with indices that run on from one to the next.
    /// A file that cannot be opened is reported and passed over.
    pub fn records<'a>(
        &'a self,
        report: &'a Report,
    ) -> anyhow::Result<impl Iterator<Item = Result<Record, RecordError>> + Send + 'a> {
        let is_unnamed = self.files.is_empty() && self.smiles.is_empty();
        let piped = (is_unnamed && !std::io::stdin().is_terminal()).then(|| reader(Path::new("-")));
        if is_unnamed && matches!(piped, None | Some(Err(corehole_mol::OpenError::Empty))) {
            return Err(usage("name a file of molecules, or give --smiles"));
        }
        let files = self.files.iter().map(|path| (source_name(path), reader(path)));
        let readers =
            piped.map(|reader| (source_name(Path::new("-")), reader)).into_iter().chain(files);
        type Records<'a> = Box<dyn Iterator<Item = Result<Record, RecordError>> + Send + 'a>;
        let files = readers.filter_map(|(name, reader)| {
            let reader = reader.map_err(|cause| report.refuse(&name, cause)).ok()?;
            Some((name, Box::new(reader) as Records))
        });
        let smiles = self
            .smiles
            .iter()
            .enumerate()
            .map(|(index, text)| Ok(Record::from_smiles(index, text)));
        let items = files.chain([("--smiles".to_owned(), Box::new(smiles) as Records)]).flat_map(
            |(name, records)| {
                let mut name = Some(name);
                records.map(move |record| (name.take(), record))
            },
        );
        Ok(items.enumerate().map(|(index, (new_source, mut record))| {
            self.sources().extend(new_source.map(|name| (index, name)));
            match &mut record {
                Ok(Record { index: own, .. }) | Err(RecordError { index: own, .. }) => *own = index,
            }
            record
        }))
    }

    /// The input that a record of [`Self::records`] came from, and the record's index within it.
    pub fn locate(&self, record_index: usize) -> (String, usize) {
        let sources = self.sources();
        let (first, name) =
            &sources[sources.partition_point(|source| source.0 <= record_index) - 1];
        (name.clone(), record_index - first)
    }

    /// Reports a record of [`Self::records`] by its file and its number there.
    pub fn refuse(&self, error: RecordError, report: &Report) {
        match self.locate(error.index) {
            (source, _) if source == "--smiles" => {
                report.refuse(format!("--smiles {:?}", error.name), error.cause)
            }
            (source, index) => report.refuse(source, RecordError { index, ..error }),
        }
    }

    fn sources(&self) -> std::sync::MutexGuard<'_, Vec<(usize, String)>> {
        self.sources.lock().expect("no thread panics while it holds the list")
    }
}
