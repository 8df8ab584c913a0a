//! A prediction for reading: binding energies, and the main peaks with their atoms and directions.

use std::io::{self, Write};

use corehole_mol::Origin;
use corehole_nn::EdgePrediction;
use corehole_spectra::{Edge, Peak, Window, xps_lines};

use super::Align::{Left, Right};
use super::{Columns, terminal_text};
use crate::{Prediction, UNFAMILIAR_ERROR, atom_list, peaks};

const MOST_LINES: usize = 60;
const MOST_SHARES: usize = 3;
const LEAST_SHARE: f64 = 0.1;

pub(super) fn write(
    prediction: &Prediction,
    windows: &[Window],
    out: &mut impl Write,
) -> io::Result<()> {
    let structure = &prediction.structure;
    let origin = match prediction.origin {
        Origin::Given => "",
        Origin::HydrogensAdded => ", hydrogens added",
        Origin::Built => ", 3D structure built",
    };
    let title = format!("{}  {}", terminal_text(&structure.name), structure.formula());
    writeln!(out, "{}  (record {}{origin})", title.trim_start(), prediction.record_index + 1)?;
    for edge in &prediction.edges {
        writeln!(out, "\n{} K edge", edge.edge)?;
        write_sites(edge, out)?;
        let on_edge: Vec<_> =
            windows.iter().filter_map(|window| window.overlap(edge.grid.into())).collect();
        match peaks(edge, &on_edge) {
            Ok(peaks) => write!(out, "{}", peak_table(edge.edge, &peaks))?,
            Err(cause) => writeln!(out, "  No peaks: {cause}")?,
        }
    }
    Ok(())
}

fn write_sites(edge: &EdgePrediction, out: &mut impl Write) -> io::Result<()> {
    let Some(sites) = edge.sites() else { return Ok(()) };
    let lines = xps_lines(sites);
    let mut table = Columns::new([
        ("Atoms", Left),
        ("1s binding energy (eV)", Right),
        ("Expected error", Right),
        ("", Left),
    ]);
    for line in lines.iter().take(MOST_LINES) {
        let site = sites.partition_point(|site| site.atom_index < line.atom_indices[0]);
        let error = edge.expected_errors().map(|errors| errors[site]);
        table.push([
            atom_list(edge.edge, &line.atom_indices),
            format!("{:.2}", line.binding_energy_ev),
            error.map_or(String::new(), |error| format!("{:.0} %", 100.0 * error)),
            if error > Some(UNFAMILIAR_ERROR) {
                "unlike the training data".into()
            } else {
                String::new()
            },
        ]);
    }
    write!(out, "{table}")?;
    if lines.len() > MOST_LINES {
        writeln!(out, "  … and {} more, which the other formats hold", lines.len() - MOST_LINES)?;
    }
    writeln!(out)
}

fn peak_table(edge: Edge, peaks: &[Peak]) -> Columns {
    let mut table = Columns::new([
        ("Peak (eV)", Right),
        ("", Left),
        ("Height (1/eV)", Right),
        ("Atoms", Left),
        ("Polarisation", Left),
    ]);
    for peak in peaks {
        let shares = peak.shares.iter().take(MOST_SHARES).enumerate();
        let shares = shares.filter(|(rank, share)| *rank == 0 || share.share >= LEAST_SHARE);
        let shares: Vec<String> = shares
            .map(|(_, share)| {
                format!("{} {:.0} %", atom_list(edge, &share.atom_indices), 100.0 * share.share)
            })
            .collect();
        table.push([
            format!("{:.2}", peak.energy_ev),
            if peak.is_shoulder { "shoulder".into() } else { String::new() },
            format!("{:.4}", peak.height),
            shares.join("; "),
            peak.polarisation.map_or(String::new(), |polarisation| polarisation.to_string()),
        ]);
    }
    table
}
