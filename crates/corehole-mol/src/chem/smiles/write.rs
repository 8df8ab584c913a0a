//! The canonical SMILES writer: two depth-first passes, without recursion.

use std::fmt::Write;

use super::needs_brackets;
use crate::chem::molecule::{push_charge, push_count};
use crate::chem::stereo::{DoubleBond, IMPLICIT};
use crate::chem::{BondKind, Link, Molecule, canonical};

impl Molecule {
    /// A SMILES string that is the same for every spelling and atom order of this molecule.
    ///
    /// It is not the string that RDKit writes. It has isotopes and stereochemistry; call
    /// [`without_stereo`](Self::without_stereo) first to leave the latter out.
    pub fn canonical_smiles(&self) -> String {
        let mut writer = Writer::new(self);
        let roots = writer.span();
        writer.choose_slopes();
        for root in roots {
            if !writer.text.is_empty() {
                writer.text.push('.');
            }
            writer.component(root);
        }
        writer.text
    }
}

struct Writer<'a> {
    molecule: &'a Molecule,
    /// Each atom's place in the canonical order.
    rank: Vec<usize>,
    /// The bond by which the walk reaches each atom.
    entry: Vec<Option<usize>>,
    /// For each bond that needs a slope, whether its second atom lies above its first.
    rises: Vec<Option<bool>>,
    /// The bond that each ring number stands for at present.
    open_rings: Vec<Option<usize>>,
    text: String,
}

enum Token {
    Atom(usize),
    Bracket(char),
}

impl<'a> Writer<'a> {
    fn new(molecule: &'a Molecule) -> Self {
        let colours = canonical::canonical_colours(molecule);
        let n_atoms = colours.len();
        // Ends of chains come first, which keeps the branches short.
        let mut order: Vec<usize> = (0..n_atoms).collect();
        order.sort_unstable_by_key(|&atom| {
            (molecule.neighbours(atom).len(), molecule.number(atom), colours[atom])
        });
        let mut rank = vec![0; n_atoms];
        order.into_iter().enumerate().for_each(|(place, atom)| rank[atom] = place);
        let (entry, text) = (vec![None; n_atoms], String::with_capacity(2 * n_atoms));
        Self { molecule, rank, entry, rises: Vec::new(), open_rings: Vec::new(), text }
    }

    /// Finds the spanning trees that will be written, and returns their roots.
    fn span(&mut self) -> Vec<usize> {
        let mut roots = vec![0; self.rank.len()];
        self.rank.iter().enumerate().for_each(|(atom, &rank)| roots[rank] = atom);
        let mut seen = vec![false; roots.len()];
        let mut path = Vec::with_capacity(roots.len());
        roots.retain(|&root| {
            if std::mem::replace(&mut seen[root], true) {
                return false;
            }
            path.push(root);
            while let Some(&atom) = path.last() {
                let unseen = self.molecule.neighbours(atom).iter().filter(|link| !seen[link.atom]);
                let Some(next) = unseen.min_by_key(|link| self.rank[link.atom]) else {
                    path.pop();
                    continue;
                };
                (seen[next.atom], self.entry[next.atom]) = (true, Some(next.bond));
                path.push(next.atom);
            }
            true
        });
        roots
    }

    /// Slopes one single bond at each end of every stereo double bond.
    fn choose_slopes(&mut self) {
        let molecule = self.molecule;
        let mut pending = molecule.stereo.double_bonds.clone();
        if pending.is_empty() {
            return;
        }
        let mut sloped = vec![false; molecule.bonds.len()];
        let mut is_end = vec![false; self.rank.len()];
        pending.iter().flat_map(|bond| &bond.atoms[1..3]).for_each(|&end| is_end[end] = true);
        let first_rank = |bond: &DoubleBond| self.rank[bond.atoms[1]].min(self.rank[bond.atoms[2]]);
        pending.sort_unstable_by_key(first_rank);
        let arms = |end| {
            molecule
                .neighbours(end)
                .iter()
                .filter(|link| molecule.bonds[link.bond].kind != BondKind::Double)
        };
        for &end in pending.iter().flat_map(|bond| &bond.atoms[1..3]) {
            // A slope next to an unspecified double bond could seem to specify it.
            let misleads = |atom: usize| {
                !is_end[atom] && molecule.bonds_of(atom).any(|bond| bond.kind == BondKind::Double)
            };
            let arm = arms(end)
                .min_by_key(|link| (!is_end[link.atom], misleads(link.atom), self.rank[link.atom]));
            arm.into_iter().for_each(|link| sloped[link.bond] = true);
        }
        let mut rises = vec![None; sloped.len()];
        while !pending.is_empty() {
            // Each sloped arm, and whether it rises when the bond's first named neighbour is above.
            let demands = |bond: DoubleBond| {
                let ends = [
                    (bond.atoms[1], bond.atoms[0], true),
                    (bond.atoms[2], bond.atoms[3], bond.cis),
                ];
                let sloped = &sloped;
                ends.into_iter().flat_map(move |(end, named, named_above)| {
                    arms(end).filter(|link| sloped[link.bond]).map(move |link| {
                        let above = named_above == (link.atom == named);
                        (end, *link, above == (molecule.bonds[link.bond].atoms[0] == end))
                    })
                })
            };
            // Follow a conjugated chain to its end before starting another.
            let touched = pending
                .iter()
                .position(|&bond| demands(bond).any(|(_, link, _)| rises[link.bond].is_some()));
            let bond = pending.remove(touched.unwrap_or(0));
            let anchor = demands(bond).min_by_key(|&(end, link, _)| {
                (rises[link.bond].is_none(), self.rank[end], self.rank[link.atom])
            });
            let flip = anchor.is_some_and(|(end, link, wanted)| {
                wanted != rises[link.bond].unwrap_or(molecule.bonds[link.bond].atoms[0] != end)
            });
            for (_, link, wanted) in demands(bond) {
                rises[link.bond].get_or_insert(wanted != flip);
            }
        }
        self.rises = rises;
    }

