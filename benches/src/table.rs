//! The measured rates, and their Markdown table.

use std::fmt;

use crate::contests::Contest;

/// What is done each second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub items: f64,
    /// Operations in the networks' matrix products, if they ran in this process and on the CPU.
    pub flops: f64,
}

impl Rate {
    pub fn new(items: f64) -> Self {
        Self { items, flops: 0.0 }
    }
}

/// The rates of one contest, round by round.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    work: String,
    beside: &'static str,
    unit: &'static str,
    pub ours: Vec<Rate>,
    /// Empty for work that is timed alone.
    pub theirs: Vec<Rate>,
}

impl Row {
    pub fn new(contest: &Contest) -> Self {
        let beside = contest.beside.as_ref().map_or("", |beside| beside.0);
        Self {
            work: contest.work.clone(),
            beside,
            unit: contest.unit,
            ours: Vec::new(),
            theirs: Vec::new(),
        }
    }
}

/// The results of a comparison. It displays as Markdown, with the medians of the rounds.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) rows: Vec<Row>,
    pub(crate) machine_flops: f64,
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "| Work | Beside | Each second | corehole | The other | Ratio | Range | Share (%) |"
        )?;
        writeln!(out, "|---|---|---|--:|--:|--:|--:|--:|")?;
        for Row { work, beside, unit, ours, theirs } in &self.rows {
            let [_, our_rate, _] = spread(ours.iter().map(|rate| rate.items));
            let [_, their_rate, _] = spread(theirs.iter().map(|rate| rate.items));
            let ratios = ours.iter().zip(theirs).map(|(ours, theirs)| ours.items / theirs.items);
            let [low, ratio, high] = spread(ratios);
            let counted = ours.iter().filter(|rate| rate.flops > 0.0);
            let [_, share, _] = spread(counted.map(|rate| 100.0 * rate.flops / self.machine_flops));
            let range = if theirs.is_empty() { String::new() } else { format!("{low} to {high}") };
            writeln!(
                out,
                "| {work} | {beside} | {unit} | {our_rate} | {their_rate} | {ratio} | {range} | {share} |"
            )?;
        }
        writeln!(out, "\nShares are of {} GFLOP/s.", rounded(self.machine_flops / 1e9))
    }
}

/// The lowest, median and highest value, or blanks if there is none.
fn spread(values: impl Iterator<Item = f64>) -> [String; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let Some(last) = values.len().checked_sub(1) else { return Default::default() };
    [values[0], 0.5 * (values[last / 2] + values[last.div_ceil(2)]), values[last]].map(rounded)
}

/// To three significant figures, or a whole number.
fn rounded(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize)
}
