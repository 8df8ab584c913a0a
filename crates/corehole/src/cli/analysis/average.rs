//! `corehole average`.

use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;

use anyhow::ensure;
use corehole_mol::{Record, RecordError};
use corehole_plot::{Chart, Colour, Figure, Series};
use corehole_spectra::{
    Average, CurveTable, Direction, Edge, HARTREE_EV, Site, assign_peaks, boltzmann_weights,
};
use serde::Serialize;

use super::answer::{
    CURVE_FORMATS, Destination, ENERGY_LABEL, Format, STRENGTH_LABEL, only, write_curves,
    write_json, write_summary,
};
use crate::analysis::FrameAverage;
use crate::cli::input::Molecules;
use crate::cli::options::{ModelArgs, atom_indices};
use crate::cli::report::{Report, usage};
use crate::export::Align::{Left, Right};
use crate::export::Columns;
use crate::{Request, stream_on};

const KCAL_MOL_PER_EV: f64 = 23.060_548;

/// Average the spectra of a trajectory's frames, or of conformers with their weights
#[derive(clap::Args)]
#[command(mut_arg("format", only(CURVE_FORMATS)))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    frames: Molecules,
    /// Use every Nth frame, from the first
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "weighting")]
    stride: NonZeroUsize,
    /// One weight for each frame [default: all equal]
    #[arg(long, value_name = "LIST", value_delimiter = ',', group = "weighting")]
    weights: Vec<f64>,
    /// One free energy for each frame, for Boltzmann weights
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true,
        group = "weighting"
    )]
    energies: Vec<f64>,
    /// Take the energies from this SDF field, table column or XYZ key, or from each record's title with "title"
    #[arg(long, value_name = "KEY", group = "weighting", requires = "energy_unit")]
    energy_field: Option<String>,
    /// The unit of the energies [default for --energies: kcal/mol]
    #[arg(long, value_enum, ignore_case = true, value_name = "UNIT", requires = "weighting")]
    energy_unit: Option<EnergyUnit>,
    /// The temperature of the Boltzmann weights
    #[arg(long, value_name = "K", default_value_t = 298.15)]
    temperature: f64,
    /// Turn each frame onto the first, for the molecule's own tensor rather than the laboratory's
    #[arg(long)]
    align: bool,
    /// A polarisation: x, y, z or a,b,c; may be repeated
    #[arg(long = "direction", value_name = "DIRECTION", allow_hyphen_values = true)]
    directions: Vec<Direction>,
    /// C, N or O; may be repeated [default: all that the molecule has]
    #[arg(long = "edge", value_name = "EDGE", value_delimiter = ',')]
    edges: Vec<Edge>,
    /// Only these atoms absorb, counted from 1, as in 1,3-5
    #[arg(long, value_name = "LIST", value_parser = atom_indices)]
    atoms: Option<BTreeSet<usize>>,
    /// Broaden further with a Gaussian of this full width at half maximum
    #[arg(long, value_name = "EV")]
    broaden: Option<f64>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EnergyUnit {
    #[value(name = "kcal/mol")]
    KcalMol,
    #[value(name = "kJ/mol")]
    KjMol,
    #[value(name = "eV")]
    Ev,
    Hartree,
}

#[derive(Serialize)]
struct Json<'a> {
    formula: &'a str,
    edge: Edge,
    frames: usize,
    weights: Option<&'a [f64]>,
    energies_ev: Vec<f64>,
    spectrum: Vec<f32>,
    spread: &'a [f64],
    standard_error: Option<&'a [f64]>,
    polarised: Vec<Vec<f32>>,
    tensor: [&'a [f32]; 6],
}

