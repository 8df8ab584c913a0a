//! Excel workbooks.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::{
    MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, Measurement, ReadError, columns, excerpt,
    table::{TableBuilder, sample, too_many_cells},
    too_large,
};

/// Reads the first sheet that holds a spectrum.
pub(super) fn read(bytes: &[u8]) -> Result<Measurement, ReadError> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut first_error = None;
    for name in workbook.sheet_names().iter().take(32) {
        match read_sheet(&mut workbook, name) {
            Ok(measurement) => return Ok(measurement),
            // A fault in a table must not send us on to some other spectrum.
            Err(error @ ReadError::Line { .. }) => return Err(in_sheet(name, &error)),
            Err(error) => first_error.get_or_insert(in_sheet(name, &error)),
        };
    }
    Err(first_error.unwrap_or_else(|| ReadError::Content("the workbook has no sheet".into())))
}

/// Cells are streamed: one far corner would make the sheet's full rectangle huge.
fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Measurement, ReadError> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let (mut lines, mut rows): (Vec<usize>, Vec<Vec<String>>) = Default::default();
    let mut stored = 0;
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let text = match cell.get_value() {
            DataRef::Float(number) => format!("{number:e}"),
            DataRef::Int(number) => number.to_string(),
            DataRef::String(text) => excerpt(text),
            DataRef::SharedString(text) => excerpt(text),
            _ => continue,
        };
        let (line, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        if lines.last() != Some(&line) {
            lines.push(line);
            rows.push(Vec::new());
        }
        let row = &mut rows[lines.len() - 1];
        stored += (column + 1).saturating_sub(row.len());
        if column >= MAX_COLUMNS || stored > MAX_CELLS {
            return Err(too_many_cells());
        }
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
    }
    let mut builder =
        TableBuilder::new(&sample(rows.iter(), rows.len()).cloned().collect::<Vec<_>>());
    for (line, row) in lines.into_iter().zip(&rows) {
        builder.push(line, &row.iter().map(String::as_str).collect::<Vec<_>>())?;
    }
    columns::pair_with_energies(builder.finish()?)
}

/// Unpacks into nothing, since the sizes that an archive declares may be false.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), ReadError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(io::Error::from)?;
    let mut left = MAX_FILE_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(io::Error::from)?;
        let size = io::copy(&mut entry.take(left + 1), &mut io::sink())?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

fn in_sheet(name: &str, error: &ReadError) -> ReadError {
    ReadError::Content(format!("sheet '{}': {error}", excerpt(name)))
}

fn unreadable(error: XlsxError) -> ReadError {
    ReadError::Content(format!("not a readable XLSX workbook: {error}"))
}
