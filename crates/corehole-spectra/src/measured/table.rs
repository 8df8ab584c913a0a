//! Finding the block of numbers, and its headings, among the rows of a text file or a sheet.

use super::{MAX_CELLS, MAX_COLUMNS, MAX_ROWS, ReadError, excerpt};

/// A run of numeric rows this short, above a row of words, belongs to the file's header.
const PREAMBLE_ROWS: usize = 5;
/// Headings are looked for in this many rows above the numbers.
const HEADING_ROWS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    Missing,
    Text,
}

/// Columns of equal length, in which NaN marks a missing number.
#[derive(Default)]
pub(super) struct Table {
    pub columns: Vec<Vec<f64>>,
    pub names: Vec<String>,
    /// The line of each row.
    pub lines: Vec<usize>,
}

/// Takes rows one at a time.
pub(super) struct TableBuilder {
    table: Table,
    /// Columns that hold words in most rows, such as notes and dates.
    is_text: Vec<bool>,
    /// The latest rows of words above the numbers.
    headings: Vec<Vec<String>>,
    /// The first row of words below them: a footer, unless more numbers follow.
    interruption: Option<Interruption>,
    /// The first lines with a decimal point and with a decimal comma.
    decimal_lines: [Option<usize>; 2],
    /// Whether a number such as 1,234 or 1.234 has been seen.
    may_group_thousands: bool,
    /// The fault of the row just above, if it was more like spoilt numbers than like headings.
    spoilt_first_row: Option<ReadError>,
}

struct Interruption {
    error: ReadError,
    has_numbers: bool,
    headings: Vec<Vec<String>>,
}

impl Cell {
    pub fn parse(text: &str) -> Cell {
        const MISSING: [&str; 10] =
            ["", "-", "--", "na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!"];
        let number = text.parse::<f64>().or_else(|error| {
            // Decimal commas, Fortran's exponents and typeset minus signs.
            let looks_numeric =
                text.len() < 40 && text.ends_with(|last: char| last.is_ascii_digit());
            if !looks_numeric {
                return Err(error);
            }
            text.replace(',', ".").replace(['D', 'd'], "e").replace('−', "-").parse()
        });
        match number {
            Ok(number) if number.is_finite() => Cell::Number(number),
            Ok(_) => Cell::Missing,
            Err(_) if MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) => Cell::Missing,
            Err(_) => Cell::Text,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Cell::Number(_))
    }
}

impl TableBuilder {
    /// `sample` holds rows from all over the file.
    pub fn new<S: AsRef<str>>(sample: &[Vec<S>]) -> TableBuilder {
        let mut text_lead: Vec<i32> = Vec::new();
        for row in sample {
            let cells: Vec<Cell> = row.iter().map(|cell| Cell::parse(cell.as_ref())).collect();
            if cells.iter().filter(|cell| cell.is_number()).count() >= 2 {
                text_lead.resize(text_lead.len().max(cells.len()), 0);
                for (lead, cell) in text_lead.iter_mut().zip(cells) {
                    *lead += i32::from(cell == Cell::Text) - i32::from(cell.is_number());
                }
            }
        }
        TableBuilder {
            table: Table::default(),
            is_text: text_lead.into_iter().map(|lead| lead >= 0).collect(),
            headings: Vec::new(),
            interruption: None,
            decimal_lines: [None; 2],
            may_group_thousands: false,
            spoilt_first_row: None,
        }
    }

    /// Adds a row, and says whether it was a row of the table.
    pub fn push(&mut self, line: usize, texts: &[&str]) -> Result<bool, ReadError> {
        let cells: Vec<Cell> = texts.iter().map(|text| Cell::parse(text)).collect();
        let is_numeric = |column: usize| self.is_text.get(column) == Some(&false);
        let numbers = cells.iter().filter(|cell| cell.is_number()).count();
        let word =
            (0..cells.len()).find(|&column| cells[column] == Cell::Text && is_numeric(column));
        if let Some(column) = word {
            self.push_words(line, texts, column, numbers > 0);
            return Ok(false);
        }
        if self.table.lines.is_empty() {
            // An empty corner marks headings that are numbers, such as angles.
            let corner = (0..cells.len()).find(|&column| is_numeric(column));
            let has_empty_corner = corner.is_some_and(|column| texts[column].is_empty());
            if has_empty_corner && self.headings.is_empty() {
                self.push_heading(texts);
            }
            if numbers < 2 || has_empty_corner {
                return Ok(false);
            }
            self.spoilt_first_row.take().map_or(Ok(()), Err)?;
        }
        if numbers == 0 {
            return Ok(false);
        }
        if let Some(Interruption { error, has_numbers, headings }) = self.interruption.take() {
            if has_numbers || self.table.lines.len() > PREAMBLE_ROWS {
                return Err(error);
            }
            (self.table, self.headings, self.decimal_lines) =
                (Table::default(), headings, [None; 2]);
        }
        self.check_decimal_marks(line, texts, &cells)?;
        self.table.push(line, &cells)?;
        Ok(true)
    }

