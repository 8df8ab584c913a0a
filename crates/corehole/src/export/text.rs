//! Users' text made safe for its reader, and aligned columns.

use std::borrow::Cow;
use std::fmt;

/// A CSV cell that a spreadsheet will not run as a formula: one that begins like a formula, and is no
/// number, gets an apostrophe in front.
pub fn spreadsheet_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.trim().parse::<f64>().is_err();
    if is_formula && cell.trim().len() > 1 { format!("'{cell}").into() } else { cell.into() }
}

/// One line of CSV, with quotes where they are needed.
pub fn csv_row(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any bytes");
    writer.into_inner().expect("memory takes any bytes")
}

/// Text without the control characters that a terminal would obey.
pub fn terminal_text(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The side of its column that a cell keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// For words.
    Left,
    /// For numbers.
    Right,
}

/// A table for reading. A column whose cells are all empty is left out.
#[derive(Clone, Debug)]
pub struct Columns {
    aligns: Vec<Align>,
    rows: Vec<Vec<String>>,
}

impl Columns {
    /// A table with these headings.
    pub fn new<'a>(headings: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let (headings, aligns) =
            headings.into_iter().map(|(text, align)| (terminal_text(text), align)).unzip();
        Self { aligns, rows: vec![headings] }
    }

    /// Adds a row. Missing cells are empty.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells = cells
            .into_iter()
            .map(|cell| terminal_text(&cell))
            .chain(std::iter::repeat(String::new()));
        self.rows.push(cells.take(self.aligns.len()).collect());
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = (0..self.aligns.len())
            .filter(|&column| self.rows[1..].iter().any(|row| !row[column].is_empty()));
        let width = |column: usize| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let columns: Vec<(usize, usize)> = used.map(|column| (column, width(column))).collect();
        for row in &self.rows {
            let cell = |&(column, width): &(usize, usize)| {
                let padding = " ".repeat(width - row[column].chars().count());
                match self.aligns[column] {
                    Align::Left => format!("  {}{padding}", row[column]),
                    Align::Right => format!("  {padding}{}", row[column]),
                }
            };
            writeln!(formatter, "{}", columns.iter().map(cell).collect::<String>().trim_end())?;
        }
        Ok(())
    }
}
