//! A formula, or its derivative, as one kernel with a unit for each row and channel.

use cubecl::prelude::*;

use super::program::{Function, Place, Recording, Step, Symbol};
use super::{GpuKernel, GpuMatrix, Upstream};
use crate::ops::Formula;
use crate::ops::pointwise::Pointwise;

/// All that a kernel is compiled from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Program {
    width: usize,
    steps: Vec<Step>,
    /// Where each result goes, and its step.
    stores: Vec<(Place, usize)>,
}

impl<F: Formula<I, O>, const I: usize, const O: usize> Pointwise<F, I, O> {
    /// Records the formula, whose inputs become the first `I` steps.
    fn record<'a>(&self, recording: &'a Recording, inputs: &[GpuMatrix]) -> [Symbol<'a>; O] {
        self.formula.apply(self.slots.map(|(buffer, column)| {
            let input = &inputs[buffer];
            let stride = if input.rows() < inputs[0].rows() { 0 } else { input.columns() };
            recording.push(Step::Load(Place { buffer, stride, column }))
        }))
    }

    fn output_block(&self, buffer: usize, block: usize) -> Place {
        Place { buffer, stride: O * self.width, column: block * self.width }
    }

    fn run(
        &self,
        recording: Recording,
        stores: Vec<(Place, usize)>,
        inputs: &[GpuMatrix],
        outputs: &[GpuMatrix],
    ) {
        let program = Program { width: self.width, steps: recording.steps.into_inner(), stores };
        let units = inputs[0].rows() * self.width;
        inputs[0].launch(units, |client, count, dimensions| {
            evaluate::launch(
                client,
                count,
                dimensions,
                inputs.iter().map(GpuMatrix::argument).collect(),
                outputs.iter().map(GpuMatrix::argument).collect(),
                recording.constants.into_inner().into_iter().collect(),
                units,
                program,
            );
        });
    }
}

impl<F: Formula<I, O>, const I: usize, const O: usize, const N: usize> GpuKernel<N>
    for Pointwise<F, I, O>
{
    fn forward(&self, inputs: &[GpuMatrix; N]) -> GpuMatrix {
        let recording = Recording::default();
        let results = self.record(&recording, inputs).into_iter().enumerate();
        let stores =
            results.map(|(block, result)| (self.output_block(0, block), result.step)).collect();
        let output = inputs[0].empty(inputs[0].rows(), O * self.width);
        self.run(recording, stores, inputs, std::slice::from_ref(&output));
        output
    }

    fn backward(&self, upstream: Upstream<N>) -> [Option<GpuMatrix>; N] {
        let Upstream { inputs, gradient, wanted, .. } = upstream;
        let (recording, rows) = (Recording::default(), gradient.rows());
        let results = self.record(&recording, inputs).into_iter().enumerate();
        let seed =
            |(block, result)| (result, recording.push(Step::Load(self.output_block(N, block))));
        let adjoints = recording.reverse(&results.map(seed).collect::<Vec<_>>());

        let (mut stores, mut outputs) = (Vec::new(), Vec::new());
        for input in (0..N).filter(|&input| wanted[input]) {
            let (buffer, stride, before) = (outputs.len(), inputs[input].columns(), stores.len());
            for (&(owner, column), adjoint) in self.slots.iter().zip(&adjoints) {
                if owner == input {
                    let step = adjoint.unwrap_or_else(|| recording.constant(0.0)).step;
                    stores.push((Place { buffer, stride, column }, step));
                }
            }
            let output = gradient.empty(rows, stride);
            let is_covered = (stores.len() - before) * self.width == stride;
            outputs.push(if is_covered {
                output
            } else {
                GpuMatrix::of(output.into_tensor().zeros_like())
            });
        }
        self.run(recording, stores, &[&inputs[..], &[gradient]].concat(), &outputs);

        let mut outputs = outputs.into_iter();
        std::array::from_fn(|input| {
            let output = wanted[input].then(|| outputs.next()).flatten()?;
            let serves_all_rows = inputs[input].rows() < rows;
            Some(if serves_all_rows {
                GpuMatrix::of(output.into_tensor().sum_dim(0))
            } else {
                output
            })
        })
    }
}

/// The loops and matches run while the kernel is compiled, and leave straight-line code.
#[cube(launch)]
fn evaluate(
    inputs: &Sequence<Box<[f32]>>,
    outputs: &mut Sequence<Box<[f32]>>,
    constants: &Sequence<f32>,
    units: usize,
    #[comptime] program: Program,
) {
    if ABSOLUTE_POS < units {
        let width = comptime!(program.width);
        let mut values = Sequence::<f32>::new();
        #[unroll]
        for index in 0..comptime!(program.steps.len()) {
            let value = match comptime!(program.steps[index]) {
                Step::Load(place) => {
                    load(inputs.index(comptime!(place.buffer)), element(place, width))
                }
                Step::Constant(index) => constants[index],
                Step::Call(function, a, b) => call(function, values[a], values[b]),
            };
            values.push(value);
        }
        #[unroll]
        for index in 0..comptime!(program.stores.len()) {
            let place = comptime!(program.stores[index].0);
            let value = values[comptime!(program.stores[index].1)];
            let output = outputs.index_mut(comptime!(place.buffer));
            output[element(place, width)] = value;
        }
    }
}

#[cube]
fn load(input: &[f32], at: usize) -> f32 {
    input[at]
}

#[cube]
fn element(#[comptime] place: Place, #[comptime] width: usize) -> usize {
    ABSOLUTE_POS / width * comptime!(place.stride) + comptime!(place.column) + ABSOLUTE_POS % width
}

#[cube]
fn call(#[comptime] function: Function, a: f32, b: f32) -> f32 {
    match function {
        Function::Add => a + b,
        Function::Subtract => a - b,
        Function::Multiply => a * b,
        Function::Maximum => max(a, b),
        Function::Exceeds => select(a > b, 1.0f32, 0.0f32),
        Function::Exponential => exponential(a),
        Function::Sigmoid => 1.0f32 / (exponential(-a) + 1.0f32),
        Function::Reciprocal => 1.0f32 / a,
        Function::Root => a.sqrt(),
        Function::RootSlope => select(a > 0.0f32, 0.5f32 / a, 0.0f32),
    }
}

/// Held within the same bounds as on the CPU.
#[cube]
fn exponential(x: f32) -> f32 {
    clamp(x, -50.0f32, 50.0f32).exp()
}
