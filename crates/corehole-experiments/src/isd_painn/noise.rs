//! Figure S1: how MSE and the spectral angle respond to counting noise.

use corehole::Result;
use corehole::data::{Labelled, Split};
use corehole::export::{Align, Columns};
use corehole::plot::{Axis, Chart, Colour, Figure, Series};
use corehole::spectra::metrics::{mse, poisson_noise, sam, sde};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::spectra::{Xyz, network_line, spectrum_chart};
use super::study::Trained;
use super::{NETWORKS, Study};
use crate::statistics::{deviation, mean, median, slope};
use crate::{Finding, Report};

const TARGETS: usize = 10;
/// Counts in a bin of mean intensity.
const LAMBDAS: [f64; 11] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 3e3, 1e4];
/// Those at which the first target is drawn.
const SHOWN_LAMBDAS: [f64; 3] = [10.0, 100.0, 1e3];
const SLOPE_TOLERANCE: f64 = 0.05;

/// One spectrum and its noisy copies, with a value for each of [`LAMBDAS`].
struct Target<'a> {
    name: &'a str,
    clean: &'a [f64],
    noisy: Vec<Vec<f64>>,
    mse: Vec<f64>,
    /// Under MSE and under SAM.
    sde: [Vec<f64>; 2],
}

/// Figure S1: ten molecular spectra under Poisson noise, with the networks' errors for scale.
pub fn noise(study: &Study) -> Result<Report> {
    let molecules = &study.data.molecules;
    let library: Vec<Vec<f64>> =
        molecules.par_iter().map(|molecule| powder(molecule, &study.reference(molecule))).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut targets = Vec::new();
    for index in rand::seq::index::sample(&mut rng, library.len(), TARGETS.min(library.len())) {
        let name = &molecules[index].structure.name;
        targets.push(Target::new(name, &library[index], &library, &mut rng)?);
    }
    let trained = study.on_random_split()?;
    let network_mses = network_mses(study, &trained)?;

    let headings = ["Median test MSE", "As noisy as λ"].map(|heading| (heading, Align::Right));
    let mut table = Columns::new([("Powder spectrum", Align::Left)].into_iter().chain(headings));
    let intensity = mean(&library.iter().map(|spectrum| mean(spectrum)).collect::<Vec<_>>());
    for (name, mse) in NETWORKS.into_iter().zip(network_mses) {
        table.push([name.to_owned(), format!("{mse:.4}"), format!("{:.0}", intensity / mse)]);
    }
    let rows = targets.iter().flat_map(|target| {
        LAMBDAS.into_iter().enumerate().map(|(step, lambda)| {
            let numbers = [lambda, target.mse[step], target.sde[0][step], target.sde[1][step]];
            [target.name.to_owned()].into_iter().chain(numbers.map(|number| number.to_string()))
        })
    });
    let mut setup = vec![format!("{} spectra in a library of {}", targets.len(), library.len())];
    setup.extend(study.describe(&trained));
    let (lab, title) = (&study.lab, "Noise (ISD-PaiNN, Figure S1)");
    let figure = figure(&study.energies_ev, &targets, network_mses).title(title);
    Ok(Report {
        title: title.into(),
        setup,
        tables: vec![table],
        findings: findings(&targets),
        files: vec![
            lab.write_figure("noise.png", &figure)?,
            lab.write_csv("noise.csv", "molecule,lambda,mse,sde_mse_bits,sde_sam_bits", rows)?,
        ],
    })
}

impl<'a> Target<'a> {
    fn new(
        name: &'a str,
        clean: &'a [f64],
        library: &[Vec<f64>],
        rng: &mut ChaCha8Rng,
    ) -> Result<Self> {
        let mut target = Self { name, clean, noisy: vec![], mse: vec![], sde: [vec![], vec![]] };
        for lambda in LAMBDAS {
            let noisy = poisson_noise(clean, lambda, rng)?;
            target.mse.push(mse(&noisy, clean)?);
            for (entropies, metric) in target.sde.iter_mut().zip([mse::<f64>, sam::<f64>]) {
                let distances = library.par_iter().map(|spectrum| metric(&noisy, spectrum));
                entropies.push(sde(&distances.collect::<Result<Vec<_>, _>>()?)?);
            }
            target.noisy.push(noisy);
        }
        Ok(target)
    }
}

