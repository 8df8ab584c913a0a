//! A model's errors on the test split, by the size and the chemistry of the molecules.

use std::collections::BTreeSet;

use corehole::Result;
use corehole::data::{Dataset, Labelled, Split};
use corehole::export::{Align, Columns};
use corehole::nn::{EdgeScore, Evaluation, SpectrumModel};
use corehole::spectra::Edge;

use crate::statistics::shown;

/// In atoms besides hydrogen.
const SIZES: [(&str, usize, usize); 3] =
    [("Up to 9 heavy atoms", 0, 9), ("10 to 14", 10, 14), ("15 and more", 15, usize::MAX)];

/// The median tensor errors and the mean errors of the binding energies, for each size and `source`.
pub fn run(model: &SpectrumModel, data: &Dataset) -> Result<Columns> {
    let evaluation = model.evaluate(data, Some(Split::Test))?;
    let headings = ["Molecules", "C", "N", "O", "C 1s (eV)", "N 1s", "O 1s"];
    let headings = headings.map(|heading| (heading, Align::Right));
    let mut table = Columns::new([("Test split", Align::Left)].into_iter().chain(headings));
    let mut push = |name: &str, is_member: &dyn Fn(&Labelled) -> bool| {
        let scores = scores_of(&evaluation, data, is_member);
        let cells = |value: fn(&EdgeScore) -> Option<f64>| {
            Edge::ALL.map(|edge| shown(scores.iter().find(|one| one.edge == edge).and_then(value)))
        };
        let count = data.part(Split::Test).filter(|molecule| is_member(molecule)).count();
        let errors = [cells(|one| one.median_tensor_error), cells(|one| one.binding_mae_ev)];
        table.push([name.to_owned(), count.to_string()].into_iter().chain(errors.concat()));
    };
    push("All", &|_| true);
    for (name, least, most) in SIZES {
        push(name, &|molecule| (least..=most).contains(&molecule.structure.heavy_atoms()));
    }
    for name in data.part(Split::Test).filter_map(source).collect::<BTreeSet<_>>() {
        push(name, &|molecule| source(molecule) == Some(name));
    }
    Ok(table)
}

/// The scores of some of the evaluated molecules.
pub(crate) fn scores_of(
    evaluation: &Evaluation,
    data: &Dataset,
    is_member: &dyn Fn(&Labelled) -> bool,
) -> Vec<EdgeScore> {
    let sites = evaluation.sites.iter();
    let sites = sites.filter(|site| is_member(&data.molecules[site.molecule_index]));
    Evaluation { sites: sites.cloned().collect() }.edges()
}

pub(crate) fn source(molecule: &Labelled) -> Option<&str> {
    molecule.info.get("source").map(String::as_str)
}
