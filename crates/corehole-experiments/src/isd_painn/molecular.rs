//! Figures S3 to S7: molecular spectra, as sums over sites.

use corehole::data::{Labelled, Split};
use corehole::export::{Align, Columns};
use corehole::mol::Element;
use corehole::plot::{Colour, Drawing, Figure, Panel, Series};
use corehole::spectra::metrics::mse;
use corehole::{Error, Result};
use rayon::prelude::*;

use super::spectra::{Xyz, network_line, ranks_percent, sorted_chart, spectrum_chart};
use super::splits::{cf3_census, has_cf3};
use super::study::Trained;
use super::{AXES, NETWORKS, Study};
use crate::statistics::{at_percentile, mean};
use crate::{Finding, Report};

const PERCENTILES: [usize; 5] = [0, 25, 50, 75, 100];
/// The molecules at those percentiles in the paper.
const PAPER_MOLECULES: [&str; 5] = ["qm9-273", "qm9-10228", "qm9-10578", "qm9-16771", "qm9-23880"];

/// The error of one molecule's spectrum for one axis.
#[derive(Clone, Copy)]
struct Scored<'a> {
    molecule: &'a Labelled,
    axis: usize,
    mses: [f64; 2],
}

/// Figures S3 to S7: the test molecules at five percentiles of the error, and the paper's five.
pub fn molecular(study: &Study) -> Result<Report> {
    let trained = study.on_random_split()?;
    let scores = score(study, &trained)?;
    let sorted = [0, 1].map(|network| {
        let mut sorted = scores.clone();
        sorted.sort_by(|a, b| a.mses[network].total_cmp(&b.mses[network]));
        sorted
    });
    let mses = [0, 1].map(|n| sorted[n].iter().map(|score| score.mses[n]).collect::<Vec<_>>());

    let headings = ["Mean", "Least", "25th", "Median", "75th", "Worst"].map(|h| (h, Align::Right));
    let mut table = Columns::new([("Test MSE", Align::Left)].into_iter().chain(headings));
    for (name, mses) in NETWORKS.into_iter().zip(&mses) {
        let percentiles = PERCENTILES.map(|percent| *at_percentile(mses, percent));
        let cells = [mean(mses)].into_iter().chain(percentiles).map(|mse| format!("{mse:.3}"));
        table.push([name.to_owned()].into_iter().chain(cells));
    }
    let [worst, tensor_worst] = sorted.each_ref().map(|sorted| at_percentile(sorted, 100).molecule);
    let name = |molecule: &Labelled| {
        format!("{} ({})", molecule.structure.name, molecule.structure.formula())
    };
    let is_testable = scores.iter().any(|score| has_cf3(&score.molecule.structure));
    let finding = Finding::new(
        "The worst molecule holds CF3, as fluorine was rare in training.",
        format!(
            "ISD-PaiNN's worst is {}; the tensor network's is {}. {}",
            name(worst),
            name(tensor_worst),
            cf3_census(&trained.data)
        ),
        is_testable.then(|| has_cf3(&worst.structure)),
    );

    let (lab, ranks) = (&study.lab, ranks_percent(scores.len()));
    let curves = [0, 1].map(|network| network_line(network, &ranks, &mses[network]));
    let curves = Figure::new(1).with(sorted_chart("Each molecule and axis").with_all(curves));
    let rows = sorted[0].iter().map(|Scored { molecule, axis, mses }| {
        let [isd, tensor] = mses.map(|mse| mse.to_string());
        [molecule.structure.name.clone(), AXES[*axis].to_owned(), isd, tensor]
    });
    let mut files = vec![
        lab.write_figure("molecular-errors.png", &curves)?,
        lab.write_csv("molecular.csv", "molecule,axis,isd_painn_mse,tensor_mse", rows)?,
    ];
    let ours = PERCENTILES.map(|percent| {
        let score = at_percentile(&sorted[0], percent);
        (format!("{percent} % along {}: ", AXES[score.axis]), score.molecule)
    });
    let theirs = PAPER_MOLECULES.iter().filter_map(|name| {
        let score = scores.iter().find(|score| score.molecule.structure.name == *name)?;
        Some((String::new(), score.molecule))
    });
    for (file, title, molecules) in [
        ("molecular.png", "Molecules by percentile of ISD-PaiNN's error", ours.to_vec()),
        ("molecular-paper.png", "The paper's molecules", theirs.collect()),
    ] {
        if !molecules.is_empty() {
            files.push(lab.write_figure(file, &figure(study, &trained, &molecules)?.title(title))?);
        }
    }
    let mut setup = study.describe(&trained);
    setup.push(format!("{} test molecules have every carbon labelled", scores.len() / 3));
    Ok(Report {
        title: "Molecular spectra (ISD-PaiNN, Figures S3 to S7)".into(),
        setup,
        tables: vec![table],
        findings: vec![finding],
        files,
    })
}

