//! A temporary folder in which to run the command.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A path within the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A folder that starts with a copy of `examples/`.
pub struct Scratch(tempfile::TempDir);

/// What a run of the command left behind.
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.copy("examples", "examples");
        scratch
    }

    /// Copies a file or a folder of the repository.
    pub fn copy(&self, from: &str, to: &str) {
        let source = repository(from);
        if source.is_dir() {
            std::fs::create_dir_all(self.path(to)).unwrap();
            for entry in source.read_dir().unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                self.copy(&format!("{from}/{name}"), &format!("{to}/{name}"));
            }
        } else {
            std::fs::copy(source, self.path(to)).unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_corehole"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs the command, which must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.status, 0, "corehole {arguments}\n{}", run.stderr);
        run
    }

    /// Runs the command, which must end with `status` and say `message`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, message: &str) -> Run {
        let run = self.run(arguments);
        assert!(run.stderr.contains(message), "corehole {arguments}\n{}", run.stderr);
        assert_eq!(run.status, status, "corehole {arguments}\n{}", run.stderr);
        run
    }
}

impl Run {
    /// Standard output as JSON Lines.
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Every number within a JSON value, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().unwrap()],
    }
}
