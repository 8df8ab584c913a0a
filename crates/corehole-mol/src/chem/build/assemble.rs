//! Puts a molecule together from rigid pieces: ring systems and single atoms, each with the atoms
//! bonded to it. Neighbouring pieces overlap in one bond, about which they can turn.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::embed;
use super::field::Field;
use super::rotor::{N_TURNS, Placed, Rotor};
use crate::chem::geometry::{Frame, across, chiral_volume, unit};
use crate::chem::{Bond, BondKind, Link, Molecule, Ring};
use crate::vector::{Vector, add_scaled, cross, dot, norm, scale, sub};

/// Components are built this far apart, so that they do not feel each other.
const COMPONENT_SPACING_ANGSTROM: f64 = 1e4;

/// A ring system or a single atom, and then its neighbours.
struct Piece {
    atoms: Vec<usize>,
    positions: Vec<Vector>,
}

enum Task {
    /// Attach the piece at the second atom of this bond. The vector marks the first atom's plane.
    Attach([usize; 2], Vector),
    /// Everything beyond this rotor has been placed.
    Close(usize),
}

/// Positions for a molecule whose hydrogens are all atoms, or `None` if a ring system has no sound
/// shape. Each torsion's energies get up to `noise` kcal/mol added, to find other conformers.
pub(super) fn assemble(
    molecule: &Molecule,
    field: &Field,
    noise: f64,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Vector>> {
    let (piece_of, n_pieces) = molecule.adjacency.pieces(|bond| molecule.bonds[bond].in_ring());
    let mut cores = vec![Vec::new(); n_pieces];
    piece_of.iter().enumerate().for_each(|(atom, &piece)| cores[piece].push(atom));
    let mut roots: Vec<&Vec<usize>> = cores.iter().collect();
    roots.sort_by_key(|core| (Reverse(core.len()), molecule.neighbours(core[0]).len() < 2));

    let mut placed = Placed::new(piece_of.len());
    let (mut tasks, mut rotors) = (Vec::new(), Vec::<Rotor>::new());
    let mut offset = 0.0;
    for core in roots {
        if placed.has(core[0]) {
            continue;
        }
        let piece = Piece::new(molecule, field, core, rng)?;
        for (&atom, &[x, y, z]) in piece.atoms.iter().zip(&piece.positions) {
            placed.add(atom, [x + offset, y, z]);
        }
        offset += COMPONENT_SPACING_ANGSTROM;
        tasks.extend(onward_tasks(molecule, &placed, core, [0.0; 3]));
        while let Some(task) = tasks.pop() {
            match task {
                Task::Close(rotor) => rotors[rotor].moved.end = placed.order.len(),
                Task::Attach(axis, side) => {
                    let core = &cores[piece_of[axis[1]]];
                    let start = placed.order.len();
                    Piece::new(molecule, field, core, rng)?.attach(
                        molecule,
                        &mut placed,
                        axis,
                        side,
                    );
                    let rotor = Rotor { axis, moved: start..placed.order.len() };
                    let bias = [0; N_TURNS].map(|_| noise * rng.random::<f64>());
                    placed.turn(field, &rotor, bias);
                    tasks.push(Task::Close(rotors.len()));
                    rotors.push(rotor);
                    tasks.extend(onward_tasks(molecule, &placed, core, side));
                }
            }
        }
    }
    placed.settle(field, &rotors);
    placed.flip_polar_groups(field, &rotors);
    placed.unbalance(field, &rotors);
    Some(placed.positions)
}

/// Places the missing hydrogens of each atom around the neighbours that it has.
pub(super) fn place_hydrogens(molecule: &Molecule, field: &Field, placed: &mut Placed) {
    let mut rotors = Vec::new();
    for atom in placed.order.clone() {
        let (present, missing): (Vec<Link>, Vec<Link>) =
            molecule.neighbours(atom).iter().partition(|link| placed.has(link.atom));
        let origin = placed.positions[atom];
        let mut arms: Vec<Vector> =
            present.iter().map(|link| unit(sub(placed.positions[link.atom], origin))).collect();
        complete_arms(&mut arms, present.len() + missing.len(), field.mean_angle(atom));
        let start = placed.order.len();
        for (link, &arm) in missing.iter().zip(&arms[present.len()..]) {
            placed.add(link.atom, add_scaled(origin, field.stretches[link.bond].length, arm));
        }
        if let ([stem], false) = (&present[..], missing.is_empty()) {
            rotors.push(Rotor { axis: [stem.atom, atom], moved: start..placed.order.len() });
        }
    }
    placed.settle(field, &rotors);
}

/// The bonds from a placed core to pieces that are not yet placed.
fn onward_tasks(
    molecule: &Molecule,
    placed: &Placed,
    core: &[usize],
    inherited: Vector,
) -> Vec<Task> {
    let mut tasks = Vec::new();
    for &atom in core {
        let arm = |to: usize| sub(placed.positions[to], placed.positions[atom]);
        for link in molecule.neighbours(atom) {
            if molecule.neighbours(link.atom).iter().any(|next| !placed.has(next.atom)) {
                let mut sides = molecule
                    .neighbours(atom)
                    .iter()
                    .map(|other| across(arm(other.atom), unit(arm(link.atom))));
                // A straight atom has no plane of its own.
                let side = sides.find(|&side| norm(side) > 0.2).unwrap_or(inherited);
                tasks.push(Task::Attach([atom, link.atom], side));
            }
        }
    }
    tasks
}

impl Piece {
    fn new(
        molecule: &Molecule,
        field: &Field,
        core: &[usize],
        rng: &mut ChaCha8Rng,
    ) -> Option<Self> {
        let links = core.iter().flat_map(|&atom| molecule.neighbours(atom));
        let outward = links.filter(|link| !molecule.bonds[link.bond].in_ring());
        let atoms: Vec<usize> =
            core.iter().copied().chain(outward.clone().map(|link| link.atom)).collect();
        if core.len() > 1 || atoms.len() > 5 {
            let positions = embed::best_shape(
                &field.among(&atoms),
                &chairs(molecule, core),
                n_shapes(molecule, core),
                rng,
            )?;
            return Some(Self { atoms, positions });
        }
        let mut arms = Vec::with_capacity(4);
        complete_arms(&mut arms, atoms.len() - 1, field.mean_angle(core[0]));
        let is_mirrored = match field.centres.iter().find(|centre| centre.atom == core[0]) {
            Some(centre) => {
                let arm = |atom| {
                    atoms[1..]
                        .iter()
                        .position(|&other| other == atom)
                        .map_or([0.0; 3], |place| arms[place])
                };
                chiral_volume(centre.neighbours.map(arm)) < 0.0
            }
            None => rng.random(),
        };
        let sign = if is_mirrored { -1.0 } else { 1.0 };
        let ends = outward
            .zip(arms)
            .map(|(link, arm)| scale(arm, sign * field.stretches[link.bond].length));
        Some(Self { positions: [[0.0; 3]].into_iter().chain(ends).collect(), atoms })
    }

    /// Lays the piece's copy of a bond on the placed one, and adds the piece's other atoms.
    fn attach(
        &self,
        molecule: &Molecule,
        placed: &mut Placed,
        [from, to]: [usize; 2],
        side: Vector,
    ) {
        let own =
            |atom| self.positions[self.atoms.iter().take_while(|&&other| other != atom).count()];
        let next = molecule
            .neighbours(to)
            .iter()
            .find(|link| link.atom != from)
            .map_or(from, |link| link.atom);
        let source = Frame::new(own(to), sub(own(to), own(from)), sub(own(to), own(next)));
        let target = Frame::new(
            placed.positions[to],
            sub(placed.positions[to], placed.positions[from]),
            side,
        );
        for (&atom, &position) in self.atoms.iter().zip(&self.positions) {
            if !placed.has(atom) {
                placed.add(atom, target.global(source.local(position)));
            }
        }
    }
}

/// The six-membered rings of single bonds in a ring system, by their atoms' places in it.
fn chairs(molecule: &Molecule, core: &[usize]) -> Vec<[usize; 6]> {
    let is_saturated = |&bond: &usize| {
        molecule.bonds[bond].kind == BondKind::Single && !molecule.bonds[bond].conjugated
    };
    let places = |ring: &Ring| {
        let places: Option<Vec<usize>> =
            ring.atoms.iter().map(|atom| core.binary_search(atom).ok()).collect();
        places?.try_into().ok()
    };
    molecule
        .rings
        .iter()
        .filter(|ring| ring.bonds.iter().all(is_saturated))
        .filter_map(places)
        .collect()
}

/// How many shapes of a ring system to compare: more, the more of its bonds can turn.
fn n_shapes(molecule: &Molecule, core: &[usize]) -> usize {
    let bonds = core.iter().flat_map(|&atom| molecule.bonds_of(atom));
    let can_turn = |bond: &&Bond| {
        bond.kind == BondKind::Single && bond.smallest_ring >= if bond.conjugated { 7 } else { 5 }
    };
    // Each bond was met from both its ends.
    let n_turning = bonds.filter(can_turn).count() / 2;
    (1 + 2 * n_turning / 3).min(12)
}

/// Adds unit vectors until an atom has `count` arms, about `angle` radians from each other.
fn complete_arms(arms: &mut Vec<Vector>, count: usize, angle: f64) {
    let (sine, cosine) = angle.sin_cos();
    while arms.len() < count {
        let next = match arms[..] {
            [] => [1.0, 0.0, 0.0],
            [first] => Frame::new([0.0; 3], first, [0.0; 3]).global([cosine, sine, 0.0]),
            [first, second] => {
                let frame = Frame::new(
                    [0.0; 3],
                    sub(first, second),
                    scale(add_scaled(first, 1.0, second), -1.0),
                );
                let half = (0.5 + 0.5 * dot(first, second)).max(1e-6).sqrt();
                let is_flat = count == 3 && angle > TAU / 3.0 - 1e-6;
                let outward = if is_flat { 1.0 } else { (-cosine / half).clamp(0.0, 0.97) };
                frame.global([0.0, outward, (1.0 - outward * outward).sqrt()])
            }
            [first, second, third, ..] => {
                let normal = unit(cross(sub(second, first), sub(third, first)));
                scale(normal, -dot(normal, first).signum())
            }
        };
        arms.push(next);
    }
}
