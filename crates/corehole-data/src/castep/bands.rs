//! `.bands` files: the eigenvalues.

use super::Sizes;

/// The value that the paper's authors convert with, which is 4 parts in 10⁷ above today's.
const HARTREE_EV: f64 = 27.211_396_132;

#[derive(Clone, Debug)]
pub(super) struct Bands {
    pub(super) sizes: Sizes,
    /// By k-point, then by spin.
    pub(super) sets: Vec<BandSet>,
    /// The lowest empty state.
    pub(super) origin_ev: f64,
}

#[derive(Clone, Debug)]
pub(super) struct BandSet {
    /// The k-point's weight times the electrons that a state holds.
    pub(super) weight: f64,
    pub(super) eigenvalues_ev: Vec<f64>,
}

impl Bands {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        // The last `count` numbers of the next line.
        let mut next = |what: &str, count: usize| -> Result<Vec<f64>, String> {
            let (line, number) =
                lines.next().ok_or_else(|| format!("the file is truncated before {what}"))?;
            let words: Vec<&str> = line.split_whitespace().collect();
            let last = words.len().checked_sub(count).map(|start| &words[start..]);
            let finite = |word: &&str| word.parse::<f64>().ok().filter(|value| value.is_finite());
            let values = last.and_then(|last| last.iter().map(finite).collect());
            let fits = what != "an eigenvalue" || words.len() == 1;
            values.filter(|_| fits).ok_or_else(|| format!("line {number}: expected {what}"))
        };
        let k_points = next("the number of k-points", 1)?[0] as usize;
        let spins = next("the number of spins", 1)?[0] as usize;
        if k_points == 0 || !(1..=2).contains(&spins) {
            return Err(format!("it announces {k_points} k-points and {spins} spins"));
        }
        let electrons = next("the number of electrons", spins)?;
        let bands = next("the number of bands", spins)?[0] as usize;
        for _ in 0..5 {
            next("the Fermi energy and the cell", 0)?;
        }
        let (mut sets, mut origin_ev) = (Vec::new(), f64::INFINITY);
        for _ in 0..k_points {
            let weight = next("a k-point", 5)?[4] * 2.0 / spins as f64;
            for electrons in &electrons {
                next("a spin component", 1)?;
                let eigenvalues = (0..bands).map(|_| Ok(next("an eigenvalue", 1)?[0] * HARTREE_EV));
                let eigenvalues_ev = eigenvalues.collect::<Result<Vec<f64>, String>>()?;
                let lowest_empty = eigenvalues_ev.get((electrons * spins as f64 / 2.0) as usize);
                origin_ev = origin_ev.min(*lowest_empty.ok_or("the electrons fill every band")?);
                sets.push(BandSet { weight, eigenvalues_ev });
            }
        }
        // A number that was cut short is still a number.
        if !text.ends_with('\n') {
            return Err("the file is truncated in its last line".into());
        }
        Ok(Self { sizes: Sizes { k_points, spins, bands }, sets, origin_ev })
    }
}
