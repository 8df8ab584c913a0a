//! Molecules as the tensor network sees them, and its radial basis.

use std::ops::Range;
use std::sync::Arc;

use corehole_mol::{Element, NeighbourList, Structure};

use super::harmonics;
use crate::ops::{Edge, Edges};

/// Filters are quadratic splines in ln d, so an edge reads three rows of a table.
pub(super) const BAND: usize = 3;
pub(super) const KNOTS: usize = 34;
/// Below this distance the filters are constant.
const SHORTEST_ANGSTROM: f32 = 0.8;
/// A close pair fades out over this distance before its cutoff.
const FADE_ANGSTROM: f32 = 0.4;

/// A batch of structures. Each atom but hydrogen is a node. Hydrogens only send, and all send the
/// same features, so node 0 stands for all of them. That halves the work.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub atomic_numbers: Vec<u8>,
    /// The node of each atom of each structure in turn.
    pub nodes: Vec<usize>,
    cutoff_angstrom: f32,
    offsets: Vec<usize>,
    /// Each neighbour's node, and its position relative to the receiver in ångström.
    neighbours: Vec<(u32, [f32; 3])>,
}

/// A neighbour within a shorter cutoff than the graph's.
#[derive(Clone, Copy)]
pub(super) struct ClosePair {
    pub sender: usize,
    pub displacement_angstrom: [f32; 3],
    pub distance_angstrom: f32,
    /// Falls from 1 to 0 just before that cutoff.
    pub envelope: f32,
}

impl ClosePair {
    pub fn direction(&self) -> [f32; 3] {
        self.displacement_angstrom.map(|part| part / self.distance_angstrom)
    }
}

/// Rises from 0 at 0 to 1 at 1, with no slope at either.
pub(super) fn smooth_step(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

impl Graph {
    pub fn new<'a>(
        structures: impl IntoIterator<Item = &'a Structure>,
        cutoff_angstrom: f64,
    ) -> Self {
        let mut graph = Self {
            atomic_numbers: vec![1],
            nodes: Vec::new(),
            cutoff_angstrom: cutoff_angstrom as f32,
            offsets: vec![0, 0],
            neighbours: Vec::new(),
        };
        for structure in structures {
            let first_atom = graph.nodes.len();
            for &element in &structure.elements {
                let heavy = element != Element::H;
                graph.nodes.push(if heavy { graph.atomic_numbers.len() } else { 0 });
                graph.atomic_numbers.extend(heavy.then_some(element.number()));
            }
            let nodes = &graph.nodes[first_atom..];
            let list = NeighbourList::new(structure, cutoff_angstrom);
            for atom in (0..nodes.len()).filter(|&atom| nodes[atom] != 0) {
                let range = list.offsets[atom] as usize..list.offsets[atom + 1] as usize;
                graph.neighbours.extend(range.map(|edge| {
                    (nodes[list.senders[edge] as usize] as u32, list.displacements_angstrom[edge])
                }));
                graph.offsets.push(graph.neighbours.len());
            }
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.atomic_numbers.len()
    }

    /// A node's neighbours within a cutoff for heavy atoms, and one for hydrogen.
    pub(super) fn close_pairs(
        &self,
        node: usize,
        cutoffs_angstrom: [f32; 2],
    ) -> impl Iterator<Item = ClosePair> {
        let neighbours = &self.neighbours[self.offsets[node]..self.offsets[node + 1]];
        neighbours.iter().filter_map(move |&(sender, displacement_angstrom)| {
            let squared: f32 = displacement_angstrom.iter().map(|part| part * part).sum();
            let cutoff = cutoffs_angstrom[usize::from(sender == 0)].min(self.cutoff_angstrom);
            (squared < cutoff * cutoff).then(|| {
                let distance_angstrom = squared.sqrt().max(1e-6);
                let envelope = smooth_step((cutoff - distance_angstrom) / FADE_ANGSTROM);
                let sender = sender as usize;
                ClosePair { sender, displacement_angstrom, distance_angstrom, envelope }
            })
        })
    }

    /// Frees the neighbour lists.
    pub fn into_nodes(self) -> Vec<usize> {
        self.nodes
    }

    /// The edges into a range of nodes.
    pub(super) fn edges(&self, receivers: Range<usize>) -> Arc<Edges<BAND>> {
        let offsets = &self.offsets[receivers.start..=receivers.end];
        let knots_per_log =
            (KNOTS + 1 - BAND) as f32 / (self.cutoff_angstrom / SHORTEST_ANGSTROM).ln();
        let edge = |&(sender, displacement): &(u32, [f32; 3])| {
            let [x, y, z] = displacement;
            let distance = (x * x + y * y + z * z).sqrt().max(1e-6);
            let knot = (distance / SHORTEST_ANGSTROM).ln().max(0.0) * knots_per_log;
            let first = (knot as u8).min((KNOTS - BAND) as u8);
            let (u, reach) = (knot - f32::from(first), distance / self.cutoff_angstrom);
            let envelope = 1.0 - smooth_step(reach);
            let spline = [0.5 * (1.0 - u) * (1.0 - u), 0.5 + u * (1.0 - u), 0.5 * u * u];
            Edge {
                sender,
                table_rows: [first, first + 1, first + 2],
                table_weights: spline.map(|weight| weight * envelope),
                harmonics: harmonics::of_direction(displacement.map(|part| part / distance)),
            }
        };
        let edges =
            self.neighbours[offsets[0]..offsets[receivers.len()]].iter().map(edge).collect();
        Arc::new(Edges {
            offsets: offsets.iter().map(|offset| offset - offsets[0]).collect(),
            edges,
        })
    }
}

/// `[KNOTS, functions]`: overlapping Gaussians in ln d. The table is this times the learned
/// coefficients, which keeps the filters smooth between the distances seen in training.
pub(super) fn radial_functions(functions: usize) -> Vec<f32> {
    let value = |knot: usize, function: usize| {
        let position = (knot as f32 - 0.5) / (KNOTS + 1 - BAND) as f32 * (functions - 1) as f32;
        let distance = (position - function as f32) / 1.5;
        if distance.abs() < 6.0 { (-0.5 * distance * distance).exp() } else { 0.0 }
    };
    (0..KNOTS).flat_map(|knot| (0..functions).map(move |function| value(knot, function))).collect()
}
