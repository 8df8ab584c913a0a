//! The greedy maximiser of a monotone submodular function.
//!
//! Gains only fall as the set grows, so an old score is an upper bound (Minoux, 1978). The search
//! goes in rounds: it brings the highest bounds up to date until it has a block of leaders that
//! beat every other bound, then picks among those for as long as they still do.

use fearless_simd::{Level, dispatch};

use crate::picks::{mark_held, split_off_worse};
use crate::{Error, Pick};

/// Unit vectors all tie for the first pick, which rounding must not decide.
const FIRST_PICK_TOLERANCE: f64 = 1e-5;
/// About this many bounds stand for all when a cutoff is chosen.
const N_SAMPLED_BOUNDS: usize = 1024;

/// A set function, with its current set, whose gains are never negative and never rise as the set
/// grows. The set starts empty.
pub trait Submodular {
    /// The size of the pool.
    fn n_items(&self) -> usize;

    /// How much the function would rise if the item joined the set.
    fn gain(&self, item: usize) -> f64;

    /// Adds the item to the set.
    fn add(&mut self, item: usize);

    /// A score for each of these items: its gain, or any one rising
    /// function of the gain. Override it where a batch is cheaper than its items one by one.
    fn scores(&mut self, items: &[usize]) -> Vec<f64> {
        items.iter().map(|&item| self.gain(item)).collect()
    }

    /// An upper bound on the score of each of these items. Override it where a tight bound is
    /// cheaper than the score, which is then asked only of the items that may be among the best.
    fn score_bounds(&mut self, items: &[usize]) -> Vec<f64> {
        self.scores(items)
    }

    /// How many of the best items are scored again after every pick. More suit cheaper batches.
    fn block_size(&self) -> usize {
        4
    }
}

/// Adds the `held` items, and then `k` times the item of largest gain. That reaches at least
/// 1 − 1/e of what the best `k` items would add (Nemhauser, Wolsey and Fisher, 1978).
///
/// The lowest index wins a tie. For the first pick, scores within 10⁻⁵ of the best tie with it.
pub fn greedy(function: &mut dyn Submodular, held: &[usize], k: usize) -> Result<Vec<Pick>, Error> {
    let is_taken = mark_held(function.n_items(), held, k)?;
    (0..is_taken.len()).filter(|&item| is_taken[item]).for_each(|item| function.add(item));
    let free: Vec<usize> = (0..is_taken.len()).filter(|&item| !is_taken[item]).collect();
    let bounds = vec![f64::NAN; is_taken.len()];
    let mut search = Search { function, bounds, picks: Vec::with_capacity(k) };

    let scored = search.rescore(&free);
    let best = scored.iter().copied().fold(Pick::NONE, Pick::better).gain;
    let least = best - FIRST_PICK_TOLERANCE * best.abs();
    if let Some(first) = scored.iter().find(|item| k > 0 && item.gain >= least.min(best)) {
        search.take(first.index);
    }
    while search.picks.len() < k {
        search.play_round(k);
    }
    Ok(search.picks)
}

struct Search<'a> {
    function: &'a mut dyn Submodular,
    /// Each item's last score. It is NaN once the item is taken, which fails every comparison.
    bounds: Vec<f64>,
    picks: Vec<Pick>,
}

impl Search<'_> {
    fn play_round(&mut self, k: usize) {
        let mut leaders = self.find_leaders();
        let last = leaders.iter().copied().reduce(|a, b| if a.beats(&b) { b } else { a });
        while let Some(best) = leaders.iter().copied().reduce(Pick::better) {
            self.take(best.index);
            if self.picks.len() == k {
                return;
            }
            leaders.retain(|leader| leader.index != best.index);
            leaders = self.rescore(&indices(&leaders));
            // Whoever has fallen behind the last leader may be behind some other item too.
            leaders.retain(|leader| last.is_some_and(|last| !last.beats(leader)));
        }
    }

    /// The best items, with their present scores. They beat the bounds of all others.
    fn find_leaders(&mut self) -> Vec<Pick> {
        let size = self.function.block_size().max(1);
        let stride = self.bounds.len().div_ceil(N_SAMPLED_BOUNDS);
        let mut sample: Vec<f64> =
            self.bounds.iter().step_by(stride).copied().filter(|b| !b.is_nan()).collect();
        sample.sort_unstable_by(|a, b| b.total_cmp(a));

        let mut leaders = Leaders { best: Vec::new(), size, floor: f64::NEG_INFINITY };
        let mut reach = 4 * size;
        let mut visited = vec![0; self.bounds.len().div_ceil(64)];
        loop {
            let cutoff =
                sample.get(reach / stride).map_or(leaders.floor, |bound| bound.max(leaders.floor));
            let stale = dispatch!(Level::new(), _ => visit(&self.bounds, cutoff, &mut visited));
            let bounds = self.function.score_bounds(&stale);
            let mut contenders: Vec<Pick> =
                self.record(&stale, bounds).filter(|item| item.gain >= leaders.floor).collect();
            // Scoring the likeliest first raises the floor above most of the others.
            let mut others = split_off_worse(&mut contenders, size);
            leaders.admit(self.rescore(&indices(&contenders)));
            others.retain(|item| item.gain >= leaders.floor);
            leaders.admit(self.rescore(&indices(&others)));
            if cutoff <= leaders.floor {
                return leaders.best;
            }
            reach *= 8;
        }
    }

    fn rescore(&mut self, items: &[usize]) -> Vec<Pick> {
        let scores = self.function.scores(items);
        self.record(items, scores).collect()
    }

    fn record(&mut self, items: &[usize], scores: Vec<f64>) -> impl Iterator<Item = Pick> {
        assert_eq!(
            scores.len(),
            items.len(),
            "a Submodular must score every item that it is given"
        );
        items.iter().zip(scores).map(|(&index, score)| {
            // This also turns a NaN into the worst score, where it would pass for a taken item.
            self.bounds[index] = score.max(f64::MIN);
            Pick { index, gain: self.bounds[index] }
        })
    }

    fn take(&mut self, index: usize) {
        self.picks.push(Pick { index, gain: self.function.gain(index) });
        self.function.add(index);
        self.bounds[index] = f64::NAN;
    }
}

/// The best items so far, and the score that another needs in order to join them.
struct Leaders {
    best: Vec<Pick>,
    size: usize,
    floor: f64,
}

impl Leaders {
    fn admit(&mut self, items: Vec<Pick>) {
        self.best.extend(items);
        split_off_worse(&mut self.best, self.size);
        if self.best.len() == self.size {
            self.floor = self.best.iter().map(|leader| leader.gain).fold(f64::INFINITY, f64::min);
        }
    }
}

fn indices(items: &[Pick]) -> Vec<usize> {
    items.iter().map(|item| item.index).collect()
}

/// The items that reach `cutoff` and whose bits in `visited` were not yet set. A branch for each item
/// would be mispredicted half the time.
#[inline(always)]
fn visit(bounds: &[f64], cutoff: f64, visited: &mut [u64]) -> Vec<usize> {
    let mut items = Vec::new();
    for (word, (bounds, visited)) in bounds.chunks(64).zip(visited).enumerate() {
        let mut bits = 0;
        for (bit, &bound) in bounds.iter().enumerate() {
            bits |= u64::from(bound >= cutoff) << bit;
        }
        bits &= !*visited;
        *visited |= bits;
        while bits != 0 {
            items.push(64 * word + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
    items
}
