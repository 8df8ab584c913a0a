//! The user's own columns, kept from reading and printed again beside a command's answers.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use corehole_mol::{Format as InputFormat, Reader, Record, RecordError};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serializer;
use serde_json::Value;

use super::input::{reader, source_name};
use super::output::{Output, choose_format};
use crate::export::{self, Align, Columns, spreadsheet_text};

/// An SDF gets a column for each field name up to this many, as every row has a cell in each.
const MAX_FIELD_COLUMNS: usize = 4096;

/// Opens the one file that a command reads, or fails with its name.
pub(super) fn open(path: &Path) -> anyhow::Result<Reader> {
    reader(path).with_context(|| source_name(path))
}

#[derive(clap::Args)]
pub(super) struct Destination {
    /// [default: from the extension of -o, else csv]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Csv,
    Tsv,
    Json,
    Table,
}

impl Destination {
    /// Call this before the work, so that a wrong name or folder costs none.
    pub fn open(&self) -> anyhow::Result<RowWriter> {
        let from_path = |path: &Path| match export::Format::from_path(path) {
            Some(export::Format::Csv) => Some(Format::Csv),
            Some(export::Format::Json) => Some(Format::Json),
            Some(export::Format::Table) => Some(Format::Table),
            _ => path.extension()?.eq_ignore_ascii_case("tsv").then_some(Format::Tsv),
        };
        let format = choose_format(self.format, self.output.as_deref(), from_path, Format::Csv)?;
        Ok(RowWriter { format, output: Output::create(self.output.as_deref())? })
    }
}

/// Every record's cells, packed, by the record's index. Without any, rows have no columns.
#[derive(Default)]
pub(super) struct Rows {
    columns: Vec<String>,
    /// For files that are no table: the column of each field name.
    field_columns: Option<HashMap<String, usize>>,
    text: String,
    /// Each filled cell's column, and its length in `text`.
    cells: Vec<[u32; 2]>,
    /// Where each row starts in `cells` and in `text`, and where the next one would.
    starts: Vec<[usize; 2]>,
}

/// What a command has to say of one record.
pub(super) struct Answer<'a> {
    pub record_index: usize,
    /// Printed if the input has no SMILES of its own, so that the output can be read back.
    pub smiles: Option<&'a str>,
    pub values: [Value; 2],
}

impl Rows {
    /// Passes the records on, keeping their cells and counting them on a terminal.
    pub fn keep(
        &mut self,
        reader: Reader,
    ) -> impl Iterator<Item = Result<Record, RecordError>> + Send {
        let is_table = reader.format() == InputFormat::Table;
        self.columns = if is_table { reader.columns().to_vec() } else { vec!["name".into()] };
        self.field_columns = (!is_table).then(HashMap::new);
        self.starts = vec![[0, 0]];
        let style = ProgressStyle::with_template("{human_pos} records read")
            .expect("the template is valid");
        let progress =
            ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        progress.wrap_iter(reader).map(|record| {
            let kept = record.and_then(|record| self.push(&record).map(|()| record));
            self.starts.push([self.cells.len(), self.text.len()]);
            kept
        })
    }

    fn push(&mut self, record: &Record) -> Result<(), RecordError> {
        let Self { columns, field_columns, text, cells, .. } = self;
        let mut keep = |column: usize, cell: &str| {
            cells.push([column as u32, cell.len() as u32]);
            text.push_str(cell);
        };
        let Some(field_columns) = field_columns else {
            record.fields.iter().enumerate().for_each(|(column, (_, cell))| keep(column, cell));
            return Ok(());
        };
        keep(0, &record.name);
        for (key, cell) in
            record.fields.iter().filter(|(key, cell)| !(key == "name" && *cell == record.name))
        {
            if !field_columns.contains_key(key) {
                if field_columns.len() == MAX_FIELD_COLUMNS {
                    return Err(record.error(format!(
                        "the file has more than the limit of {MAX_FIELD_COLUMNS} field names"
                    )));
                }
                field_columns.insert(key.clone(), columns.len());
                columns.push(if key == "name" { "input_name".into() } else { key.clone() });
            }
            keep(field_columns[key], cell);
        }
        Ok(())
    }

    fn row(&self, record_index: usize) -> Vec<&str> {
        let mut row = vec![""; self.columns.len()];
        if let Some(&[[first, mut at], [last, _]]) = self.starts.get(record_index..record_index + 2)
        {
            for &[column, length] in &self.cells[first..last] {
                row[column as usize] = &self.text[at..][..length as usize];
                at += length as usize;
            }
        }
        row
    }

    /// The user's columns and then the `added` ones. A column of the user's whose name is taken, as
    /// when a command reads its own output, gets `input_` in front.
    fn header(&self, added: &[&str]) -> Vec<String> {
        let taken: HashSet<String> =
            self.columns.iter().map(|column| column.to_lowercase()).collect();
        let rename = |column: &String| {
            let mut name = column.clone();
            if added.contains(&&*name.to_lowercase()) {
                while taken.contains(&name.to_lowercase()) {
                    name.insert_str(0, "input_");
                }
            }
            name
        };
        self.columns.iter().map(rename).chain(added.iter().map(|&name| name.to_owned())).collect()
    }
}

pub(super) struct RowWriter {
    format: Format,
    output: Output,
}

impl RowWriter {
    /// Prints each answer's row with its values, which have these `names`, and commits the output.
    pub fn write<'a>(
        mut self,
        rows: &'a Rows,
        names: [&str; 2],
        answers: impl Iterator<Item = Answer<'a>>,
    ) -> anyhow::Result<()> {
        let has_smiles = rows.columns.iter().any(|column| column.eq_ignore_ascii_case("smiles"));
        let adds_smiles = rows.field_columns.is_some() && !has_smiles;
        let header = rows
            .header(&adds_smiles.then_some("smiles").into_iter().chain(names).collect::<Vec<_>>());
        let lines = answers.map(|answer| {
            let mut cells = rows.row(answer.record_index);
            cells.extend(adds_smiles.then(|| answer.smiles.unwrap_or_default()));
            (cells, answer.values)
        });
        let plain =
            |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
        match self.format {
            Format::Csv | Format::Tsv => {
                let delimiter = if self.format == Format::Csv { b',' } else { b'\t' };
                let mut writer =
                    csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
                writer
                    .write_record(header.iter().map(|name| spreadsheet_text(name).into_owned()))?;
                for (cells, values) in lines {
                    cells
                        .iter()
                        .try_for_each(|cell| writer.write_field(&*spreadsheet_text(cell)))?;
                    writer.write_record(values.map(plain))?;
                }
                self.output.write_all(&writer.into_inner()?)?;
            }
            Format::Json => {
                for (cells, values) in lines {
                    let entries =
                        header.iter().zip(cells.into_iter().map(Value::from).chain(values));
                    serde_json::Serializer::new(&mut self.output)
                        .collect_map(entries)
                        .map_err(io::Error::from)?;
                    self.output.write_all(b"\n")?;
                }
            }
            Format::Table => {
                let mut table = Columns::new(header.iter().map(|name| (&**name, Align::Left)));
                lines.for_each(|(cells, values)| {
                    table.push(cells.into_iter().map(String::from).chain(values.map(plain)))
                });
                write!(self.output, "{table}")?;
            }
        }
        self.output.commit()
    }
}
