//! Turns one side of a bond to its best angle.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use super::energy::LONGEST_REACH;
use super::field::Field;
use crate::chem::geometry::Frame;
use crate::vector::{Vector, sub};

pub(super) const N_TURNS: usize = 24;

/// The sine and cosine of each turn.
static TURNS: LazyLock<[(f64, f64); N_TURNS]> =
    LazyLock::new(|| std::array::from_fn(|turn| (TAU * turn as f64 / N_TURNS as f64).sin_cos()));

/// A bond that lies in no ring, and the atoms beyond it.
#[derive(Clone)]
pub(super) struct Rotor {
    pub axis: [usize; 2],
    /// A range of [`Placed::order`].
    pub moved: Range<usize>,
}

/// A structure that is being put together.
pub(super) struct Placed {
    pub positions: Vec<Vector>,
    /// The atoms that have a position, in the order in which they got it.
    pub order: Vec<usize>,
    /// Each atom's place in `order`.
    places: Vec<Option<usize>>,
}

impl Placed {
    pub fn new(n_atoms: usize) -> Self {
        Self {
            positions: vec![[0.0; 3]; n_atoms],
            order: Vec::with_capacity(n_atoms),
            places: vec![None; n_atoms],
        }
    }

    pub fn has(&self, atom: usize) -> bool {
        self.places[atom].is_some()
    }

    pub fn add(&mut self, atom: usize, position: Vector) {
        (self.positions[atom], self.places[atom]) = (position, Some(self.order.len()));
        self.order.push(atom);
    }

    /// Turns a rotor to where its energy, added to `energies`, is lowest. Says whether it moved.
    pub fn turn(&mut self, field: &Field, rotor: &Rotor, mut energies: [f64; N_TURNS]) -> bool {
        let [from, to] = rotor.axis.map(|atom| self.positions[atom]);
        let frame = Frame::new(to, sub(to, from), [0.0; 3]);
        // Along the axis, across it twice, and the distance from it.
        let cylindrical = |&atom: &usize| {
            let [x, y, z] = frame.local(self.positions[atom]);
            [x, y, z, (y * y + z * z).sqrt()]
        };
        let points: Vec<[f64; 4]> = self.order.iter().map(cylindrical).collect();
        // The scalar product of two points' parts across the axis, at each turn.
        let products = |still: [f64; 4], moved: [f64; 4]| {
            let (even, odd) = (
                still[1] * moved[1] + still[2] * moved[2],
                still[2] * moved[1] - still[1] * moved[2],
            );
            TURNS.map(|(sine, cosine)| even * cosine + odd * sine)
        };
        for moved in rotor.moved.clone() {
            for still in (0..rotor.moved.start).chain(rotor.moved.end..points.len()) {
                let (a, b) = (points[still], points[moved]);
                let closest = (a[0] - b[0]).powi(2) + (a[3] - b[3]).powi(2);
                if closest < LONGEST_REACH * LONGEST_REACH {
                    field.visit_contacts(
                        [self.order[still], self.order[moved]],
                        closest.sqrt(),
                        |contact| {
                            for (energy, product) in energies.iter_mut().zip(products(a, b)) {
                                *energy += contact.energy(closest + 2.0 * (a[3] * b[3] - product));
                            }
                        },
                    );
                }
            }
        }
        for torsion in &field.torsions {
            let [Some(first), Some(b), Some(c), Some(last)] =
                torsion.atoms.map(|atom| self.places[atom])
            else {
                continue;
            };
            let (still, moved) =
                if rotor.moved.contains(&first) { (last, first) } else { (first, last) };
            let is_on_axis = points[b][3] + points[c][3] < 0.2;
            if is_on_axis && rotor.moved.contains(&moved) && !rotor.moved.contains(&still) {
                let lengths = points[still][3] * points[moved][3] + 1e-12;
                for (energy, product) in
                    energies.iter_mut().zip(products(points[still], points[moved]))
                {
                    *energy += torsion.energy(product / lengths).0;
                }
            }
        }
        // A turn must gain something, or rounding would decide between equal ones.
        let best = (1..N_TURNS)
            .fold(0, |best, turn| if energies[turn] < energies[best] - 0.02 { turn } else { best });
        let (sine, cosine) = TURNS[best];
        for moved in rotor.moved.clone() {
            let [x, y, z, _] = points[moved];
            self.positions[self.order[moved]] =
                frame.global([x, y * cosine - z * sine, y * sine + z * cosine]);
        }
        best != 0
    }

    /// Turns each rotor in turn, until none moves.
    pub fn settle(&mut self, field: &Field, rotors: &[Rotor]) {
        const MAX_SWEEPS: usize = 3;
        for _ in 0..MAX_SWEEPS {
            if rotors.iter().filter(|rotor| self.turn(field, rotor, [0.0; N_TURNS])).count() == 0 {
                break;
            }
        }
    }
}
