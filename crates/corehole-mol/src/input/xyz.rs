//! XYZ and extended XYZ.

use super::comment::{self, Columns};
use super::text::Lines;
use super::{Fault, Heading, Parser, words};
use crate::record::check_atom_count;
use crate::{Atoms, Element};

pub(super) struct Xyz;

/// Whether atoms begin in the first few lines, after a count or with nothing before them.
pub(super) fn is_at_start_of(head: &str) -> bool {
    let lines: Vec<&str> = head.lines().filter(|line| !line.trim().is_empty()).take(8).collect();
    let has_atoms = |line: &&str| is_atom(line) || line.contains("Properties=");
    let count = lines.iter().position(|line| atom_count(line).is_some());
    count.is_some_and(|count| lines[count + 1..].iter().take(2).any(has_atoms))
        || lines.iter().all(|line| is_atom(line) && line.contains('.'))
}

impl Parser for Xyz {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        if !lines.find(|line| atom_count(line).is_some() || is_atom(line)) {
            return None;
        }
        heading.line = lines.number();
        let frame = match atom_count(lines.current()) {
            Some(count) => frame(count, lines, heading),
            None => Err(lines.fault("the number of atoms must stand on a line above them")),
        };
        if frame.is_err() && lines.find(|line| atom_count(line).is_some()) {
            lines.put_back();
        }
        Some(frame)
    }
}

fn frame(count: usize, lines: &mut Lines, heading: &mut Heading) -> Result<Atoms, Fault> {
    check_atom_count(count).map_err(|cause| lines.fault(cause))?;
    let mut atoms = Atoms::default();
    atoms.structure.elements.reserve(count.min(1024));
    atoms.structure.positions_angstrom.reserve(count.min(1024));
    let comment = lines.next_line().unwrap_or("");
    let comment_is_atom = is_atom(comment);
    let columns =
        comment::read(comment, heading, &mut atoms).map_err(|cause| lines.fault(cause))?;
    for found in 0..count {
        let Some(line) = lines.next_filled().filter(|line| atom_count(line).is_none()) else {
            lines.put_back();
            let mut cause = format!("{count} atoms were announced, but {found} found");
            if comment_is_atom {
                heading.name.clear();
                cause += &format!("; line {} must be a comment, not an atom", heading.line + 1);
            }
            return Err(Fault { line: heading.line, cause });
        };
        atom(line, columns)
            .and_then(|(element, position)| atoms.push(element, position))
            .map_err(|cause| lines.fault(cause))?;
    }
    // Text may follow a frame, as in QM9's files, but more atoms mean that the count is wrong.
    if lines.find(|line| atom_count(line).is_some() || is_atom_in(line, columns)) {
        if atom_count(lines.current()).is_none() {
            return Err(lines.fault(format!("{count} atoms were announced, but more follow")));
        }
        lines.put_back();
    }
    Ok(atoms)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ';'
}

/// The number on a line that holds nothing else.
fn atom_count(line: &str) -> Option<usize> {
    let word = line.trim_matches(|c| is_separator(c) || c == ',');
    let is_count = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    is_count.then(|| word.parse().unwrap_or(usize::MAX))
}

fn is_atom(line: &str) -> bool {
    is_atom_in(line, Columns::PLAIN)
}

fn is_atom_in(line: &str, columns: Columns) -> bool {
    atom(line, columns).is_ok()
}

fn atom(line: &str, columns: Columns) -> Result<(Element, [f64; 3]), String> {
    columns.atom(line.split_ascii_whitespace()).or_else(|_| {
        // Commas separate only where nothing else does, since they may be decimal commas.
        let spaced = line.split(is_separator).map(|word| word.trim_matches(','));
        columns.atom(spaced.filter(|word| !word.is_empty())).or_else(|cause| {
            match line.split(',').count() {
                4.. if line.contains('.') => columns.atom(line.split(',').map(str::trim)),
                _ => Err(cause),
            }
        })
    })
}

impl Columns {
    fn atom<'a>(
        self,
        row: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(Element, [f64; 3]), String> {
        let label = row.clone().nth(self.element).ok_or("expected an element")?;
        Ok((words::label(label)?, words::position(row.skip(self.position))?))
    }
}
