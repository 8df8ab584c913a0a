//! ISD-PaiNN (Shibata and Mizoguchi, AI4Mat at NeurIPS 2023): from a molecule and a polarisation to
//! each atom's spectrum. Parameters carry the authors' names.

mod config;
mod graph;
pub(crate) mod import;
mod loss;
#[cfg(test)]
mod tests;

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use corehole_mol::Structure;
use corehole_spectra::Direction;

pub use config::{IsdConfig, Variant};
pub(crate) use loss::{IsdLoss, IsdSample};

use crate::formulas::{Silu, dot, halves};
use crate::ops::{
    Edges, Formula, Path, Real, Rule, Tensor, blocks, elementwise, gather, message, pointwise,
    standardise,
};
use crate::parameters::{Init, Layout, Linear, Parameter, Weights};

#[derive(Clone, Debug)]
pub(crate) struct IsdPainn {
    pub config: IsdConfig,
    scalar_embedding: Parameter,
    vector_embedding: Option<Parameter>,
    layers: Vec<Layer>,
    head: Vec<Linear>,
}

#[derive(Clone, Debug)]
struct Layer {
    norm: [Parameter; 2],
    gates: [Linear; 2],
    filters: [Parameter; 2],
    mix: Linear,
    changes: [Linear; 2],
}

fn glorot_bound([inputs, outputs]: [usize; 2]) -> f32 {
    (6.0 / (inputs + outputs) as f32).sqrt()
}

fn linear(layout: &mut Layout, name: &str, shape: [usize; 2]) -> Linear {
    layout.linear(name, shape, glorot_bound(shape), Some(Init::Constant(0.0)))
}

/// Linear layers with the activation between them.
fn perceptron(weights: &Weights, layers: &[Linear], input: &Tensor) -> Tensor {
    layers[1..].iter().fold(layers[0].forward(weights, input), |hidden, layer| {
        layer.forward(weights, &elementwise(Silu { scale: 1.0 / 0.6 }, [&hidden]))
    })
}

impl IsdPainn {
    pub fn new(layout: &mut Layout, config: &IsdConfig, bins: usize) -> Self {
        let hidden = config.hidden;
        let mut embedding = |kind: &str| {
            let name = format!("{kind}_atom_emb.embeddings.weight");
            layout.add(name, [config.elements, hidden], Init::Uniform(3f32.sqrt()))
        };
        let scalar_embedding = embedding("invariant");
        let vector_embedding = config.variant.is_directional().then(|| embedding("equivariant"));
        let layers = (0..config.layers).map(|index| Layer::new(layout, config, index)).collect();
        let head = (0..config.out_layers).map(|index| {
            let outputs = if index + 1 == config.out_layers { bins } else { hidden };
            linear(layout, &format!("out_invariant.{}", 2 * index), [hidden, outputs])
        });
        Self {
            config: config.clone(),
            scalar_embedding,
            vector_embedding,
            layers,
            head: head.collect(),
        }
    }

    /// The spectra `[sites × polarisations, bins]` of some atoms, counted through all structures.
    /// Every structure has its own polarisations, and all have equally many.
    pub fn forward(
        &self,
        weights: &Weights,
        structures: &[&Structure],
        polarisations: &[&[Direction]],
        sites: &[usize],
    ) -> Tensor {
        let (hidden, copies) = (self.config.hidden, polarisations[0].len());
        let edges = Arc::new(graph::edges(structures, &self.config));
        let (mut elements, mut directions) = (Vec::new(), Vec::new());
        for (structure, polarisations) in structures.iter().zip(polarisations) {
            for element in &structure.elements {
                elements.extend(std::iter::repeat_n(usize::from(element.number()) - 1, copies));
                directions.extend(polarisations.iter().flat_map(|n| n.vector().map(|x| x as f32)));
            }
        }
        let rows = elements.len();
        let mut s = gather(&weights[self.scalar_embedding], elements.iter().copied());
        let mut v = match self.vector_embedding {
            Some(embedding) => {
                let amplitudes = gather(&weights[embedding], elements.iter().flat_map(|&z| [z; 3]));
                (amplitudes * weights.constant(directions, 1)).reshape([rows, 3 * hidden])
            }
            None => weights.constant(vec![0.0; rows * 3 * hidden], 3 * hidden),
        };
        let site_rows = || sites.iter().flat_map(|site| site * copies..(site + 1) * copies);
        for (index, layer) in self.layers.iter().enumerate() {
            (s, v) = layer.receive(weights, &edges, self.config.variant, &s, &v);
            // No message follows the last update, so only the sites need it.
            if index + 1 == self.layers.len() {
                (s, v) = (gather(&s, site_rows()), gather(&v, site_rows()));
            }
            let scale = self.config.scale_factors.get(index).copied().unwrap_or(1.0);
            (s, v) = layer.update(weights, scale, &s, &v);
        }
        perceptron(weights, &self.head, &s)
    }
}

