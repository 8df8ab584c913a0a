//! The experiments of the ISD-PaiNN paper and its supplement, each with the tensor network beside it.
//!
//! ```no_run
//! use corehole_experiments::isd_painn::{self, Plan, Study};
//! use corehole_experiments::{Lab, Preset};
//!
//! let lab = Lab::new("out/quick", |message| eprintln!("{message}"));
//! let data = corehole::data::Dataset::open("data/core-hole")?;
//! let study = Study::new(lab, data, Plan::new(Preset::Quick)?)?;
//! print!("{}", isd_painn::ablation(&study)?);
//! # Ok::<(), corehole::Error>(())
//! ```

mod ablation;
mod amino_acids;
mod molecular;
mod noise;
mod plan;
mod rotation;
mod spectra;
mod splits;
mod study;
mod timing;

pub use ablation::ablation;
pub use amino_acids::amino_acids;
pub use molecular::molecular;
pub use noise::noise;
pub use plan::Plan;
pub use rotation::rotation_benzene;
pub use splits::{random_split, scaffold_split};
pub use study::Study;
pub use timing::timing;

use corehole::data::Dataset;
use corehole::plot::Colour;

use crate::{Report, Result};

/// The two networks, in the order of every pair in this module.
const NETWORKS: [&str; 2] = ["ISD-PaiNN", "Tensor network"];
const NETWORK_COLOURS: [Colour; 2] = [Colour::category(0), Colour::category(1)];
const AXES: [&str; 3] = ["x", "y", "z"];
/// The paper judges trends by eye. Here a prediction follows the trend of its reference if Pearson's
/// correlation reaches this.
const TREND_CORRELATION: f64 = 0.8;

/// Runs the experiments one by one, leaving for last those that need models of their own.
pub fn reproduce(study: &Study, probes: &Dataset) -> impl Iterator<Item = Result<Report>> {
    let drivers: [fn(&Study, &Dataset) -> Result<Report>; 8] = [
        |study, _| noise(study),
        |study, _| random_split(study),
        |study, _| molecular(study),
        amino_acids,
        rotation_benzene,
        |study, _| timing(study),
        |study, _| scaffold_split(study),
        |study, _| ablation(study),
    ];
    drivers.into_iter().map(move |driver| driver(study, probes))
}
