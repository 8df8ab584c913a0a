//! One round of messages between atoms, then an update of each atom by itself.

use std::sync::Arc;

use super::bonds::BondStep;
use super::graph::BAND;
use super::{TensorConfig, harmonics};
use crate::formulas::{Silu, dot, halves};
use crate::ops::{
    Edges, Formula, Path, Real, Rule, Tensor, blocks, dense, elementwise, limit, message,
    pointwise, standardise,
};
use crate::parameters::{Init, Layout, Linear, Parameter, Weights, fan_in_bound};

/// Each node's scalars `[nodes, hidden]`, vectors `[nodes, 3 × channels]` and traceless symmetric
/// tensors `[nodes, 5 × channels]`.
pub(super) type Features = [Tensor; 3];

/// What all nodes send in one layer.
pub(super) struct Senders<'a> {
    pub features: &'a Features,
    pub gates: Tensor,
    pub table: Tensor,
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    hidden: usize,
    channels: usize,
    /// In the first layer, vectors and tensors are still zero, so none are passed on.
    first: bool,
    gate_hidden: Linear,
    gates: Linear,
    filters: Parameter,
    mix_vectors: Linear,
    mix_tensors: Linear,
    change_hidden: Linear,
    changes: Linear,
    product_gates: Option<Linear>,
    /// Between the messages and the update.
    pub bonds: Option<BondStep>,
}

impl Layer {
    pub fn new(layout: &mut Layout, config: &TensorConfig, index: usize) -> Self {
        let &TensorConfig { hidden, channels, rbf, .. } = config;
        let name = |part: &str| format!("layers.{index}.{part}");
        let paths = hidden + channels * if index == 0 { 2 } else { 4 };
        let (mixed, invariants) = ([channels, 2 * channels], hidden + 4 * channels);
        Self {
            hidden,
            channels,
            first: index == 0,
            gate_hidden: layout.affine(&name("gate_hidden"), [hidden, hidden]),
            gates: layout.affine(&name("gates"), [hidden, paths]),
            filters: layout.add(name("filters"), [rbf, paths], Init::Uniform(fan_in_bound(rbf))),
            mix_vectors: layout.linear(&name("mix_vectors"), mixed, fan_in_bound(channels), None),
            mix_tensors: layout.linear(&name("mix_tensors"), mixed, fan_in_bound(channels), None),
            change_hidden: layout.affine(&name("change_hidden"), [invariants, hidden]),
            changes: layout.affine(&name("changes"), [hidden, invariants]),
            product_gates: (config.tensor_products)
                .then(|| layout.affine(&name("product_gates"), [hidden, channels])),
            bonds: (config.bond_channels > 0 && index % 2 == 1)
                .then(|| BondStep::new(layout, config, index)),
        }
    }

    /// How strongly nodes with these scalars send along each path and channel.
    pub fn gates(&self, weights: &Weights, scalars: &Tensor) -> Tensor {
        let hidden = self.gate_hidden.forward(weights, &standardise(scalars));
        self.gates.forward(weights, &silu(&hidden))
    }

    /// The filters' values at the spline's knots.
    pub fn table(&self, weights: &Weights, radial_functions: &Tensor) -> Tensor {
        dense(radial_functions, &weights[self.filters], None)
    }

    /// The features of the nodes that `edges` lead to, with their messages added.
    pub fn receive(
        &self,
        [s, v, t]: Features,
        edges: &Arc<Edges<BAND>>,
        senders: &Senders,
    ) -> Features {
        let Senders { features: [scalars, vectors, tensors], gates, table } = senders;
        let column = |path: usize| self.hidden + path * self.channels;
        let s = message(edges, Path::<0, 1>::new(Rule::Spread, 0), [&s, gates, table], scalars);
        let v =
            message(edges, Path::<0, 3>::new(Rule::Spread, column(0)), [&v, gates, table], scalars);
        let t =
            message(edges, Path::<0, 5>::new(Rule::Spread, column(1)), [&t, gates, table], scalars);
        if self.first {
            return [s, v, t];
        }
        let v =
            message(edges, Path::<3, 3>::new(Rule::Carry, column(2)), [&v, gates, table], vectors);
        let t =
            message(edges, Path::<5, 5>::new(Rule::Carry, column(3)), [&t, gates, table], tensors);
        [s, v, t]
    }

