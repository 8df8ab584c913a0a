//! Figure S9: aromatic amino acids, which are larger than any training molecule.

use corehole::data::Dataset;
use corehole::export::{Align, Columns};
use corehole::plot::{Drawing, Figure};
use corehole::{Error, Result};

use super::spectra::{Xyz, correlation, overlay, relative_error, spectrum_chart};
use super::study::carbon_only;
use super::{AXES, NETWORKS, Study, TREND_CORRELATION};
use crate::{Finding, Report};

/// A peak that moves by less than this has moved a little.
const SMALL_SHIFT_EV: f64 = 0.5;
/// The furthest that a spectrum is slid along its reference.
const LARGEST_SHIFT_EV: f64 = 2.0;
pub(super) const NO_REFERENCE: &str =
    "The probes' labels are of another kind than the data's, so only predictions are drawn.";

/// How one network's x, y and z spectra of one molecule agree with the reference.
struct Agreement {
    molecule: String,
    network: usize,
    relative_error: f64,
    /// The least of the three axes.
    correlation: f64,
    /// Of the spectra less their mean over the axes.
    anisotropy_correlation: f64,
    /// The furthest, among the axes, that a spectrum must be slid to match best.
    shift_ev: f64,
}

/// Figure S9: the molecular spectra of every molecule of `probes` but benzene.
pub fn amino_acids(study: &Study, probes: &Dataset) -> Result<Report> {
    let mut probes = carbon_only(probes.clone());
    probes.molecules.retain(|molecule| molecule.structure.formula() != "C6H6");
    if probes.molecules.is_empty() {
        return Err(Error::Refused("the probes hold no molecule other than benzene".into()));
    }
    let (trained, energies_ev) = (study.on_random_split()?, &study.energies_ev);
    let (mut figure, mut agreements, mut rows) = (Figure::new(4), Vec::new(), Vec::new());
    for molecule in &probes.molecules {
        let name = &molecule.structure.name;
        let predicted = study.predict_both(&trained, molecule)?.map(|sites| Xyz::sum(&sites));
        let reference = study.is_comparable(&probes).then(|| Xyz::sum(&study.reference(molecule)));
        figure = figure.with(Drawing::new(&molecule.structure).title(name));
        for (axis, axis_name) in AXES.into_iter().enumerate() {
            let [isd, tensor] = predicted.each_ref().map(|spectra| &spectra.0[axis][..]);
            let dft = reference.as_ref().map(|spectra| &spectra.0[axis][..]);
            let series = overlay(energies_ev, [isd, tensor], dft);
            figure = figure.with(spectrum_chart(axis_name).with_all(series));
            rows.extend((0..energies_ev.len()).map(|bin| {
                let numbers = [Some(&energies_ev[..]), Some(isd), Some(tensor), dft]
                    .map(|values| values.map_or(String::new(), |values| values[bin].to_string()));
                [name.clone(), axis_name.to_owned()].into_iter().chain(numbers)
            }));
        }
        if let Some(reference) = &reference {
            let step_ev = energies_ev[1] - energies_ev[0];
            agreements
                .extend([0, 1].map(|n| Agreement::new(name, n, &predicted[n], reference, step_ev)));
        }
    }
    let (lab, title) = (&study.lab, "Amino acids (ISD-PaiNN, Figure S9)");
    let header = "molecule,axis,energy_ev,isd_painn,tensor,dft";
    Ok(Report {
        title: title.into(),
        setup: study.describe(&trained),
        tables: (!agreements.is_empty()).then(|| table(&agreements)).into_iter().collect(),
        findings: findings(&agreements),
        files: vec![
            lab.write_figure("amino-acids.png", &figure.panel_size(380, 150).title(title))?,
            lab.write_csv("amino-acids.csv", header, rows)?,
        ],
    })
}

impl Agreement {
    fn new(name: &str, network: usize, predicted: &Xyz, reference: &Xyz, step_ev: f64) -> Self {
        let axes = || predicted.0.iter().zip(&reference.0);
        let anisotropy = |spectra: &Xyz| -> Vec<f64> {
            let average = spectra.average();
            let values = spectra.0.iter().flat_map(|axis| axis.iter().zip(&average));
            values.map(|(value, average)| value - average).collect()
        };
        let reach = (LARGEST_SHIFT_EV / step_ev) as usize;
        let shift_bins = axes().map(|(ours, theirs)| best_shift(ours, theirs, reach)).max();
        Self {
            molecule: name.to_owned(),
            network,
            relative_error: relative_error(&predicted.0.concat(), &reference.0.concat()),
            correlation: axes().map(|(ours, theirs)| correlation(ours, theirs)).fold(1.0, f64::min),
            anisotropy_correlation: correlation(&anisotropy(predicted), &anisotropy(reference)),
            shift_ev: shift_bins.unwrap_or(0) as f64 * step_ev,
        }
    }
}

/// By how many bins, either way, one spectrum must be slid to correlate best with the other.
fn best_shift(left: &[f64], right: &[f64], reach: usize) -> usize {
    let fit = |&shift: &usize| {
        let kept = left.len() - shift;
        correlation(&left[shift..], &right[..kept]).max(correlation(&left[..kept], &right[shift..]))
    };
    (0..=reach.min(left.len() / 2)).max_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(0)
}

fn table(agreements: &[Agreement]) -> Columns {
    let names = ["Molecule", "Network"].map(|heading| (heading, Align::Left));
    let numbers = ["Relative error", "Correlation", "Of anisotropy", "Shift (eV)"];
    let mut table = Columns::new(names.into_iter().chain(numbers.map(|h| (h, Align::Right))));
    for row in agreements {
        let numbers =
            [row.relative_error, row.correlation, row.anisotropy_correlation, row.shift_ev];
        let names = [row.molecule.clone(), NETWORKS[row.network].to_owned()];
        table.push(names.into_iter().chain(numbers.map(|number| format!("{number:.2}"))));
    }
    table
}

fn findings(agreements: &[Agreement]) -> Vec<Finding> {
    let paper = ["Peaks move a little.", "The trends hold.", "The direction dependence holds."];
    if agreements.is_empty() {
        return vec![Finding::new(paper.join(" "), NO_REFERENCE, None)];
    }
    let extreme = |value: fn(&Agreement) -> f64, pick: fn(f64, f64) -> f64| {
        [0, 1].map(|network| {
            let own = agreements.iter().filter(|row| row.network == network);
            own.map(value).fold(f64::NAN, pick)
        })
    };
    let here = |what: &str, [isd, tensor]: [f64; 2], limit: f64| {
        format!(
            "{what} is {isd:.2} for ISD-PaiNN and {tensor:.2} for the tensor network; \
             the limit is {limit}."
        )
    };
    let shifts = extreme(|row| row.shift_ev, f64::max);
    let trends = extreme(|row| row.correlation, f64::min);
    let directions = extreme(|row| row.anisotropy_correlation, f64::min);
    vec![
        Finding::new(
            paper[0],
            here("The largest shift in eV", shifts, SMALL_SHIFT_EV),
            shifts[0] <= SMALL_SHIFT_EV,
        ),
        Finding::new(
            paper[1],
            here("The least correlation with DFT", trends, TREND_CORRELATION),
            trends[0] >= TREND_CORRELATION,
        ),
        Finding::new(
            paper[2],
            here("The least correlation of the anisotropy", directions, TREND_CORRELATION),
            directions[0] >= TREND_CORRELATION,
        ),
    ]
}
