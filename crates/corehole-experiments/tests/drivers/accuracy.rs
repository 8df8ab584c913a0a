use std::fmt::Write;
use std::fs;

use corehole::data::{Dataset, Split};
use corehole::spectra::{Correction, Edge, LineChange};
use corehole::{Model, Request};
use corehole_experiments::measured::Measurements;
use corehole_experiments::{Preset, breakdown, correction, learning_curve};

use crate::{numbers, repository, scratch_lab};

fn shard(name: &str) -> Dataset {
    Dataset::open(repository(&format!("data/core-hole/labelled/{name}.xyz"))).unwrap()
}

#[test]
fn a_known_correction_is_recovered_for_molecules_that_the_fit_did_not_see() {
    let lines = [(0.4, 0.7), (0.3, 1.0), (0.0, 0.8), (0.3, 1.0)];
    let lines = lines.map(|(shift_ev, gain)| LineChange { shift_ev, gain, blur_ev: 0.45 });
    let truth = Correction { lines, binding_shift_ev: 0.5, ..Correction::default() };
    let nature = Model::embedded().with_corrections([(Edge::C, truth)].into()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, contents: &[u8]| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    };
    let (mut xyz, mut index) = (Vec::new(), String::from("file,molecule,edge\n"));
    let mut energies = String::from("molecule,atom_index,binding_energy_ev\n");
    for (number, molecule) in shard("second-00000").molecules.iter().take(8).enumerate() {
        let (structure, name) = (&molecule.structure, &molecule.structure.name);
        structure.write_xyz(&mut xyz, &[]).unwrap();
        let carbon = &nature.predict(structure, &Request::default()).unwrap().edges[0];
        let points = carbon.grid.energies_ev().into_iter().zip(carbon.spectrum());
        let rows: String =
            points.map(|(energy_ev, value)| format!("{energy_ev},{value}\n")).collect();
        write(&format!("spectra/{number}.csv"), rows.as_bytes());
        writeln!(index, "{number}.csv,{name},C").unwrap();
        for site in carbon.sites().unwrap() {
            writeln!(energies, "{name},{},{}", site.atom_index, site.binding_energy_ev).unwrap();
        }
    }
    write("spectra/index.csv", index.as_bytes());
    write("xps/energies.csv", energies.as_bytes());
    ["spectra", "xps"].iter().for_each(|part| write(&format!("{part}/molecules.xyz"), &xyz));

    let measurements = Measurements::open(folder.path()).unwrap();
    let raw = &measurements.score(&Model::embedded().raw()).unwrap().0[&Edge::C];
    let fitted = &correction::cross_validate(Model::embedded(), &measurements).unwrap().0[&Edge::C];
    let misfit = |correlations: &[f64]| correlations.iter().map(|r| 1.0 - r).sum::<f64>();
    assert_eq!(fitted.correlations.len(), 8);
    assert!(misfit(&fitted.correlations) < 0.1 * misfit(&raw.correlations), "{raw:?} {fitted:?}");
    assert!(fitted.binding_errors_ev.iter().all(|error| error.abs() < 0.1), "{fitted:?}");
}

#[test]
fn more_labels_lower_the_learning_curve() {
    let ((_folder, lab), mut data) = (scratch_lab(), shard("first-00000"));
    for molecule in data.molecules.iter_mut().step_by(2) {
        molecule.info.insert("source".into(), "drugs".into());
    }
    let mut plan = learning_curve::Plan::new(Preset::Quick).unwrap();
    let small = serde_json::json!({"network": {"hidden": 16, "channels": 8, "layers": 2}});
    (plan.settings, plan.sizes) = (plan.settings.with(&small).unwrap(), vec![20, 160]);
    (plan.held, plan.picks) = (40, 10);
    let table = &learning_curve::run(&lab, &data, &plan).unwrap().files[1];
    let cells = |name| numbers(table, name);
    assert_eq!(cells("molecules"), [20.0, 160.0, 40.0, 50.0, 50.0]);
    assert!(cells("c")[1] < 0.8 * cells("c")[0]);
}

#[test]
fn the_breakdown_begins_with_the_scores_of_evaluate() {
    let (model, data) = (Model::embedded().network(), shard("first-00000"));
    let table = breakdown::run(model, &data).unwrap().to_string();
    let all: Vec<&str> =
        table.lines().find(|line| line.contains("All")).unwrap().split_whitespace().collect();
    let carbon = &model.evaluate(&data, Some(Split::Test)).unwrap().edges()[0];
    assert_eq!(all[1], data.part(Split::Test).count().to_string());
    assert_eq!(all[2], format!("{:.3}", carbon.median_tensor_error.unwrap()));
    assert!(table.contains("qm9"));
}
