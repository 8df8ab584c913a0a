//! JSON Lines: one object for each molecule and edge.

use std::borrow::Cow;
use std::io::{self, Write};

use corehole_mol::Origin;
use corehole_nn::EdgePrediction;
use corehole_spectra::{Direction, Edge};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use super::digits;
use crate::Prediction;

#[derive(Serialize)]
struct Line<'a> {
    record_index: usize,
    name: &'a str,
    formula: &'a str,
    geometry: &'static str,
    edge: Edge,
    energies_ev: Vec<f64>,
    spectrum: Curve<'a>,
    directions: &'a [Direction],
    #[serde(serialize_with = "curves")]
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
    tensor: Option<[Curve<'a>; 6]>,
    /// Only where there is no tensor, whose trace it would repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    spectrum: Option<Curve<'a>>,
    #[serde(serialize_with = "curves")]
    polarised: Cow<'a, [Vec<f32>]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_error: Option<f32>,
}

fn sites<S: Serializer>(edge: &&EdgePrediction, serializer: S) -> Result<S::Ok, S::Error> {
    let mut sequence = serializer.serialize_seq(Some(edge.n_sites()))?;
    for index in 0..edge.n_sites() {
        let site = edge.sites().map(|sites| &sites[index]);
        let spectrum = site.is_none().then(|| edge.site_spectrum(index));
        sequence.serialize_element(&Site {
            atom_index: edge.atom_index(index),
            binding_energy_ev: site.map(|site| site.binding_energy_ev as f32),
            tensor: site.map(|site| site.tensor.components().map(Curve)),
            spectrum: spectrum.as_deref().map(Curve),
            polarised: edge.site_polarised(index),
            expected_error: edge.expected_errors().map(|errors| errors[index]),
        })?;
    }
    sequence.end()
}

/// Values that reach the formatter all at once, which serde offers only for bytes.
struct Curve<'a>(&'a [f32]);

impl Serialize for Curve<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [_, ..] if self.0.iter().fold(true, |all, value| all & value.is_finite()) => {
                serializer.serialize_bytes(bytemuck::cast_slice(self.0))
            }
            other => other.serialize(serializer),
        }
    }
}

fn curves<S: Serializer>(curves: &[Vec<f32>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(curves.iter().map(|curve| Curve(curve)))
}

/// Compact JSON, in which bytes stand for a [`Curve`].
#[derive(Default)]
struct CurveFormatter {
    text: Vec<u8>,
}

impl Formatter for CurveFormatter {
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        let values: &[f32] = bytemuck::cast_slice(bytes);
        self.text.resize(values.len() * digits::ROOM + 1, 0);
        let text = &mut self.text[..];
        let end = values.iter().fold(0, |end, &value| digits::put(value, text, end));
        (text[0], text[end]) = (b'[', b']');
        out.write_all(&text[..=end])
    }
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
            spectrum: Curve(&edge.spectrum()),
            directions: &edge.directions,
            polarised: edge.polarised(),
            sites: edge,
        };
        let formatter = CurveFormatter::default();
        line.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, formatter))?;
        writeln!(out)?;
    }
    Ok(())
}
