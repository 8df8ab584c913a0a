//! The message step's kernels. Neighbouring units take neighbouring channels.

use cubecl::prelude::*;

use crate::ops::Rule;
use crate::ops::gpu::sums::zeros;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub rule: Rule,
    pub band: usize,
    /// Components of the sender's features, and of the receiver's.
    pub inputs: usize,
    pub outputs: usize,
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Operands {
    links: Box<[u32]>,
    numbers: Box<[f32]>,
    gates: Box<[f32]>,
    table: Box<[f32]>,
    features: Box<[f32]>,
    gate_columns: usize,
    table_columns: usize,
    feature_columns: usize,
    first_column: usize,
    channels: usize,
    copies: usize,
    scale: f32,
    #[cube(comptime)]
    form: Form,
}

#[cube]
impl Operands {
    /// 0 is the sender, 1 the receiver, and the rows of the table follow.
    fn link(&self, edge: usize, index: usize) -> usize {
        self.links[edge * comptime!(2 + self.form.band) + index] as usize
    }

    /// The eight harmonics, and then the weights of the table's rows.
    fn number(&self, edge: usize, index: usize) -> f32 {
        self.numbers[edge * comptime!(8 + self.form.band) + index]
    }

    fn harmonic(&self, edge: usize, #[comptime] components: usize, m: usize) -> f32 {
        if comptime!(components == 1) {
            1.0f32.runtime()
        } else {
            self.number(edge, m + comptime!(if components == 3 { 0usize } else { 3usize }))
        }
    }

    fn filter(&self, edge: usize, channel: usize) -> f32 {
        let mut filter = 0.0f32;
        #[unroll]
        for k in 0..comptime!(self.form.band) {
            let row = self.link(edge, 2 + k) * self.table_columns;
            filter += self.table[row + self.first_column + channel] * self.number(edge, 8 + k);
        }
        filter
    }

    fn gate(&self, edge: usize, copy: usize, channel: usize) -> f32 {
        let row = self.link(edge, 0usize) * self.copies + copy;
        self.gates[row * self.gate_columns + self.first_column + channel]
    }

    fn feature(&self, edge: usize, copy: usize, channel: usize, m: usize) -> f32 {
        let row = self.link(edge, 0usize) * self.copies + copy;
        self.features[row * self.feature_columns + m * self.channels + channel]
    }

    /// The components of the edge's message, before its filter and gate.
    fn message(&self, edge: usize, copy: usize, channel: usize) -> Sequence<f32> {
        let form = comptime!(self.form);
        let mut along = 0.0f32;
        if comptime!(matches!(form.rule, Rule::Project | Rule::Sign)) {
            #[unroll]
            for m in 0..comptime!(form.inputs) {
                let y = self.harmonic(edge, comptime!(form.inputs), m);
                along += self.feature(edge, copy, channel, m) * y;
            }
        }
        let mut message = Sequence::<f32>::new();
        #[unroll]
        for m in 0..comptime!(form.outputs) {
            let y = self.harmonic(edge, comptime!(form.outputs), m);
            let component = match comptime!(form.rule) {
                Rule::Spread => y,
                Rule::Carry => self.feature(edge, copy, channel, m),
                Rule::Project => along * y,
                Rule::Sign => select(along > 0.0f32, y, select(along < 0.0f32, -y, 0.0f32)),
            };
            message.push(component);
        }
        message
    }

    /// The gradient of the loss with respect to component m of the edge's message.
    fn upstream(
        &self,
        gradient: &[f32],
        edge: usize,
        copy: usize,
        channel: usize,
        m: usize,
    ) -> f32 {
        let row = self.link(edge, 1usize) * self.copies + copy;
        gradient[(row * comptime!(self.form.outputs) + m) * self.channels + channel] * self.scale
    }

    /// The gradient with respect to the product of filter and gate.
    fn for_weight(&self, gradient: &[f32], edge: usize, copy: usize, channel: usize) -> f32 {
        let message = self.message(edge, copy, channel);
        let mut sum = 0.0f32;
        #[unroll]
        for m in 0..comptime!(self.form.outputs) {
            sum += self.upstream(gradient, edge, copy, channel, m) * message[m];
        }
        sum
    }
}

