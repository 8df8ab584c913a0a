use corehole_spectra::{Calibration, Direction, Edge, TensorSpectrum, Transitions};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Golden {
    edge: Edge,
    threshold_ev: f64,
    offsets_ev: Vec<f32>,
    dipoles_bohr: Vec<[f32; 3]>,
    binding_energy_ev: f64,
    every_third_bin: Vec<f64>,
}

fn one_line(dipole: [f32; 3]) -> TensorSpectrum {
    Transitions { threshold_ev: 298.0, offsets_ev: vec![-4.0], dipoles_bohr: vec![dipole] }
        .standard_spectrum(Edge::C)
}

#[test]
fn standard_spectra_equal_the_goldens() {
    let goldens: Vec<Golden> =
        serde_json::from_str(include_str!("../data/standard-spectra.json")).unwrap();
    assert_eq!(goldens.len(), 3);
    for Golden {
        edge,
        threshold_ev,
        offsets_ev,
        dipoles_bohr,
        binding_energy_ev,
        every_third_bin,
    } in goldens
    {
        let spectrum =
            Transitions { threshold_ev, offsets_ev, dipoles_bohr }.standard_spectrum(edge);
        let found = spectrum.components().into_iter().flat_map(|curve| curve.iter().step_by(3));
        assert_eq!(found.clone().count(), every_third_bin.len());
        for (&found, expected) in found.zip(every_third_bin) {
            assert!(!found.is_subnormal());
            assert_close(found.into(), expected, 5e-8);
        }
        let found_ev = Calibration::standard(edge).binding_energy_ev(threshold_ev);
        assert_close(found_ev, binding_energy_ev, 1e-9);
    }
}

#[test]
fn rotating_the_tensor_rotates_the_dipole() {
    let rotation = [[2.0, -1.0, 2.0], [2.0, 2.0, -1.0], [-1.0, 2.0, 2.0]]
        .map(|row| row.map(|part: f64| part / 3.0));
    let turned = one_line([0.03, 0.06, 0.12]).rotated(&rotation);
    assert!(turned.relative_error(&one_line([0.08, 0.02, 0.11])) < 1e-6);
}

#[test]
fn a_line_absorbs_three_times_its_average_along_its_dipole() {
    let spectrum = one_line([0.01, -0.02, 0.02]);
    let along = spectrum.polarised("1,-2,2".parse().unwrap());
    let across = spectrum.polarised("0,1,1".parse().unwrap());
    for ((along, across), average) in along.iter().zip(across).zip(spectrum.isotropic()) {
        assert_close((*along).into(), 3.0 * f64::from(average), 1e-7);
        assert!((0.0..1e-8).contains(&across));
    }
}

#[test]
fn the_tensor_error_counts_all_nine_components() {
    // |aaᵀ − bbᵀ|² = 2 − 2 (a·b)² for unit vectors.
    let error = one_line([0.06, 0.08, 0.0]).relative_error(&one_line([0.1, 0.0, 0.0]));
    assert_close(error, (2.0_f64 - 2.0 * 0.36).sqrt(), 1e-6);
}

#[test]
fn bad_directions_and_shapes_are_refused() {
    for text in ["0,0,0", "1,nan,0", "inf,0,0", "1,2", "w", ""] {
        assert!(text.parse::<Direction>().is_err(), "{text}");
    }
    assert_eq!("0, 1e-320, 0".parse(), Ok(Direction::Y));
    assert_eq!("o".parse(), Ok(Edge::O));
    assert!(TensorSpectrum::new(Edge::C.grid(), vec![0.0; 256]).is_err());
}