/// Equivalent atoms differ in their polarised spectra, so a sum needs a label on every carbon.
fn score<'a>(study: &Study, trained: &'a Trained) -> Result<Vec<Scored<'a>>> {
    let is_whole = |molecule: &&Labelled| {
        let carbons = molecule.structure.elements.iter().filter(|&&element| element == Element::C);
        carbons.count() == molecule.sites.len()
    };
    let molecules: Vec<_> = trained.data.part(Split::Test).filter(is_whole).collect();
    if molecules.is_empty() {
        return Err(Error::Refused("no test molecule has all its carbon atoms labelled".into()));
    }
    let score = |molecule: &'a Labelled| {
        let reference = Xyz::sum(&study.reference(molecule));
        let [isd, tensor] = study.predict_both(trained, molecule)?.map(|sites| Xyz::sum(&sites));
        let scores = (0..3).map(|axis| {
            let error = |predicted: &Xyz| mse(&predicted.0[axis], &reference.0[axis]);
            Ok(Scored { molecule, axis, mses: [error(&isd)?, error(&tensor)?] })
        });
        scores.collect::<Result<Vec<_>>>()
    };
    Ok(molecules.into_par_iter().map(score).collect::<Result<Vec<_>>>()?.concat())
}

/// A row for each molecule: its structure, and its sites' spectra with their sum for each axis.
fn figure(study: &Study, trained: &Trained, molecules: &[(String, &Labelled)]) -> Result<Figure> {
    let mut panels = Vec::<Panel>::new();
    for (prefix, molecule) in molecules {
        let mut drawing =
            Drawing::new(&molecule.structure).title(format!("{prefix}{}", molecule.structure.name));
        for (index, site) in molecule.sites.iter().enumerate() {
            drawing = drawing.label([site.atom_index], Colour::category(index));
        }
        panels.push(drawing.into());
        let ([isd, tensor], dft) =
            (study.predict_both(trained, molecule)?, study.reference(molecule));
        let sums = [&isd, &tensor, &dft].map(|sites| Xyz::sum(sites));
        for (axis, name) in AXES.into_iter().enumerate() {
            let line = |spectra: &Xyz| Series::line(&study.energies_ev, &spectra.0[axis]);
            let sites = isd.iter().zip(&dft).enumerate().flat_map(|(index, (isd, dft))| {
                [line(isd), line(dft).dotted()]
                    .map(|s| s.width(1.0).colour(Colour::category(index)))
            });
            let error = mse(&sums[0].0[axis], &sums[2].0[axis])?;
            let chart =
                spectrum_chart(format!("{name}: MSE {error:.2}")).with_all(sites).with_all([
                    line(&sums[1]).colour(Colour::PALE).width(3.0).label(NETWORKS[1]),
                    line(&sums[0]).colour(Colour::INK).width(1.4).label(NETWORKS[0]),
                    line(&sums[2]).colour(Colour::INK).dotted().label("DFT"),
                ]);
            panels.push(chart.into());
        }
    }
    let subtitle = "sites in colour: ISD-PaiNN solid, DFT dotted";
    Ok(Figure::new(4).subtitle(subtitle).panel_size(380, 150).with_all(panels))
}
