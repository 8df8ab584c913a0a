//! Pairs of atoms within a cutoff, in time proportional to their number.

use std::ops::ControlFlow;

use crate::Structure;
use crate::vector::{Vector, add_scaled, dot, norm, sub};

/// Up to this many points, trying every pair is faster than sorting them into boxes.
const ALL_PAIRS_POINTS: usize = 200;

/// Every ordered pair of atoms closer than a cutoff, grouped by receiver.
///
/// In a periodic structure a sender appears once for each of its images within the cutoff, and an
/// atom may be its own neighbour.
#[derive(Clone, Debug, PartialEq)]
pub struct NeighbourList {
    /// The edges of receiver `i` are `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<u32>,
    /// The sending atom of each edge.
    pub senders: Vec<u32>,
    /// Sender minus receiver, subtracted in double precision.
    pub displacements_angstrom: Vec<[f32; 3]>,
}

impl NeighbourList {
    /// Finds the pairs closer than `cutoff_angstrom`.
    pub fn new(structure: &Structure, cutoff_angstrom: f64) -> Self {
        let atoms = structure.positions_angstrom.len();
        let expected_edges = atoms * atoms.min(32);
        let mut offsets = vec![0; atoms + 1];
        let mut senders = Vec::with_capacity(expected_edges);
        let mut displacements_angstrom = Vec::with_capacity(expected_edges);
        let _ = visit_neighbours::<()>(structure, cutoff_angstrom, |receiver, neighbours| {
            senders.extend(neighbours.iter().map(|neighbour| neighbour.atom as u32));
            displacements_angstrom.extend(
                neighbours.iter().map(|neighbour| neighbour.offset_angstrom.map(|x| x as f32)),
            );
            offsets[receiver + 1] = senders.len() as u32;
            ControlFlow::Continue(())
        });
        Self { offsets, senders, displacements_angstrom }
    }
}

/// An atom, or one of its images, as seen from another atom.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Neighbour {
    pub(crate) atom: usize,
    pub(crate) offset_angstrom: Vector,
}

/// Calls `visit` with each atom in turn and its neighbours, until it breaks.
pub(crate) fn visit_neighbours<B>(
    structure: &Structure,
    cutoff_angstrom: f64,
    mut visit: impl FnMut(usize, &[Neighbour]) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let points = points_with_images(structure, cutoff_angstrom);
    let boxes = (points.len() > ALL_PAIRS_POINTS).then(|| Boxes::new(&points, cutoff_angstrom));
    let mut found = Vec::new();
    for (receiver, centre) in points[..structure.positions_angstrom.len()].iter().enumerate() {
        let mut count = 0;
        let mut scan = |candidates: &[Point]| {
            if found.len() < count + candidates.len() {
                found.resize(count + candidates.len(), Neighbour::default());
            }
            // Whether a pair is near cannot be predicted, so write it and then keep it or not.
            for point in candidates {
                let offset_angstrom = sub(point.position, centre.position);
                let near = dot(offset_angstrom, offset_angstrom) < cutoff_angstrom.powi(2);
                found[count] = Neighbour { atom: point.atom as usize, offset_angstrom };
                count += usize::from(near & (point.is_image | (point.atom != centre.atom)));
            }
        };
        match &boxes {
            Some(boxes) => boxes.around(centre.position, scan),
            None => scan(&points),
        }
        visit(receiver, &found[..count])?;
    }
    ControlFlow::Continue(())
}

#[derive(Clone, Copy, Default)]
struct Point {
    position: Vector,
    atom: u32,
    is_image: bool,
}

/// The atoms, wrapped into the cell, followed by their images within the cutoff of the cell.
fn points_with_images(structure: &Structure, cutoff_angstrom: f64) -> Vec<Point> {
    let atoms = structure.positions_angstrom.iter().zip(0..);
    let mut points: Vec<Point> =
        atoms.map(|(&position, atom)| Point { position, atom, is_image: false }).collect();
    for (vector, dual) in structure.cell.iter().flat_map(|cell| cell.axes()) {
        let margin = cutoff_angstrom * norm(dual);
        for index in 0..points.len() {
            let fraction = dot(points[index].position, dual);
            points[index].position = add_scaled(points[index].position, -fraction.floor(), vector);
            let (point, fraction) = (points[index], fraction - fraction.floor());
            let shifts = (-margin - fraction).ceil() as i64..=(1.0 + margin - fraction) as i64;
            points.extend(shifts.filter(|&shift| shift != 0).map(|shift| Point {
                position: add_scaled(point.position, shift as f64, vector),
                is_image: true,
                ..point
            }));
        }
    }
    points
}

/// Points sorted into cubes as wide as the cutoff. The cubes are hashed, so empty space is free.
struct Boxes {
    width_angstrom: f64,
    mask: usize,
    starts: Vec<u32>,
    points: Vec<Point>,
}

