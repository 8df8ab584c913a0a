//! The atoms whose orbitals make up a site's Hamiltonian.
//!
//! A small molecule is taken whole. Otherwise the cluster is the nearest atoms along the pairs, and
//! fades out towards the first that is left out. So nothing jumps when two atoms change places.

use super::blocks::{Kind, ORBITALS, PATTERNS};
use super::{REACH, start};
use crate::ops::{Operators, Term};
use crate::tensor_net::Graph;
use crate::tensor_net::graph::smooth_step;

const LONGEST_PATH_ANGSTROM: f32 = 12.0;
const FADE_ANGSTROM: f32 = 0.7;
/// Images of an atom lie further apart than this, and rounding moves it far less.
const SAME_PLACE_ANGSTROM: f32 = 0.1;

/// The pairs of all nodes, each with its row of blocks.
#[derive(Debug)]
pub(super) struct Pairs {
    atomic_numbers: Vec<u8>,
    offsets: Vec<usize>,
    pairs: Vec<Pair>,
}

#[derive(Debug)]
struct Pair {
    row: u32,
    sender: u32,
    displacement_angstrom: [f32; 3],
    /// Its length, which grows without bound as the pair fades out.
    path_angstrom: f32,
}

/// A heavy atom, or one of its images.
struct Member {
    node: usize,
    position_angstrom: [f32; 3],
    path_angstrom: f32,
    /// Its number within the cluster, once it is in.
    place: Option<usize>,
}

struct Cluster<'a> {
    /// Those that are in, and their neighbours.
    members: Vec<Member>,
    /// The former, from the absorber outwards.
    inside: Vec<usize>,
    /// Each of their pairs: the receiver's place, and the sender's member unless it is a hydrogen.
    links: Vec<(usize, &'a Pair, Option<usize>)>,
    edge_angstrom: f32,
}

impl Pairs {
    /// The rows were made for `block` nodes at a time, and each such block has a spare one first.
    pub fn new(graph: &Graph, block: usize) -> Self {
        let (mut offsets, mut pairs) = (vec![0], Vec::new());
        for node in 0..graph.len() {
            for close in graph.close_pairs(node, REACH.cutoffs_angstrom) {
                pairs.push(Pair {
                    row: (pairs.len() + node / block + 1) as u32,
                    sender: close.sender as u32,
                    displacement_angstrom: close.displacement_angstrom,
                    path_angstrom: close.distance_angstrom / close.envelope.max(1e-6),
                });
            }
            offsets.push(pairs.len());
        }
        Self { atomic_numbers: graph.atomic_numbers.clone(), offsets, pairs }
    }

    /// Dijkstra's search from the absorber, for at most `most_atoms`.
    fn cluster(&self, node: usize, most_atoms: usize) -> Cluster<'_> {
        let absorber =
            Member { node, position_angstrom: [0.0; 3], path_angstrom: 0.0, place: None };
        let (mut members, mut inside, mut links) = (vec![absorber], Vec::new(), Vec::new());
        let edge_angstrom = loop {
            let open = (0..).zip(&members).filter(|(_, member)| member.place.is_none());
            let nearest = open.min_by(|a, b| a.1.path_angstrom.total_cmp(&b.1.path_angstrom));
            let Some((index, &Member { node, position_angstrom, path_angstrom, .. })) = nearest
            else {
                break LONGEST_PATH_ANGSTROM;
            };
            if inside.len() == most_atoms || path_angstrom >= LONGEST_PATH_ANGSTROM {
                break path_angstrom.min(LONGEST_PATH_ANGSTROM);
            }
            members[index].place = Some(inside.len());
            for pair in &self.pairs[self.offsets[node]..self.offsets[node + 1]] {
                let there = [0, 1, 2].map(|k| position_angstrom[k] + pair.displacement_angstrom[k]);
                let sender = Member {
                    node: pair.sender as usize,
                    position_angstrom: there,
                    path_angstrom: path_angstrom + pair.path_angstrom,
                    place: None,
                };
                links.push((
                    inside.len(),
                    pair,
                    (pair.sender != 0).then(|| sender.join(&mut members)),
                ));
            }
            inside.push(index);
        };
        Cluster { members, inside, links, edge_angstrom }
    }

    /// The Hamiltonian and the dipole operator of a hole at this node.
    pub fn operators(&self, absorber: usize, most_atoms: usize) -> Operators {
        let Cluster { members, inside, links, edge_angstrom } = self.cluster(absorber, most_atoms);
        let presence =
            |member: &Member| smooth_step((edge_angstrom - member.path_angstrom) / FADE_ANGSTROM);
        let [of_atom, of_pair, of_hydrogen] = &*PATTERNS;
        let term = |patterns: &'static [_; 4], kind: Kind, row, corner, weight| Term {
            pattern: &patterns[kind as usize],
            row,
            corner,
            weight,
        };
        let mut levels_ev = Vec::new();
        let mut hamiltonian = vec![term(of_atom, Kind::Hole, absorber, [0, 0], 1.0)];
        let mut dipole = vec![term(of_atom, Kind::Dipole, absorber, [0, 0], 1.0)];
        for &Member { node, path_angstrom, .. } in inside.iter().map(|&index| &members[index]) {
            hamiltonian.push(term(of_atom, Kind::Ground, node, [levels_ev.len(); 2], 1.0));
            levels_ev.extend(start::levels_ev(self.atomic_numbers[node], path_angstrom));
        }
        for (place, pair, sender) in links {
            let (receiver, own, row) =
                (&members[inside[place]], ORBITALS * place, pair.row as usize);
            let (patterns, other, weight) = match sender.map(|index| &members[index]) {
                None => {
                    let other = levels_ev.len();
                    levels_ev.push(start::hydrogen_level_ev(receiver.path_angstrom));
                    hamiltonian.push(term(of_hydrogen, Kind::Other, row, [other; 2], 1.0));
                    (of_hydrogen, other, 1.0)
                }
                Some(sender) => {
                    let missing = 1.0 - presence(sender).powi(2);
                    if missing > 0.0 {
                        hamiltonian.push(term(of_pair, Kind::Other, row, [own; 2], missing));
                    }
                    let Some(other) = sender.place else { continue };
                    (of_pair, ORBITALS * other, presence(receiver) * presence(sender))
                }
            };
            hamiltonian.push(term(patterns, Kind::Ground, row, [own, other], weight));
            if place == 0 {
                hamiltonian.push(term(patterns, Kind::Hole, row, [other; 2], weight));
                dipole.push(term(patterns, Kind::Dipole, row, [0, other], weight));
            }
        }
        Operators { levels_ev, hamiltonian, dipole }
    }
}

impl Member {
    /// Its index among the members, where the shortest path to it is kept.
    fn join(self, members: &mut Vec<Self>) -> usize {
        let is_same = |other: &Self| {
            let mut offsets = self.position_angstrom.iter().zip(other.position_angstrom);
            other.node == self.node && offsets.all(|(a, b)| (a - b).abs() < SAME_PLACE_ANGSTROM)
        };
        let Some(index) = members.iter().position(is_same) else {
            members.push(self);
            return members.len() - 1;
        };
        members[index].path_angstrom = members[index].path_angstrom.min(self.path_angstrom);
        index
    }
}
