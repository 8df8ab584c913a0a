//! `corehole match`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use corehole_mol::Record;
use corehole_plot::{Figure, Series};
use corehole_spectra::{Edge, Fit, FitSettings, MAX_COMPONENTS, fit_overlay};
use serde::Serialize;

use super::answer::{Destination, Format, ROW_FORMATS, only, write_json, write_summary};
use super::measured::{Fitting, Reading, describe, fit_chart, short_name, technique_name};
use crate::analysis::{Candidate, Component, Ranking, Sample, Search};
use crate::cli::input::{Molecules, source_name};
use crate::cli::options::ModelArgs;
use crate::cli::report::Report;
use crate::export::Align::{Left, Right};
use crate::export::{Columns, csv_row, spreadsheet_text};
use crate::{Request, stream_on};

const LISTED: usize = 20;
const DRAWN: usize = 4;
/// Smaller fractions of a mixture are left out of its table and its plot.
const LEAST_SHOWN: f64 = 0.005;

/// Rank a library of molecules by their likeness to a measured spectrum, or fit a mixture of them
#[derive(clap::Args)]
#[command(mut_arg("format", only(ROW_FORMATS)))]
pub(in crate::cli) struct Args {
    /// NEXAFS, EELS or XPS as columns, CSV, XLSX, XDI or EMSA/MSA
    measured: PathBuf,
    #[command(flatten)]
    library: Molecules,
    /// Fit the spectrum as a sum of the molecules, and give their fractions
    #[arg(long)]
    mixture: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Ranked<'a, T> {
    rank: usize,
    #[serde(flatten)]
    molecule: &'a T,
    edge: Edge,
    /// The whole mixture's fit, on its first component only.
    #[serde(flatten)]
    fit: Option<&'a Fit>,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format = self
            .destination
            .format(ROW_FORMATS, self.library.files.iter().chain([&self.measured]))?;
        let sample = self.reading.sample(&self.measured, self.fitting.edge, report)?;
        let settings = self.fitting.settings(&sample)?;
        let search = Search::new(&sample, settings).with_context(|| source_name(&self.measured))?;
        let candidates = self.score_library(&search, report)?;
        if candidates.is_empty() && report.refused() > 0 {
            return Ok(());
        }
        ensure!(
            candidates.iter().any(|candidate| candidate.spectrum.is_some()),
            "the spectrum shows the {0} edge, but no molecule of the library has {0} absorption like it",
            sample.edge
        );
        if !self.mixture {
            return self.deliver_ranking(&sample, &settings, &candidates, format);
        }
        let (components, fit) =
            search.unmix(&candidates).with_context(|| source_name(&self.measured))?;
        self.deliver_mixture(&sample, &components, &fit, &describe(&fit, &settings, report), format)
    }

    fn score_library(&self, search: &Search, report: &Report) -> anyhow::Result<Vec<Candidate>> {
        let model = self.model.open()?;
        let work = |records: &[Record]| {
            let predictions =
                model.predict_records(records, &Request::default()).into_iter().zip(records);
            predictions
                .map(|(prediction, record)| {
                    search.score(&prediction?).map_err(|cause| record.error(cause))
                })
                .collect()
        };
        let mut ranking = Ranking::new(if self.mixture { MAX_COMPONENTS } else { DRAWN });
        let mut count = 0;
        stream_on(model.device(), self.library.records(report)?, work, |outcome| {
            match outcome {
                Ok(candidate) => ranking.push(candidate),
                Err(error) => self.library.refuse(error, report),
            }
            count += 1;
            ensure!(
                !self.mixture || count <= MAX_COMPONENTS,
                "a mixture is fitted from {MAX_COMPONENTS} molecules at most"
            );
            Ok(())
        })?;
        Ok(ranking.finish())
    }

    fn deliver_ranking(
        &self,
        sample: &Sample,
        settings: &FitSettings,
        candidates: &[Candidate],
        format: Format,
    ) -> anyhow::Result<()> {
        let write = |out: &mut dyn Write| match format {
            Format::Json => write_ranked(out, candidates, sample.edge, None),
            Format::Csv => {
                out.write_all(b"rank,record_index,name,formula,score,correlation,shift_ev\n")?;
                for (Candidate { record_index, name, formula, similarity, .. }, rank) in
                    candidates.iter().zip(1..)
                {
                    let numbers = [similarity.score, similarity.correlation, similarity.shift_ev];
                    write_row(out, [rank, *record_index], [name, formula], &numbers)?;
                }
                Ok(())
            }
            _ => {
                let heading = format!(
                    "{} ({}, {})",
                    short_name(&self.measured),
                    technique_name(sample),
                    settings.window
                );
                write_summary(out, &heading, &[])?;
                let numbers = [("Score", Right), ("Correlation", Right), ("Shift (eV)", Right)];
                let mut table = Columns::new(
                    [("Rank", Right), ("Record", Right), ("Name", Left), ("Formula", Left)]
                        .into_iter()
                        .chain(numbers),
                );
                for (candidate, rank) in candidates.iter().take(LISTED).zip(1..) {
                    let similarity = candidate.similarity;
                    table.push([
                        format!("{rank}"),
                        format!("{}", candidate.record_index + 1),
                        candidate.name.clone(),
                        candidate.formula.clone(),
                        format!("{:.3}", similarity.score),
                        format!("{:.3}", similarity.correlation),
                        format!("{:+.2}", similarity.shift_ev),
                    ]);
                }
                write!(out, "{table}")?;
                if candidates.len() > LISTED {
                    writeln!(
                        out,
                        "  … and {} more, which the other formats hold",
                        candidates.len() - LISTED
                    )?;
                }
                Ok(())
            }
        };
        self.destination.deliver(write, || {
            let charts = candidates.iter().take(DRAWN).zip(1..).filter_map(|(candidate, rank)| {
                let Candidate { name, formula, similarity, spectrum, .. } = candidate;
                let fixed =
                    FitSettings { shift_ev: similarity.shift_ev, max_shift_ev: 0.0, ..*settings };
                let overlay = fit_overlay(&sample.curve, &spectrum.as_ref()?.0, &fixed).ok()?;
                let title = format!(
                    "{rank}. {}, score {:.3}",
                    if name.is_empty() { formula } else { name },
                    similarity.score
                );
                Some(fit_chart(sample.technique, &overlay.fit, "Predicted").title(title))
            });
            Ok(Figure::new(2)
                .title(short_name(&self.measured))
                .subtitle(technique_name(sample))
                .with_all(charts))
        })
    }

    fn deliver_mixture(
        &self,
        sample: &Sample,
        components: &[Component],
        fit: &Fit,
        values: &[(&str, String)],
        format: Format,
    ) -> anyhow::Result<()> {
        let present =
            || components.iter().filter(|component| component.atom_fraction >= LEAST_SHOWN);
        let write = |out: &mut dyn Write| match format {
            Format::Json => write_ranked(out, components, sample.edge, Some(fit)),
            Format::Csv => {
                out.write_all(b"rank,record_index,name,formula,atom_fraction,mole_fraction,shift_ev,r_factor\n")?;
                for (component, rank) in components.iter().zip(1..) {
                    let numbers = [
                        component.atom_fraction,
                        component.mole_fraction,
                        fit.shift_ev,
                        fit.r_factor,
                    ];
                    write_row(
                        out,
                        [rank, component.record_index],
                        [&component.name, &component.formula],
                        &numbers,
                    )?;
                }
                Ok(())
            }
            _ => {
                write_summary(
                    out,
                    &format!("{} ({})", short_name(&self.measured), technique_name(sample)),
                    values,
                )?;
                let atoms = format!("{} atoms", sample.edge);
                let mut table = Columns::new([
                    ("Record", Right),
                    ("Name", Left),
                    ("Formula", Left),
                    (&atoms, Right),
                    ("Molecules", Right),
                ]);
                for component in present() {
                    let names = [
                        format!("{}", component.record_index + 1),
                        component.name.clone(),
                        component.formula.clone(),
                    ];
                    let fractions = [component.atom_fraction, component.mole_fraction];
                    table.push(
                        names
                            .into_iter()
                            .chain(fractions.map(|fraction| format!("{:.1} %", 100.0 * fraction))),
                    );
                }
                Ok(write!(out, "\n{table}")?)
            }
        };
        self.destination.deliver(write, || {
            let parts = present().take(2 * DRAWN).map(
                |Component { name, formula, atom_fraction, part, .. }| {
                    let label = format!(
                        "{} {:.0} %",
                        if name.is_empty() { formula } else { name },
                        100.0 * atom_fraction
                    );
                    Series::area(&fit.energies_ev, part).label(label).width(1.0)
                },
            );
            let figure =
                Figure::new(1).title(short_name(&self.measured)).subtitle(technique_name(sample));
            Ok(figure.with(fit_chart(sample.technique, fit, "Mixture").with_all(parts)))
        })
    }
}

fn write_ranked(
    out: &mut dyn Write,
    molecules: &[impl Serialize],
    edge: Edge,
    mut fit: Option<&Fit>,
) -> anyhow::Result<()> {
    molecules.iter().zip(1..).try_for_each(|(molecule, rank)| {
        write_json(out, &Ranked { rank, molecule, edge, fit: fit.take() })
    })
}

fn write_row(
    out: &mut dyn Write,
    counts: [usize; 2],
    texts: [&str; 2],
    numbers: &[f64],
) -> anyhow::Result<()> {
    let (counts, texts) = (
        counts.map(|count| count.to_string()),
        texts.map(|text| spreadsheet_text(text).into_owned()),
    );
    let numbers = numbers.iter().map(|number| format!("{number:.6}"));
    Ok(out.write_all(&csv_row(counts.into_iter().chain(texts).chain(numbers)))?)
}
