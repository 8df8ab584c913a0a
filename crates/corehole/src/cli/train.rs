//! `corehole train`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use corehole_nn::{Progress, Settings};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::options::DeviceName;
use super::output::protect;
use super::report::{Report, usage};
use crate::{Trained, Training};

/// Train a network, or fine-tune one. Run it again to resume after a stop
#[derive(clap::Args)]
pub(super) struct Args {
    /// Labelled shards or, for attentive-fp, a table of SMILES and numbers
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// The network [default: tensor, or that of --from]
    #[arg(long, value_parser = Settings::ARCHITECTURES)]
    arch: Option<String>,
    /// Start from our settings for a CPU, or from the size and recipe of the network's paper
    #[arg(long, value_enum, default_value_t = Preset::Standard, conflicts_with = "from")]
    preset: Preset,
    /// Settings under [network] and [recipe]; the options below override them
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// Scalar features of an atom
    #[arg(long, value_name = "N")]
    hidden: Option<usize>,
    /// Rounds of messages
    #[arg(long, value_name = "N")]
    layers: Option<usize>,
    /// Radial functions
    #[arg(long, value_name = "N")]
    rbf: Option<usize>,
    /// The reach of a message in ångström
    #[arg(long, value_name = "A")]
    cutoff: Option<f64>,
    /// Molecules in a step
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// Passes over the training split
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Of the starting weights and the order of the molecules
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// For attentive-fp: the columns to learn [default: all that hold numbers]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    targets: Vec<String>,
    /// Fine-tune this model file, or `default` for the embedded tensor network
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// The folder for model.safetensors, the learning curve and the checkpoint
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[arg(from_global)]
    device: DeviceName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Standard,
    Paper,
}

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let training = Training {
            data: self.data.clone(),
            targets: self.targets.clone(),
            folder: self.output.clone(),
        };
        protect(&self.from, [&training.model_path()])?;
        let base = self.from.as_deref().map(Trained::open).transpose()?;
        let settings = self.settings(base.as_ref()).map_err(usage)?;

        let style = ProgressStyle::with_template("{wide_bar} {percent:>3} %  {eta} left  {msg}")?;
        let bar = ProgressBar::no_length().with_style(style);
        let mut epochs_seen = None;
        let mut observer = |Progress { batches, total_batches, curve }: Progress| {
            bar.set_length(total_batches as u64);
            bar.set_position(batches as u64);
            let epochs_before = epochs_seen.replace(curve.len());
            if let Some(last) = curve.last().filter(|_| epochs_before != Some(curve.len())) {
                let valid =
                    last.valid_loss.map_or(String::new(), |loss| format!(", valid {loss:.4}"));
                let line = format!(
                    "epoch {}/{}: loss {:.4}{valid}",
                    curve.len(),
                    settings.recipe.epochs,
                    last.train_loss
                );
                if epochs_before.is_none() {
                    bar.reset_eta();
                    bar.suspend(|| report.note(format!("resuming after epoch {}", curve.len())));
                }
                if bar.is_hidden() { report.note(line) } else { bar.set_message(line) }
            }
            ControlFlow::Continue(())
        };
        let refuse = |error| report.refuse(self.data.display(), error);
        let trained =
            training.run_on(self.device.open()?, &settings, base.as_ref(), refuse, &mut observer);
        bar.finish_and_clear();
        if let Some(run) = trained?.card().training.last() {
            let loss = run.curve.last().and_then(|epoch| epoch.valid_loss);
            report.note(format!(
                "wrote {} after {} epochs on {} molecules{}",
                training.model_path().display(),
                run.curve.len(),
                run.train_molecules,
                loss.map_or(String::new(), |loss| format!("; last validation loss {loss:.4}")),
            ));
        }
        Ok(())
    }

    fn settings(&self, base: Option<&Trained>) -> anyhow::Result<Settings> {
        let (base, arch) = (base.map(|base| base.card().network), self.arch.as_deref());
        let mut settings = match (&base, self.preset) {
            (Some(network), _) => Settings::fine_tuning(network),
            (None, Preset::Standard) => Settings::standard(arch.unwrap_or("tensor"))?,
            (None, Preset::Paper) => Settings::paper(arch.unwrap_or("tensor"))?,
        };
        if let Some(path) = &self.config {
            settings = settings.with_file(path)?;
        }
        let mut changes = json!({
            "network": {"hidden": self.hidden, "layers": self.layers, "rbf": self.rbf, "cutoff_angstrom": self.cutoff},
            "recipe": {"batch": self.batch, "epochs": self.epochs, "seed": self.seed},
        });
        for table in ["network", "recipe"] {
            if let Value::Object(table) = &mut changes[table] {
                table.retain(|_, value| !value.is_null());
            }
        }
        let settings = settings.with(&changes)?;
        if let Some(base) = base.filter(|base| {
            *base != settings.network || arch.is_some_and(|arch| arch != base.name())
        }) {
            anyhow::bail!(
                "--from keeps its model's network, which is {}, and that network's size",
                base.name()
            );
        }
        Ok(settings)
    }
}
