//! The interactive report: one HTML file with its data, script and style inside.

use corehole_mol::{Element, Structure};
use serde_json::{Value, json};

use super::groups::{Group, describe, group_sites};
use super::{EdgeCurves, SiteCurves, heading, largest_error};
use crate::canvas::svg::escape;
use crate::drawing::view::best_view;
use crate::drawing::{MAX_ATOMS_WITH_BONDS, plain_colour, radius_angstrom, visible_bonds};

/// A site takes about 5 kB. Past this many, the report keeps only the sum of each group.
const MAX_SEPARATE_SITES: usize = 2_000;
/// Curves are stored as whole numbers up to this.
const FULL_SCALE: f64 = 9_999.0;

const SCRIPT: &str = concat!(
    include_str!("spectra.js"),
    include_str!("molecule.js"),
    include_str!("chart.js"),
    include_str!("report.js"),
);

pub(super) fn report(structure: &Structure, edges: &[EdgeCurves]) -> String {
    let keeps_sites =
        edges.iter().map(|edge| edge.sites.len()).sum::<usize>() <= MAX_SEPARATE_SITES;
    let groups = group_sites(edges);
    let edges: Vec<Value> = edges
        .iter()
        .zip(&groups)
        .map(|(edge, groups)| edge_data(edge, groups, keeps_sites))
        .collect();
    let [title, subtitle] = heading(structure);
    let data = json!({ "molecule": molecule_data(structure), "edges": edges });
    format!(
        include_str!("report.html"),
        title = escape(&title),
        subtitle = escape(&subtitle),
        style = include_str!("report.css"),
        // No name can then close the script element or open a comment in it.
        data = data.to_string().replace('<', "\\u003c"),
        script = SCRIPT,
    )
}

fn molecule_data(structure: &Structure) -> Value {
    let is_large = structure.elements.len() > MAX_ATOMS_WITH_BONDS;
    let atom = |(&element, position): (&Element, &[f64; 3])| {
        let radius = if is_large && element == Element::H { 0.0 } else { radius_angstrom(element) };
        let position = position.map(|value| (value * 1e3).round() / 1e3);
        json!([element.symbol(), position, radius, plain_colour(element).to_string()])
    };
    let view: [[f64; 3]; 3] = best_view(&structure.positions_angstrom).transpose().into();
    json!({
        "atoms": structure.elements.iter().zip(&structure.positions_angstrom).map(atom).collect::<Vec<_>>(),
        "bonds": if is_large { Vec::new() } else { visible_bonds(structure) },
        "view": view,
    })
}

fn edge_data(edge: &EdgeCurves, groups: &[Group], keeps_sites: bool) -> Value {
    let group_data = |group: &Group| {
        let sites: Vec<&SiteCurves> =
            group.site_indices.iter().map(|&site| &edge.sites[site]).collect();
        let parts = sites.chunks(if keeps_sites { 1 } else { sites.len() });
        json!({
            "label": describe(edge.element, &group.atom_indices),
            "colour": group.colour.to_string(),
            "parts": parts.map(|sites| part_data(edge, sites)).collect::<Vec<_>>(),
        })
    };
    json!({
        "element": edge.element.symbol(),
        "energies": edge.energies_ev,
        "polarised": edge.polarised,
        "groups": groups.iter().map(group_data).collect::<Vec<_>>(),
    })
}

/// What one click selects: the six curves of these sites' summed tensor, or else their spectrum.
fn part_data(edge: &EdgeCurves, sites: &[&SiteCurves]) -> Value {
    let has_tensor = sites.iter().all(|site| site.tensor.is_some());
    let mut sums = vec![vec![0.0; edge.energies_ev.len()]; if has_tensor { 6 } else { 1 }];
    for site in sites {
        let curves = match &site.tensor {
            Some(tensor) if has_tensor => &tensor[..],
            _ => std::slice::from_ref(&site.spectrum),
        };
        for (sum, curve) in sums.iter_mut().zip(curves) {
            sum.iter_mut().zip(curve).for_each(|(sum, &value)| *sum += f64::from(value));
        }
    }
    let unit =
        sums.iter().flatten().map(|value: &f64| value.abs()).fold(0.0, f64::max) / FULL_SCALE;
    let in_units =
        |curve: &Vec<f64>| curve.iter().map(|value| (value / unit).round() as i16).collect();
    let atoms: Vec<usize> = sites.iter().map(|site| site.atom_index).collect();
    json!({
        "label": describe(edge.element, &atoms),
        "atoms": atoms,
        "bindingEnergy": sites[0].binding_energy_ev.filter(|_| sites.len() == 1),
        "expectedError": largest_error(sites.iter().copied()),
        "unit": unit,
        "curves": sums.iter().map(in_units).collect::<Vec<Vec<i16>>>(),
    })
}