    pub fn update(&self, weights: &Weights, [s, v, t]: Features) -> Features {
        let (hidden, channels) = (self.hidden, self.channels);
        // The products below would otherwise cube a large feature in every layer.
        let mixed_v = self.mix_vectors.mix(weights, &limit(&v));
        let mixed_t = self.mix_tensors.mix(weights, &limit(&t));
        let (mixed_v, mixed_t) = (blocks(&mixed_v, 0, 6), blocks(&mixed_t, 0, 10));
        let invariants = pointwise(Invariants, channels, [mixed_v, mixed_t]);
        let inputs = Tensor::cat(vec![standardise(&s), invariants], 1);
        let inner = silu(&self.change_hidden.forward(weights, &inputs));
        let changes = self.changes.forward(weights, &inner);
        let t = match self.product_gates.map(|gates| gates.forward(weights, &inner)) {
            Some(gates) => {
                pointwise(Product, channels, [mixed_t, blocks(&gates, 0, 1), blocks(&t, 0, 5)])
            }
            None => t,
        };
        let gates = |first: usize| blocks(&changes, hidden + first * channels, 2);
        [
            pointwise(Sum, hidden, [blocks(&s, 0, 1), blocks(&changes, 0, 1)]),
            pointwise(NewVectors, channels, [mixed_v, mixed_t, gates(0), blocks(&v, 0, 3)]),
            pointwise(NewTensors, channels, [mixed_v, mixed_t, gates(2), blocks(&t, 0, 5)]),
        ]
    }
}

pub(super) fn silu(input: &Tensor) -> Tensor {
    elementwise(Silu { scale: 1.0 }, [input])
}

/// The length of a feature, rounded off at zero so that symmetric molecules are no special case.
#[inline(always)]
pub(super) fn length<R: Real, const N: usize>(feature: [R; N]) -> R {
    (dot(feature, feature) + 1e-2).root()
}

#[derive(Debug)]
struct Sum;

impl Formula<2, 1> for Sum {
    #[inline(always)]
    fn apply<R: Real>(&self, [a, b]: [R; 2]) -> [R; 1] {
        [a + b]
    }
}

/// |v₂|, |t₂|, v₁ · v₂ and t₁ · t₂ of the mixed vectors and tensors.
#[derive(Debug)]
struct Invariants;

impl Formula<16, 4> for Invariants {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 16]) -> [R; 4] {
        let ([v1, v2], [t1, t2]) = (halves::<R, 3>(&x[..6]), halves::<R, 5>(&x[6..]));
        [length(v2), length(t2), dot(v1, v2), dot(t1, t2)]
    }
}

/// v + a v₁ + tanh(b) t₂ v₂.
#[derive(Debug)]
struct NewVectors;

impl Formula<21, 3> for NewVectors {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 21]) -> [R; 3] {
        let ([v1, v2], [_, t2]) = (halves::<R, 3>(&x[..6]), halves::<R, 5>(&x[6..]));
        let (a, b, matrix) = (x[16], x[17].tanh(), harmonics::matrix(t2));
        let mut v = [x[18], x[19], x[20]];
        for m in 0..3 {
            v[m] = b.times_plus(dot(matrix[m], v2), a.times_plus(v1[m], v[m]));
        }
        v
    }
}

/// t + a t₁ + tanh(b) v₁ ⊗ v₂.
#[derive(Debug)]
struct NewTensors;

impl Formula<23, 5> for NewTensors {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 23]) -> [R; 5] {
        let ([v1, v2], [t1, _]) = (halves::<R, 3>(&x[..6]), halves::<R, 5>(&x[6..]));
        let (a, b, outer) = (x[16], x[17].tanh(), harmonics::outer(v1, v2));
        let mut t = [x[18], x[19], x[20], x[21], x[22]];
        for m in 0..5 {
            t[m] = b.times_plus(outer[m], a.times_plus(t1[m], t[m]));
        }
        t
    }
}

/// t + tanh(c) t₁ t₂, of which the traceless symmetric part is kept.
#[derive(Debug)]
struct Product;

impl Formula<16, 5> for Product {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 16]) -> [R; 5] {
        let [t1, t2] = halves::<R, 5>(&x[..10]);
        let (t1, t2, c) = (harmonics::matrix(t1), harmonics::matrix(t2), x[10].tanh());
        let mut t = [x[11], x[12], x[13], x[14], x[15]];
        for k in 0..3 {
            let outer = harmonics::outer(t1[k], t2[k]);
            for m in 0..5 {
                t[m] = c.times_plus(outer[m], t[m]);
            }
        }
        t
    }
}
