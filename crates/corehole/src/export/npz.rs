//! A NumPy archive. Each array's header needs its final length, so rows wait in scratch files.
//! Where the output is a file, the largest array comes first and goes straight to its place.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use corehole_nn::EdgePrediction;
use npyz::{DType, WriterBuilder};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use crate::Prediction;

const FORMAT_VERSION: i64 = 1;
/// NumPy pads every name to the longest, so one stray title must not set the width.
const LONGEST_TEXT: usize = 256;
const BUFFER_BYTES: usize = 1 << 18;
/// An archive has one of these, and it is most of the archive.
const LARGEST: [&str; 2] = ["tensor", "site_spectrum"];

/// What has to be computed for a prediction's rows.
#[derive(Debug)]
pub(super) struct Rows {
    name: String,
    formula: String,
    edges: Vec<EdgeRows>,
}

#[derive(Debug)]
struct EdgeRows {
    energies_ev: Vec<f32>,
    spectrum: Vec<f32>,
    polarised: Vec<f32>,
    /// For each site, or for none.
    site_polarised: Vec<Vec<f32>>,
}

impl Rows {
    pub fn new(prediction: &Prediction) -> Self {
        let mut rows = Self::of_totals(prediction);
        for (rows, edge) in rows.edges.iter_mut().zip(&prediction.edges) {
            let sites = (0..edge.n_sites()).map(|site| edge.site_polarised(site).concat());
            rows.site_polarised.extend(sites);
        }
        rows
    }

    /// Leaves each site's curves to be computed as they are written.
    pub fn of_totals(prediction: &Prediction) -> Self {
        let rows = |edge: &EdgePrediction| EdgeRows {
            energies_ev: edge.grid.energies_ev().into_iter().map(|energy| energy as f32).collect(),
            spectrum: edge.spectrum(),
            polarised: edge.polarised().concat(),
            site_polarised: Vec::new(),
        };
        let line = |text: &str| super::terminal_text(text).chars().take(LONGEST_TEXT).collect();
        Self {
            name: line(&prediction.structure.name),
            formula: line(&prediction.structure.formula()),
            edges: prediction.edges.iter().map(rows).collect(),
        }
    }
}

pub(super) struct Arrays {
    scratch_folder: PathBuf,
    /// The output's own file, until the largest array takes it. The two share their position.
    pub output: Option<File>,
    /// Where in the output that array's values then start.
    placed_at: Option<u64>,
    arrays: BTreeMap<&'static str, Array>,
    spectra: i64,
}

struct Array {
    kind: Kind,
    shape: Vec<u64>,
    rows: BufWriter<Box<dyn Store>>,
}

trait Store: Read + Write + Seek + Send + Sync {}

impl<T: Read + Write + Seek + Send + Sync> Store for T {}

#[derive(Clone, Copy)]
enum Kind {
    Number(&'static str),
    /// Waits as lines of UTF-8, with the most characters in any.
    Text(usize),
}

impl Arrays {
    pub fn new(scratch_folder: &Path) -> Self {
        Self {
            scratch_folder: scratch_folder.to_owned(),
            output: None,
            placed_at: None,
            arrays: BTreeMap::new(),
            spectra: 0,
        }
    }

    pub fn add(&mut self, prediction: &Prediction, rows: &Rows) -> io::Result<()> {
        let Rows { name, formula, edges } = rows;
        for (edge, rows) in prediction.edges.iter().zip(edges) {
            let (bins, directions) = (edge.grid.bins, edge.directions.len());
            if self.spectra == 0 {
                for direction in &edge.directions {
                    self.floats("directions", &[3], &direction.vector().map(|part| part as f32))?;
                }
            }
            self.integer("record_index", prediction.record_index as i64)?;
            self.text("name", name)?;
            self.text("formula", formula)?;
            self.text("edge", edge.edge.symbol())?;
            self.floats("energies_ev", &[bins], &rows.energies_ev)?;
            self.floats("spectrum", &[bins], &rows.spectrum)?;
            self.floats("polarised", &[directions, bins], &rows.polarised)?;
            for site in 0..edge.n_sites() {
                self.integer("spectrum_index", self.spectra)?;
                self.integer("atom_index", edge.atom_index(site) as i64)?;
                let polarised = match rows.site_polarised.get(site) {
                    Some(curves) => curves,
                    None => &edge.site_polarised(site).concat(),
                };
                self.floats("site_polarised", &[directions, bins], polarised)?;
                if let Some(sites) = edge.sites() {
                    self.floats("binding_energy_ev", &[], &[sites[site].binding_energy_ev as f32])?;
                    self.floats("tensor", &[6, bins], sites[site].tensor.values())?;
                } else {
                    self.floats("site_spectrum", &[bins], &edge.site_spectrum(site))?;
                }
                if let Some(errors) = edge.expected_errors() {
                    self.floats("expected_error", &[], &errors[site..=site])?;
                }
            }
            self.spectra += 1;
        }
        Ok(())
    }

