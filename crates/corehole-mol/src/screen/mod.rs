//! Whether coordinates are those of neutral, closed-shell molecules with all their hydrogens.

mod charges;
mod matching;
mod refusal;
mod shape;
mod skeleton;

pub use refusal::{AtomLabel, Refusal};
pub(crate) use shape::is_flat;

use crate::limits::{MAX_ATOMS, MAX_COORDINATE_ANGSTROM};
use crate::vector::scale;
use crate::{BOHR_ANGSTROM, Cell, Element, Structure};
use skeleton::Skeleton;

/// How far past the covalent radii bonds are sought: at first, and again for the few molecules
/// with very long bonds (N₂O₄, a hot cage) if that fails.
const REACHES_ANGSTROM: [f64; 2] = [0.3, 0.5];

impl Structure {
    /// Checks that this is one or more neutral, closed-shell molecules of the allowed elements, with
    /// all their hydrogens, in 3D and in ångström. It takes time proportional to the atoms.
    pub fn screen(&self, allowed: &[Element]) -> Result<(), Refusal> {
        self.check_lists(allowed)?;
        let Err(refusal) = self.check_chemistry(REACHES_ANGSTROM[0]) else { return Ok(()) };
        if self.check_chemistry(REACHES_ANGSTROM[1]).is_ok() {
            return Ok(());
        }
        let units = [("bohr", BOHR_ANGSTROM), ("nm", 10.0), ("pm", 0.01), ("metres", 1e10)];
        let fits = |&(_, unit_angstrom): &(&str, f64)| {
            self.scaled(unit_angstrom).check_chemistry(REACHES_ANGSTROM[0]).is_ok()
        };
        Err(match units.into_iter().find(fits) {
            Some((unit, _)) => Refusal::Unit(unit),
            None if self.cell.is_some() => Refusal::InCell(Box::new(refusal)),
            None if shape::is_scaled_drawing(self, &refusal) => Refusal::Drawing,
            None => refusal,
        })
    }

    /// The checks that need no bonds.
    pub(crate) fn check_lists(&self, allowed: &[Element]) -> Result<(), Refusal> {
        match (self.elements.len(), self.positions_angstrom.len()) {
            (elements, positions) if elements != positions => {
                return Err(Refusal::Lengths { elements, positions });
            }
            (0, _) => return Err(Refusal::Empty),
            (atoms, _) if atoms > MAX_ATOMS => return Err(Refusal::TooLarge),
            _ => check_elements(self.elements.iter().copied(), allowed)?,
        }
        let is_sound =
            |position: &[f64; 3]| position.iter().all(|x| x.abs() <= MAX_COORDINATE_ANGSTROM);
        let unsound = self.positions_angstrom.iter().position(|position| !is_sound(position));
        unsound.map_or(Ok(()), |atom| Err(Refusal::Coordinate(self.label(atom))))
    }

    pub(crate) fn label(&self, index: usize) -> AtomLabel {
        AtomLabel { element: self.elements[index], index }
    }

    fn check_chemistry(&self, reach_angstrom: f64) -> Result<(), Refusal> {
        let skeleton = Skeleton::new(self, reach_angstrom)?;
        shape::check(&skeleton)?;
        charges::check(&skeleton)
    }

    fn scaled(&self, factor: f64) -> Self {
        let cell = self.cell.and_then(|cell| {
            Cell::new(cell.vectors_angstrom().map(|vector| scale(vector, factor)), cell.periodic())
                .ok()
        });
        let positions_angstrom =
            self.positions_angstrom.iter().map(|&at| scale(at, factor)).collect();
        Self { name: String::new(), elements: self.elements.clone(), positions_angstrom, cell }
    }
}

pub(crate) fn check_elements(
    elements: impl Iterator<Item = Element>,
    allowed: &[Element],
) -> Result<(), Refusal> {
    let mut found: Vec<Element> = elements.filter(|element| !allowed.contains(element)).collect();
    found.sort_unstable();
    found.dedup();
    if found.is_empty() {
        Ok(())
    } else {
        Err(Refusal::Elements { found, allowed: allowed.to_vec() })
    }
}
