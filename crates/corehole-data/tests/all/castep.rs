use std::fs;
use std::path::Path;

use corehole_data::{CoreLoss, Dataset, Result, Split, excitation_energy_ev, import_castep};
use corehole_spectra::Grid;

use crate::{assert_close, assert_fails, data, edit, golden, unscaled};

const FILES: [&str; 5] =
    ["case.cell", "case.castep", "case_gs.castep", "case_elnes.bands", "case_elnes.eels_mat"];

fn write_site(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for file in FILES {
        fs::write(folder.join(file), fs::read(data("castep").join(file)).unwrap()).unwrap();
    }
}

fn import(folder: &Path) -> Result<Dataset> {
    import_castep(&[folder.to_owned()], Split::Test)
}

#[test]
fn a_site_matches_the_authors_parser() {
    let golden = golden("castep");
    let onset_ev =
        excitation_energy_ev(&data("castep/case_gs.castep"), &data("castep/case.castep"));
    assert!(
        (onset_ev.unwrap() - golden["energies"]["excitation_energy"].as_f64().unwrap()).abs()
            < 1e-8
    );
    let folder = tempfile::tempdir().unwrap();
    write_site(&folder.path().join("formaldehyde/sites/0"));
    let molecule = &import(folder.path()).unwrap().molecules[0];
    assert_eq!(
        (molecule.structure.name.as_str(), molecule.structure.formula().as_str()),
        ("formaldehyde", "CH2O")
    );
    assert_close(
        molecule.structure.positions_angstrom.concat().iter().map(|x| x / 15.0),
        &golden["cell"]["fractional"],
    );
    assert_close(unscaled(&molecule.sites[0]), &golden["case_elnes"]["spectra"]);
}

#[test]
fn k_points_spins_and_projectors_match_the_authors_parser() {
    let run = CoreLoss::open(&data("castep/multi.eels_mat")).unwrap();
    let spectra = run.spectra(Grid { start_ev: -2.0, end_ev: 20.0, bins: 45 }, 0.0, 0.3);
    assert_close(spectra.into_iter().flatten().flatten(), &golden("castep")["multi"]["spectra"]);
}

#[test]
fn sites_join_whatever_their_atom_order_unit_and_cell_shape() {
    let cells = [
        "%BLOCK POSITIONS_ABS\nC:ex 0 0 0.6\nC 0 0 1.8\nH 0 0 -0.46\nH 0 0 2.86\n%ENDBLOCK POSITIONS_ABS",
        "%block lattice_cart\nnm ! a comment\n1 0 0\n0 0 1\n0 1 1\n%endblock lattice_cart\n%block positions_frac\n\
         H 0 0.286 0\nH 0 -0.046 0\nC:ex 0 0.18 0\nC 0 0.06 0\n%endblock positions_frac",
    ];
    let folder = tempfile::tempdir().unwrap();
    for (site, cell) in ["a", "b"].map(|site| folder.path().join(site)).iter().zip(cells) {
        write_site(site);
        fs::write(site.join("case.cell"), cell).unwrap();
    }
    let [molecule] = &import(folder.path()).unwrap().molecules[..] else { panic!("one molecule") };
    assert_eq!(molecule.sites.iter().map(|site| site.atom_index).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn truncated_files_are_named() {
    let folder = tempfile::tempdir().unwrap();
    for file in FILES {
        write_site(folder.path());
        let whole = fs::read(folder.path().join(file)).unwrap();
        // Logs and cells end in lines that are not needed. A log cut before its rerun looks whole.
        let spare = if file.contains("elnes") { 0 } else { 90 };
        let start = if file == "case.castep" { 1450 } else { 0 };
        for length in (start..whole.len() - spare).rev().step_by(13) {
            fs::write(folder.path().join(file), &whole[..length]).unwrap();
            assert_fails(import(folder.path()), &format!("{file}: "));
        }
    }
}

#[test]
fn files_of_different_runs_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (source, target, words) in [
        ("multi.bands", "case_elnes.bands", "different runs"),
        ("case.castep", "case_gs.castep", "far from the C K edge"),
        ("case.cell", "case_elnes.eels_mat", "no big-endian"),
    ] {
        write_site(folder.path());
        fs::write(folder.path().join(target), fs::read(data("castep").join(source)).unwrap())
            .unwrap();
        assert_fails(import(folder.path()), words);
    }
    write_site(folder.path());
    edit(&folder.path().join("case.cell"), "C:ex", "C");
    assert_fails(import(folder.path()), "0 atoms are C:ex");
}
