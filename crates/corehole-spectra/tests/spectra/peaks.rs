use corehole_spectra::{
    Edge, Site, assign_curve_peaks, assign_peaks, total_tensor, xps_lines, xps_spectrum,
};

use crate::{assert_close, carbon};

/// Six atoms related by a sixfold axis, each with a π* along z and a radial σ*.
fn ring() -> Vec<Site> {
    let atom = |index: usize| {
        let (sin, cos) = (60.0 * index as f32).to_radians().sin_cos();
        carbon(index, 290.4, &[(285.1, [0.0, 0.0, 0.03]), (294.0, [0.1 * cos, 0.1 * sin, 0.0])])
    };
    (0..6).map(atom).collect()
}

#[test]
fn a_ring_has_one_group_and_a_pi_star_along_its_normal() {
    let peaks = assign_peaks(&ring(), &[]).unwrap();
    let [pi, sigma] = &peaks[..] else { panic!("{peaks:?}") };
    assert_close(pi.energy_ev, 285.1, 0.005);
    assert_close(sigma.energy_ev, 294.0, 0.005);
    assert_eq!(pi.shares[0].atom_indices, [0, 1, 2, 3, 4, 5]);
    assert_eq!(pi.shares[0].share, 1.0);
    assert_eq!(pi.polarisation.unwrap().to_string(), "100 % along z");
    assert_eq!(sigma.polarisation.unwrap().to_string(), "100 % in the plane normal to z");
}

#[test]
fn a_shoulder_is_found_and_given_to_its_atom() {
    let sites = [
        carbon(3, 290.4, &[(285.0, [0.0, 0.0, 0.05])]),
        carbon(7, 291.4, &[(286.0, [0.0, 0.018, 0.018])]),
    ];
    let peaks = assign_peaks(&sites, &[]).unwrap();
    let [main, shoulder] = &peaks[..] else { panic!("{peaks:?}") };
    assert!(!main.is_shoulder && shoulder.is_shoulder);
    assert_close(shoulder.energy_ev, 286.0, 0.2);
    assert_eq!(shoulder.shares[0].atom_indices, [7]);

    let curves = sites.each_ref().map(|site| site.tensor.isotropic());
    let plain =
        assign_curve_peaks(Edge::C.grid(), &[(3, &curves[0]), (7, &curves[1])], &[]).unwrap();
    assert_eq!((&plain[1].shares, plain[1].polarisation), (&shoulder.shares, None));
}

#[test]
fn shares_in_a_window_follow_the_oscillator_strengths() {
    let sites = [
        carbon(0, 290.0, &[(286.0, [0.03, 0.0, 0.0])]),
        carbon(1, 290.0, &[(286.0, [0.0, 0.04, 0.0])]),
    ];
    let peaks = assign_peaks(&sites, &["284-288".parse().unwrap()]).unwrap();
    assert_close(peaks[0].shares[0].share, 16.0 / 25.0, 1e-6);
    assert_close(peaks[0].shares[1].share, 9.0 / 25.0, 1e-6);
    assert!(assign_peaks(&sites, &["400,410".parse().unwrap()]).is_err());
    assert!(assign_peaks(&sites, &["300,305".parse().unwrap()]).is_err());
}

#[test]
fn no_absorption_gives_no_peaks() {
    assert_eq!(assign_peaks(&[carbon(0, 290.0, &[])], &[]), Ok(vec![]));
    assert!(assign_peaks(&[], &[]).is_err());
}

#[test]
fn complementary_subsets_add_up_to_the_whole() {
    let sites = ring();
    let mut sum = total_tensor(&sites[..2]).unwrap();
    sum += &total_tensor(&sites[2..]).unwrap();
    assert!(sum.relative_error(&total_tensor(&sites).unwrap()) < 1e-6);
}

#[test]
fn each_atom_adds_unit_area_to_the_photoelectron_spectrum() {
    let mut sites = ring();
    sites.push(carbon(9, 293.7, &[(286.6, [0.0, 0.0, 0.06])]));
    let lines = xps_lines(&sites);
    assert_eq!(lines.iter().map(|line| line.atom_indices.len()).collect::<Vec<_>>(), [6, 1]);
    let spectrum = xps_spectrum(&lines, 0.8).unwrap();
    assert_close(spectrum.area(), 7.0, 1e-6);
    assert_close(spectrum.at(290.8) / spectrum.at(290.4), 0.5, 1e-6);
    assert!(xps_spectrum(&lines, 0.0).is_err() && xps_spectrum(&[], 1.0).is_err());
}
