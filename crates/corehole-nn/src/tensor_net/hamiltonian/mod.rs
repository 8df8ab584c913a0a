//! A learned Hamiltonian for each site, whose empty states are lines of its spectrum.
//!
//! Where a peak lies, and how two states share their intensity, follows from an eigenproblem over the
//! whole molecule. A network learns that slowly, but soon learns the matrix, which is local.

mod blocks;
mod cluster;
mod start;

use std::ops::Range;

use super::bonds::{Bonds, Messenger, Reach, maps};
use super::head::{Head, peak_height, standard_width_ev};
use super::layer::Features;
use super::{Graph, TensorConfig, by_blocks, part};
use crate::ops::{
    Formula, Real, Tensor, blocks, dense, elementwise, gather, limit, pointwise, states,
};
use crate::parameters::{Layout, Linear, Weights};
pub(super) use blocks::COLUMNS;
use blocks::{CHANNELS, Kind, column};
use cluster::Pairs;

/// Orbitals couple out to third neighbours. A hydrogen's couples to its own heavy atom.
const REACH: Reach = Reach { cutoffs_angstrom: [3.6, 1.7], longest_angstrom: 3.4, width: 0.15 };
/// Relative to the threshold. The states below are full, and those above are left to the free lines.
const WINDOW_EV: Range<f32> = -9.5..12.0;
/// What an output of 1 adds to the starting model. A small step keeps its order of states at first.
const STEP_EV: f32 = 0.3;

#[derive(Clone, Debug)]
pub(super) struct Hamiltonian {
    most_atoms: usize,
    messenger: Messenger,
    /// From scalars, vectors and tensors to those of the blocks.
    of_pair: [Linear; 3],
    of_atom: [Linear; 3],
}

/// The blocks from which the Hamiltonians of all sites in a graph are put together.
pub(super) struct Blocks {
    /// In a site's Hamiltonian, not counting hydrogens.
    pub most_atoms: usize,
    of_atoms: Tensor,
    of_pairs: Tensor,
    pairs: Pairs,
}

impl Hamiltonian {
    pub fn new(layout: &mut Layout, config: &TensorConfig) -> Self {
        let &TensorConfig { hidden, channels: wide, bond_channels: channels, .. } = config;
        let shapes = |inputs: [usize; 3]| [0, 1, 2].map(|rank| [inputs[rank], CHANNELS[rank]]);
        let ends = Messenger::end_maps(layout, config, "hamiltonian");
        Self {
            most_atoms: config.hamiltonian_atoms,
            messenger: Messenger::new(layout, config, "hamiltonian", ends),
            of_pair: maps(
                layout,
                "hamiltonian.pair",
                shapes([2 * channels, channels, channels]),
                0.1,
            ),
            of_atom: maps(layout, "hamiltonian.atom", shapes([2 * hidden, wide, wide]), 0.1),
        }
    }

    /// From the last features of all nodes, `block` of them at a time.
    pub fn blocks(
        &self,
        weights: &Weights,
        head: &Head,
        graph: &Graph,
        block: usize,
        features: &Features,
    ) -> Blocks {
        let rows_of = |maps: &[Linear; 3], parts: Features, start: Vec<f32>| {
            let ranks = maps.iter().zip(&parts).map(|(map, part)| map.mix(weights, part));
            let (learned, start) =
                (Tensor::cat(ranks.collect(), 1), weights.constant(start, COLUMNS));
            elementwise(Corrected, [&learned, &start])
        };
        let [of_atoms, s_i, v_i, t_i, s_j, v_j, t_j] = by_blocks(graph.len(), block, |rows| {
            let own = features.each_ref().map(|feature| part(feature, &rows));
            let [[s_i, v_i, t_i], [s_j, v_j, t_j]] = self.messenger.ends(weights, &own);
            let tensors = limit(&own[2]);
            let parts = [head.features(weights, &own[0], &tensors), limit(&own[1]), tensors];
            [rows_of(&self.of_atom, parts, start::atom()), s_i, v_i, t_i, s_j, v_j, t_j]
        });
        let ends = [[s_i, v_i, t_i], [s_j, v_j, t_j]];
        let [of_pairs] = by_blocks(graph.len(), block, |rows| {
            let bonds = Bonds::new(weights, graph, rows.clone(), self.messenger.channels, REACH);
            let parts = self.messenger.ranks(&self.messenger.messages(weights, &bonds, &ends));
            [rows_of(&self.of_pair, parts, starting_pairs(graph, rows))]
        });
        Blocks { most_atoms: self.most_atoms, of_atoms, of_pairs, pairs: Pairs::new(graph, block) }
    }
}

