//! Reading measured spectra: columns of text, CSV, XDI, EMSA/MSA and XLSX, each also gzipped.

mod columns;
mod msa;
mod table;
mod text;
mod xlsx;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use flate2::read::MultiGzDecoder;
use serde::Serialize;

use crate::{Curve, Error, Result};

/// The largest file, after decompression.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The most rows of a table.
pub const MAX_ROWS: usize = 1_000_000;
/// The most columns of a table.
pub const MAX_COLUMNS: usize = 1024;
/// The most cells of a table.
pub const MAX_CELLS: usize = 8_000_000;

/// The spectra of one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    columns: Vec<Column>,
    /// What the file says it holds. A file that does not say is taken for absorption.
    pub technique: Technique,
}

/// One intensity column, against its energies.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// Its position among all of the file's columns, from 1. Derived columns follow the file's own.
    pub number: usize,
    /// Its heading, which may be empty.
    pub name: String,
    /// Its points.
    pub curve: Curve,
    /// How many rows between its first and last point were left out for want of a number.
    pub gaps: usize,
}

/// How a spectrum was measured, which decides its background and what it is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Technique {
    /// NEXAFS, or anything else that is proportional to it.
    Absorption,
    /// EELS, which sits on a power law.
    EnergyLoss,
    /// XPS, against binding energy.
    Photoemission,
}

/// Why a file holds no spectrum. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file could not be read or unpacked.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// One line, or one row of a sheet, is at fault.
    #[error("line {line}: {cause}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The file as a whole is at fault.
    #[error("{0}")]
    Content(String),
}

impl Measurement {
    /// Reads a file. Its content decides the format, whatever its name.
    pub fn open(path: &Path) -> Result<Measurement, ReadError> {
        Measurement::read(File::open(path)?)
    }

    /// Reads a file's bytes.
    pub fn read(reader: impl Read) -> Result<Measurement, ReadError> {
        let mut bytes = read_limited(reader)?;
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = read_limited(MultiGzDecoder::new(&bytes[..]))?;
        }
        if bytes.starts_with(b"PK\x03\x04") {
            return xlsx::read(&bytes);
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        if msa::is_msa(&text) { msa::read(&text) } else { text::read(&text) }
    }

    /// Every intensity column, in the file's order. There is at least one.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with this heading, in any letter case, or with this number.
    pub fn column(&self, name_or_number: &str) -> Result<&Column> {
        let wanted = name_or_number.trim();
        let numbered = self.columns.iter().find(|column| wanted.parse() == Ok(column.number));
        let named = || self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(wanted));
        numbered.or_else(named).ok_or_else(|| {
            let known: Vec<String> = self.columns.iter().take(20).map(Column::label).collect();
            Error::Invalid(format!("no intensity column '{wanted}': there is {}", known.join(", ")))
        })
    }

    /// The column that is most likely the spectrum.
    ///
    /// By their headings, normalised absorption goes before absorption, that before the magic angle
    /// of an angle series, and raw counts and monitors come last. Among equals the first wins.
    pub fn main_column(&self) -> &Column {
        let best = self.columns.iter().min_by_key(|column| columns::preference(&column.name));
        best.expect("a measurement has a column")
    }
}

impl Column {
    /// Such as `column 3 (norm)`.
    pub fn label(&self) -> String {
        match self.name.as_str() {
            "" => format!("column {}", self.number),
            name => format!("column {} ({name})", self.number),
        }
    }
}

/// The start of a file's text, fit for a message or a heading.
fn excerpt(text: &str) -> String {
    text.trim().chars().filter(|character| !character.is_control()).take(80).collect()
}

fn read_limited(reader: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> ReadError {
    ReadError::Content(format!(
        "a spectrum file may unpack to {} MiB at most",
        MAX_FILE_BYTES >> 20
    ))
}
