use std::io::{BufRead, BufReader};

use corehole_experiments::selection::{self, Transfer};
use corehole_experiments::{Preset, normalisation};

use crate::{column, numbers, repository, scratch_lab};

#[test]
fn the_selectors_beat_random_picks_on_what_they_aim_at() {
    let (folder, lab) = scratch_lab();
    let qm9 = std::fs::File::open(repository("data/qm9/properties.csv.gz")).unwrap();
    let lines = BufReader::new(flate2::read::GzDecoder::new(qm9)).lines().step_by(100);
    let path = folder.path().join("qm9.csv");
    std::fs::write(&path, lines.map(|line| line.unwrap() + "\n").collect::<String>()).unwrap();
    let mut plan = normalisation::Plan::new(Preset::Quick).unwrap();
    (plan.network.hidden, plan.recipe.epochs, plan.most_molecules) = (8, 1, 100);
    let transfer = Transfer { path: path.clone(), columns: vec!["gap".into()] };

    let model = corehole::embedded_property_model();
    let report = selection::run(&lab, &path, model, &plan, Some(&transfer)).unwrap();

    assert!(report.setup[0].starts_with("26 picks from 130 test molecules"));
    let csv = folder.path().join("selection.csv");
    let value = |selector: &str, of: &str| {
        let rows = column(&csv, "selector")
            .into_iter()
            .zip(column(&csv, "of"))
            .zip(numbers(&csv, "value"));
        rows.into_iter()
            .find(|((found, found_of), _)| found == selector && found_of == of)
            .unwrap()
            .1
    };
    assert_eq!(column(&csv, "selector").len(), 16 * (18 + 2));
    assert!(value("WG-GNN", "gap") < 0.8 && value("WG-GNN", "zpve") < 0.8);
    assert!(
        value("MS-MK", "maccs") > value("MS-EF", "maccs")
            && value("MS-EF", "ecfp") > value("Random", "ecfp")
    );
    assert_ne!(value("log-det N", "gap"), value("log-det no N", "gap"));
    assert_eq!(report.findings.last().unwrap().held, Some(true));
}
