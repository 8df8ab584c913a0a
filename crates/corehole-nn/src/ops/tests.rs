//! Each kernel against its plain form, and its gradients against finite differences. With the feature
//! `wgpu`, also the GPU against the CPU.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::parameters::{Init, Layout, Weights};

thread_local! {
    pub(super) static USE_PLAIN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with every kernel replaced by its plain form.
pub(crate) fn with_plain<T>(work: impl FnOnce() -> T) -> T {
    USE_PLAIN.set(true);
    let result = work();
    USE_PLAIN.set(false);
    result
}

#[track_caller]
pub(crate) fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{what}[{index}] is {actual}, not {expected}"
        );
    }
}

pub(crate) fn largest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// Checks an operation on random inputs of the given shapes. Widths that are no multiple of 16
/// exercise both the whole chunks and the last one.
#[track_caller]
fn check<const N: usize>(
    shapes: [[usize; 2]; N],
    operation: impl Fn([&Tensor; N]) -> Tensor + Sync,
) {
    let (mut rng, mut layout) = (ChaCha8Rng::seed_from_u64(1), Layout::default());
    let inputs = shapes.map(|shape| layout.add("input", shape, Init::Uniform(1.0)));
    let start = layout.initialise(&mut rng);
    let weights = layout.weights(start.clone());
    let output = |weights: &Weights| operation(inputs.map(|input| &weights[input]));
    let fused = values(output(&weights));
    assert_close(
        &fused,
        &with_plain(|| values(output(&weights))),
        1e-5 * largest(&fused),
        "output",
    );

    #[cfg(feature = "wgpu")]
    crate::device::tests::assert_same_on_gpu(&layout, &start, 1e-5, output);

    let probe: Vec<f32> = fused.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
    let loss = |weights: &Weights| {
        let output = output(weights);
        (weights.constant(probe.clone(), output.dims()[1]) * output).sum().reshape([1, 1])
    };
    let (gradients, plain) =
        (weights.differentiate(loss).1, with_plain(|| weights.differentiate(loss).1));
    for (input, gradient) in gradients.iter().enumerate() {
        assert_close(gradient, &plain[input], 2e-5 * largest(gradient), "gradient");
        const STEP: f32 = 1e-3;
        for _ in 0..12 {
            let index = rng.random_range(0..gradient.len());
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = start.clone();
                moved[input][index] += step;
                values(output(&layout.weights(moved)))
            });
            let change: f32 =
                above.iter().zip(below).zip(&probe).map(|((a, b), p)| (a - b) * p).sum();
            let tolerance = 5e-3 * largest(gradient);
            assert_close(
                &[change / (2.0 * STEP)],
                &[gradient[index]],
                tolerance,
                "finite difference",
            );
        }
    }
}

#[test]
fn dense_layers() {
    check([[5, 7], [7, 19], [1, 19]], |[x, weight, bias]| dense(x, weight, Some(bias)));
    check([[5, 7], [7, 1]], |[x, weight]| dense(x, weight, None));
}

#[test]
fn standardising() {
    check([[4, 21]], |[x]| standardise(x));
    check([[4, 21]], |[x]| limit(&(x.clone() * 3.0)));
}

#[test]
fn gathering() {
    check([[4, 21]], |[x]| gather(x, [3, 0, 3, 1, 2]));
}

#[test]
fn dropping() {
    let mask = Mask { seed: 7, share: 0.25 };
    check([[4, 21]], |[x]| mask.gather(x, [3, 0, 3, 1, 2]));
    check([[4, 21], [21, 1]], |[x, weight]| mask.project(x, [3, 0, 3, 1, 2], weight));

    let ones = tensor(vec![1.0; 100], 100, &Device::flex());
    let [first, second] =
        [mask, Mask { seed: 8, ..mask }].map(|mask| values(mask.gather(&ones, [0; 200])));
    assert!(first.iter().all(|&value| value == 0.0 || value == 1.0 / 0.75));
    let mean_product =
        |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / 20_000.0;
    for other in [&[1.0; 20_000][..], &first[1..], &first[100..], &second] {
        assert!((mean_product(&first, other) - 1.0).abs() < 0.03, "the masks are independent");
    }
}

#[test]
fn pooling() {
    let segments = Arc::new(Segments { offsets: vec![0, 3, 3, 5], members: vec![1, 2, 3, 0, 2] });
    check([[4, 21], [5, 1]], |[values, scores]| attend(&segments, values, scores));
    check([[4, 21]], |[values]| sum_segments(&segments, values));
}

