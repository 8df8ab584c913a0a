//! Figure S10: benzene, turned about x.

use corehole::data::{Dataset, Labelled, LabelledSite};
use corehole::export::{Align, Columns};
use corehole::mol::Element;
use corehole::plot::{Colour, Figure, Series};
use corehole::{Error, Result};

use super::amino_acids::NO_REFERENCE;
use super::spectra::{Xyz, relative_error, spectrum_chart};
use super::study::{Trained, carbon_only};
use super::{AXES, NETWORKS, Study};
use crate::{Finding, Report};

const ANGLES_DEG: [f64; 6] = [0.0, 18.0, 36.0, 54.0, 72.0, 90.0];
/// From red to purple, as in the paper.
const COLOURS: [usize; 6] = [3, 1, 5, 2, 0, 4];
/// How far a probe's ring may be from its angle. That of QM9's benzene is off by 0.7°.
const TOLERANCE_DEG: f64 = 3.0;
/// Spectra that differ by less are identical, up to rounding in single precision.
const ROUNDING: f64 = 1e-4;
/// The oblique angles come out right if their error is at most this times that at 0° and 90°.
const OBLIQUE_ALLOWANCE: f64 = 1.25;

/// Figure S10: the spectra of the benzene molecules of `probes`, whose ring is turned about x from
/// the xy plane by 0° to 90° in steps of 18°.
pub fn rotation_benzene(study: &Study, probes: &Dataset) -> Result<Report> {
    let probes = carbon_only(probes.clone());
    let series = ANGLES_DEG.iter().map(|&angle_deg| benzene_at(&probes, angle_deg));
    let series = series.collect::<Result<Vec<_>>>()?;
    let trained = study.on_random_split()?;
    let predicted = predict(study, &trained, series.iter().copied())?;
    let dft: Option<Vec<Xyz>> = (study.is_comparable(&probes))
        .then(|| series.iter().map(|molecule| Xyz::sum(&study.reference(molecule))).collect());
    let flat = ANGLES_DEG.map(|angle_deg| flat_ring(series[0], angle_deg));
    let flat = predict(study, &trained, &flat)?;

    let headings = ["x against 0°", "y(θ) against z(90° − θ)", "Against cos² law"];
    let headings = headings.map(|heading| (heading, Align::Right));
    let first = [("Largest relative difference", Align::Left)];
    let mut table = Columns::new(first.into_iter().chain(headings));
    let mut symmetry_rows = Vec::new();
    let sources =
        [(NETWORKS[0], Some(&flat[0])), (NETWORKS[1], Some(&flat[1])), ("DFT", dft.as_ref())];
    for (name, series) in sources {
        let Some(series) = series else { continue };
        let cells = [x_drift, mirror_gap, law_gap].map(|gap| format!("{:.1e}", gap(series)));
        let row: Vec<String> = [name.to_owned()].into_iter().chain(cells).collect();
        table.push(row.clone());
        symmetry_rows.push(row);
    }

    let (lab, title) = (&study.lab, "Benzene turned about x (ISD-PaiNN, Figure S10)");
    let figure = figure(&study.energies_ev, &predicted, dft.as_deref()).title(title);
    let mut rows = Vec::new();
    for (step, angle_deg) in ANGLES_DEG.into_iter().enumerate() {
        for (axis, name) in AXES.into_iter().enumerate() {
            rows.extend(study.energies_ev.iter().enumerate().map(|(bin, energy_ev)| {
                let values =
                    [Some(&predicted[0]), Some(&predicted[1]), dft.as_ref()].map(|series| {
                        series.map_or(String::new(), |s| s[step].0[axis][bin].to_string())
                    });
                [angle_deg.to_string(), name.to_owned(), energy_ev.to_string()]
                    .into_iter()
                    .chain(values)
            }));
        }
    }
    let symmetry_header = "source,x_drift,mirror_gap,cos2_law_gap";
    Ok(Report {
        title: title.into(),
        setup: study.describe(&trained),
        tables: vec![table],
        findings: findings(&flat, &predicted, dft.as_deref()),
        files: vec![
            lab.write_figure("rotation-benzene.png", &figure)?,
            lab.write_csv(
                "rotation-benzene.csv",
                "angle_deg,axis,energy_ev,isd_painn,tensor,dft",
                rows,
            )?,
            lab.write_csv("rotation-benzene-symmetry.csv", symmetry_header, symmetry_rows)?,
        ],
    })
}

/// The probe whose ring holds the x axis and has this angle to the xy plane.
fn benzene_at(probes: &Dataset, angle_deg: f64) -> Result<&Labelled> {
    let (sin, cos) = angle_deg.to_radians().sin_cos();
    let is_at_angle = |molecule: &&Labelled| {
        let positions = &molecule.structure.positions_angstrom;
        let lies_in_plane = |sense: f64| {
            positions.iter().all(|position| {
                let [x, y, z] = [0, 1, 2].map(|axis| position[axis] - positions[0][axis]);
                let height = z * cos - sense * y * sin;
                height.abs() <= TOLERANCE_DEG.to_radians() * x.hypot(y).hypot(z)
            })
        };
        molecule.structure.formula() == "C6H6" && (lies_in_plane(1.0) || lies_in_plane(-1.0))
    };
    let missing = || format!("the probes hold no benzene turned about x by {angle_deg}°");
    probes.molecules.iter().find(is_at_angle).ok_or_else(|| Error::Refused(missing()))
}

