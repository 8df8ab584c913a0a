//! Shapes for ring systems, by stochastic proximity embedding (Agrafiotis, J. Comput. Chem. 24,
//! 1215, 2003): pairs of atoms are nudged towards their allowed distances, one after another.
//!
//! A fourth dimension, squeezed out at the end, lets atoms pass each other on the way.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::field::Field;
use super::judge::Verdict;
use crate::chem::graph::Adjacency;
use crate::vector::{Vector, cross, dot, sub};

const UNFOLDING_ROUNDS: usize = 12;
const SHAPING_ROUNDS: usize = 40;
/// Bounds the time spent on a system that has no sound shape, in pairs of atoms times tries.
const MAX_WORK: usize = 3_000_000;
const MAX_FAILURES: usize = 40;
/// The RMS force, in kcal/mol/Å, at which shapes are compared.
const ROUGH_TOLERANCE: f64 = 0.2;

/// Shapes whose energies differ by less, in kcal/mol, are taken for the same.
const EQUAL_ENERGY: f64 = 0.15;

type Point = [f64; 4];

/// What is known about the distance between two atoms.
#[derive(Clone, Copy)]
struct Bound {
    atoms: [usize; 2],
    least: f64,
    most: f64,
    /// The distance in an unfolded molecule.
    unfolded: f64,
    weight: f64,
}

/// The lowest of about `n_shapes` shapes. The search ends early when it finds the lowest thrice.
/// Most tries, but not all, push the saturated six-membered rings in `chairs` towards that form.
pub(super) fn best_shape(
    field: &Field,
    chairs: &[[usize; 6]],
    n_shapes: usize,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Vector>> {
    let mut bounds = bounds(field);
    let n_tries = (n_shapes + MAX_FAILURES).min(3 + MAX_WORK / bounds.len());
    let mut shapes: Vec<(f64, Vec<Vector>)> = Vec::new();
    let mut wanted = n_shapes as f64;
    for attempt in 0..n_tries {
        bounds.shuffle(rng);
        let mut positions =
            rough_shape(field, &bounds, if attempt % 3 == 2 { &[] } else { chairs }, rng);
        let energy = field.relax(&mut positions, &[], ROUGH_TOLERANCE);
        wanted -= match field.judge(&positions, |_| false) {
            Verdict::Sound => 1.0,
            Verdict::Strained => 0.25,
            Verdict::Broken => continue,
        };
        shapes.push((energy, positions));
        let lowest = shapes.iter().map(|shape| shape.0).fold(energy, f64::min);
        let n_equal = shapes.iter().filter(|shape| shape.0 < lowest + EQUAL_ENERGY).count();
        if wanted <= 0.0 || n_equal >= 3 {
            break;
        }
    }
    shapes.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|shape| shape.1)
}

fn bounds(field: &Field) -> Vec<Bound> {
    let n_atoms = field.spheres.len();
    let adjacency = Adjacency::new(n_atoms, field.stretches.iter().map(|term| term.atoms));
    let mut bounds = Vec::with_capacity(n_atoms * n_atoms / 2);
    for second in 0..n_atoms {
        for (first, &n_bonds) in adjacency.distances_from(second)[..second].iter().enumerate() {
            let reach = field.spheres[first].radius + field.spheres[second].radius;
            let unfolded = 0.5 + n_bonds as f64;
            bounds.push(Bound {
                atoms: [first, second],
                least: 0.75 * reach,
                most: f64::MAX,
                unfolded,
                weight: 0.3,
            });
        }
    }
    let index = |a: usize, b: usize| a.max(b) * (a.max(b) - 1) / 2 + a.min(b);
    let fix = |bound: &mut Bound, distance, weight| {
        *bound = Bound { least: distance, most: distance, unfolded: distance, weight, ..*bound };
    };
    for stretch in &field.stretches {
        fix(&mut bounds[index(stretch.atoms[0], stretch.atoms[1])], stretch.length, 1.0);
    }
    for bend in &field.bends {
        let [a, b, c] = bend.atoms;
        let (first, second) = (bounds[index(a, b)].least, bounds[index(b, c)].least);
        let bound = &mut bounds[index(a, c)];
        if bound.weight < 1.0 {
            fix(
                bound,
                (first * first + second * second - 2.0 * first * second * bend.cosine).sqrt(),
                0.9,
            );
        }
    }
    for torsion in field.torsions.iter().filter(|torsion| torsion.barriers[0].abs() > 2.0) {
        // Lay the four atoms flat, with b at the origin and c on the x axis.
        let [a, b, c, d] = torsion.atoms;
        let axis = bounds[index(b, c)].least;
        let [(ax, ay), (dx, dy)] = [a, d].map(|end| {
            let (to_b, to_c) = (bounds[index(end, b)].least, bounds[index(end, c)].least);
            let x = (to_b * to_b - to_c * to_c + axis * axis) / (2.0 * axis);
            (x, (to_b * to_b - x * x).max(0.0).sqrt())
        });
        let distance = (ax - dx).hypot(ay + torsion.barriers[0].signum() * dy);
        fix(&mut bounds[index(a, d)], distance, if torsion.is_stereo() { 1.0 } else { 0.5 });
    }
    bounds
}

