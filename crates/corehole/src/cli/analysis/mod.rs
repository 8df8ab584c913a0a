//! The commands that take a prediction further: to a measurement, an instrument or a material.

mod answer;
mod average;
mod compare;
mod eels;
mod matching;
mod measured;
mod molecule;
mod optical;
mod tilt;
mod xps;

use super::report::Report;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Xps(xps::Args),
    Compare(compare::Args),
    Match(matching::Args),
    Tilt(tilt::Args),
    Eels(eels::Args),
    Optical(optical::Args),
    Average(average::Args),
}

impl Command {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        match self {
            Self::Xps(args) => args.run(report),
            Self::Compare(args) => args.run(report),
            Self::Match(args) => args.run(report),
            Self::Tilt(args) => args.run(report),
            Self::Eels(args) => args.run(report),
            Self::Optical(args) => args.run(report),
            Self::Average(args) => args.run(report),
        }
    }
}
