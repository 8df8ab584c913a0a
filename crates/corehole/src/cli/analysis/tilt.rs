//! `corehole tilt`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use corehole_mol::{Reader, Record};
use corehole_plot::{Axis as PlotAxis, Chart, Colour, Figure, Series};
use corehole_spectra::{Edge, Resonance, Tilt, Window, magic_incidence_deg};
use serde::Serialize;

use super::answer::{
    Destination, ENERGY_LABEL, Format, ROW_FORMATS, only, write_json, write_summary,
};
use super::measured::{self, note_gaps, short_name};
use super::molecule::{Absorbers, note_frame};
use crate::analysis::{AngleSeries, Axis, MolecularAxis};
use crate::cli::input::source_name;
use crate::cli::report::{Report, usage};
use crate::export::Align::Right;
use crate::export::Columns;

/// Find the molecules' tilt in a film from spectra at several angles of incidence
#[derive(clap::Args)]
#[command(mut_arg("format", only(ROW_FORMATS)))]
pub(in crate::cli) struct Args {
    /// Normalised spectra: one file with a column for each angle, or one file for each
    #[arg(required = true)]
    measured: Vec<PathBuf>,
    /// Each spectrum's angle between beam and surface, in degrees; 90 is normal incidence
    #[arg(
        long,
        required = true,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    angles: Vec<f64>,
    /// The energies of the resonance, usually a π*
    #[arg(long, value_name = "FROM,TO")]
    window: Window,
    /// The beam's degree of linear polarisation, above 0 and at most 1
    #[arg(long, alias = "polarization", value_name = "P", default_value_t = 1.0)]
    polarisation: f64,
    /// The intensities, by heading or by number from 1 [default: all of one file, the likeliest of each of several]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<String>,
    /// Subtract each spectrum's pre-edge and scale its edge step to 1 first
    #[arg(long, alias = "normalize")]
    normalise: bool,
    /// The resonance is polarised in a plane rather than along a vector; find the tilt of its normal
    #[arg(long, conflicts_with = "structure")]
    plane: bool,
    /// Take the resonance's polarisation from this molecule's predicted tensor
    #[arg(long, value_name = "FILE", group = "structure")]
    molecule: Option<PathBuf>,
    /// The same, for a SMILES
    #[arg(long, value_name = "SMILES", group = "structure")]
    smiles: Option<String>,
    /// The molecule's axis whose tilt is wanted: x, y, z, a,b,c or pi [default: the resonance's own]
    #[arg(long, value_name = "DIRECTION", requires = "structure", allow_hyphen_values = true)]
    axis: Option<Axis>,
    #[command(flatten)]
    absorbers: Absorbers,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    tilt: &'a Tilt,
    edge: Edge,
    window_ev: Window,
    polarisation: f64,
    molecule: Option<MolecularAxis>,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let format =
            self.destination.format(ROW_FORMATS, self.measured.iter().chain(&self.molecule))?;
        if !(self.polarisation > 0.0 && self.polarisation <= 1.0) {
            return Err(usage(format!(
                "--polarisation must be above 0 and at most 1, not {}",
                self.polarisation
            )));
        }
        let series = self.series(report)?;
        let molecule = self.molecular_axis(&series, report)?;
        let assumed = if self.plane { Resonance::PLANE } else { Resonance::VECTOR };
        let resonance = molecule.map_or(assumed, |molecule| molecule.resonance);
        let tilt = series.fit(self.polarisation, resonance).with_context(|| self.source())?;
        if !series.looks_normalised() {
            report.note("the spectra differ far above the edge, so the tilt is in doubt; --normalise scales them alike");
        }
        if tilt.is_at_limit {
            report.note(
                "the areas vary a little more than any tilt explains, so the tilt is at its limit",
            );
        }
        let write = |out: &mut dyn Write| match format {
            Format::Json => {
                let (edge, window_ev, polarisation) =
                    (series.edge(), self.window, self.polarisation);
                write_json(out, &Json { tilt: &tilt, edge, window_ev, polarisation, molecule })
            }
            Format::Csv => {
                writeln!(out, "angle_deg,area,fitted_area,tilt_deg")?;
                for (&angle_deg, area) in tilt.angles_deg.iter().zip(&tilt.areas) {
                    writeln!(
                        out,
                        "{angle_deg},{area:.6e},{:.6e},{:.4}",
                        tilt.area_at(angle_deg),
                        tilt.tilt_deg
                    )?;
                }
                Ok(())
            }
            _ => self.write_table(out, &tilt, molecule),
        };
        self.destination.deliver(write, || Ok(self.figure(&series, &tilt)))
    }

    fn source(&self) -> String {
        self.measured.iter().map(|path| source_name(path)).collect::<Vec<_>>().join(", ")
    }

    fn series(&self, report: &Report) -> anyhow::Result<AngleSeries> {
        let mut columns = Vec::new();
        for path in &self.measured {
            let measurement = measured::open(path)?;
            let chosen = match (&self.columns[..], self.measured.len()) {
                ([], 1) => measurement.columns().iter().collect(),
                ([], _) => vec![measurement.main_column()],
                (names, _) => {
                    let named = names.iter().map(|name| measurement.column(name));
                    named.collect::<Result<Vec<_>, _>>().with_context(|| source_name(path))?
                }
            };
            chosen.iter().for_each(|column| note_gaps(path, column, report));
            columns.extend(chosen.into_iter().cloned());
        }
        let mut series =
            AngleSeries::new(columns, &self.angles, self.window).with_context(|| self.source())?;
        if self.normalise {
            series.normalise().with_context(|| self.source())?;
        }
        Ok(series)
    }

    fn molecular_axis(
        &self,
        series: &AngleSeries,
        report: &Report,
    ) -> anyhow::Result<Option<MolecularAxis>> {
        let (source, record) = match (&self.molecule, &self.smiles) {
            (Some(path), _) => {
                let record = || self.absorbers.choose(Reader::open(path)?);
                (source_name(path), record().with_context(|| source_name(path))?)
            }
            (None, Some(smiles)) => ("--smiles".to_owned(), Ok(Record::from_smiles(0, smiles))),
            (None, None) if self.absorbers.atoms.is_some() => {
                return Err(usage("--atoms needs --molecule or --smiles"));
            }
            (None, None) => return Ok(None),
        };
        let request = self.absorbers.request(&[series.edge()], None);
        let prediction =
            self.absorbers.predict_record(record, &request, report)?.context(source)?;
        note_frame(&prediction, self.axis, report);
        Ok(Some(
            series
                .molecular_axis(&prediction.edges[0], self.axis)
                .with_context(|| self.source())?,
        ))
    }

    fn write_table(
        &self,
        out: &mut dyn Write,
        tilt: &Tilt,
        molecule: Option<MolecularAxis>,
    ) -> anyhow::Result<()> {
        let resonance = match molecule {
            Some(MolecularAxis { axis, resonance, shift_ev }) => format!(
                "{:.0} % along the molecule's axis {axis:.2}, predicted and shifted {shift_ev:+.2} eV",
                100.0 * resonance.axial_fraction
            ),
            None if self.plane => "a plane; the tilt is its normal's".into(),
            None => "a vector, such as a ring's π*".into(),
        };
        let values = [
            ("Tilt", format!("{} from the surface normal", tilt_text(tilt))),
            ("Order parameter", format!("{:.3}", tilt.order_parameter)),
            ("Window", self.window.to_string()),
            ("Polarisation", self.polarisation.to_string()),
            ("Resonance", resonance),
        ];
        write_summary(out, &self.source(), &values)?;
        let mut table = Columns::new([("Angle (°)", Right), ("Area", Right), ("Fit", Right)]);
        let digits = (4.0 - tilt.area_at(54.7).abs().log10().floor()).clamp(0.0, 20.0) as usize;
        for (&angle_deg, area) in tilt.angles_deg.iter().zip(&tilt.areas) {
            table.push([
                angle_deg.to_string(),
                format!("{area:.digits$}"),
                format!("{:.digits$}", tilt.area_at(angle_deg)),
            ]);
        }
        write!(out, "\n{table}")?;
        if (tilt.tilt_deg - 54.74).abs() < 2.0 {
            writeln!(out, "\nA tilt near 54.7° is also what a disordered film gives.")?;
        }
        Ok(())
    }

    fn figure(&self, series: &AngleSeries, tilt: &Tilt) -> Figure {
        let (from_ev, to_ev) = (self.window.start_ev(), self.window.end_ev());
        let curves = series.curves().into_iter().zip(&tilt.angles_deg);
        let spectra =
            Chart::new(PlotAxis::new(ENERGY_LABEL).range(from_ev - 3.0, to_ev + 12.0), "Intensity")
                .with_all(curves.map(|(curve, angle)| {
                    Series::line(curve.energies_ev(), curve.values()).label(format!("{angle}°"))
                }))
                .x_span(from_ev, to_ev);
        let [first, last] = tilt
            .angles_deg
            .iter()
            .fold([0.0, 90.0], |[low, high], angle| [angle.min(low), angle.max(high)]);
        let angles_deg: Vec<f64> =
            (0..=90).map(|step| first + (last - first) * f64::from(step) / 90.0).collect();
        let fitted: Vec<f64> = angles_deg.iter().map(|&angle| tilt.area_at(angle)).collect();
        let mut areas =
            Chart::new("Angle between beam and surface (°)", format!("Area in {}", self.window))
                .with(Series::line(&angles_deg, &fitted).label("Fit").colour(Colour::GREY))
                .with(
                    Series::points(&tilt.angles_deg, &tilt.areas)
                        .label("Measured")
                        .colour(Colour::INK)
                        .width(8.0),
                );
        if let Some(magic_deg) = magic_incidence_deg(self.polarisation) {
            areas = areas.x_rule(magic_deg);
        }
        Figure::new(2)
            .title(format!("Tilt {}", tilt_text(tilt)))
            .subtitle(short_name(&self.measured[0]))
            .with(spectra)
            .with(areas)
    }
}

fn tilt_text(tilt: &Tilt) -> String {
    match tilt.tilt_error_deg {
        Some(error_deg) => format!("{:.2}° ± {error_deg:.2}°", tilt.tilt_deg),
        None => format!("{:.2}°", tilt.tilt_deg),
    }
}
