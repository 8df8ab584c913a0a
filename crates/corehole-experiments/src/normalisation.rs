//! Table 1 of the SubMo-GNN supplement: does a descriptor of unit length cost Attentive FP accuracy?

use std::path::Path;

use corehole::data::Split;
use corehole::export::{Align, Columns};
use corehole::nn::{Architecture, AttentiveConfig, Optimiser, PropertyTable, Recipe, Settings};
use corehole::plot::{Axis, Chart, Figure, Series};
use corehole::{Error, Result, read_property_table};

use crate::statistics::{deviation, mean, sample};
use crate::{Finding, Lab, Preset, Report};

/// QM9's columns, with the published mean and deviation of the test MAE without and with the layer.
const PUBLISHED: [(&str, [[f64; 2]; 2]); 12] = [
    ("mu", [[0.4352, 0.0072], [0.4265, 0.0060]]),
    ("alpha", [[0.5895, 0.0204], [0.5741, 0.0253]]),
    ("homo", [[0.003596, 0.000042], [0.003477, 0.000032]]),
    ("lumo", [[0.004095, 0.000083], [0.003993, 0.000094]]),
    ("gap", [[0.005108, 0.000085], [0.005013, 0.000079]]),
    ("r2", [[31.12, 1.19], [29.71, 0.82]]),
    ("zpve", [[0.001815, 0.000092], [0.001786, 0.000076]]),
    ("u0", [[1.186, 0.175], [1.334, 0.192]]),
    ("u", [[1.186, 0.175], [1.334, 0.192]]),
    ("h", [[1.186, 0.175], [1.334, 0.192]]),
    ("g", [[1.186, 0.175], [1.334, 0.192]]),
    ("cv", [[0.3044, 0.0264], [0.2844, 0.0152]]),
];

/// The size of the experiment.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The network, which is trained with and without its normalisation layer.
    pub network: AttentiveConfig,
    /// Its training. Each trial sets its own seed.
    pub recipe: Recipe,
    /// At most so many molecules, drawn at random, are taken from each split.
    pub most_molecules: usize,
    /// Runs of each variant.
    pub trials: u64,
}

impl Plan {
    /// The plan of a preset.
    pub fn new(preset: Preset) -> Result<Self> {
        let paper = Self {
            network: AttentiveConfig::PAPER,
            recipe: Settings::paper("attentive-fp")?.recipe,
            most_molecules: usize::MAX,
            trials: 5,
        };
        let recipe = Settings::standard("attentive-fp")?.recipe;
        Ok(match preset {
            Preset::Quick => Self {
                network: AttentiveConfig { hidden: 96, ..AttentiveConfig::PAPER },
                recipe: Recipe { epochs: 5, batch: 128, learning_rate: 5e-3, ..recipe },
                most_molecules: 10_000,
                ..paper
            },
            Preset::Full => Self {
                // At this width SOAP's rotations would take most of so short a run.
                recipe: Recipe {
                    optimiser: Optimiser::Adam,
                    epochs: 1,
                    batch: 64,
                    learning_rate: 4e-3,
                    ..recipe
                },
                most_molecules: 32_000,
                ..paper
            },
            Preset::Paper => paper,
        })
    }
}

/// One property's mean and deviation of the test MAE, each without and with the layer.
struct Row {
    property: &'static str,
    here: [[f64; 2]; 2],
    paper: [[f64; 2]; 2],
}

