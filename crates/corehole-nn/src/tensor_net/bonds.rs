//! Messages between close atoms, shaped by a small network that sees both ends and their alignment.
//!
//! A message of a [layer](super::layer) is a product of what the sender and the distance say apart.
//! That cannot tell, for one, whether the π planes of two bonded atoms line up.

use std::ops::Range;
use std::sync::Arc;

use super::layer::Features;
use super::{Graph, TensorConfig, harmonics};
use crate::formulas::{Silu, dot};
use crate::ops::{
    Formula, Real, Segments, Tensor, blocks, elementwise, gather, limit, pointwise, standardise,
    sum_segments,
};
use crate::parameters::{Layout, Linear, Weights, fan_in_bound};

/// Which pairs exchange messages, and how their lengths are told apart.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// Between two heavy atoms, and to a hydrogen.
    pub cutoffs_angstrom: [f32; 2],
    /// The radial functions are Gaussians in ln d, spread from [`SHORTEST_ANGSTROM`] to this.
    pub longest_angstrom: f32,
    pub width: f32,
}

pub(super) const BONDED: Reach =
    Reach { cutoffs_angstrom: [2.2, 1.7], longest_angstrom: 2.0, width: 0.115 };
const SHORTEST_ANGSTROM: f32 = 0.95;
/// The envelope, the direction, and a radial function for each channel.
const GEOMETRY: usize = 5;
const INVARIANTS: usize = 9;
const GATES: usize = 11;

/// The close pairs into a range of nodes.
pub(super) struct Bonds {
    by_receiver: Arc<Segments>,
    receivers: Vec<usize>,
    senders: Vec<usize>,
    /// `[pairs, GEOMETRY × channels]`.
    geometry: Tensor,
}

impl Bonds {
    pub fn new(
        weights: &Weights,
        graph: &Graph,
        nodes: Range<usize>,
        channels: usize,
        reach: Reach,
    ) -> Self {
        // A first pair that carries nothing keeps the matrices from being empty.
        let (mut receivers, mut senders) = (vec![nodes.start], vec![0]);
        let (mut offsets, mut geometry) = (vec![0], vec![0.0; GEOMETRY * channels]);
        let step = (reach.longest_angstrom / SHORTEST_ANGSTROM).ln() / (channels.max(2) - 1) as f32;
        for node in nodes {
            for pair in graph.close_pairs(node, reach.cutoffs_angstrom) {
                let [x, y, z] = pair.direction();
                for value in [pair.envelope, x, y, z] {
                    geometry.extend(std::iter::repeat_n(value, channels));
                }
                let place = (pair.distance_angstrom / SHORTEST_ANGSTROM).ln();
                geometry.extend((0..channels).map(|k| (place - k as f32 * step) / reach.width));
                receivers.push(node);
                senders.push(pair.sender);
            }
            offsets.push(senders.len());
        }
        let by_receiver = Arc::new(Segments { offsets, members: (0..senders.len()).collect() });
        let geometry = weights.constant(geometry, GEOMETRY * channels);
        Self { by_receiver, receivers, senders, geometry }
    }
}

/// The network that gives each pair its message.
#[derive(Clone, Debug)]
pub(super) struct Messenger {
    pub channels: usize,
    /// From a node's scalars, vectors and tensors to what it shows as a receiver, and as a sender.
    ends: [[Linear; 3]; 2],
    invariants: Linear,
    gates: Linear,
}

/// Messages along bonds, added to the features of their receivers.
#[derive(Clone, Debug)]
pub(super) struct BondStep {
    pub messenger: Messenger,
    /// From the summed messages back to scalars, vectors and tensors.
    back: [Linear; 3],
}

/// A linear map for each rank, whose weights start at `scale` times the usual size.
pub(super) fn maps(
    layout: &mut Layout,
    name: &str,
    shapes: [[usize; 2]; 3],
    scale: f32,
) -> [Linear; 3] {
    std::array::from_fn(|rank| {
        let bound = scale * fan_in_bound(shapes[rank][0]);
        layout.linear(&format!("{name}.{rank}"), shapes[rank], bound, None)
    })
}

impl BondStep {
    pub fn new(layout: &mut Layout, config: &TensorConfig, layer: usize) -> Self {
        let &TensorConfig { hidden, channels: wide, bond_channels: channels, .. } = config;
        let name = format!("layers.{layer}.bonds");
        let shapes = [[2 * channels, hidden], [channels, wide], [channels, wide]];
        // A checkpoint numbers its moments in the order of the parameters.
        let ends = Messenger::end_maps(layout, config, &name);
        let back = maps(layout, &format!("{name}.back"), shapes, 1.0);
        Self { messenger: Messenger::new(layout, config, &name, ends), back }
    }

    /// `ends` are of all nodes.
    pub fn forward(
        &self,
        weights: &Weights,
        own: Features,
        bonds: &Bonds,
        ends: &[Features; 2],
    ) -> Features {
        let sums = sum_segments(&bonds.by_receiver, &self.messenger.messages(weights, bonds, ends));
        let (sums, [s, v, t]) = (self.messenger.ranks(&sums), own);
        let back = |rank: usize| self.back[rank].mix(weights, &sums[rank]);
        [s + back(0), v + back(1), t + back(2)]
    }
}

impl Messenger {
    pub fn end_maps(layout: &mut Layout, config: &TensorConfig, name: &str) -> [[Linear; 3]; 2] {
        let &TensorConfig { hidden, channels: wide, bond_channels: channels, .. } = config;
        let shown = [[hidden, 4 * channels], [wide, channels], [wide, channels]];
        ["receiver", "sender"].map(|end| maps(layout, &format!("{name}.{end}"), shown, 1.0))
    }

