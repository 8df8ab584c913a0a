//! CSV in long form: a row for each energy, first of an edge's total and then of each site.

use std::io::{self, Write};

use corehole_nn::EdgePrediction;

use super::{csv_row, spreadsheet_text};
use crate::Prediction;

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
        let energies: Vec<String> =
            edge.grid.energies_ev().iter().map(|energy| format!(",{energy:.4}")).collect();
        let mut write_rows = |site: [String; 4], curves: Vec<&[f32]>| {
            // The cells that repeat are quoted once; numbers need no quotes.
            let start = csv_row(molecule.iter().cloned().chain(site));
            let mut digits = zmij::Buffer::new();
            for (bin, energy) in energies.iter().enumerate() {
                out.write_all(&start[..start.len() - 1])?;
                out.write_all(energy.as_bytes())?;
                for curve in &curves {
                    out.write_all(b",")?;
                    out.write_all(digits.format(curve[bin]).as_bytes())?;
                }
                out.write_all(b"\n")?;
            }
            io::Result::Ok(())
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

fn curves<'a>(
    spectrum: &'a [f32],
    polarised: &'a [Vec<f32>],
    tensor: Option<&'a corehole_spectra::TensorSpectrum>,
) -> Vec<&'a [f32]> {
    let components = tensor.into_iter().flat_map(|tensor| tensor.components());
    [spectrum].into_iter().chain(polarised.iter().map(Vec::as_slice)).chain(components).collect()
}
