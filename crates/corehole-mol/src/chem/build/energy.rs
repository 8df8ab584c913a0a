//! The force field's energy and gradient.

use super::field::{Field, Torsion};
use crate::vector::{Vector, add_scaled, cross, dot, norm, scale, sub};

/// In kcal/mol/Å², for `stiffness (r - length)²`.
const STRETCH_STIFFNESS: f64 = 400.0;
/// The reach of the hard core, as a share of the whole.
const CORE_SHARE: f64 = 0.68;
/// No two atoms feel each other from farther away, in ångström.
pub(super) const LONGEST_REACH: f64 = 4.3;

/// Two atoms that are not bonded: `strength (1 - r²/reach²)⁴` within their reach.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub atoms: [usize; 2],
    strength: f64,
    inverse_square_reach: f64,
}

impl Contact {
    pub fn energy(&self, square_distance: f64) -> f64 {
        self.strength * (1.0 - square_distance * self.inverse_square_reach).max(0.0).powi(4)
    }
}

impl Torsion {
    /// The energy at this cosine of the dihedral angle, and its derivative by the cosine.
    pub fn energy(&self, cosine: f64) -> (f64, f64) {
        let [one, two, three] = self.barriers;
        let square = cosine * cosine;
        let energy =
            0.5 * one * cosine + two * (square - 0.5) + three * cosine * (2.0 * square - 1.5);
        (energy, 0.5 * one + 2.0 * two * cosine + three * (6.0 * square - 1.5))
    }
}

impl Field {
    /// Reports the terms between two atoms that can come within `distance` of each other.
    pub fn visit_contacts(
        &self,
        atoms: [usize; 2],
        distance: f64,
        mut report: impl FnMut(Contact),
    ) {
        let [first, second] = atoms.map(|atom| self.spheres[atom]);
        let can_bond = first.is_polar_hydrogen && second.is_acceptor
            || second.is_polar_hydrogen && first.is_acceptor;
        let reach = if can_bond { 3.2 } else { first.radius + second.radius };
        if distance >= reach {
            return;
        }
        let mut add = |strength, reach: f64| {
            report(Contact { atoms, strength, inverse_square_reach: reach.powi(-2) })
        };
        match self.repulsion_factor(atoms) {
            0.0 => {}
            1.0 if can_bond => {
                // Together, a well about 4 kcal/mol deep at 1.8 Å.
                add(-19.0, reach);
                add(170.0, 2.05);
            }
            _ if can_bond => {}
            factor => {
                let strength = first.hardness * second.hardness;
                add(factor * strength, reach);
                // A hard core, against which even a rigid cage must bend.
                if factor == 1.0 && distance < CORE_SHARE * reach {
                    add(20.0 * strength, CORE_SHARE * reach);
                }
            }
        }
    }

    pub fn repulsion_factor(&self, [first, second]: [usize; 2]) -> f64 {
        self.near[first].iter().find(|near| near.0 == second).map_or(1.0, |near| near.1)
    }

    /// The contacts that act now, or would if their atoms came `margin` ångström closer.
    pub fn contacts(&self, positions: &[Vector], margin: f64) -> Vec<Contact> {
        let mut contacts = Vec::with_capacity(8 * positions.len());
        for_close_pairs(positions, LONGEST_REACH + margin, |atoms, distance| {
            self.visit_contacts(atoms, distance - margin, |contact| contacts.push(contact));
        });
        contacts
    }

    /// Returns the energy and stores its gradient.
    pub fn energy(
        &self,
        contacts: &[Contact],
        positions: &[Vector],
        gradient: &mut [Vector],
    ) -> f64 {
        gradient.fill([0.0; 3]);
        let mut add = |atom: usize, factor, vector| {
            gradient[atom] = add_scaled(gradient[atom], factor, vector)
        };
        let arm = |from: usize, to: usize| sub(positions[to], positions[from]);
        let mut energy = 0.0;
        for stretch in &self.stretches {
            let [a, b] = stretch.atoms;
            let (arm, length) = (arm(a, b), norm(arm(a, b)).max(1e-9));
            let excess = length - stretch.length;
            energy += STRETCH_STIFFNESS * excess * excess;
            let slope = 2.0 * STRETCH_STIFFNESS * excess / length;
            add(b, slope, arm);
            add(a, -slope, arm);
        }
        for bend in &self.bends {
            let [a, apex, c] = bend.atoms;
            let (cosine, by_first, by_last) = cosine_between(arm(apex, a), arm(apex, c));
            let excess = cosine - bend.cosine;
            let (term, slope) =
                if bend.cosine == -1.0 { (excess, 1.0) } else { (excess * excess, 2.0 * excess) };
            energy += bend.stiffness * term;
            for (end, derivative) in [(a, by_first), (c, by_last)] {
                add(end, bend.stiffness * slope, derivative);
                add(apex, -bend.stiffness * slope, derivative);
            }
        }
        for torsion in &self.torsions {
            let [a, b, c, d] = torsion.atoms;
            let (first, axis, last) = (arm(b, a), arm(b, c), arm(c, d));
            let (cosine, by_near, by_far) = cosine_between(cross(first, axis), cross(last, axis));
            let (term, slope) = torsion.energy(cosine);
            energy += term;
            let by_axis = add_scaled(cross(by_near, first), 1.0, cross(by_far, last));
            for (from, to, derivative) in
                [(b, a, cross(axis, by_near)), (b, c, by_axis), (c, d, cross(axis, by_far))]
            {
                add(to, slope, derivative);
                add(from, -slope, derivative);
            }
        }
        for contact in contacts {
            let [a, b] = contact.atoms;
            let arm = arm(a, b);
            let overlap = 1.0 - dot(arm, arm) * contact.inverse_square_reach;
            if overlap > 0.0 {
                let cubed = contact.strength * overlap.powi(3);
                energy += cubed * overlap;
                let slope = -8.0 * cubed * contact.inverse_square_reach;
                add(b, slope, arm);
                add(a, -slope, arm);
            }
        }
        energy
    }
}

pub(super) fn for_close_pairs(
    positions: &[Vector],
    cutoff: f64,
    mut report: impl FnMut([usize; 2], f64),
) {
    for (second, &position) in positions.iter().enumerate() {
        for (first, &other) in positions[..second].iter().enumerate() {
            let offset = sub(position, other);
            if dot(offset, offset) < cutoff * cutoff {
                report([first, second], norm(offset));
            }
        }
    }
}

/// The cosine of the angle between two vectors, and its derivatives by each.
#[inline]
fn cosine_between(first: Vector, second: Vector) -> (f64, Vector, Vector) {
    let squares = [dot(first, first) + 1e-12, dot(second, second) + 1e-12];
    let inverse = 1.0 / (squares[0] * squares[1]).sqrt();
    let cosine = dot(first, second) * inverse;
    let along = -cosine * inverse * inverse;
    let derivative = |own, other, other_square: f64| {
        add_scaled(scale(other, inverse), along * other_square, own)
    };
    (cosine, derivative(first, second, squares[1]), derivative(second, first, squares[0]))
}