fn rough_shape(
    field: &Field,
    bounds: &[Bound],
    chairs: &[[usize; 6]],
    rng: &mut ChaCha8Rng,
) -> Vec<Vector> {
    let mut points = vec![[0.0; 4]; field.spheres.len()];
    let disorder = rng.random_range(0.3..1.1);
    let mut shake = |points: &mut [Point], size: f64| {
        points.as_flattened_mut().iter_mut().for_each(|x| *x += rng.random_range(-size..size));
    };
    shake(&mut points, 2.0);
    // Far pairs lay out the whole first; then they let go, and near pairs take over.
    let widest = bounds.iter().map(|bound| bound.unfolded).fold(1.0, f64::max);
    for round in 0..UNFOLDING_ROUNDS {
        let range = widest.powf(1.0 - round as f64 / (UNFOLDING_ROUNDS - 1) as f64);
        for bound in bounds {
            let rate = (range / bound.unfolded).powi(2).min(1.0);
            nudge(&mut points, bound.atoms, [bound.unfolded; 2], rate);
        }
    }
    shake(&mut points, disorder);
    let triples = chiral_triples(field);
    if triples.iter().map(|&triple| volume(&points, triple).0.signum()).sum::<f64>() < 0.0 {
        points.iter_mut().for_each(|point| point[0] = -point[0]);
    }
    for round in 0..SHAPING_ROUNDS {
        triples.iter().for_each(|&triple| restore_hand(&mut points, triple));
        if round >= SHAPING_ROUNDS / 2 {
            chairs.iter().for_each(|ring| make_chair(&mut points, ring));
        }
        for bound in bounds {
            nudge(&mut points, bound.atoms, [bound.least, bound.most], bound.weight);
        }
        let kept = 1.0 - (round as f64 / SHAPING_ROUNDS as f64).powi(2);
        points.iter_mut().for_each(|point| point[3] *= kept);
    }
    points.into_iter().map(|[x, y, z, _]| [x, y, z]).collect()
}

/// Moves two points a share `rate` of the way to an allowed distance.
#[inline]
fn nudge(points: &mut [Point], [first, second]: [usize; 2], [least, most]: [f64; 2], rate: f64) {
    let offset: Point = std::array::from_fn(|axis| points[second][axis] - points[first][axis]);
    let square = offset.iter().map(|x| x * x).sum::<f64>() + 1e-12;
    if square < least * least || square > most * most {
        let distance = square.sqrt();
        let factor = 0.5 * rate * (distance.max(least).min(most) / distance - 1.0);
        for (axis, offset) in offset.into_iter().enumerate() {
            points[first][axis] -= factor * offset;
            points[second][axis] += factor * offset;
        }
    }
}

/// Each stereocentre with three of its neighbours, ordered so that their volume should be positive.
fn chiral_triples(field: &Field) -> Vec<[usize; 4]> {
    let triples = field.centres.iter().flat_map(|centre| {
        let [a, b, c, d] = centre.neighbours;
        [[a, b, c], [b, a, d], [a, c, d], [c, b, d]].map(|[a, b, c]| [centre.atom, a, b, c])
    });
    triples.filter(|triple| triple.iter().all(|&atom| atom < field.spheres.len())).collect()
}

/// The volume that three arms span in the first three dimensions, and its derivative by each.
fn volume(points: &[Point], atoms: [usize; 4]) -> (f64, [Vector; 3]) {
    let [centre, a, b, c] = atoms.map(|atom| [points[atom][0], points[atom][1], points[atom][2]]);
    let [a, b, c] = [a, b, c].map(|end| sub(end, centre));
    (dot(a, cross(b, c)), [cross(b, c), cross(c, a), cross(a, b)])
}

/// Makes a ring's torsions alternate in sign, in whichever of the two ways is nearer.
fn make_chair(points: &mut [Point], ring: &[usize; 6]) {
    let mut chains: [[usize; 4]; 6] = std::array::from_fn(|start| {
        let steps = if start % 2 == 0 { [0, 1, 2, 3] } else { [0, 2, 1, 3] };
        steps.map(|step| ring[(start + step) % 6])
    });
    if chains.iter().map(|&chain| volume(points, chain).0).sum::<f64>() < 0.0 {
        chains.iter_mut().for_each(|chain| chain.swap(1, 2));
    }
    chains.into_iter().for_each(|chain| restore_hand(points, chain));
}

fn restore_hand(points: &mut [Point], atoms: [usize; 4]) {
    const LEAST_VOLUME: f64 = 1.2;
    let (volume, derivatives) = volume(points, atoms);
    let steepness: f64 = derivatives.iter().map(|&derivative| dot(derivative, derivative)).sum();
    let factor = (LEAST_VOLUME - volume).max(0.0) / (2.0 * steepness + 1.0);
    for (&end, derivative) in atoms[1..].iter().zip(derivatives) {
        for (axis, slope) in derivative.into_iter().enumerate() {
            points[end][axis] += factor * slope;
            points[atoms[0]][axis] -= factor * slope;
        }
    }
}
