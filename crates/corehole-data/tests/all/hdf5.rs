use std::fs;
use std::path::Path;

use corehole_data::{
    Dataset, Hdf5Options, PAPER_SCALE, Result, import_hdf5, read_molecular_spectra, read_qm9_ids,
};

use crate::{assert_close, assert_fails, copy_of, data, edit, golden, unscaled};

const SPECTRA: &str = "site_spectra_0.5eV.hdf5";

fn import(folder: &Path, file: &str) -> Result<Dataset> {
    import_hdf5(&folder.join(file), &folder.join("molecules.xyz"), &Hdf5Options::default())
}

fn names(dataset: &Dataset) -> Vec<&str> {
    dataset.molecules.iter().map(|molecule| molecule.structure.name.as_str()).collect()
}

#[test]
fn both_site_files_give_the_authors_targets() {
    let golden = golden("hdf5");
    for file in [SPECTRA, "site_eigen_dsf.hdf5"] {
        let dataset = import(&data("hdf5"), file).unwrap();
        assert_eq!(names(&dataset), ["qm9-4", "qm9-6", "qm9-11"]);
        assert_eq!(dataset.molecules[0].smiles.as_deref(), Some("C#C"));
        for (molecule, expected) in
            dataset.molecules.iter().zip(golden["molecules"].as_array().unwrap())
        {
            assert_eq!(molecule.sites.len(), expected["sites"].as_array().unwrap().len());
            for (site, expected) in molecule.sites.iter().zip(expected["sites"].as_array().unwrap())
            {
                assert_eq!(expected["atom"], site.atom_index);
                assert_eq!(expected["multiplicity"], site.multiplicity);
                assert_close(unscaled(site), &expected["spectra"]);
            }
        }
    }
}

/// The two were interpolated from different 0.1 eV grids, which costs up to 0.5 % of a peak.
#[test]
fn a_molecules_spectrum_is_the_mean_of_its_sites() {
    let molecules = read_molecular_spectra(&data("hdf5/mol_spectra_0.5eV.hdf5")).unwrap();
    let sites = &import(&data("hdf5"), SPECTRA).unwrap().molecules[2].sites;
    let mean: Vec<f64> =
        unscaled(&sites[0]).iter().zip(unscaled(&sites[1])).map(|(a, b)| (a + b) / 2.0).collect();
    let peak = mean.iter().copied().fold(0.0, f64::max);
    assert_eq!((molecules[2].qm9_id, molecules[2].spectra.len()), (11, mean.len()));
    for (&found, expected) in molecules[2].spectra.iter().zip(mean) {
        assert!((f64::from(found) * PAPER_SCALE.intensity_unit - expected).abs() < 0.01 * peak);
    }
    assert_fails(import(&data("hdf5"), "mol_spectra_0.5eV.hdf5"), "whole molecules");
}

#[test]
fn geometries_may_be_a_folder_of_raw_files_and_molecules_may_be_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let raw = "4\ngdb 4\t0.\t35.6\t\nC\t0.5995\t0.\t1.\t-0.2\nC\t-0.5995\t0.\t1.\t-0.2\nH\t-1.6616\t2.*^-6\t1.\t0.2\n\
               H\t1.6616\t0.\t1.\t0.2\n549.7\t549.7\t795.2\t795.2\nC#C\tC#C\t\nInChI=1S/C2H2/c1-2/h1-2H\n";
    fs::write(folder.path().join("dsgdb9nsd_000004.xyz"), raw).unwrap();
    let import = |options| import_hdf5(&data("hdf5").join(SPECTRA), folder.path(), &options);
    assert_fails(import(Hdf5Options::default()), "no geometry for 2 of the molecules");
    let list = folder.path().join("uncharacterized.txt");
    fs::write(&list, "List of molecules\n=====\n# Index  SMILES\n     6  C=O\n    11  CC=O\n")
        .unwrap();
    let excluded = Hdf5Options { excluded: read_qm9_ids(&list).unwrap(), skip_missing: false };
    for options in [excluded, Hdf5Options { skip_missing: true, ..Hdf5Options::default() }] {
        assert_eq!(names(&import(options).unwrap()), ["qm9-4"]);
    }
}

#[test]
fn geometries_of_other_molecules_are_refused() {
    for (old, new, words) in [
        ("C 0.026083", "N 0.026083", "molecule 11: site 1 is no carbon"),
        ("C -0.599539", "N -0.599539", "molecule 4: its sites stand for 2 carbons"),
        ("qm9_id=6", "qm9_id=4", "given twice"),
        ("qm9_id=6", "formaldehyde", "record 2: no QM9 id"),
    ] {
        let folder = copy_of("hdf5");
        edit(&folder.path().join("molecules.xyz"), old, new);
        assert_fails(import(folder.path(), SPECTRA), words);
    }
}

#[test]
fn truncated_and_damaged_files_are_refused_without_a_panic() {
    let folder = copy_of("hdf5");
    let whole = fs::read(folder.path().join(SPECTRA)).unwrap();
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("changed.hdf5"), bytes).unwrap();
        import(folder.path(), "changed.hdf5")
    };
    for length in [0, 7, 100, 5000, whole.len() - 1] {
        assert_fails(read(&whole[..length]), "truncated");
    }
    let damaged = (0..whole.len()).step_by(211).filter(|&at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0xA5;
        read(&bytes).is_err()
    });
    assert!(damaged.count() > 50);
}
