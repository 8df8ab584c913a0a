//! The tensor network: from a structure to each site's absorption tensor T(E) and threshold.

mod bonds;
mod graph;
mod hamiltonian;
pub(crate) mod harmonics;
mod head;
mod layer;
mod loss;

use std::ops::Range;
use std::sync::Arc;

use corehole_spectra::Grid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use graph::Graph;
pub(crate) use head::Output;
pub(crate) use loss::{TensorLoss, TensorSample};

use crate::error::{Result, check_range};
use crate::ops::{Tensor, gather, limit};
use crate::parameters::{Init, Layout, Parameter, Weights};
use bonds::{BONDED, Bonds};
use hamiltonian::{Blocks, Hamiltonian};
use head::Head;
use layer::{Features, Layer, Senders};

/// The heaviest element that has an embedding: chlorine.
pub(crate) const LAST_ELEMENT: usize = 17;
/// So many nodes, with all that a layer computes for them, fit in a core's second cache.
const BLOCK_NODES: usize = 96;

/// The nodes that are taken together on the weights' device.
pub(crate) fn block_nodes(weights: &Weights) -> usize {
    weights.batch_rows.map_or(BLOCK_NODES, |rows| rows / 2)
}

/// The size of a tensor network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TensorConfig {
    /// Scalar features of an atom.
    pub hidden: usize,
    /// Its vector features, and as many tensor features.
    pub channels: usize,
    /// Rounds of messages.
    pub layers: usize,
    /// Radial functions from which the filters are made.
    pub rbf: usize,
    /// Free lines in a site's spectrum, which the head places by itself.
    pub lines: usize,
    /// The longest distance over which a message passes.
    pub cutoff_angstrom: f64,
    /// Of the further messages along bonds, in every second layer; 0 for none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub bond_channels: usize,
    /// Whether each layer also multiplies an atom's tensors with each other.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tensor_products: bool,
    /// The most heavy atoms in a site's learned Hamiltonian; 0 for no Hamiltonian.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub hamiltonian_atoms: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Default for TensorConfig {
    fn default() -> Self {
        Self {
            hidden: 96,
            channels: 32,
            layers: 6,
            rbf: 16,
            lines: 24,
            cutoff_angstrom: 5.0,
            bond_channels: 16,
            tensor_products: true,
            hamiltonian_atoms: 24,
        }
    }
}

impl TensorConfig {
    /// The first version of the model format that has all the network's parts.
    pub(crate) fn format_version(&self) -> u32 {
        match self {
            Self { hamiltonian_atoms: 1.., .. } => 3,
            Self { bond_channels: 1.., .. } | Self { tensor_products: true, .. } => 2,
            _ => 1,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_range("hidden", self.hidden, 2..=2048)?;
        check_range("channels", self.channels, 1..=1024)?;
        check_range("hamiltonian_atoms", self.hamiltonian_atoms, 0..=64)?;
        match self.hamiltonian_atoms {
            0 => check_range("bond_channels", self.bond_channels, 0..=256)?,
            _ => check_range("with a Hamiltonian, bond_channels", self.bond_channels, 1..=256)?,
        }
        check_range("layers", self.layers, 1..=32)?;
        check_range("rbf", self.rbf, 2..=128)?;
        check_range("lines", self.lines, 2..=512)?;
        check_range("cutoff_angstrom", self.cutoff_angstrom, 2.0..=15.0)
    }
}

/// An absorbing atom of a [`Graph`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Absorber {
    pub node: usize,
    /// The mean of its edge in training, in eV above the start of the grid.
    pub usual_threshold_ev: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct TensorNet {
    pub config: TensorConfig,
    radial_functions: Vec<f32>,
    embedding: Parameter,
    layers: Vec<Layer>,
    pub head: Head,
    hamiltonian: Option<Box<Hamiltonian>>,
}

/// What the layers make of a graph.
pub(crate) struct Propagated {
    features: Features,
    blocks: Option<Blocks>,
}

impl TensorNet {
    pub fn new(layout: &mut Layout, config: &TensorConfig, grid: Grid) -> Self {
        let shape = [LAST_ELEMENT, config.hidden];
        Self {
            config: config.clone(),
            radial_functions: graph::radial_functions(config.rbf),
            embedding: layout.add("embedding", shape, Init::Uniform(3f32.sqrt())),
            layers: (0..config.layers).map(|index| Layer::new(layout, config, index)).collect(),
            head: Head::new(layout, config, grid),
            hamiltonian: (config.hamiltonian_atoms > 0)
                .then(|| Box::new(Hamiltonian::new(layout, config))),
        }
    }

