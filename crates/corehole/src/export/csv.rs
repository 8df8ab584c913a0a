//! CSV in long form: a row for each energy, first of an edge's total and then of each site.

use std::io::{self, Write};

use corehole_nn::EdgePrediction;

use super::{csv_row, digits, spreadsheet_text};
use crate::Prediction;

/// Rows are gathered up to this size, at which they are still in the cache when they are written.
const BLOCK_BYTES: usize = 1 << 14;

pub(super) fn write_header(edge: &EdgePrediction, out: &mut impl Write) -> io::Result<()> {
    let fixed = "record_index name formula edge site atom_index binding_energy_ev expected_error energy_ev spectrum";
    let polarised = edge.directions.iter().map(|direction| format!("polarised_{direction}"));
    let components =
        ["xx", "yy", "zz", "xy", "xz", "yz"].into_iter().filter(|_| edge.sites().is_some());
    out.write_all(&csv_row(
        fixed.split(' ').map(String::from).chain(polarised).chain(components.map(String::from)),
    ))
}

pub(super) fn write(prediction: &Prediction, out: &mut impl Write) -> io::Result<()> {
    let (name, formula) =
        (spreadsheet_text(&prediction.structure.name), prediction.structure.formula());
    let optional = |value: Option<f32>| value.map_or(String::new(), |value| value.to_string());
    for edge in &prediction.edges {
        let molecule = [
            prediction.record_index.to_string(),
            name.to_string(),
            formula.clone(),
            edge.edge.to_string(),
        ];
        let energies: Vec<_> = edge.grid.energies_ev().into_iter().map(energy_cell).collect();
        let mut write_rows = |site: [String; 4], curves: Vec<&[f32]>| {
            // The cells that repeat are quoted once; numbers need no quotes.
            let start = csv_row(molecule.iter().cloned().chain(site));
            write_rows(&start[..start.len() - 1], &energies, &curves, out)
        };
        let (spectrum, polarised, tensor) = (edge.spectrum(), edge.polarised(), edge.tensor());
        let total = ["total".into(), String::new(), String::new(), String::new()];
        write_rows(total, curves(&spectrum, &polarised, tensor.as_ref()))?;
        for index in 0..edge.n_sites() {
            let site = edge.sites().map(|sites| &sites[index]);
            let cells = [
                edge.label(index),
                edge.atom_index(index).to_string(),
                optional(site.map(|site| site.binding_energy_ev as f32)),
                optional(edge.expected_errors().map(|errors| errors[index])),
            ];
            let (spectrum, polarised) = (edge.site_spectrum(index), edge.site_polarised(index));
            write_rows(cells, curves(&spectrum, &polarised, site.map(|site| &site.tensor)))?;
        }
    }
    Ok(())
}

/// A comma and the energy, rounded to four decimals, with the length of that.
type EnergyCell = ([u8; digits::ROOM], usize);

fn energy_cell(energy_ev: f64) -> EnergyCell {
    let mut cell = [0; _];
    let length = digits::put(((energy_ev * 1e4).round() / 1e4) as f32, &mut cell, 0);
    (cell, length)
}

fn write_rows(
    start: &[u8],
    energies: &[EnergyCell],
    curves: &[&[f32]],
    out: &mut impl Write,
) -> io::Result<()> {
    let longest_row = start.len() + (1 + curves.len()) * digits::ROOM + 1;
    let (mut block, mut end) = (vec![0; BLOCK_BYTES + longest_row], 0);
    for (bin, (energy, length)) in energies.iter().enumerate() {
        block[end..][..start.len()].copy_from_slice(start);
        block[end + start.len()..][..energy.len()].copy_from_slice(energy);
        end += start.len() + length;
        for curve in curves {
            end = digits::put(curve[bin], &mut block, end);
        }
        block[end] = b'\n';
        end += 1;
        if end > BLOCK_BYTES {
            out.write_all(&block[..std::mem::take(&mut end)])?;
        }
    }
    out.write_all(&block[..end])
}

fn curves<'a>(
    spectrum: &'a [f32],
    polarised: &'a [Vec<f32>],
    tensor: Option<&'a corehole_spectra::TensorSpectrum>,
) -> Vec<&'a [f32]> {
    let components = tensor.into_iter().flat_map(|tensor| tensor.components());
    [spectrum].into_iter().chain(polarised.iter().map(Vec::as_slice)).chain(components).collect()
}
