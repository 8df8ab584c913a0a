//! A NumPy archive. Each array's header needs its final length, so rows wait in scratch files.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use npyz::{DType, WriterBuilder};
use tempfile::SpooledTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::Prediction;

const FORMAT_VERSION: i64 = 1;
/// NumPy pads every name to the longest, so one stray title must not set the width.
const LONGEST_TEXT: usize = 256;
const BUFFER_BYTES: usize = 1 << 18;

pub(super) struct Arrays {
    scratch_folder: PathBuf,
    arrays: BTreeMap<&'static str, Array>,
    spectra: i64,
}

struct Array {
    kind: Kind,
    shape: Vec<u64>,
    rows: BufWriter<SpooledTempFile>,
}

#[derive(Clone, Copy)]
enum Kind {
    Number(&'static str),
    /// Waits as lines of UTF-8, with the most characters in any.
    Text(usize),
}

impl Arrays {
    pub fn new(scratch_folder: &Path) -> Self {
        Self { scratch_folder: scratch_folder.to_owned(), arrays: BTreeMap::new(), spectra: 0 }
    }

    pub fn add(&mut self, prediction: &Prediction) -> io::Result<()> {
        let formula = prediction.structure.formula();
        for edge in &prediction.edges {
            let (bins, directions) = (edge.grid.bins, edge.directions.len());
            if self.spectra == 0 {
                for direction in &edge.directions {
                    self.floats("directions", &[3], &direction.vector().map(|part| part as f32))?;
                }
            }
            self.integer("record_index", prediction.record_index as i64)?;
            self.text("name", &prediction.structure.name)?;
            self.text("formula", &formula)?;
            self.text("edge", edge.edge.symbol())?;
            let energies_ev: Vec<f32> =
                edge.grid.energies_ev().into_iter().map(|energy| energy as f32).collect();
            self.floats("energies_ev", &[bins], &energies_ev)?;
            self.floats("spectrum", &[bins], &edge.spectrum())?;
            self.floats("polarised", &[directions, bins], &edge.polarised().concat())?;
            for site in 0..edge.n_sites() {
                self.integer("spectrum_index", self.spectra)?;
                self.integer("atom_index", edge.atom_index(site) as i64)?;
                self.floats(
                    "site_polarised",
                    &[directions, bins],
                    &edge.site_polarised(site).concat(),
                )?;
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
        let mut zip = ZipWriter::new_stream(out);
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        for (name, Array { kind, mut shape, rows }) in self.arrays {
            if name == "format_version" {
                shape.clear();
            }
            zip.start_file(format!("{name}.npy"), options)?;
            let descriptor = match kind {
                Kind::Number(descriptor) => descriptor.to_owned(),
                Kind::Text(width) => format!("<U{width}"),
            };
            let dtype = DType::Plain(descriptor.parse().map_err(io::Error::other)?);
            npyz::WriteOptions::new_header_only()
                .dtype(dtype)
                .shape(&shape)
                .writer(&mut zip)
                .write_header_only()?;
            let mut rows = rows.into_inner()?;
            rows.rewind()?;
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
    fn row(&mut self, name: &'static str, kind: Kind, row_shape: &[usize]) -> &mut Array {
        let array = self.arrays.entry(name).or_insert_with(|| Array {
            kind,
            shape: [0].iter().chain(row_shape).map(|&length| length as u64).collect(),
            rows: BufWriter::with_capacity(
                BUFFER_BYTES,
                tempfile::spooled_tempfile_in(BUFFER_BYTES, &self.scratch_folder),
            ),
        });
        array.shape[0] += 1;
        array
    }

    fn floats(
        &mut self,
        name: &'static str,
        row_shape: &[usize],
        values: &[f32],
    ) -> io::Result<()> {
        let kind = Kind::Number(if cfg!(target_endian = "little") { "<f4" } else { ">f4" });
        self.row(name, kind, row_shape).rows.write_all(bytemuck::cast_slice(values))
    }

    fn integer(&mut self, name: &'static str, value: i64) -> io::Result<()> {
        self.row(name, Kind::Number("<i8"), &[]).rows.write_all(&value.to_le_bytes())
    }

    fn text(&mut self, name: &'static str, text: &str) -> io::Result<()> {
        let text: String = super::terminal_text(text).chars().take(LONGEST_TEXT).collect();
        let array = self.row(name, Kind::Text(1), &[]);
        if let Kind::Text(width) = &mut array.kind {
            *width = text.chars().count().max(*width);
        }
        writeln!(array.rows, "{text}")
    }
}
