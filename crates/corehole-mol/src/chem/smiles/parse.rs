//! The SMILES reader: one pass over the text, without recursion.

use crate::Element;
use crate::chem::builder::check_size;
use crate::chem::graph::Adjacency;
use crate::chem::stereo::{Centre, DoubleBond, IMPLICIT};
use crate::chem::{AtomSpec, BondKind, ChemError, Molecule, MoleculeBuilder};

/// The longest text that is read, in bytes.
const MAX_LENGTH: usize = 20 * Molecule::MAX_ATOMS;

impl Molecule {
    /// Reads a SMILES string, and accepts or refuses it as RDKit does.
    ///
    /// White space around it is ignored, and so is a CXSMILES block that only annotates.
    ///
    /// # Errors
    /// Bad syntax, a wildcard atom, an impossible valence, an aromatic ring with no Kekulé form,
    /// or more than [`Molecule::MAX_ATOMS`] atoms.
    pub fn from_smiles(smiles: &str) -> Result<Self, ChemError> {
        if smiles.len() > MAX_LENGTH {
            return Err(ChemError::TooLarge { limit: MAX_LENGTH, what: "characters of SMILES" });
        }
        let mut text = smiles.trim();
        if let Some((graph, block)) = text.split_once(" |") {
            // Radicals, polymer units, R groups and link nodes would make it another molecule.
            let changes_molecule =
                ["^", "Sg:", "RG:", "LN:", "m:"].iter().any(|key| block.contains(key));
            if block.ends_with('|') && !changes_molecule {
                text = graph.trim_end();
            }
        }
        let mut parser = Parser { text: text.as_bytes(), ..Parser::default() };
        parser.table.atoms.reserve(text.len().min(64));
        parser.table.bonds.reserve(text.len().min(64));
        parser.lower_case.reserve(text.len().min(64));
        parser.read()?;
        parser.into_table().build()
    }
}

/// A bond symbol, as read from left to right.
#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Plain(BondKind),
    /// `/` rises and `\` falls.
    Slope {
        rises: bool,
    },
    Arrow {
        forward: bool,
    },
}

/// A ring bond that waits for its second digit.
struct OpenRing {
    label: usize,
    atom: usize,
    symbol: Option<Symbol>,
    position: usize,
}

/// An atom with `@` or `@@`, and its neighbours in the order written.
struct Chiral {
    atom: usize,
    clockwise: bool,
    /// Each with the position in the text at which it was named.
    neighbours: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a [u8],
    position: usize,
    table: MoleculeBuilder,
    lower_case: Vec<bool>,
    open_rings: Vec<OpenRing>,
    chiral: Vec<Chiral>,
    /// Bonds with a slope, and whether it rises from their first atom to their second.
    slopes: Vec<(usize, bool)>,
}

