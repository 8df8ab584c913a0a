//! ORCA input files, a record for each `* xyz`, `* int` or `* gzmt` block.

use super::text::Lines;
use super::words::{self, after, comma_words};
use super::zmatrix::Geometry;
use super::{Fault, Heading, Parser};
use crate::{Atoms, BOHR_ANGSTROM};

pub(super) struct Orca;

pub(super) fn starts_geometry(line: &str) -> bool {
    let is_kind =
        |rest| ["xyz", "int", "gzmt", "pdbfile"].iter().any(|kind| after(rest, kind).is_some());
    after(line, "*")
        .is_some_and(|rest| is_kind(rest) && rest.contains(|c: char| c.is_ascii_digit()))
        || after(line, "%coords").is_some()
}

impl Parser for Orca {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        let mut unit_angstrom = 1.0;
        let found = lines.find(|line| {
            if let Some(comment) = after(line, "#").filter(|_| heading.name.is_empty()) {
                comment.trim_matches(['#', ' ']).clone_into(&mut heading.name);
            }
            let keywords = after(without_comment(line), "!").unwrap_or("");
            if comma_words(keywords).any(|word| word.eq_ignore_ascii_case("bohrs")) {
                unit_angstrom = BOHR_ANGSTROM;
            }
            starts_geometry(line)
        });
        heading.line = lines.number();
        found.then(|| block(lines, unit_angstrom).map_err(|cause| lines.fault(cause)))
    }
}

fn block(lines: &mut Lines, unit_angstrom: f64) -> Result<Atoms, String> {
    let opening = after(without_comment(lines.current()), "*");
    let opening =
        opening.ok_or("%coords is not read; write the atoms as * xyz")?.to_ascii_lowercase();
    let row: Vec<&str> = comma_words(&opening).collect();
    let (kind, charge, multiplicity) = match row[..] {
        [kind, ..] if kind.ends_with("file") => {
            return Err("the atoms are in another file; give that file instead".into());
        }
        [kind, charge, multiplicity, ..] => (kind, charge.parse(), multiplicity.parse()),
        _ => return Err("expected the charge and multiplicity".into()),
    };
    let (Ok(charge), Ok(multiplicity)) = (charge, multiplicity) else {
        return Err("the charge and multiplicity must be whole numbers".into());
    };
    let mut geometry = Geometry::new(charge, multiplicity, unit_angstrom);
    loop {
        let line = without_comment(lines.next_filled().ok_or("the closing * is missing")?);
        let (atom, is_last) = line.strip_suffix('*').map_or((line, false), |atom| (atom, true));
        // `$` marks a frozen coordinate, and `:` a ghost atom.
        let row: Vec<&str> = comma_words(atom)
            .map(|word| word.trim_end_matches('$'))
            .filter(|word| !matches!(*word, "" | ":"))
            .collect();
        if let Some((&label, row)) = row.split_first() {
            let position = match (kind, row) {
                ("gzmt", _) => geometry.internal(row)?,
                ("int" | "internal", &[a, b, c, distance, angle, dihedral, ..]) => {
                    geometry.internal(&[a, distance, b, angle, c, dihedral])?
                }
                _ => geometry.cartesian(row)?,
            };
            let is = |dummy: &&str| words::leading_letters(label).eq_ignore_ascii_case(dummy);
            let is_ghost = atom.contains(':') || ["DA", "X", "Xx"].iter().any(is);
            geometry.add(label, (!is_ghost).then(|| words::label(label)).transpose()?, position)?;
        }
        if is_last {
            return Ok(geometry.atoms);
        }
    }
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or("").trim()
}
