//! `corehole xps`.

use std::io::Write;

use corehole_plot::{Axis, Chart, Colour, Drawing, Figure, Series};
use corehole_spectra::{Curve, CurveTable, Edge};
use serde::Serialize;

use super::answer::{
    CURVE_FORMATS, Destination, Format, only, write_curves, write_json, write_summary,
};
use super::molecule::{Absorbers, Identity};
use crate::analysis::{Photoemission, photoemission, reference_shift_ev};
use crate::cli::input::Molecules;
use crate::cli::report::{Report, usage};
use crate::export::Align::{Left, Right};
use crate::export::Columns;
use crate::{Prediction, atom_list};

/// With more lines than there are colours, only the sum is drawn.
const COLOURED_LINES: usize = 10;

/// Predict a molecule's 1s photoelectron spectra, with equivalent atoms merged
#[derive(clap::Args)]
#[command(mut_arg("format", only(CURVE_FORMATS)))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    molecules: Molecules,
    /// C, N or O; may be repeated [default: all that the molecule has]
    #[arg(long = "edge", value_name = "EDGE", value_delimiter = ',')]
    edges: Vec<Edge>,
    /// The lines' full width at half maximum
    #[arg(long, value_name = "EV", default_value_t = 0.8)]
    width: f64,
    /// Add this to the gas-phase binding energies; about -5 for a solid
    #[arg(long, value_name = "EV", default_value_t = 0.0, allow_negative_numbers = true)]
    shift: f64,
    /// Shift all lines so that the lowest lies here, as in 284.8 for C-C in a solid
    #[arg(long, value_name = "EV", conflicts_with = "shift")]
    reference: Option<f64>,
    #[command(flatten)]
    absorbers: Absorbers,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    molecule: &'a Identity<'a>,
    shift_ev: f64,
    width_ev: f64,
    #[serde(flatten)]
    spectrum: &'a Photoemission,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format = self.destination.format(CURVE_FORMATS, &self.molecules.files)?;
        let request = self.absorbers.request(&self.edges, None);
        let Some(prediction) = self.absorbers.predict(&self.molecules, &request, report)? else {
            return Ok(());
        };
        crate::analysis::sites(&prediction.edges[0])?;
        let shift_ev = self.reference.map_or(Ok(self.shift), |energy_ev| {
            reference_shift_ev(&prediction.edges[0], energy_ev)
        })?;
        let spectra = prediction.edges.iter().map(|edge| photoemission(edge, self.width, shift_ev));
        let spectra = spectra.collect::<Result<Vec<Photoemission>, _>>().map_err(usage)?;

        let molecule = Identity::of(&prediction);
        let scale = if shift_ev == 0.0 {
            "gas phase".to_owned()
        } else {
            format!("gas phase {shift_ev:+.2} eV")
        };
        let write = |out: &mut dyn Write| match format {
            Format::Table => {
                write_summary(out, &format!("{} ({scale})", molecule.title()), &[])?;
                Ok(write!(out, "{}", table(&spectra))?)
            }
            Format::Json => spectra.iter().try_for_each(|spectrum| {
                write_json(
                    out,
                    &Json { molecule: &molecule, shift_ev, width_ev: self.width, spectrum },
                )
            }),
            _ => {
                let curves = |xps: &Photoemission| {
                    let curve = Curve::new(&xps.energies_ev, &xps.spectrum)?;
                    anyhow::Ok((
                        xps.edge,
                        CurveTable::new("spectrum", &curve).against_binding_energy(),
                    ))
                };
                let edges = spectra.iter().map(curves).collect::<anyhow::Result<Vec<_>>>()?;
                write_curves(out, format, molecule.title(), &edges, None)
            }
        };
        self.destination.deliver(write, || {
            Ok(self.figure(&prediction, &spectra).title(molecule.title()).subtitle(&scale))
        })
    }

    fn figure(&self, prediction: &Prediction, spectra: &[Photoemission]) -> Figure {
        let (mut figure, mut drawing) =
            (Figure::new(1).panel_size(640, 240), Drawing::new(&prediction.structure));
        let mut colours = (0..).map(Colour::category);
        for xps in spectra {
            let mut chart = Chart::new(Axis::new("Binding energy (eV)").reversed(), "Atoms per eV")
                .title(format!("{} 1s", xps.edge));
            for (line, colour) in
                xps.lines.iter().filter(|_| xps.lines.len() <= COLOURED_LINES).zip(&mut colours)
            {
                let values: Vec<f64> = xps
                    .energies_ev
                    .iter()
                    .map(|&energy_ev| line.at(energy_ev, self.width))
                    .collect();
                let label = format!(
                    "{} {:.2}",
                    atom_list(xps.edge, &line.atom_indices),
                    line.binding_energy_ev
                );
                chart = chart.with(
                    Series::area(&xps.energies_ev, &values).label(label).colour(colour).width(1.0),
                );
                drawing = drawing.label(line.atom_indices.iter().copied(), colour);
            }
            figure = figure.with(
                chart.with(Series::line(&xps.energies_ev, &xps.spectrum).colour(Colour::INK)),
            );
        }
        figure.beside(drawing)
    }
}

fn table(spectra: &[Photoemission]) -> Columns {
    let mut table =
        Columns::new([("Atoms", Left), ("Count", Right), ("1s binding energy (eV)", Right)]);
    for xps in spectra {
        for line in &xps.lines {
            let count = line.atom_indices.len().to_string();
            table.push([
                atom_list(xps.edge, &line.atom_indices),
                count,
                format!("{:.2}", line.binding_energy_ev),
            ]);
        }
    }
    table
}
