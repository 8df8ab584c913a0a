//! Lists and tables of SMILES, a record for each data row.

use std::io::Cursor;
use std::ops::Range;

use super::layout::{Layout, SAMPLE_ROWS, is_smiles, smiles_of};
use super::rows::{self, Row, Rows};
use super::{Fault, HEAD_BYTES, Heading, Input, OpenError};
use crate::limits::MAX_FIELDS;
use crate::record::excerpt;

pub(super) const NO_SMILES_COLUMN: &str = "no column holds SMILES; head the one that does 'smiles'";

pub(super) struct Table {
    rows: Rows,
    layout: Layout,
    /// Whether cells are separated by white space, so that the last may have been split.
    is_spaced: bool,
    /// Rows of empty cells, which are records only if a filled row follows, and that row.
    empty_lines: Range<usize>,
    waiting: Option<Result<Row, Fault>>,
}

impl Table {
    pub(super) fn new(rows: Rows, layout: Layout, is_spaced: bool) -> Result<Self, OpenError> {
        let layout = layout.unambiguous().map_err(OpenError::Table)?;
        if layout.columns.len() > MAX_FIELDS {
            return Err(OpenError::Table(format!(
                "the table has more than the limit of {MAX_FIELDS} columns"
            )));
        }
        Ok(Self { rows, layout, is_spaced, empty_lines: 0..0, waiting: None })
    }

    /// Takes the separator under which the start of the text, `head`, shows the most SMILES.
    pub(super) fn from_text(head: &str, input: Input, is_known: bool) -> Result<Self, OpenError> {
        let split = |input, delimiter| match delimiter {
            b' ' => rows::spaced(input),
            _ => rows::delimited(input, delimiter),
        };
        let is_cut = head.len() >= HEAD_BYTES as usize;
        let head = head.rsplit_once('\n').filter(|_| is_cut).map_or(head, |(whole, _)| whole);
        let candidates = b"|;\t, ".iter().filter_map(|&delimiter| {
            if !b", ".contains(&delimiter) && !head.contains(char::from(delimiter)) {
                return None;
            }
            let rows = split(Box::new(Cursor::new(format!("{head}\n"))), delimiter);
            let sample: Vec<Row> = rows.take(SAMPLE_ROWS).flatten().collect();
            let layout = Layout::find(&sample)?;
            // Prose and other formats have a stray `C` or `I` in them.
            let is_table = is_known
                || layout.header_line > 0
                    && layout.columns[layout.smiles].to_lowercase().contains("smi")
                || 2 * layout.valid_rows >= sample.len();
            is_table.then_some((delimiter, layout))
        });
        let best = candidates.max_by_key(|(delimiter, layout)| {
            (layout.valid_rows, *delimiter != b' ' && layout.columns.len() > 1)
        });
        let (delimiter, mut layout) = match best {
            Some(best) => best,
            None if !is_known => return Err(OpenError::UnknownFormat),
            None if head.contains([',', ';']) => {
                return Err(OpenError::Table(NO_SMILES_COLUMN.into()));
            }
            // A list in which no SMILES is valid: each gets its own message.
            None => (b' ', Layout::without_header(2, 0)),
        };
        if delimiter == b' ' && layout.header_line == 0 {
            layout.columns =
                Layout::without_header(layout.smiles.max(1) + 1, layout.smiles).columns;
        }
        Self::new(split(input, delimiter), layout, delimiter == b' ')
    }

    pub(super) fn columns(&self) -> &[String] {
        &self.layout.columns
    }

    pub(super) fn read(&mut self, heading: &mut Heading) -> Option<Result<String, Fault>> {
        Some(self.next_row()?.and_then(|row| {
            heading.line = row.line;
            self.record(row, heading).map_err(|cause| Fault { line: heading.line, cause })
        }))
    }

    fn next_row(&mut self) -> Option<Result<Row, Fault>> {
        while self.waiting.is_none() {
            match self.rows.next()? {
                Ok(row) if row.line <= self.layout.header_line || self.is_comment(&row) => {}
                Ok(row) if row.is_empty() => {
                    let before = self.empty_lines.len();
                    self.empty_lines = row.line - before..row.line + 1;
                }
                row => self.waiting = Some(row),
            }
        }
        let empty = self.empty_lines.next().map(|line| Ok(Row { line, cells: Vec::new() }));
        empty.or_else(|| self.waiting.take())
    }

    /// A `#` comment, or the header again where files were joined.
    fn is_comment(&self, row: &Row) -> bool {
        let Layout { columns, smiles, header_line, .. } = &self.layout;
        row.cell(0).starts_with('#') && !is_smiles(row.cell(*smiles))
            || *header_line > 0 && row.cell(*smiles) == columns[*smiles]
    }

    fn record(&self, mut row: Row, heading: &mut Heading) -> Result<String, String> {
        let Layout { columns, smiles, name, .. } = &self.layout;
        let mut extra = row.cells.split_off(columns.len().min(row.cells.len()));
        if self.is_spaced && smiles + 1 < columns.len() && !extra.is_empty() {
            row.cells[columns.len() - 1] += &format!(" {}", std::mem::take(&mut extra).join(" "));
        }
        let text = smiles_of(row.cell(*smiles)).to_owned();
        let name = name.map(|name| row.cell(name)).filter(|name| !name.is_empty());
        heading.name = name.unwrap_or(&text).to_owned();
        row.cells.resize(columns.len(), String::new());
        heading.fields = columns.iter().cloned().zip(row.cells).collect();
        // An unquoted separator before the SMILES would put another cell in its place.
        if *smiles > 0 && extra.iter().any(|cell| !cell.is_empty()) {
            return Err(format!(
                "the row has more cells than the table's {} columns",
                columns.len()
            ));
        }
        if text.is_empty() {
            return Err("the row has no SMILES".into());
        }
        if text.contains(char::is_whitespace) {
            return Err(format!("'{}' is no SMILES: it holds white space", excerpt(&text)));
        }
        Ok(text)
    }
}