impl Layer {
    fn new(layout: &mut Layout, config: &IsdConfig, index: usize) -> Self {
        let &IsdConfig { hidden, rbf, .. } = config;
        let message = |part: &str| format!("message_layers.{index}.{part}");
        let update = |part: &str| format!("update_layers.{index}.{part}");
        let (filters, mixed) = ([rbf, 3 * hidden], [hidden, 2 * hidden]);
        Self {
            norm: [
                layout.add(message("x_layernorm.weight"), [1, hidden], Init::Constant(1.0)),
                layout.add(message("x_layernorm.bias"), [1, hidden], Init::Constant(0.0)),
            ],
            gates: [
                linear(layout, &message("x_proj.0"), [hidden, hidden]),
                linear(layout, &message("x_proj.2"), [hidden, 3 * hidden]),
            ],
            filters: [
                layout.add(
                    message("rbf_proj.weight"),
                    filters,
                    Init::Uniform(glorot_bound(filters)),
                ),
                layout.add(message("rbf_proj.bias"), [1, 3 * hidden], Init::Constant(0.0)),
            ],
            mix: layout.linear(&update("vec_proj"), mixed, glorot_bound(mixed), None),
            changes: [
                linear(layout, &update("xvec_proj.0"), [2 * hidden, hidden]),
                linear(layout, &update("xvec_proj.2"), [hidden, 3 * hidden]),
            ],
        }
    }

    /// s ← (s + Σ α A) / √2 and v ← v + Σ (v β B / √3 + γ C f r) / √H, where f is v · r, its sign, or 1.
    fn receive(
        &self,
        weights: &Weights,
        edges: &Arc<Edges<{ graph::BAND }>>,
        variant: Variant,
        s: &Tensor,
        v: &Tensor,
    ) -> (Tensor, Tensor) {
        let hidden = s.dims()[1];
        let normed =
            elementwise(Affine, [&standardise(s), &weights[self.norm[0]], &weights[self.norm[1]]]);
        let gates = &perceptron(weights, &self.gates, &normed);
        let table = &Tensor::cat(self.filters.map(|filter| weights[filter].clone()).to_vec(), 0);
        let scale = (hidden as f32).sqrt().recip();

        let scalar = Path::<0, 1> { rule: Rule::Spread, column: 0, scale: FRAC_1_SQRT_2 };
        let new_s = message(edges, scalar, [&(s.clone() * FRAC_1_SQRT_2), gates, table], s);
        let carry = Path::<3, 3> { rule: Rule::Carry, column: hidden, scale: scale / 3f32.sqrt() };
        let inputs = [&message(edges, carry, [v, gates, table], v), gates, table];
        let column = 2 * hidden;
        let along = |rule| message(edges, Path::<3, 3> { rule, column, scale }, inputs, v);
        let new_v = match variant {
            Variant::Isd | Variant::WoDe => along(Rule::Project),
            Variant::IsdSign => along(Rule::Sign),
            Variant::WoSm | Variant::WoDeSm => {
                message(edges, Path::<0, 3> { rule: Rule::Spread, column, scale }, inputs, s)
            }
        };
        (new_s, new_v)
    }

    fn update(&self, weights: &Weights, scale: f32, s: &Tensor, v: &Tensor) -> (Tensor, Tensor) {
        let hidden = s.dims()[1];
        let mixed = self.mix.mix(weights, v);
        let mixed = blocks(&mixed, 0, 6);
        let inputs = pointwise(WithLength, hidden, [mixed, blocks(s, 0, 1)]);
        let changes = perceptron(weights, &self.changes, &inputs);
        let scalars = NewScalars { scale, overlap_scale: (hidden as f32).sqrt().recip() };
        (
            pointwise(scalars, hidden, [mixed, blocks(&changes, 0, 2), blocks(s, 0, 1)]),
            pointwise(
                NewVectors,
                hidden,
                [mixed, blocks(&changes, 2 * hidden, 1), blocks(v, 0, 3)],
            ),
        )
    }
}

#[derive(Debug)]
struct Affine;

impl Formula<3, 1> for Affine {
    #[inline(always)]
    fn apply<R: Real>(&self, [x, gain, shift]: [R; 3]) -> [R; 1] {
        [x.times_plus(gain, shift)]
    }
}

/// s and |q|, where (p, q) are the mixed vectors.
#[derive(Debug)]
struct WithLength;

impl Formula<7, 2> for WithLength {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 7]) -> [R; 2] {
        let [_, q] = halves::<R, 3>(&x);
        [x[6], dot(q, q).root()]
    }
}

/// g (s + (α + β p · q / √H) / √2).
#[derive(Debug)]
struct NewScalars {
    scale: f32,
    overlap_scale: f32,
}

impl Formula<9, 1> for NewScalars {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 9]) -> [R; 1] {
        let ([p, q], [.., alpha, beta, s]) = (halves::<R, 3>(&x), x);
        [(s + beta.times_plus(dot(p, q) * self.overlap_scale, alpha) * FRAC_1_SQRT_2) * self.scale]
    }
}

/// v + γ p.
#[derive(Debug)]
struct NewVectors;

impl Formula<10, 3> for NewVectors {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 10]) -> [R; 3] {
        let ([p, _], [.., gamma, vx, vy, vz]) = (halves::<R, 3>(&x), x);
        [gamma.times_plus(p[0], vx), gamma.times_plus(p[1], vy), gamma.times_plus(p[2], vz)]
    }
}