    /// How many last invariant features a node has.
    pub fn features(&self) -> usize {
        2 * self.config.hidden
    }

    /// How many numbers the Hamiltonian keeps for the pairs of a node in a dense organic solid.
    pub fn pair_columns_per_node(&self) -> usize {
        self.hamiltonian.as_ref().map_or(0, |_| 16 * hamiltonian::COLUMNS)
    }

    /// How many of the graph's nodes are taken together.
    fn block(&self, weights: &Weights, graph: &Graph) -> usize {
        // Autodiff keeps every intermediate anyway, so blocks would gain nothing.
        let whole =
            weights[self.embedding].is_autodiff() || graph.len() <= 4 * block_nodes(weights);
        if whole { graph.len() } else { block_nodes(weights) }
    }

    /// All that the spectra of the graph's nodes are made from.
    pub fn propagate(&self, weights: &Weights, graph: &Graph) -> Propagated {
        let (features, block) = (self.run_layers(weights, graph), self.block(weights, graph));
        let blocks = (self.hamiltonian.as_ref())
            .map(|hamiltonian| hamiltonian.blocks(weights, &self.head, graph, block, &features));
        Propagated { features, blocks }
    }

    /// The features of all nodes after the last layer.
    fn run_layers(&self, weights: &Weights, graph: &Graph) -> Features {
        let (nodes, embedding) = (graph.len(), &weights[self.embedding]);
        let block = self.block(weights, graph);
        let whole = block == nodes;
        let all_edges = whole.then(|| graph.edges(0..nodes));
        let bonds =
            |rows| Arc::new(Bonds::new(weights, graph, rows, self.config.bond_channels, BONDED));
        let all_bonds = (whole && self.config.bond_channels > 0).then(|| bonds(0..nodes));
        let radial_functions = weights.constant(self.radial_functions.clone(), self.config.rbf);
        let elements = || graph.atomic_numbers.iter().map(|&number| usize::from(number) - 1);
        let zeros = |components: usize| {
            let columns = components * self.config.channels;
            weights.constant(vec![0.0; nodes * columns], columns)
        };
        let mut features = [gather(embedding, elements()), zeros(3), zeros(5)];
        for (index, layer) in self.layers.iter().enumerate() {
            let [gates] = match index {
                0 => [gather(&layer.gates(weights, embedding), elements())],
                _ => by_blocks(nodes, block, |rows| {
                    [layer.gates(weights, &part(&features[0], &rows))]
                }),
            };
            let table = layer.table(weights, &radial_functions);
            let senders = Senders { features: &features, gates, table };
            let receive = |rows: Range<usize>| {
                let own = features.each_ref().map(|feature| part(feature, &rows));
                let edges = all_edges.clone().unwrap_or_else(|| graph.edges(rows));
                layer.receive(own, &edges, &senders)
            };
            let Some(step) = &layer.bonds else {
                features = by_blocks(nodes, block, |rows| layer.update(weights, receive(rows)));
                continue;
            };
            let [s, v, t, s_i, v_i, t_i, s_j, v_j, t_j] = by_blocks(nodes, block, |rows| {
                let own = receive(rows);
                let ([[s_i, v_i, t_i], [s_j, v_j, t_j]], [s, v, t]) =
                    (step.messenger.ends(weights, &own), own);
                [s, v, t, s_i, v_i, t_i, s_j, v_j, t_j]
            });
            let ends = [[s_i, v_i, t_i], [s_j, v_j, t_j]];
            features = [s, v, t];
            features = by_blocks(nodes, block, |rows| {
                let own = features.each_ref().map(|feature| part(feature, &rows));
                let bonds = all_bonds.clone().unwrap_or_else(|| bonds(rows));
                layer.update(weights, step.forward(weights, own, &bonds, &ends))
            });
        }
        features
    }

