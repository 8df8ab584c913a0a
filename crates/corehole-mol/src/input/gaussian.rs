//! Gaussian input files, a record for each job that has a geometry.

use super::text::Lines;
use super::words::{self, after, comma_words};
use super::zmatrix::Geometry;
use super::{Fault, Heading, Parser};
use crate::record::check_atom_count;
use crate::{Atoms, BOHR_ANGSTROM, Cell};

pub(super) struct Gaussian;

pub(super) fn is_at_start_of(head: &str) -> bool {
    let lines = head.lines().take(60).skip_while(|line| !is_route(line));
    lines
        .skip_while(|line| !line.trim().is_empty())
        .any(|line| charge_and_multiplicity(line).is_some())
}

impl Parser for Gaussian {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        while lines.find(is_route) {
            heading.line = lines.number();
            let job = job(lines, heading);
            lines.find(is_link);
            if let Some(job) = job.transpose() {
                return Some(job);
            }
        }
        None
    }
}

/// Reads on from the route. A job that takes its geometry from a checkpoint has no atoms.
fn job(lines: &mut Lines, heading: &mut Heading) -> Result<Option<Atoms>, Fault> {
    lines.put_back();
    let route = section(lines)?
        .iter()
        .map(|(_, line)| line.to_ascii_lowercase())
        .collect::<Vec<_>>()
        .join(" ");
    let mut title = section(lines)?;
    let mut rows = section(lines)?;
    let starts_molecule = |rows: &[(usize, String)]| charge_and_multiplicity(&rows.first()?.1);
    if starts_molecule(&rows).is_none() && title.len() > 1 && starts_molecule(&title).is_some() {
        rows = std::mem::take(&mut title);
    }
    heading.name = title.first().map(|(_, line)| line.clone()).unwrap_or_default();
    if rows.len() < 2 && (route.contains("check") || route.contains("chk")) {
        return Ok(None);
    }
    let Some((charge, multiplicity)) = starts_molecule(&rows) else {
        let line = rows.first().map_or(lines.number(), |row| row.0);
        let cause = "expected the charge and multiplicity, after the route, a blank line, the title and a blank line";
        return Err(Fault { line, cause: cause.into() });
    };
    let mut units =
        route.split(|c: char| !c.is_alphanumeric()).skip_while(|word| !word.starts_with("unit"));
    let in_bohr = units.any(|word| matches!(word, "au" | "bohr" | "bohrs"));
    let mut geometry =
        Geometry::new(charge, multiplicity, if in_bohr { BOHR_ANGSTROM } else { 1.0 });

    let is_caption = |line: &str| after(line, "variables").or(after(line, "constants")).is_some();
    let atoms = rows.iter().position(|(_, line)| is_caption(line)).unwrap_or(rows.len());
    let later = [rows.split_off(atoms), section(lines)?, section(lines)?];
    for (number, line) in later.iter().flatten() {
        let row: Vec<&str> = comma_words(line)
            .flat_map(|word| word.split('='))
            .filter(|word| !word.is_empty())
            .collect();
        if let [name, value, ..] = row[..]
            && let Some(value) = words::number(value)
        {
            geometry.variables.insert(name.to_ascii_lowercase(), value);
        }
        let is_atom = row.len() == 4
            && row[1..].iter().all(|word| word.contains('.'))
            && words::label(row[0]).is_ok();
        if is_atom && later[1].first().is_some_and(|first| first.0 == *number) {
            return Err(Fault { line: *number, cause: "a blank line interrupts the atoms".into() });
        }
    }
    let mut translations = Vec::new();
    for (line, text) in &rows[1..] {
        add_atom(text, &mut geometry, &mut translations)
            .map_err(|cause| Fault { line: *line, cause })?;
    }
    if !translations.is_empty() {
        let vectors = [0, 1, 2].map(|axis| translations.get(axis).copied().unwrap_or_default());
        let cell = Cell::new(vectors, [0, 1, 2].map(|axis| axis < translations.len()));
        let fault = |error: crate::BadCell| Fault { line: heading.line, cause: error.to_string() };
        geometry.atoms.structure.cell = Some(cell.map_err(fault)?);
    }
    Ok(Some(geometry.atoms))
}

fn add_atom(
    line: &str,
    geometry: &mut Geometry,
    translations: &mut Vec<[f64; 3]>,
) -> Result<(), String> {
    // Options such as `(Fragment=1, Iso=13)` may hold separators.
    let plain = match (line.split_once('('), line.split_once(')')) {
        (Some((label, _)), Some((_, rest))) => format!("{label} {rest}"),
        _ => line.to_owned(),
    };
    let row: Vec<&str> = comma_words(&plain).collect();
    let (&label, row) = row.split_first().ok_or("expected an atom")?;
    let is_whole = |word: &str| word.parse::<i32>().is_ok();
    let numbers = row.iter().take_while(|word| words::number(word).is_some()).count();
    let position = match row {
        // A freeze code may stand before Cartesian coordinates.
        ["0" | "-1", rest @ ..] if rest.len() >= 3 && numbers != 3 => geometry.cartesian(rest)?,
        [first, ..] if row.len() == 3 || numbers >= 3 && !is_whole(first) => {
            geometry.cartesian(row)?
        }
        _ => geometry.internal(row)?,
    };
    let is = |symbol: &str| words::leading_letters(label).eq_ignore_ascii_case(symbol);
    if is("Tv") {
        translations.push(position);
        return Ok(());
    }
    let is_ghost = is("X") || is("Bq") || label.to_ascii_lowercase().contains("-bq");
    geometry.add(label, (!is_ghost).then(|| words::label(label)).transpose()?, position)
}

/// The next run of lines that are not blank, with their numbers and without `!` comments.
fn section(lines: &mut Lines) -> Result<Vec<(usize, String)>, Fault> {
    let mut rows = Vec::new();
    while let Some(line) = lines.next_line() {
        if is_link(line) {
            lines.put_back();
            break;
        }
        let text = line.split('!').next().unwrap_or("").trim().to_owned();
        if line.is_empty() && !rows.is_empty() {
            break;
        }
        rows.extend((!text.is_empty()).then_some((lines.number(), text)));
        check_atom_count(rows.len().saturating_sub(1)).map_err(|cause| lines.fault(cause))?;
    }
    Ok(rows)
}

fn is_route(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn is_link(line: &str) -> bool {
    after(line, "--link1--").is_some()
}

/// The first pair of a line of whole numbers. Further pairs are those of fragments or layers.
fn charge_and_multiplicity(line: &str) -> Option<(i32, u32)> {
    let numbers: Vec<i32> =
        comma_words(line).map(|word| word.parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [charge, multiplicity, ..] if multiplicity > 0 => Some((charge, multiplicity as u32)),
        _ => None,
    }
}
