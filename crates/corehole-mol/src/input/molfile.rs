//! MDL connection tables, V2000 and V3000.

use std::collections::HashMap;

use super::sdf::is_record_end;
use super::text::Lines;
use super::words::{self, after, columns};
use crate::Atoms;
use crate::chem::{AtomSpec, BondKind, Wedge};
use crate::record::{ConnectionTable, TableBond, check_atom_count, excerpt};

const POLYMER: &str = "the record is a polymer's repeat unit; give an oligomer or a periodic cell";

pub(super) fn is_at_start_of(head: &str) -> bool {
    let mut lines = head.lines().map(str::trim_end);
    lines.clone().take(12).any(|line| is_counts(line, 0)) || lines.any(|line| line == "M  END")
}

/// Whether this is a table's first line. The oldest files have no version tag, only its place.
pub(super) fn is_counts(line: &str, lines_above: usize) -> bool {
    let tagged = version(line).is_some();
    let numbers = &line.as_bytes()[..line.len() - if tagged { 5 } else { 0 }];
    (tagged || lines_above == 3)
        && numbers.iter().filter(|byte| byte.is_ascii_digit()).count() >= 2
        && numbers.iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace())
}

/// Reads the table whose counts line is the current one, up to `M  END`.
pub(super) fn read(lines: &mut Lines, dimensions: Option<u8>) -> Result<Atoms, String> {
    let table = ConnectionTable { dimensions, ..ConnectionTable::default() };
    let mut draft = Draft { atoms: Atoms::default(), table, valences: Vec::new() };
    match version(lines.current()) {
        Some(3) => draft.read_v3000(lines)?,
        _ => draft.read_v2000(lines)?,
    }
    Ok(draft.finish())
}

struct Draft {
    atoms: Atoms,
    table: ConnectionTable,
    /// Atoms whose total valence is stated, which is how some programs mark radicals.
    valences: Vec<(usize, i32)>,
}

