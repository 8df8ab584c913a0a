//! `corehole optical`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use corehole_plot::{Axis as PlotAxis, Chart, Figure, Series};
use corehole_spectra::{
    Composition, Direction, Edge, OpticalConstants, Window, attenuation_length_nm,
};
use serde::Serialize;

use super::answer::{Destination, ENERGY_LABEL, Format, only, write_json, write_summary};
use super::measured::{Reading, short_name};
use super::molecule::{Absorbers, Identity, note_frame};
use crate::analysis::{Axis, Material, OpticalResult};
use crate::cli::input::{Molecules, source_name};
use crate::cli::report::{Report, usage};
use crate::export::Align::{Left, Right};
use crate::export::Columns;

const FORMATS: &[Format] =
    &[Format::Table, Format::Json, Format::Csv, Format::Nrss, Format::Cyrsoxs];

/// Compute a material's optical constants δ and β, as resonant scattering needs them
#[derive(clap::Args)]
#[command(mut_arg("format", only(FORMATS)))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    molecules: Molecules,
    /// The mass density
    #[arg(long, value_name = "G/CM3")]
    density: f64,
    /// The optic axis in the structure's frame: x, y, z, a,b,c, or pi for the direction of the first peak [default: isotropic]
    #[arg(long, value_name = "DIRECTION", allow_hyphen_values = true)]
    axis: Option<Axis>,
    /// The formula unit [default: the molecule's, or that of --atoms with their hydrogens]
    #[arg(long, value_name = "FORMULA")]
    formula: Option<Composition>,
    /// C, N or O; may be repeated. Other edges are those of bare atoms [default: all that the molecule has]
    #[arg(long = "edge", value_name = "EDGE", value_delimiter = ',')]
    edges: Vec<Edge>,
    /// Broaden further with a Gaussian of this full width at half maximum
    #[arg(long, value_name = "EV")]
    broaden: Option<f64>,
    /// Use this measured, isotropic spectrum and --formula in place of a molecule
    #[arg(long, value_name = "FILE", requires = "formula", conflicts_with_all = ["files", "smiles", "axis", "atoms", "broaden"])]
    measured: Option<PathBuf>,
    /// Where the measurement meets the bare atoms [default: 280,320 for C; 394,434 for N; 525,565 for O]
    #[arg(long, value_name = "FROM,TO", requires = "measured")]
    merge: Option<Window>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    absorbers: Absorbers,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Json<'a> {
    name: &'a str,
    formula: String,
    density_g_cm3: f64,
    edges: &'a [Edge],
    axis: Option<Direction>,
    #[serde(flatten)]
    constants: &'a OpticalConstants,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format =
            self.destination.format(FORMATS, self.molecules.files.iter().chain(&self.measured))?;
        OpticalConstants::check_density(self.density).map_err(usage)?;
        let given =
            self.formula.map(|composition| Material { composition, density_g_cm3: self.density });
        if let (Some(path), Some(material)) = (&self.measured, given) {
            let sample = self.reading.sample(path, self.edges.first().copied(), report)?;
            let result = material
                .measured_constants(&sample, self.merge)
                .with_context(|| source_name(path))?;
            return self.deliver(&short_name(path), material, &[sample.edge], &result, format);
        }
        let request = self.absorbers.request(&self.edges, self.broaden);
        let Some(prediction) = self.absorbers.predict(&self.molecules, &request, report)? else {
            return Ok(());
        };
        note_frame(&prediction, self.axis, report);
        let own =
            || Material::of(&prediction.structure, self.absorbers.atoms.as_ref(), self.density);
        let material = given.map_or_else(own, Ok)?;
        let result = material.predicted_constants(&prediction.edges, self.axis)?;
        let edges: Vec<Edge> = prediction.edges.iter().map(|predicted| predicted.edge).collect();
        self.deliver(Identity::of(&prediction).title(), material, &edges, &result, format)
    }

    fn deliver(
        &self,
        name: &str,
        material: Material,
        edges: &[Edge],
        result: &OpticalResult,
        format: Format,
    ) -> anyhow::Result<()> {
        let (formula, axis, constants) =
            (material.composition.to_string(), result.axis, &result.constants);
        let order = axis.map_or("isotropic".into(), |axis| format!("optic axis {axis:.2}"));
        let setup = format!("{formula}, {} g/cm³, {order}", self.density);
        let write = |out: &mut dyn Write| match format {
            Format::Json => write_json(
                out,
                &Json { name, formula, density_g_cm3: self.density, edges, axis, constants },
            ),
            Format::Csv => Ok(constants.write_table(out, ",")?),
            Format::Nrss => Ok(constants.write_table(out, "\t")?),
            Format::Cyrsoxs => Ok(constants.write_cyrsoxs(out)?),
            _ => {
                write_summary(out, &format!("{name} ({setup})"), &[])?;
                write!(out, "{}", table(edges, result))?;
                Ok(writeln!(
                    out,
                    "\n-o FILE.txt writes all {} energies as a table for NRSS.",
                    constants.energies_ev.len()
                )?)
            }
        };
        self.destination.deliver(write, || {
            let chart = |edge: Edge, symbol: &str, along: &[f64], across: &[f64]| {
                let x = PlotAxis::new(ENERGY_LABEL)
                    .range(edge.grid().start_ev - 12.0, edge.grid().end_ev + 12.0);
                let line = |values: &[f64]| {
                    Series::line(
                        &constants.energies_ev,
                        &values.iter().map(|value| 1e3 * value).collect::<Vec<_>>(),
                    )
                };
                let chart = Chart::new(x, format!("{symbol} × 1000"))
                    .title(format!("{symbol} at the {edge} K edge"))
                    .y_rule(0.0);
                match axis {
                    Some(_) => chart
                        .with(line(along).label("Along the axis (Para)"))
                        .with(line(across).label("Across it (Perp)")),
                    None => chart.with(line(along)),
                }
            };
            let charts = edges.iter().flat_map(|&edge| {
                [
                    chart(edge, "β", &constants.beta_para, &constants.beta_perp),
                    chart(edge, "δ", &constants.delta_para, &constants.delta_perp),
                ]
            });
            Ok(Figure::new(2).title(name).subtitle(&setup).with_all(charts))
        })
    }
}

