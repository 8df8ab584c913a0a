//! The correction to measurement, beside the network that it belongs to.

use corehole_nn::{EdgePrediction, Monitor, Request, Settings, SpectrumModel};
use corehole_spectra::{Correction, Edge, FWHM_PER_SIGMA, LineChange};

use crate::made_up::{cloud, dataset, deviation, model};

fn corrected(model: &SpectrumModel, line: LineChange) -> SpectrumModel {
    let correction =
        Correction { lines: [line; 4], binding_shift_ev: 0.25, ..Correction::default() };
    model.clone().with_corrections([(Edge::C, correction)].into()).unwrap()
}

fn predict(model: &SpectrumModel) -> Vec<EdgePrediction> {
    model.predict(&[&cloud(7, 9)], &Request::default()).unwrap().remove(0)
}

#[test]
fn a_blur_is_a_convolution_of_its_own_edge_alone() {
    let raw = model("tensor");
    let blurred = corrected(&raw, LineChange { blur_ev: 0.5, ..LineChange::default() });
    let [before, after] = [&raw, &blurred].map(predict);
    for (before, after) in before[0].sites().unwrap().iter().zip(after[0].sites().unwrap()) {
        let expected = before.tensor.broadened(0.5 * FWHM_PER_SIGMA).unwrap();
        for (actual, expected) in after.tensor.components().iter().zip(expected.components()) {
            // The convolution does not know what lies beyond the ends of the grid.
            assert!(deviation(&actual[20..236], &expected[20..236]) < 1e-3);
        }
        assert!((after.binding_energy_ev - before.binding_energy_ev - 0.25).abs() < 1e-9);
    }
    assert!(before.len() > 1 && before[1..] == after[1..]);
    assert_eq!(before[0].expected_errors(), after[0].expected_errors());
}

#[test]
fn a_correction_is_stored_and_inherited_but_not_evaluated() {
    let (raw, data) = (model("tensor"), dataset(20));
    let doubled = corrected(&raw, LineChange { gain: 2.0, ..LineChange::default() });
    let read = SpectrumModel::from_bytes(&doubled.to_bytes()).unwrap();
    assert!(predict(&read) == predict(&doubled) && predict(&read) != predict(&raw));
    assert!(predict(&read.raw()) == predict(&raw));
    assert_eq!(read.evaluate(&data, None).unwrap(), raw.evaluate(&data, None).unwrap());

    let settings = Settings::fine_tuning(&raw.card().network);
    let tuned = read.fine_tune(&data, &settings, &[], Monitor::default()).unwrap();
    assert_eq!(tuned.card().corrections, doubled.card().corrections);
}

#[test]
fn a_correction_that_cannot_apply_is_refused() {
    let lines = [LineChange { gain: -1.0, ..LineChange::default() }; 4];
    for (architecture, correction, message) in [
        ("tensor", Correction { lines, ..Correction::default() }, "out of range"),
        ("isd", Correction::default(), "no C binding energies"),
    ] {
        let error = model(architecture).with_corrections([(Edge::C, correction)].into());
        assert!(error.unwrap_err().to_string().contains(message));
    }
}
