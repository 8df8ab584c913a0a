//! The molecules of a call, from files and from Python's objects.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::Cursor;
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use corehole::Shard;
use corehole::mol::chem::Molecule;
use corehole::mol::{
    Atoms, Cell, Content, Element, Format, OpenError, Reader, Record, RecordError, Structure,
};
use pyo3::prelude::*;
use sha2::{Digest, Sha256};

use crate::convert::parse;
use crate::error::Result;

/// The key of an extra field, by which a record's errors come to name its file.
const FILE_FIELD: &str = "\0file";
/// Those of molecule files whose content decides their format.
const OTHER_EXTENSIONS: [&str; 5] = ["gz", "inp", "mol", "txt", "xlsx"];

pub type Item = Result<Record, RecordError>;
type Source = Box<dyn Iterator<Item = Item> + Send>;

/// The records of several sources in turn, with indices that run on.
#[derive(Default)]
pub struct Queue {
    sources: VecDeque<Source>,
    next_index: usize,
}

/// A [`Queue`] that Python fills. Whatever reads it uses it up.
#[pyclass(frozen, module = "corehole._native")]
pub struct Records(Mutex<Queue>);

/// The arguments of `RefusedError`: the message, the record's index and its name.
pub type Refused = (String, usize, String);

/// A [`Structure`] as its name, atomic numbers, positions and cell.
pub type PlainStructure = (String, Vec<i64>, Vec<[f64; 3]>, Option<([[f64; 3]; 3], [bool; 3])>);

#[pymethods]
impl Records {
    #[new]
    fn new(first_index: usize) -> Self {
        Self(Mutex::new(Queue { next_index: first_index, ..Queue::default() }))
    }

    fn add_smiles(&self, smiles: &str) {
        self.queue().push(once(Ok(Record::from_smiles(0, smiles))));
    }

    /// The file is opened when its turn comes. If that fails it counts as one refused record.
    fn add_file(&self, path: PathBuf) {
        self.queue().push(once(path).flat_map(|path| {
            let file = (FILE_FIELD.to_owned(), path.display().to_string());
            items(Reader::open(path)).map(move |mut item| {
                let (Ok(Record { fields, .. }) | Err(RecordError { fields, .. })) = &mut item;
                fields.push(file.clone());
                item
            })
        }));
    }

    fn add_molblock(&self, block: String) {
        let first = items(Reader::new(Cursor::new(block), Some(Format::Sdf))).next();
        self.queue().push(first.into_iter());
    }

    fn add_structure(&self, plain: PlainStructure, charge: i32, unpaired_electrons: u32) {
        let named = Record { name: plain.0.clone(), ..Record::from_smiles(0, "") };
        self.queue().push(once(match structure(plain) {
            Ok(structure) => {
                let mut atoms = Atoms::from(structure);
                (atoms.charge, atoms.unpaired_electrons) = (charge, unpaired_electrons);
                Ok(Record { content: Content::Atoms(atoms), ..named })
            }
            Err(cause) => Err(named.error(cause)),
        }));
    }

    fn add_unusable(&self, cause: &str) {
        self.queue().push(once(unusable(cause)));
    }

    fn extend(&self, other: &Self) {
        let sources = other.drain().sources;
        self.queue().sources.extend(sources);
    }

    /// Reads the next records, which keep their indices, and says how many there were.
    fn take(&self, py: Python<'_>, most: usize) -> (Self, usize) {
        py.detach(|| {
            let mut queue = self.queue();
            let taken = Self::new(queue.next_index);
            let items: Vec<Item> = queue.by_ref().take(most).collect();
            let count = items.len();
            taken.queue().push(items.into_iter());
            (taken, count)
        })
    }

    /// A digest of the molecules, by which a rerun knows its input again. It leaves them in place.
    fn fingerprint(&self, py: Python<'_>) -> String {
        py.detach(|| {
            let mut queue = self.queue();
            let (first_index, mut hash) = (queue.next_index, Sha256::new());
            let items: Vec<Item> = queue.by_ref().collect();
            for item in &items {
                if let Ok(record) = item {
                    digest(record, &mut hash);
                }
                hash.update(b"\n");
            }
            queue.next_index = first_index;
            queue.push(items.into_iter());
            hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
        })
    }
}

