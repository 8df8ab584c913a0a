//! Predictions as a readable table, CSV, JSON Lines or a NumPy archive, written as they come.

mod csv;
mod json;
mod npz;
mod table;
mod text;

use std::io::{self, Write};
use std::path::Path;

use corehole_spectra::Window;

pub use text::{Align, Columns, csv_row, spreadsheet_text, terminal_text};

use crate::Prediction;

/// Above this a molecule's text is not held in memory, but made as it is written.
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
    text: Option<Vec<u8>>,
}

impl Encoder {
    /// Turns a prediction into its text, unless that would be very long.
    pub fn encode(&self, prediction: Prediction) -> Encoded {
        let sites: usize = prediction.edges.iter().map(|edge| edge.n_sites()).sum();
        let text = (self.format != Format::Npz && sites <= MOST_BUFFERED_SITES).then(|| {
            let mut text = Vec::new();
            self.write_text(&prediction, &mut text).expect("memory takes any bytes");
            text
        });
        Encoded { prediction, text }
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

    /// Adds a prediction that this writer's encoder has encoded.
    pub fn write(&mut self, Encoded { prediction, text }: &Encoded) -> io::Result<()> {
        match self.encoder.format {
            Format::Npz => self.arrays.add(prediction)?,
            Format::Csv if self.written == 0 => {
                csv::write_header(&prediction.edges[0], &mut self.out)?
            }
            Format::Table if self.written > 0 => writeln!(self.out)?,
            _ => {}
        }
        self.written += 1;
        match text {
            Some(text) => self.out.write_all(text),
            None => self.encoder.write_text(prediction, &mut self.out),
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
