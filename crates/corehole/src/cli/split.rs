//! `corehole split`.

use std::path::PathBuf;

use anyhow::Context;

use super::input::source_name;
use super::output::protect;
use super::report::Report;
use super::rows::{Answer, Destination, Rows, open};
use crate::data::Split;
use crate::{Assignment, Fractions, SplitBy, split};

/// Split molecules into training, validation and test parts
#[derive(clap::Args)]
pub(super) struct Args {
    /// SMILES in a list or table (CSV, TSV, XLSX), or structures; gzipped or not; - for standard input
    file: PathBuf,
    /// What stays together
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    by: SplitBy,
    /// The shares of the training, validation and test parts
    #[arg(long, value_name = "TRAIN,VALID,TEST", default_value = "0.8,0.1,0.1", value_parser = fractions)]
    fractions: Fractions,
    /// The seed of a random split
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    destination: Destination,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        protect([&self.file], &self.destination.output)?;
        let writer = self.destination.open()?;
        let (source, mut rows) = (source_name(&self.file), Rows::default());
        let records = rows.keep(open(&self.file)?);
        let refuse = |error| report.refuse(&source, error);
        let assignments =
            split(records, self.by, self.fractions, self.seed, refuse).context(source.clone())?;
        self.summarise(&assignments, report);
        let answers = assignments.iter().map(|assignment| Answer {
            record_index: assignment.record_index,
            smiles: assignment.smiles.as_deref(),
            values: [assignment.scaffold.as_str().into(), assignment.split.to_string().into()],
        });
        writer.write(&rows, ["scaffold", "split"], answers)
    }

    fn summarise(&self, assignments: &[Assignment], report: &Report) {
        let sizes =
            Split::ALL.map(|part| assignments.iter().filter(|row| row.split == part).count());
        report.note(format!("{} train, {} valid, {} test", sizes[0], sizes[1], sizes[2]));
        for (part, size) in Split::ALL.into_iter().zip(sizes) {
            if size == 0 && self.fractions.of(part) > 0.0 {
                report.note(format!(
                    "the {part} part is empty: there are too few groups of molecules to fill it"
                ));
            }
        }
        let mut acyclic = assignments.iter().filter(|row| row.scaffold.is_empty());
        if let (SplitBy::Scaffold, Some(first)) = (self.by, acyclic.next()) {
            let (count, part) = (1 + acyclic.count(), first.split);
            report.note(format!(
                "molecules without rings share the empty scaffold: all {count} are in {part}"
            ));
        }
    }
}

fn fractions(text: &str) -> anyhow::Result<Fractions> {
    let shares: Option<Vec<f64>> = text.split(',').map(|share| share.trim().parse().ok()).collect();
    let shares = shares.and_then(|shares| shares.try_into().ok());
    Ok(Fractions::new(shares.context("give three numbers, as in 0.8,0.1,0.1")?)?)
}