impl Records {
    pub fn drain(&self) -> Queue {
        std::mem::take(&mut self.queue())
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    /// How many records there are, unless a file has still to be read.
    pub fn known_length(&self) -> Option<usize> {
        self.sources.iter().map(|source| source.size_hint().1).sum()
    }

    fn push(&mut self, items: impl Iterator<Item = Item> + Send + 'static) {
        self.sources.push_back(Box::new(items));
    }
}

impl Iterator for Queue {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        loop {
            let Some(mut item) = self.sources.front_mut()?.next() else {
                self.sources.pop_front();
                continue;
            };
            let (Ok(Record { index, .. }) | Err(RecordError { index, .. })) = &mut item;
            *index = self.next_index;
            self.next_index += 1;
            return Some(item);
        }
    }
}

/// Whether a string names a file. A valid SMILES never does, even if a file has that name.
#[pyfunction]
pub fn is_path(text: &str) -> bool {
    let path = Path::new(text);
    let is_named = Format::from_path(path).is_some()
        || path
            .extension()
            .is_some_and(|found| OTHER_EXTENSIONS.iter().any(|&known| known == found));
    (is_named || path.exists()) && Molecule::from_smiles(text).is_err()
}

#[pyfunction]
pub fn shard_contains(shard: &str, index: usize) -> Result<bool> {
    Ok(parse::<Shard>(shard)?.contains(index))
}

pub fn refused(RecordError { index, line, name, fields, cause }: RecordError) -> Refused {
    let place = match fields.iter().find(|field| field.0 == FILE_FIELD) {
        Some((_, file)) if line == 0 => file.clone(),
        Some((_, file)) => format!("{file}, line {line}"),
        None => format!("record_index {index}"),
    };
    let title = if name.is_empty() { String::new() } else { format!(" ({name:.60})") };
    (corehole::export::terminal_text(&format!("{place}{title}: {cause}")), index, name)
}

/// A refusal of a record that the library read from this file by itself.
pub fn refused_in(path: &Path, mut error: RecordError) -> Refused {
    error.fields.push((FILE_FIELD.to_owned(), path.display().to_string()));
    refused(error)
}

pub fn structure((name, numbers, positions, cell): PlainStructure) -> Result<Structure, String> {
    let element = |&number: &i64| {
        let element = u8::try_from(number).ok().and_then(Element::from_number);
        element.ok_or_else(|| format!("no element has the atomic number {number}"))
    };
    let cell = cell.map(|(vectors_angstrom, periodic)| Cell::new(vectors_angstrom, periodic));
    Ok(Structure {
        name,
        elements: numbers.iter().map(element).collect::<Result<_, _>>()?,
        positions_angstrom: positions,
        cell: cell.transpose().map_err(|cause| cause.to_string())?,
    })
}

pub fn plain_structure(structure: &Structure) -> PlainStructure {
    (
        structure.name.clone(),
        structure.elements.iter().map(|element| element.number().into()).collect(),
        structure.positions_angstrom.clone(),
        structure.cell.as_ref().map(|cell| (cell.vectors_angstrom(), cell.periodic())),
    )
}

fn items(reader: Result<Reader, OpenError>) -> Source {
    match reader {
        Ok(reader) => Box::new(reader),
        Err(cause) => Box::new(once(unusable(cause))),
    }
}

fn unusable(cause: impl Display) -> Item {
    Err(RecordError { line: 0, ..Record::from_smiles(0, "").error(cause) })
}

fn digest(record: &Record, hash: &mut Sha256) {
    hash.update(&record.name);
    match &record.content {
        Content::Smiles(smiles) => hash.update(format!("\t{smiles}")),
        Content::Atoms(Atoms { structure, charge, .. }) => {
            hash.update(charge.to_le_bytes());
            structure.elements.iter().for_each(|element| hash.update([element.number()]));
            let cell = structure.cell.iter().flat_map(Cell::vectors_angstrom);
            let vectors = structure.positions_angstrom.iter().copied().chain(cell);
            vectors.flatten().for_each(|value| hash.update(value.to_le_bytes()));
        }
    }
}
