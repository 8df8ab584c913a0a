//! `cargo xtask`: the project's experiments and checks. It only parses and dispatches; the work is
//! done in `corehole-experiments`.

mod accuracy;
mod dist;
mod isd_painn;
mod measured;
mod models;
mod options;
mod speed;
mod submo;
mod user_files;

use std::process::ExitCode;

use clap::Parser;

// As in the `corehole` command: the system allocator would slow training down with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reproduce the experiments of the papers behind corehole, and run its longer checks.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Command {
    #[command(flatten)]
    IsdPainn(isd_painn::Command),
    #[command(flatten)]
    Submo(submo::Command),
    #[command(flatten)]
    Accuracy(accuracy::Command),
    #[command(flatten)]
    Measured(measured::Command),
    UserFiles(user_files::Args),
    /// Retrain an embedded model on the repository's data
    DefaultModel(models::Args),
    /// Time corehole beside the programs in benches/baselines
    Compare(speed::Args),
    Dist(dist::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::IsdPainn(command) => command.run(),
        Command::Submo(command) => command.run(),
        Command::Accuracy(command) => command.run(),
        Command::Measured(command) => command.run(),
        Command::UserFiles(args) => args.run(),
        Command::DefaultModel(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Dist(args) => args.run(),
    };
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
