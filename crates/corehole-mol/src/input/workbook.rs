//! XLSX workbooks.

use std::io::{self, Cursor, Read};

use calamine::{Data, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::layout::{Layout, SAMPLE_ROWS};
use super::rows::Row;
use super::table::{NO_SMILES_COLUMN, Table};
use super::text::{Limited, too_large};
use super::{Input, OpenError};
use crate::limits::{MAX_FIELDS, MAX_WORKBOOK_BYTES};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// A line number with its filled cells and their columns. One far cell must not cost a full grid.
type SparseRow = (usize, Vec<(usize, String)>);

/// The first sheet that has SMILES.
pub(super) fn open(input: Input) -> Result<Table, OpenError> {
    let unreadable =
        |error: XlsxError| OpenError::Table(format!("not a readable XLSX workbook: {error}"));
    let mut bytes = Vec::new();
    Limited::new(input, MAX_WORKBOOK_BYTES as u64, "workbook").read_to_end(&mut bytes)?;
    check_unpacked_size(&bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    for name in workbook.sheet_names() {
        let rows = match sheet(&mut workbook, &name) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            rows => rows.map_err(unreadable)?,
        };
        let sample: Vec<Row> = rows.iter().take(SAMPLE_ROWS).cloned().map(dense).collect();
        if let Some(layout) = Layout::find(&sample) {
            return Table::new(Box::new(rows.into_iter().map(dense).map(Ok)), layout, false);
        }
    }
    Err(OpenError::Table(NO_SMILES_COLUMN.into()))
}

fn check_unpacked_size(bytes: &[u8]) -> io::Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut total = 0u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index)?.size());
    }
    let limit = MAX_WORKBOOK_BYTES as u64;
    if total > limit { Err(too_large("unpacked workbook", limit)) } else { Ok(()) }
}

fn sheet(workbook: &mut Workbook, name: &str) -> Result<Vec<SparseRow>, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut rows: Vec<SparseRow> = Vec::new();
    let mut text_bytes = 0;
    while let Some(cell) = cells.next_cell()? {
        let (line, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let text = match Data::from(cell.get_value().clone()) {
            Data::DateTime(date) => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02}")
            }
            value => value.to_string().trim().to_owned(),
        };
        // Cells share strings, so their text can outgrow the file.
        text_bytes += text.len();
        if text_bytes > MAX_WORKBOOK_BYTES {
            return Err(too_large("unpacked workbook", MAX_WORKBOOK_BYTES as u64).into());
        }
        match rows.last_mut() {
            _ if text.is_empty() || column >= MAX_FIELDS => {}
            Some((last, cells)) if *last == line => cells.push((column, text)),
            _ => rows.push((line, vec![(column, text)])),
        }
    }
    // A table need not start in column A.
    let margin =
        rows.iter().map(|(_, cells)| cells.iter().map(|cell| cell.0).min().unwrap_or(0)).min();
    for (column, _) in rows.iter_mut().flat_map(|(_, cells)| cells) {
        *column -= margin.unwrap_or(0);
    }
    Ok(rows)
}

fn dense((line, filled): SparseRow) -> Row {
    let mut cells = Vec::new();
    for (column, text) in filled {
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    Row { line, cells }
}
