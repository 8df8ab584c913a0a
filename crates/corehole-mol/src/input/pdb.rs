//! Protein Data Bank files, a record for each model.

use super::crystal::Parameters;
use super::text::Lines;
use super::words::{self, after, columns};
use super::{Fault, Heading, Parser};
use crate::{Atoms, Element};

/// The title and the cell hold for every model until they are given again.
#[derive(Default)]
pub(super) struct Pdb {
    name: String,
    cell: Option<Parameters>,
}

pub(super) fn is_at_start_of(head: &str) -> bool {
    head.starts_with("HEADER  ") || head.lines().any(|line| is_atom(line) && position(line).is_ok())
}

impl Parser for Pdb {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        let mut model = Model::default();
        let mut fault = None;
        let mut is_titled = false;
        while let Some(line) = lines.next_filled() {
            let is = |tag| after(line, tag).is_some();
            let started = heading.line > 0;
            let result = if is_atom(line) {
                let result = model.add(line);
                heading.line = if started { heading.line } else { lines.number() };
                result
            } else if started && (is("MODEL") || is("END") && !is("ENDROOT") && !is("ENDBRANCH")) {
                break;
            } else if is("CRYST1") {
                cell(line).map(|cell| self.cell = Some(cell))
            } else {
                if (is("TITLE") || is("COMPND")) && !std::mem::replace(&mut is_titled, true) {
                    self.name =
                        line.trim_start()[5..].trim_start_matches(['D', 'd']).trim().to_owned();
                }
                Ok(())
            };
            fault = fault.or(result.err().map(|cause| lines.fault(cause)));
        }
        heading.name.clone_from(&self.name);
        if let Some(cell) = self.cell {
            cell.apply_to(&mut model.atoms);
        }
        fault.map(Err).or((heading.line > 0).then_some(Ok(model.atoms)))
    }
}

#[derive(Default)]
struct Model {
    atoms: Atoms,
    /// The last residue with alternate locations, and the one of them that is kept.
    alternate: (String, String),
}

impl Model {
    fn add(&mut self, line: &str) -> Result<(), String> {
        let position = position(line)?;
        let (location, residue) = (columns(line, 16..17), columns(line, 21..27));
        if !location.is_empty() {
            if self.alternate.0 != residue {
                self.alternate = (residue.to_owned(), location.to_owned());
            }
            if self.alternate.1 != location {
                self.atoms.note = Some("only the first of the alternate locations is used");
                return Ok(());
            }
        }
        self.atoms.charge += match columns(line, 78..80).as_bytes() {
            &[digit @ b'0'..=b'9', sign] | &[sign, digit @ b'0'..=b'9'] => {
                i32::from(digit - b'0') * (i32::from(sign == b'+') - i32::from(sign == b'-'))
            }
            _ => 0,
        };
        self.atoms.push(element(line)?, position)
    }
}

fn is_atom(line: &str) -> bool {
    after(line, "HETATM").is_some()
        || after(line, "ATOM").is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

fn position(line: &str) -> Result<[f64; 3], String> {
    let fields = [30, 38, 46].map(|at| columns(line, at..at + 8));
    let position =
        words::position(fields).ok().filter(|_| fields.iter().all(|field| field.contains('.')));
    position.ok_or_else(|| "expected three coordinates in columns 31 to 54".into())
}

/// From columns 77 and 78, which some programs miss by one, or else from the atom's name.
fn element(line: &str) -> Result<Element, String> {
    let letters = |range| words::leading_letters(columns(line, range));
    let near = (columns(line, 74..75).is_empty()).then(|| letters(75..80));
    let (name, residue) = (columns(line, 12..16), columns(line, 17..21));
    let by_name = words::atom_name(name);
    // AutoDock's types `NA` and `OA`, a column to the right, are no metals.
    let shifted = near.and_then(words::symbol).filter(|&element| by_name == Ok(element));
    let ion = || Element::from_symbol(words::leading_letters(name)).filter(|_| name == residue);
    shifted.or_else(|| words::symbol(letters(76..78))).or_else(ion).map_or(by_name, Ok)
}

fn cell(line: &str) -> Result<Parameters, String> {
    let row: Vec<&str> = line.split_whitespace().skip(1).collect();
    let group = columns(line, 55..66).replace(' ', "");
    Parameters::read(&row, group.is_empty() || group.eq_ignore_ascii_case("P1"))
}
