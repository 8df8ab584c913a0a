//! Gathers sites with like spectra, so that a few curves can stand for any number of atoms.

use std::collections::BTreeMap;

use corehole_mol::Element;

use super::EdgeCurves;
use crate::{Colour, atom_label};

const MAX_GROUPS: usize = 8;
/// Spectra that differ by less than this share are those of equivalent atoms.
const TOLERANCE: f32 = 0.03;
const MAX_NAMED_RUNS: usize = 3;

/// Sites of one edge that share a curve and a colour.
pub(super) struct Group {
    /// Their places among the edge's sites.
    pub site_indices: Vec<usize>,
    pub atom_indices: Vec<usize>,
    pub colour: Colour,
    /// The sum over the sites.
    pub spectrum: Vec<f64>,
}

/// The groups of each edge. Colours run on from one edge to the next, as they share a drawing.
pub(super) fn group_sites(edges: &[EdgeCurves]) -> Vec<Vec<Group>> {
    let mut n_groups = 0;
    let group_edge = |edge: &EdgeCurves| {
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (site, seed) in nearest_seeds(edge).into_iter().enumerate() {
            members.entry(seed).or_default().push(site);
        }
        let mut members: Vec<Vec<usize>> = members.into_values().collect();
        members.sort_unstable();
        let group = |site_indices: Vec<usize>| {
            let sites = || site_indices.iter().map(|&site| &edge.sites[site]);
            let mut spectrum = vec![0.0; edge.energies_ev.len()];
            for site in sites() {
                spectrum
                    .iter_mut()
                    .zip(&site.spectrum)
                    .for_each(|(sum, &value)| *sum += f64::from(value));
            }
            let atom_indices = sites().map(|site| site.atom_index).collect();
            n_groups += 1;
            Group { site_indices, atom_indices, colour: Colour::category(n_groups - 1), spectrum }
        };
        members.into_iter().map(group).collect()
    };
    edges.iter().map(group_edge).collect()
}

/// Names a set of atoms briefly: `C1–C6`, or `C2, C5, C9 and 40 more`.
pub(super) fn describe(element: Element, atom_indices: &[usize]) -> String {
    let runs = atom_indices.chunk_by(|&a, &b| a + 1 == b);
    let named: Vec<&[usize]> = runs.take(MAX_NAMED_RUNS).collect();
    let name = |run: &&[usize]| {
        let [first, last] = [run[0], run[run.len() - 1]].map(|atom| atom_label(element, atom));
        match run.len() {
            1 => first,
            2 => format!("{first}, {last}"),
            _ => format!("{first}–{last}"),
        }
    };
    let names = named.iter().map(name).collect::<Vec<_>>().join(", ");
    match &atom_indices[named.iter().map(|run| run.len()).sum()..] {
        [] => names,
        [last] => format!("{names}, {}", atom_label(element, *last)),
        rest => format!("{names} and {} more", rest.len()),
    }
}

/// Farthest-first clustering: the site that is least like any seed so far becomes the next seed.
fn nearest_seeds(edge: &EdgeCurves) -> Vec<usize> {
    let mut nearest = vec![(0, f32::INFINITY); edge.sites.len()];
    for _ in 0..MAX_GROUPS {
        let farthest = nearest.iter().enumerate().rev().max_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let Some((seed, _)) = farthest.filter(|(_, (_, distance))| *distance > TOLERANCE) else {
            break;
        };
        for (site, nearest) in edge.sites.iter().zip(&mut nearest) {
            let distance = relative_distance(&site.spectrum, &edge.sites[seed].spectrum);
            if distance < nearest.1 {
                *nearest = (seed, distance);
            }
        }
    }
    nearest.into_iter().map(|(seed, _)| seed).collect()
}

fn relative_distance(a: &[f32], b: &[f32]) -> f32 {
    let (mut difference, mut size) = (0.0, f32::MIN_POSITIVE);
    for (a, b) in a.iter().zip(b) {
        difference += (a - b) * (a - b);
        size += (a * a + b * b) / 2.0;
    }
    (difference / size).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atoms_are_named_in_runs() {
        let carbons = |atoms: &[usize]| describe(Element::C, atoms);
        assert_eq!(carbons(&[0, 1, 2, 3, 4, 5]), "C1–C6");
        assert_eq!(carbons(&[1, 2, 7, 9, 11]), "C2, C3, C8, C10, C12");
        assert_eq!(carbons(&[0, 2, 4, 6, 7, 8]), "C1, C3, C5 and 3 more");
    }
}
