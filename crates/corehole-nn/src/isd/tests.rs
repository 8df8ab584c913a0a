//! The network against the authors' code.

use std::path::PathBuf;

use corehole_mol::Element;
use serde::Deserialize;

use super::import::{read_state_dict, take_values};
use super::*;
use crate::ops::tests::{assert_close, largest};
use crate::parameters::Values;
use crate::settings::{Polarisations, Recipe, Settings};
use crate::train::{Monitor, Objective, Run, Step};

#[derive(Deserialize)]
struct Golden {
    config: Config,
    molecules: Vec<Molecule>,
    #[serde(default)]
    directions: Vec<[f64; 3]>,
    #[serde(default)]
    sites: Vec<usize>,
    #[serde(default)]
    targets: Vec<Vec<Vec<f32>>>,
    #[serde(default)]
    loss: f32,
    adam: Option<Adam>,
}

#[derive(Deserialize)]
struct Config {
    hidden_channels: usize,
    num_layers: usize,
    num_rbf: usize,
    out_channels: usize,
    num_out_layers: usize,
    cutoff: f64,
    max_neighbors: usize,
}

#[derive(Deserialize)]
struct Molecule {
    numbers: Vec<u8>,
    positions: Vec<[f64; 3]>,
    #[serde(default)]
    expected: Vec<Vec<Vec<f32>>>,
}

#[derive(Deserialize)]
struct Adam {
    losses: [f64; 3],
}

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/data/isd-painn", name].iter().collect()
}

fn stored(layout: &Layout, name: &str) -> Values {
    take_values(&layout.specs, &mut read_state_dict(&path(&format!("{name}.safetensors"))).unwrap())
        .unwrap()
}

fn open(
    name: &str,
    variant: Variant,
    scale_factors: &[f32],
) -> (Golden, Vec<Structure>, IsdPainn, Layout) {
    let golden: Golden =
        serde_json::from_slice(&std::fs::read(path(&format!("{name}.json"))).unwrap()).unwrap();
    let config = IsdConfig {
        variant,
        hidden: golden.config.hidden_channels,
        layers: golden.config.num_layers,
        rbf: golden.config.num_rbf,
        cutoff_angstrom: golden.config.cutoff,
        max_neighbours: golden.config.max_neighbors,
        out_layers: golden.config.num_out_layers,
        elements: 9,
        scale_factors: scale_factors.to_vec(),
    };
    let mut layout = Layout::default();
    let network = IsdPainn::new(&mut layout, &config, golden.config.out_channels);
    let structure = |molecule: &Molecule| Structure {
        elements: molecule.numbers.iter().map(|&z| Element::from_number(z).unwrap()).collect(),
        positions_angstrom: molecule.positions.clone(),
        ..Structure::default()
    };
    let structures = golden.molecules.iter().map(structure).collect();
    (golden, structures, network, layout)
}

#[test]
fn every_variant_gives_the_authors_outputs() {
    for (name, variant, scale_factors) in [
        ("isd", Variant::Isd, &[][..]),
        ("wo_sm", Variant::WoSm, &[]),
        ("wo_de", Variant::WoDe, &[]),
        ("wo_de_sm", Variant::WoDeSm, &[]),
        ("isd_sign", Variant::IsdSign, &[]),
        ("isd_options", Variant::Isd, &[0.8, 1.0, 1.25]),
    ] {
        let (golden, structures, network, layout) = open(name, variant, scale_factors);
        let directions: Vec<_> =
            golden.directions.iter().map(|&n| Direction::new(n).unwrap()).collect();
        let expected: Vec<_> =
            golden.molecules.iter().flat_map(|molecule| molecule.expected.clone()).collect();
        let spectra = network.forward(
            &layout.weights(stored(&layout, name)),
            &structures.iter().collect::<Vec<_>>(),
            &vec![&directions[..]; structures.len()],
            &(0..expected.len()).collect::<Vec<_>>(),
        );
        assert_close(&crate::ops::values(spectra), &expected.concat().concat(), 1e-5, name);
    }
}

#[test]
fn gradients_and_three_adam_steps_are_the_authors() {
    let (golden, structures, network, layout) = open("isd_grad", Variant::Isd, &[]);
    let mut first_atom = 0;
    let sample = |index: usize| {
        let structure = &structures[index];
        let atoms = first_atom..first_atom + structure.elements.len();
        first_atom = atoms.end;
        let sites =
            golden.sites.iter().zip(&golden.targets).filter(|(site, _)| atoms.contains(site));
        let spectra = sites.clone().flat_map(|(_, target)| target.concat()).collect();
        IsdSample { structure, atoms: sites.map(|(site, _)| site - atoms.start).collect(), spectra }
    };
    let samples: Vec<_> = (0..structures.len()).map(sample).collect();
    let objective = IsdLoss { network: &network, bins: 10, polarisations: Polarisations::Axes };

    let step = Step { progress: 0.0, pass: 0, seed: None };
    let (loss, gradients) = layout.weights(stored(&layout, "isd")).differentiate(|weights| {
        objective.loss(weights, &samples.iter().collect::<Vec<_>>(), step)
            / golden.sites.len() as f32
    });
    assert_close(&[loss], &[golden.loss], 1e-5, "loss");
    for ((spec, actual), expected) in
        layout.specs.iter().zip(gradients).zip(stored(&layout, "isd_grad"))
    {
        assert_close(&actual, &expected, 1e-5 * largest(&expected), &spec.name);
    }

    let recipe = &Recipe { epochs: 1, ..Settings::paper("isd").unwrap().recipe };
    let run =
        Run { objective, layout: &layout, recipe, train: &samples, valid: &[], fingerprint: "" };
    let (values, curve) = run.fit(Some(stored(&layout, "isd")), Monitor::default()).unwrap();
    assert!(
        (curve[0].train_loss - golden.adam.unwrap().losses.iter().sum::<f64>() / 3.0).abs() < 1e-5
    );
    for ((spec, actual), expected) in
        layout.specs.iter().zip(values).zip(stored(&layout, "isd_after_adam"))
    {
        assert_close(&actual, &expected, 1e-6, &spec.name);
    }
}

#[test]
fn the_papers_size_has_the_papers_number_of_parameters() {
    let mut layout = Layout::default();
    IsdPainn::new(&mut layout, &IsdConfig { elements: 9, ..IsdConfig::paper(Variant::Isd) }, 256);
    assert_eq!(layout.count(), 24_048_896);
}