/// A unit for each receiver, copy and channel.
#[cube(launch)]
pub(super) fn receive(
    operands: &Operands,
    offsets: &[u32],
    own: &[f32],
    output: &mut [f32],
    first_receiver: usize,
) {
    let outputs = comptime!(operands.form.outputs);
    let (row, channel) = (ABSOLUTE_POS / operands.channels, ABSOLUTE_POS % operands.channels);
    let (receiver, copy) = (row / operands.copies, row % operands.copies);
    if receiver + 1 < offsets.len() {
        let mut sums = zeros(outputs);
        for edge in offsets[receiver] as usize..offsets[receiver + 1] as usize {
            let weight = operands.filter(edge, channel) * operands.gate(edge, copy, channel);
            let message = operands.message(edge, copy, channel);
            #[unroll]
            for m in 0..outputs {
                sums[m] += weight * message[m];
            }
        }
        #[unroll]
        for m in 0..outputs {
            let block = (first_receiver * operands.copies + row) * outputs + m;
            let at = block * operands.channels + channel;
            output[at] = own[at] + sums[m] * operands.scale;
        }
    }
}

/// A unit for each run of one sender's edges, copy and channel.
#[cube(launch)]
pub(super) fn sender_gradients(
    operands: &Operands,
    runs: &[u32],
    gradient: &[f32],
    for_gates: &mut [f32],
    for_features: &mut [f32],
    #[comptime] of_features: bool,
) {
    let form = comptime!(operands.form);
    let inputs = comptime!(if of_features { form.inputs } else { 0usize });
    let (row, channel) = (ABSOLUTE_POS / operands.channels, ABSOLUTE_POS % operands.channels);
    let (run, copy) = (row / operands.copies, row % operands.copies);
    if ABSOLUTE_POS < for_gates.len() {
        let mut for_gate = 0.0f32;
        let mut sums = zeros(comptime!(inputs.max(1)));
        for place in runs[run] as usize..runs[run + 1] as usize {
            let edge = runs[place] as usize;
            let filter = operands.filter(edge, channel);
            for_gate += operands.for_weight(gradient, edge, copy, channel) * filter;
            let weight = filter * operands.gate(edge, copy, channel);
            let mut along = 0.0f32;
            if comptime!(form.rule == Rule::Project) {
                #[unroll]
                for m in 0..comptime!(form.outputs) {
                    let y = operands.harmonic(edge, comptime!(form.outputs), m);
                    along += operands.upstream(gradient, edge, copy, channel, m) * y;
                }
            }
            #[unroll]
            for m in 0..inputs {
                if comptime!(form.rule == Rule::Project) {
                    sums[m] += weight * along * operands.harmonic(edge, inputs, m);
                } else {
                    sums[m] += weight * operands.upstream(gradient, edge, copy, channel, m);
                }
            }
        }
        for_gates[ABSOLUTE_POS] = for_gate;
        #[unroll]
        for m in 0..inputs {
            for_features[(row * inputs + m) * operands.channels + channel] = sums[m];
        }
    }
}

/// A unit for each run of edges that read the same rows of the table, and each channel.
#[cube(launch)]
pub(super) fn table_gradients(
    operands: &Operands,
    runs: &[u32],
    gradient: &[f32],
    for_table: &mut [f32],
) {
    let band = comptime!(operands.form.band);
    let (run, channel) = (ABSOLUTE_POS / operands.channels, ABSOLUTE_POS % operands.channels);
    if ABSOLUTE_POS * band < for_table.len() {
        let mut sums = zeros(band);
        for place in runs[run] as usize..runs[run + 1] as usize {
            let edge = runs[place] as usize;
            let mut for_filter = 0.0f32;
            for copy in 0..operands.copies {
                let gate = operands.gate(edge, copy, channel);
                for_filter += operands.for_weight(gradient, edge, copy, channel) * gate;
            }
            #[unroll]
            for k in 0..band {
                sums[k] += for_filter * operands.number(edge, 8 + k);
            }
        }
        #[unroll]
        for k in 0..band {
            for_table[(run * band + k) * operands.channels + channel] = sums[k];
        }
    }
}

/// Puts `part` at `first_column` of a matrix of zeros.
#[cube(launch)]
pub(super) fn widen(
    part: &[f32],
    whole: &mut [f32],
    first_column: usize,
    width: usize,
    columns: usize,
) {
    if ABSOLUTE_POS < whole.len() {
        let (row, column) = (ABSOLUTE_POS / columns, ABSOLUTE_POS % columns);
        let mut value = 0.0f32;
        if column >= first_column && column < first_column + width {
            value = part[row * width + column - first_column];
        }
        whole[ABSOLUTE_POS] = value;
    }
}
