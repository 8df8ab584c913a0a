use corehole_spectra::{Edge, Ensemble, TensorSpectrum, aligning_rotation, boltzmann_weights};

use crate::assert_close;

fn level(value: f32) -> TensorSpectrum {
    TensorSpectrum::new(Edge::C.grid(), vec![value; 6 * 256]).unwrap()
}

#[test]
fn one_kilocalorie_gives_the_known_populations() {
    let weights = boltzmann_weights(&[-48_000.0, -47_999.0], 298.15).unwrap();
    assert_close(weights[0], 0.844, 5e-4);
    assert_close(weights[1], 0.156, 5e-4);
    assert!(
        boltzmann_weights(&[0.0], 0.0).is_err() && boltzmann_weights(&[f64::NAN], 300.0).is_err()
    );
}

#[test]
fn the_mean_and_spread_are_weighted() {
    let mut ensemble = Ensemble::new(Edge::C.grid());
    assert!(ensemble.average().is_err() && ensemble.add(&level(1.0), -1.0).is_err());
    ensemble.add(&level(1.0), 3.0).unwrap();
    ensemble.add(&level(5.0), 1.0).unwrap();
    let average = ensemble.average().unwrap();
    assert_eq!((average.frames, average.tensor), (2, level(2.0)));
    assert_close(average.spread[7], 3.0_f64.sqrt(), 1e-6);
}

#[test]
fn repeating_frames_does_not_shrink_the_error() {
    let error = |repeats: usize| {
        let mut ensemble = Ensemble::new(Edge::C.grid());
        for frame in 0..16 * repeats {
            ensemble.add(&level((frame / repeats % 2) as f32), 1.0).unwrap();
        }
        ensemble.average().unwrap().standard_error.unwrap()[0]
    };
    assert_close(error(1), 0.5 / 15.0_f64.sqrt(), 1e-6);
    assert_close(error(8), error(1), 1e-9);
}

#[test]
fn alignment_undoes_a_rotation_even_of_a_flat_molecule() {
    let reference = [[1.0, 0.0, 2.0], [0.0, 2.0, 2.0], [-1.0, -1.0, 2.0], [3.0, 1.0, 2.0]];
    let moved = reference.map(|[x, y, z]| [z + 5.0, x, y - 1.0]);
    let rotation = aligning_rotation(&moved, &reference).unwrap();
    let expected = [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
    for (found, expected) in rotation.as_flattened().iter().zip(expected.as_flattened()) {
        assert_close(*found, *expected, 1e-9);
    }
}
