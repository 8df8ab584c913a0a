//! What a driver found.

use std::fmt;
use std::path::PathBuf;

use corehole::export::Columns;

/// The outcome of one experiment. It displays as text for a terminal.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The experiment, and its place in the paper.
    pub title: String,
    /// What exactly was run: data, networks and training, a line each.
    pub setup: Vec<String>,
    /// The main numbers.
    pub tables: Vec<Columns>,
    /// The paper's findings, each put to the test.
    pub findings: Vec<Finding>,
    /// The figures and CSV files that were written.
    pub files: Vec<PathBuf>,
}

/// One claim of a paper beside this run's evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What the paper found.
    pub paper: String,
    /// What this run found, with its numbers.
    pub here: String,
    /// Whether those numbers bear the paper out; `None` if this run cannot tell.
    pub held: Option<bool>,
}

impl Finding {
    /// A finding. `held` is a `bool` or an `Option<bool>`.
    pub fn new(
        paper: impl Into<String>,
        here: impl Into<String>,
        held: impl Into<Option<bool>>,
    ) -> Self {
        Self { paper: paper.into(), here: here.into(), held: held.into() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.title)?;
        self.setup.iter().try_for_each(|line| writeln!(formatter, "  {line}"))?;
        self.tables.iter().try_for_each(|table| write!(formatter, "\n{table}"))?;
        for Finding { paper, here, held } in &self.findings {
            let verdict = match held {
                Some(true) => "held",
                Some(false) => "did not hold",
                None => "not tested",
            };
            writeln!(formatter, "\n  Paper:   {paper}\n  Here:    {here}\n  Verdict: {verdict}")?;
        }
        writeln!(formatter)?;
        self.files.iter().try_for_each(|path| writeln!(formatter, "  Wrote {}", path.display()))
    }
}