impl Draft {
    fn read_v2000(&mut self, lines: &mut Lines) -> Result<(), String> {
        let [atoms, bonds] = integers(lines.current()).ok_or("the counts line is malformed")?;
        for found in 0..atoms {
            let line = table_line(lines).ok_or_else(|| miscounted("atoms", atoms, found))?;
            self.v2000_atom(line)?;
        }
        for found in 0..bonds {
            let line = table_line(lines).ok_or_else(|| miscounted("bonds", bonds, found))?;
            let [first, second, kind, stereo] = integers(line).ok_or("expected a bond")?;
            let wedge = match stereo {
                1 => Some(Wedge::Up),
                6 => Some(Wedge::Down),
                3 | 4 => Some(Wedge::Either),
                _ => None,
            };
            self.add_bond([self.index(first as i32)?, self.index(second as i32)?], kind, wedge)?;
        }
        let mut charges_listed = false;
        while let Some(line) = table_line(lines) {
            let mut row = line.split_whitespace();
            match (row.next(), row.next()) {
                (Some("M"), Some(kind @ ("CHG" | "RAD" | "ISO"))) => {
                    // These lines supersede every charge and radical of the atom block.
                    if kind != "ISO" && !std::mem::replace(&mut charges_listed, true) {
                        for atom in &mut self.table.atoms {
                            (atom.charge, atom.radical_electrons) = (0, 0);
                        }
                    }
                    let values: Result<Vec<i32>, _> = row.skip(1).map(str::parse).collect();
                    for &[atom, value] in values.or(Err("expected whole numbers"))?.as_chunks().0 {
                        self.set(self.index(atom)?, kind, value);
                    }
                }
                (Some("M"), Some("STY")) if line.contains("SRU") => return Err(POLYMER.into()),
                (Some("A"), Some(atom)) => {
                    let atom = self.index(atom.parse().unwrap_or(0))?;
                    self.check_alias(atom, table_line(lines).unwrap_or("").trim())?;
                }
                (Some(word), _) if words::number(word).is_some() => {
                    return Err(format!(
                        "more follows the {atoms} atoms and {bonds} bonds announced"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn v2000_atom(&mut self, line: &str) -> Result<(), String> {
        // Wide coordinates touch, while hand-written lines keep to no columns.
        let fixed = line.get(30..).filter(|rest| rest.starts_with(' ')).and_then(|rest| {
            let position = words::position([0, 10, 20].map(|at| columns(line, at..at + 10)));
            Some((position.ok()?, rest.split_whitespace()))
        });
        let (position, mut row) = match fixed {
            Some(found) => found,
            None => {
                let mut row = line.split_whitespace();
                (words::position(row.by_ref())?, row)
            }
        };
        let atom = self.add_atom(row.next().unwrap_or(""), position)?;
        let mut code = |skipped| row.nth(skipped).and_then(|word| word.parse().ok()).unwrap_or(0);
        match code(1) {
            4 => self.set(atom, "RAD", 2),
            code @ 1..=7 => self.set(atom, "CHG", 4 - code),
            _ => {}
        }
        let valence = code(3);
        self.set(atom, "VAL", if valence == 15 { -1 } else { valence });
        Ok(())
    }

    /// An alias such as `OMe` or `Ph` hides atoms behind a carbon.
    fn check_alias(&self, atom: usize, alias: &str) -> Result<(), String> {
        let symbol = self.table.atoms[atom].element.symbol();
        let rest = alias.replacen(symbol, "", 1);
        let is_label = rest.bytes().all(|byte| byte == b'H' || !byte.is_ascii_alphabetic());
        if is_label && alias.contains(symbol) || words::leading_letters(alias).is_empty() {
            return Ok(());
        }
        Err(format!("atom {} is the abbreviation '{}'; expand it", atom + 1, excerpt(alias)))
    }

    fn read_v3000(&mut self, lines: &mut Lines) -> Result<(), String> {
        let (mut block, mut entry) = (String::new(), String::new());
        let mut announced = None;
        let mut indices = HashMap::new();
        let mut bonds = 0;
        while let Some(line) = table_line(lines) {
            let Some(text) = after(line, "M").and_then(|rest| after(rest, "V30")) else { continue };
            entry.push_str(text.strip_prefix(' ').unwrap_or(text));
            if entry.ends_with('-') {
                entry.pop();
                continue;
            }
            entry.make_ascii_uppercase();
            let row: Vec<&str> = entry.split_whitespace().collect();
            match (block.as_str(), &row[..]) {
                (_, ["BEGIN", name, ..]) => block = (*name).to_owned(),
                (_, ["END", ..]) => block.clear(),
                (_, ["COUNTS", atoms, bonds, ..]) => {
                    announced = atoms.parse::<usize>().ok().zip(bonds.parse::<usize>().ok());
                    check_atom_count(announced.map_or(0, |counts| counts.0))?;
                }
                ("ATOM", [id, symbol, rest @ ..]) => {
                    let atom = self.add_atom(symbol, words::position(rest.iter().copied())?)?;
                    indices.insert((*id).to_owned(), atom);
                    for (key, value) in rest.iter().filter_map(|word| word.split_once('=')) {
                        self.set(atom, key, value.parse().unwrap_or(0));
                    }
                }
                ("BOND", [_, kind, first, second, rest @ ..]) => {
                    let index = |id: &str| indices.get(id).copied().ok_or_else(|| no_atom(id));
                    let wedge = rest.iter().find_map(|&word| match word {
                        "CFG=1" => Some(Wedge::Up),
                        "CFG=2" => Some(Wedge::Either),
                        "CFG=3" => Some(Wedge::Down),
                        _ => None,
                    });
                    self.add_bond(
                        [index(first)?, index(second)?],
                        kind.parse().unwrap_or(0),
                        wedge,
                    )?;
                    bonds += 1;
                }
                ("SGROUP", [_, "SRU", ..]) => return Err(POLYMER.into()),
                _ => {}
            }
            entry.clear();
        }
        match announced.ok_or("the table has no COUNTS line")? {
            (atoms, _) if atoms != indices.len() => Err(miscounted("atoms", atoms, indices.len())),
            (_, announced) if announced != bonds => Err(miscounted("bonds", announced, bonds)),
            _ => Ok(()),
        }
    }

    fn add_atom(&mut self, symbol: &str, position: [f64; 3]) -> Result<usize, String> {
        let element = words::symbol(symbol).ok_or_else(|| words::not_an_element(symbol))?;
        self.atoms.push(element, position)?;
        self.table.atoms.push(AtomSpec::new(element));
        Ok(self.table.atoms.len() - 1)
    }

    fn set(&mut self, atom: usize, property: &str, value: i32) {
        let spec = &mut self.table.atoms[atom];
        match (property, value) {
            ("CHG", _) => spec.charge = value.clamp(-15, 15) as i8,
            ("RAD", 2) => spec.radical_electrons = 1,
            ("RAD", 1 | 3) => spec.radical_electrons = 2,
            ("ISO" | "MASS", 1..300) => spec.isotope = value as u16,
            ("VAL", -1 | 1..15) => self.valences.push((atom, value.max(0))),
            _ => {}
        }
    }

    fn add_bond(
        &mut self,
        atoms: [usize; 2],
        code: usize,
        wedge: Option<Wedge>,
    ) -> Result<(), String> {
        let kind = match code {
            1 => BondKind::Single,
            2 => BondKind::Double,
            3 => BondKind::Triple,
            4 => BondKind::Aromatic,
            9 => BondKind::Dative,
            10 => return Ok(()), // A hydrogen bond.
            _ => return Err(format!("bond type {code} is not single, double, triple or aromatic")),
        };
        self.table.bonds.push(TableBond { atoms, kind, wedge });
        Ok(())
    }

    fn index(&self, number: i32) -> Result<usize, String> {
        let index = (number as usize).wrapping_sub(1);
        if index < self.table.atoms.len() { Ok(index) } else { Err(no_atom(&number.to_string())) }
    }

    fn finish(mut self) -> Atoms {
        if !self.valences.is_empty() {
            let mut half_orders = vec![0; self.table.atoms.len()];
            for bond in &self.table.bonds {
                for atom in bond.atoms {
                    half_orders[atom] += match bond.kind {
                        BondKind::Triple => 6,
                        BondKind::Double => 4,
                        BondKind::Aromatic => 3,
                        _ => 2,
                    };
                }
            }
            for (atom, valence) in self.valences {
                let hydrogens = (valence - half_orders[atom] / 2).max(0);
                self.table.atoms[atom].hydrogens = Some(hydrogens as u8);
            }
        }
        Atoms { table: Some(self.table), ..self.atoms }
    }
}

fn version(line: &str) -> Option<u8> {
    match line.as_bytes() {
        [.., b'V' | b'v', digit @ (b'2' | b'3'), b'0', b'0', b'0'] => Some(digit - b'0'),
        _ => None,
    }
}

/// The next line of the table, or `None` at its end.
fn table_line(lines: &mut Lines) -> Option<&str> {
    let line = lines.next_filled()?;
    if is_record_end(line) || line.starts_with('>') || is_counts(line, 0) {
        lines.put_back();
        return None;
    }
    let line = lines.current();
    after(line, "M").and_then(|rest| after(rest, "END")).is_none().then_some(line)
}

/// The first `N` fields, three characters wide. They touch from 100 up. Missing ones are 0.
fn integers<const N: usize>(line: &str) -> Option<[usize; N]> {
    let mut row = line.split_whitespace();
    let mut fields: [&str; N] = std::array::from_fn(|_| row.next().unwrap_or("0"));
    if fields.iter().any(|field| field.len() > 3) {
        fields = std::array::from_fn(|index| columns(line, 3 * index..3 * index + 3));
    }
    let mut values = [0; N];
    for (value, field) in values.iter_mut().zip(fields).filter(|(_, field)| !field.is_empty()) {
        *value = field.parse().ok()?;
    }
    Some(values)
}

pub(super) fn miscounted(what: &str, announced: usize, found: usize) -> String {
    format!("{announced} {what} were announced, but {found} found")
}

pub(super) fn no_atom(id: &str) -> String {
    format!("there is no atom {}", excerpt(id))
}