    fn component(&mut self, root: usize) {
        let mut tokens = vec![Token::Atom(root)];
        let mut links = Vec::with_capacity(4);
        while let Some(token) = tokens.pop() {
            let atom = match token {
                Token::Atom(atom) => atom,
                Token::Bracket(bracket) => {
                    self.text.push(bracket);
                    continue;
                }
            };
            // In the order of writing: the way in, ring bonds, branches.
            let is_entry = |link: &Link| self.entry[atom] == Some(link.bond);
            let is_branch = |link: &Link| self.entry[link.atom] == Some(link.bond);
            links.clear();
            links.extend_from_slice(self.molecule.neighbours(atom));
            links.sort_unstable_by_key(|link| {
                (!is_entry(link), is_branch(link), self.rank[link.atom])
            });
            let (entry, onward) = links.split_at(self.entry[atom].iter().count());
            let (rings, branches) =
                onward.split_at(onward.partition_point(|link| !is_branch(link)));
            for link in entry {
                self.bond(link.bond, link.atom);
            }
            self.atom(atom, &links);
            self.ring_bonds(atom, rings);
            for (from_last, link) in branches.iter().rev().enumerate() {
                match from_last {
                    0 => tokens.push(Token::Atom(link.atom)),
                    _ => tokens.extend([
                        Token::Bracket(')'),
                        Token::Atom(link.atom),
                        Token::Bracket('('),
                    ]),
                }
            }
        }
    }

    fn bond(&mut self, index: usize, from: usize) {
        let bond = &self.molecule.bonds[index];
        let forward = bond.atoms[0] == from;
        let lower_case = bond.atoms.iter().all(|&atom| self.molecule.atoms[atom].aromatic);
        self.text.push_str(match (bond.kind, self.rises.get(index).copied().flatten()) {
            (BondKind::Single | BondKind::Aromatic, Some(rises)) => {
                if rises == forward {
                    "/"
                } else {
                    "\\"
                }
            }
            (BondKind::Single, _) if lower_case => "-",
            (BondKind::Single | BondKind::Aromatic, _) => "",
            (BondKind::Double, _) => "=",
            (BondKind::Triple, _) => "#",
            (BondKind::Quadruple, _) => "$",
            (BondKind::Dative, _) => {
                if forward {
                    "->"
                } else {
                    "<-"
                }
            }
        });
    }

    fn atom(&mut self, index: usize, links: &[Link]) {
        let atom = &self.molecule.atoms[index];
        let centres = &self.molecule.stereo.centres;
        let anticlockwise = centres.iter().find(|centre| centre.atom == index).and_then(|centre| {
            centre.is_anticlockwise_by(|neighbour| match neighbour {
                IMPLICIT if atom.hydrogens > 0 => 2 * self.entry[index].iter().count(),
                _ => 2 * links.iter().take_while(|link| link.atom != neighbour).count() + 1,
            })
        });
        let brackets = anticlockwise.is_some() || needs_brackets(self.molecule, index);
        let text = &mut self.text;
        if brackets {
            text.push('[');
            text.extend((atom.isotope > 0).then(|| atom.isotope.to_string()));
        }
        let start = text.len();
        text.push_str(atom.element.symbol());
        if atom.aromatic {
            text[start..].make_ascii_lowercase();
        }
        if brackets {
            text.extend(anticlockwise.map(|anticlockwise| if anticlockwise { "@" } else { "@@" }));
            text.extend((atom.hydrogens > 0).then_some('H'));
            push_count(text, atom.hydrogens.into());
            push_charge(text, atom.charge.into());
            text.push(']');
        }
    }

    fn ring_bonds(&mut self, atom: usize, rings: &[Link]) {
        let mut closed = Vec::new();
        for link in rings {
            let find = |wanted| self.open_rings.iter().position(|&open| open == wanted);
            let place = if let Some(place) = find(Some(link.bond)) {
                closed.push(place);
                place
            } else {
                let place = find(None).unwrap_or(self.open_rings.len());
                self.open_rings.resize(self.open_rings.len().max(place + 1), None);
                self.open_rings[place] = Some(link.bond);
                self.bond(link.bond, atom);
                place
            };
            // Writing to a string cannot fail.
            let _ = match place + 1 {
                label @ ..10 => write!(self.text, "{label}"),
                label @ ..100 => write!(self.text, "%{label}"),
                label => write!(self.text, "%({label})"),
            };
        }
        closed.into_iter().for_each(|place| self.open_rings[place] = None);
    }
}
