//! `corehole import hdf5` and `corehole import castep`.

use crate::scratch::Scratch;

const FIXTURES: &str = "crates/corehole-data/tests/data";

/// The made-up HDF5 files in `hdf5/`, and one CASTEP site in `runs/`.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("{FIXTURES}/hdf5"), "hdf5");
    scratch.copy(&format!("{FIXTURES}/castep"), "runs");
    std::fs::remove_file(scratch.path("runs/multi.eels_mat")).unwrap();
    scratch
}

#[test]
fn imported_data_can_be_trained_and_scored_on() {
    let scratch = scratch();
    let run = scratch
        .ok("import hdf5 hdf5/site_spectra_0.5eV.hdf5 --geometries hdf5/molecules.xyz -o paper");
    assert!(
        run.stderr.contains("4 sites of 3 molecules (1 train, 1 valid, 1 test)"),
        "{}",
        run.stderr
    );
    scratch.ok("import castep runs -o probes");
    scratch.ok("train --data paper --arch isd --hidden 8 --layers 1 --rbf 4 --epochs 2 -o run");
    for data in ["paper", "probes"] {
        let scores =
            scratch.ok(&format!("evaluate --data {data} --model run/model.safetensors")).stdout;
        assert!(scores.contains("MSE") && !scores.contains("NaN"), "{scores}");
    }
}

#[test]
fn a_truncated_or_mismatched_file_leaves_no_output() {
    let scratch = scratch();
    scratch.write("water.xyz", "3\ngdb 3\nO 0 0 0.117\nH 0 0.757 -0.469\nH 0 -0.757 -0.469\n");
    for name in ["hdf5/site_eigen_dsf.hdf5", "runs/case_elnes.eels_mat"] {
        let whole = std::fs::read(scratch.path(name)).unwrap();
        scratch.write(name, &whole[..whole.len() / 2]);
    }
    for (arguments, cause) in [
        ("hdf5 hdf5/site_eigen_dsf.hdf5 --geometries hdf5/molecules.xyz", "truncated"),
        ("hdf5 hdf5/site_spectra_0.5eV.hdf5 --geometries water.xyz", "no geometry for 3"),
        ("hdf5 hdf5/mol_spectra_0.5eV.hdf5 --geometries hdf5/molecules.xyz", "whole molecules"),
        ("castep runs", "case_elnes.eels_mat: the file is truncated"),
    ] {
        scratch.fails(&format!("import {arguments} -o out"), 1, cause);
        assert!(!scratch.path("out").exists());
    }
}
