//! Attentive FP (Xiong et al., J. Med. Chem. 63, 8749, 2020) in the variant that SubMo-GNN uses
//! (Nakamura et al., Sci. Rep. 12, 1124, 2022): from a molecular graph to a descriptor and properties.

mod graph;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use corehole_mol::chem::{Features, N_ATOM_FEATURES};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_range};
use crate::ops::{
    Formula, Mask, Real, Segments, Tensor, attend, blocks, dense, elementwise, gather, pointwise,
    sum_segments,
};
use crate::parameters::{Layout, Linear, Weights};
use graph::{Batch, N_EDGE_FEATURES};

/// The size and variant of an Attentive FP.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttentiveConfig {
    /// Features of an atom, and the length of the descriptor.
    pub hidden: usize,
    /// Rounds of messages between atoms.
    pub layers: usize,
    /// Whether the descriptor has unit length.
    pub normalise: bool,
    /// The share of inputs dropped in training.
    pub dropout: f32,
    /// Whether the head also adds up a term for each atom, which the paper's does not. A unit vector
    /// carries a molecule's size badly, and total energies are mostly size.
    pub sum_over_atoms: bool,
}

impl AttentiveConfig {
    /// As in the paper.
    pub const PAPER: Self =
        Self { hidden: 280, layers: 2, normalise: true, dropout: 0.5, sum_over_atoms: false };

    pub(crate) fn check(&self) -> Result<()> {
        check_range("hidden", self.hidden, 2..=2048)?;
        check_range("layers", self.layers, 1..=16)?;
        check_range("dropout", self.dropout, 0.0..=0.9)
    }
}

impl Default for AttentiveConfig {
    fn default() -> Self {
        Self { hidden: 128, layers: 3, dropout: 0.0, sum_over_atoms: true, ..Self::PAPER }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct AttentiveFp {
    pub config: AttentiveConfig,
    atom: Linear,
    edge: Linear,
    layers: Vec<Block>,
    readouts: [Block; 2],
    head: Linear,
    atom_head: Option<Linear>,
}

/// Attention over a group's members, then a GRU step.
#[derive(Clone, Debug)]
struct Block {
    score: Linear,
    value: Linear,
    from_context: Linear,
    from_state: Linear,
}

/// The source of dropout masks, in training.
struct Dropout {
    rng: Option<ChaCha8Rng>,
    share: f32,
}

impl Dropout {
    fn mask(&mut self) -> Option<Mask> {
        Some(Mask { seed: self.rng.as_mut()?.random(), share: self.share })
    }

    fn apply(&mut self, input: &Tensor) -> Tensor {
        self.mask().map_or_else(|| input.clone(), |mask| mask.gather(input, 0..input.dims()[0]))
    }
}

/// Groups that attend to their members: group i has the row `centres[i]` of `own`, and its members
/// are rows of `others`.
struct Attention<'a> {
    own: &'a Tensor,
    centres: &'a [usize],
    others: &'a Tensor,
    groups: &'a Arc<Segments>,
    kind: Members,
}

/// What the members are, which decides where dropout acts.
#[derive(Clone, Copy, PartialEq)]
enum Members {
    Edges,
    Neighbours,
    Atoms,
}

impl AttentiveFp {
    pub fn new(layout: &mut Layout, config: &AttentiveConfig, targets: usize) -> Self {
        let width = config.hidden;
        Self {
            config: config.clone(),
            atom: layout.affine("atom", [N_ATOM_FEATURES, width]),
            edge: layout.affine("edge", [N_EDGE_FEATURES, width]),
            layers: (1..=config.layers)
                .map(|index| Block::new(layout, &format!("layer{index}"), width))
                .collect(),
            readouts: [1, 2].map(|index| Block::new(layout, &format!("readout{index}"), width)),
            head: layout.affine("head", [width, targets]),
            atom_head: config.sum_over_atoms.then(|| layout.affine("atom_head", [width, targets])),
        }
    }