    pub fn new(
        layout: &mut Layout,
        config: &TensorConfig,
        name: &str,
        ends: [[Linear; 3]; 2],
    ) -> Self {
        let (channels, inner) = (config.bond_channels, 4 * config.bond_channels);
        Self {
            channels,
            ends,
            invariants: layout
                .affine(&format!("{name}.invariants"), [INVARIANTS * channels, inner]),
            gates: layout.affine(&format!("{name}.gates"), [inner, GATES * channels]),
        }
    }

    /// What nodes with these features show as receivers, and as senders.
    pub fn ends(&self, weights: &Weights, [s, v, t]: &Features) -> [Features; 2] {
        let features = [standardise(s), limit(v), limit(t)];
        self.ends.map(|maps| std::array::from_fn(|rank| maps[rank].mix(weights, &features[rank])))
    }

    /// The message of each pair. `ends` are of all nodes.
    pub fn messages(&self, weights: &Weights, bonds: &Bonds, ends: &[Features; 2]) -> Tensor {
        let [as_receiver, as_sender] = ends;
        let pick = |end: &Features, nodes: &[usize]| {
            end.each_ref().map(|feature| gather(feature, nodes.iter().copied()))
        };
        let [s_i, v_i, t_i] = pick(as_receiver, &bonds.receivers);
        let [s_j, v_j, t_j] = pick(as_sender, &bonds.senders);
        let (v_i, v_j) = (blocks(&v_i, 0, 3), blocks(&v_j, 0, 3));
        let (t_i, t_j) = (blocks(&t_i, 0, 5), blocks(&t_j, 0, 5));
        let (channels, geometry) = (self.channels, &bonds.geometry);
        let inputs = [v_i, v_j, t_i, t_j, blocks(geometry, channels, 4)];
        let invariants = self.invariants.forward(weights, &pointwise(Invariants, channels, inputs));
        let gates = self.gates.forward(weights, &elementwise(Joined, [&s_i, &s_j, &invariants]));
        let inputs = [blocks(&gates, 0, GATES), v_j, t_i, t_j, blocks(geometry, 0, 4)];
        pointwise(Message, channels, inputs)
    }

    /// The scalars, vectors and tensors of some messages.
    pub fn ranks(&self, messages: &Tensor) -> Features {
        [(0, 2), (2, 3), (5, 5)].map(|(first, count)| {
            messages.clone().narrow(1, first * self.channels, count * self.channels)
        })
    }
}

#[inline(always)]
fn take<R: Real, const N: usize>(numbers: &[R], first: usize) -> [R; N] {
    let mut taken = [numbers[first]; N];
    taken.copy_from_slice(&numbers[first..first + N]);
    taken
}

/// The tensor times a vector.
#[inline(always)]
fn times<R: Real>(tensor: [R; 5], vector: [R; 3]) -> [R; 3] {
    let [x, y, z] = harmonics::matrix(tensor);
    [dot(x, vector), dot(y, vector), dot(z, vector)]
}

/// How the two ends lie to the bond n and to each other, and the radial function.
#[derive(Debug)]
struct Invariants;

impl Formula<20, INVARIANTS> for Invariants {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 20]) -> [R; INVARIANTS] {
        let (v_i, v_j, t_i, t_j, n) =
            (take(&x, 0), take(&x, 3), take(&x, 6), take(&x, 11), take(&x, 16));
        let (u_i, u_j) = (times(t_i, n), times(t_j, n));
        [
            dot(v_i, n),
            dot(v_j, n),
            dot(u_i, n),
            dot(u_j, n),
            dot(v_i, v_j),
            dot(t_i, t_j),
            dot(u_i, u_j),
            dot(v_i, u_j) + dot(u_i, v_j),
            (x[19] * x[19] * -0.5).at_least(-30.0).exponential(),
        ]
    }
}

#[derive(Debug)]
struct Joined;

impl Formula<3, 1> for Joined {
    #[inline(always)]
    fn apply<R: Real>(&self, [a, b, c]: [R; 3]) -> [R; 1] {
        Silu { scale: 1.0 }.apply([a + b + c])
    }
}

/// Two scalars, a vector and a tensor: gated sums of what the bond n and the two ends can form.
#[derive(Debug)]
struct Message;

impl Formula<28, 10> for Message {
    #[inline(always)]
    fn apply<R: Real>(&self, x: [R; 28]) -> [R; 10] {
        let (g, v_j): ([R; GATES], [R; 3]) = (take(&x, 0), take(&x, 11));
        let (t_i, t_j, envelope, n) = (take(&x, 14), take(&x, 19), x[24], take(&x, 25));
        let (u_i, u_j) = (times(t_i, n), times(t_j, n));
        let (mut message, mut across) = ([g[0] * envelope; 10], n);
        message[1] = g[1] * envelope;
        for m in 0..3 {
            message[2 + m] = dot([g[2], g[3], g[4]], [n[m], v_j[m], u_j[m]]) * envelope;
            across[m] = dot([g[5], g[6], g[7], g[8]], [n[m], v_j[m], u_i[m], u_j[m]]);
        }
        let outer = harmonics::outer(across, n);
        for m in 0..5 {
            message[5 + m] = g[9].times_plus(t_i[m], g[10].times_plus(t_j[m], outer[m])) * envelope;
        }
        message
    }
}
