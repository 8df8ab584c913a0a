use corehole_spectra::{
    Composition, Curve, Direction, Edge, Grid, NearEdge, OpticalConstants, attenuation_length_nm,
    kramers_kronig,
};

use crate::{assert_close, carbon};

fn formula(text: &str) -> Composition {
    text.parse().unwrap()
}

fn at(constants: &OpticalConstants, values: &[f64], energy_ev: f64) -> f64 {
    Curve::new(&constants.energies_ev, values).unwrap().at(energy_ev)
}

#[test]
fn bare_polystyrene_has_the_tabulated_constants() {
    assert_close(formula("C").bare_f2(320.0), 3.626, 5e-4);
    assert_close(formula("H").bare_f2(320.0), 0.0022, 5e-5);
    let constants = OpticalConstants::new(&formula("C8H8"), 1.05, &[]).unwrap();
    let beta = at(&constants, &constants.beta_para, 320.0);
    assert_close(beta, 1.186e-3, 1e-6);
    assert_close(attenuation_length_nm(320.0, beta), 260.0, 0.5);
}

#[test]
fn the_transform_of_carbon_gives_henkes_f1() {
    let constants = OpticalConstants::new(&formula("C"), 2.2, &[]).unwrap();
    for (energy_ev, f1) in [(276.957, 1.32192), (304.945, 3.09475), (319.983, 3.87969)] {
        let ratio = at(&constants, &constants.delta_perp, energy_ev)
            / at(&constants, &constants.beta_perp, energy_ev);
        assert_close(ratio * formula("C").bare_f2(energy_ev), f1, 0.03);
    }
}

#[test]
fn the_transform_of_a_lorentz_oscillator_is_its_dispersion() {
    // f = E² / (E² − E0² + iγE) with a strength of one electron, up to the sign of its imaginary part.
    let denominator = |energy: f64| (energy.powi(2) - 285.0_f64.powi(2)).powi(2) + energy.powi(2);
    let energies_ev: Vec<f64> = (0..40_000).map(|step| 30.0 * 1.00012_f64.powi(step)).collect();
    let f2: Vec<f64> =
        energies_ev.iter().map(|&energy| energy.powi(3) / denominator(energy)).collect();
    let probes_ev = [270.0, 284.5, 285.0, 286.0, 320.0];
    for (energy, dispersion) in probes_ev
        .into_iter()
        .zip(kramers_kronig(&Curve::new(&energies_ev, &f2).unwrap(), &probes_ev))
    {
        let f1 = energy.powi(2) * (energy.powi(2) - 285.0_f64.powi(2)) / denominator(energy);
        assert_close(1.0 + dispersion, f1, 1e-3 * f1.hypot(energy.powi(3) / denominator(energy)));
    }
}

#[test]
fn a_predicted_edge_keeps_its_strength_and_joins_the_bare_atoms() {
    let styrene = formula("C8H8");
    let tensor = carbon(0, 290.0, &[(285.0, [0.0, 0.0, 0.04])]).tensor;
    let constants = |axis| {
        OpticalConstants::new(
            &styrene,
            1.05,
            &[NearEdge::predicted(&styrene, Edge::C, &tensor, axis).unwrap()],
        )
        .unwrap()
    };
    let (uniaxial, isotropic) = (constants(Some(Direction::Z)), constants(None));
    for (row, delta) in isotropic.delta_para.iter().enumerate() {
        assert_close(
            (uniaxial.delta_para[row] + 2.0 * uniaxial.delta_perp[row]) / 3.0,
            *delta,
            1e-8,
        );
    }
    assert!(at(&uniaxial, &uniaxial.delta_para, 284.6) < 0.0);
    let bare = OpticalConstants::new(&styrene, 1.05, &[]).unwrap();
    for energy_ev in [281.0, 282.1, 309.0, 311.0] {
        for beta in [&uniaxial.beta_para, &uniaxial.beta_perp] {
            assert_close(
                at(&uniaxial, beta, energy_ev) / at(&bare, &bare.beta_para, energy_ev),
                1.0,
                0.02,
            );
        }
    }
    // An oscillator strength of 1 has an integrated cross-section of 109.76 Mb eV.
    let atoms_per_nm3 = 8.0 * 1.05 * 602.214 / styrene.molar_mass();
    let megabarns =
        |energy_ev, beta| 1e10 / (attenuation_length_nm(energy_ev, beta) * atoms_per_nm3) * 1e-6;
    let area =
        |beta: &[f64]| Curve::new(&uniaxial.energies_ev, beta).unwrap().map(megabarns).area();
    let strength = 4.0 * 285.0 / 27.2114 * 0.04_f64.powi(2);
    assert_close((area(&uniaxial.beta_para) - area(&uniaxial.beta_perp)) / strength, 109.76, 0.05);
}

#[test]
fn a_measured_edge_is_scaled_to_the_bare_atoms() {
    let styrene = formula("C8H8");
    let energies_ev = Grid { start_ev: 270.0, end_ev: 330.0, bins: 601 }.energies_ev();
    let counts: Vec<f64> =
        energies_ev.iter().map(|&energy| (40.0 * styrene.bare_f2(energy) + 7.0) / energy).collect();
    let measured = Curve::new(&energies_ev, &counts).unwrap();
    let edge =
        |merge: &str| NearEdge::measured(&styrene, Edge::C, &measured, merge.parse().unwrap());
    let constants = OpticalConstants::new(&styrene, 1.05, &[edge("280,325").unwrap()]).unwrap();
    assert_close(at(&constants, &constants.beta_perp, 320.0), 1.186e-3, 1e-6);
    assert!(edge("280,340").is_err() && edge("286,320").is_err());
}

#[test]
fn formulae_are_read_or_refused() {
    assert_eq!(formula("CH3 COCl").to_string(), "C2H3ClO");
    assert_close(formula("C82H86F4N8O2S5").molar_mass(), 1451.93, 0.01);
    for text in ["", "c8h8", "C0", "SiO2", "C(CH3)4", "C99999999999", "Cé"] {
        assert!(text.parse::<Composition>().is_err(), "{text}");
    }
    assert!(OpticalConstants::new(&formula("C"), 1050.0, &[]).is_err());
}
