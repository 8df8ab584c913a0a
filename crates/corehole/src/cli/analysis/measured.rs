//! The measured file that a command names, and the options of a fit to it.

use std::path::Path;

use anyhow::Context;
use corehole_plot::{Axis, Chart, Colour, Series};
use corehole_spectra::measured::{Column, Measurement, Technique};
use corehole_spectra::{Edge, Fit, FitSettings, Window};

use super::answer::ENERGY_LABEL;
use crate::analysis::Sample;
use crate::cli::input::source_name;
use crate::cli::report::{Report, usage};

#[derive(clap::Args)]
pub(super) struct Reading {
    /// The measured intensities, by heading or by number from 1 [default: the likeliest]
    #[arg(long, value_name = "COLUMN")]
    column: Option<String>,
    /// How the spectrum was measured [default: what the file says, else nexafs]
    #[arg(long, value_enum, ignore_case = true)]
    technique: Option<TechniqueName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TechniqueName {
    Nexafs,
    Eels,
    Xps,
}

#[derive(clap::Args)]
pub(super) struct Fitting {
    /// C, N or O [default: the edge that rises most in the measurement]
    #[arg(long, value_name = "EDGE")]
    pub edge: Option<Edge>,
    /// The measured energies to fit [default: 282,302 for C; 396,416 for N; 527,547 for O]
    #[arg(long, value_name = "FROM,TO")]
    window: Option<Window>,
    /// The expected shift of the prediction, positive upwards [default: 0; -3 for XPS]
    #[arg(long, value_name = "EV", allow_negative_numbers = true)]
    shift: Option<f64>,
    /// How far the fitted shift may be from that; 0 fixes it [default: 1.5; 5 for XPS]
    #[arg(long, value_name = "EV")]
    max_shift: Option<f64>,
    /// Broaden the prediction by a Gaussian of this full width rather than a fitted one
    #[arg(long, value_name = "EV")]
    broaden: Option<f64>,
}

/// Reads a measured file, or standard input for `-`.
pub(super) fn open(path: &Path) -> anyhow::Result<Measurement> {
    let read = if path == Path::new("-") {
        Measurement::read(std::io::stdin())
    } else {
        Measurement::open(path)
    };
    read.with_context(|| source_name(path))
}

/// What a heading calls a measured file.
pub(super) fn short_name(path: &Path) -> String {
    source_name(path.file_name().map_or(path, Path::new))
}

pub(super) fn note_gaps(path: &Path, column: &Column, report: &Report) {
    if column.gaps > 0 {
        let (source, column, gaps) = (source_name(path), column.label(), column.gaps);
        report.note(format!(
            "{source}: {column} has no number in {gaps} of its rows, which were left out"
        ));
    }
}

impl Reading {
    pub fn sample(
        &self,
        path: &Path,
        edge: Option<Edge>,
        report: &Report,
    ) -> anyhow::Result<Sample> {
        let measurement = open(path)?;
        let chosen = self.column.as_ref().map(|column| measurement.column(column)).transpose();
        let column =
            chosen.with_context(|| source_name(path))?.unwrap_or(measurement.main_column());
        let technique = match self.technique {
            Some(TechniqueName::Nexafs) => Technique::Absorption,
            Some(TechniqueName::Eels) => Technique::EnergyLoss,
            Some(TechniqueName::Xps) => Technique::Photoemission,
            None => measurement.technique,
        };
        let sample = Sample::new(column, technique, edge).with_context(|| source_name(path))?;
        if self.column.is_none() && measurement.columns().len() > 1 {
            report.note(format!(
                "{}: using {}; --column chooses another",
                source_name(path),
                column.label()
            ));
        }
        note_gaps(path, column, report);
        Ok(sample)
    }
}

impl Fitting {
    pub fn settings(&self, sample: &Sample) -> anyhow::Result<FitSettings> {
        let standard = sample.settings();
        let settings = FitSettings {
            window: self.window.unwrap_or(standard.window),
            shift_ev: self.shift.unwrap_or(standard.shift_ev),
            max_shift_ev: self.max_shift.unwrap_or(standard.max_shift_ev),
            broadening_ev: self.broaden,
        };
        settings.check().map_err(usage)?;
        Ok(settings)
    }
}

/// A fit's values for a summary, with a note if its shift ran into the limit.
pub(super) fn describe(
    fit: &Fit,
    settings: &FitSettings,
    report: &Report,
) -> Vec<(&'static str, String)> {
    if settings.max_shift_ev > 0.0
        && (fit.shift_ev - settings.shift_ev).abs() > settings.max_shift_ev - 1e-6
    {
        report.note("the shift is at its limit; if the energy scale is that far off, give --shift or --max-shift");
    }
    let (first_ev, last_ev) = (fit.energies_ev[0], fit.energies_ev[fit.energies_ev.len() - 1]);
    vec![
        ("Window", format!("{first_ev:.2}-{last_ev:.2} eV, {} points", fit.energies_ev.len())),
        ("Shift", format!("{:+.2} eV", fit.shift_ev)),
        ("Extra broadening", format!("{:.2} eV", fit.broadening_ev)),
        ("Correlation", format!("{:.3}", fit.correlation)),
        ("R factor", format!("{:.4}", fit.r_factor)),
    ]
}

pub(super) fn technique_name(sample: &Sample) -> String {
    match sample.technique {
        Technique::Absorption => format!("{} K edge", sample.edge),
        Technique::EnergyLoss => format!("{} K edge, EELS", sample.edge),
        Technique::Photoemission => format!("{} 1s, XPS", sample.edge),
    }
}

/// The measurement, with a fit named `label` and the residual.
pub(super) fn fit_chart(technique: Technique, fit: &Fit, label: &str) -> Chart {
    let x = match technique {
        Technique::Absorption => Axis::new(ENERGY_LABEL),
        Technique::EnergyLoss => Axis::new("Energy loss (eV)"),
        Technique::Photoemission => Axis::new("Binding energy (eV)").reversed(),
    };
    Chart::new(x, "Normalised intensity")
        .with(Series::line(&fit.energies_ev, &fit.measured).label("Measured").colour(Colour::INK))
        .with(Series::line(&fit.energies_ev, &fit.fitted).label(label))
        .with(
            Series::line(&fit.energies_ev, &fit.residuals())
                .label("Residual")
                .colour(Colour::GREY)
                .width(1.0)
                .dotted(),
        )
}