type Frame = Result<Record, RecordError>;

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format = self.destination.format(CURVE_FORMATS, &self.frames.files)?;
        let mut records = self.frames.records(report)?.step_by(self.stride.get());
        // Boltzmann weights need every energy first. Conformers are few, unlike a trajectory's frames.
        let is_weighted =
            self.energy_field.is_some() || !self.weights.is_empty() || !self.energies.is_empty();
        let held: Vec<Frame> =
            records.by_ref().take(if is_weighted { usize::MAX } else { 0 }).collect();
        let weights = is_weighted.then(|| self.weights(&held)).transpose()?;
        let sum = self.add_up(held.into_iter().chain(records), weights.as_deref(), report)?;
        let Some(formula) = sum.first_frame().map(|frame| frame.formula()) else {
            ensure!(report.refused() > 0, "there is no frame to average");
            return Ok(());
        };
        let averages = sum.averages()?;
        let heading = format!("{formula}, mean of {} frames", averages[0].1.frames);
        if report.refused() > 0 {
            report.note(format!("the mean leaves out the {} that were refused", report.refused()));
        }
        let write = |out: &mut dyn Write| match format {
            Format::Table => write_table(out, &heading, &averages, weights.as_deref()),
            Format::Json => averages.iter().try_for_each(|(edge, average)| {
                write_json(out, &self.json(&formula, *edge, average, weights.as_deref()))
            }),
            _ => {
                let edges =
                    averages.iter().map(|(edge, average)| Ok((*edge, self.curves(average)?)));
                write_curves(
                    out,
                    format,
                    &heading,
                    &edges.collect::<anyhow::Result<Vec<_>>>()?,
                    None,
                )
            }
        };
        let charts = averages.iter().map(|(edge, average)| self.chart(*edge, average));
        self.destination.deliver(write, || Ok(Figure::new(1).title(&heading).with_all(charts)))
    }

    /// Each record's weight. They add up to 1.
    fn weights(&self, frames: &[Frame]) -> anyhow::Result<Vec<f64>> {
        let values = match &self.energy_field {
            Some(key) => {
                frames.iter().map(|frame| self.energy(frame, key)).collect::<anyhow::Result<_>>()?
            }
            None => [&self.weights[..], &self.energies].concat(),
        };
        ensure!(
            values.len() == frames.len(),
            "{} weights or energies were given for {} frames",
            values.len(),
            frames.len()
        );
        if !self.weights.is_empty() {
            let total: f64 = values.iter().sum();
            if !(total > 0.0 && total.is_finite() && values.iter().all(|&weight| weight >= 0.0)) {
                return Err(usage("weights must be finite, not negative and not all zero"));
            }
            return Ok(values.iter().map(|weight| weight / total).collect());
        }
        let kcal_mol = match self.energy_unit {
            Some(EnergyUnit::KcalMol) | None => 1.0,
            Some(EnergyUnit::KjMol) => 1.0 / 4.184,
            Some(EnergyUnit::Ev) => KCAL_MOL_PER_EV,
            Some(EnergyUnit::Hartree) => KCAL_MOL_PER_EV * HARTREE_EV,
        };
        let energies: Vec<f64> = values.iter().map(|energy| kcal_mol * energy).collect();
        boltzmann_weights(&energies, self.temperature).map_err(usage)
    }

    /// Without one conformer's energy, all the others' weights would be wrong.
    fn energy(&self, frame: &Frame, key: &str) -> anyhow::Result<f64> {
        let energy = frame.as_ref().map_err(Clone::clone).and_then(|record| {
            let text =
                record.field(key).or(key.eq_ignore_ascii_case("title").then_some(&record.name));
            let energy = text
                .and_then(|text| text.trim().parse().ok())
                .filter(|energy: &f64| energy.is_finite());
            energy.ok_or_else(|| record.error(format!("its {key} is not one number")))
        });
        energy.map_err(|error| {
            let (source, index) = self.frames.locate(error.index);
            anyhow::Error::new(RecordError { index, ..error }).context(source)
        })
    }

    fn add_up(
        &self,
        frames: impl Iterator<Item = Frame> + Send,
        weights: Option<&[f64]>,
        report: &Report,
    ) -> anyhow::Result<FrameAverage> {
        let model = self.model.open()?;
        let request = Request {
            edges: self.edges.clone(),
            atom_indices: self.atoms.clone(),
            extra_fwhm_ev: self.broaden,
            ..Request::default()
        };
        model.network().check_request(&request).map_err(usage)?;
        let work = |records: &[Record]| {
            let predictions = model.predict_records(records, &request).into_iter().zip(records);
            predictions.map(|(prediction, record)| Ok((prediction?, record.error("")))).collect()
        };
        let mut sum = if self.align { FrameAverage::aligned() } else { FrameAverage::new() };
        stream_on(model.device(), frames, work, |outcome| {
            let added = outcome.and_then(|(prediction, place)| {
                let weight = weights.map_or(1.0, |weights| weights[prediction.record_index]);
                let added = sum.add(&prediction.structure, &prediction.edges, weight);
                added.map_err(|cause| RecordError { cause: cause.to_string(), ..place })
            });
            added.unwrap_or_else(|error| self.frames.refuse(error, report));
            anyhow::Ok(())
        })?;
        Ok(sum)
    }

    fn json<'a>(
        &self,
        formula: &'a str,
        edge: Edge,
        average: &'a Average,
        weights: Option<&'a [f64]>,
    ) -> Json<'a> {
        let tensor = &average.tensor;
        Json {
            formula,
            edge,
            frames: average.frames,
            weights,
            energies_ev: tensor.grid().energies_ev(),
            spectrum: tensor.isotropic(),
            spread: &average.spread,
            standard_error: average.standard_error.as_deref().filter(|_| weights.is_none()),
            polarised: self
                .directions
                .iter()
                .map(|&direction| tensor.polarised(direction))
                .collect(),
            tensor: tensor.components(),
        }
    }

    fn curves(&self, average: &Average) -> anyhow::Result<CurveTable> {
        let mut table = CurveTable::new("spectrum", &average.tensor.isotropic_curve()?);
        table.push("spread", &average.spread)?;
        for &direction in &self.directions {
            table.push(&format!("polarised_{direction}"), &average.tensor.polarised(direction))?;
        }
        Ok(table)
    }

    fn chart(&self, edge: Edge, average: &Average) -> Chart {
        let (energies_ev, mean) = (average.tensor.grid().energies_ev(), average.tensor.isotropic());
        let bound = |sign: f64| -> Vec<f64> {
            mean.iter()
                .zip(&average.spread)
                .map(|(&mean, spread)| (f64::from(mean) + sign * spread).max(0.0))
                .collect()
        };
        let polarised = self.directions.iter().map(|&direction| {
            Series::line(&energies_ev, &average.tensor.polarised(direction))
                .label(format!("Along {direction}"))
                .width(1.2)
        });
        Chart::new(ENERGY_LABEL, STRENGTH_LABEL)
            .title(format!("{edge} K edge"))
            .with(
                Series::band(&energies_ev, &bound(-1.0), &bound(1.0))
                    .label("Spread between frames")
                    .colour(Colour::GREY),
            )
            .with(Series::line(&energies_ev, &mean).label("Mean").colour(Colour::INK))
            .with_all(polarised)
    }
}

