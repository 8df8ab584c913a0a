//! `cargo xtask dist`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::options::repository;

const LICENCES: [&str; 3] =
    ["LICENSE-APACHE", "LICENSE-MIT", "crates/corehole-plot/assets/Arimo-LICENSE.txt"];
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "corehole.bash"), ("fish", "corehole.fish"), ("zsh", "_corehole")];

/// Build the command, its shell completions and the Python wheel. It needs maturin
#[derive(clap::Args)]
pub struct Args {
    /// The folder for the results [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    profile: String,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let out = std::path::absolute(self.out.unwrap_or_else(|| repository("target/dist")))?;
        let profile = ["--profile", &self.profile];
        output(Command::new("maturin").arg("build").args(profile).arg("--out").arg(&out))?;

        // With the wheel's crate selected too, the features are the same and nothing is built again.
        let messages = output(
            Command::new(env!("CARGO"))
                .args(["build", "--locked", "-p", "corehole", "-p", "corehole-py"])
                .args(["--bin", "corehole", "--message-format", "json-render-diagnostics"])
                .args(profile),
        )?;
        let built = serde_json::Deserializer::from_slice(&messages)
            .into_iter::<serde_json::Value>()
            .find_map(|message| Some(PathBuf::from(message.ok()?["executable"].as_str()?)))
            .context("cargo built no program")?;

        for file in LICENCES.map(repository).iter().chain([&built]) {
            fs::copy(file, out.join(file.file_name().context("a file has a name")?))
                .with_context(|| format!("could not copy {}", file.display()))?;
        }
        fs::create_dir_all(out.join("completions"))?;
        for (shell, name) in COMPLETIONS {
            let script = output(Command::new(&built).args(["completions", shell]))?;
            fs::write(out.join("completions").join(name), script)?;
        }
        println!("{}", out.display());
        Ok(())
    }
}

/// Runs a program in the repository, and returns its standard output.
fn output(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let finished = (command.current_dir(repository("")).stderr(Stdio::inherit()).output())
        .map_err(|cause| anyhow::anyhow!("could not start {program}: {cause}"))?;
    ensure!(finished.status.success(), "{program} failed");
    Ok(finished.stdout)
}
