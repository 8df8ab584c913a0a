//! Columns of text: CSV and its relatives, and XDI, whose header lines are comments.

use super::{
    MAX_COLUMNS, MAX_ROWS, Measurement, ReadError, columns, excerpt,
    table::{Cell, TableBuilder, sample, too_many_cells},
};

const COMMENT_MARKS: [char; 4] = ['#', '%', '*', '!'];

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Mark(char),
    Blanks,
}

pub(super) fn read(text: &str) -> Result<Measurement, ReadError> {
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let rows = lines.clone().map(|(line, _)| line).filter(|line| comment(line).is_none());
    let count = rows.clone().count();
    if lines.clone().nth(2 * MAX_ROWS).is_some() {
        return Err(too_many_cells());
    }
    let sampled: Vec<&str> = sample(rows.clone(), count).collect();
    let separator = choose_separator(&sampled, rows);
    let sampled: Vec<Vec<&str>> = sampled.iter().map(|line| separator.split(line)).collect();
    let mut builder = TableBuilder::new(&sampled);
    let width = sampled.get(sampled.len() / 2).map_or(0, |row| filled(row));
    let mut declared_names = Vec::new();
    let mut last_numbers = 0;
    for (line, number) in lines {
        if let Some(comment) = comment(line) {
            declared_names.extend(xdi_column(comment));
            builder.push_heading(&split_heading(comment, separator, width));
            continue;
        }
        let mut cells = separator.split(line);
        let numbers = cells.iter().filter(|cell| Cell::parse(cell) != Cell::Text).count();
        if numbers == 0 {
            cells = split_heading(line, separator, width);
        }
        if builder.push(number, &cells)? {
            // Blanks do not show which cell is missing, so only the last columns may end early.
            if separator == Separator::Blanks && builder.rows() > 1 && numbers > last_numbers {
                let cause = format!("{numbers} numbers follow a row of {last_numbers}");
                return Err(ReadError::Line { line: number, cause });
            }
            last_numbers = numbers;
        }
    }
    let mut table = builder.finish()?;
    for (number, name) in declared_names {
        if let Some(slot) = table.names.get_mut(number.wrapping_sub(1)) {
            *slot = excerpt(name);
        }
    }
    columns::pair_with_energies(table)
}

impl Separator {
    /// The cells of a line, without quotes. It stops one past the limit, for the table to refuse.
    fn split(self, line: &str) -> Vec<&str> {
        let mut is_quoted = false;
        let cells = line.split(|character: char| {
            is_quoted ^= character == '"';
            !is_quoted
                && match self {
                    Separator::Mark(mark) => character == mark,
                    Separator::Blanks => character.is_whitespace(),
                }
        });
        let cells = cells.map(|cell| cell.trim().trim_end_matches([',', ';']));
        let cells = cells.filter(|cell| self != Separator::Blanks || !cell.is_empty());
        cells.map(|cell| cell.trim_matches('"').trim()).take(MAX_COLUMNS + 1).collect()
    }
}

/// The separator that finds two numbers in most rows and, among those, leaves fewest words.
fn choose_separator<'a>(sampled: &[&str], rows: impl Iterator<Item = &'a str>) -> Separator {
    let numbers =
        |cells: &[&str]| cells.iter().filter(|cell| Cell::parse(cell).is_number()).count();
    let faults = |separator: &Separator| {
        let (mut other_rows, mut torn_numbers) = (0, 0);
        for cells in sampled.iter().map(|line| separator.split(line)) {
            if numbers(&cells) < 2 {
                other_rows += 1;
                continue;
            }
            let words = cells.iter().filter(|cell| Cell::parse(cell) == Cell::Text);
            torn_numbers +=
                words.filter(|word| word.contains(|c: char| c.is_ascii_digit())).count();
        }
        (other_rows, torn_numbers)
    };
    let tab = Separator::Mark('\t');
    let candidates = [Separator::Mark(';'), tab, Separator::Mark(','), Separator::Blanks];
    let best = candidates.into_iter().min_by_key(faults).unwrap_or(Separator::Blanks);
    if best != tab {
        return best;
    }
    // Tabs that only align the columns vary in number, while the numbers in a row do not.
    let rows = rows.map(|line| tab.split(line)).filter(|cells| numbers(cells) >= 2);
    let mut shapes = rows.map(|cells| (numbers(&cells), filled(&cells)));
    let mut has_varying_cells = false;
    let (first_numbers, first_cells) = shapes.next().unwrap_or_default();
    let is_aligned = shapes.all(|(numbers, cells)| {
        has_varying_cells |= cells != first_cells;
        numbers == first_numbers
    });
    if is_aligned && has_varying_cells { Separator::Blanks } else { tab }
}

/// Headings are often spaced differently from the numbers, and hold spaces themselves.
fn split_heading(line: &str, separator: Separator, width: usize) -> Vec<&str> {
    let own = separator.split(line);
    if filled(&own) == width {
        return own;
    }
    let wide_gaps = line.split('\t').flat_map(|part| part.split("  ")).map(str::trim);
    let wide_gaps = wide_gaps.filter(|cell| !cell.is_empty()).take(MAX_COLUMNS).collect();
    let others = [wide_gaps, Separator::Mark(',').split(line), Separator::Blanks.split(line)];
    others.into_iter().find(|cells: &Vec<&str>| filled(cells) == width).unwrap_or(own)
}

/// The number of cells up to the last that is not empty.
fn filled(cells: &[&str]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn comment(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(COMMENT_MARKS).map(|rest| rest.trim_start_matches(COMMENT_MARKS))
}

/// The number and name in XDI's `Column.1: energy eV`.
fn xdi_column(comment: &str) -> Option<(usize, &str)> {
    let (key, name) = comment.split_once(':')?;
    let (family, number) = key.trim().split_once('.')?;
    family.eq_ignore_ascii_case("column").then_some((number.parse().ok()?, name))
}
