//! Checks against goldens, closed forms and published values.

use corehole_spectra::{Edge, Site, Transitions};

mod eels;
mod ensemble;
mod files;
mod fit;
mod metrics;
mod optical;
mod peaks;
mod tensor;
mod tilt;

/// A carbon atom whose lines lie at the given calibrated energies, with the given dipoles.
fn carbon(atom_index: usize, binding_energy_ev: f64, lines: &[(f32, [f32; 3])]) -> Site {
    let transitions = Transitions {
        threshold_ev: 298.35,
        offsets_ev: lines.iter().map(|line| line.0 - 290.0).collect(),
        dipoles_bohr: lines.iter().map(|line| line.1).collect(),
    };
    Site { atom_index, binding_energy_ev, tensor: transitions.standard_spectrum(Edge::C) }
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
