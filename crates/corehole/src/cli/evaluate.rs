//! `corehole evaluate`.

use std::path::{Path, PathBuf};

use corehole_data::{Dataset, Split};
use corehole_nn::{PropertyModel, SpectrumModel};
use serde_json::{Value, json};

use super::options::DeviceName;
use super::output::{Output, choose_format, protect};
use super::report::{Report, usage};
use crate::export::Align::{Left, Right};
use crate::export::{self, Columns};
use crate::{Trained, read_property_table};

/// Score a model against labelled data
#[derive(clap::Args)]
pub(super) struct Args {
    /// Labelled shards or, for Attentive FP, a table of SMILES and numbers
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// A model file, `default` for the embedded tensor network or `default-properties` for Attentive FP
    #[arg(long, value_name = "FILE", default_value = "default")]
    model: PathBuf,
    /// train, valid, test or all
    #[arg(long, default_value = "test")]
    split: String,
    /// [default: from the extension of -o, else table]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(from_global)]
    device: DeviceName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

/// The scores as a table, and as one object for each of its rows.
type Scores = (Columns, Vec<Value>);

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let from_path = |path: &Path| match export::Format::from_path(path)? {
            export::Format::Table => Some(Format::Table),
            export::Format::Json => Some(Format::Json),
            _ => None,
        };
        let format = choose_format(self.format, self.output.as_deref(), from_path, Format::Table)?;
        protect([&self.data, &self.model], &self.output)?;
        let split = (self.split != "all").then(|| self.split.parse().map_err(usage)).transpose()?;
        let (table, objects) = match Trained::open(&self.model)?.on(self.device.open()?) {
            Trained::Spectra(model) => self.score_spectra(&model, split)?,
            Trained::Properties(model) => self.score_properties(&model, split, report)?,
        };
        let text = match format {
            Format::Table => table.to_string(),
            Format::Json => objects.iter().map(|object| format!("{object}\n")).collect(),
        };
        Output::write_whole(self.output.as_deref(), text.as_bytes())
    }

    fn score_spectra(&self, model: &SpectrumModel, split: Option<Split>) -> anyhow::Result<Scores> {
        let edges = model.evaluate(&Dataset::open(&self.data)?, split)?.edges();
        let numbers = [
            "Sites",
            "Median tensor error",
            "MSE",
            "1s MAE (eV)",
            "Median expected error",
            "Rank correlation",
        ];
        let mut table = Columns::new(
            [("Edge", Left)].into_iter().chain(numbers.map(|heading| (heading, Right))),
        );
        let cell = |value: Option<f64>| value.map_or(String::new(), |value| format!("{value:.3}"));
        for score in &edges {
            table.push([
                score.edge.to_string(),
                score.sites.to_string(),
                cell(score.median_tensor_error),
                format!("{:.3e}", score.mse),
                cell(score.binding_mae_ev),
                cell(score.median_expected_error),
                cell(score.error_rank_correlation),
            ]);
        }
        Ok((table, edges.iter().map(|score| json!(score)).collect()))
    }

    fn score_properties(
        &self,
        model: &PropertyModel,
        split: Option<Split>,
        report: &Report,
    ) -> anyhow::Result<Scores> {
        let names: Vec<String> = model.targets().iter().map(|target| target.name.clone()).collect();
        let (data, refused) = read_property_table(&self.data, &names)?;
        refused.into_iter().for_each(|error| report.refuse(self.data.display(), error));
        let (errors, molecules) =
            (model.mean_absolute_errors(&data, split)?, data.part(split).len());
        let mut table = Columns::new([("Property", Left), ("Molecules", Right), ("MAE", Right)]);
        let mut objects = Vec::new();
        for (name, mae) in names.into_iter().zip(errors) {
            objects.push(json!({"property": name, "molecules": molecules, "mae": mae}));
            table.push([name, molecules.to_string(), format!("{mae:.3e}")]);
        }
        Ok((table, objects))
    }
}
