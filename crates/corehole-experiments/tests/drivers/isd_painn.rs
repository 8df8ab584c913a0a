use std::path::Path;

use corehole::data::{Dataset, Label, PAPER_SCALE, Split};
use corehole::spectra::Edge;
use corehole_experiments::isd_painn::{self, Plan, Study};
use corehole_experiments::{Lab, Preset, Report};

use crate::{column, numbers, repository, scratch_lab};

fn few_molecules() -> Dataset {
    let mut data = Dataset::open(repository("data/core-hole/labelled/first-00000.xyz")).unwrap();
    data.molecules = data.molecules.into_iter().step_by(10).collect();
    data
}

fn probes() -> Dataset {
    Dataset::open(repository("data/core-hole/probes")).unwrap()
}

fn tiny_plan() -> Plan {
    let mut plan = Plan::new(Preset::Quick).unwrap();
    (plan.isd.hidden, plan.isd.layers, plan.isd_recipe.epochs) = (8, 2, 1);
    (plan.tensor.hidden, plan.tensor.channels, plan.tensor.lines) = (8, 4, 4);
    plan.tensor_recipe.epochs = 1;
    plan
}

/// Like the paper's data: x, y and z spectra of carbon on another grid, with no times.
fn imported(mut data: Dataset) -> Dataset {
    for molecule in &mut data.molecules {
        let carbons = molecule.sites.iter().filter(|site| molecule.edge(site) == Edge::C);
        molecule.sites = carbons.cloned().collect();
        molecule.info.clear();
        for site in &mut molecule.sites {
            let Label::Transitions(transitions) = &site.label else { unreachable!() };
            let tensor = transitions.standard_spectrum(Edge::C);
            site.label = Label::Axes(tensor.values()[..768].iter().map(|v| 200.0 * v).collect());
        }
    }
    Dataset { axes: Some(PAPER_SCALE), ..data }
}

fn verdicts(report: &Report) -> Vec<Option<bool>> {
    report.findings.iter().map(|finding| finding.held).collect()
}

fn models(folder: &Path) -> usize {
    folder.join("models").read_dir().unwrap().count()
}

#[test]
fn every_experiment_runs_on_shared_models() {
    let (folder, lab) = scratch_lab();
    let path = |name: &str| folder.path().join(name);
    let study = Study::new(lab, few_molecules(), tiny_plan()).unwrap();

    let reports: Vec<Report> =
        isd_painn::reproduce(&study, &probes()).map(Result::unwrap).collect();

    // Four variants from three seeds, ISD-PaiNN on the scaffold split, and two tensor networks.
    assert_eq!(models(folder.path()), 15);
    for report in &reports {
        assert!(report.files.iter().filter(|file| file.is_file()).count() >= 2, "{report}");
        assert!(!report.to_string().contains("NaN"), "{report}");
    }
    let [noise, _, _, amino_acids, rotation, ..] = &reports[..] else { panic!() };

    // The expectation of the MSE is mean(S) / λ.
    assert_eq!(noise.findings[0].held, Some(true));
    let [lambdas, mses] = ["lambda", "mse"].map(|name| numbers(&path("noise.csv"), name));
    let products = lambdas.iter().zip(mses).map(|(lambda, mse)| lambda * mse);
    assert!((products.sum::<f64>() / lambdas.len() as f64 - 1.0).abs() < 0.15);

    // Symmetry holds for any weights, and the cos² law for those of the tensor network alone.
    assert_eq!(verdicts(rotation)[..2], [Some(true); 2]);
    let gaps = |name| numbers(&path("rotation-benzene-symmetry.csv"), name);
    for gaps in [gaps("x_drift"), gaps("mirror_gap")] {
        assert!(gaps[0] < 1e-5 && gaps[1] < 1e-5 && gaps[2] > 1e-4, "{gaps:?}");
    }
    let law = gaps("cos2_law_gap");
    assert!(law[0] > 1e-4 && law[1] < 1e-5 && law[2] < 0.05, "{law:?}");

    // One epoch on 40 molecules learns no spectrum, and the verdict must say so.
    assert_eq!(amino_acids.findings[1].held, Some(false));
    assert_eq!(numbers(&path("amino-acids.csv"), "dft").len(), 4 * 3 * 256);
    assert_eq!(column(&path("ablation.csv"), "seed").concat(), "0120120120120");
}

#[test]
fn imported_data_are_compared_only_with_probes_of_their_kind() {
    let (folder, lab) = scratch_lab();
    let study = Study::new(lab, imported(few_molecules()), tiny_plan()).unwrap();

    let reports: Vec<Report> =
        isd_painn::reproduce(&study, &probes()).map(Result::unwrap).collect();

    let [_, _, _, amino_acids, rotation, timing, ..] = &reports[..] else { panic!() };
    assert_eq!(verdicts(amino_acids), [None]);
    assert_eq!(verdicts(rotation), [Some(true), Some(true), None]);
    assert_eq!(timing.findings[1].held, None);
    assert_eq!(numbers(&folder.path().join("amino-acids.csv"), "energy_ev")[0], 288.0);
    let own_kind = isd_painn::rotation_benzene(&study, &imported(probes())).unwrap();
    assert!(own_kind.findings[2].held.is_some());
}

#[test]
fn a_model_serves_again_only_for_the_same_data_and_settings() {
    let (folder, lab) = scratch_lab();
    let run = |lab: &Lab, data: Dataset, plan: Plan| {
        isd_painn::timing(&Study::new(lab.clone(), data, plan).unwrap()).unwrap();
        models(folder.path())
    };
    assert_eq!(run(&lab, few_molecules(), tiny_plan()), 2);
    let untrained = Lab::new(folder.path(), |message| panic!("{message}"));
    assert_eq!(run(&untrained, few_molecules(), tiny_plan()), 2);

    let mut longer = tiny_plan();
    longer.isd_recipe.epochs = 2;
    assert_eq!(run(&lab, few_molecules(), longer), 3);
    let mut moved = few_molecules();
    let trained_on = moved.molecules.iter_mut().find(|m| m.split == Some(Split::Train)).unwrap();
    trained_on.structure.positions_angstrom[0][0] += 0.01;
    assert_eq!(run(&lab, moved, tiny_plan()), 5);
}

#[test]
fn probes_are_never_trained_on() {
    let (_folder, lab) = scratch_lab();
    let training_molecules = |data: Dataset| {
        let report = isd_painn::timing(&Study::new(lab.clone(), data, tiny_plan()).unwrap());
        report.unwrap().setup[0].split(' ').next().unwrap().to_owned()
    };
    let mut extra = probes();
    extra.assign(std::iter::repeat(Split::Train));
    let mut data = few_molecules();
    data.molecules.extend(extra.molecules);
    assert_eq!(training_molecules(data), training_molecules(few_molecules()));
}

#[test]
fn a_gap_in_the_rotation_series_is_named() {
    let (_folder, lab) = scratch_lab();
    let study = Study::new(lab, few_molecules(), tiny_plan()).unwrap();
    let mut probes = probes();
    probes.molecules.retain(|molecule| molecule.structure.name != "benzene-36");
    let error = isd_painn::rotation_benzene(&study, &probes).unwrap_err();
    assert!(error.to_string().ends_with("by 36°"), "{error}");
}
