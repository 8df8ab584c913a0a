//! Predictions as a readable table, CSV, JSON Lines or a NumPy archive, written as they come.

mod csv;
mod digits;
mod json;
mod npz;
mod table;
mod text;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use corehole_nn::EdgePrediction;
use corehole_spectra::Window;

pub use text::{Align, Columns, csv_row, spreadsheet_text, terminal_text};

use crate::Prediction;

/// Above this a molecule is not encoded in memory, but as it is written.
const MOST_BUFFERED_SITES: usize = 2000;

/// A way to write predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// Binding energies and the main peaks, for reading.
    Table,
    /// One row for each site and energy.
    Csv,
    /// JSON Lines: one object for each molecule and edge.
    Json,
    /// NumPy arrays.
    Npz,
}

impl Format {
    /// The format that the path's extension names, in either letter case.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Some(Self::Table),
            "csv" => Some(Self::Csv),
            "json" | "jsonl" | "ndjson" => Some(Self::Json),
            "npz" => Some(Self::Npz),
            _ => None,
        }
    }
}

/// A format and its options. It does the part of writing that can run on any thread.
#[derive(Clone, Debug)]
pub struct Encoder {
    /// The format.
    pub format: Format,
    /// For a table: assign these ranges rather than the main peaks.
    pub windows: Vec<Window>,
}

/// A prediction that is ready for [`Writer::write`].
#[derive(Debug)]
pub struct Encoded {
    /// The prediction.
    pub prediction: Prediction,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Text(Vec<u8>),
    Rows(npz::Rows),
    /// Made as it is written.
    Deferred,
}

impl Encoder {
    /// Turns a prediction into its text or its arrays' rows, unless those would be very long or
    /// there is only one thread, which does better to write them while they are in its cache.
    pub fn encode(&self, prediction: Prediction) -> Encoded {
        let sites: usize = prediction.edges.iter().map(|edge| edge.n_sites()).sum();
        let body = if sites > MOST_BUFFERED_SITES || rayon::current_num_threads() == 1 {
            Body::Deferred
        } else if self.format == Format::Npz {
            Body::Rows(npz::Rows::new(&prediction))
        } else {
            let mut text = Vec::with_capacity(self.likely_bytes(&prediction));
            self.write_text(&prediction, &mut text).expect("memory takes any bytes");
            Body::Text(text)
        };
        Encoded { prediction, body }
    }

    /// A little more than the text usually takes, since growing it would copy it.
    fn likely_bytes(&self, prediction: &Prediction) -> usize {
        let bytes = |edge: &EdgePrediction| {
            let numbers = 15 * (6 + edge.directions.len());
            let per_energy = match self.format {
                Format::Csv => numbers + 80 + prediction.structure.name.len(),
                Format::Json => numbers,
                Format::Table | Format::Npz => 0,
            };
            (1 + edge.n_sites()) * edge.grid.bins * per_energy
        };
        prediction.edges.iter().map(bytes).sum()
    }

    fn write_text(&self, prediction: &Prediction, out: &mut impl Write) -> io::Result<()> {
        match self.format {
            Format::Table => table::write(prediction, &self.windows, out),
            Format::Csv => csv::write(prediction, out),
            Format::Json => json::write(prediction, out),
            Format::Npz => Ok(()),
        }
    }
}

/// Writes predictions of one model and request, in memory that does not grow with their number.
pub struct Writer<W: Write> {
    encoder: Encoder,
    out: W,
    arrays: npz::Arrays,
    written: usize,
}

impl<W: Write> Writer<W> {
    /// A NumPy archive's arrays wait in unnamed files in `scratch_folder`.
    pub fn new(encoder: Encoder, out: W, scratch_folder: &Path) -> Self {
        Self { encoder, out, arrays: npz::Arrays::new(scratch_folder), written: 0 }
    }

    /// Spares a NumPy archive's largest array the scratch file. `file` is a clone, open for reading
    /// too, of the empty file that `out` writes to, as [`AtomicFile::handle`](crate::AtomicFile::handle)
    /// gives it.
    #[must_use]
    pub fn backed_by(mut self, file: Option<File>) -> Self {
        self.arrays.output = file;
        self
    }

    /// Adds a prediction that this writer's encoder has encoded.
    pub fn write(&mut self, Encoded { prediction, body }: &Encoded) -> io::Result<()> {
        match self.encoder.format {
            Format::Csv if self.written == 0 => {
                csv::write_header(&prediction.edges[0], &mut self.out)?
            }
            Format::Table if self.written > 0 => writeln!(self.out)?,
            _ => {}
        }
        self.written += 1;
        match body {
            Body::Text(text) => self.out.write_all(text),
            Body::Rows(rows) => self.arrays.add(prediction, rows),
            Body::Deferred if self.encoder.format == Format::Npz => {
                self.arrays.add(prediction, &npz::Rows::of_totals(prediction))
            }
            Body::Deferred => self.encoder.write_text(prediction, &mut self.out),
        }
    }

    /// How many predictions were added.
    pub fn written(&self) -> usize {
        self.written
    }

    /// Ends the output and returns it.
    pub fn finish(mut self) -> io::Result<W> {
        if self.encoder.format == Format::Npz {
            self.arrays.write(&mut self.out)?;
        }
        self.out.flush()?;
        Ok(self.out)
    }
}
