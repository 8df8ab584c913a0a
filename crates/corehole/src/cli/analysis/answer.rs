//! The formats of the analyses, and writing a result with its plot.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use corehole_plot::Figure;
use corehole_spectra::{CurveTable, Edge, Microscope};
use serde::Serialize;

use crate::AtomicFile;
use crate::cli::output::{Output, choose_format, plot_path, protect};
use crate::export::terminal_text;

pub(super) const ENERGY_LABEL: &str = "Energy (eV)";
pub(super) const STRENGTH_LABEL: &str = "Oscillator strength (1/eV)";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Csv,
    Xdi,
    Msa,
    Nrss,
    Cyrsoxs,
}

pub(super) const ROW_FORMATS: &[Format] = &[Format::Table, Format::Json, Format::Csv];
pub(super) const CURVE_FORMATS: &[Format] =
    &[Format::Table, Format::Json, Format::Csv, Format::Xdi, Format::Msa];

#[derive(clap::Args)]
pub(super) struct Destination {
    /// [default: from the extension of -o, else table]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the result as .svg, .png or .html
    #[arg(long, value_name = "FILE", value_parser = plot_path)]
    plot: Option<PathBuf>,
}

/// Narrows `--format` to a command's own formats.
pub(super) fn only(formats: &'static [Format]) -> impl Fn(clap::Arg) -> clap::Arg {
    move |argument| {
        let names =
            PossibleValuesParser::new(formats.iter().filter_map(ValueEnum::to_possible_value));
        argument.value_parser(names.try_map(|name| Format::from_str(&name, true)))
    }
}

impl Destination {
    /// Settles the format, and makes sure that no input would be replaced.
    pub fn format<'a>(
        &'a self,
        formats: &[Format],
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> anyhow::Result<Format> {
        protect(inputs, [&self.output, &self.plot].into_iter().flatten())?;
        let from_path = |path: &Path| {
            let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
            let meant: &[Format] = match name.rsplit_once('.')?.1 {
                "json" | "jsonl" | "ndjson" => &[Format::Json],
                "csv" => &[Format::Csv],
                "xdi" => &[Format::Xdi],
                "msa" | "emsa" => &[Format::Msa],
                "tsv" | "nrss" => &[Format::Nrss],
                "txt" => &[Format::Nrss, Format::Table],
                _ => &[],
            };
            meant.iter().copied().find(|format| formats.contains(format))
        };
        choose_format(self.format, self.output.as_deref(), from_path, Format::Table)
    }

    /// Writes the result and, if one was asked for, the plot.
    pub fn deliver(
        &self,
        write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
        draw: impl FnOnce() -> anyhow::Result<Figure>,
    ) -> anyhow::Result<()> {
        let mut output = Output::create(self.output.as_deref())?;
        write(&mut output)?;
        output.commit()?;
        if let Some(path) = &self.plot {
            AtomicFile::write_whole(
                path,
                &draw()?.render(corehole_plot::Format::from_path(path)?)?,
            )?;
        }
        Ok(())
    }
}

pub(super) fn write_json(out: &mut dyn Write, object: &impl Serialize) -> anyhow::Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string(object)?)?)
}

/// A heading, and under it values with their names.
pub(super) fn write_summary(
    out: &mut dyn Write,
    heading: &str,
    values: &[(&str, String)],
) -> anyhow::Result<()> {
    writeln!(out, "{}", terminal_text(heading))?;
    let width = values.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    for (name, value) in values {
        writeln!(out, "  {name:width$}  {}", terminal_text(value))?;
    }
    Ok(())
}

/// Writes each edge's curves as CSV, one edge under the other, or a single edge's as XDI or MSA.
pub(super) fn write_curves(
    out: &mut dyn Write,
    format: Format,
    title: &str,
    edges: &[(Edge, CurveTable)],
    microscope: Option<&Microscope>,
) -> anyhow::Result<()> {
    match (format, edges) {
        (Format::Xdi, [(edge, table)]) => table.write_xdi(out, title, *edge)?,
        (Format::Msa, [(_, table)]) => table.write_msa(out, title, microscope)?,
        (Format::Csv, [(_, first), others @ ..]) => {
            let mut table = first.clone();
            others.iter().try_for_each(|(_, other)| table.append(other))?;
            table.write_csv(out)?;
        }
        _ => {
            let symbols: Vec<&str> = edges.iter().map(|(edge, _)| edge.symbol()).collect();
            bail!("XDI and MSA files hold one edge: choose {} with --edge", symbols.join(" or "));
        }
    }
    Ok(())
}
