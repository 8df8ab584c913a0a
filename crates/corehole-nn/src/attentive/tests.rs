//! The network against DGL-LifeSci's.

use corehole_mol::chem::{Molecule, features};
use serde_json::Value;

use super::*;
use crate::ops::tests::assert_close;
use crate::ops::values;
use crate::parameters::{Spec, Values};

fn numbers(json: &Value) -> Vec<f32> {
    match json.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![json.as_f64().unwrap() as f32],
    }
}

/// The golden has PyTorch's names, and stores matrices as `[outputs, inputs]`.
fn parameters(layout: &Layout, json: &Value) -> Values {
    let parameter = |spec: &Spec| {
        let name = [("input", "ih"), ("hidden", "hh")].iter().fold(
            spec.name.clone(),
            |name, (ours, theirs)| {
                ["weight", "bias"].iter().fold(name, |name, kind| {
                    name.replace(&format!("{ours}.{kind}"), &format!("{kind}_{theirs}"))
                })
            },
        );
        nalgebra::DMatrix::from_vec(spec.shape[0], spec.shape[1], numbers(&json[name]))
            .transpose()
            .data
            .into()
    };
    layout.specs.iter().map(parameter).collect()
}

#[test]
fn outputs_and_gradients_match_the_golden() {
    let golden: Value =
        serde_json::from_str(include_str!("../../tests/data/attentive_fp.json")).unwrap();
    let molecules = golden["molecules"].as_array().unwrap();
    let column = |key: &str| {
        molecules.iter().flat_map(|molecule| numbers(&molecule[key])).collect::<Vec<_>>()
    };
    let graph = |molecule: &Value| {
        features(&Molecule::from_smiles(molecule["smiles"].as_str().unwrap()).unwrap())
    };
    let graphs: Vec<_> = molecules.iter().map(graph).collect();
    let batch: Vec<_> = graphs.iter().collect();
    let mut layout = Layout::default();
    let network =
        AttentiveFp::new(&mut layout, &AttentiveConfig { hidden: 8, ..AttentiveConfig::PAPER }, 3);
    let weights = layout.weights(parameters(&layout, &golden["weights"]));

    let [descriptors, properties] = network.forward(&weights, &batch, None).map(values);
    assert_close(&descriptors, &column("vector"), 1e-4, "descriptor");
    assert_close(&properties, &column("prediction"), 1e-4, "prediction");

    let (loss, gradients) = weights.differentiate(|weights| {
        let [_, properties] = network.forward(weights, &batch, None);
        let error = properties - weights.constant(column("target"), 3);
        (error.clone() * error).mean().reshape([1, 1])
    });
    assert_close(&[loss], &numbers(&golden["loss"]), 1e-4, "loss");
    for ((spec, actual), expected) in
        layout.specs.iter().zip(gradients).zip(parameters(&layout, &golden["gradients"]))
    {
        assert_close(&actual, &expected, 1e-4, &spec.name);
    }
}

#[test]
fn the_papers_size_has_the_papers_number_of_parameters() {
    let mut layout = Layout::default();
    AttentiveFp::new(&mut layout, &AttentiveConfig::PAPER, 12);
    assert_eq!(layout.count(), 2_254_016);
}

/// Dropout takes another route, on which no states are shared.
#[test]
fn dropping_almost_nothing_changes_almost_nothing() {
    use rand::SeedableRng;
    let graphs = ["CC(C)CO", "C", "c1ccccc1O", "CCO"]
        .map(|smiles| features(&Molecule::from_smiles(smiles).unwrap()));
    let (mut layout, mut rng) = (Layout::default(), ChaCha8Rng::seed_from_u64(0));
    let config = AttentiveConfig { hidden: 20, dropout: 1e-6, ..AttentiveConfig::default() };
    let network = AttentiveFp::new(&mut layout, &config, 2);
    let weights = layout.weights(layout.initialise(&mut rng));
    let [plain, dropped] = [None, Some(rng)]
        .map(|rng| network.forward(&weights, &graphs.each_ref(), rng).map(values).concat());
    assert_close(&dropped, &plain, 1e-5, "outputs");
}
