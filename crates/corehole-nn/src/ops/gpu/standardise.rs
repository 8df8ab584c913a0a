//! Rows scaled by their own size, with a unit for each row.

use cubecl::prelude::*;

use super::{GpuKernel, GpuMatrix, Upstream};
use crate::ops::standardise::Rescale;

impl Rescale {
    fn launch(&self, input: &GpuMatrix, gradient: Option<&GpuMatrix>) -> GpuMatrix {
        let result = input.empty(input.rows(), input.columns());
        input.launch(input.rows(), |client, count, dimensions| {
            rescale::launch(
                client,
                count,
                dimensions,
                input.argument(),
                gradient.unwrap_or(input).argument(),
                result.argument(),
                input.columns(),
                self.epsilon,
                self.centres,
                gradient.is_some(),
            );
        });
        result
    }
}

impl GpuKernel<1> for Rescale {
    fn forward(&self, [input]: &[GpuMatrix; 1]) -> GpuMatrix {
        self.launch(input, None)
    }

    fn backward(&self, upstream: Upstream<1>) -> [Option<GpuMatrix>; 1] {
        [Some(self.launch(&upstream.inputs[0], Some(&upstream.gradient)))]
    }
}

#[cube(launch)]
fn rescale(
    input: &[f32],
    gradient: &[f32],
    result: &mut [f32],
    columns: usize,
    epsilon: f32,
    #[comptime] centres: bool,
    #[comptime] backward: bool,
) {
    let start = ABSOLUTE_POS * columns;
    if start < result.len() {
        let (end, share) = (start + columns, 1.0f32 / columns as f32);
        let centre = offset(input, start, end, centres) * share;
        let mut squares = 0.0f32;
        let mut overlap = 0.0f32;
        for at in start..end {
            let centred = input[at] - centre;
            squares += centred * centred;
            if backward {
                overlap += centred * gradient[at];
            }
        }
        let scale = 1.0f32 / (squares * share + epsilon).sqrt();
        if backward {
            let mean = offset(gradient, start, end, centres) * share;
            let slope = overlap * share * scale * scale;
            for at in start..end {
                result[at] = (gradient[at] - mean - (input[at] - centre) * slope) * scale;
            }
        } else {
            for at in start..end {
                result[at] = (input[at] - centre) * scale;
            }
        }
    }
}

/// The sum of a row if it is to be centred, and otherwise 0.
#[cube]
fn offset(values: &[f32], start: usize, end: usize, #[comptime] centres: bool) -> f32 {
    let mut sum = 0.0f32;
    if centres {
        for at in start..end {
            sum += values[at];
        }
    }
    sum
}
