//! Tells a usable geometry from a tangled or distorted one.

use super::energy::{LONGEST_REACH, for_close_pairs};
use super::field::Field;
use crate::chem::geometry::{across, chiral_volume, unit};
use crate::vector::{Vector, dot, norm, sub};

const MAX_STRETCH_ANGSTROM: f64 = 0.08;
/// Beyond this many degrees from its target an angle is strained, and then broken.
const ANGLE_LIMITS_DEG: [f64; 2] = [20.0, 32.0];
/// The same at atoms of three- and four-membered rings, whose targets are less sure.
const SMALL_RING_ANGLE_LIMITS_DEG: [f64; 2] = [20.0, 50.0];
/// The same for the twist of a double or aromatic bond.
const TWIST_LIMITS_DEG: [f64; 2] = [45.0, 75.0];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Sound,
    /// Acceptable if nothing better exists, as in some cages.
    Strained,
    Broken,
}

impl Field {
    /// Checks bonds, angles, stereochemistry and collisions, except among the `given` atoms.
    pub fn judge(&self, positions: &[Vector], given: impl Fn(usize) -> bool) -> Verdict {
        let judged = |atoms: &[usize]| !atoms.iter().all(|&atom| given(atom));
        let arm = |from: usize, to: usize| sub(positions[to], positions[from]);
        let degrees_between =
            |first, second| dot(unit(first), unit(second)).clamp(-1.0, 1.0).acos().to_degrees();
        let mut verdict = Verdict::Sound;
        let mut check = |error: f64, [strained, broken]: [f64; 2]| {
            verdict = verdict.max(match error.abs() {
                error if error < strained => Verdict::Sound,
                error if error < broken => Verdict::Strained,
                _ => Verdict::Broken,
            });
        };
        for stretch in self.stretches.iter().filter(|term| judged(&term.atoms)) {
            let length = norm(arm(stretch.atoms[0], stretch.atoms[1]));
            check(length - stretch.length, [MAX_STRETCH_ANGSTROM; 2]);
        }
        for bend in self.bends.iter().filter(|term| judged(&term.atoms)) {
            let [a, apex, c] = bend.atoms;
            let limits = if self.spheres[apex].is_in_small_ring {
                SMALL_RING_ANGLE_LIMITS_DEG
            } else {
                ANGLE_LIMITS_DEG
            };
            check(
                degrees_between(arm(apex, a), arm(apex, c)) - bend.cosine.acos().to_degrees(),
                limits,
            );
        }
        for torsion in self.torsions.iter().filter(|term| term.is_stiff && judged(&term.atoms)) {
            let [a, b, c, d] = torsion.atoms;
            let axis = unit(arm(b, c));
            let dihedral = degrees_between(across(arm(b, a), axis), across(arm(c, d), axis));
            match torsion.barriers[0] {
                // Bridgehead alkenes exist, however twisted.
                _ if !torsion.is_stereo() => {
                    check(dihedral.min(180.0 - dihedral), [TWIST_LIMITS_DEG[0], f64::INFINITY])
                }
                ..0.0 => check(dihedral, TWIST_LIMITS_DEG),
                _ => check(180.0 - dihedral, TWIST_LIMITS_DEG),
            }
        }
        let mut is_broken =
            self.centres.iter().filter(|centre| !given(centre.atom)).any(|centre| {
                let direction =
                    |atom| positions.get(atom).map_or([0.0; 3], |_| unit(arm(centre.atom, atom)));
                chiral_volume(centre.neighbours.map(direction)) <= 0.1
            });
        for_close_pairs(positions, LONGEST_REACH / 2.0, |atoms, distance| {
            let [first, second] = atoms.map(|atom| self.spheres[atom]);
            let collide = distance < 0.5 * (first.radius + second.radius);
            is_broken |= collide && judged(&atoms) && self.repulsion_factor(atoms) > 0.0;
        });
        if is_broken { Verdict::Broken } else { verdict }
    }
}
