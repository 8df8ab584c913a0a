//! The ways to time a piece of work: the command, the crate, or a Python program.

use std::ops::ControlFlow;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use corehole::data::{Dataset, Label, Labelled, LabelledSite, Split};
use corehole::nn::{self, Monitor, Progress, PropertyModel, Settings, SpectrumModel};
use corehole::spectra::{Edge, Transitions};
use serde_json::Value;
use tempfile::TempDir;

use crate::Comparison;
use crate::inputs::Inputs;

/// The least time over which a rate is measured.
const LEAST_TIME: Duration = Duration::from_secs(2);

pub struct Bench<'a> {
    comparison: &'a Comparison,
    pool: rayon::ThreadPool,
    folder: TempDir,
    pub inputs: Inputs,
}

impl<'a> Bench<'a> {
    pub fn new(comparison: &'a Comparison) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let inputs = Inputs::write(&comparison.root, folder.path())?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(comparison.threads).build()?;
        Ok(Self { comparison, pool, folder, inputs })
    }

    pub fn threads(&self) -> usize {
        self.comparison.threads
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    /// Items a second through the command, from its start to its exit.
    pub fn command(&self, items: usize, arguments: &str) -> Result<f64> {
        self.command_on(self.threads(), items, arguments)
    }

    pub fn command_on(&self, threads: usize, items: usize, arguments: &str) -> Result<f64> {
        let mut command = Command::new(&self.comparison.command);
        command.args(arguments.split(' ')).args(["--threads", &threads.to_string()]);
        let start = Instant::now();
        let output = command.current_dir(&self.folder).stdout(Stdio::null()).output()?;
        let seconds = start.elapsed().as_secs_f64();
        // Status 1 also stands for a refused record, which a rate may include.
        let messages = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() || messages.contains(" answered, "),
            "corehole {arguments}: {messages}"
        );
        for entry in self.folder.path().read_dir()? {
            let path = entry?.path();
            if path.file_stem().is_some_and(|stem| stem == "out") {
                std::fs::remove_file(path)?;
            }
        }
        Ok(items as f64 / seconds)
    }

    /// Items a second of work in this process, after one call to warm up.
    pub fn library(
        &self,
        items: usize,
        mut work: impl FnMut() -> Result<()> + Send,
    ) -> Result<f64> {
        self.pool.install(|| {
            work()?;
            let (start, mut calls) = (Instant::now(), 0);
            while start.elapsed() < LEAST_TIME {
                work()?;
                calls += 1;
            }
            Ok((calls * items) as f64 / start.elapsed().as_secs_f64())
        })
    }

    /// A number from the JSON object that a program of `baselines/` prints last.
    pub fn python(&self, key: &str, arguments: &str) -> Result<f64> {
        let (program, arguments) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let threads = self.threads().to_string();
        let output = Command::new(&self.comparison.python)
            .arg(self.comparison.root.join("benches/baselines").join(program))
            .args(arguments.split(' '))
            .envs([("OMP_NUM_THREADS", &threads), ("OPENBLAS_NUM_THREADS", &threads)])
            .current_dir(&self.folder)
            .output()
            .context("cannot start Python")?;
        ensure!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        let report: Value = serde_json::from_str(
            String::from_utf8(output.stdout)?.lines().last().unwrap_or_default(),
        )?;
        report[key].as_f64().with_context(|| format!("{program} reports no {key}"))
    }

    /// The rate of one of the PyTorch programs.
    pub fn torch(&self, arguments: &str) -> Result<f64> {
        let (threads, seconds) = (self.threads(), LEAST_TIME.as_secs());
        self.python(
            "molecules_per_s",
            &format!("{arguments} --threads {threads} --seconds {seconds}"),
        )
    }

    /// The small molecules, with made-up labels: the time of a step does not depend on them.
    pub fn labelled(&self) -> Dataset {
        let labelled = |structure: &corehole::mol::Structure| {
            let site = |(atom_index, element): (usize, &corehole::mol::Element)| {
                let threshold_ev =
                    Edge::from_atomic_number(element.number())?.grid().start_ev + 18.0;
                let transitions = Transitions {
                    threshold_ev,
                    offsets_ev: vec![2.0],
                    dipoles_bohr: vec![[0.05; 3]],
                };
                Some(LabelledSite {
                    atom_index,
                    multiplicity: 1,
                    label: Label::Transitions(transitions),
                })
            };
            let sites = structure.elements.iter().enumerate().filter_map(site).collect();
            Labelled {
                structure: structure.clone(),
                sites,
                split: Some(Split::Train),
                ..Labelled::default()
            }
        };
        Dataset { molecules: self.inputs.few.iter().map(labelled).collect(), axes: None }
    }

    /// Molecules a second in training steps, after `warm_up` of them.
    pub fn training(&self, settings: &Settings, warm_up: usize) -> Result<f64> {
        let settings = settings.with(&serde_json::json!({"recipe": {"epochs": 100_000}}))?;
        let (mut start, mut rate) = (Instant::now(), None);
        let mut observer = |Progress { batches, .. }: Progress| {
            if batches <= warm_up {
                start = Instant::now();
            } else if start.elapsed() >= LEAST_TIME {
                rate = Some(
                    ((batches - warm_up) * settings.recipe.batch) as f64
                        / start.elapsed().as_secs_f64(),
                );
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };
        let monitor = Monitor { checkpoint: None, observer: Some(&mut observer) };
        let outcome = self.pool.install(|| -> Result<()> {
            if let nn::Architecture::AttentiveFp(_) = settings.network {
                let table = corehole::read_property_table(&self.path("library.csv"), &[])?.0;
                PropertyModel::train(&table, &settings, None, monitor)?;
            } else {
                SpectrumModel::train(&self.labelled(), &settings, monitor)?;
            }
            Ok(())
        });
        match (rate, outcome) {
            (Some(rate), _) => Ok(rate),
            (None, outcome) => bail!("training ended early: {outcome:?}"),
        }
    }
}
