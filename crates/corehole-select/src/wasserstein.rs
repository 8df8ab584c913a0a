//! The Wasserstein distance to the uniform distribution (WDUD), and the selector that lowers it.

use rayon::prelude::*;

use crate::picks::mark_held;
use crate::{Distance, Error, Pick, Vectors};

/// How far the values are from covering `[low, high]` evenly, in their own units:
/// ∫ |F(y) − (y − low)/(high − low)| dy, with F their empirical distribution. Lower is more
/// diverse. The range should be that of the whole pool; an empty range gives zero.
pub fn wdud(values: &[f64], low: f64, high: f64) -> f64 {
    if low >= high {
        return 0.0;
    }
    let shares = values.iter().map(|value| (value - low) / (high - low));
    (high - low) * Spread::new(shares).wdud()
}

/// WG: scales each column to [0, 1] over the pool, and keeps picking the row that leaves the mean
/// of the columns' WDUDs smallest. The highest index wins a tie, as in the paper's release.
///
/// A gain is the fall of that mean, which is ½ for no rows. It may be negative.
pub fn wasserstein_greedy(
    properties: &Vectors,
    held: &[usize],
    k: usize,
) -> Result<Vec<Pick>, Error> {
    let mut is_taken = mark_held(properties.n_items(), held, k)?;
    // A column that does not vary has a WDUD of zero whatever is chosen.
    let varying = properties.ranges().into_iter().enumerate().filter(|(_, [low, high])| low < high);
    let mut columns: Vec<Column> =
        varying.map(|(index, range)| Column::new(properties, index, range, held)).collect();
    let mut picks = Vec::with_capacity(k);
    while picks.len() < k {
        let present: f64 = columns.iter().map(|column| column.chosen.wdud()).sum();
        let outlooks: Vec<Outlook<'_>> =
            columns.iter().map(|column| column.chosen.outlook()).collect();
        let candidate = |index: usize| {
            let row = properties.row(index);
            let each = columns.iter().zip(&outlooks);
            let after: f64 =
                each.map(|(column, outlook)| outlook.wdud_with(column.share(row))).sum();
            Pick { index, gain: (present - after) / properties.width() as f64 }
        };
        let later_wins = |a: Pick, b: Pick| if b.gain >= a.gain { b } else { a };
        let free = (0..is_taken.len()).into_par_iter().filter(|&index| !is_taken[index]);
        let Some(pick) = free.map(candidate).reduce_with(later_wins) else { break };
        for column in &mut columns {
            column.chosen.insert(column.share(properties.row(pick.index)));
        }
        is_taken[pick.index] = true;
        picks.push(pick);
    }
    Ok(picks)
}

/// One property, with its range over the pool and the values chosen so far.
struct Column {
    index: usize,
    low: f64,
    span: f64,
    chosen: Spread,
}

impl Column {
    fn new(properties: &Vectors, index: usize, range: [f32; 2], held: &[usize]) -> Self {
        let [low, high] = range.map(f64::from);
        let mut column = Self { index, low, span: high - low, chosen: Spread(Vec::new()) };
        column.chosen = Spread::new(held.iter().map(|&item| column.share(properties.row(item))));
        column
    }

    fn share(&self, row: &[f32]) -> f64 {
        (f64::from(row[self.index]) - self.low) / self.span
    }
}

/// Sorted values in [0, 1], between a 0 and a 1 that close the first and the last gap.
struct Spread(Vec<f64>);

impl Spread {
    fn new(shares: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> =
            shares.map(|share| share.clamp(0.0, 1.0)).chain([0.0, 1.0]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        Self(sorted)
    }

    fn insert(&mut self, share: f64) {
        self.0.insert(self.gap_of(share) + 1, share);
    }

    fn gap_of(&self, share: f64) -> usize {
        self.0[1..self.0.len() - 1].partition_point(|&value| value < share)
    }

    /// The integral over each gap, if F stands at `(n_below + gap) / count` there.
    fn areas(&self, n_below: usize, count: usize) -> impl DoubleEndedIterator<Item = f64> {
        let gaps = self.0.windows(2).enumerate();
        gaps.map(move |(gap, ends)| area(ends[0], ends[1], (n_below + gap) as f64 / count as f64))
    }

    fn wdud(&self) -> f64 {
        self.areas(0, (self.0.len() - 2).max(1)).sum()
    }

    fn outlook(&self) -> Outlook<'_> {
        let count = self.0.len() - 1;
        let mut after = sums_before(self.areas(1, count).rev());
        after.reverse();
        let others = sums_before(self.areas(0, count)).into_iter().zip(after).map(|(a, b)| a + b);
        Outlook { spread: self, others: others.collect(), step: 1.0 / count as f64 }
    }
}

/// Gives the WDUD after one more value in the time of a binary search.
struct Outlook<'a> {
    spread: &'a Spread,
    /// For each gap that the value may fall into, the integral over all the other gaps.
    others: Vec<f64>,
    step: f64,
}

impl Outlook<'_> {
    fn wdud_with(&self, share: f64) -> f64 {
        let gap = self.spread.gap_of(share);
        let (from, to, level) =
            (self.spread.0[gap], self.spread.0[gap + 1], gap as f64 * self.step);
        self.others[gap] + area(from, share, level) + area(share, to, level + self.step)
    }
}

/// ∫ |t − level| dt.
fn area(from: f64, to: f64, level: f64) -> f64 {
    let primitive = |t: f64| (t - level) * (t - level).abs() / 2.0;
    primitive(to) - primitive(from)
}

fn sums_before(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    terms.scan(0.0, |sum, term| Some(std::mem::replace(sum, *sum + term))).collect()
}