    /// The descriptors `[molecules, hidden]` and the standardised properties `[molecules, targets]`.
    /// Dropout acts if there is a generator.
    pub fn forward(
        &self,
        weights: &Weights,
        molecules: &[&Features],
        rng: Option<ChaCha8Rng>,
    ) -> [Tensor; 2] {
        let share = self.config.dropout;
        let dropout = &mut Dropout { rng: rng.filter(|_| share > 0.0), share };
        let batch = Batch::new(molecules, self.layers.len(), dropout.rng.is_none());
        let embed = |layer: &Linear, values: &[f32], columns| {
            elementwise(
                Leaky,
                [&layer.forward(weights, &weights.constant(values.to_vec(), columns))],
            )
        };
        let mut atoms = embed(&self.atom, &batch.atoms, N_ATOM_FEATURES);
        for (index, (layer, surroundings)) in self.layers.iter().zip(&batch.layers).enumerate() {
            let (centres, groups) = (&surroundings.centres[..], &surroundings.neighbours);
            let context = if groups.members.is_empty() {
                weights.constant(vec![0.0; centres.len() * self.config.hidden], self.config.hidden)
            } else {
                let (others, kind) = match index {
                    0 => (&embed(&self.edge, &batch.edges, N_EDGE_FEATURES), Members::Edges),
                    _ => (&atoms, Members::Neighbours),
                };
                layer.context(
                    weights,
                    Attention { own: &atoms, centres, others, groups, kind },
                    dropout,
                )
            };
            atoms = layer.step(weights, &context, &atoms, centres, Gru { relu: true });
        }
        let sums = sum_segments(&batch.molecules, &atoms);
        let (mut state, centres) = (sums.clone(), &(0..molecules.len()).collect::<Vec<_>>());
        for readout in &self.readouts {
            let own = &elementwise(Relu, [&state]);
            let attention = Attention {
                own,
                centres,
                others: &atoms,
                groups: &batch.molecules,
                kind: Members::Atoms,
            };
            let context = readout.context(weights, attention, dropout);
            state = readout.step(weights, &context, &state, centres, Gru { relu: false });
        }
        let mut descriptors = elementwise(Relu, [&state]);
        if self.config.normalise {
            let squares = (descriptors.clone() * descriptors.clone()).sum_dim(1);
            descriptors = descriptors / squares.clamp_min(1e-24).sqrt();
        }
        let mut properties = self.head.forward(weights, &dropout.apply(&descriptors));
        if let Some(atom_head) = &self.atom_head {
            properties = properties + atom_head.forward(weights, &sums);
        }
        [descriptors, properties]
    }
}

impl Block {
    fn new(layout: &mut Layout, name: &str, width: usize) -> Self {
        Self {
            score: layout.affine(&format!("{name}.score"), [2 * width, 1]),
            value: layout.affine(&format!("{name}.value"), [width, width]),
            from_context: layout.affine(&format!("{name}.gru.input"), [width, 3 * width]),
            from_state: layout.affine(&format!("{name}.gru.hidden"), [width, 3 * width]),
        }
    }

    /// elu(Σ_j α_j value(m_j)) with α = softmax_j leaky(score([p; m_j])), for each group's p.
    fn context(&self, weights: &Weights, attention: Attention, dropout: &mut Dropout) -> Tensor {
        let Attention { own, centres, others, groups, kind } = attention;
        let width = own.dims()[1];
        let mut term = |table: &Tensor, rows: Vec<usize>, first: usize| {
            let half = weights[self.score.weight].clone().narrow(0, first, width);
            match dropout.mask().filter(|_| kind != Members::Atoms) {
                Some(mask) => mask.project(table, rows, &half),
                None => gather(&dense(table, &half, None), rows),
            }
        };
        let owners = groups.owners().map(|group| centres[group]).collect();
        let terms = term(own, owners, 0) + term(others, groups.members.clone(), width);
        let scores =
            self.score.bias.into_iter().fold(terms, |sum, bias| sum + weights[bias].clone());
        let scores = burn::tensor::activation::leaky_relu(scores, 0.01);
        // The α add up to 1, so `value` can follow the sum. An empty group must not get its bias.
        let pooled = match dropout.mask().filter(|_| kind == Members::Edges) {
            Some(mask) => {
                let in_order = Segments {
                    offsets: groups.offsets.clone(),
                    members: (0..groups.members.len()).collect(),
                };
                attend(
                    &Arc::new(in_order),
                    &mask.gather(others, groups.members.iter().copied()),
                    &scores,
                )
            }
            None => attend(groups, &dropout.apply(others), &scores),
        };
        let context = elementwise(Elu, [&self.value.forward(weights, &pooled)]);
        let filled: Vec<f32> =
            (0..groups.len()).map(|group| f32::from(!groups.range(group).is_empty())).collect();
        if filled.contains(&0.0) { context * weights.constant(filled, 1) } else { context }
    }

    /// The new state of each group, whose old one is its centre's row of `state`.
    fn step(
        &self,
        weights: &Weights,
        context: &Tensor,
        state: &Tensor,
        centres: &[usize],
        gru: Gru,
    ) -> Tensor {
        let in_place = centres.iter().copied().eq(0..state.dims()[0]);
        let of_centres =
            |table: Tensor| if in_place { table } else { gather(&table, centres.iter().copied()) };
        let a = self.from_context.forward(weights, context);
        let (b, state) =
            (of_centres(self.from_state.forward(weights, state)), of_centres(state.clone()));
        pointwise(gru, state.dims()[1], [blocks(&a, 0, 3), blocks(&b, 0, 3), blocks(&state, 0, 1)])
    }
}

/// (1 − ζ) tanh(a_n + ρ b_n) + ζ h, with ρ = σ(a_r + b_r) and ζ = σ(a_z + b_z).
#[derive(Debug)]
struct Gru {
    relu: bool,
}

impl Formula<7, 1> for Gru {
    #[inline(always)]
    fn apply<R: Real>(&self, [a_r, a_z, a_n, b_r, b_z, b_n, h]: [R; 7]) -> [R; 1] {
        let candidate = (a_r + b_r).sigmoid().times_plus(b_n, a_n).tanh();
        let state = (a_z + b_z).sigmoid().times_plus(h - candidate, candidate);
        [if self.relu { state.at_least(0.0) } else { state }]
    }
}

#[derive(Debug)]
struct Relu;

impl Formula<1, 1> for Relu {
    #[inline(always)]
    fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
        [x.at_least(0.0)]
    }
}

#[derive(Debug)]
struct Leaky;

impl Formula<1, 1> for Leaky {
    #[inline(always)]
    fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
        [x.at_least(0.0) * 0.99 + x * 0.01]
    }
}

#[derive(Debug)]
struct Elu;

impl Formula<1, 1> for Elu {
    #[inline(always)]
    fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
        let positive = x.at_least(0.0);
        [positive + ((x - positive).exponential() + -1.0)]
    }
}
