//! SubMo-GNN's main experiments: how diverse are each selector's picks from QM9, with and without the
//! normalisation layer, and from another table?

mod contest;
mod published;

use std::path::{Path, PathBuf};

use corehole::data::Split;
use corehole::export::{Align, Columns};
use corehole::mol::chem::Molecule;
use corehole::nn::{
    Architecture, AttentiveConfig, PropertyModel, PropertyRow, PropertyTable, Settings,
};
use corehole::plot::{Axis, Chart, Figure, Series};
use corehole::{Error, Result, read_property_table};

use crate::normalisation::Plan;
use crate::statistics::mean;
use crate::{Lab, Report};
use contest::{Contest, N_RANDOM_SETS, Quantity};
use published::{FINGERPRINT_SELECTORS, QUANTITIES, mean_wdud};

const PROPERTIES: [&str; 12] =
    ["mu", "alpha", "homo", "lumo", "gap", "r2", "zpve", "u0", "u", "h", "g", "cv"];
/// The paper's numbers of picks: 1 % of its QM9 test set, and a round number elsewhere.
const QM9_PICKS: usize = 133;
const TRANSFER_PICKS: usize = 100;

/// A table of other molecules to pick from with the QM9 network.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// A table with a column of SMILES.
    pub path: PathBuf,
    /// The measured properties. If there are none, every column of numbers is one.
    pub columns: Vec<String>,
}

/// Picks from the test split of `qm9`, a table with QM9's 12 properties, and from the `transfer` table.
///
/// The selectors named GNN use `model`, which must not have been trained on that split. The
/// ablation trains the network of `plan` once with the normalisation layer and once without.
pub fn run(
    lab: &Lab,
    qm9: &Path,
    model: &PropertyModel,
    plan: &Plan,
    transfer: Option<&Transfer>,
) -> Result<Report> {
    let targets = PROPERTIES.map(String::from).to_vec();
    let table = read(lab, qm9, &targets)?;
    let other_table =
        transfer.map(|transfer| read(lab, &transfer.path, &transfer.columns)).transpose()?;

    let test = table.part(Some(Split::Test));
    let mut contest = run_contest(qm9, &test, qm9_quantities(&targets, &test), QM9_PICKS, model)?;
    let training = table.part(Some(Split::Train));
    let sample = training.iter().step_by(training.len().div_ceil(plan.most_molecules).max(1));
    let sample = PropertyTable { targets, rows: sample.map(|&row| row.clone()).collect() };
    for (normalise, names) in
        [(true, ["log-det N", "MS N", "MM N"]), (false, ["log-det no N", "MS no N", "MM no N"])]
    {
        let network =
            Architecture::AttentiveFp(AttentiveConfig { normalise, ..plan.network.clone() });
        let settings = Settings { network, recipe: plan.recipe.clone() };
        contest.enter_network(&lab.property_model(&sample, &settings)?, names)?;
    }
    let mut report = Report {
        title: "Selection (SubMo-GNN: diversity on QM9, the ablation, and transfer)".into(),
        setup: vec![
            format!("{} picks from {} test molecules", contest.k, test.len()),
            format!(
                "WDUD is rescaled by the mean of {N_RANDOM_SETS} random sets, and lower is more diverse"
            ),
            "P: the 12 predicted properties, standardised, in place of the descriptor".into(),
            format!(
                "N and no N: Attentive FP of width {} with and without normalisation, {} epochs on {} molecules",
                plan.network.hidden,
                plan.recipe.epochs,
                sample.rows.len()
            ),
        ],
        tables: vec![qm9_columns(&contest)],
        findings: published::findings(&contest),
        files: vec![
            lab.write_figure("selection.png", &figure(&contest))?,
            write_csv(lab, "selection.csv", &contest)?,
        ],
    };

    let mut other_contest = None;
    if let (Some(Transfer { path, .. }), Some(table)) = (transfer, &other_table) {
        let rows = table.part(None);
        let contest = other_contest.insert(run_contest(
            path,
            &rows,
            quantities(&table.targets, &rows),
            TRANSFER_PICKS,
            model,
        )?);
        report.setup.push(format!(
            "Transfer: {} picks from the {} molecules of {}",
            contest.k,
            rows.len(),
            path.display()
        ));
        report.tables.push(columns(contest, &table.targets, &[], |_| Vec::new()));
        report.files.push(write_csv(lab, "selection-transfer.csv", contest)?);
    }
    report.findings.push(published::transfer_finding(other_contest.as_ref()));
    Ok(report)
}

fn read(lab: &Lab, path: &Path, targets: &[String]) -> Result<PropertyTable> {
    let (table, refused) = read_property_table(path, targets)?;
    refused.iter().for_each(|error| lab.tell(&format!("{}: left out {error}", path.display())));
    Ok(table)
}