    /// The spectra of some of the nodes.
    pub fn absorb(&self, weights: &Weights, from: &Propagated, sites: &[Absorber]) -> Output {
        let nodes: Vec<usize> = sites.iter().map(|site| site.node).collect();
        let own = |rank: usize| gather(&from.features[rank], nodes.iter().copied());
        let usual = weights.constant(sites.iter().map(|site| site.usual_threshold_ev).collect(), 1);
        let mut output = self.head.forward(weights, &own(0), &limit(&own(2)), usual);
        if let Some(blocks) = &from.blocks {
            output.lines.push(blocks.lines(weights, &nodes, &output.thresholds));
        }
        output
    }

    /// The last invariant features of every node, `[nodes, 2 × hidden]`.
    pub fn describe(&self, weights: &Weights, graph: &Graph) -> Tensor {
        let [s, _, t] = self.run_layers(weights, graph);
        self.head.features(weights, &s, &limit(&t))
    }
}

fn part(tensor: &Tensor, rows: &Range<usize>) -> Tensor {
    if rows.len() == tensor.dims()[0] {
        tensor.clone()
    } else {
        tensor.clone().narrow(0, rows.start, rows.len())
    }
}

/// Takes a step for all rows: at once, or block by block on all threads.
fn by_blocks<const N: usize>(
    rows: usize,
    block: usize,
    step: impl Fn(Range<usize>) -> [Tensor; N] + Sync,
) -> [Tensor; N] {
    if rows <= block {
        return step(0..rows);
    }
    let starts = (0..rows).into_par_iter().step_by(block);
    let blocks: Vec<_> = starts.map(|start| step(start..rows.min(start + block))).collect();
    std::array::from_fn(|index| {
        Tensor::cat(blocks.iter().map(|block| block[index].clone()).collect(), 0)
    })
}

#[cfg(test)]
mod tests {
    use corehole_mol::{Element, Structure};
    use corehole_spectra::Edge;
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::ops::tests::{assert_close, largest, with_plain};
    use crate::train::{Objective, Step};

    #[test]
    fn the_whole_loss_and_its_gradients_equal_their_plain_forms() {
        let (mut rng, mut layout, grid) =
            (ChaCha8Rng::seed_from_u64(0), Layout::default(), Edge::C.grid());
        let config = TensorConfig {
            hidden: 18,
            channels: 5,
            layers: 2,
            lines: 20,
            bond_channels: 3,
            ..TensorConfig::default()
        };
        let network = TensorNet::new(&mut layout, &config, grid);
        let weights = layout.weights(layout.initialise(&mut rng));
        let structure = Structure {
            elements: vec![Element::C, Element::H, Element::O, Element::N, Element::H],
            positions_angstrom: (0..5).map(|_| rng.random::<[f64; 3]>().map(|x| 2.0 * x)).collect(),
            ..Structure::default()
        };
        let sample = TensorSample {
            structure: &structure,
            sites: vec![(0, 8.0), (3, 9.0)],
            spectra: (0..2 * 6 * grid.bins).map(|_| rng.random()).collect(),
            thresholds_ev: vec![8.5, 8.0],
        };
        let step = Step { progress: 0.5, pass: 0, seed: None };
        let run = || {
            weights.differentiate(|weights| {
                TensorLoss::new(&network, grid, 6).loss(weights, &[&sample], step)
            })
        };
        let ((loss, gradients), (plain_loss, plain_gradients)) = (run(), with_plain(run));
        assert_close(&[loss], &[plain_loss], 1e-5 * loss, "loss");
        for ((spec, fused), plain) in layout.specs.iter().zip(gradients).zip(plain_gradients) {
            assert!(largest(&plain) > 0.0, "{} plays no part", spec.name);
            assert_close(&fused, &plain, 1e-3 * largest(&plain), &spec.name);
        }
    }
}
