//! The comment line of an XYZ frame.

use super::{Heading, words};
use crate::chem::Molecule;
use crate::limits::MAX_FIELDS;
use crate::record::{excerpt, field};
use crate::{Atoms, Cell};

/// Where an atom's line has its element and its x.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub(super) element: usize,
    pub(super) position: usize,
}

impl Columns {
    pub(super) const PLAIN: Self = Self { element: 0, position: 1 };
}

/// Takes the name, the fields, the cell, the charge and the multiplicity from a comment.
pub(super) fn read(
    text: &str,
    heading: &mut Heading,
    atoms: &mut Atoms,
) -> Result<Columns, String> {
    let text = text.trim();
    let is_smiles = || !text.contains([' ', '"']) && Molecule::from_smiles(text).is_ok();
    if text.contains(['=', ':']) && !is_smiles() {
        heading.fields = pairs(text);
    }
    let get = |keys: &[&str]| keys.iter().find_map(|key| field(&heading.fields, key));
    // QM9 puts a row of properties after the name, behind a tab.
    let is_title =
        heading.fields.is_empty() || get(&["Properties", "Lattice"]).is_none() && text.len() <= 60;
    let title = if is_title { text.split('\t').next() } else { None };
    heading.name = get(&["name", "title", "id"]).or(title).unwrap_or("").trim().to_owned();

    let whole = |keys: &[&str]| {
        let word = get(keys)?.split([',', ')']).next()?;
        words::number(word).map(|value| value.round() as i32)
    };
    let (charge, multiplicity) = charge_and_multiplicity(text).unwrap_or((0, 1));
    atoms.charge = whole(&["charge", "total_charge", "net_charge", "chrg"]).unwrap_or(charge);
    // `spin` is 2S to some programs and 2S + 1 to others. The electron count settles `spin=1`.
    let multiplicity =
        whole(&["multiplicity", "spin_multiplicity", "mult", "spin"]).unwrap_or(multiplicity);
    atoms.unpaired_electrons = multiplicity.max(1) as u32 - 1;
    if let Some(lattice) = get(&["Lattice"]) {
        atoms.structure.cell = cell(lattice, get(&["pbc"]))?;
    }
    get(&["Properties"]).map_or(Ok(Columns::PLAIN), columns)
}

/// A comment such as `-1 2`, as Psi4 and others write it.
fn charge_and_multiplicity(text: &str) -> Option<(i32, i32)> {
    let (charge, multiplicity) = text.split_once(' ')?;
    let (charge, multiplicity) = (charge.parse().ok()?, multiplicity.trim().parse().ok()?);
    ((-4..=4).contains(&charge) && (1..=6).contains(&multiplicity))
        .then_some((charge, multiplicity))
}

/// Every `key=value`, `key="two words"` and `key: value`. Other words are passed over.
fn pairs(mut text: &str) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    while let Some(at) = text.find(['=', ':']).filter(|_| pairs.len() < MAX_FIELDS) {
        let key = text[..at].trim_end().rsplit([' ', '\t', ',', ';', '(']).next().unwrap_or("");
        let is_key = key.starts_with(char::is_alphabetic);
        text = &text[at + 1..];
        if is_key {
            pairs.push((key.to_owned(), take_value(&mut text)));
        }
    }
    pairs
}

fn take_value(text: &mut &str) -> String {
    let start = text.trim_start();
    let closer = match start.chars().next() {
        Some('"') => '"',
        Some('\'') => '\'',
        Some('{') => '}',
        _ if start.starts_with("[[") => {
            let end = start.find("]]").map_or(start.len(), |end| end + 2);
            *text = &start[end..];
            return start[..end].to_owned();
        }
        _ => {
            let is_list = start.starts_with('[')
                && start.split(' ').next().is_some_and(|word| word.ends_with(','));
            let end = if is_list {
                start.find(']').map(|end| end + 1)
            } else {
                start.find([' ', '\t', ';'])
            };
            let (word, rest) = start.split_at(end.unwrap_or(start.len()));
            *text = rest;
            return word.trim_end_matches(',').to_owned();
        }
    };
    let mut value = String::new();
    let mut characters = start[1..].chars();
    while let Some(character) = characters.next().filter(|&character| character != closer) {
        // Any other backslash belongs to a SMILES.
        let escapes = character == '\\' && characters.as_str().starts_with([closer, '\\']);
        value.extend(if escapes { characters.next() } else { Some(character) });
    }
    *text = characters.as_str();
    value
}

fn cell(lattice: &str, pbc: Option<&str>) -> Result<Option<Cell>, String> {
    let items = |list| {
        words::comma_words(list)
            .map(|word| word.trim_matches(['[', ']']))
            .filter(|word| !word.is_empty())
    };
    let numbers: Option<Vec<f64>> = items(lattice).map(words::number).collect();
    let vectors = match numbers.as_deref() {
        Some(&[a, b, c, d, e, f, g, h, i]) => [[a, b, c], [d, e, f], [g, h, i]],
        _ => return Err(format!("Lattice must be nine numbers, not '{}'", excerpt(lattice))),
    };
    let flags: Vec<bool> =
        items(pbc.unwrap_or("T")).map(|flag| flag.starts_with(['T', 't', '1'])).collect();
    let periodic = match flags[..] {
        [all] => [all; 3],
        [a, b, c] => [a, b, c],
        _ => return Err("pbc must be three of T and F".into()),
    };
    if periodic == [false; 3] || vectors == [[0.0; 3]; 3] {
        return Ok(None);
    }
    Cell::new(vectors, periodic).map(Some).map_err(|error| error.to_string())
}

/// Reads a list such as `species:S:1:pos:R:3`.
fn columns(properties: &str) -> Result<Columns, String> {
    let parts: Vec<&str> = properties.split(':').collect();
    let start_of = |wanted: &str| {
        let mut start = 0usize;
        for [name, _, width] in parts.as_chunks().0 {
            if name.eq_ignore_ascii_case(wanted) {
                return Some(start);
            }
            start = start.checked_add(width.parse().ok()?)?;
        }
        None
    };
    let element = ["species", "element", "Z", "numbers"].into_iter().find_map(start_of);
    match (element, start_of("pos").or_else(|| start_of("positions"))) {
        (Some(element), Some(position)) => Ok(Columns { element, position }),
        _ => Err("Properties must list 'pos', and 'species' or 'Z'".into()),
    }
}
