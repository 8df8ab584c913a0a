//! Figure S2: ISD-PaiNN without its symmetric message, its directional embedding, or both.

use corehole::Result;
use corehole::export::{Align, Columns};
use corehole::nn::{SpectrumModel, Variant};
use corehole::plot::{Colour, Figure, Series};

use super::Study;
use super::spectra::{ranks_percent, sorted_chart};
use crate::statistics::{at_percentile, deviation, mean};
use crate::{Finding, Report};

const VARIANTS: [Variant; 4] = [Variant::Isd, Variant::WoSm, Variant::WoDe, Variant::WoDeSm];
/// Of the variants and then the tensor network, which keep their colours from the other figures.
const COLOURS: [usize; 5] = [0, 2, 3, 4, 1];
const SEEDS: u64 = 3;
/// A mean error this many times another is far worse.
const FAR_WORSE: f64 = 1.5;
/// Two curves overlap if their means differ by less than this share.
const OVERLAP: f64 = 0.1;

/// The sorted test errors of one network, for each seed.
struct Runs {
    name: &'static str,
    trials: Vec<(u64, Vec<f64>)>,
}

/// Figure S2: the four variants, each trained from three seeds with the same budget.
pub fn ablation(study: &Study) -> Result<Report> {
    let trained = study.on_random_split()?;
    let errors = |model: &SpectrumModel| -> Result<Vec<f64>> {
        Ok(study.site_errors(model, &trained.data)?.iter().map(|error| error.mse).collect())
    };
    let mut networks = Vec::new();
    for variant in VARIANTS {
        let trials = (0..SEEDS).map(|trial| {
            let settings = study.plan.isd_settings(variant, trial);
            let model = study.lab.spectrum_model(&trained.data, &settings)?;
            Ok((settings.recipe.seed, errors(&model)?))
        });
        networks.push(Runs { name: variant.name(), trials: trials.collect::<Result<_>>()? });
    }
    let tensor = (study.plan.tensor_recipe.seed, errors(&trained.models[1])?);
    networks.push(Runs { name: "tensor", trials: vec![tensor] });

    let rows = networks.iter().flat_map(|runs| {
        runs.trials.iter().map(|(seed, errors)| {
            let percentiles = [0, 25, 50, 75, 100].map(|percent| *at_percentile(errors, percent));
            let numbers = [mean(errors)].into_iter().chain(percentiles).map(|mse| mse.to_string());
            [runs.name.to_owned(), seed.to_string()].into_iter().chain(numbers)
        })
    });
    let header = "network,seed,mean_mse,least_mse,p25_mse,median_mse,p75_mse,worst_mse";
    let title = "Ablation (ISD-PaiNN, Figure S2)";
    Ok(Report {
        title: title.into(),
        setup: study.describe(&trained),
        tables: vec![table(&networks)],
        findings: findings(&networks),
        files: vec![
            study.lab.write_figure("ablation.png", &figure(&networks).title(title))?,
            study.lab.write_csv("ablation.csv", header, rows)?,
        ],
    })
}

impl Runs {
    fn means(&self) -> Vec<f64> {
        self.trials.iter().map(|(_, errors)| mean(errors)).collect()
    }
}

fn table(networks: &[Runs]) -> Columns {
    let headings = ["Test MSE", "Mean", "Deviation", "By seed"];
    let mut table = Columns::new(headings.map(|heading| (heading, Align::Left)));
    for runs in networks {
        let means = runs.means();
        let spread =
            if means.len() > 1 { format!("{:.4}", deviation(&means)) } else { String::new() };
        let each: Vec<_> = means.iter().map(|mse| format!("{mse:.4}")).collect();
        table.push([runs.name.into(), format!("{:.4}", mean(&means)), spread, each.join(" ")]);
    }
    table
}

fn findings(networks: &[Runs]) -> Vec<Finding> {
    let [isd, wo_sm, wo_de, wo_de_sm] = [0, 1, 2, 3].map(|variant| networks[variant].means());
    let is_ordered =
        |&seed: &usize| isd[seed] < wo_sm[seed] && wo_sm[seed] < wo_de[seed].min(wo_de_sm[seed]);
    let ordered = (0..isd.len()).filter(is_ordered).count();
    let [isd, wo_sm, wo_de, wo_de_sm] = [isd, wo_sm, wo_de, wo_de_sm].map(|means| mean(&means));
    let (better, worse) = (wo_de.min(wo_de_sm), wo_de.max(wo_de_sm));
    vec![
        Finding::new(
            "isd is best and wo-sm is next.",
            format!(
                "That is the order for {ordered} of {SEEDS} seeds; wo-sm's error is {:.2} times isd's.",
                wo_sm / isd
            ),
            ordered as u64 == SEEDS,
        ),
        Finding::new(
            "The two without the directional embedding are far worse.",
            format!(
                "The better of them has {:.2} times isd's error; far worse is {FAR_WORSE} or more.",
                better / isd
            ),
            better >= FAR_WORSE * isd,
        ),
        Finding::new(
            "Those two overlap.",
            format!(
                "Their errors differ by {:.1} %; an overlap is under {:.0} %.",
                100.0 * (worse / better - 1.0),
                100.0 * OVERLAP
            ),
            worse < (1.0 + OVERLAP) * better,
        ),
    ]
}

fn figure(networks: &[Runs]) -> Figure {
    let mut chart = sorted_chart("Each site and axis, with a line for each seed");
    for (runs, colour) in networks.iter().zip(COLOURS) {
        for (trial, (_, errors)) in runs.trials.iter().enumerate() {
            let line = Series::line(&ranks_percent(errors.len()), errors).width(1.0);
            let label = if trial == 0 { runs.name } else { "" };
            chart = chart.with(line.colour(Colour::category(colour)).label(label));
        }
    }
    Figure::new(1).with(chart)
}
