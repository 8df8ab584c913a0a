//! A molecule's predicted spectra, their peaks and their figure.

use corehole_mol::{Element, Origin, Prepared, Structure};
use corehole_nn::EdgePrediction;
use corehole_plot::{EdgeCurves, Format, SiteCurves, render_prediction};
use corehole_spectra::{Edge, Peak, Window, assign_curve_peaks, assign_peaks};

use crate::Result;

/// A site whose expected error is above this is unlike those that the model was trained on.
pub const UNFAMILIAR_ERROR: f32 = 0.4;

/// The spectra of one molecule.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The place of its record in the input, from 0.
    pub record_index: usize,
    /// The atoms as the model saw them. Atom indices and directions refer to this.
    pub structure: Structure,
    /// Whether the positions were given or built.
    pub origin: Origin,
    /// Something about how the record was read that its user should be told.
    pub note: Option<&'static str>,
    /// By rising atomic number; never empty.
    pub edges: Vec<EdgePrediction>,
}

impl Prediction {
    pub(crate) fn new(record_index: usize, prepared: Prepared, edges: Vec<EdgePrediction>) -> Self {
        let Prepared { structure, origin, note } = prepared;
        Self { record_index, structure, origin, note, edges }
    }

    /// One edge, if it was predicted.
    pub fn edge(&self, edge: Edge) -> Option<&EdgePrediction> {
        self.edges.iter().find(|predicted| predicted.edge == edge)
    }

    /// The labels, such as `C3`, of the sites whose expected error is above [`UNFAMILIAR_ERROR`].
    pub fn unfamiliar_sites(&self) -> Vec<String> {
        let of_edge = |edge: &EdgePrediction| {
            let errors = edge.expected_errors().unwrap_or_default().iter().enumerate();
            errors
                .filter(|(_, error)| **error > UNFAMILIAR_ERROR)
                .map(|(site, _)| edge.label(site))
                .collect::<Vec<_>>()
        };
        self.edges.iter().flat_map(of_edge).collect()
    }

    /// The contents of a file with the molecule, the total and the sites.
    pub fn plot(&self, format: Format) -> Result<Vec<u8>> {
        let widen = |values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>();
        let curves = |edge: &EdgePrediction| {
            let site = |index: usize| {
                let site = edge.sites().map(|sites| &sites[index]);
                let tensor = site.filter(|_| format == Format::Html).map(|site| &site.tensor);
                SiteCurves {
                    atom_index: edge.atom_index(index),
                    spectrum: edge.site_spectrum(index).into_owned(),
                    binding_energy_ev: site.map(|site| site.binding_energy_ev),
                    expected_error: edge.expected_errors().map(|errors| errors[index]),
                    tensor: tensor.map(|tensor| tensor.components().map(<[f32]>::to_vec)),
                }
            };
            let names = edge.directions.iter().map(ToString::to_string);
            EdgeCurves {
                element: Element::from_number(edge.edge.atomic_number()).expect("C, N or O"),
                energies_ev: edge.grid.energies_ev(),
                spectrum: widen(edge.spectrum()),
                polarised: names.zip(edge.polarised().into_iter().map(widen)).collect(),
                sites: (0..edge.n_sites()).map(site).collect(),
            }
        };
        let edges: Vec<EdgeCurves> = self.edges.iter().map(curves).collect();
        Ok(render_prediction(&self.structure, &edges, format)?)
    }
}

/// An edge's main peaks, or one for each of `windows`, with the atoms that cause them.
pub fn peaks(edge: &EdgePrediction, windows: &[Window]) -> Result<Vec<Peak>> {
    if let Some(sites) = edge.sites() {
        return Ok(assign_peaks(sites, windows)?);
    }
    let spectra: Vec<_> = (0..edge.n_sites()).map(|site| edge.site_spectrum(site)).collect();
    let curves: Vec<_> = spectra
        .iter()
        .enumerate()
        .map(|(site, curve)| (edge.atom_index(site), &curve[..]))
        .collect();
    Ok(assign_curve_peaks(edge.grid, &curves, windows)?)
}

/// Rising atom indices as people count them, such as `C1,3-5`. A long list is cut short.
pub fn atom_list(edge: Edge, atom_indices: &[usize]) -> String {
    const MOST_RUNS: usize = 6;
    let runs = atom_indices.chunk_by(|a, b| a + 1 == *b);
    let mut parts: Vec<String> = (runs.take(MOST_RUNS + 1))
        .map(|run| match run {
            [only] => (only + 1).to_string(),
            [first, last] => format!("{},{}", first + 1, last + 1),
            _ => format!("{}-{}", run[0] + 1, run[run.len() - 1] + 1),
        })
        .collect();
    if let Some(extra) = parts.get_mut(MOST_RUNS) {
        *extra = format!("… ({} atoms)", atom_indices.len());
    }
    format!("{edge}{}", parts.join(","))
}
