//! Turns one side of a bond to its best angle.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use super::energy::LONGEST_REACH;
use super::field::{Field, Sphere};
use super::minimise::add_multiple;
use crate::chem::geometry::Frame;
use crate::vector::{Vector, norm, sub};

pub(super) const N_TURNS: usize = 24;
const MAX_SWEEPS: usize = 3;
/// A contact with more energy than this, in kcal/mol, is crowded.
const CROWDED_ENERGY: f64 = 0.9;
const UNBALANCING_TWIST_RAD: f64 = 0.1;

/// The sine and cosine of each turn.
static TURNS: LazyLock<[(f64, f64); N_TURNS]> =
    LazyLock::new(|| std::array::from_fn(|turn| (TAU * turn as f64 / N_TURNS as f64).sin_cos()));

/// A bond that lies in no ring, and the atoms beyond it.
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

    /// Turns a rotor to where its energy, added to `bias`, is lowest. Returns the energy gained.
    pub fn turn(&mut self, field: &Field, rotor: &Rotor, bias: [f64; N_TURNS]) -> f64 {
        let energies = self.scan(field, rotor).0;
        let biased = |turn: usize| energies[turn] + bias[turn];
        // A turn must gain something, or rounding would decide between equal ones.
        let best = (1..N_TURNS)
            .fold(0, |best, turn| if biased(turn) < biased(best) - 0.02 { turn } else { best });
        if best != 0 {
            self.rotate(rotor, TURNS[best]);
        }
        energies[0] - energies[best]
    }

    /// Turns each rotor in turn, until none moves.
    pub fn settle(&mut self, field: &Field, rotors: &[Rotor]) {
        for _ in 0..MAX_SWEEPS {
            if self.sweep(field, rotors.iter()) == 0.0 {
                break;
            }
        }
    }

    /// Looks for hydrogen bonds that take two turns at once, as in salicylaldehyde: flips each
    /// small polar group, lets the others follow, and keeps the result if it is lower.
    pub fn flip_polar_groups(&mut self, field: &Field, rotors: &[Rotor]) {
        let has = |rotor: &Rotor, wanted: fn(&Sphere) -> bool| {
            rotor.moved.len() <= 6
                && self.order[rotor.moved.clone()].iter().any(|&atom| wanted(&field.spheres[atom]))
        };
        let donors: Vec<&Rotor> =
            rotors.iter().filter(|rotor| has(rotor, |sphere| sphere.is_polar_hydrogen)).collect();
        let acceptors: Vec<&Rotor> =
            rotors.iter().filter(|rotor| has(rotor, |sphere| sphere.is_acceptor)).collect();
        for rotor in acceptors {
            let distance = |other: &Rotor| {
                norm(sub(self.positions[other.axis[1]], self.positions[rotor.axis[1]]))
            };
            let near: Vec<&Rotor> = donors
                .iter()
                .copied()
                .filter(|other| other.axis != rotor.axis && distance(other) < 3.5)
                .collect();
            if near.is_empty() {
                continue;
            }
            let before = self.positions.clone();
            let energies = self.scan(field, rotor).0;
            self.rotate(rotor, TURNS[N_TURNS / 2]);
            let gain = self.sweep(field, near.into_iter().chain([rotor]));
            if energies[N_TURNS / 2] - gain >= energies[0] - 0.02 {
                self.positions = before;
            }
        }
    }

    /// Twists crowded rotors a little. Rigid turns often end on a symmetric saddle point, which
    /// minimisation would not leave: triphenylamine would never become a propeller.
    pub fn unbalance(&mut self, field: &Field, rotors: &[Rotor]) {
        for rotor in rotors {
            if self.scan(field, rotor).1 > CROWDED_ENERGY {
                self.rotate(rotor, UNBALANCING_TWIST_RAD.sin_cos());
            }
        }
    }

    fn sweep<'a>(&mut self, field: &Field, rotors: impl Iterator<Item = &'a Rotor>) -> f64 {
        rotors.map(|rotor| self.turn(field, rotor, [0.0; N_TURNS])).sum()
    }

    fn frame(&self, rotor: &Rotor) -> Frame {
        let [from, to] = rotor.axis.map(|atom| self.positions[atom]);
        Frame::new(to, sub(to, from), [0.0; 3])
    }

    fn rotate(&mut self, rotor: &Rotor, (sine, cosine): (f64, f64)) {
        let frame = self.frame(rotor);
        for &atom in &self.order[rotor.moved.clone()] {
            let [x, y, z] = frame.local(self.positions[atom]);
            self.positions[atom] = frame.global([x, y * cosine - z * sine, y * sine + z * cosine]);
        }
    }

    /// The energy at each turn, and the largest repulsion at present that turning could relieve.
    fn scan(&self, field: &Field, rotor: &Rotor) -> ([f64; N_TURNS], f64) {
        let frame = self.frame(rotor);
        let (mut energies, mut crowding) = ([0.0; N_TURNS], 0.0);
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
                            let terms = products(a, b).map(|product| {
                                contact.energy(closest + 2.0 * (a[3] * b[3] - product))
                            });
                            add_multiple(&mut energies, 1.0, &terms);
                            if a[3].min(b[3]) > 0.1 {
                                crowding = terms[0].max(crowding);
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
        (energies, crowding)
    }
}
