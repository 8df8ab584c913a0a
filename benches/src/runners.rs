//! The ways to time a piece of work: the command, the crate, the Python package, or a baseline.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use corehole::Device;
use corehole::nn::{Monitor, Progress, Settings, product_operations};
use tempfile::TempDir;

use crate::inputs::Inputs;
use crate::python::Python;
use crate::{Comparison, Rate};

/// The least time over which a network in this process or in PyTorch is measured.
const LEAST_TIME: Duration = Duration::from_millis(700);
/// The same for whole runs of the command and calls of the package.
const LEAST_RUN_TIME: Duration = Duration::from_millis(200);

pub struct Bench<'a> {
    comparison: &'a Comparison,
    pool: rayon::ThreadPool,
    python: RefCell<Python>,
    folder: TempDir,
    /// Several contests have a side in common, which is timed once in a round.
    measured: RefCell<HashMap<String, Rate>>,
    pub inputs: Inputs,
}

impl<'a> Bench<'a> {
    pub fn new(comparison: &'a Comparison) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let inputs = Inputs::write(&comparison.root, folder.path())?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(comparison.threads).build()?;
        let python = Python::start(comparison, folder.path())?.into();
        Ok(Self { comparison, pool, python, folder, measured: RefCell::default(), inputs })
    }

    pub fn threads(&self) -> usize {
        self.comparison.threads
    }

    pub fn device(&self) -> Device {
        self.comparison.device
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start_round(&self) {
        self.measured.take();
    }

    /// What was measured under this name in this round, or else a new measurement.
    pub fn once(&self, name: &str, measure: impl FnOnce() -> Result<Rate>) -> Result<Rate> {
        if let Some(&rate) = self.measured.borrow().get(name) {
            return Ok(rate);
        }
        let rate = measure()?;
        self.measured.borrow_mut().insert(name.to_owned(), rate);
        Ok(rate)
    }

    /// Items a second through the command, from its start to its exit.
    pub fn command(&self, items: usize, arguments: &str) -> Result<Rate> {
        self.command_on(self.threads(), items, arguments)
    }

    pub fn command_on(&self, threads: usize, items: usize, arguments: &str) -> Result<Rate> {
        let device = if self.device().is_gpu() { "gpu" } else { "cpu" };
        let arguments = format!("{arguments} --threads {threads} --device {device}");
        let mut command = Command::new(&self.comparison.command);
        command.args(arguments.split(' ')).current_dir(&self.folder).stdout(Stdio::null());
        self.once(&arguments, || {
            let (mut time, mut runs) = (Duration::ZERO, 0);
            while time < LEAST_RUN_TIME {
                let start = Instant::now();
                let output = command.output()?;
                (time, runs) = (time + start.elapsed(), runs + 1);
                // Status 1 also stands for a refused record, which a rate may include.
                let messages = String::from_utf8_lossy(&output.stderr);
                ensure!(
                    output.status.success() || messages.contains(" answered, "),
                    "corehole {arguments}: {messages}"
                );
                self.remove_outputs()?;
            }
            Ok(Rate::new((runs * items) as f64 / time.as_secs_f64()))
        })
    }

    /// Items a second of an expression of the Python package.
    pub fn package(&self, items: usize, expression: &str) -> Result<Rate> {
        let (threads, seconds) =
            (self.threads().to_string(), LEAST_RUN_TIME.as_secs_f64().to_string());
        let rate = self.python("calls_per_s", "package.py", &[&threads, &seconds, expression])?;
        self.remove_outputs()?;
        Ok(Rate::new(items as f64 * rate))
    }

    /// Items a second of work in this process, after one call to warm up.
    pub fn library(
        &self,
        items: usize,
        mut work: impl FnMut() -> Result<()> + Send,
    ) -> Result<Rate> {
        self.pool.install(|| {
            work()?;
            let (watch, mut calls) = (Stopwatch::start(), 0);
            while watch.start.elapsed() < LEAST_TIME {
                work()?;
                calls += 1;
            }
            Ok(watch.rate(calls * items))
        })
    }

    /// Molecules a second as `train` goes over so many again and again. The first `cycle` steps warm
    /// up, and whole cycles are timed, since an optimiser may do more in some steps than in others.
    pub fn training(
        &self,
        settings: &Settings,
        molecules: usize,
        cycle: usize,
        train: impl FnOnce(&Settings, Monitor) -> Result<()> + Send,
    ) -> Result<Rate> {
        let settings = settings.with(&serde_json::json!({"recipe": {"epochs": 100_000}}))?;
        let (batch, per_epoch) = (settings.recipe.batch, molecules.div_ceil(settings.recipe.batch));
        let done = |batches: usize| batches / per_epoch * molecules + batches % per_epoch * batch;
        let (mut watch, mut rate) = (Stopwatch::start(), None);
        let mut observer = |Progress { batches, .. }: Progress| {
            if batches <= cycle {
                watch = Stopwatch::start();
            } else if batches.is_multiple_of(cycle) && watch.start.elapsed() >= LEAST_TIME {
                rate = Some(watch.rate(done(batches) - done(cycle)));
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };
        let monitor = Monitor { checkpoint: None, observer: Some(&mut observer) };
        let outcome = self.pool.install(|| train(&settings, monitor));
        match rate {
            Some(rate) => Ok(rate),
            None => bail!("training ended early: {outcome:?}"),
        }
    }

    /// The rate that a program of `baselines/` reports.
    pub fn baseline(&self, line: &str) -> Result<Rate> {
        self.once(line, || Ok(Rate::new(self.report("molecules_per_s", line)?)))
    }

    /// Items a second, from the time that a program of `baselines/` reports.
    pub fn timed_baseline(&self, items: usize, line: &str) -> Result<Rate> {
        self.once(line, || Ok(Rate::new(items as f64 / self.report("seconds", line)?)))
    }

    /// The rate of one of the PyTorch programs.
    pub fn torch(&self, line: &str) -> Result<Rate> {
        self.baseline(&format!(
            "{line} --threads {} --seconds {}",
            self.threads(),
            LEAST_TIME.as_secs_f64()
        ))
    }

    /// Floating-point operations a second in a large matrix product.
    pub fn machine_flops(&self) -> Result<f64> {
        self.python("flops", "products.py", &[])
    }

    fn report(&self, key: &str, line: &str) -> Result<f64> {
        let words: Vec<&str> = line.split(' ').collect();
        self.python(key, &format!("baselines/{}", words[0]), &words[1..])
    }

    fn python(&self, key: &str, program: &str, arguments: &[&str]) -> Result<f64> {
        let path = self.comparison.root.join("benches").join(program);
        let report = self.python.borrow_mut().run(&path, arguments)?;
        report[key].as_f64().with_context(|| format!("{program} reports no {key}"))
    }

    /// Replacing a file takes longer than making one, and a finished training is not run again.
    fn remove_outputs(&self) -> Result<()> {
        for entry in self.folder.path().read_dir()? {
            let path = entry?.path();
            match path.file_stem().is_some_and(|stem| stem == "out") {
                true if path.is_dir() => std::fs::remove_dir_all(path)?,
                true => std::fs::remove_file(path)?,
                false => {}
            }
        }
        Ok(())
    }
}

struct Stopwatch {
    start: Instant,
    operations: u64,
}

impl Stopwatch {
    fn start() -> Self {
        Self { start: Instant::now(), operations: product_operations() }
    }

    fn rate(&self, items: usize) -> Rate {
        let (seconds, operations) =
            (self.start.elapsed().as_secs_f64(), product_operations() - self.operations);
        Rate { items: items as f64 / seconds, flops: operations as f64 / seconds }
    }
}