/// The mean over a molecule's carbon atoms and over orientations, as in the paper's data set.
fn powder(molecule: &Labelled, sites: &[Xyz]) -> Vec<f64> {
    let atoms = molecule.sites.iter().zip(sites);
    let atoms = atoms.flat_map(|(site, spectra)| vec![spectra.clone(); site.multiplicity as usize]);
    let atoms: Vec<Xyz> = atoms.collect();
    Xyz::sum(&atoms).average().iter().map(|sum| sum / atoms.len() as f64).collect()
}

/// Each network's median error in that spectrum over the test molecules.
fn network_mses(study: &Study, trained: &Trained) -> Result<[f64; 2]> {
    let mut errors = [Vec::new(), Vec::new()];
    for molecule in trained.data.part(Split::Test) {
        let reference = powder(molecule, &study.reference(molecule));
        for (errors, sites) in errors.iter_mut().zip(study.predict_both(trained, molecule)?) {
            errors.push(mse(&powder(molecule, &sites), &reference)?);
        }
    }
    Ok(errors.map(median))
}

fn findings(targets: &[Target]) -> Vec<Finding> {
    let points = targets.iter().flat_map(|target| LAMBDAS.iter().zip(&target.mse));
    let (x, y): (Vec<f64>, Vec<f64>) = points.map(|(lambda, mse)| (lambda.ln(), mse.ln())).unzip();
    let slope = slope(&x, &y);
    let entropies = |metric: usize, step: usize| -> Vec<f64> {
        targets.iter().map(|target| target.sde[metric][step]).collect()
    };
    let last = LAMBDAS.len() - 1;
    let falls = [0, 1].map(|metric| mean(&entropies(metric, 0)) - mean(&entropies(metric, last)));
    let spreads = [0, 1].map(|metric| deviation(&entropies(metric, last)));
    vec![
        Finding::new(
            "MSE against λ is a straight line of slope −1 on log axes.",
            format!("The fitted slope is {slope:.3}."),
            (slope + 1.0).abs() < SLOPE_TOLERANCE,
        ),
        Finding::new(
            "SDE falls as the noise falls, and further under MSE than under SAM.",
            format!("It falls by {:.3} bits under MSE and {:.3} under SAM.", falls[0], falls[1]),
            falls[0] > falls[1] && falls[1] > 0.0,
        ),
        Finding::new(
            "SDE has less spread under MSE than under SAM.",
            format!(
                "At the least noise the spectra deviate by {:.3} bits under MSE and {:.3} under SAM.",
                spreads[0], spreads[1]
            ),
            spreads[0] < spreads[1],
        ),
    ]
}

fn figure(energies_ev: &[f64], targets: &[Target], network_mses: [f64; 2]) -> Figure {
    let first = &targets[0];
    let shown = LAMBDAS.iter().zip(&first.noisy).filter(|pair| SHOWN_LAMBDAS.contains(pair.0));
    let noisy = shown.map(|(lambda, noisy)| {
        Series::line(energies_ev, noisy).width(1.0).label(format!("λ = {lambda}"))
    });
    let example = spectrum_chart(format!("(a) {}", first.name))
        .with_all(noisy)
        .with(Series::line(energies_ev, first.clean).colour(Colour::INK).label("No noise"));
    let clean = targets.iter().map(|target| Series::line(energies_ev, target.clean).width(1.0));
    let against_lambda = |title: &str, y: Axis, values: &dyn Fn(&Target) -> Vec<f64>| {
        let lines = targets.iter().map(|target| Series::line(&LAMBDAS, &values(target)).width(1.0));
        Chart::new(Axis::new("λ").log(), y).title(title).with_all(lines)
    };
    let levels =
        [0, 1].map(|n| network_line(n, &LAMBDAS, &LAMBDAS.map(|_| network_mses[n])).dashed());
    let entropies = targets.iter().flat_map(|target| target.sde.iter().flatten().copied());
    let [low, high] = [f64::min, f64::max].map(|pick| entropies.clone().fold(f64::NAN, pick));
    let bits = Axis::new("SDE (bits)").range(low - 0.02, high + 0.02);
    Figure::new(3).with_all([
        example,
        spectrum_chart("(b) The spectra").with_all(clean),
        against_lambda("(c) MSE, with the networks' test errors", Axis::new("MSE").log(), &|t| {
            t.mse.clone()
        })
        .with_all(levels),
        against_lambda("(d) SDE under MSE", bits.clone(), &|target| target.sde[0].clone()),
        against_lambda("(e) SDE under SAM", bits, &|target| target.sde[1].clone()),
    ])
}
