//! Streaming readers for molecule files.

mod comment;
mod crystal;
mod format;
mod gaussian;
mod layout;
mod mol2;
mod molfile;
mod orca;
mod pdb;
mod rows;
mod sdf;
mod table;
mod text;
mod words;
mod workbook;
mod xyz;
mod zmatrix;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

pub use format::Format;

use crate::limits::MAX_GZIP_BYTES;
use crate::{Atoms, Content, Record, RecordError};
use table::Table;
use text::{Limited, Lines};

/// How much text is looked at to tell the format and the layout of a table.
const HEAD_BYTES: u64 = 64 << 10;

type Input = Box<dyn Read + Send>;

/// A file from which no record can be read. The message does not repeat the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be opened or unpacked.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There is nothing but white space.
    #[error("the file is empty")]
    Empty,
    /// Neither the extension nor the content is known.
    #[error(
        "the format is not recognised: expected XYZ, MOL, SDF, MOL2, PDB, a Gaussian or ORCA input, \
         or a list or table of SMILES"
    )]
    UnknownFormat,
    /// A table whose molecules cannot be found.
    #[error("{0}")]
    Table(String),
}

/// The records of a molecule file, one at a time, in memory that does not grow with their number.
///
/// A bad record is an `Err` item, and reading goes on after it. A file without records gives one.
pub struct Reader {
    format: Format,
    source: Source,
    next_index: usize,
    finished: bool,
}

enum Source {
    Text(Lines, Box<dyn Parser>),
    Table(Box<Table>),
}

/// A format that is read line by line.
trait Parser: Send {
    /// Reads the next record, or returns `None` at the end. After a fault it skips the record's rest.
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>>;
}

/// What is known of a record whether or not its molecule can be read.
#[derive(Default)]
struct Heading {
    line: usize,
    name: String,
    fields: Vec<(String, String)>,
}

struct Fault {
    line: usize,
    cause: String,
}

impl Reader {
    /// Opens a file, which may be gzipped.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref();
        Self::new(File::open(path)?, Format::from_path(path))
    }

    /// Reads any stream, which may be gzipped. Without a `format`, the content decides.
    pub fn new(
        input: impl Read + Send + 'static,
        format: Option<Format>,
    ) -> Result<Self, OpenError> {
        Self::from_boxed(Box::new(input), format)
    }

    /// The format being read.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The names of a table's columns, which are the keys of each record's fields. Empty otherwise.
    pub fn columns(&self) -> &[String] {
        match &self.source {
            Source::Table(table) => table.columns(),
            Source::Text(..) => &[],
        }
    }

    fn from_boxed(input: Input, format: Option<Format>) -> Result<Self, OpenError> {
        let (magic, mut input) = peek(input, 4);
        if magic.starts_with(b"\x1f\x8b") {
            input = Box::new(Limited::new(MultiGzDecoder::new(input), MAX_GZIP_BYTES, "file"));
        }
        let (format, source) = if magic == b"PK\x03\x04" {
            (Format::Table, Source::Table(Box::new(workbook::open(input)?)))
        } else {
            open_text(input, format)?
        };
        Ok(Self { format, source, next_index: 0, finished: false })
    }

    fn read(&mut self, heading: &mut Heading) -> Option<Result<Content, Fault>> {
        match &mut self.source {
            Source::Table(table) => Some(table.read(heading)?.map(Content::Smiles)),
            Source::Text(lines, parser) => {
                lines.start_record();
                let atoms = parser.read(lines, heading);
                // A record that was cut short may look whole.
                let atoms = lines.take_failure().map(Err).or(atoms)?;
                Some(atoms.map(Content::Atoms))
            }
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Record, RecordError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let (index, mut heading) = (self.next_index, Heading::default());
        let content = self.read(&mut heading).or_else(|| {
            self.finished = true;
            let cause = || format!("no molecule was found in this {} file", self.format);
            (index == 0).then(|| Err(Fault { line: 1, cause: cause() }))
        })?;
        self.next_index += 1;
        let Heading { line, name, fields } = heading;
        Some(match content {
            Ok(content) => Ok(Record { index, line, name, fields, content }),
            Err(Fault { line, cause }) => Err(RecordError { index, line, name, fields, cause }),
        })
    }
}

fn open_text(input: Input, format: Option<Format>) -> Result<(Format, Source), OpenError> {
    let (head, mut input) = peek(text::decode(input), HEAD_BYTES);
    let head = String::from_utf8_lossy(&head);
    if head.trim().is_empty() && head.len() < HEAD_BYTES as usize {
        io::copy(&mut input, &mut io::sink())?;
        return Err(OpenError::Empty);
    }
    let known = format.or_else(|| Format::from_content(&head));
    let format = known.unwrap_or(Format::Table);
    let parser: Box<dyn Parser> = match format {
        Format::Xyz => Box::new(xyz::Xyz),
        Format::Sdf => Box::new(sdf::Sdf::default()),
        Format::Mol2 => Box::new(mol2::Mol2),
        Format::Pdb => Box::new(pdb::Pdb::default()),
        Format::Gaussian => Box::new(gaussian::Gaussian),
        Format::Orca => Box::new(orca::Orca),
        Format::Table => {
            let table = Table::from_text(&head, input, known.is_some())?;
            return Ok((format, Source::Table(Box::new(table))));
        }
    };
    Ok((format, Source::Text(Lines::new(input), parser)))
}

/// The first bytes of a stream, and the whole stream. A failure is kept for when it is reached.
fn peek(mut input: Input, bytes: u64) -> (Vec<u8>, Input) {
    struct Failed(Option<io::Error>);

    impl Read for Failed {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.take().map_or(Ok(0), Err)
        }
    }

    let mut head = Vec::new();
    match input.by_ref().take(bytes).read_to_end(&mut head) {
        Ok(read) if read as u64 == bytes => {}
        // A terminal would wait for more if it were read again after its end.
        ended => input = Box::new(Failed(ended.err())),
    }
    (head.clone(), Box::new(Cursor::new(head).chain(input)))
}
