//! The tight-binding model that the network starts from, and corrects.
//!
//! Its numbers are rough. They need only put the full states below the empty ones, with π* first.

use super::blocks::{COLUMNS, Kind, ORBITALS, column};
use crate::tensor_net::graph::{ClosePair, smooth_step};
use crate::tensor_net::harmonics;

/// n nᵀ − I/3 is this times the harmonics of n.
const AXIAL: f32 = 0.816_496_6;

/// The potential of half a hole at a distance, relative to the vacuum.
fn hole_ev(distance_angstrom: f32) -> f32 {
    -7.2 / (distance_angstrom * distance_angstrom + 4.8).sqrt()
}

/// The levels of a heavy atom at a distance from the hole.
pub(super) fn levels_ev(atomic_number: u8, distance_angstrom: f32) -> [f32; ORBITALS] {
    let below_carbon_ev = match atomic_number {
        7 => 1.5,
        8 => 3.0,
        9 => 5.0,
        16 => 2.0,
        17 => 3.5,
        _ => 0.0,
    };
    let hole_ev = hole_ev(distance_angstrom);
    let p_ev = hole_ev - 4.2 - below_carbon_ev;
    [hole_ev - 8.0 - 1.5 * below_carbon_ev, p_ev, p_ev, p_ev, 0.5 * hole_ev + 0.5]
}

/// The level of a hydrogen, by its heavy atom's distance from the hole.
pub(super) fn hydrogen_level_ev(distance_angstrom: f32) -> f32 {
    hole_ev(distance_angstrom) - 3.0
}

/// The row of every atom: a hole sees its own p orbitals.
pub(super) fn atom() -> Vec<f32> {
    let mut row = vec![0.0; COLUMNS];
    row[column(Kind::Dipole, 0, 4, 0)] = 2.0;
    row
}

/// Fills the row of a pair: Slater and Koster's couplings, and a deep level for a cut bond.
pub(super) fn pair(row: &mut [f32], atomic_numbers: [u8; 2], pair: ClosePair) {
    let (distance, harmonics) = (pair.distance_angstrom, harmonics::of_direction(pair.direction()));
    let mut set = |kind, rank: usize, part, size_ev: f32| {
        let shape = [&[1.0], &harmonics[..3], &harmonics[3..]][rank];
        for (component, value) in shape.iter().enumerate() {
            row[column(kind, rank, part, component)] = size_ev * value;
        }
    };
    let is_hydrogen = atomic_numbers[1] == 1;
    let third_row = atomic_numbers.iter().filter(|&&number| number > 10).count() as f32;
    let bond_angstrom = if is_hydrogen { 1.1 } else { 1.4 } + 0.25 * third_row;
    let overlap = (1.5 * (bond_angstrom - distance)).exp() * pair.envelope;
    if is_hydrogen {
        set(Kind::Ground, 0, 0, -5.0 * overlap);
        set(Kind::Ground, 1, 1, -5.0 * overlap);
        return;
    }
    // The pair in the other direction adds as much again, so ssσ is −4, ppσ 6 and ppπ −3.
    set(Kind::Ground, 0, 0, -2.0 * overlap);
    set(Kind::Ground, 1, 0, 5.0 * overlap);
    set(Kind::Ground, 2, 0, 4.5 * AXIAL * overlap);
    set(Kind::Ground, 0, 3, -0.2 * (overlap * pair.envelope).sqrt());
    // The hybrid 0.55 s + 0.83 p that points at a missing neighbour would lie among the π* states.
    let depth_ev = -24.0 * smooth_step((2.2 - distance) / 0.4) * pair.envelope;
    set(Kind::Other, 0, 0, 0.3 * depth_ev);
    set(Kind::Other, 1, 0, 0.917 * depth_ev);
    set(Kind::Other, 0, 4, 0.7 / 3.0 * depth_ev);
    set(Kind::Other, 2, 0, 0.7 * AXIAL * depth_ev);
}
