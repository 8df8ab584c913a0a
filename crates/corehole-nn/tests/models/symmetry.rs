//! What must not matter to a prediction, and how the rest must transform.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use corehole_mol::{Cell, Element, Structure};
use corehole_nn::{EdgePrediction, Request, SpectrumModel, Variant};
use corehole_spectra::{Direction, Site};
use nalgebra::{Matrix3, Rotation3, Vector3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::made_up::{cloud, deviation, model};

const ROUNDING: f32 = 2e-4;

static TENSOR: LazyLock<SpectrumModel> = LazyLock::new(|| model("tensor"));
static ISD: LazyLock<[SpectrumModel; 5]> =
    LazyLock::new(|| Variant::ALL.map(|variant| model(variant.name())));

fn by_atom(edges: &[EdgePrediction]) -> BTreeMap<usize, Site> {
    edges
        .iter()
        .flat_map(|edge| edge.sites().unwrap())
        .map(|site| (site.atom_index, site.clone()))
        .collect()
}

fn sites(structure: &Structure) -> BTreeMap<usize, Site> {
    by_atom(&TENSOR.predict(&[structure], &Request::default()).unwrap()[0])
}

#[track_caller]
fn assert_same(actual: &Site, expected: &Site) {
    assert!(deviation(actual.tensor.values(), expected.tensor.values()) < ROUNDING);
    assert!((actual.binding_energy_ev - expected.binding_energy_ev).abs() < 1e-4);
}

fn moved(structure: &Structure, matrix: Matrix3<f64>, shift: [f64; 3]) -> Structure {
    let positions = structure
        .positions_angstrom
        .iter()
        .map(|&r| (matrix * Vector3::from(r) + Vector3::from(shift)).into());
    Structure { positions_angstrom: positions.collect(), ..structure.clone() }
}

fn joined(parts: &[Structure]) -> Structure {
    Structure {
        elements: parts.iter().flat_map(|part| part.elements.clone()).collect(),
        positions_angstrom: parts.iter().flat_map(|part| part.positions_angstrom.clone()).collect(),
        ..Structure::default()
    }
}

/// The carbon spectra for one polarisation.
fn along(model: &SpectrumModel, structure: &Structure, direction: Vector3<f64>) -> Vec<f32> {
    let request = Request {
        directions: vec![Direction::new(direction.into()).unwrap()],
        ..Request::default()
    };
    let carbon = &model.predict(&[structure], &request).unwrap()[0][0];
    (0..carbon.n_sites()).flat_map(|site| carbon.site_polarised(site)[0].clone()).collect()
}

fn structures() -> impl Strategy<Value = Structure> {
    (any::<u64>(), 4..20usize).prop_map(|(seed, atoms)| cloud(seed, atoms))
}

/// Rotations, half of them with an inversion.
fn orthogonal() -> impl Strategy<Value = Matrix3<f64>> {
    let matrix = |(axis, inverts): ([f64; 3], bool)| {
        Rotation3::new(axis.into()).into_inner() * if inverts { -1.0 } else { 1.0 }
    };
    (prop::array::uniform3(-2.0..2.0), any::<bool>()).prop_map(matrix)
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_tensor_turns_with_the_molecule(structure in structures(), matrix in orthogonal(), shift in prop::array::uniform3(-1e3..1e3)) {
        let rows: [[f64; 3]; 3] = matrix.transpose().into();
        for (before, after) in sites(&structure).values().zip(sites(&moved(&structure, matrix, shift)).values()) {
            assert_same(after, &Site { tensor: before.tensor.rotated(&rows), ..before.clone() });
        }
    }

    #[test]
    fn atom_order_does_not_matter(structure in structures(), steps in 1..4usize) {
        let mut shuffled = structure.clone();
        shuffled.elements.rotate_right(steps);
        shuffled.positions_angstrom.rotate_right(steps);
        let after = sites(&shuffled);
        for (atom, before) in sites(&structure) {
            assert_same(&after[&((atom + steps) % structure.elements.len())], &before);
        }
    }

    #[test]
    fn no_polarisation_absorbs_negatively(structure in structures()) {
        for site in sites(&structure).values() {
            let [xx, yy, zz, xy, xz, yz] = site.tensor.components();
            for bin in 0..256 {
                let matrix = Matrix3::new(xx[bin], xy[bin], xz[bin], xy[bin], yy[bin], yz[bin], xz[bin], yz[bin], zz[bin]);
                prop_assert!(matrix.cast::<f64>().symmetric_eigenvalues().min() >= -1e-6 * f64::from(matrix.trace()));
            }
        }
    }

    #[test]
    fn batching_does_not_matter(batch in prop::collection::vec(structures(), 1..40)) {
        let together = TENSOR.predict(&batch.iter().collect::<Vec<_>>(), &Request::default()).unwrap();
        for (structure, edges) in batch.iter().zip(&together) {
            by_atom(edges).values().zip(sites(structure).values()).for_each(|(a, b)| assert_same(a, b));
        }
    }

    /// With enough parts the structure is run in blocks.
    #[test]
    fn distant_molecules_do_not_see_each_other(parts in prop::collection::vec(structures(), 2..120)) {
        let apart: Vec<_> = (0..).zip(&parts).map(|(i, part)| moved(part, Matrix3::identity(), [20.0 * f64::from(i), 0.0, 0.0])).collect();
        let together = sites(&joined(&apart));
        let alone: Vec<Site> = parts.iter().flat_map(|part| sites(part).into_values()).collect();
        prop_assert_eq!(together.len(), alone.len());
        together.values().zip(&alone).for_each(|(a, b)| assert_same(a, b));
    }

    #[test]
    fn each_variant_of_isd_painn_has_its_own_symmetries(structure in structures(), matrix in orthogonal(), n in prop::array::uniform3(0.2..1.0)) {
        let n = Vector3::from(n);
        for (variant, model) in Variant::ALL.into_iter().zip(&*ISD) {
            let before = along(model, &structure, n);
            let change = |structure: &Structure, n| deviation(&along(model, structure, n), &before);
            // Rounding can flip the sign of a projection that is nearly zero.
            let rounding = if variant == Variant::IsdSign { 0.02 } else { ROUNDING };
            prop_assert!(change(&moved(&structure, matrix, [3.0, -7.0, 1.0]), matrix * n) < rounding, "{:?}", variant);
            for inverted in [change(&structure, -n), change(&moved(&structure, -Matrix3::identity(), [0.0; 3]), n)] {
                prop_assert_eq!(inverted > ROUNDING, variant == Variant::WoSm, "{:?} changes by {}", variant, inverted);
            }
            let ignores_direction = change(&structure, n.cross(&Vector3::x())) < 1e-6;
            prop_assert_eq!(ignores_direction, matches!(variant, Variant::WoDe | Variant::WoDeSm));
        }
    }
}

#[test]
fn nothing_jumps_at_the_cutoff() {
    let pair = |distance_angstrom: f64| {
        let atom = Structure { positions_angstrom: vec![[0.0; 3]], ..cloud(0, 1) };
        sites(&joined(&[
            atom.clone(),
            moved(&atom, Matrix3::identity(), [distance_angstrom, 0.0, 0.0]),
        ]))
        .remove(&0)
        .unwrap()
    };
    assert_same(&pair(2.19999), &pair(2.20001));
    assert_same(&pair(3.59999), &pair(3.60001));
    assert_same(&pair(4.999), &pair(5.001));
    assert!(deviation(pair(2.0).tensor.values(), pair(5.001).tensor.values()) > 0.01);
}

/// The Hamiltonian takes four atoms of this chain, so its middle has one end or the other.
#[test]
fn nothing_jumps_when_an_atom_takes_anothers_place_in_the_hamiltonian() {
    let middle = |shift_angstrom: f64| {
        let places = [0.0, 1.3, -1.4, 2.7 + shift_angstrom, -2.7];
        let elements = vec![Element::C, Element::C, Element::N, Element::O, Element::C];
        let positions_angstrom = places.map(|x| [x, 0.0, 0.0]).to_vec();
        sites(&Structure { elements, positions_angstrom, ..Structure::default() })
            .remove(&0)
            .unwrap()
    };
    assert_same(&middle(-1e-5), &middle(1e-5));
    assert!(deviation(middle(-0.3).tensor.values(), middle(0.3).tensor.values()) > 0.01);
}

/// A site's Hamiltonian holds several images of the same atom.
#[test]
fn a_periodic_chain_equals_the_middle_of_a_long_one() {
    let unit = Structure {
        elements: vec![Element::C, Element::N, Element::H],
        positions_angstrom: vec![[0.0; 3], [1.1, 0.7, 0.1], [0.0, -1.1, 0.2]],
        ..Structure::default()
    };
    let vectors_angstrom = [[2.4, 0.0, 0.0], [0.0, 20.0, 0.0], [0.0, 0.0, 20.0]];
    let cell = Cell::new(vectors_angstrom, [true, false, false]).ok();
    let copy = |step| moved(&unit, Matrix3::identity(), [2.4 * f64::from(step), 0.0, 0.0]);
    let long = sites(&joined(&(0..31).map(copy).collect::<Vec<_>>()));
    for (atom, site) in sites(&Structure { cell, ..unit.clone() }) {
        assert_same(&site, &long[&(15 * 3 + atom)]);
    }
}

#[test]
fn an_element_that_was_not_in_training_is_refused() {
    let mut structure = cloud(0, 5);
    structure.elements[2] = Element::S;
    let refusal = TENSOR.predict(&[&structure], &Request::default()).unwrap_err();
    assert_eq!(refusal.to_string(), "atom 3 is S, and the model knows only H C N O");
}
