//! Tripos MOL2.

use std::collections::HashMap;

use super::molfile::{miscounted, no_atom};
use super::text::Lines;
use super::words::{self, after};
use super::{Fault, Heading, Parser, crystal};
use crate::chem::{AtomSpec, BondKind};
use crate::record::{ConnectionTable, TableBond, excerpt};
use crate::{Atoms, Element};

pub(super) struct Mol2;

pub(super) fn starts_record(line: &str) -> bool {
    after(line, "@<TRIPOS>MOLECULE").is_some()
}

impl Parser for Mol2 {
    fn read(&mut self, lines: &mut Lines, heading: &mut Heading) -> Option<Result<Atoms, Fault>> {
        if !lines.find(starts_record) {
            return None;
        }
        heading.line = lines.number();
        Some(record(lines, heading).map_err(|cause| lines.fault(cause)))
    }
}

#[derive(Default)]
struct Draft {
    atoms: Atoms,
    table: ConnectionTable,
    /// The SYBYL type of each atom after its dot, such as `ar`, in lower case.
    types: Vec<String>,
    /// `None` for lone pairs and dummy atoms.
    indices: HashMap<String, Option<usize>>,
    partial_charge: f64,
}

fn record(lines: &mut Lines, heading: &mut Heading) -> Result<Atoms, String> {
    let mut draft = Draft::default();
    let mut section = String::from("MOLECULE");
    let mut header: Vec<String> = Vec::new();
    let mut bonds = 0;
    while let Some(line) = lines.next_filled() {
        if starts_record(line) {
            lines.put_back();
            break;
        }
        let row: Vec<&str> = line.split_whitespace().collect();
        match (after(line, "@<TRIPOS>"), section.as_str()) {
            (Some(name), _) => section = name.to_ascii_uppercase(),
            _ if row[0].starts_with('#') => {}
            (_, "MOLECULE") if header.len() < 2 => header.push(line.trim().to_owned()),
            (_, "ATOM") => draft.add_atom(&row)?,
            (_, "BOND") => {
                draft.add_bond(&row)?;
                bonds += 1;
            }
            (_, "CRYSIN") if row.len() >= 7 => {
                let parameters = crystal::Parameters::read(&row, row[6] == "1")?;
                parameters.apply_to(&mut draft.atoms);
            }
            _ => {}
        }
    }
    // The name may be blank, which leaves the counts as the first line.
    let counts = |line: &String| {
        line.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>().ok()
    };
    let place = header.iter().rposition(|line| counts(line).is_some());
    if place == Some(1) && header[0].contains(|c| c != '*') {
        heading.name.clone_from(&header[0]);
    }
    match place.and_then(|place| counts(&header[place])).as_deref() {
        Some(&[atoms, ..]) if atoms != draft.indices.len() => {
            Err(miscounted("atoms", atoms, draft.indices.len()))
        }
        Some(&[_, announced, ..]) if announced != bonds => {
            Err(miscounted("bonds", announced, bonds))
        }
        Some(_) => Ok(draft.finish()),
        None => Err("the numbers of atoms and bonds must follow the molecule's name".into()),
    }
}

impl Draft {
    fn add_atom(&mut self, row: &[&str]) -> Result<(), String> {
        let &[id, name, x, y, z, kind, ref rest @ ..] = row else {
            return Err("expected an atom's number, name, three coordinates and type".into());
        };
        if ["LP", "Du", "Du.C"].iter().any(|dummy| dummy.eq_ignore_ascii_case(kind)) {
            // Open Babel also writes `Du` for the elements that it has no type for.
            if kind.eq_ignore_ascii_case("Du") && words::label(name).is_ok() {
                return Err(format!("atom '{}' has a dummy type", excerpt(name)));
            }
            self.indices.insert(id.to_owned(), None);
            return Ok(());
        }
        let (symbol, suffix) = kind.split_once('.').unwrap_or((kind, ""));
        let element = element(symbol, name, !suffix.is_empty())?;
        self.atoms.push(element, words::position([x, y, z])?)?;
        self.indices.insert(id.to_owned(), Some(self.types.len()));
        self.table.atoms.push(AtomSpec::new(element));
        self.types.push(suffix.to_ascii_lowercase());
        self.partial_charge += rest.get(2).and_then(|word| words::number(word)).unwrap_or(0.0);
        Ok(())
    }

