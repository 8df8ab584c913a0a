use corehole_spectra::{Direction, Microscope};

use crate::{assert_close, carbon};

fn microscope(beam_kv: f64, convergence_mrad: f64, collection_mrad: f64) -> Microscope {
    Microscope::new(beam_kv, convergence_mrad, collection_mrad).unwrap()
}

#[test]
fn parallel_beams_have_the_relativistic_magic_angles() {
    for (beam_kv, characteristic, ratio, magic, weight) in [
        (60.0, 2.507, 2.764, 6.93, 0.2677),
        (100.0, 1.552, 2.248, 3.49, 0.1808),
        (200.0, 0.829, 1.463, 1.21, 0.0997),
        (300.0, 0.583, 1.036, 0.60, 0.0660),
    ] {
        let microscope = microscope(beam_kv, 0.0, 10.0);
        let found = microscope.magic_angle_mrad(285.0).unwrap();
        assert_close(microscope.characteristic_angle_mrad(285.0), characteristic, 5e-4);
        assert_close(found / microscope.characteristic_angle_mrad(285.0), ratio, 5e-4);
        assert_close(found, magic, 5e-3);
        assert_close(microscope.parallel_weight(285.0), weight, 5e-5);
    }
    let slow = microscope(1.0, 0.0, 10.0);
    assert_close(
        slow.magic_angle_mrad(10.0).unwrap() / slow.characteristic_angle_mrad(10.0),
        3.975,
        0.04,
    );
}

#[test]
fn the_two_apertures_can_be_swapped() {
    assert_close(microscope(200.0, 5.0, 10.0).parallel_weight(285.0), 0.1023, 5e-5);
    assert_close(microscope(200.0, 10.0, 5.0).parallel_weight(285.0), 0.1023, 5e-5);
    assert_eq!(microscope(200.0, 5.0, 10.0).magic_angle_mrad(285.0), None);
}

#[test]
fn orientation_drops_out_at_the_magic_angle() {
    let tensor = carbon(0, 290.0, &[(285.0, [0.0, 0.0, 0.05])]).tensor;
    let magic = microscope(100.0, 1.5, 1.0).magic_angle_mrad(285.0).unwrap();
    let height = |collection, beam| {
        microscope(100.0, 1.5, collection).spectrum(&tensor, beam).unwrap().at(285.0)
    };
    assert_close(height(magic, Direction::Z) / height(magic, Direction::X), 1.0, 1e-3);
    assert!(height(30.0, Direction::Z) < 0.5 * height(30.0, Direction::X));
}

#[test]
fn impossible_microscopes_are_refused() {
    for (kv, convergence, collection) in
        [(200e3, 0.0, 1.0), (200.0, -1.0, 1.0), (200.0, 1.0, 0.0), (f64::NAN, 0.0, 1.0)]
    {
        assert!(Microscope::new(kv, convergence, collection).is_err());
    }
}