impl Parser<'_> {
    fn read(&mut self) -> Result<(), ChemError> {
        let mut branches = Vec::new();
        let mut previous = None;
        // Whether an atom has been read since the last `(` or `.`.
        let mut after_atom = false;
        while self.position < self.text.len() {
            let symbol = if previous.is_some() { self.bond_symbol() } else { None };
            match (self.peek(), previous, symbol) {
                (b'(', Some(atom), None) if after_atom => {
                    branches.push((atom, self.position));
                    self.position += 1;
                    after_atom = false;
                }
                (b')', _, None) if after_atom => {
                    let Some((atom, _)) = branches.pop() else {
                        return self.fail("`)` closes no branch");
                    };
                    previous = Some(atom);
                    self.position += 1;
                }
                (b'.', _, None) if after_atom => {
                    (previous, after_atom) = (None, false);
                    self.position += 1;
                }
                (b'0'..=b'9' | b'%', Some(atom), _) if after_atom => {
                    self.ring_bond(atom, symbol)?
                }
                _ => {
                    let start = self.position;
                    let atom = self.atom()?;
                    if let Some(previous) = previous {
                        self.bond([previous, atom], symbol, [start, 0]);
                    }
                    (previous, after_atom) = (Some(atom), true);
                }
            }
        }
        if let Some(&(_, position)) = branches.last() {
            self.position = position;
            return self.fail("this branch is never closed");
        }
        if let Some(ring) = self.open_rings.first() {
            self.position = ring.position;
            return self.fail("this ring is never closed");
        }
        if !after_atom && !self.text.is_empty() {
            return self.fail("expected an atom");
        }
        Ok(())
    }

    fn bond_symbol(&mut self) -> Option<Symbol> {
        let (symbol, length) = match self.text[self.position..] {
            [b'-', b'>', ..] => (Symbol::Arrow { forward: true }, 2),
            [b'<', b'-', ..] => (Symbol::Arrow { forward: false }, 2),
            [b'-', ..] => (Symbol::Plain(BondKind::Single), 1),
            [b'=', ..] => (Symbol::Plain(BondKind::Double), 1),
            [b'#', ..] => (Symbol::Plain(BondKind::Triple), 1),
            [b'$', ..] => (Symbol::Plain(BondKind::Quadruple), 1),
            [b':', ..] => (Symbol::Plain(BondKind::Aromatic), 1),
            [b'/', ..] => (Symbol::Slope { rises: true }, 1),
            // Programs that escape their strings double the backslash.
            [b'\\', b'\\', ..] => (Symbol::Slope { rises: false }, 2),
            [b'\\', ..] => (Symbol::Slope { rises: false }, 1),
            _ => return None,
        };
        self.position += length;
        Some(symbol)
    }

    /// Adds a bond. `positions` place it among the neighbours of each of its atoms.
    fn bond(&mut self, mut atoms: [usize; 2], symbol: Option<Symbol>, positions: [usize; 2]) {
        for end in 0..2 {
            if let Ok(place) = self.chiral.binary_search_by_key(&atoms[end], |chiral| chiral.atom) {
                self.chiral[place].neighbours.push((positions[end], atoms[1 - end]));
            }
        }
        let aromatic = atoms.iter().all(|&atom| self.lower_case[atom]);
        let implied = if aromatic { BondKind::Aromatic } else { BondKind::Single };
        let kind = match symbol {
            None => implied,
            Some(Symbol::Plain(kind)) => kind,
            Some(Symbol::Slope { rises }) => {
                self.slopes.push((self.table.bonds.len(), rises));
                implied
            }
            Some(Symbol::Arrow { forward }) => {
                atoms.rotate_left(usize::from(!forward));
                BondKind::Dative
            }
        };
        self.table.add_bond(atoms[0], atoms[1], kind, None);
    }

    fn ring_bond(&mut self, atom: usize, symbol: Option<Symbol>) -> Result<(), ChemError> {
        let position = self.position;
        let label = if !self.eat(b'%') {
            self.number(1)
        } else if self.eat(b'(') {
            self.number(5).filter(|_| self.eat(b')'))
        } else {
            self.number(2).filter(|_| self.position == position + 3)
        };
        let Some(label) = label else { return self.fail("expected a ring number such as %12") };
        let Some(place) = self.open_rings.iter().rposition(|ring| ring.label == label) else {
            self.open_rings.push(OpenRing { label, atom, symbol, position });
            return Ok(());
        };
        let ring = self.open_rings.remove(place);
        match (ring.symbol, symbol) {
            (Some(Symbol::Plain(first)), Some(Symbol::Plain(second))) if first != second => {
                self.position = position;
                return self.fail("the two ends of this ring bond have different bond symbols");
            }
            (None, _) | (Some(Symbol::Plain(BondKind::Single)), Some(_)) => {
                self.bond([atom, ring.atom], symbol, [position, ring.position]);
            }
            _ => self.bond([ring.atom, atom], ring.symbol, [ring.position, position]),
        }
        Ok(())
    }

    fn atom(&mut self) -> Result<usize, ChemError> {
        check_size(self.table.atoms.len() + 1)?;
        let (spec, lower_case) =
            if self.eat(b'[') { self.bracket_atom()? } else { self.bare_atom()? };
        self.lower_case.push(lower_case);
        Ok(self.table.add_atom(spec))
    }

    fn bare_atom(&mut self) -> Result<(AtomSpec, bool), ChemError> {
        let letter = self.peek();
        let (number, length) = match self.text[self.position..] {
            [b'C', b'l', ..] => (17, 2),
            [b'B', b'r', ..] => (35, 2),
            [b'B' | b'b', ..] => (5, 1),
            [b'C' | b'c', ..] => (6, 1),
            [b'N' | b'n', ..] => (7, 1),
            [b'O' | b'o', ..] => (8, 1),
            [b'F', ..] => (9, 1),
            [b'P' | b'p', ..] => (15, 1),
            [b'S' | b's', ..] => (16, 1),
            [b'I', ..] => (53, 1),
            _ => (0, 0),
        };
        let Some(element) = Element::from_number(number) else { return self.no_atom() };
        self.position += length;
        Ok((AtomSpec::new(element), letter.is_ascii_lowercase()))
    }

    fn no_atom<T>(&self) -> Result<T, ChemError> {
        self.fail(match self.peek() {
            b'*' => "a wildcard atom stands for no element",
            b' ' | b'\t' => "SMILES cannot contain a space",
            letter if letter.is_ascii_alphabetic() => {
                "unknown element (all but B, C, N, O, P, S and the halogens need brackets)"
            }
            _ => "expected an atom",
        })
    }

    /// Reads `isotope? symbol chirality? hydrogens? charge? class? ]`.
    fn bracket_atom(&mut self) -> Result<(AtomSpec, bool), ChemError> {
        let isotope = self.number(3).unwrap_or(0) as u16;
        let lower_case = self.peek().is_ascii_lowercase();
        let element = self.element()?;
        let clockwise = self.chirality();
        let hydrogens = if self.eat(b'H') { self.number(1).unwrap_or(1) as u8 } else { 0 };
        let mut charge = 0;
        if let sign @ (b'+' | b'-') = self.peek() {
            self.position += 1;
            let size =
                self.number(2).unwrap_or_else(|| 1 + (0..8).take_while(|_| self.eat(sign)).count());
            charge = if sign == b'+' { size as i8 } else { -(size as i8) };
        }
        if self.eat(b':') && self.number(9).is_none() {
            return self.fail("expected an atom class number");
        }
        if !self.eat(b']') {
            return self.fail("expected `]`");
        }
        if let Some(clockwise) = clockwise {
            // The hydrogen comes after the preceding atom and before all others.
            let neighbours = vec![(1, IMPLICIT); hydrogens.into()];
            self.chiral.push(Chiral { atom: self.table.atoms.len(), clockwise, neighbours });
        }
        let hydrogens = Some(hydrogens);
        Ok((AtomSpec { element, charge, isotope, radical_electrons: 0, hydrogens }, lower_case))
    }

    fn element(&mut self) -> Result<Element, ChemError> {
        let start = self.position;
        let element = if self.eat(b'#') {
            self.number(3).and_then(|number| Element::from_number(number.try_into().ok()?))
        } else {
            let two_letters = self.text.get(start + 1).is_some_and(u8::is_ascii_lowercase);
            self.position += 1 + usize::from(two_letters);
            let symbol = self.text.get(start..self.position).unwrap_or_default();
            let is_named = |element: &Element| {
                element.symbol().as_bytes().eq_ignore_ascii_case(symbol)
                    && (symbol[0].is_ascii_uppercase()
                        || matches!(element.number(), 5..=8 | 14..=16 | 33 | 34 | 52))
            };
            (1..=118).filter_map(Element::from_number).find(is_named)
        };
        let Some(element) = element else {
            self.position = start;
            return if self.peek() == b'*' { self.no_atom() } else { self.fail("unknown element") };
        };
        Ok(element)
    }

    /// Reads a chirality mark, and says whether a tetrahedral one is clockwise.
    fn chirality(&mut self) -> Option<bool> {
        if !self.eat(b'@') {
            return None;
        }
        match self.text.get(self.position..self.position + 2) {
            Some(class @ (b"TH" | b"AL" | b"SP" | b"TB" | b"OH")) => {
                self.position += 2;
                let clockwise = self.number(2) == Some(2);
                (class == b"TH").then_some(clockwise)
            }
            _ => Some(self.eat(b'@')),
        }
    }

    fn into_table(mut self) -> MoleculeBuilder {
        for Chiral { atom, clockwise, mut neighbours } in self.chiral.drain(..) {
            if matches!(neighbours.len(), 3 | 4) {
                neighbours.sort_unstable();
                let mut neighbours: [usize; 4] = std::array::from_fn(|place| {
                    neighbours.get(place).map_or(IMPLICIT, |named| named.1)
                });
                neighbours[2..].rotate_left(clockwise.into());
                self.table.stereo.centres.push(Centre { atom, neighbours });
            }
        }
        if !self.slopes.is_empty() {
            self.table.stereo.double_bonds = self.double_bonds();
        }
        self.table.lower_case = self.lower_case;
        self.table
    }

    fn double_bonds(&self) -> Vec<DoubleBond> {
        let bonds = &self.table.bonds;
        let sloped = self.slopes.iter().map(|&(bond, _)| bonds[bond].atoms);
        let sloped = Adjacency::new(self.table.atoms.len(), sloped);
        // A neighbour of this end and whether it lies above, unless two slopes contradict.
        let side = |end| {
            let mut sides = sloped.of(end).iter().map(|link| {
                let (bond, rises) = self.slopes[link.bond];
                (link.atom, rises == (bonds[bond].atoms[0] == end))
            });
            sides.next().filter(|first| sides.all(|other| other.1 != first.1))
        };
        let geometry = |[b, c]: [usize; 2]| {
            let ((a, first), (d, second)) = (side(b)?, side(c)?);
            Some(DoubleBond { atoms: [a, b, c, d], cis: first == second })
        };
        bonds
            .iter()
            .filter(|bond| bond.kind == BondKind::Double)
            .filter_map(|bond| geometry(bond.atoms))
            .collect()
    }

    /// The next byte, or 0 at the end.
    fn peek(&self) -> u8 {
        self.text.get(self.position).copied().unwrap_or(0)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.position += usize::from(found);
        found
    }

    fn number(&mut self, max_digits: usize) -> Option<usize> {
        let digits = self.text[self.position..]
            .iter()
            .take(max_digits)
            .take_while(|byte| byte.is_ascii_digit());
        let value = digits
            .clone()
            .map(|digit| usize::from(digit - b'0'))
            .reduce(|value, digit| 10 * value + digit);
        self.position += digits.count();
        value
    }

    fn fail<T>(&self, problem: &'static str) -> Result<T, ChemError> {
        Err(ChemError::Syntax { position: self.position + 1, problem })
    }
}