/// The ring put exactly in the xy plane and then turned, with every carbon a site.
fn flat_ring(benzene: &Labelled, angle_deg: f64) -> Labelled {
    let (mut ring, (sin, cos)) = (benzene.clone(), angle_deg.to_radians().sin_cos());
    for [_, y, z] in &mut ring.structure.positions_angstrom {
        (*y, *z) = (*y * cos, *y * sin);
    }
    let elements = &benzene.structure.elements;
    let carbons = (0..elements.len()).filter(|&atom| elements[atom] == Element::C);
    let site = |atom_index| LabelledSite { atom_index, ..benzene.sites[0].clone() };
    Labelled { sites: carbons.map(site).collect(), ..ring }
}

/// Each network's molecular spectra for each angle.
fn predict<'a>(
    study: &Study,
    trained: &Trained,
    series: impl IntoIterator<Item = &'a Labelled>,
) -> Result<[Vec<Xyz>; 2]> {
    let mut spectra = [Vec::new(), Vec::new()];
    for molecule in series {
        for (spectra, sites) in spectra.iter_mut().zip(study.predict_both(trained, molecule)?) {
            spectra.push(Xyz::sum(&sites));
        }
    }
    Ok(spectra)
}

fn largest(differences: impl Iterator<Item = f64>) -> f64 {
    differences.fold(f64::NAN, f64::max)
}

fn x_drift(series: &[Xyz]) -> f64 {
    largest(series.iter().map(|turned| relative_error(&turned.0[0], &series[0].0[0])))
}

fn mirror_gap(series: &[Xyz]) -> f64 {
    largest(series.iter().zip(series.iter().rev()).map(|(a, b)| relative_error(&a.0[1], &b.0[2])))
}

/// A dipole spectrum of a flat molecule obeys y(θ) = y(0) cos² θ + z(0) sin² θ.
fn law_gap(series: &[Xyz]) -> f64 {
    let [_, along, normal] = &series[0].0;
    largest(series.iter().zip(ANGLES_DEG).map(|(turned, angle_deg)| {
        let share = angle_deg.to_radians().sin().powi(2);
        let law: Vec<f64> = along.iter().zip(normal).map(|(a, n)| a + share * (n - a)).collect();
        relative_error(&turned.0[1], &law)
    }))
}

fn findings(flat: &[Vec<Xyz>; 2], predicted: &[Vec<Xyz>; 2], dft: Option<&[Xyz]>) -> Vec<Finding> {
    let symmetry = |paper: &str, gap: fn(&[Xyz]) -> f64| {
        let [isd, tensor] = flat.each_ref().map(|series| gap(series));
        let in_dft = dft.map_or(String::new(), |dft| {
            format!(" DFT, whose ring is as the probes have it, gives {:.1e}.", gap(dft))
        });
        let here = format!(
            "With the ring exactly flat they differ by {isd:.1e} for ISD-PaiNN and {tensor:.1e} for \
             the tensor network.{in_dft}"
        );
        Finding::new(paper, here, isd < ROUNDING)
    };
    let paper = "The angles in between come out right from training on three axes.";
    let oblique = dft.map_or(Finding::new(paper, NO_REFERENCE, None), |dft| {
        let [isd, tensor] = predicted.each_ref().map(|series| {
            let error =
                |step: usize| relative_error(&series[step].0.concat(), &dft[step].0.concat());
            [largest((1..5).map(error)), largest([0, 5].into_iter().map(error))]
        });
        let here = format!(
            "The relative error against DFT is at most {:.2} there, and {:.2} at 0° and 90°, for \
             ISD-PaiNN; {:.2} and {:.2} for the tensor network.",
            isd[0], isd[1], tensor[0], tensor[1]
        );
        Finding::new(paper, here, isd[0] <= OBLIQUE_ALLOWANCE * isd[1])
    });
    vec![
        symmetry("The model's x spectra are identical; those of DFT vary slightly.", x_drift),
        symmetry("y at θ matches z at 90° − θ.", mirror_gap),
        oblique,
    ]
}

fn figure(energies_ev: &[f64], predicted: &[Vec<Xyz>; 2], dft: Option<&[Xyz]>) -> Figure {
    let mut figure = Figure::new(3).subtitle("predicted solid, DFT dotted");
    for (network, series) in NETWORKS.into_iter().zip(predicted) {
        for (axis, name) in AXES.into_iter().enumerate() {
            let mut chart = spectrum_chart(format!("{network}, {name}"));
            for (step, angle_deg) in ANGLES_DEG.into_iter().enumerate() {
                let colour = Colour::category(COLOURS[step]);
                let line = |series: &[Xyz]| {
                    Series::line(energies_ev, &series[step].0[axis]).colour(colour).width(1.2)
                };
                chart = chart.with(line(series).label(format!("{angle_deg}°")));
                chart = chart.with_all(dft.map(|dft| line(dft).dotted()));
            }
            figure = figure.with(chart);
        }
    }
    figure
}
