//! The `corehole` command.

mod analysis;
mod evaluate;
mod import;
mod import_data;
mod input;
mod options;
mod output;
mod predict;
mod properties;
mod report;
mod rows;
mod select;
mod split;
mod train;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use options::Compute;
use report::Report;

/// Polarised C, N and O K-edge spectra and 1s binding energies from a molecule's structure.
#[derive(Parser)]
#[command(
    name = "corehole",
    version,
    after_help = "Exit status: 0 if every record was answered, 1 if any input was refused, 2 for wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    compute: Compute,
}

#[derive(Subcommand)]
enum Command {
    Predict(predict::Args),
    #[command(flatten)]
    Analysis(analysis::Command),
    Select(select::Args),
    Split(split::Args),
    Properties(properties::Args),
    Train(train::Args),
    Evaluate(evaluate::Args),
    #[command(subcommand)]
    Import(import::Command),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command line, whose first item is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            // If the terminal is gone there is nobody to tell.
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let report = Report::default();
    let result = cli.compute.run(&report, || cli.command.run(&report));
    report.finish(result)
}

impl Command {
    fn run(self, report: &Report) -> anyhow::Result<()> {
        match self {
            Self::Predict(args) => args.run(report),
            Self::Analysis(command) => command.run(report),
            Self::Select(args) => args.run(report),
            Self::Split(args) => args.run(report),
            Self::Properties(args) => args.run(report),
            Self::Train(args) => args.run(report),
            Self::Evaluate(args) => args.run(report),
            Self::Import(command) => command.run(report),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "corehole", &mut script);
                output::Output::write_whole(None, &script)
            }
        }
    }
}
