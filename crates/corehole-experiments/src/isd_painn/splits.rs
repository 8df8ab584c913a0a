//! Figures 1 and S8: the test errors of single sites on the random and on the scaffold split.

use corehole::Result;
use corehole::data::{Dataset, Split};
use corehole::export::{Align, Columns};
use corehole::mol::{Element, Structure};
use corehole::plot::{Colour, Drawing, Figure, atom_label};

use super::spectra::{
    correlation, network_line, overlay, ranks_percent, sorted_chart, spectrum_chart,
};
use super::study::{SiteError, Trained};
use super::{AXES, NETWORKS, Study, TREND_CORRELATION};
use crate::statistics::{at_percentile, mean, median};
use crate::{Finding, Report};

const PERCENTILES: [usize; 4] = [0, 50, 75, 100];

/// Both networks' sorted errors on one split.
struct Scored {
    trained: Trained,
    errors: [Vec<SiteError>; 2],
}

/// Figure 1: the sorted test errors on the random split, with the spectra at four percentiles.
pub fn random_split(study: &Study) -> Result<Report> {
    let scored = Scored::new(study, study.on_random_split()?)?;
    let data = &scored.trained.data;
    let structure = |error: &SiteError| &data.molecules[error.molecule_index].structure;
    let in_cf3 = |error: &SiteError| is_cf3_carbon(structure(error), error.atom_index);
    let worst = |errors: &[SiteError]| {
        let site = at_percentile(errors, 100);
        let first_cf3 = errors.iter().rev().position(in_cf3).map_or(String::new(), |place| {
            format!(" (CF3 first comes at place {} of {})", place + 1, errors.len())
        });
        format!("{}{first_cf3}", site_name(data, site))
    };
    let [isd, tensor] = &scored.errors;
    let finding = Finding::new(
        "The worst site is a CF3 carbon.",
        format!(
            "ISD-PaiNN's worst is {}; the tensor network's is {}. {}",
            worst(isd),
            worst(tensor),
            cf3_census(data)
        ),
        isd.iter().any(in_cf3).then(|| in_cf3(at_percentile(isd, 100))),
    );
    scored.report(study, "random-split", "Random split (ISD-PaiNN, Figure 1)", vec![finding])
}

/// Figure S8: the same on the scaffold split.
pub fn scaffold_split(study: &Study) -> Result<Report> {
    let random = Scored::new(study, study.on_random_split()?)?;
    let scored = Scored::new(study, study.on_scaffold_split()?)?;
    let [[isd, tensor], [random_isd, random_tensor]] =
        [&scored, &random].map(|scored| [0, 1].map(|network| mean(&scored.mses(network))));
    let trends = [scored.trend(study, 0)?, scored.trend(study, 1)?];
    let findings = vec![
        Finding::new(
            "The errors are larger than on the random split.",
            format!(
                "The mean MSE is {isd:.3} against {random_isd:.3} for ISD-PaiNN, and {tensor:.3} \
                 against {random_tensor:.3} for the tensor network. The random split trains on {} \
                 molecules.",
                random.trained.data.part(Split::Train).count()
            ),
            isd > random_isd,
        ),
        Finding::new(
            "The predictions follow the trends up to the 75th percentile.",
            format!(
                "From the 70th to the 80th percentile the median correlation with DFT is {:.2} for \
                 ISD-PaiNN and {:.2} for the tensor network; a trend needs {TREND_CORRELATION}.",
                trends[0], trends[1]
            ),
            trends[0] >= TREND_CORRELATION,
        ),
    ];
    scored.report(study, "scaffold-split", "Scaffold split (ISD-PaiNN, Figure S8)", findings)
}

impl Scored {
    fn new(study: &Study, trained: Trained) -> Result<Self> {
        let [isd, tensor] = trained.models.each_ref().map(|m| study.site_errors(m, &trained.data));
        Ok(Self { errors: [isd?, tensor?], trained })
    }

    fn mses(&self, network: usize) -> Vec<f64> {
        self.errors[network].iter().map(|error| error.mse).collect()
    }

    /// Both networks' spectra for the site and axis of `error`, and then the reference.
    fn spectra(&self, study: &Study, error: &SiteError) -> Result<[Vec<f64>; 3]> {
        let molecule = &self.trained.data.molecules[error.molecule_index];
        let site = molecule.sites.iter().position(|site| site.atom_index == error.atom_index);
        let site = site.expect("only labelled sites are scored");
        let [isd, tensor] = study.predict_both(&self.trained, molecule)?;
        Ok([isd, tensor, study.reference(molecule)].map(|sites| sites[site].0[error.axis].clone()))
    }