    fn add_bond(&mut self, row: &[&str]) -> Result<(), String> {
        let &[_, first, second, kind, ..] = row else {
            return Err("expected a bond's number, two atoms and type".into());
        };
        let index = |id: &str| self.indices.get(id).copied().ok_or_else(|| no_atom(id));
        let kind = match kind.to_ascii_lowercase().as_str() {
            "2" => BondKind::Double,
            "3" => BondKind::Triple,
            "ar" | "4" => BondKind::Aromatic,
            "nc" | "du" => return Ok(()),
            _ => BondKind::Single,
        };
        if let (Some(first), Some(second)) = (index(first)?, index(second)?) {
            self.table.bonds.push(TableBond { atoms: [first, second], kind, wedge: None });
        }
        Ok(())
    }

    fn finish(mut self) -> Atoms {
        // Partial charges add up to the net charge only if no atom was removed since.
        let is_whole = (self.partial_charge - self.partial_charge.round()).abs() < 0.02;
        if is_whole && self.atoms.structure.elements.contains(&Element::H) {
            self.atoms.charge = self.partial_charge.round() as i32;
        }
        self.infer_charges();
        self.table.inferred = true;
        // Atom types without bonds, or a force field's types, say too little to add hydrogens by.
        let is_sybyl = self.types.iter().any(|suffix| !suffix.is_empty());
        let table = (is_sybyl && !self.table.bonds.is_empty()).then_some(self.table);
        Atoms { table, ..self.atoms }
    }

    /// MOL2 has no formal charges, and spreads double bonds over carboxylate and nitro groups.
    fn infer_charges(&mut self) {
        let ConnectionTable { atoms, bonds, .. } = &mut self.table;
        let mut degrees = vec![0; atoms.len()];
        bonds.iter().flat_map(|bond| bond.atoms).for_each(|atom| degrees[atom] += 1);
        let mut oxygens = vec![0; atoms.len()];
        for bond in bonds {
            let [first, second] = bond.atoms;
            let (centre, end) = if degrees[first] == 1 { (second, first) } else { (first, second) };
            let is_nitro = atoms[centre].element == Element::N
                && degrees[centre] == 3
                && self.types[end] != "3";
            let is_carboxylate = atoms[centre].element == Element::C && self.types[end] == "co2";
            if atoms[end].element == Element::O && degrees[end] == 1 && (is_nitro || is_carboxylate)
            {
                oxygens[centre] += 1;
                let is_first = oxygens[centre] == 1;
                bond.kind = if is_first { BondKind::Double } else { BondKind::Single };
                if !is_first {
                    (atoms[end].charge, atoms[centre].charge) = (-1, i8::from(is_nitro));
                }
            }
        }
        for ((atom, suffix), degree) in atoms.iter_mut().zip(&self.types).zip(degrees) {
            match (atom.element, suffix.as_str()) {
                (Element::N, "4") => atom.charge = 1,
                (Element::C, "cat") => atom.charge = 1,
                (Element::N, "pl3" | "am") if degree == 2 => atom.hydrogens = Some(1),
                _ => {}
            }
        }
    }
}

/// A SYBYL type starts with its element. A force field's type, such as `ca` or `os`, only hints.
fn element(kind: &str, name: &str, has_suffix: bool) -> Result<Element, String> {
    let is_symbol = |element: &Element| has_suffix || element.symbol() == kind;
    let by_type = || words::atom_name(kind).or_else(|_| words::atom_name(name));
    words::symbol(kind).filter(is_symbol).map_or_else(by_type, Ok)
}
