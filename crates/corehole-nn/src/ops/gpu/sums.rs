//! Rows added into other rows, by sorting rather than with atomics. It serves `gather` too.

use burn::backend::ops::FloatTensorOps;
use burn_cubecl::CubeBackend;
use cubecl::prelude::*;

use super::{GpuKernel, GpuMatrix, Upstream, narrow};
use crate::ops::gather::Gather;

/// The most terms that one unit adds up.
const LONGEST_SUM: usize = 256;

/// Items sorted by a key and cut into short runs, so that no unit has a long loop while the others
/// idle. The items of a run share their key, and every key has a run, if only an empty one.
pub(super) struct Runs {
    /// The items, by key.
    pub order: Vec<usize>,
    /// Where each run starts in `order`, and then their number.
    pub offsets: Vec<usize>,
    /// Of each run.
    pub keys: Vec<usize>,
}

impl Runs {
    pub fn new(keys: &[usize], n_keys: usize, longest: usize) -> Self {
        let mut places = vec![0; n_keys];
        keys.iter().for_each(|&key| places[key] += 1);
        let mut runs = Self { order: vec![0; keys.len()], offsets: Vec::new(), keys: Vec::new() };
        let mut start = 0;
        for (key, place) in places.iter_mut().enumerate() {
            let count = std::mem::replace(place, start);
            runs.offsets.extend((start..start + count.max(1)).step_by(longest));
            runs.keys.resize(runs.offsets.len(), key);
            start += count;
        }
        runs.offsets.push(start);
        for (item, &key) in keys.iter().enumerate() {
            runs.order[places[key]] = item;
            places[key] += 1;
        }
        runs
    }
}

/// A list of terms, each of which adds a row of the values to a row of the result.
#[derive(Debug)]
pub(super) struct Sums {
    offsets: GpuMatrix,
    /// Each term's row and its place in the list, in the order of the runs.
    terms: GpuMatrix,
    /// Adds up the runs of the targets that have several.
    rest: Option<Box<Sums>>,
}

impl Sums {
    /// Term i adds the row `row(i)` to `targets[i]`.
    pub fn new(
        like: &GpuMatrix,
        n_targets: usize,
        targets: &[usize],
        row: &dyn Fn(usize) -> usize,
    ) -> Self {
        let runs = Runs::new(targets, n_targets, LONGEST_SUM);
        let rest = || Box::new(Self::new(like, n_targets, &runs.keys, &|run| run));
        Self {
            terms: like.upload(&narrow(runs.order.iter().flat_map(|&term| [row(term), term]))),
            rest: (runs.keys.len() > n_targets).then(rest),
            offsets: like.upload(&narrow(runs.offsets)),
        }
    }

    /// The sums, with a weight for each term or with none.
    pub fn of(&self, values: &GpuMatrix, weights: Option<&GpuMatrix>) -> GpuMatrix {
        let sums = values.empty(self.offsets.len() - 1, values.columns());
        values.launch(sums.len(), |client, count, dimensions| {
            add_rows::launch(
                client,
                count,
                dimensions,
                self.offsets.argument(),
                self.terms.argument(),
                values.argument(),
                weights.unwrap_or(values).argument(),
                sums.argument(),
                values.columns(),
                weights.is_some(),
            );
        });
        self.rest.iter().fold(sums, |sums, rest| rest.of(&sums, None))
    }
}

#[cube(launch)]
fn add_rows(
    offsets: &[u32],
    terms: &[u32],
    values: &[f32],
    weights: &[f32],
    sums: &mut [f32],
    columns: usize,
    #[comptime] weighted: bool,
) {
    if ABSOLUTE_POS < sums.len() {
        let (run, column) = (ABSOLUTE_POS / columns, ABSOLUTE_POS % columns);
        let mut sum = 0.0f32;
        for term in offsets[run] as usize..offsets[run + 1] as usize {
            let value = values[terms[2 * term] as usize * columns + column];
            if weighted {
                sum += weights[terms[2 * term + 1] as usize] * value;
            } else {
                sum += value;
            }
        }
        sums[ABSOLUTE_POS] = sum;
    }
}

/// Burn's own backward pass would have one unit for each column, looping over all rows.
impl GpuKernel<1> for Gather {
    fn forward(&self, [table]: &[GpuMatrix; 1]) -> GpuMatrix {
        let mut rows = table.upload(&narrow(self.0.iter().copied())).0;
        rows = CubeBackend::float_reshape(rows, [self.0.len()].into());
        GpuMatrix::new(CubeBackend::float_select(table.0.clone(), 0, rows))
    }

    fn backward(&self, upstream: Upstream<1>) -> [Option<GpuMatrix>; 1] {
        let [table] = upstream.inputs;
        [Some(Sums::new(table, table.rows(), &self.0, &|row| row).of(&upstream.gradient, None))]
    }
}

/// A unit's own sums. Indexed by unrolled loops, they stay in registers.
#[cube]
pub(super) fn zeros(#[comptime] length: usize) -> Array<f32> {
    let mut sums = Array::<f32>::new(length);
    #[unroll]
    for index in 0..length {
        sums[index] = 0.0f32;
    }
    sums
}
