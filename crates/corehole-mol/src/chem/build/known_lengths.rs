//! Gas-phase lengths of the bonds that the fitted structures lack, or have only from a force field:
//! those of diatomics, of cumulated groups, and between electronegative atoms.

use super::targets::is_linear;
use crate::chem::{Bond, BondKind, Molecule};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    End,
    Straight,
    Bent,
    Branched,
}

/// The length in ångström, if the bond is of such a kind.
pub(super) fn known_length(molecule: &Molecule, bond: &Bond) -> Option<f64> {
    use Shape::{Bent, Branched, End, Straight};
    let mut ends = bond.atoms.map(|atom| {
        let shape = match molecule.neighbours(atom).len() {
            1 => End,
            2 if is_linear(molecule, atom) => Straight,
            2 => Bent,
            _ => Branched,
        };
        (molecule.number(atom), shape)
    });
    ends.sort_unstable();
    let is_double = bond.kind == BondKind::Double;
    Some(match ends {
        [(1, _), (1, _)] => 0.741,
        [(1, _), (9, _)] => 0.917,
        [(1, _), (17, _)] => 1.275,
        [(6, End), (8, End)] => 1.128,
        [(6, End), (16, End)] => 1.535,
        [(7, End), (7, End)] => 1.098,
        [(8, End), (8, End)] => 1.208,
        // Carbon dioxide, ketenes and isocyanates, and their sulphur analogues.
        [(6, Straight), (8, End)] => 1.163,
        [(6, Straight), (16, End)] => 1.56,
        [(6, Straight), (7, Bent)] if is_double => 1.21,
        // Cumulenes and allenes.
        [(6, Straight), (6, Straight)] if is_double => 1.28,
        [(6, Straight), (6, Branched)] if is_double => 1.31,
        // Isocyanides, nitrile oxides, nitrous oxide, azides and diazo compounds.
        [(6, End | Straight), (7, Straight)] if bond.order > 1 => 1.166,
        [(7, Straight), (8, End)] => 1.19,
        [(7, End), (7, Straight)] => 1.13,
        [(7, Straight), (7, Bent)] => 1.24,
        [(6, Branched), (7, Straight)] if is_double => 1.30,
        // Ozone, peroxides and sulphur dioxide.
        [(8, End), (8, Bent)] => 1.272,
        [(8, _), (8, _)] => 1.46,
        [(8, End), (16, Bent)] => 1.431,
        [(7, _), (9, _)] => 1.37,
        [(7, _), (17, _)] => 1.75,
        [(8 | 9, _), (9, _)] => 1.41,
        [(8, _), (17, End)] => 1.69,
        [(9, _), (16, _)] => 1.57,
        [(9, _), (17, _)] => 1.63,
        [(17, _), (17, _)] => 1.988,
        _ => return None,
    })
}
