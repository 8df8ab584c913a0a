//! The Python process that runs the baselines and the package.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::Comparison;

/// `serve.py`, which ends with its input.
pub struct Python(Child);

impl Python {
    /// Starts in `folder`. If the package's extension lies beside the command, that build is the one
    /// imported, and otherwise whichever is installed.
    pub fn start(comparison: &Comparison, folder: &Path) -> Result<Self> {
        let threads = comparison.threads.to_string();
        let mut command = Command::new(&comparison.python);
        command.arg("-B").arg(comparison.root.join("benches/serve.py")).current_dir(folder);
        for name in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"] {
            command.env(name, &threads);
        }
        let extension =
            comparison.command.with_file_name(format!("{DLL_PREFIX}_native{DLL_SUFFIX}"));
        if extension.exists() {
            let package = folder.join("corehole");
            copy_files(&comparison.root.join("python/corehole"), &package)?;
            std::fs::copy(extension, package.join("_native.abi3.so"))?;
            command.env("PYTHONPATH", folder);
        }
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Ok(Self(child.context("cannot start Python")?))
    }

    /// The JSON object that a program prints last.
    pub fn run(&mut self, program: &Path, arguments: &[&str]) -> Result<Value> {
        let (input, output) =
            self.0.stdin.as_mut().zip(self.0.stdout.as_mut()).context("no pipes")?;
        let program = program.to_string_lossy();
        writeln!(input, "{}", Value::from([&[&*program], arguments].concat()))?;
        let mut last = String::new();
        for line in BufReader::new(output).lines() {
            let line = line?;
            if let Some(status) = line.strip_prefix("exit ") {
                ensure!(status == "0", "{program} {} failed", arguments.join(" "));
                return Ok(serde_json::from_str(&last)?);
            }
            last = line;
        }
        bail!("Python ended while starting {program}")
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.0.wait();
    }
}

/// Copies a folder's files, but not the folders in it.
pub fn copy_files(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let entry = entry?;
        if entry.path().is_file() {
            std::fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