fn write_table(
    out: &mut dyn Write,
    heading: &str,
    averages: &[(Edge, Average)],
    weights: Option<&[f64]>,
) -> anyhow::Result<()> {
    const LISTED: usize = 12;
    let listed = weights.map(|weights| {
        let texts: Vec<String> =
            weights.iter().take(LISTED).map(|weight| format!("{weight:.3}")).collect();
        ("Weights", texts.join(", ") + if weights.len() > LISTED { ", …" } else { "" })
    });
    write_summary(out, heading, listed.as_slice())?;
    let numbers =
        ["Peak (eV)", "Height (1/eV)", "Spread", "Standard error"].map(|heading| (heading, Right));
    let mut table =
        Columns::new([("Edge", Left)].into_iter().chain(numbers).chain([("Polarisation", Left)]));
    for (edge, average) in averages {
        let grid = average.tensor.grid();
        let whole = Site { atom_index: 0, binding_energy_ev: 0.0, tensor: average.tensor.clone() };
        for peak in assign_peaks(&[whole], &[])? {
            let bin = ((peak.energy_ev - grid.start_ev) / grid.step_ev()).round() as usize;
            // Weighted conformers are the whole population, not a sample of it.
            let errors = average.standard_error.as_ref().filter(|_| weights.is_none());
            table.push([
                edge.to_string(),
                format!("{:.2}", peak.energy_ev),
                format!("{:.4}", peak.height),
                format!("{:.4}", average.spread[bin]),
                errors.map_or(String::new(), |errors| format!("{:.4}", errors[bin])),
                peak.polarisation.map_or(String::new(), |polarisation| polarisation.to_string()),
            ]);
        }
    }
    Ok(write!(out, "\n{table}")?)
}
