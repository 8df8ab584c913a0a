use std::fs;

use corehole::Model;
use corehole::spectra::Edge;
use corehole_experiments::measured::score;

use crate::repository;

#[test]
fn a_mislabelled_spectrum_and_a_wrong_energy_show_in_the_scores() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let example = |name: &str| fs::read_to_string(repository("examples").join(name)).unwrap();
    let molecules = example("benzene.xyz") + &example("glycine-conformers.xyz");
    write("spectra/molecules.xyz", &molecules);
    write("spectra/ring.txt", &example("synthetic-angles.txt"));
    write("spectra/index.csv", "file,molecule,edge\nring.txt,benzene,C\nring.txt,glycine,C\n");
    write("xps/molecules.xyz", &molecules);
    write("xps/energies.csv", "molecule,atom_index,binding_energy_ev\nbenzene,0,285.4\n");

    let carbon = &score(&Model::embedded().raw(), folder.path()).unwrap().0[&Edge::C];
    assert!(carbon.ranks[0] == 1 && carbon.ranks[1] > 1, "{carbon:?}");
    assert!(carbon.correlations[0] > 0.9 && carbon.correlations[1] < 0.5, "{carbon:?}");
    assert!((carbon.binding_errors_ev[0] - 5.0).abs() < 0.3, "{carbon:?}");
}
