//! Barriers to rotation, in kcal/mol. They are round figures that give the known conformers of
//! simple molecules.

use super::targets::Surroundings;
use crate::chem::{BondKind, Link};

/// Smaller rings decide by themselves whether their esters and amides are cis or trans.
const SMALLEST_FREE_RING: u16 = 9;

/// The one-, two- and threefold barriers of the torsion between two arms of a bond. It has this
/// `share` of all the torsions about that bond.
pub(super) fn barriers(
    surroundings: &Surroundings,
    index: usize,
    arms: [Link; 2],
    share: f64,
) -> [f64; 3] {
    let (molecule, pi) = (surroundings.molecule, &surroundings.pi);
    let bond = &molecule.bonds[index];
    let numbers = bond.atoms.map(|atom| molecule.number(atom));
    let ends = arms.map(|arm| molecule.number(arm.atom));
    let trigonal = bond.atoms.map(|atom| {
        pi.electrons[atom] == 1
            || molecule.number(atom) != 16 && molecule.bonds_of(atom).any(|bond| bond.order > 1)
    });
    let order = |bond: usize| {
        if pi.orders[bond] > 0.0 {
            pi.orders[bond]
        } else {
            f64::from(molecule.bonds[bond].order - 1)
        }
    };
    let is_free = !(1..SMALLEST_FREE_RING).contains(&bond.smallest_ring);
    let is_carbonyl = |side: usize| {
        (numbers[side], ends[side], molecule.neighbours(arms[side].atom).len()) == (6, 8, 1)
    };

    if trigonal == [true; 2] || pi.orders[index] > 0.0 && trigonal != [false; 2] {
        let z_preference = |acyl: usize| match (numbers[1 - acyl], ends[1 - acyl]) {
            _ if !is_carbonyl(acyl) || trigonal[1 - acyl] => 0.0,
            (8, _) => 5.0,
            (7, 6..) => 2.5,
            _ => 0.0,
        };
        // Acids, esters and amides are Z, and heteroatoms on neighbouring rings face apart.
        let onefold = match (bond.order, numbers, ends) {
            _ if !is_free => 0.0,
            (1, [6, 6], [7..=16, 7..=16]) => 1.0,
            _ => -z_preference(0) - z_preference(1),
        };
        let base = match (surroundings.is_in_flat_ring(index), trigonal) {
            (true, _) => 9.0,
            (_, [true, true]) => 1.5,
            _ => 4.5,
        };
        // Flat cyclooctatetraenes would be antiaromatic, which the bond orders do not show.
        let share = if (bond.kind, bond.smallest_ring, numbers) == (BondKind::Single, 8, [6, 6]) {
            0.25 * share
        } else {
            share
        };
        return [onefold, -share * (base + 50.0 * order(index).powi(2)), 0.0];
    }
    if let Some(side) = trigonal.iter().position(|&is| is) {
        // A saturated atom eclipses the double bond next to it; a carbonyl, with its heavy arm.
        let n_arms = (molecule.neighbours(bond.atoms[1 - side]).len() - 1) as f64;
        let onefold = if is_free && is_carbonyl(side) && ends[1 - side] > 1 { -1.6 } else { 0.0 };
        return [onefold, 0.0, -1.5 * order(arms[side].bond) / n_arms];
    }
    let is_divalent = bond.atoms.iter().all(|&atom| molecule.neighbours(atom).len() == 2);
    let factor = |number| match number {
        6 => 1.65,
        7 => 1.2,
        _ => 0.8,
    };
    match numbers {
        // The lone pairs of disulphides and peroxides avoid each other.
        [16, 16] if is_divalent => [0.0, 7.0, 0.0],
        [8 | 16, 8 | 16] if is_divalent => [1.5, 2.5, 0.0],
        _ => [0.0, 0.0, share * factor(numbers[0]) * factor(numbers[1])],
    }
}
