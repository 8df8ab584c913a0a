//! The message step: filter, gate and sum over neighbours, with no edges × channels tensor.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::IndexingUpdateOp;
use fearless_simd::prelude::*;

use super::lanes::{Chunk, Lanes, for_chunks, splat};
use super::{Kernel, Matrix, Tensor, Upstream, apply, index_tensor, tensor};

/// A sender as its receiver sees it. A filter is a weighted sum of `BAND` rows of a table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge<const BAND: usize> {
    pub sender: u32,
    pub table_rows: [u8; BAND],
    pub table_weights: [f32; BAND],
    /// The unit vector to the sender, then its five rank-2 harmonics.
    pub harmonics: [f32; 8],
}

impl<const BAND: usize> Edge<BAND> {
    /// Y_m for features of 1, 3 or 5 components.
    #[inline(always)]
    fn harmonic(&self, components: usize, m: usize) -> f32 {
        match components {
            1 => 1.0,
            3 => self.harmonics[m],
            _ => self.harmonics[3 + m],
        }
    }
}

/// Edges sorted by receiver.
#[derive(Debug)]
pub(crate) struct Edges<const BAND: usize> {
    /// Where each receiver's edges start, and then their number.
    pub offsets: Vec<usize>,
    pub edges: Vec<Edge<BAND>>,
}

impl<const BAND: usize> Edges<BAND> {
    pub(super) fn range(&self, receiver: usize) -> Range<usize> {
        self.offsets[receiver]..self.offsets[receiver + 1]
    }

    pub(super) fn receivers(&self) -> usize {
        self.offsets.len() - 1
    }
}

/// What an edge adds to component m of its receiver, in each channel. With w = filter × gate, x the
/// sender's features of `IN` components and Y the edge's harmonics:
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    /// w Y_m
    Spread,
    /// w x_m
    Carry,
    /// w (x · Y) Y_m
    Project,
    /// w sign(x · Y) Y_m, with no gradient through the sign
    Sign,
}

/// One kind of message, from features of `IN` components to features of `OUT`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path<const IN: usize, const OUT: usize> {
    pub rule: Rule,
    /// Where this path's channels start among the columns of the gates and of the table.
    pub column: usize,
    pub scale: f32,
}

impl<const IN: usize, const OUT: usize> Path<IN, OUT> {
    pub fn new(rule: Rule, column: usize) -> Self {
        Self { rule, column, scale: 1.0 }
    }
}

/// `own + scale × Σ messages`.
///
/// `own` is `[receivers × copies, OUT × channels]` and `features` `[senders × copies, IN × channels]`.
/// An atom's copies, one for each polarisation, are consecutive rows and share its edges.
pub(crate) fn message<const BAND: usize, const IN: usize, const OUT: usize>(
    edges: &Arc<Edges<BAND>>,
    path: Path<IN, OUT>,
    [own, gates, table]: [&Tensor; 3],
    features: &Tensor,
) -> Tensor {
    apply(Message { edges: Arc::clone(edges), path }, [own, gates, table, features])
}

#[derive(Debug)]
pub(super) struct Message<const BAND: usize, const IN: usize, const OUT: usize> {
    pub edges: Arc<Edges<BAND>>,
    pub path: Path<IN, OUT>,
}

/// A sender's row in the gates and in the features, as offsets of this path's first channel.
struct Sender {
    gate: usize,
    features: usize,
}

/// One chunk of the table's columns, side by side in the first cache. Any `u8` is a valid row.
struct Strip<S: Simd>(Box<[Lanes<S>; 256]>);

impl<S: Simd> Strip<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self(Box::new([splat(simd, 0.0); 256]))
    }

    #[inline(always)]
    fn load(&mut self, chunk: Chunk<S>, table: Matrix, column: usize) {
        for row in 0..table.rows {
            self.0[row] = chunk.load(table.row(row), column);
        }
    }

    #[inline(always)]
    fn filter<const BAND: usize>(&self, edge: &Edge<BAND>) -> Lanes<S> {
        let mut filter = self.0[usize::from(edge.table_rows[0])] * edge.table_weights[0];
        for k in 1..BAND {
            filter = self.0[usize::from(edge.table_rows[k])].mul_add(edge.table_weights[k], filter);
        }
        filter
    }
}

impl<const BAND: usize, const IN: usize, const OUT: usize> Message<BAND, IN, OUT> {
    #[inline(always)]
    fn sender(&self, row: usize, gates: Matrix, features: Matrix) -> Sender {
        Sender { gate: row * gates.columns + self.path.column, features: row * features.columns }
    }

