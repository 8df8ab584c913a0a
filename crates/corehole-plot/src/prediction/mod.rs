//! The figure of a prediction: the molecule, and for each edge its sites and polarisations.

mod groups;
mod report;

use corehole_mol::{Element, Structure};

use crate::{Chart, Colour, Drawing, Error, Figure, Format, Series};
use groups::{Group, describe, group_sites};

const ENERGY: &str = "Photon energy (eV)";
const INTENSITY: &str = "Oscillator strength (eV⁻¹)";

/// One edge of a molecule. Every curve has a value for each of `energies_ev`.
#[derive(Clone, Debug)]
pub struct EdgeCurves {
    /// The absorbing element.
    pub element: Element,
    /// The grid.
    pub energies_ev: Vec<f64>,
    /// The sum over the sites, averaged over orientations.
    pub spectrum: Vec<f64>,
    /// The name of each polarisation that was asked for, such as `z`, and its sum over the sites.
    pub polarised: Vec<(String, Vec<f64>)>,
    /// The absorbing atoms, in the order of the structure.
    pub sites: Vec<SiteCurves>,
}

/// One absorbing atom.
#[derive(Clone, Debug, Default)]
pub struct SiteCurves {
    /// Its place in the structure.
    pub atom_index: usize,
    /// Its spectrum, averaged over orientations.
    pub spectrum: Vec<f32>,
    /// Its 1s binding energy, if the model gives one. Only the HTML report shows it.
    pub binding_energy_ev: Option<f64>,
    /// The relative error to expect in its tensor, if the model gives one.
    pub expected_error: Option<f32>,
    /// The curves xx, yy, zz, xy, xz and yz, if the model gives a tensor. Only the HTML report
    /// reads them, so other formats can save the memory.
    pub tensor: Option<[Vec<f32>; 6]>,
}

/// The contents of a file that shows a prediction: [`prediction_figure`] as SVG or PNG, or the
/// interactive report as HTML.
pub fn render_prediction(
    structure: &Structure,
    edges: &[EdgeCurves],
    format: Format,
) -> Result<Vec<u8>, Error> {
    match format {
        Format::Html => Ok(report::report(structure, edges).into_bytes()),
        Format::Svg | Format::Png => prediction_figure(structure, edges).render(format),
    }
}

/// The molecule beside a row for each edge: its sites stacked up to the total, then any polarised curves.
///
/// Equivalent sites share one layer, their sum. So do the most alike sites of an edge that would
/// otherwise have more than eight layers.
pub fn prediction_figure(structure: &Structure, edges: &[EdgeCurves]) -> Figure {
    let groups = group_sites(edges);
    let is_polarised = edges.iter().any(|edge| !edge.polarised.is_empty());
    let width = if is_polarised { 460 } else { 620 };
    let height = if edges.len() > 1 { 170 } else { 270 };
    let [title, subtitle] = heading(structure);
    let mut figure = Figure::new(1 + usize::from(is_polarised))
        .title(title)
        .subtitle(subtitle)
        .panel_size(width, height)
        .beside(labelled_drawing(structure, &groups));
    for (edge, groups) in edges.iter().zip(&groups) {
        figure = figure.with(sites_chart(edge, groups));
        if is_polarised {
            figure = figure.with(polarised_chart(edge));
        }
    }
    figure
}

/// The name and the formula, or only the formula.
fn heading(structure: &Structure) -> [String; 2] {
    let lower = |character: char| {
        character
            .to_digit(10)
            .and_then(|digit| char::from_u32(u32::from('₀') + digit))
            .unwrap_or(character)
    };
    let formula = structure.formula().chars().map(lower).collect();
    match structure.name.trim() {
        "" => [formula, String::new()],
        name => [name.to_owned(), formula],
    }
}

fn labelled_drawing(structure: &Structure, groups: &[Vec<Group>]) -> Drawing {
    // The atoms that head the legend's entries come first, to be labelled even in a crowd.
    let firsts = groups.iter().flatten().map(|group| (&group.atom_indices[..1], group.colour));
    let others = groups.iter().flatten().map(|group| (&group.atom_indices[1..], group.colour));
    firsts.chain(others).fold(Drawing::new(structure), |drawing, (atoms, colour)| {
        drawing.label(atoms.iter().copied(), colour)
    })
}

fn sites_chart(edge: &EdgeCurves, groups: &[Group]) -> Chart {
    let mut below = vec![0.0; edge.energies_ev.len()];
    let layers = groups.iter().map(|group| {
        let above: Vec<f64> = below.iter().zip(&group.spectrum).map(|(a, b)| a + b).collect();
        let layer = Series::band(&edge.energies_ev, &below, &above).colour(group.colour);
        below = above;
        let mut label = describe(edge.element, &group.atom_indices);
        if let Some(error) = largest_error(group.site_indices.iter().map(|&site| &edge.sites[site]))
        {
            label += &format!(" ({:.0} %)", 100.0 * error);
        }
        layer.opacity(0.72).label(label)
    });
    let total = Series::line(&edge.energies_ev, &edge.spectrum).colour(Colour::INK).label("Total");
    let remark = largest_error(&edge.sites).map_or("", |_| " (expected errors)");
    let chart = Chart::new(ENERGY, INTENSITY).title(format!("{} K-edge{remark}", edge.element));
    let chart = chart.with_all(layers).with(total);
    main_peaks(edge).into_iter().fold(chart, |chart, [energy_ev, height]| {
        chart.marker(energy_ev, height, format!("{energy_ev:.1}"))
    })
}

fn largest_error<'a>(sites: impl IntoIterator<Item = &'a SiteCurves>) -> Option<f32> {
    sites.into_iter().filter_map(|site| site.expected_error).reduce(f32::max)
}

fn polarised_chart(edge: &EdgeCurves) -> Chart {
    // Symmetry often makes two of the curves equal, and dashes let both show.
    let curves = edge.polarised.iter().enumerate().map(|(index, (name, curve))| {
        let series = Series::line(&edge.energies_ev, curve).label(format!("E along {name}"));
        if index % 2 == 1 { series.dashed() } else { series }
    });
    let average = Series::line(&edge.energies_ev, &edge.spectrum).colour(Colour::GREY).dotted();
    let chart = Chart::new(ENERGY, INTENSITY).title(format!("{} K-edge, polarised", edge.element));
    chart.with_all(curves).with(average.label("Average"))
}

/// The energies and heights of up to four peaks of the total, the most prominent first.
fn main_peaks(edge: &EdgeCurves) -> Vec<[f64; 2]> {
    let curve = &edge.spectrum;
    let least_prominence = 0.04 * curve.iter().copied().fold(0.0, f64::max);
    let mut peaks = Vec::new();
    for (bin, (&height, &energy_ev)) in curve.iter().zip(&edge.energies_ev).enumerate() {
        // How far the curve falls on each side before it rises above this point.
        let left = curve[..bin].iter().rev().take_while(|&&other| other < height);
        let right = curve[bin..].iter().take_while(|&&other| other <= height);
        let valley =
            left.copied().fold(height, f64::min).max(right.copied().fold(height, f64::min));
        if height - valley > least_prominence {
            peaks.push((height - valley, [energy_ev, height]));
        }
    }
    peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
    peaks.into_iter().take(4).map(|(_, peak)| peak).collect()
}
