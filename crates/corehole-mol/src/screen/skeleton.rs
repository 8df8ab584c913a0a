//! The single bonds that coordinates show.

use std::ops::ControlFlow;

use super::Refusal;
use crate::limits::MAX_ATOMS;
use crate::neighbours::visit_neighbours;
use crate::vector::{Vector, norm, scale};
use crate::{Cell, Element, Structure};

/// No bond is shorter than this share of its covalent radii. N≡N has 0.77.
const OVERLAP_SHARE: f64 = 0.64;
/// Up to this stretch a contact is a bond. Beyond it, only between atoms with a valence to spare,
/// since cages and hydrogen bonds bring unbonded atoms as close.
const FIRM_STRETCH_ANGSTROM: f64 = 0.17;
/// The most that a bond to hydrogen can stretch.
const HYDROGEN_STRETCH_ANGSTROM: f64 = 0.35;

pub(super) struct Skeleton<'a> {
    pub(super) structure: &'a Structure,
    starts: Vec<usize>,
    arms: Vec<Arm>,
}

/// A bond, as seen from one of its atoms.
#[derive(Clone, Copy, Default)]
pub(super) struct Arm {
    pub(super) atom: usize,
    pub(super) direction: Vector,
    pub(super) length_angstrom: f64,
    /// The length less the two covalent radii: about −0.2 Å for a double bond.
    pub(super) stretch_angstrom: f64,
}

impl<'a> Skeleton<'a> {
    pub(super) fn new(structure: &'a Structure, reach_angstrom: f64) -> Result<Self, Refusal> {
        let mut contacts = contacts(structure, reach_angstrom)?;
        let is_loose = |(_, arm): &(usize, Arm)| arm.stretch_angstrom > FIRM_STRETCH_ANGSTROM;
        if contacts.iter().any(is_loose) {
            contacts.sort_by(|a, b| a.1.stretch_angstrom.total_cmp(&b.1.stretch_angstrom));
        }
        // The degrees are counted two places on, and turn into the starts as the arms are filed.
        let mut starts = vec![0; structure.elements.len() + 2];
        contacts.retain(|contact @ &(atom, arm)| {
            let ends = [atom, arm.atom];
            let has_room =
                |&end: &usize| starts[end + 2] < usual_neighbours(structure.elements[end]);
            let is_bond = !is_loose(contact) || ends.iter().all(has_room);
            ends.iter().for_each(|end| starts[end + 2] += usize::from(is_bond));
            is_bond
        });
        for place in 2..starts.len() {
            starts[place] += starts[place - 1];
        }
        let mut arms = vec![Arm::default(); 2 * contacts.len()];
        for (atom, arm) in contacts {
            let back = Arm { atom, direction: scale(arm.direction, -1.0), ..arm };
            for (from, arm) in [(atom, arm), (arm.atom, back)] {
                arms[starts[from + 1]] = arm;
                starts[from + 1] += 1;
            }
        }
        Ok(Self { structure, starts, arms })
    }

    pub(super) fn atoms(&self) -> std::ops::Range<usize> {
        0..self.structure.elements.len()
    }

    pub(super) fn element(&self, atom: usize) -> Element {
        self.structure.elements[atom]
    }

    pub(super) fn arms(&self, atom: usize) -> &[Arm] {
        &self.arms[self.starts[atom]..self.starts[atom + 1]]
    }
}

/// The number of bonds that completes the octet. Metals have none fixed.
pub(super) fn valence(element: Element) -> Option<usize> {
    match element.number() {
        2 | 10 | 18 | 36 | 54 => Some(0),
        1 | 9 | 17 | 35 | 53 => Some(1),
        8 | 16 | 34 => Some(2),
        5 | 7 | 15 | 33 => Some(3),
        6 | 14 | 32 => Some(4),
        _ => None,
    }
}

/// The most neighbours in a neutral molecule. Past the second period there may be more than an octet's.
fn usual_neighbours(element: Element) -> usize {
    valence(element).filter(|_| element.number() <= 10).unwrap_or(6)
}

/// Each pair within reach, once. It stops at the first overlap, so a heap of atoms costs little.
fn contacts(structure: &Structure, reach_angstrom: f64) -> Result<Vec<(usize, Arm)>, Refusal> {
    let elements = &structure.elements;
    let radii: Vec<f64> =
        elements.iter().map(|element| element.covalent_radius_angstrom()).collect();
    let cutoff_angstrom = 2.0 * radii.iter().copied().fold(0.0, f64::max) + reach_angstrom;
    // A cell in the wrong unit would call for hundreds of images of each atom.
    let axes = structure.cell.iter().flat_map(Cell::axes);
    let copies: f64 = axes.map(|(_, dual)| 1.0 + 2.0 * cutoff_angstrom * norm(dual)).product();
    if copies * elements.len() as f64 > 4.0 * MAX_ATOMS as f64 {
        return Err(Refusal::TooLarge);
    }
    let mut contacts = Vec::with_capacity(elements.len() + 8);
    let overlap = visit_neighbours(structure, cutoff_angstrom, |atom, neighbours| {
        for other in neighbours {
            let offset = other.offset_angstrom;
            if other.atom < atom || other.atom == atom && offset < [0.0; 3] {
                continue;
            }
            let (length_angstrom, sum) = (norm(offset), radii[atom] + radii[other.atom]);
            if length_angstrom < OVERLAP_SHARE * sum {
                let atoms = [atom, other.atom].map(|atom| structure.label(atom));
                return ControlFlow::Break(Refusal::Overlap {
                    atoms,
                    distance_angstrom: length_angstrom,
                });
            }
            let stretch_angstrom = length_angstrom - sum;
            let has_hydrogen = elements[atom].min(elements[other.atom]) == Element::H;
            let most_angstrom = if has_hydrogen { HYDROGEN_STRETCH_ANGSTROM } else { f64::MAX };
            if stretch_angstrom < most_angstrom.min(reach_angstrom) {
                let direction = scale(offset, 1.0 / length_angstrom);
                contacts.push((
                    atom,
                    Arm { atom: other.atom, direction, length_angstrom, stretch_angstrom },
                ));
            }
        }
        ControlFlow::Continue(())
    });
    overlap.break_value().map_or(Ok(contacts), Err)
}