    /// Offers a row as the columns' headings, if the numbers have not begun.
    pub fn push_heading(&mut self, texts: &[&str]) {
        let headings = match &mut self.interruption {
            Some(interruption) => &mut interruption.headings,
            None if self.table.lines.is_empty() => &mut self.headings,
            None => return,
        };
        self.spoilt_first_row = None;
        if texts.iter().any(|text| text.contains(char::is_alphanumeric)) {
            if headings.len() == HEADING_ROWS {
                headings.remove(0);
            }
            headings.push(texts.iter().map(|text| excerpt(text)).collect());
        }
    }

    /// The rows so far.
    pub fn rows(&self) -> usize {
        self.table.lines.len()
    }

    pub fn finish(mut self) -> Result<Table, ReadError> {
        if self.table.lines.is_empty() {
            let cause = "found no rows of numbers with an energy and an intensity";
            return Err(ReadError::Content(cause.into()));
        }
        let width = self.table.columns.len();
        let mut fitting = self.headings.iter().rev().filter(|row| {
            row.len() >= width
                && (row.len() <= self.is_text.len() || row[width..].concat().is_empty())
        });
        let mut names = fitting.next().cloned().unwrap_or_default();
        if names.iter().any(|name| is_unit(name))
            && let Some(above) = fitting.next()
        {
            let joined = above.iter().zip(&names).map(|(name, unit)| format!("{name} {unit}"));
            names = joined.map(|name| name.trim().to_owned()).collect();
        }
        names.resize(width, String::new());
        self.table.names = names;
        Ok(self.table)
    }

    fn push_words(&mut self, line: usize, texts: &[&str], column: usize, has_numbers: bool) {
        let error = || {
            let word = excerpt(texts[column]);
            ReadError::Line {
                line,
                cause: format!("'{word}' in column {} is not a number", column + 1),
            }
        };
        self.push_heading(texts);
        if self.table.lines.is_empty() {
            let is_decimal = |text: &&str| text.contains('.') && text.contains(char::is_numeric);
            let is_spoilt =
                has_numbers && is_decimal(&texts[column]) && texts.len() == self.is_text.len();
            self.spoilt_first_row = is_spoilt.then(error);
        } else if self.interruption.is_none() {
            self.interruption =
                Some(Interruption { error: error(), has_numbers, headings: Vec::new() });
            self.push_heading(texts);
        }
    }

    /// With both marks in use, 1,234 could be a thousand times what it seems.
    fn check_decimal_marks(
        &mut self,
        line: usize,
        texts: &[&str],
        cells: &[Cell],
    ) -> Result<(), ReadError> {
        for (text, _) in texts.iter().zip(cells).filter(|(_, cell)| cell.is_number()) {
            for (first_line, mark) in self.decimal_lines.iter_mut().zip(['.', ',']) {
                if let Some((whole, fraction)) = text.split_once(mark) {
                    first_line.get_or_insert(line);
                    self.may_group_thousands |=
                        matches!(whole.parse::<i32>().map(i32::unsigned_abs), Ok(1..1000))
                            && fraction.len() == 3
                            && fraction.parse::<u16>().is_ok();
                }
            }
        }
        let ([Some(point_line), Some(comma_line)], true) =
            (self.decimal_lines, self.may_group_thousands)
        else {
            return Ok(());
        };
        let cause = format!(
            "a number has a comma, but line {point_line} has a decimal point: save the file with one \
             decimal mark and no thousands separator"
        );
        Err(ReadError::Line { line: comma_line, cause })
    }
}

impl Table {
    pub fn push(&mut self, line: usize, cells: &[Cell]) -> Result<(), ReadError> {
        let filled = cells.iter().rposition(|cell| cell.is_number()).map_or(0, |last| last + 1);
        let (rows, width) = (self.lines.len(), self.columns.len().max(filled));
        if rows >= MAX_ROWS || width > MAX_COLUMNS || (rows + 1) * width > MAX_CELLS {
            return Err(too_many_cells());
        }
        self.columns.resize_with(width, || vec![f64::NAN; rows]);
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.push(match cells.get(index) {
                Some(&Cell::Number(number)) => number,
                _ => f64::NAN,
            });
        }
        self.lines.push(line);
        Ok(())
    }
}

pub(super) fn too_many_cells() -> ReadError {
    ReadError::Content(format!(
        "a spectrum file may have {MAX_ROWS} rows, {MAX_COLUMNS} columns and {MAX_CELLS} cells at most"
    ))
}

/// Up to 200 items from all over a list of the given length.
pub(super) fn sample<T>(items: impl Iterator<Item = T>, length: usize) -> impl Iterator<Item = T> {
    items.step_by(length.div_ceil(200).max(1))
}

fn is_unit(name: &str) -> bool {
    let bare = name.trim_matches(['(', ')', '[', ']']);
    bare.len() + 2 == name.len() || ["ev", "kev"].iter().any(|unit| unit.eq_ignore_ascii_case(bare))
}