impl Boxes {
    fn new(points: &[Point], width_angstrom: f64) -> Self {
        let buckets = points.len().next_power_of_two();
        let mut boxes = Self {
            width_angstrom,
            mask: buckets - 1,
            starts: vec![0; buckets + 1],
            points: vec![Point::default(); points.len()],
        };
        let homes: Vec<usize> =
            points.iter().map(|point| boxes.bucket(boxes.cube(point.position))).collect();
        for &home in &homes {
            boxes.starts[home] += 1;
        }
        for bucket in 0..buckets {
            boxes.starts[bucket + 1] += boxes.starts[bucket];
        }
        for (point, &home) in points.iter().zip(&homes).rev() {
            boxes.starts[home] -= 1;
            boxes.points[boxes.starts[home] as usize] = *point;
        }
        boxes
    }

    fn cube(&self, position: Vector) -> [i64; 3] {
        position.map(|x| (x / self.width_angstrom).floor() as i64)
    }

    fn bucket(&self, cube: [i64; 3]) -> usize {
        let hash = cube.iter().fold(0u64, |hash, &index| {
            let mixed = (hash ^ index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            mixed ^ (mixed >> 32)
        });
        hash as usize & self.mask
    }

    /// Calls `scan` once with each bucket that holds one of the 27 cubes around `position`.
    fn around(&self, position: Vector, mut scan: impl FnMut(&[Point])) {
        let [x, y, z] = self.cube(position);
        let buckets: [usize; 27] = std::array::from_fn(|n| {
            let step = |from: i64, digit: usize| from.wrapping_add(digit as i64 % 3 - 1);
            self.bucket([step(x, n), step(y, n / 3), step(z, n / 9)])
        });
        for (n, &bucket) in buckets.iter().enumerate() {
            if !buckets[..n].contains(&bucket) {
                scan(&self.points[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;
    use crate::{Cell, Element};

    fn cloud(atoms: usize, width: f64, cell: Option<Cell>) -> Structure {
        let mut rng = ChaCha8Rng::seed_from_u64(atoms as u64);
        let mut position = || [(); 3].map(|()| rng.random_range(-width..width));
        let positions_angstrom = (0..atoms).map(|_| position()).collect();
        Structure { elements: vec![Element::C; atoms], positions_angstrom, cell, name: "".into() }
    }

    /// Compares with a search of every pair over `reach` images to each side.
    fn check(structure: &Structure, cutoff: f64, reach: i32) {
        let mut shifts = vec![[0.0; 3]];
        if let Some(cell) = &structure.cell {
            for (vector, periodic) in cell.vectors_angstrom().into_iter().zip(cell.periodic()) {
                let reach = if periodic { reach } else { 0 };
                let row =
                    |&shift| (-reach..=reach).map(move |n| add_scaled(shift, n.into(), vector));
                shifts = shifts.iter().flat_map(row).collect();
            }
        }
        let list = NeighbourList::new(structure, cutoff);
        assert!(!list.senders.is_empty());
        for (receiver, &centre) in structure.positions_angstrom.iter().enumerate() {
            let edges = list.offsets[receiver] as usize..list.offsets[receiver + 1] as usize;
            let mut expected = 0;
            for (sender, &position) in structure.positions_angstrom.iter().enumerate() {
                let offsets = shifts.iter().map(|&shift| sub(sub(position, centre), shift));
                for offset in offsets.filter(|&offset| (1e-9..cutoff).contains(&norm(offset))) {
                    expected += 1;
                    assert!(edges.clone().any(|edge| list.senders[edge] as usize == sender
                        && norm(sub(list.displacements_angstrom[edge].map(f64::from), offset))
                            < 1e-5));
                }
            }
            assert_eq!(edges.len(), expected);
        }
    }

    #[test]
    fn molecules_match_a_search_of_every_pair() {
        check(&cloud(20, 4.0, None), 5.0, 0);
        let mut spread = cloud(600, 12.0, None);
        spread.positions_angstrom[..3].copy_from_slice(&[[1e300; 3], [-1e18; 3], [f64::NAN; 3]]);
        check(&spread, 5.0, 0);
    }

    #[test]
    fn small_skewed_and_partly_periodic_cells_match_a_search_of_every_image() {
        let vectors = [[3.0, 0.1, 0.0], [7.0, 2.5, 0.3], [-2.0, 1.0, 4.0]];
        for periodic in [[true; 3], [true, true, false], [false, true, false], [false; 3]] {
            check(&cloud(5, 3.0, Some(Cell::new(vectors, periodic).unwrap())), 5.0, 22);
        }
        let large = Cell::new([[20.0, 0.0, 0.0], [4.0, 18.0, 0.0], [0.0, 0.0, 25.0]], [true; 3]);
        check(&cloud(250, 15.0, large.ok()), 4.0, 3);
    }

    #[test]
    fn degenerate_cells_are_refused() {
        for third in [[0.0; 3], [5.0, 5.0, 0.0], [5.0, 5.0, 1e-3], [0.0, 0.0, f64::NAN]] {
            let vectors = [[5.0, 0.0, 0.0], [0.0, 5.0, 0.0], third];
            assert!(Cell::new(vectors, [true; 3]).is_err(), "{third:?}");
            assert!(Cell::new(vectors, [true, true, false]).is_ok());
        }
    }
}