#[test]
fn broadening() {
    check([[2, 24], [2, 1]], |[lines, thresholds]| {
        let sharp = tensor(
            (0..24).map(|column| if (3..6).contains(&column) { 2.0 } else { 0.0 }).collect(),
            24,
            &lines.device(),
        );
        broaden(&(lines.clone() + sharp), &(thresholds.clone() + 2.0), 0.2, 43)
    });
}

/// Two sites of different sizes, read through sums that no order or sign of the states changes.
#[test]
fn eigenstates() {
    static BLOCKS: LazyLock<[Pattern; 2]> = LazyLock::new(|| {
        let element = |column| Element { column, factor: 0.7, place: [column / 2, column % 2] };
        [0, 1].map(|input| Pattern { input, elements: (0..6).map(element).collect() })
    });
    let term =
        |input: usize, row, corner| Term { pattern: &BLOCKS[input], row, corner, weight: 0.9 };
    let site = |orbitals: usize| Operators {
        levels_ev: (0..orbitals).map(|orbital| 3.0 * orbital as f32 - 6.0).collect(),
        hamiltonian: (0..orbitals - 2).map(|top| term(top % 2, top / 2, [top, 1])).collect(),
        dipole: vec![term(1, 2, [0, 0]), term(0, 1, [0, orbitals - 2])],
    };
    check([[2, 6], [3, 6]], |inputs| {
        let found = states(vec![site(4), site(6)], -4.5..20.0, inputs);
        let [energy, x, y, z] = [0, 1, 2, 3].map(|block| found.clone().narrow(1, 16 * block, 16));
        Tensor::cat(vec![(x.clone() * y * energy).sum_dim(1), (x * z).sum_dim(1)], 1)
    });
}

#[test]
fn formulae() {
    #[derive(Debug)]
    struct Everything;
    impl Formula<3, 2> for Everything {
        #[inline(always)]
        fn apply<R: Real>(&self, [a, b, c]: [R; 3]) -> [R; 2] {
            let length = (a * a + 0.5).root().reciprocal();
            [
                length.times_plus(b.tanh(), c.exponential()) * 3.0,
                a.at_least(0.1) - (b * c).at_most(0.2).sigmoid(),
            ]
        }
    }
    check([[3, 45], [1, 21]], |[x, row]| {
        pointwise(Everything, 21, [blocks(x, 3, 2), blocks(row, 0, 1)])
    });
}

#[test]
fn exponential_is_accurate_over_its_range() {
    #[derive(Debug)]
    struct Exp;
    impl Formula<1, 1> for Exp {
        #[inline(always)]
        fn apply<R: Real>(&self, [x]: [R; 1]) -> [R; 1] {
            [x.exponential()]
        }
    }
    let inputs: Vec<f32> = (-5000..5000).map(|step| step as f32 / 100.0).collect();
    let outputs = values(elementwise(Exp, [&tensor(inputs.clone(), 100, &Device::flex())]));
    for (input, output) in inputs.into_iter().zip(outputs) {
        assert!((f64::from(output) / f64::from(input).exp() - 1.0).abs() < 3e-7, "exp({input})");
    }
}

/// Three receivers, one of them without edges, and four senders, in two copies each.
fn check_message<const IN: usize, const OUT: usize>(rule: Rule) {
    const CHANNELS: usize = 19;
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let edges = [1, 3, 2, 0, 1].map(|sender| Edge::<3> {
        sender,
        table_rows: std::array::from_fn(|_| rng.random_range(0..4)),
        table_weights: rng.random(),
        harmonics: rng.random(),
    });
    let edges = Arc::new(Edges { offsets: vec![0, 3, 3, 5], edges: edges.to_vec() });
    let path = Path::<IN, OUT> { rule, column: 2, scale: 0.7 };
    let shapes =
        [[6, OUT * CHANNELS], [8, CHANNELS + 3], [4, CHANNELS + 3], [8, IN.max(1) * CHANNELS]];
    check(shapes, |[own, gates, table, features]| {
        message(&edges, path, [own, gates, table], features)
    });
}

#[test]
fn messages() {
    check_message::<0, 1>(Rule::Spread);
    check_message::<0, 3>(Rule::Spread);
    check_message::<0, 5>(Rule::Spread);
    check_message::<3, 3>(Rule::Carry);
    check_message::<5, 5>(Rule::Carry);
    check_message::<3, 3>(Rule::Project);
    check_message::<3, 3>(Rule::Sign);
}
