//! JSON Lines: one object for each molecule and edge.

use std::borrow::Cow;
use std::io::{self, Write};

use corehole_mol::Origin;
use corehole_nn::EdgePrediction;
use corehole_spectra::{Direction, Edge};
use serde::{Serialize, Serializer};

use crate::Prediction;

#[derive(Serialize)]
struct Line<'a> {
    record_index: usize,
    name: &'a str,
    formula: &'a str,
    geometry: &'static str,
    edge: Edge,
    energies_ev: Vec<f64>,
    spectrum: Vec<f32>,
    directions: &'a [Direction],
    polarised: Vec<Vec<f32>>,
    #[serde(serialize_with = "sites")]
    sites: &'a EdgePrediction,
}

#[derive(Serialize)]
struct Site<'a> {
    atom_index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    binding_energy_ev: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tensor: Option<[&'a [f32]; 6]>,
    /// Only where there is no tensor, whose trace it would repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    spectrum: Option<Cow<'a, [f32]>>,
    polarised: Cow<'a, [Vec<f32>]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_error: Option<f32>,
}

fn sites<S: Serializer>(edge: &&EdgePrediction, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq((0..edge.n_sites()).map(|index| {
        let site = edge.sites().map(|sites| &sites[index]);
        Site {
            atom_index: edge.atom_index(index),
            binding_energy_ev: site.map(|site| site.binding_energy_ev as f32),
            tensor: site.map(|site| site.tensor.components()),
            spectrum: site.is_none().then(|| edge.site_spectrum(index)),
            polarised: edge.site_polarised(index),
            expected_error: edge.expected_errors().map(|errors| errors[index]),
        }
    }))
}

pub(super) fn write(prediction: &Prediction, out: &mut impl Write) -> io::Result<()> {
    let formula = prediction.structure.formula();
    for edge in &prediction.edges {
        let line = Line {
            record_index: prediction.record_index,
            name: &prediction.structure.name,
            formula: &formula,
            geometry: match prediction.origin {
                Origin::Given => "given",
                Origin::HydrogensAdded => "hydrogens added",
                Origin::Built => "built",
            },
            edge: edge.edge,
            energies_ev: edge.grid.energies_ev(),
            spectrum: edge.spectrum(),
            directions: &edge.directions,
            polarised: edge.polarised(),
            sites: edge,
        };
        serde_json::to_writer(&mut *out, &line)?;
        writeln!(out)?;
    }
    Ok(())
}
