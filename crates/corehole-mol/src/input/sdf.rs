//! SDF files: connection tables, each with a header above it and data fields below.

use super::text::Lines;
use super::{Fault, Heading, Parser, molfile};
use crate::Atoms;
use crate::limits::MAX_FIELDS;

#[derive(Default)]
pub(super) struct Sdf {
    /// The lines since the last record. Editors add and drop blank ones, so they are not counted.
    header: Vec<String>,
    header_line: usize,
}

impl Parser for Sdf {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        let has_table = loop {
            let Some(line) = lines.next_line() else { break false };
            if molfile::is_counts(line, self.header.len()) {
                break true;
            }
            if !is_record_end(line) {
                self.keep(lines);
            } else if self.header.iter().any(|line| !line.is_empty()) {
                break false;
            } else {
                self.header.clear();
            }
        };
        let header = std::mem::take(&mut self.header);
        let mut filled = header.iter().filter(|line| !line.is_empty());
        let dimensions = filled.clone().find_map(|line| dimensions(line));
        heading.line = if header.is_empty() { lines.number() } else { self.header_line };
        if !has_table {
            heading.name = filled.next()?.trim().to_owned();
            let cause = "the record has no counts line, which ends in V2000 or V3000".into();
            return Some(Err(Fault { line: heading.line, cause }));
        }
        heading.name = title(&header).to_owned();
        let atoms = molfile::read(lines, dimensions).map_err(|cause| lines.fault(cause));
        self.read_fields(lines, heading);
        if heading.name.is_empty() {
            let name = crate::record::field(&heading.fields, "name");
            name.unwrap_or("").clone_into(&mut heading.name);
        }
        Some(atoms)
    }
}

impl Sdf {
    fn keep(&mut self, lines: &Lines) {
        const MOST_LINES: usize = 8;
        if self.header.is_empty() {
            self.header_line = lines.number();
        }
        if self.header.len() == MOST_LINES {
            self.header.remove(0);
        }
        self.header.push(lines.current().to_owned());
    }

    /// Reads on to `$$$$`, or to the next table where MOL files were joined without one.
    fn read_fields(&mut self, lines: &mut Lines, heading: &mut Heading) {
        let mut in_value = false;
        while let Some(line) = lines.next_line().filter(|line| !is_record_end(line)) {
            if molfile::is_counts(line, 0) {
                return lines.put_back();
            }
            let starts_field = line.starts_with('>') && (!in_value || line.contains('<'));
            if starts_field && heading.fields.len() < MAX_FIELDS {
                let key = line.split_once('<').and_then(|(_, rest)| rest.rsplit_once('>'));
                heading.fields.push((key.map_or(&line[1..], |key| key.0).trim().into(), "".into()));
                in_value = true;
            } else if let Some((_, value)) = heading.fields.last_mut().filter(|_| in_value) {
                in_value = !line.is_empty();
                value.extend((in_value && !value.is_empty()).then_some('\n'));
                value.push_str(line);
            } else {
                self.keep(lines);
            }
        }
        self.header.clear();
    }
}

pub(super) fn is_record_end(line: &str) -> bool {
    line.trim_start().starts_with("$$$$")
}

/// The line above the one that names the program, which is normally the third from the end.
fn title(header: &[String]) -> &str {
    let program = header.iter().skip(1).rposition(|line| dimensions(line).is_some());
    let above = program.map_or(header.len().saturating_sub(2), |index| index + 1);
    header[..above].iter().map(|line| line.trim()).rfind(|line| !line.is_empty()).unwrap_or("")
}

/// The `2D` or `3D` that follows the program's name and the date.
fn dimensions(line: &str) -> Option<u8> {
    let code = |text: &str| match text {
        "2D" | "2d" => Some(2),
        "3D" | "3d" => Some(3),
        _ => None,
    };
    let at_end = || line.get(line.len().checked_sub(2)?..).filter(|_| line.starts_with(' '));
    line.get(20..22).and_then(code).or_else(|| code(at_end()?))
}
