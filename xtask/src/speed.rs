//! `cargo xtask compare`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::ensure;
use corehole::Device;
use corehole_benches::Comparison;

use crate::options::repository;

#[derive(clap::Args)]
pub struct Args {
    /// Run only the contests whose row holds one of these words
    only: Vec<String>,
    /// Where our networks run: cpu, or gpu if xtask was built with `--features corehole/wgpu`
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// For both sides
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
    /// How many times the two sides take turns
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: usize,
    /// A Python with benches/baselines/requirements.txt installed
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// The corehole command to time, with the Python extension beside it or else installed [default: a fresh release build]
    #[arg(long, value_name = "FILE")]
    command: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let command = match self.command {
            Some(path) => path.canonicalize()?,
            None => {
                let mut cargo = Command::new(env!("CARGO"));
                cargo
                    .args(["build", "--release", "-p", "corehole", "-p", "corehole-py"])
                    .args(self.device.is_gpu().then_some("--features=corehole/wgpu"))
                    .current_dir(repository(""));
                ensure!(cargo.status()?.success(), "the release build failed");
                // The alias runs xtask from the release folder too.
                std::env::current_exe()?.with_file_name("corehole")
            }
        };
        // The programs run in a scratch folder; a bare name is left for PATH to find.
        let python = if self.python.components().count() > 1 {
            std::path::absolute(self.python)?
        } else {
            self.python
        };
        let Self { device, threads, rounds, only, .. } = self;
        let comparison =
            Comparison { root: repository(""), command, python, device, threads, rounds, only };
        print!("{}", comparison.run(|round, work| eprintln!("round {round}: {work}"))?);
        Ok(())
    }
}
