//! The rows of a text table.

use super::text::{Limited, Lines, unreadable_from};
use super::{Fault, Input};
use crate::limits::MAX_LINE_BYTES;

/// Trimmed cells. A blank line is no row.
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) cells: Vec<String>,
}

pub(super) type Rows = Box<dyn Iterator<Item = Result<Row, Fault>> + Send>;

impl Row {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }
}

/// Rows split at white space, without the `|…|` extensions of CXSMILES.
pub(super) fn spaced(input: Input) -> Rows {
    let mut lines = Lines::new(input);
    Box::new(std::iter::from_fn(move || {
        lines.start_record();
        let Some(text) = lines.next_filled() else { return lines.take_failure().map(Err) };
        let words = text.split_whitespace().filter(|word| !word.starts_with('|'));
        let cells = words.map(str::to_owned).collect();
        Some(Ok(Row { line: lines.number(), cells }))
    }))
}

/// Rows of CSV with this delimiter.
pub(super) fn delimited(input: Input, delimiter: u8) -> Rows {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(Limited::new(input, MAX_LINE_BYTES as u64, "row"));
    let mut record = csv::StringRecord::new();
    let mut failed = false;
    Box::new(std::iter::from_fn(move || {
        while !failed {
            reader.get_mut().start_again();
            let start = reader.position().line() as usize;
            match reader.read_record(&mut record) {
                Ok(true) if record.len() == 1 && record[0].trim().is_empty() => {}
                Ok(true) => {
                    return Some(row(&record, reader.position().line() as usize, delimiter));
                }
                Ok(false) => break,
                Err(error) => {
                    failed = true;
                    return Some(Err(unreadable_from(start, error)));
                }
            }
        }
        None
    }))
}

fn row(record: &csv::StringRecord, next_line: usize, delimiter: u8) -> Result<Row, Fault> {
    let line = (next_line - record.as_slice().matches('\n').count()).max(2) - 1;
    // A cell may hold line breaks, but not lines that are as wide as rows.
    let is_row = |line: &str| line.split(char::from(delimiter)).count() >= record.len().max(2);
    if record.iter().any(|cell| cell.lines().skip(1).any(is_row)) {
        let cause = "a quote is left open, so the rows up to the next quote are lost".into();
        // At the end of the file, the last line break is inside the cell too.
        let line = line + usize::from(record.as_slice().ends_with('\n'));
        return Err(Fault { line, cause });
    }
    Ok(Row { line, cells: record.iter().map(|cell| cell.trim().to_owned()).collect() })
}