/// Trains both variants on `qm9`, a table with QM9's 12 properties, and compares their test errors.
pub fn run(lab: &Lab, qm9: &Path, plan: &Plan) -> Result<Report> {
    let table = subset(qm9, plan.most_molecules)?;
    let mut errors = [Vec::new(), Vec::new()];
    for seed in 0..plan.trials {
        for normalise in [false, true] {
            let config = AttentiveConfig { normalise, ..plan.network.clone() };
            let recipe = Recipe { seed, ..plan.recipe.clone() };
            let settings = Settings { network: Architecture::AttentiveFp(config), recipe };
            let model = lab.property_model(&table, &settings)?;
            let test_errors = model.mean_absolute_errors(&table, Some(Split::Test))?;
            errors[usize::from(normalise)].push(test_errors);
        }
    }
    let row = |(index, (property, paper))| {
        let here = errors.each_ref().map(|trials: &Vec<Vec<f64>>| {
            let values: Vec<f64> = trials.iter().map(|errors| errors[index]).collect();
            [mean(&values), deviation(&values)]
        });
        Row { property, here, paper }
    };
    let rows: Vec<Row> = PUBLISHED.into_iter().enumerate().map(row).collect();

    let cells = rows.iter().map(|row| {
        let numbers = [row.here, row.paper].into_iter().flatten().flatten();
        [row.property.to_owned()].into_iter().chain(numbers.map(|number| number.to_string()))
    });
    let header = "property,mae_without,deviation_without,mae_with,deviation_with,\
        paper_mae_without,paper_deviation_without,paper_mae_with,paper_deviation_with";
    let [train, test] = [Split::Train, Split::Test].map(|split| table.part(Some(split)).len());
    let (network, recipe) = (&plan.network, &plan.recipe);
    Ok(Report {
        title: "Normalisation (SubMo-GNN, Table 1 of the supplement)".into(),
        setup: vec![
            format!("{train} training and {test} test molecules; {} trials", plan.trials),
            format!("Attentive FP of width {}, dropout {}", network.hidden, network.dropout),
            format!(
                "Epochs: {}; {:?} in batches of {}, at a rate of {} ({:?})",
                recipe.epochs,
                recipe.optimiser,
                recipe.batch,
                recipe.learning_rate,
                recipe.schedule
            ),
        ],
        tables: vec![columns(&rows)],
        findings: findings(&rows),
        files: vec![
            lab.write_figure("normalisation.png", &figure(&rows))?,
            lab.write_csv("normalisation.csv", header, cells)?,
        ],
    })
}

/// The final weights are used, so the validation split is left out.
fn subset(path: &Path, most_molecules: usize) -> Result<PropertyTable> {
    let targets = PUBLISHED.map(|(property, _)| property.to_owned());
    let (mut table, refused) = read_property_table(path, &targets)?;
    if let Some(first) = refused.first() {
        return Err(Error::Input { path: path.into(), cause: first.to_string() });
    }
    sample(&mut table.rows, most_molecules, |row| row.split);
    table.rows.retain(|row| row.split != Split::Valid);
    Ok(table)
}

fn columns(rows: &[Row]) -> Columns {
    let headings = ["Without", "With", "Paper, without", "Paper, with"];
    let headings = headings.map(|heading| (heading, Align::Right));
    let mut columns = Columns::new([("Test MAE", Align::Left)].into_iter().chain(headings));
    for row in rows {
        let decimals = (3.0 - row.paper[0][0].log10().floor()) as usize;
        let cells = [row.here, row.paper].into_iter().flatten();
        let cells = cells.map(|[mean, spread]| format!("{mean:.decimals$} ± {spread:.decimals$}"));
        columns.push([row.property.to_owned()].into_iter().chain(cells));
    }
    columns
}

fn findings(rows: &[Row]) -> Vec<Finding> {
    let names = |test: &dyn Fn([[f64; 2]; 2]) -> bool| -> Vec<&str> {
        rows.iter().filter(|row| test(row.here)).map(|row| row.property).collect()
    };
    let list = |names: &[&str]| match names {
        [] => "none".to_owned(),
        _ => format!("{} of {} ({})", names.len(), rows.len(), names.join(", ")),
    };
    let worse = names(&|[without, with]| with[0] - without[0] > with[1].max(without[1]));
    let better = names(&|[without, with]| with[0] < without[0]);
    vec![
        Finding::new(
            "The layer costs no accuracy: no MAE rises by more than the deviation between trials.",
            format!("MAEs that rise by more than that: {}.", list(&worse)),
            worse.is_empty(),
        ),
        Finding::new(
            "The mean MAE is lower with the layer for most properties: all but the four energies.",
            format!("MAEs that are lower with it: {}.", list(&better)),
            2 * better.len() > rows.len(),
        ),
    ]
}

fn figure(rows: &[Row]) -> Figure {
    let series = |label: &str, results: fn(&Row) -> [[f64; 2]; 2]| {
        let change = |[without, with]: [[f64; 2]; 2]| {
            let percent = 100.0 / without[0];
            (percent * (with[0] - without[0]), percent * with[1].hypot(without[1]))
        };
        let (changes, spreads): (Vec<_>, Vec<_>) = rows.iter().map(results).map(change).unzip();
        Series::bars(&changes).errors(&spreads).label(label)
    };
    let properties = Axis::categories(rows.iter().map(|row| row.property));
    let chart = Chart::new(properties, "Change in test MAE (%)")
        .with(series("Here", |row| row.here))
        .with(series("Paper", |row| row.paper));
    Figure::new(1).title("The effect of the normalisation layer").with(chart)
}
