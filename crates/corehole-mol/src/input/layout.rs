//! Finding a table's header and its SMILES among its first rows.

use super::rows::Row;
use crate::chem::Molecule;
use crate::limits::MAX_FIELDS;
use crate::record::excerpt;

/// How many rows are looked at.
pub(super) const SAMPLE_ROWS: usize = 40;

/// Where a table keeps what.
pub(super) struct Layout {
    /// The line of the header, or 0 if there is none. Everything up to it is skipped.
    pub(super) header_line: usize,
    pub(super) columns: Vec<String>,
    pub(super) smiles: usize,
    pub(super) name: Option<usize>,
    /// How many sampled rows hold a valid SMILES in that column.
    pub(super) valid_rows: usize,
    /// Another column that could as well be meant.
    rival: Option<usize>,
}

impl Layout {
    /// By a header that says SMILES, or else by the column in which most cells are SMILES.
    pub(super) fn find(rows: &[Row]) -> Option<Self> {
        Self::by_header(rows).or_else(|| Self::by_content(rows))
    }

    /// Refuses to choose between two columns of molecules.
    pub(super) fn unambiguous(self) -> Result<Self, String> {
        let Some(rival) = self.rival else { return Ok(self) };
        let [first, second] = [self.smiles, rival].map(|column| excerpt(&self.columns[column]));
        Err(format!("both '{first}' and '{second}' hold SMILES; head the column to use 'smiles'"))
    }

    fn by_header(rows: &[Row]) -> Option<Self> {
        let layouts = rows.iter().enumerate().filter_map(|(place, header)| {
            let ranks: Vec<_> = header.cells.iter().map(|cell| smiles_rank(cell)).collect();
            let best = ranks.iter().flatten().min().copied()?;
            let mut columns = (0..ranks.len()).filter(|&column| ranks[column] == Some(best));
            let smiles = columns.next()?;
            let valid_rows = valid_rows(&rows[place + 1..], smiles);
            let rival = columns.next().filter(|_| best == MENTIONS_SMILES);
            // A title or a molecule's name may mention SMILES too.
            let is_data = || header.cells.iter().any(|cell| cell.len() > 2 && is_smiles(cell));
            let is_header = best < MENTIONS_SMILES || valid_rows > 0 && !is_data();
            is_header.then(|| Self { valid_rows, rival, ..Self::with_header(header, smiles) })
        });
        layouts.max_by_key(|layout| layout.valid_rows)
    }

    fn by_content(rows: &[Row]) -> Option<Self> {
        let width = rows.iter().map(|row| row.cells.len()).max()?.min(MAX_FIELDS);
        let counts: Vec<usize> = (0..width).map(|column| valid_rows(rows, column)).collect();
        let valid_rows = counts.iter().copied().max().filter(|&most| most > 0)?;
        let mut best = (0..width).filter(|&column| counts[column] == valid_rows);
        let smiles = best.next()?;
        // SMILES come first in a list, whose names may be formulae such as CO.
        let rival = best.next().filter(|_| smiles > 0);
        let first = rows.iter().position(|row| is_smiles(row.cell(smiles)))?;
        let header = rows[..first].iter().rfind(|row| is_heading(row.cell(smiles)));
        let layout = match header {
            Some(header) if header.cells.len() >= rows[first].cells.len() => {
                Self::with_header(header, smiles)
            }
            _ => Self::without_header(width, smiles),
        };
        Some(Self {
            valid_rows,
            rival: rival.filter(|&rival| rival < layout.columns.len()),
            ..layout
        })
    }

    fn with_header(header: &Row, smiles: usize) -> Self {
        let width =
            header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let columns: Vec<String> = header.cells[..width].to_vec();
        let names = columns.iter().enumerate().filter(|&(column, _)| column != smiles);
        let name = names.filter_map(|(column, cell)| Some((name_rank(cell)?, column))).min();
        let name = name.map(|(_, column)| column);
        Self { header_line: header.line, columns, smiles, name, valid_rows: 0, rival: None }
    }

    pub(super) fn without_header(width: usize, smiles: usize) -> Self {
        let name = usize::from(smiles == 0);
        let heading = |column| match column {
            _ if column == smiles => "smiles".to_owned(),
            _ if column == name => "name".to_owned(),
            _ => format!("column_{}", column + 1),
        };
        let columns = (0..width).map(heading).collect();
        Self { header_line: 0, columns, smiles, name: Some(name), valid_rows: 0, rival: None }
    }
}

/// The SMILES of a cell, without the `|…|` extensions of CXSMILES.
pub(super) fn smiles_of(cell: &str) -> &str {
    cell.split(" |").next().unwrap_or("")
}

pub(super) fn is_smiles(cell: &str) -> bool {
    let smiles = smiles_of(cell);
    !smiles.contains(char::is_whitespace) && Molecule::from_smiles(smiles).is_ok()
}

fn valid_rows(rows: &[Row], column: usize) -> usize {
    rows.iter().filter(|row| is_smiles(row.cell(column))).count()
}

/// Whether a cell that is no SMILES is a word, rather than a SMILES with a mistake in it.
fn is_heading(cell: &str) -> bool {
    let foreign = cell.bytes().filter(|byte| b"adeghijkmtuvwyADEGJKMTUVWY".contains(byte)).count();
    foreign > 0
        && cell.len() > 2
        && cell.bytes().all(|byte| byte.is_ascii_alphabetic() || b" _".contains(&byte))
}

/// The letters of a heading, in lower case.
fn key(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

const MENTIONS_SMILES: usize = 9;

/// Lower is better. Isomeric SMILES come before canonical ones, which may lack stereochemistry.
fn smiles_rank(heading: &str) -> Option<usize> {
    let key = key(heading);
    let known = ["smiles", "smile", "smi", "isomericsmiles", "isosmiles", "canonicalsmiles"];
    let rank = known.iter().position(|known| *known == key);
    rank.or(key.contains("smiles").then_some(MENTIONS_SMILES))
}

fn name_rank(heading: &str) -> Option<usize> {
    let key = key(heading);
    let is_id = heading.to_ascii_lowercase().split([' ', '_', '-']).any(|word| word == "id");
    let tests = [
        key == "name",
        key.contains("name") || key == "title" || key == "iupac",
        matches!(key.as_str(), "compound" | "molecule"),
        is_id || matches!(key.as_str(), "cid" | "identifier" | "code" | "label"),
    ];
    tests.iter().position(|&passes| passes)
}
