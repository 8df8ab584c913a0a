use std::io::{BufRead, BufReader};

use corehole_experiments::{Preset, normalisation};

use crate::{numbers, repository, scratch_lab};

#[test]
fn both_variants_are_trained_once_for_each_trial() {
    let (folder, lab) = scratch_lab();
    let qm9 = std::fs::File::open(repository("data/qm9/properties.csv.gz")).unwrap();
    let lines = BufReader::new(flate2::read::GzDecoder::new(qm9)).lines().take(201);
    let table = folder.path().join("qm9.csv");
    std::fs::write(&table, lines.map(|line| line.unwrap() + "\n").collect::<String>()).unwrap();
    let mut plan = normalisation::Plan::new(Preset::Quick).unwrap();
    (plan.network.hidden, plan.recipe.epochs, plan.most_molecules, plan.trials) = (8, 2, 100, 2);

    let report = normalisation::run(&lab, &table, &plan).unwrap();

    assert!(report.setup[0].starts_with("100 training and 20 test molecules"));
    assert_eq!(folder.path().join("models").read_dir().unwrap().count(), 4);
    let column = |name| numbers(&folder.path().join("normalisation.csv"), name);
    assert!(column("deviation_with").iter().all(|&deviation| deviation > 0.0));
    let (without, with) = (column("mae_without"), column("mae_with"));
    assert_ne!(without, with);
    let lower = with.iter().zip(&without).filter(|(with, without)| with < without).count();
    assert_eq!(report.findings[1].held, Some(lower > 6));
}
