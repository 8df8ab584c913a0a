//! Random structures and labels, and small models trained on them.

use corehole_data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole_mol::{Element, Structure};
use corehole_nn::{Monitor, Settings, SpectrumModel};
use corehole_spectra::{Calibration, Edge, Transitions};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

/// A carbon and other atoms, scattered about the points of a lattice so that none overlap.
pub fn cloud(seed: u64, atoms: usize) -> Structure {
    const ELEMENTS: [Element; 6] =
        [Element::C, Element::H, Element::N, Element::H, Element::O, Element::C];
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let side = (atoms as f64).cbrt().ceil() as usize;
    let element = |atom| ELEMENTS[if atom == 0 { 0 } else { rng.random_range(0..6) }];
    let elements = (0..atoms).map(element).collect();
    let position = |atom: usize| {
        [atom % side, atom / side % side, atom / side / side]
            .map(|step| 1.7 * step as f64 + rng.random_range(-0.35..0.35))
    };
    Structure {
        elements,
        positions_angstrom: (0..atoms).map(position).collect(),
        ..Structure::default()
    }
}

/// Each site has one line, polarised towards its nearest neighbour and higher for a heavier one.
pub fn dataset(molecules: usize) -> Dataset {
    let labelled = |index: usize| {
        let structure = cloud(index as u64, 4 + index % 4);
        let positions = &structure.positions_angstrom;
        let site = |atom_index: usize| {
            let edge = Edge::from_atomic_number(structure.elements[atom_index].number())?;
            let bond = |other: usize| {
                [0, 1, 2].map(|axis| (positions[other][axis] - positions[atom_index][axis]) as f32)
            };
            let length =
                |other: usize| bond(other).iter().map(|part| part * part).sum::<f32>().sqrt();
            let others = (0..positions.len()).filter(|&other| other != atom_index);
            let nearest = others.min_by(|&a, &b| length(a).total_cmp(&length(b)))?;
            let above_start_ev = 8.0 + 0.2 * f64::from(structure.elements[nearest].number());
            let transitions = Transitions {
                threshold_ev: edge.grid().start_ev
                    + Calibration::standard(edge).excitation_shift_ev
                    + above_start_ev,
                offsets_ev: vec![4.0],
                dipoles_bohr: vec![bond(nearest).map(|part| 0.05 * part / length(nearest))],
            };
            Some(LabelledSite {
                atom_index,
                multiplicity: 1,
                label: Label::Transitions(transitions),
            })
        };
        let split =
            Some([Split::Train, Split::Valid, Split::Train, Split::Test, Split::Train][index % 5]);
        Labelled {
            sites: (0..positions.len()).filter_map(site).collect(),
            structure,
            split,
            ..Labelled::default()
        }
    };
    Dataset { molecules: (0..molecules).map(labelled).collect(), axes: None }
}

/// Sizes that are no multiple of the vector width, and Hamiltonians that leave atoms out.
pub fn settings(architecture: &str, epochs: usize) -> Settings {
    let mut network = json!({"hidden": 20, "layers": 2, "rbf": 8});
    if architecture == "tensor" {
        (network["channels"], network["lines"]) = (json!(6), json!(18));
        (network["bond_channels"], network["hamiltonian_atoms"]) = (json!(5), json!(4));
    }
    let recipe = json!({"epochs": epochs, "batch": 12, "learning_rate": 0.01});
    Settings::standard(architecture)
        .unwrap()
        .with(&json!({"network": network, "recipe": recipe}))
        .unwrap()
}

pub fn model(architecture: &str) -> SpectrumModel {
    SpectrumModel::train(&dataset(100), &settings(architecture, 3), Monitor::default()).unwrap()
}

/// The largest difference, as a share of the largest expected value.
pub fn deviation(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let largest = expected.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
    actual.iter().zip(expected).map(|(a, b)| (a - b).abs() / largest).fold(0.0, f32::max)
}
