//! The GPU against the CPU. Without an adapter these fail. `ops/tests.rs` compares each kernel on
//! small inputs.

#[path = "../../tests/models/made_up.rs"]
#[expect(dead_code, reason = "the integration tests use the rest")]
mod made_up;

use std::sync::Arc;

use corehole_data::Split;
use corehole_mol::chem::{Molecule, features};
use corehole_spectra::Direction;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::*;
use crate::attentive::AttentiveFp;
use crate::isd::IsdPainn;
use crate::ops::tests::{assert_close, largest};
use crate::ops::{Edge, Edges, Path, Rule, dense, elementwise, gather, message};
use crate::parameters::{Init, Layout, Values, Weights};
use crate::tensor_net::{Absorber, Graph, TensorNet};
use crate::{
    Architecture, AttentiveConfig, Card, EdgeParts, Monitor, Polarisations, PropertyModel,
    PropertyRow, PropertyTable, Request, Settings, SpectrumModel,
};
use made_up::{cloud, dataset, settings};

fn gpu() -> Device {
    Device::gpu().unwrap()
}

/// Compares the output, and the gradients of a random sum of it, to within a share of their largest.
#[track_caller]
pub(crate) fn assert_same_on_gpu(
    layout: &Layout,
    values: &Values,
    tolerance: f32,
    output: impl Fn(&Weights) -> Tensor + Sync,
) {
    let [expected, actual] = [Device::CPU, gpu()].map(|device| {
        let weights = Layout { device, ..layout.clone() }.weights(values.clone());
        let result = device.run(|| output(&weights));
        assert_eq!(Device::of(&result).is_gpu(), device.is_gpu());
        let (result, mut rng) = (ops::values(result), ChaCha8Rng::seed_from_u64(3));
        let probe = result.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
        let (_, gradients) = weights.differentiate(|weights| {
            let output = output(weights);
            (weights.constant(probe, output.dims()[1]) * output).sum().reshape([1, 1])
        });
        (result, gradients)
    });
    assert!(largest(&expected.0) > 0.0);
    assert_close(&actual.0, &expected.0, tolerance * largest(&expected.0), "the GPU's output");
    // A gradient that is zero by symmetry, such as that of a softmax's bias, is all rounding.
    let floor = 1e-2 * largest(&expected.1.concat());
    for ((spec, actual), expected) in layout.specs.iter().zip(actual.1).zip(expected.1) {
        assert_close(&actual, &expected, tolerance * largest(&expected).max(floor), &spec.name);
    }
}

#[track_caller]
fn assert_same_from_random(layout: &Layout, output: impl Fn(&Weights) -> Tensor + Sync) {
    assert_same_on_gpu(layout, &layout.initialise(&mut ChaCha8Rng::seed_from_u64(0)), 1e-4, output);
}

#[test]
fn the_tensor_network() {
    let Architecture::Tensor(config) = settings("tensor", 1).network else { unreachable!() };
    let mut layout = Layout::default();
    let network = TensorNet::new(&mut layout, &config, corehole_spectra::Edge::C.grid());
    let graph = Graph::new(&[cloud(0, 9), cloud(1, 1), cloud(2, 6)], config.cutoff_angstrom);
    let sites: Vec<_> =
        (1..graph.len()).map(|node| Absorber { node, usual_threshold_ev: 8.0 }).collect();
    assert_same_from_random(&layout, |weights| {
        network.head.tensors(&network.absorb(weights, &network.propagate(weights, &graph), &sites))
    });
}

#[test]
fn every_variant_of_isd_painn() {
    let structures = [&cloud(0, 7), &cloud(1, 1), &cloud(2, 5)];
    let directions = [Direction::new([1.0, 2.0, 3.0]).unwrap(), Direction::Z];
    for variant in Settings::ARCHITECTURES {
        if !matches!(Settings::standard(variant).unwrap().network, Architecture::IsdPainn(_)) {
            continue;
        }
        let Architecture::IsdPainn(config) = settings(variant, 1).network else { unreachable!() };
        let mut layout = Layout::default();
        let network = IsdPainn::new(&mut layout, &config, 10);
        assert_same_from_random(&layout, |weights| {
            network.forward(weights, &structures, &[&directions[..]; 3], &[0, 2, 7, 9])
        });
    }
}

#[test]
fn attentive_fp_with_and_without_dropout() {
    let graphs = ["CC(C)CO", "C", "c1ccccc1O", "CCO"]
        .map(|smiles| features(&Molecule::from_smiles(smiles).unwrap()));
    let mut layout = Layout::default();
    let config = AttentiveConfig { hidden: 20, dropout: 0.3, ..AttentiveConfig::default() };
    let network = AttentiveFp::new(&mut layout, &config, 2);
    for seed in [None, Some(1)] {
        assert_same_from_random(&layout, |weights| {
            let rng = seed.map(ChaCha8Rng::seed_from_u64);
            Tensor::cat(network.forward(weights, &graphs.each_ref(), rng).to_vec(), 1)
        });
    }
}

/// The edges fill several arrays, and one sender has more than two rounds of sums can take.
#[test]
fn messages_over_many_edges() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let edge = |index: u32| Edge::<3> {
        sender: if index.is_multiple_of(8) { rng.random_range(0..50) } else { 0 },
        table_rows: [0, 1, 2].map(|row| row + (index % 3) as u8),
        table_weights: rng.random(),
        harmonics: rng.random(),
    };
    let (offsets, edges) = ((0..=50).map(|node| node * 400).collect(), (0..20_000).map(edge));
    let edges = Arc::new(Edges { offsets, edges: edges.collect() });
    let mut layout = Layout::default();
    let [features, gates, table] =
        [[50, 6], [50, 2], [5, 2]].map(|shape| layout.add("input", shape, Init::Uniform(1.0)));
    assert_same_from_random(&layout, |weights| {
        let inputs = [features, gates, table].map(|input| &weights[input]);
        message(&edges, Path::<3, 3>::new(Rule::Carry, 0), inputs, inputs[0])
    });
}

