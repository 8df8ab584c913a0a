//! `corehole eels`.

use std::io::Write;

use corehole_plot::{Chart, Colour, Drawing, Figure, Series};
use corehole_spectra::{Curve, CurveTable, Direction, Edge, Microscope};
use serde::Serialize;

use super::answer::{
    CURVE_FORMATS, Destination, Format, STRENGTH_LABEL, only, write_curves, write_json,
    write_summary,
};
use super::molecule::{Absorbers, Identity, note_frame};
use crate::analysis::{Axis, EnergyLoss, energy_loss};
use crate::cli::input::Molecules;
use crate::cli::report::{Report, usage};
use crate::export::Align::{Left, Right};
use crate::export::Columns;

/// Predict an oriented molecule's energy-loss spectrum for a microscope's apertures
#[derive(clap::Args)]
#[command(mut_arg("format", only(CURVE_FORMATS)))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    molecules: Molecules,
    /// The accelerating voltage
    #[arg(long, alias = "beam-kv", value_name = "KV", default_value_t = 200.0)]
    kv: f64,
    /// The convergence semi-angle; 0 is a parallel beam
    #[arg(long, value_name = "MRAD", default_value_t = 0.0)]
    convergence: f64,
    /// The collection semi-angle
    #[arg(long, value_name = "MRAD", default_value_t = 10.0)]
    collection: f64,
    /// The beam in the structure's frame: x, y, z, a,b,c, or pi for the direction of the first peak
    #[arg(long, value_name = "DIRECTION", default_value = "z", allow_hyphen_values = true)]
    direction: Axis,
    /// C, N or O; may be repeated [default: all that the molecule has]
    #[arg(long = "edge", value_name = "EDGE", value_delimiter = ',')]
    edges: Vec<Edge>,
    /// Broaden further with a Gaussian of this full width at half maximum
    #[arg(long, value_name = "EV")]
    broaden: Option<f64>,
    #[command(flatten)]
    absorbers: Absorbers,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    molecule: &'a Identity<'a>,
    #[serde(flatten)]
    microscope: Microscope,
    direction: Direction,
    #[serde(flatten)]
    loss: &'a EnergyLoss,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format = self.destination.format(CURVE_FORMATS, &self.molecules.files)?;
        let microscope =
            Microscope::new(self.kv, self.convergence, self.collection).map_err(usage)?;
        let request = self.absorbers.request(&self.edges, self.broaden);
        let Some(prediction) = self.absorbers.predict(&self.molecules, &request, report)? else {
            return Ok(());
        };
        note_frame(&prediction, Some(self.direction), report);
        let direction = self.direction.direction(&prediction.edges[0])?;
        let losses = prediction.edges.iter().map(|edge| energy_loss(edge, &microscope, direction));
        let losses = losses.collect::<Result<Vec<EnergyLoss>, _>>()?;

        let molecule = Identity::of(&prediction);
        let setup = format!(
            "{} kV, convergence {} mrad, collection {} mrad, beam along {direction:.2}",
            self.kv, self.convergence, self.collection
        );
        let write = |out: &mut dyn Write| match format {
            Format::Table => {
                write_summary(out, &format!("{} ({setup})", molecule.title()), &[])?;
                Ok(write!(out, "{}", table(&losses))?)
            }
            Format::Json => losses.iter().try_for_each(|loss| {
                write_json(out, &Json { molecule: &molecule, microscope, direction, loss })
            }),
            _ => {
                let curves = |loss: &EnergyLoss| {
                    let mut table = CurveTable::new(
                        "spectrum",
                        &Curve::new(&loss.energies_ev, &loss.spectrum)?,
                    );
                    table.push("isotropic", &loss.isotropic)?;
                    anyhow::Ok((loss.edge, table))
                };
                let edges = losses.iter().map(curves).collect::<anyhow::Result<Vec<_>>>()?;
                write_curves(out, format, molecule.title(), &edges, Some(&microscope))
            }
        };
        self.destination.deliver(write, || {
            let charts = losses.iter().map(|loss| {
                Chart::new("Energy loss (eV)", STRENGTH_LABEL)
                    .title(format!("{} K edge", loss.edge))
                    .with(Series::area(&loss.energies_ev, &loss.spectrum).label("These apertures"))
                    .with(
                        Series::line(&loss.energies_ev, &loss.isotropic)
                            .label("Isotropic")
                            .colour(Colour::GREY)
                            .dashed(),
                    )
            });
            let figure = Figure::new(1).title(molecule.title()).subtitle(&setup);
            Ok(figure.with_all(charts).beside(Drawing::new(&prediction.structure)))
        })
    }
}

fn table(losses: &[EnergyLoss]) -> Columns {
    let numbers =
        ["Loss (eV)", "θE (mrad)", "Weight along the beam", "Magic collection angle (mrad)"];
    let mut table =
        Columns::new([("Edge", Left)].into_iter().chain(numbers.map(|heading| (heading, Right))));
    for loss in losses {
        table.push([
            loss.edge.to_string(),
            loss.edge.nominal_ev().to_string(),
            format!("{:.3}", loss.characteristic_angle_mrad),
            format!("{:.4}", loss.parallel_weight),
            loss.magic_angle_mrad
                .map_or("none at this convergence".into(), |angle| format!("{angle:.2}")),
        ]);
    }
    table
}
