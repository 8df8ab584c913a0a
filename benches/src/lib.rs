//! corehole's speed beside that of the programs in `baselines/`, on the same input and threads.

mod contests;
mod inputs;
mod library;
mod python;
mod runners;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};

pub use table::Table;
use table::{Rate, Row};

/// What to compare, and with which programs.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The repository's root.
    pub root: PathBuf,
    /// The `corehole` command. The Python package is the build beside it, or else the installed one.
    pub command: PathBuf,
    /// A Python that has `baselines/requirements.txt` installed.
    pub python: PathBuf,
    /// Where our networks run. The baselines keep to the CPU.
    pub device: corehole::Device,
    /// For both sides.
    pub threads: usize,
    /// How many times the two sides take turns.
    pub rounds: usize,
    /// Only the contests whose name holds one of these words, unless there are none.
    pub only: Vec<String>,
}

impl Comparison {
    /// Runs the contests, and tells `announce` each round's number and contest's name beforehand.
    pub fn run(&self, mut announce: impl FnMut(usize, &str)) -> Result<Table> {
        let mut contests = contests::all(self.device);
        contests.retain(|contest| {
            let beside = contest.beside.as_ref().map_or("", |beside| beside.0);
            let name = format!("{} {beside}", contest.work);
            self.only.is_empty() || self.only.iter().any(|word| name.contains(word))
        });
        ensure!(!contests.is_empty(), "no row holds any of those words");
        let bench = runners::Bench::new(self)?;
        let mut table = Table { rows: contests.iter().map(Row::new).collect(), machine_flops: 0.0 };
        for round in 1..=self.rounds.max(1) {
            bench.start_round();
            table.machine_flops = table.machine_flops.max(bench.machine_flops()?);
            for (contest, row) in contests.iter().zip(&mut table.rows) {
                announce(round, &contest.work);
                row.ours.push((contest.ours)(&bench)?);
                if let Some((_, theirs)) = &contest.beside {
                    row.theirs.push(theirs(&bench)?);
                }
            }
        }
        Ok(table)
    }
}
