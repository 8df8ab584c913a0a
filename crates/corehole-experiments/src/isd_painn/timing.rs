//! Figure S11: the time of a prediction beside that of DFT.

use std::time::Instant;

use corehole::data::{Labelled, Split};
use corehole::export::{Align, Columns};
use corehole::nn::SpectrumModel;
use corehole::plot::{Axis, Chart, Figure, Series};
use corehole::spectra::Edge;
use corehole::{Error, Result};

use super::spectra::correlation;
use super::study::axes_request;
use super::{NETWORK_COLOURS, NETWORKS, Study};
use crate::statistics::{median, slope};
use crate::{Finding, Report};

/// Each time is the least of so many, which leaves out what other programs took.
const REPEATS: usize = 5;
/// A time that goes with a lower power of the number of atoms does not depend on size.
const FLAT_EXPONENT: f64 = 0.2;
/// A time grows with a count if the correlation of their logarithms reaches this.
const GROWTH_CORRELATION: f64 = 0.5;

struct Timed<'a> {
    molecule: &'a Labelled,
    network_s: [f64; 2],
    dft_s: Option<f64>,
}

/// Figure S11: the time for the x, y and z spectra of each test molecule, alone and on one thread.
pub fn timing(study: &Study) -> Result<Report> {
    let trained = study.on_random_split()?;
    let time = |molecule| {
        let [isd, tensor] = trained.models.each_ref().map(|model| seconds(model, molecule));
        Ok(Timed { molecule, network_s: [isd?, tensor?], dft_s: dft_seconds(molecule) })
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let times: Vec<Timed> = pool
        .map_err(|cause| Error::Refused(cause.to_string()))?
        .install(|| trained.data.part(Split::Test).map(time).collect::<Result<_>>())?;
    let with_dft: Vec<&Timed> = times.iter().filter(|timed| timed.dft_s.is_some()).collect();
    let times: Vec<&Timed> = times.iter().collect();

    let headings = ["Median (ms)", "Power of the atom count"].map(|h| (h, Align::Right));
    let mut table = Columns::new([("One molecule", Align::Left)].into_iter().chain(headings));
    for (name, times, seconds) in [
        (NETWORKS[0], &times, column(&times, |timed| timed.network_s[0])),
        (NETWORKS[1], &times, column(&times, |timed| timed.network_s[1])),
        ("DFT", &with_dft, column(&with_dft, dft)),
    ] {
        if !times.is_empty() {
            let power = format!("{:.2}", exponent(times, &seconds));
            table.push([name.to_owned(), format!("{:.3}", 1e3 * median(seconds)), power]);
        }
    }
    let rows = times.iter().map(|timed| {
        let numbers = [atoms(timed), sites(timed), timed.network_s[0], timed.network_s[1]];
        let numbers = numbers.map(Some).into_iter().chain([timed.dft_s]);
        let numbers = numbers.map(|number| number.map_or(String::new(), |n| n.to_string()));
        [timed.molecule.structure.name.clone()].into_iter().chain(numbers)
    });
    let (lab, title) = (&study.lab, "Timing (ISD-PaiNN, Figure S11)");
    Ok(Report {
        title: title.into(),
        setup: study.describe(&trained),
        tables: vec![table],
        findings: findings(&times, &with_dft),
        files: vec![
            lab.write_figure("timing.png", &figure(&times, &with_dft).title(title))?,
            lab.write_csv("timing.csv", "molecule,atoms,sites,isd_painn_s,tensor_s,dft_s", rows)?,
        ],
    })
}

fn seconds(model: &SpectrumModel, molecule: &Labelled) -> Result<f64> {
    let (request, mut least) = (axes_request(), f64::INFINITY);
    for _ in 0..REPEATS {
        let start = Instant::now();
        let edges = model.predict(&[&molecule.structure], &request)?;
        std::hint::black_box(edges[0][0].polarised());
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

/// The labeller's time covers the N and O atoms too, so the carbon sites get their share of it.
fn dft_seconds(molecule: &Labelled) -> Option<f64> {
    let total_s: f64 = molecule.info.get("dft_seconds")?.parse().ok()?;
    let elements = molecule.structure.elements.iter();
    let absorbers = elements.filter_map(|element| Edge::from_atomic_number(element.number()));
    (total_s > 0.0).then(|| total_s * molecule.sites.len() as f64 / absorbers.count() as f64)
}

fn atoms(timed: &Timed) -> f64 {
    timed.molecule.structure.elements.len() as f64
}

fn sites(timed: &Timed) -> f64 {
    timed.molecule.sites.len() as f64
}

fn dft(timed: &Timed) -> f64 {
    timed.dft_s.unwrap_or(f64::NAN)
}

fn column(times: &[&Timed], value: impl Fn(&Timed) -> f64) -> Vec<f64> {
    times.iter().map(|timed| value(timed)).collect()
}

fn exponent(times: &[&Timed], seconds: &[f64]) -> f64 {
    let logarithms: Vec<f64> = seconds.iter().map(|seconds| seconds.ln()).collect();
    slope(&column(times, |timed| atoms(timed).ln()), &logarithms)
}

fn findings(times: &[&Timed], with_dft: &[&Timed]) -> Vec<Finding> {
    let powers = [0, 1].map(|network| exponent(times, &column(times, |t| t.network_s[network])));
    let flat = Finding::new(
        "The network takes 3.5 to 3.8 ms on an RTX 4090, whatever the molecule's size.",
        format!(
            "On one core the time goes with the number of atoms to the power {:.2} for ISD-PaiNN and \
             {:.2} for the tensor network.",
            powers[0], powers[1]
        ),
        powers[0].is_finite().then(|| powers[0].abs() < FLAT_EXPONENT),
    );
    let paper = [
        "DFT takes 10³ to 10⁴ s, and grows with the sites and the atoms.",
        "The network takes about 10⁶ times less.",
    ];
    if with_dft.is_empty() {
        return vec![flat, Finding::new(paper.join(" "), "The data record no DFT times.", None)];
    }
    let growth = [sites, atoms].map(|count| {
        correlation(&column(with_dft, |t| count(t).ln()), &column(with_dft, |t| dft(t).ln()))
    });
    let ratios = [0, 1].map(|network| median(column(with_dft, |t| dft(t) / t.network_s[network])));
    vec![
        Finding::new(
            paper[0],
            format!(
                "This DFT takes a median of {:.1} s. Its logarithm has a correlation of {:.2} with \
                 that of the sites and {:.2} with that of the atoms; only the growth is judged.",
                median(column(with_dft, dft)),
                growth[0],
                growth[1]
            ),
            growth.iter().all(|&correlation| correlation >= GROWTH_CORRELATION),
        ),
        flat,
        Finding::new(
            paper[1],
            format!(
                "The median ratio is {:.0} for ISD-PaiNN and {:.0} for the tensor network.",
                ratios[0], ratios[1]
            ),
            ratios[0].log10().round() >= 6.0,
        ),
    ]
}

fn figure(times: &[&Timed], with_dft: &[&Timed]) -> Figure {
    let milliseconds =
        |times: &[&Timed], network: usize| column(times, |t| 1e3 * t.network_s[network]);
    let (dft_axis, network_axis) = (Axis::new("DFT (s)").log(), Axis::new("Network (ms)").log());
    let (dft_s, site_counts) = (column(with_dft, dft), column(with_dft, sites));
    let by_sites = |x: &[f64], y: &[f64]| Series::points(x, y).colour_by(&site_counts, "Sites");
    let mut charts = Vec::new();
    if !with_dft.is_empty() {
        charts.extend([0, 1].map(|network| {
            Chart::new(dft_axis.clone(), network_axis.clone())
                .title(format!("{} against DFT", NETWORKS[network]))
                .with(by_sites(&dft_s, &milliseconds(with_dft, network)))
        }));
        let points = by_sites(&column(with_dft, atoms), &dft_s);
        charts.push(Chart::new("Atoms", dft_axis).title("DFT against size").with(points));
    }
    let points = [0, 1].map(|network| {
        let points = Series::points(&column(times, atoms), &milliseconds(times, network));
        points.colour(NETWORK_COLOURS[network]).label(NETWORKS[network])
    });
    charts.push(Chart::new("Atoms", network_axis).title("Networks against size").with_all(points));
    Figure::new(2).with_all(charts)
}
