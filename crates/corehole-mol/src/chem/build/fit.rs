//! Fits `constants.txt` to the noise-free `train` structures of `data/core-hole`:
//!
//! ```text
//! cargo test -p corehole-mol --lib refit_constants -- --ignored
//! ```
//!
//! Each round relaxes every structure in the present field, and moves the targets by what is left
//! between the result and the reference. The fit so allows for ring strain and repulsion.

use std::collections::HashMap;
use std::fmt::Write;

use super::AllAtoms;
use super::field::Field;
use super::minimise::{add_multiple, inner};
use super::targets::{Constants, Coordinate, Key, Surroundings};
use crate::Structure;
use crate::chem::Molecule;
use crate::chem::geometry::unit;
use crate::vector::{Vector, dot, norm, sub};

const ROUNDS: usize = 4;
/// The pull of every constant towards zero, in observations.
const RIDGE: f64 = 3.0;
/// The share of the error that is taken from the target itself. The angles at an atom depend on each
/// other, so their targets could otherwise drift together unseen, until the atom buckles.
const ANCHOR: f64 = 0.3;
/// A feature gets a constant once it has been seen with this much weight.
const LEAST_EVIDENCE: f64 = 3.0;
/// The weight of an MMFF94 bond or angle beside a B3LYP one. It counts only if it has one of the
/// `COARSE_FEATURES` that the B3LYP structures lack, as those near S and Cl do.
const MMFF_WEIGHT: f64 = 0.5;
const COARSE_FEATURES: [Key; 4] = [3, 10, 35, 43];

/// One bond or angle of one structure.
struct Observation {
    features: Vec<(usize, f32)>,
    weight: f64,
}

#[test]
#[ignore = "rewrites constants.txt"]
fn refit_constants() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let data = root.join("../../data/core-hole");
    let shards =
        std::fs::read_dir(data.join("labelled")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = shards.filter(|path| path.to_string_lossy().contains(".xyz")).collect();
    paths.sort();
    paths.push(data.join("queue.xyz.gz"));
    let mut names = std::collections::HashSet::new();
    let reference = |(record, structure): (crate::Record, Structure)| {
        let geometry = record.field("geometry").filter(|geometry| !geometry.ends_with("noise"))?;
        let is_wanted = record.field("split") == Some("train") && names.insert(record.name.clone());
        is_wanted.then_some((structure, geometry == "b3lyp"))
    };
    let references: Vec<_> = paths
        .into_iter()
        .flat_map(crate::chem::tests::read_structures)
        .filter_map(reference)
        .collect();
    std::fs::write(root.join("src/chem/build/constants.txt"), fit(&references)).unwrap();
}