    /// The median correlation with the reference around a network's 75th percentile.
    fn trend(&self, study: &Study, network: usize) -> Result<f64> {
        let errors = &self.errors[network];
        let mut correlations = Vec::new();
        for error in &errors[errors.len() * 7 / 10..=errors.len() * 8 / 10] {
            let spectra = self.spectra(study, error)?;
            correlations.push(correlation(&spectra[network], &spectra[2]));
        }
        Ok(median(correlations))
    }

    fn report(
        &self,
        study: &Study,
        name: &str,
        title: &str,
        findings: Vec<Finding>,
    ) -> Result<Report> {
        let headings = ["Mean", "Least", "Median", "75th", "Worst"].map(|h| (h, Align::Right));
        let mut table = Columns::new([("Test MSE", Align::Left)].into_iter().chain(headings));
        let mut rows = Vec::new();
        for (network, errors) in self.errors.iter().enumerate() {
            let mses = self.mses(network);
            let percentiles = PERCENTILES.map(|percent| *at_percentile(&mses, percent));
            let cells = [mean(&mses)].into_iter().chain(percentiles).map(|mse| format!("{mse:.4}"));
            table.push([NETWORKS[network].to_owned()].into_iter().chain(cells));
            rows.extend(errors.iter().map(|error| {
                let molecule = &self.trained.data.molecules[error.molecule_index];
                [
                    NETWORKS[network].to_owned(),
                    molecule.structure.name.clone(),
                    error.atom_index.to_string(),
                    AXES[error.axis].to_owned(),
                    error.mse.to_string(),
                ]
            }));
        }
        let (lab, header) = (&study.lab, "network,molecule,atom_index,axis,mse");
        Ok(Report {
            title: title.into(),
            setup: study.describe(&self.trained),
            tables: vec![table],
            findings,
            files: vec![
                lab.write_figure(&format!("{name}.png"), &self.figure(study)?.title(title))?,
                lab.write_csv(&format!("{name}.csv"), header, rows)?,
            ],
        })
    }

    fn figure(&self, study: &Study) -> Result<Figure> {
        let (data, errors) = (&self.trained.data, &self.errors[0]);
        let ranks = ranks_percent(errors.len());
        let curves = [0, 1].map(|network| network_line(network, &ranks, &self.mses(network)));
        let mut figure = Figure::new(3).with(sorted_chart("Each site and axis").with_all(curves));
        for percent in PERCENTILES {
            let error = at_percentile(errors, percent);
            let [isd, tensor, reference] = self.spectra(study, error)?;
            let name = &data.molecules[error.molecule_index].structure.name;
            let (site, axis) = (atom_label(Element::C, error.atom_index), AXES[error.axis]);
            let title = format!("{percent} %: {name}, {site}, {axis}, MSE {:.3}", error.mse);
            let series = overlay(&study.energies_ev, [&isd, &tensor], Some(&reference));
            figure = figure.with(spectrum_chart(title).with_all(series));
        }
        let worst = at_percentile(errors, 100);
        let drawing = Drawing::new(&data.molecules[worst.molecule_index].structure);
        let drawing =
            drawing.label([worst.atom_index], Colour::category(3)).title("The worst site");
        Ok(figure.with(drawing).subtitle("spectra at the percentiles of ISD-PaiNN's error"))
    }
}

fn site_name(data: &Dataset, error: &SiteError) -> String {
    let molecule = &data.molecules[error.molecule_index];
    let smiles = molecule.smiles.clone().unwrap_or_else(|| molecule.structure.formula());
    let site = atom_label(Element::C, error.atom_index);
    format!("{site} of {}, {smiles}", molecule.structure.name)
}

fn is_cf3_carbon(structure: &Structure, atom: usize) -> bool {
    let is_fluorine = |atom: &usize| structure.elements[*atom] == Element::F;
    let bonds = structure.bonds().into_iter();
    let to_fluorine = bonds.filter(|bond| bond.contains(&atom) && bond.iter().any(is_fluorine));
    structure.elements[atom] == Element::C && to_fluorine.count() >= 3
}

pub(super) fn has_cf3(structure: &Structure) -> bool {
    structure.elements.contains(&Element::F)
        && (0..structure.elements.len()).any(|atom| is_cf3_carbon(structure, atom))
}

/// A sentence on how rare CF3 is.
pub(super) fn cf3_census(data: &Dataset) -> String {
    let [train, test] = [Split::Train, Split::Test]
        .map(|split| data.part(split).filter(|molecule| has_cf3(&molecule.structure)).count());
    format!("{train} training and {test} test molecules hold CF3.")
}