impl Blocks {
    /// The lines of holes at these nodes, as [`crate::ops::broaden`] takes them. `thresholds` are
    /// `[sites, 1]`, above the start of the grid.
    pub fn lines(&self, weights: &Weights, nodes: &[usize], thresholds: &Tensor) -> Tensor {
        let sites = nodes.iter().map(|&node| self.pairs.operators(node, self.most_atoms));
        let states = states(sites.collect(), WINDOW_EV, [&self.of_atoms, &self.of_pairs]);
        let count = states.dims()[1] / 4;
        let shapes = gather(&self.of_atoms, nodes.iter().copied());
        let shapes = shapes.narrow(1, column(Kind::Other, 0, 0, 0), 4) / STEP_EV;
        let of_site =
            Tensor::cat(vec![shapes, thresholds.clone()], 1).reshape([5 * nodes.len(), 1]);
        let for_each_state = weights.constant(vec![1.0; count], count);
        let of_site = dense(&of_site, &for_each_state, None).reshape([nodes.len(), 5 * count]);
        pointwise(Line, count, [blocks(&states, 0, 4), blocks(&of_site, 0, 5)])
    }
}

/// With the spare row that [`Bonds`] puts first.
fn starting_pairs(graph: &Graph, nodes: Range<usize>) -> Vec<f32> {
    let mut rows = vec![0.0; COLUMNS];
    for node in nodes {
        for pair in graph.close_pairs(node, REACH.cutoffs_angstrom) {
            let (first, numbers) =
                (rows.len(), [node, pair.sender].map(|n| graph.atomic_numbers[n]));
            rows.resize(first + COLUMNS, 0.0);
            start::pair(&mut rows[first..], numbers, pair);
        }
    }
    rows
}

#[derive(Debug)]
struct Corrected;

impl Formula<2, 1> for Corrected {
    #[inline(always)]
    fn apply<R: Real>(&self, [learned, start]: [R; 2]) -> [R; 1] {
        [learned * STEP_EV + start]
    }
}

/// A state's line. Its site sets how far it is widened and weakened, as straight lines in its energy,
/// and it fades to nothing at both ends of the window. It also fades towards the start of the grid,
/// below which no label would keep a full state dark.
#[derive(Debug)]
struct Line;

impl Formula<9, 8> for Line {
    #[inline(always)]
    fn apply<R: Real>(&self, inputs: [R; 9]) -> [R; 8] {
        let [offset_ev, x, y, z, widen, widen_slope, gain, gain_slope, threshold_ev] = inputs;
        let place = offset_ev.at_least(WINDOW_EV.start) * 0.2;
        let widening = ((widen_slope + 1.0).times_plus(place, widen) + -1.0).sigmoid() * 2.0 + 1.0;
        let sharpness = (standard_width_ev(offset_ev) * widening).reciprocal();
        let within = smooth_step((offset_ev + -WINDOW_EV.start) * 0.45)
            * smooth_step((offset_ev + -WINDOW_EV.end) * -0.2)
            * smooth_step((threshold_ev + offset_ev + -0.3) * 0.8);
        let area = (gain_slope + -1.5).times_plus(place, gain).sigmoid() * within * 1.2;
        let height = peak_height(area, sharpness);
        let [hx, hy, hz] = [height * x, height * y, height * z];
        [offset_ev, sharpness, hx * x, hy * y, hz * z, hx * y, hx * z, hy * z]
    }
}

#[inline(always)]
fn smooth_step<R: Real>(x: R) -> R {
    let x = x.at_least(0.0).at_most(1.0);
    x * x * (x * -2.0 + 3.0)
}