/// `references` are structures, each with whether it is from B3LYP.
fn fit(references: &[(Structure, bool)]) -> String {
    let usable = |(structure, is_b3lyp): &(Structure, bool)| {
        let molecule = Molecule::from_structure(structure)
            .ok()
            .filter(|molecule| molecule.radical_electrons() == 0)?;
        let full = AllAtoms::new(&molecule).ok()?;
        let mut positions = structure.positions_angstrom.clone();
        full.order
            .iter()
            .zip(&structure.positions_angstrom)
            .for_each(|(&atom, &position)| positions[atom] = position);
        Some((full.molecule, positions, *is_b3lyp))
    };
    let molecules: Vec<_> = references.iter().filter_map(usable).collect();
    let described: Vec<_> =
        molecules.iter().map(|molecule| Surroundings::new(&molecule.0)).collect();

    let (mut columns, mut keys, mut evidence) = (HashMap::new(), Vec::<Key>::new(), Vec::new());
    let mut observations = Vec::new();
    for (surroundings, (_, _, is_b3lyp)) in described.iter().zip(&molecules) {
        for coordinate in surroundings.coordinates() {
            let mut features = Vec::new();
            surroundings.describe(coordinate, &mut |key, amount| {
                let column = *columns.entry(key).or_insert(keys.len());
                if column == keys.len() {
                    keys.push(key);
                    evidence.push(0.0);
                }
                evidence[column] += f64::from(*is_b3lyp);
                features.push((column, amount as f32));
            });
            observations.push(Observation { features, weight: f64::from(*is_b3lyp) });
        }
    }
    let is_lacking: Vec<bool> = keys
        .iter()
        .zip(&evidence)
        .map(|(key, &seen)| COARSE_FEATURES.contains(&(key & 0xff)) && seen < LEAST_EVIDENCE)
        .collect();
    for observation in observations.iter_mut().filter(|observation| observation.weight == 0.0) {
        if observation.features.iter().any(|feature| is_lacking[feature.0]) {
            observation.weight = MMFF_WEIGHT;
            observation.features.iter().for_each(|feature| evidence[feature.0] += MMFF_WEIGHT);
        } else {
            observation.features.clear();
        }
    }
    for observation in &mut observations {
        observation.features.retain(|feature| evidence[feature.0] >= LEAST_EVIDENCE);
    }

    let mut values = vec![0.0; keys.len()];
    for round in 0..ROUNDS {
        let constants: Constants = keys.iter().copied().zip(values.iter().copied()).collect();
        let mut errors = Vec::new();
        for (surroundings, (molecule, reference, _)) in described.iter().zip(&molecules) {
            let mut relaxed = reference.clone();
            if round > 0 {
                Field::new(surroundings, &constants).relax(&mut relaxed, &[], 0.1);
            }
            errors.extend(surroundings.coordinates().map(|coordinate| {
                let anchor = if round == 0 { 1.0 } else { ANCHOR };
                let found = anchor * surroundings.target(coordinate, &constants)
                    + (1.0 - anchor) * measure(molecule, &relaxed, coordinate);
                // Outliers, such as bonds about to break, must not drag the rest along.
                let limit = match coordinate {
                    _ if round == 0 => f64::MAX,
                    Coordinate::Length(_) => 0.03,
                    Coordinate::Angle(..) => 0.1,
                };
                (measure(molecule, reference, coordinate) - found).clamp(-limit, limit)
            }));
        }
        improve(&mut values, &observations, &errors);
    }

    let mut table: Vec<_> = keys.into_iter().zip(values).collect();
    table.sort_by_key(|entry| entry.0.swap_bytes());
    let mut text = String::from(
        "# Written by fit.rs: a feature of targets.rs, and its correction in 1e-4 Å or rad.\n",
    );
    for (key, value) in table {
        // Less than 0.0003 Å or 0.1° is not worth a line.
        let least = if key & 0xff < 32 { 3.0 } else { 15.0 };
        let rounded = (value * 1e4).round();
        if rounded.abs() >= least {
            writeln!(text, "{key:x} {rounded}").unwrap();
        }
    }
    text
}

fn measure(molecule: &Molecule, positions: &[Vector], coordinate: Coordinate) -> f64 {
    match coordinate {
        Coordinate::Length(bond) => {
            let [first, second] = molecule.bonds[bond].atoms;
            norm(sub(positions[first], positions[second]))
        }
        Coordinate::Angle(apex, arms) => {
            let [first, second] = arms.map(|arm| unit(sub(positions[arm.atom], positions[apex])));
            dot(first, second).clamp(-1.0, 1.0).acos()
        }
    }
}

/// One step of ridge regression on the errors, by conjugate gradients with Jacobi's preconditioner.
fn improve(values: &mut [f64], observations: &[Observation], errors: &[f64]) {
    let spread = |target: &mut [f64], observation: &Observation, factor: f64| {
        for &(column, amount) in &observation.features {
            target[column] += observation.weight * factor * f64::from(amount);
        }
    };
    let mut residual: Vec<f64> = values.iter().map(|value| -RIDGE * value).collect();
    let mut diagonal = vec![RIDGE; values.len()];
    for (observation, &error) in observations.iter().zip(errors) {
        spread(&mut residual, observation, error);
        for &(column, amount) in &observation.features {
            diagonal[column] += observation.weight * f64::from(amount * amount);
        }
    }
    let (mut direction, mut previous) = (vec![0.0; values.len()], f64::INFINITY);
    for _ in 0..150 {
        let mut next: Vec<f64> = residual
            .iter()
            .zip(&diagonal)
            .map(|(residual, diagonal)| residual / diagonal)
            .collect();
        let size = inner(&residual, &next);
        add_multiple(&mut next, size / previous, &direction);
        (direction, previous) = (next, size);
        let mut image: Vec<f64> = direction.iter().map(|x| RIDGE * x).collect();
        for observation in observations {
            let change = observation
                .features
                .iter()
                .map(|&(column, amount)| direction[column] * f64::from(amount))
                .sum();
            spread(&mut image, observation, change);
        }
        let step = size / inner(&direction, &image);
        add_multiple(values, step, &direction);
        add_multiple(&mut residual, -step, &image);
    }
}