    pub fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        self.integer("format_version", FORMAT_VERSION)?;
        let mut arrays: Vec<_> = self.arrays.into_iter().collect();
        arrays.sort_by_key(|(name, _)| !LARGEST.contains(name));
        let placed_bytes = 4 * arrays[0].1.shape.iter().product::<u64>();
        let placed = self.placed_at.map_or(0..0, |start| start..start + placed_bytes);
        let mut zip = ZipWriter::new_stream(Skipping { out, position: 0, placed });
        for (name, Array { kind, mut shape, rows }) in arrays {
            if name == "format_version" {
                shape.clear();
            }
            // In the output's own file the headers fill the gap before the values. Those are then
            // read for their checksum alone, which leaves the position at their end.
            let mut rows = rows.into_inner().map_err(io::IntoInnerError::into_error)?;
            rows.rewind()?;
            start_array(&mut zip, name, kind, &shape)?;
            zip.flush()?;
            let mut rows = BufReader::with_capacity(BUFFER_BYTES, rows);
            match kind {
                Kind::Number(_) => drop(io::copy(&mut rows, &mut zip)?),
                Kind::Text(width) => {
                    for line in rows.lines() {
                        let mut bytes: Vec<u8> =
                            line?.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
                        bytes.resize(4 * width, 0);
                        zip.write_all(&bytes)?;
                    }
                }
            }
        }
        zip.finish()?;
        Ok(())
    }

    /// Counts one more row of an array, which the caller then writes.
    fn row(
        &mut self,
        name: &'static str,
        kind: Kind,
        row_shape: &[usize],
    ) -> io::Result<&mut Array> {
        let array = match self.arrays.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let shape: Vec<_> =
                    [0].iter().chain(row_shape).map(|&length| length as u64).collect();
                let store: Box<dyn Store> = match self.output.take_if(|_| LARGEST.contains(&name)) {
                    Some(mut file) => {
                        self.placed_at =
                            Some(file.seek(SeekFrom::Start(header_bytes(name, kind, &shape)?))?);
                        Box::new(file)
                    }
                    None => {
                        Box::new(tempfile::spooled_tempfile_in(BUFFER_BYTES, &self.scratch_folder))
                    }
                };
                entry.insert(Array {
                    kind,
                    shape,
                    rows: BufWriter::with_capacity(BUFFER_BYTES, store),
                })
            }
        };
        array.shape[0] += 1;
        Ok(array)
    }

    fn floats(
        &mut self,
        name: &'static str,
        row_shape: &[usize],
        values: &[f32],
    ) -> io::Result<()> {
        let kind = Kind::Number(if cfg!(target_endian = "little") { "<f4" } else { ">f4" });
        self.row(name, kind, row_shape)?.rows.write_all(bytemuck::cast_slice(values))
    }

    fn integer(&mut self, name: &'static str, value: i64) -> io::Result<()> {
        self.row(name, Kind::Number("<i8"), &[])?.rows.write_all(&value.to_le_bytes())
    }

    fn text(&mut self, name: &'static str, text: &str) -> io::Result<()> {
        let array = self.row(name, Kind::Text(1), &[])?;
        if let Kind::Text(width) = &mut array.kind {
            *width = text.chars().count().max(*width);
        }
        writeln!(array.rows, "{text}")
    }
}

fn start_array(
    zip: &mut ZipWriter<StreamWriter<impl Write>>,
    name: &str,
    kind: Kind,
    shape: &[u64],
) -> io::Result<()> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    zip.start_file(format!("{name}.npy"), options)?;
    let descriptor = match kind {
        Kind::Number(descriptor) => descriptor.to_owned(),
        Kind::Text(width) => format!("<U{width}"),
    };
    let dtype = DType::Plain(descriptor.parse().map_err(io::Error::other)?);
    let header = npyz::WriteOptions::new_header_only().dtype(dtype).shape(shape);
    header.writer(zip).write_header_only().map(drop)
}

/// What precedes an array's values. NumPy's header is padded, so the number of rows changes nothing.
fn header_bytes(name: &str, kind: Kind, shape: &[u64]) -> io::Result<u64> {
    let mut zip = ZipWriter::new_stream(Vec::new());
    start_array(&mut zip, name, kind, shape)?;
    Ok(zip.get_ref().map_or(0, |stream| stream.get_ref().len() as u64))
}

/// Leaves out the bytes that are `placed` already.
struct Skipping<W> {
    out: W,
    position: u64,
    placed: Range<u64>,
}

impl<W: Write> Write for Skipping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_placed = self.placed.contains(&self.position);
        let length = if is_placed { bytes.len() } else { self.out.write(bytes)? };
        self.position += length as u64;
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_keep_their_length_as_rows_are_added() {
        for (name, row_shape) in LARGEST.into_iter().zip([&[6, 256][..], &[2]]) {
            let length = |rows| {
                header_bytes(name, Kind::Number("<f4"), &[&[rows], row_shape].concat()).unwrap()
            };
            assert!(length(0) > 128);
            assert_eq!(length(0), length(u64::MAX));
        }
    }
}