/// The constants below each edge, where it absorbs most, and above it.
fn table(edges: &[Edge], result: &OpticalResult) -> Columns {
    let OpticalConstants { energies_ev, delta_para, beta_para, delta_perp, beta_perp } =
        &result.constants;
    let (headings, columns): (&[&str], &[&Vec<f64>]) = match result.axis {
        Some(_) => (
            &["δ para", "β para", "δ perp", "β perp"],
            &[delta_para, beta_para, delta_perp, beta_perp],
        ),
        None => (&["δ", "β"], &[delta_para, beta_para]),
    };
    let numbers = ["Energy (eV)"].iter().chain(headings).chain(&["Attenuation length (nm)"]);
    let mut table =
        Columns::new([("", Left)].into_iter().chain(numbers.map(|&heading| (heading, Right))));
    let row_at =
        |wanted_ev: f64| energies_ev.partition_point(|&energy_ev| energy_ev < wanted_ev - 1e-6);
    let mean_beta = |row: usize| (beta_para[row] + 2.0 * beta_perp[row]) / 3.0;
    for edge in edges {
        let grid = edge.grid();
        let (below, above) = (row_at(grid.start_ev - 2.0), row_at(grid.end_ev + 10.0));
        let strongest =
            (below..above).max_by(|&left, &right| mean_beta(left).total_cmp(&mean_beta(right)));
        for (place, row) in
            [("pre-edge", below), ("maximum", strongest.unwrap_or(below)), ("post-edge", above)]
        {
            let length_nm = attenuation_length_nm(energies_ev[row], mean_beta(row));
            let values = columns.iter().map(|column| format!("{:.3e}", column[row]));
            table.push(
                [format!("{edge} {place}"), format!("{:.2}", energies_ev[row])]
                    .into_iter()
                    .chain(values)
                    .chain([format!("{length_nm:.0}")]),
            );
        }
    }
    table
}
