//! corehole's speed beside that of the programs in `baselines/`, on the same input and threads.

mod contests;
mod inputs;
mod runners;

use std::path::PathBuf;

use anyhow::Result;

/// What to compare, and with which programs.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The repository's root.
    pub root: PathBuf,
    /// The `corehole` command.
    pub command: PathBuf,
    /// A Python that has `baselines/requirements.txt` installed.
    pub python: PathBuf,
    /// For both sides.
    pub threads: usize,
    /// How many times the two sides take turns.
    pub rounds: usize,
    /// Only the contests whose name holds one of these words, unless there are none.
    pub only: Vec<String>,
}

/// The rates of one contest, round by round.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What we did.
    pub work: &'static str,
    /// What it is measured against.
    pub beside: &'static str,
    /// What the rates count each second.
    pub unit: &'static str,
    /// Our rate and the other side's.
    pub rates: Vec<[f64; 2]>,
}

impl Outcome {
    /// The median rate of our side and of the other.
    pub fn median_rates(&self) -> [f64; 2] {
        [0, 1].map(|side| spread(self.rates.iter().map(|rates| rates[side]))[1])
    }

    /// The lowest, median and highest ratio of our rate to the other side's.
    pub fn ratios(&self) -> [f64; 3] {
        spread(self.rates.iter().map(|[ours, theirs]| ours / theirs))
    }
}

fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], 0.5 * (values[last / 2] + values[last.div_ceil(2)]), values[last]]
}

impl Comparison {
    /// Runs the contests, and hands each outcome to `report` as it comes.
    pub fn run(&self, mut report: impl FnMut(Outcome)) -> Result<()> {
        let bench = runners::Bench::new(self)?;
        for contest in contests::ALL {
            let name = format!("{} {}", contest.work, contest.beside);
            if !self.only.is_empty() && !self.only.iter().any(|word| name.contains(word)) {
                continue;
            }
            let round = |_| Ok([(contest.ours)(&bench)?, (contest.theirs)(&bench)?]);
            let rates = (0..self.rounds.max(1)).map(round).collect::<Result<_>>()?;
            report(Outcome {
                work: contest.work,
                beside: contest.beside,
                unit: contest.unit,
                rates,
            });
        }
        Ok(())
    }
}
