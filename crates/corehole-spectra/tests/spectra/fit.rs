use corehole_spectra::{
    Curve, Edge, FWHM_PER_SIGMA, FitSettings, Grid, Matcher, detect_edge, extra_fwhm_ev,
    fit_mixture, fit_overlay,
    measured::Technique::{Absorption, EnergyLoss},
    normalise,
};

use crate::assert_close;

fn sampled(start_ev: f64, end_ev: f64, bins: usize, function: impl Fn(f64) -> f64) -> Curve {
    let energies_ev = Grid { start_ev, end_ev, bins }.energies_ev();
    Curve::new(
        &energies_ev,
        &energies_ev.iter().map(|&energy| function(energy)).collect::<Vec<_>>(),
    )
    .unwrap()
}

/// A Gaussian of unit area.
fn line(energy_ev: f64, centre_ev: f64, fwhm_ev: f64) -> f64 {
    let sigma_ev = fwhm_ev / FWHM_PER_SIGMA;
    (-0.5 * ((energy_ev - centre_ev) / sigma_ev).powi(2)).exp()
        / (sigma_ev * std::f64::consts::TAU.sqrt())
}

fn step(energy_ev: f64, centre_ev: f64) -> f64 {
    0.5 + 0.5 * (energy_ev - centre_ev).tanh()
}

/// One atom's spectrum: a peak and an edge step of 1.
fn atom(peak_ev: f64) -> impl Fn(f64) -> f64 {
    move |energy| 3.0 * line(energy, peak_ev, 0.8) + step(energy, peak_ev + 5.0)
}

fn settings() -> FitSettings {
    FitSettings::standard(Edge::C, Absorption)
}

#[test]
fn widths_add_in_squares_and_the_area_is_kept() {
    let extra_ev = extra_fwhm_ev(0.5, 0.7).unwrap();
    assert_close(extra_ev, 0.490, 5e-4);
    let broadened =
        sampled(282.0, 290.0, 161, |energy| line(energy, 285.0, 0.5)).broadened(extra_ev).unwrap();
    assert_close(broadened.area(), 1.0, 1e-9);
    broadened
        .points()
        .for_each(|(energy, value)| assert_close(value, line(energy, 285.0, 0.7), 2e-4));
    assert!(extra_fwhm_ev(0.7, 0.5).is_err() && broadened.broadened(-1.0).is_err());
}

#[test]
fn an_overlay_recovers_shift_width_scale_and_offset() {
    let shape = |energy, fwhm_ev| line(energy, 285.0, fwhm_ev) + 0.4 * line(energy, 289.0, fwhm_ev);
    let predicted = sampled(282.0, 310.0, 256, |energy| shape(energy, 0.8));
    let uneven_ev: Vec<f64> =
        (0..200).map(|index| 275.0 + 0.05 * f64::from(index).powf(1.25)).collect();
    let values: Vec<f64> =
        uneven_ev.iter().map(|energy| 3.0 * shape(energy - 0.34, 1.0) + 0.2).collect();
    let overlay =
        fit_overlay(&Curve::new(&uneven_ev, &values).unwrap(), &predicted, &settings()).unwrap();
    assert_close(overlay.fit.shift_ev, 0.34, 1e-9);
    assert_close(overlay.fit.broadening_ev, 0.6, 1e-9);
    assert_close(overlay.scale, 3.0, 0.02);
    assert_close(overlay.offset, 0.2, 0.005);
    assert!(overlay.fit.r_factor < 1e-4 && overlay.fit.correlation > 0.9999);
}

#[test]
fn equal_carbon_fractions_of_benzene_and_acetone_are_one_to_two_in_moles() {
    let molecule =
        |peak_ev, atoms: f64| sampled(282.0, 310.0, 256, |energy| atoms * atom(peak_ev)(energy));
    let (benzene, acetone, absent) =
        (molecule(285.1, 6.0), molecule(286.6, 3.0), molecule(288.5, 2.0));
    let measured =
        sampled(275.0, 320.0, 451, |energy| 0.5 * atom(285.3)(energy) + 0.5 * atom(286.8)(energy));
    let mixture =
        fit_mixture(&measured, &[(&benzene, 6), (&absent, 2), (&acetone, 3)], &settings()).unwrap();
    assert_close(mixture.fit.shift_ev, 0.2, 1e-9);
    for (part, (atoms, moles)) in
        mixture.parts.iter().zip([(0.5, 1.0 / 3.0), (0.0, 0.0), (0.5, 2.0 / 3.0)])
    {
        assert_close(part.atom_fraction, atoms, 3e-3);
        assert_close(part.mole_fraction, moles, 3e-3);
    }
}

#[test]
fn a_match_prefers_the_right_shape_and_then_the_smaller_shift() {
    let measured = sampled(275.0, 320.0, 300, |energy| {
        40.0 * atom(286.0)(energy) * (1.0 + 0.03 * energy.sin())
    });
    let matcher = Matcher::new(&measured, Absorption, &settings()).unwrap();
    let score = |function: &dyn Fn(f64) -> f64| {
        matcher.score(&sampled(282.0, 310.0, 256, function)).unwrap()
    };
    let (near, far) = (score(&atom(285.8)), score(&atom(287.0)));
    let other = score(&|energy| atom(286.0)(energy) + line(energy, 288.0, 0.8));
    assert_close(near.shift_ev, 0.2, 1e-9);
    assert_close(far.shift_ev, -1.0, 1e-9);
    assert!(near.score > far.score && far.score > other.score);
    assert_eq!(score(&|_| 0.0).score, 0.0);
}

#[test]
fn backgrounds_are_removed_and_the_step_is_one() {
    let sloped =
        sampled(270.0, 335.0, 400, |energy| 5.0 * atom(285.0)(energy) + 9.0 - 0.02 * energy);
    let power_law =
        sampled(200.0, 335.0, 900, |energy| 5.0 * atom(285.0)(energy) + 2e9 * energy.powi(-3));
    for (curve, technique) in [(sloped, Absorption), (power_law, EnergyLoss)] {
        let normalised = normalise(&curve, Edge::C, technique)
            .unwrap()
            .within("270,335".parse().unwrap())
            .unwrap();
        normalised
            .points()
            .for_each(|(energy, value)| assert_close(value, atom(285.0)(energy), 1e-4));
    }
}

#[test]
fn the_edge_is_the_one_that_rises() {
    let oxide =
        sampled(360.0, 770.0, 2048, |energy| 2e12 * energy.powi(-3) + 900.0 * atom(531.0)(energy));
    assert_eq!(detect_edge(&oxide, EnergyLoss), Ok(Edge::O));
    let sulphur = sampled(2460.0, 2520.0, 100, atom(2472.0));
    assert!(
        detect_edge(&sulphur, Absorption)
            .unwrap_err()
            .to_string()
            .contains("outside the C, N and O")
    );
}

#[test]
fn a_spectrum_without_signal_is_refused_everywhere() {
    let predicted = sampled(282.0, 310.0, 256, atom(285.0));
    for level in [0.0, 0.3] {
        let flat = sampled(280.0, 300.0, 21, |_| level);
        for error in [
            normalise(&flat, Edge::C, Absorption).unwrap_err(),
            fit_overlay(&flat, &predicted, &settings()).unwrap_err(),
            fit_mixture(&flat, &[(&predicted, 1)], &settings()).unwrap_err(),
            Matcher::new(&flat, Absorption, &settings()).unwrap_err(),
        ] {
            assert!(error.to_string().contains("no signal"), "{error}");
        }
    }
}