    /// The factor that the sender's features contribute, under every rule but `Carry`.
    #[inline(always)]
    fn projection<S: Simd>(&self, simd: S, edge: &Edge<BAND>, x: &[Lanes<S>; IN]) -> Lanes<S> {
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        if IN == 0 {
            return one;
        }
        let mut sum = zero;
        for (m, x) in x.iter().enumerate() {
            sum = x.mul_add(edge.harmonic(IN, m), sum);
        }
        if self.path.rule == Rule::Sign {
            sum.simd_eq(0.0).select(zero, one.copysign(sum))
        } else {
            sum
        }
    }
}

#[inline(always)]
fn components<S: Simd, const N: usize>(
    chunk: Chunk<S>,
    values: &[f32],
    offset: usize,
    channels: usize,
) -> [Lanes<S>; N] {
    let mut components = [splat(chunk.simd, 0.0); N];
    for (m, component) in components.iter_mut().enumerate() {
        *component = chunk.load(values, offset + m * channels);
    }
    components
}

impl<const BAND: usize, const IN: usize, const OUT: usize> Kernel<4> for Message<BAND, IN, OUT> {
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; 4]) -> (Vec<f32>, usize) {
        let [own, gates, table, features] = inputs;
        let (channels, copies) = (own.columns / OUT, own.rows / self.edges.receivers());
        let carry = IN == OUT && self.path.rule == Rule::Carry;
        let mut output = own.values.to_vec();
        let (mut strip, mut filters) = (Strip::new(simd), Vec::new());
        for_chunks!(simd, channels, |chunk| {
            strip.load(chunk, table, self.path.column);
            for receiver in 0..self.edges.receivers() {
                let edges = &self.edges.edges[self.edges.range(receiver)];
                if filters.len() < edges.len() {
                    filters.resize(edges.len(), splat(simd, 0.0));
                }
                for (edge, filter) in edges.iter().zip(&mut filters) {
                    *filter = strip.filter(edge);
                }
                for copy in 0..copies {
                    let mut sums = [splat(simd, 0.0); OUT];
                    for (edge, filter) in edges.iter().zip(&filters) {
                        let at = self.sender(edge.sender as usize * copies + copy, gates, features);
                        let x = components::<S, IN>(chunk, features.values, at.features, channels);
                        let weight = *filter * chunk.load(gates.values, at.gate);
                        if carry {
                            for (sum, x) in sums.iter_mut().zip(&x) {
                                *sum = weight.mul_add(*x, *sum);
                            }
                        } else {
                            let amplitude = weight * self.projection(simd, edge, &x);
                            for (m, sum) in sums.iter_mut().enumerate() {
                                *sum = amplitude.mul_add(edge.harmonic(OUT, m), *sum);
                            }
                        }
                    }
                    let (row, scale) = (receiver * copies + copy, splat(simd, self.path.scale));
                    for (m, sum) in sums.iter().enumerate() {
                        chunk.add_product(&mut output, (row * OUT + m) * channels, *sum, scale);
                    }
                }
            }
        });
        (output, own.columns)
    }

    /// With g the receiver's gradient: under `Carry`, dw = g · x and dx_m = w g_m; otherwise
    /// dw = (g · Y)(x · Y) and dx_m = w (g · Y) Y_m. Then dgate = dw filter and dfilter = dw gate.
    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<4>) -> [Vec<f32>; 4] {
        let Upstream { inputs: [own, gates, table, features], gradient, .. } = upstream;
        let (channels, copies) = (own.columns / OUT, own.rows / self.edges.receivers());
        let carry = IN == OUT && self.path.rule == Rule::Carry;
        let [mut for_gates, mut for_table, mut for_features] =
            [gates, table, features].map(|input| input.zeros_like());
        let (mut strip, mut for_strip) = (Strip::new(simd), Strip::new(simd));
        for_chunks!(simd, channels, |chunk| {
            strip.load(chunk, table, self.path.column);
            for_strip.0[..table.rows].fill(splat(simd, 0.0));
            for row in 0..own.rows {
                let mut g = components::<S, OUT>(chunk, gradient.row(row), 0, channels);
                for g in &mut g {
                    *g *= self.path.scale;
                }
                let copy = row % copies;
                for edge in &self.edges.edges[self.edges.range(row / copies)] {
                    let at = self.sender(edge.sender as usize * copies + copy, gates, features);
                    let x = components::<S, IN>(chunk, features.values, at.features, channels);
                    let filter = strip.filter(edge);
                    let gate = chunk.load(gates.values, at.gate);
                    let weight = filter * gate;
                    let mut for_weight = splat(simd, 0.0);
                    if carry {
                        for (m, (g, x)) in g.iter().zip(&x).enumerate() {
                            for_weight = g.mul_add(*x, for_weight);
                            let offset = at.features + m * channels;
                            chunk.add_product(&mut for_features, offset, weight, *g);
                        }
                    } else {
                        for (m, g) in g.iter().enumerate() {
                            for_weight = g.mul_add(edge.harmonic(OUT, m), for_weight);
                        }
                        if self.path.rule == Rule::Project {
                            for m in 0..IN {
                                let y = splat(simd, edge.harmonic(IN, m));
                                let offset = at.features + m * channels;
                                chunk.add_product(
                                    &mut for_features,
                                    offset,
                                    weight * for_weight,
                                    y,
                                );
                            }
                        }
                        for_weight *= self.projection(simd, edge, &x);
                    }
                    chunk.add_product(&mut for_gates, at.gate, for_weight, filter);
                    let for_filter = for_weight * gate;
                    for k in 0..BAND {
                        let sum = &mut for_strip.0[usize::from(edge.table_rows[k])];
                        *sum = for_filter.mul_add(edge.table_weights[k], *sum);
                    }
                }
            }
            for row in 0..table.rows {
                chunk.store(
                    &mut for_table,
                    row * table.columns + self.path.column,
                    for_strip.0[row],
                );
            }
        });
        [gradient.values.to_vec(), for_gates, for_table, for_features]
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, [own, gates, table, features]: [&Tensor; 4]) -> Tensor {
        // Burn expects a gradient for every input that has a history.
        let features = if self.is_smooth() { features.clone() } else { features.clone().detach() };
        super::gpu::apply(self, [own, gates, table, &features])
    }

    fn plain(&self, [own, gates, table, features]: [Tensor; 4]) -> Tensor {
        let (edges, device) = (&self.edges.edges, own.device());
        if edges.is_empty() {
            return own;
        }
        let (atoms, count, knots) = (self.edges.receivers(), edges.len(), table.dims()[0]);
        let (channels, copies) = (own.dims()[1] / OUT, own.dims()[0] / atoms);
        let mut basis = vec![0.0; count * knots];
        for (edge, basis) in edges.iter().zip(basis.chunks_exact_mut(knots)) {
            for (&row, weight) in edge.table_rows.iter().zip(edge.table_weights) {
                basis[usize::from(row)] += weight;
            }
        }
        // Everything below is [edge, copy, component, channel].
        let own_columns = |matrix: Tensor| matrix.narrow(1, self.path.column, channels);
        let of_senders = |matrix: Tensor, components: usize| {
            let senders = index_tensor(edges.iter().map(|edge| edge.sender as usize), &device);
            let shape = [matrix.dims()[0] / copies, copies * components * channels];
            matrix.reshape(shape).select(0, senders).reshape([count, copies, components, channels])
        };
        let harmonics = |components: usize| {
            let values = edges
                .iter()
                .flat_map(|edge| (0..components).map(move |m| edge.harmonic(components, m)));
            tensor(values.collect(), components, &device).reshape([count, 1, components, 1])
        };
        let filters = tensor(basis, knots, &device).matmul(own_columns(table));
        let weights = of_senders(own_columns(gates), 1) * filters.reshape([count, 1, 1, channels]);
        let projection = || (of_senders(features.clone(), IN) * harmonics(IN)).sum_dim(2);
        let messages = match self.path.rule {
            Rule::Spread => weights * harmonics(OUT),
            Rule::Carry => weights * of_senders(features.clone(), IN),
            Rule::Project => weights * projection() * harmonics(OUT),
            Rule::Sign => weights * projection().detach().sign() * harmonics(OUT),
        };
        let receivers = (0..atoms).flat_map(|atom| self.edges.range(atom).map(move |_| atom));
        let (shape, width) = (own.dims(), copies * OUT * channels);
        let messages = messages.reshape([count, width]) * self.path.scale;
        own.reshape([atoms, width])
            .select_assign(0, index_tensor(receivers, &device), messages, IndexingUpdateOp::Add)
            .reshape(shape)
    }
}
