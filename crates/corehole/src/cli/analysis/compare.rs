//! `corehole compare`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use corehole_plot::{Drawing, Figure};
use corehole_spectra::measured::Technique;
use corehole_spectra::{Curve, CurveTable, Edge, Overlay};
use serde::Serialize;

use super::answer::{
    CURVE_FORMATS, Destination, Format, only, write_curves, write_json, write_summary,
};
use super::measured::{Fitting, Reading, describe, fit_chart, short_name, technique_name};
use super::molecule::{Absorbers, Identity};
use crate::cli::input::{Molecules, source_name};
use crate::cli::report::Report;

/// Lay a molecule's prediction over a measured spectrum, fitting shift, width and scale
#[derive(clap::Args)]
#[command(mut_arg("format", only(CURVE_FORMATS)))]
pub(in crate::cli) struct Args {
    /// NEXAFS, EELS or XPS as columns, CSV, XLSX, XDI or EMSA/MSA
    measured: PathBuf,
    #[command(flatten)]
    molecules: Molecules,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    absorbers: Absorbers,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    molecule: &'a Identity<'a>,
    edge: Edge,
    technique: Technique,
    #[serde(flatten)]
    overlay: &'a Overlay,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format = self
            .destination
            .format(CURVE_FORMATS, self.molecules.files.iter().chain([&self.measured]))?;
        let sample = self.reading.sample(&self.measured, self.fitting.edge, report)?;
        let (edge, technique, settings) =
            (sample.edge, sample.technique, self.fitting.settings(&sample)?);
        let request = self.absorbers.request(&[edge], None);
        let Some(prediction) = self.absorbers.predict(&self.molecules, &request, report)? else {
            return Ok(());
        };
        let overlay = sample
            .compare(&prediction.edges[0], &settings)
            .with_context(|| source_name(&self.measured))?;

        let (molecule, fit) = (Identity::of(&prediction), &overlay.fit);
        let heading = format!("{} on {}", molecule.title(), short_name(&self.measured));
        let mut values = describe(fit, &settings, report);
        values
            .insert(3, ("Scale, offset", format!("{:.4}, {:+.4}", overlay.scale, overlay.offset)));
        let write = |out: &mut dyn Write| match format {
            Format::Table => {
                write_summary(out, &format!("{heading} ({})", technique_name(&sample)), &values)
            }
            Format::Json => {
                write_json(out, &Json { molecule: &molecule, edge, technique, overlay: &overlay })
            }
            _ => {
                let mut table =
                    CurveTable::new("predicted", &Curve::new(&fit.energies_ev, &fit.fitted)?);
                table.push("measured", &fit.measured)?;
                table.push("residual", &fit.residuals())?;
                let table = if technique == Technique::Photoemission {
                    table.against_binding_energy()
                } else {
                    table
                };
                write_curves(out, format, &heading, &[(edge, table)], None)
            }
        };
        self.destination.deliver(write, || {
            let label = format!(
                "Predicted, shifted {:+.2} eV, correlation {:.3}",
                fit.shift_ev, fit.correlation
            );
            let figure = Figure::new(1).title(&heading).subtitle(technique_name(&sample));
            Ok(figure
                .with(fit_chart(technique, fit, &label))
                .beside(Drawing::new(&prediction.structure)))
        })
    }
}