/// From a small pool a fifth is picked, so that the selectors still have a choice.
fn run_contest<'a>(
    path: &Path,
    rows: &[&'a PropertyRow],
    quantities: Vec<Quantity>,
    k: usize,
    model: &PropertyModel,
) -> Result<Contest<'a>> {
    if rows.len() < 10 {
        return Err(Error::Input {
            path: path.into(),
            cause: format!("{} molecules are too few to pick from", rows.len()),
        });
    }
    let molecules = rows.iter().map(|row| &row.molecule).collect();
    Contest::run(molecules, quantities, k.min(rows.len() / 5), model)
}

fn quantities(targets: &[String], rows: &[&PropertyRow]) -> Vec<Quantity> {
    let values = |index: usize| rows.iter().map(|row| row.values[index]).collect();
    targets.iter().enumerate().map(|(index, name)| (name.clone(), values(index))).collect()
}

/// The 12 properties, and those that mostly follow a molecule's size once more with the size taken out.
fn qm9_quantities(targets: &[String], rows: &[&PropertyRow]) -> Vec<Quantity> {
    let per_size = |(name, values): &Quantity| {
        let (unit, size): (_, fn(&Molecule) -> f64) = match &**name {
            "u0" | "u" | "h" | "g" => ("electron", n_electrons),
            "zpve" | "cv" => ("mode", n_modes),
            _ => return None,
        };
        let values = values.iter().zip(rows).map(|(value, row)| value / size(&row.molecule));
        Some((format!("{name}/{unit}"), values.collect()))
    };
    let plain = quantities(targets, rows);
    let scaled: Vec<Quantity> = plain.iter().filter_map(per_size).collect();
    [plain, scaled].concat()
}

fn n_electrons(molecule: &Molecule) -> f64 {
    molecule.atoms().iter().map(|atom| f64::from(atom.element.number() + atom.hydrogens)).sum()
}

/// 3N − 6 as in the paper, for linear molecules too.
fn n_modes(molecule: &Molecule) -> f64 {
    let n_atoms: f64 = molecule.atoms().iter().map(|atom| f64::from(1 + atom.hydrogens)).sum();
    (3.0 * n_atoms - 6.0).max(1.0)
}

fn qm9_columns(contest: &Contest<'_>) -> Columns {
    columns(contest, &QUANTITIES, &["mean", "paper's mean"], |selector| {
        let published = published::rescaled_wduds(selector).map(|values| mean(&values));
        vec![Some(mean_wdud(contest, selector)), published]
    })
}

/// A row for each selector: the rescaled WDUD of these quantities, the `more` values, and MPD.
fn columns(
    contest: &Contest<'_>,
    quantities: &[impl AsRef<str>],
    more_headings: &[&str],
    more: impl Fn(&str) -> Vec<Option<f64>>,
) -> Columns {
    let headings = quantities
        .iter()
        .map(AsRef::as_ref)
        .chain(more_headings.iter().copied())
        .chain(["MPD MK", "MPD EF"]);
    let mut columns = Columns::new(
        [("", Align::Left)].into_iter().chain(headings.map(|text| (text, Align::Right))),
    );
    for score in &contest.scores {
        let wduds = quantities
            .iter()
            .map(|quantity| Some(contest.rescaled_wdud(&score.selector, quantity.as_ref())));
        let numbers = wduds.chain(more(&score.selector)).chain(score.mpds.map(Some));
        let cells =
            numbers.map(|number| number.map_or_else(String::new, |number| format!("{number:.2}")));
        columns.push([score.selector.clone()].into_iter().chain(cells));
    }
    columns
}

fn write_csv(lab: &Lab, name: &str, contest: &Contest<'_>) -> Result<PathBuf> {
    let rows = contest.scores.iter().flat_map(|score| {
        let names = contest.quantities.iter().map(|(name, _)| ("rescaled_wdud", &**name));
        let names = names.chain([("mpd", "maccs"), ("mpd", "ecfp")]);
        names.zip(score.rescaled_wduds.iter().chain(&score.mpds)).map(|((criterion, of), value)| {
            [score.selector.clone(), criterion.into(), of.into(), value.to_string()]
        })
    });
    lab.write_csv(name, "selector,criterion,of,value", rows)
}

fn figure(contest: &Contest<'_>) -> Figure {
    let chart = |title: &str, selectors: &[&str]| {
        let bars = |&selector: &&str| {
            Series::bars(&QUANTITIES.map(|quantity| contest.rescaled_wdud(selector, quantity)))
                .label(selector)
        };
        let chart = Chart::new(Axis::categories(QUANTITIES), "WDUD (random picks = 1)");
        chart.title(title).with_all(selectors.iter().map(bars)).y_rule(1.0)
    };
    let selectors = [&["SubMo-GNN", "WG-GNN"][..], &FINGERPRINT_SELECTORS].concat();
    Figure::new(1)
        .title("How evenly the picks cover each property")
        .subtitle("lower is more diverse")
        .panel_size(860, 220)
        .with(chart("Selectors", &selectors))
        .with(chart(
            "With and without normalisation",
            &["log-det N", "log-det no N", "MS N", "MS no N", "MM N", "MM no N"],
        ))
}
