use corehole_spectra::{Curve, Direction, Resonance, Result, Tilt, fit_tilt, magic_incidence_deg};
use proptest::prelude::*;

use crate::{assert_close, carbon, seeded};

fn fit(areas: &[f64], angles_deg: &[f64], polarisation: f64, resonance: Resonance) -> Result<Tilt> {
    let curve = |&area: &f64| {
        Curve::new(&[282.0, 283.0, 284.0, 285.0, 286.0], &[9.0, 0.0, area, 0.0, 9.0]).unwrap()
    };
    let curves: Vec<Curve> = areas.iter().map(curve).collect();
    fit_tilt(
        &curves.iter().collect::<Vec<_>>(),
        angles_deg,
        "283,285".parse()?,
        polarisation,
        resonance,
    )
}

#[test]
fn intensities_follow_stoehrs_formulae() {
    assert_close(Resonance::VECTOR.intensity(30.0, 20.0, 1.0), 0.6769, 5e-5);
    assert_close(Resonance::VECTOR.intensity(30.0, 20.0, 0.85), 0.5941, 5e-5);
    assert_close(Resonance::VECTOR.intensity(30.0, 90.0, 1.0), 0.1250, 5e-5);
    // A plane holds two vectors: 2P/3 [1 − (3cos²θ − 1)(3cos²γ − 1)/4] + (1 − P)(1 + cos²γ)/2.
    assert_close(
        2.0 * Resonance::PLANE.intensity(30.0, 60.0, 0.9),
        0.6 * (1.0 + 0.25 * 1.25 / 4.0) + 0.0875,
        1e-12,
    );
    for incidence_deg in [10.0, 40.0, 90.0] {
        assert_close(Resonance::VECTOR.intensity(54.7356, incidence_deg, 0.9), 1.0 / 3.0, 1e-6);
    }
    assert_close(magic_incidence_deg(1.0).unwrap(), 54.7356, 5e-5);
    assert_close(magic_incidence_deg(0.85).unwrap(), 51.23, 5e-3);
}

#[test]
fn the_areas_of_a_y6_film_give_its_tilt() {
    // From 283 to 285 eV in the angle series of NIST's NRSS tutorial.
    let y6 = |polarisation| {
        fit(&[1.7398, 0.8379, 0.4662], &[20.0, 55.0, 90.0], polarisation, Resonance::VECTOR)
            .unwrap()
    };
    assert_close(y6(1.0).tilt_deg, 33.85, 5e-3);
    assert_close(y6(0.85).tilt_deg, 32.17, 5e-3);
}

#[test]
fn the_error_is_the_scatter_of_repeated_measurements() {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let angles_deg = [20.0, 40.0, 55.0, 70.0, 90.0];
    let (mut deviations, mut errors) = (0.0, 0.0);
    for _ in 0..2000 {
        let areas = angles_deg.map(|angle| {
            Resonance::VECTOR.intensity(35.0, angle, 0.8) + rng.random_range(-0.02..0.02)
        });
        let tilt = fit(&areas, &angles_deg, 0.8, Resonance::VECTOR).unwrap();
        deviations += (tilt.tilt_deg - 35.0).powi(2);
        errors += tilt.tilt_error_deg.unwrap().powi(2);
    }
    assert_close((errors / deviations).sqrt(), 1.0, 0.05);
}

#[test]
fn a_molecule_gives_its_own_axis_and_anisotropy() {
    let lines = [(285.0, [0.0, 0.04, 0.0]), (285.0, [0.02, 0.0, 0.0])];
    let (resonance, axis) =
        Resonance::of(&carbon(0, 290.0, &lines).tensor, "284,286".parse().unwrap(), None).unwrap();
    assert_eq!(axis, Direction::Y);
    assert_close(resonance.axial_fraction, 0.8, 1e-6);
    let tail = "286.3,288".parse().unwrap();
    assert!(Resonance::of(&carbon(0, 290.0, &lines).tensor, tail, None).is_err());
}

#[test]
fn series_that_fix_no_tilt_are_refused() {
    let message = |areas: &[f64], angles: &[f64]| {
        fit(areas, angles, 1.0, Resonance::VECTOR).unwrap_err().to_string()
    };
    assert!(message(&[0.0, 0.0], &[20.0, 90.0]).contains("no signal"));
    assert!(message(&[1.0, 2.0], &[30.0, 150.0]).contains("different angles"));
    assert!(message(&[1.0, 2.0], &[20.0, 55.0, 90.0]).contains("one angle for each"));
    assert!(message(&[0.1, 2.0], &[50.0, 90.0]).contains("no tilt explains"));
    assert!(fit(&[1.0, 2.0], &[20.0, 90.0], 85.0, Resonance::VECTOR).is_err());
    assert!(fit(&[1.0, 2.0], &[20.0, 90.0], 1.0, Resonance { axial_fraction: 0.34 }).is_err());
}

proptest! {
    #![proptest_config(seeded(64))]
    #[test]
    fn any_tilt_is_recovered(tilt_deg in 0.0..=90.0, polarisation in 0.5..=1.0, axial_fraction in prop_oneof![0.0..0.25, 0.4..=1.0]) {
        let (resonance, angles_deg) = (Resonance { axial_fraction }, [20.0, 55.0, 90.0]);
        let areas = angles_deg.map(|angle| 7.0 * resonance.intensity(tilt_deg, angle, polarisation));
        assert_close(fit(&areas, &angles_deg, polarisation, resonance).unwrap().tilt_deg, tilt_deg, 1e-4);
    }
}