/// One row is gathered so often that its gradient takes three rounds of sums, and the product's
/// gradient adds up as many rows as the largest batch has.
#[test]
fn sums_over_many_rows() {
    let mut layout = Layout::default();
    let [table, weight] =
        [[3, 2], [2, 2]].map(|shape| layout.add("input", shape, Init::Uniform(1.0)));
    assert_same_from_random(&layout, |weights| {
        let rows = (0..5 * MOST_BATCH_ROWS).map(|row| if row % 10 == 0 { 2 } else { 0 });
        dense(&gather(&weights[table], rows), &weights[weight], None)
    });
}

/// 65,535 cubes are the most along one dimension.
#[test]
fn more_units_than_one_dimension_of_cubes_holds() {
    let silu = |input: &Tensor| elementwise(crate::formulas::Silu { scale: 1.0 }, [input]);
    let row: Vec<f32> = (0..100).map(|column| column as f32 / 50.0 - 1.0).collect();
    let expected = ops::values(silu(&ops::tensor(row.clone(), 100, &Device::CPU.burn())));
    let rows = gpu().run(|| {
        let all = silu(&gather(&ops::tensor(row, 100, &gpu().burn()), vec![0; 43_000]));
        gather(&all, [0, 21_000, 42_999])
    });
    assert_close(&ops::values(rows), &expected.repeat(3), 1e-6, "rows");
}

/// For runs of one step. The optimiser gives the smallest gradients a full step, and so magnifies
/// their rounding.
#[track_caller]
fn assert_same_step(actual: &Card, expected: &Card) {
    let [actual, expected] = [actual, expected].map(|card| card.training[0].curve[0]);
    let before = actual.train_loss / expected.train_loss;
    let after = actual.valid_loss.unwrap() / expected.valid_loss.unwrap();
    assert!(
        (before - 1.0).abs() < 1e-5 && (after - 1.0).abs() < 1e-3,
        "{actual:?}, not {expected:?}"
    );
}

/// Two shards, which are joined unless there is dropout.
#[test]
fn attentive_fp_trains_and_predicts() {
    let row = |(index, smiles): (usize, &&str)| PropertyRow {
        molecule: Molecule::from_smiles(smiles).unwrap(),
        values: vec![(index % 7 + smiles.len()) as f64],
        split: if index < 136 { Split::Train } else { Split::Valid },
    };
    let rows = ["C", "CO", "O", "CC", "C=O"].iter().cycle().take(140).enumerate().map(row);
    let table = PropertyTable { targets: vec!["y".into()], rows: rows.collect() };
    for dropout in [0.0, 0.3] {
        let changes =
            json!({"network": {"hidden": 20, "dropout": dropout}, "recipe": {"epochs": 1}});
        let settings = Settings::standard("attentive-fp").unwrap().with(&changes).unwrap();
        let [on_cpu, on_gpu] = [Device::CPU, gpu()].map(|device| {
            PropertyModel::train_on(device, &table, &settings, None, Monitor::default()).unwrap()
        });
        assert!(on_gpu.device().is_gpu());
        assert_same_step(&on_gpu.card(), &on_cpu.card());
        let [expected, actual] = [on_gpu.on(Device::CPU), on_gpu]
            .map(|model| model.mean_absolute_errors(&table, None).unwrap()[0] as f32);
        assert_close(&[actual], &[expected], 1e-5 * expected, "the error");
    }
}

/// Training joins shards, and prediction cuts up a large structure or its polarisations.
#[test]
fn training_and_prediction_at_sizes_that_are_cut_up() {
    for (architecture, atoms) in [("tensor", 420), ("isd", 50)] {
        let (data, mut settings) = (dataset(60), settings(architecture, 1));
        (settings.recipe.batch, settings.recipe.polarisations) = (36, Polarisations::Random);
        let [on_cpu, on_gpu] = [Device::CPU, gpu()].map(|device| {
            SpectrumModel::train_on(device, &data, &settings, Monitor::default()).unwrap()
        });
        assert!(on_gpu.device().is_gpu());
        assert_same_step(&on_gpu.card(), &on_cpu.card());

        let structures = [&cloud(0, 6), &cloud(1, atoms), &cloud(2, 5)];
        let directions = vec![Direction::new([1.0, 2.0, 3.0]).unwrap(), Direction::Y];
        let request = Request { directions, ..Request::default() };
        let [expected, actual] = [on_gpu.on(Device::CPU), on_gpu].map(|model| {
            let edges = model.predict(&structures, &request).unwrap().concat();
            edges.iter().flat_map(|edge| EdgeParts::from(edge).values).collect::<Vec<_>>()
        });
        assert_close(&actual, &expected, 1e-4 * largest(&expected), architecture);
    }
}

#[test]
fn an_array_that_the_gpu_cannot_hold_is_an_error() {
    let rows = 1000 * gpu().most_rows(1024).unwrap();
    let too_large =
        || ops::values(gpu().run(|| Tensor::empty([rows, 1024], &gpu().burn()).narrow(0, 0, 1)));
    let error = catch_gpu_failure(too_large).unwrap_err().to_string();
    assert_eq!(error, format!("the GPU failed: can't allocate buffer of size: {}", rows * 4096));
}
