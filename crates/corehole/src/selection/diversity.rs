//! How diverse the picks are, beside random picks from the same pool.

use std::fmt;

use corehole_mol::chem::{Molecule, ecfp4_counts, maccs_keys};
use corehole_select::{
    BitSets, Counts, Distance, Vectors, Volume, mean_pairwise_distance, random, wdud,
};
use rayon::prelude::*;

use super::space::Space;
use super::{Method, Pool, Selection};
use crate::Result;
use crate::export::{Align, Columns};

/// Only this many picks are compared, so that the report never takes longer than the selection.
const MAX_COMPARED: usize = 200;
const N_RANDOM_SETS: u64 = 5;

/// Measures of the picks and of random sets. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Diversity {
    /// How many of the first picks were compared, and the size of each random set.
    pub n_compared: usize,
    /// Those that apply to the pool. There are none for fewer than two picks.
    pub measures: Vec<Measure>,
}

/// One measure of diversity. Higher is more diverse, unless the name says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// What is measured.
    pub name: &'static str,
    /// Its value for the picks.
    pub picks: f64,
    /// Its mean over five random sets of candidates.
    pub random: f64,
}

impl Selection<'_> {
    /// Compares the picks, or the first 200, with as many random candidates.
    pub fn diversity(&self) -> Result<Diversity> {
        let pool = self.pool;
        let n_compared = self.picks.len().min(MAX_COMPARED);
        if n_compared < 2 {
            return Ok(Diversity { n_compared, measures: Vec::new() });
        }
        let mut sets = vec![self.items()[..n_compared].to_vec()];
        for set in 0..N_RANDOM_SETS {
            // Far from the seeds that users give, so that random picks do not meet themselves.
            sets.push(random(pool.n_items(), &pool.held, n_compared, u64::MAX - set)?);
        }
        let values: Vec<_> =
            sets.par_iter().map(|items| pool.measure(items)).collect::<Result<_>>()?;
        let measure = |(index, &(name, picks)): (usize, _)| {
            let random = values[1..].iter().map(|set: &Vec<(_, f64)>| set[index].1).sum::<f64>();
            Measure { name, picks, random: random / N_RANDOM_SETS as f64 }
        };
        Ok(Diversity { n_compared, measures: values[0].iter().enumerate().map(measure).collect() })
    }
}

impl Pool {
    fn measure(&self, items: &[usize]) -> Result<Vec<(&'static str, f64)>> {
        let mut values = Vec::new();
        match (&self.space, self.method) {
            (Space::Vectors(properties), Method::Wg) => {
                values.push((
                    "mean WDUD, as a share of the range (lower is better)",
                    mean_wdud(properties, items),
                ));
            }
            (Space::Vectors(_), method) => {
                let vectors = self.space.vectors(items)?;
                if method == Method::LogDet {
                    let mut volume = Volume::new(vectors.width())?;
                    volume.extend(&vectors)?;
                    values.push(("log-determinant", volume.logdet()));
                }
                values.push(("mean distance between vectors", mean_distance(&vectors)));
            }
            _ => {}
        }
        if !self.smiles.is_empty() {
            let (mut counts, mut keys) = (Counts::default(), BitSets::default());
            for molecule in items.iter().flat_map(|&item| Molecule::from_smiles(&self.smiles[item]))
            {
                counts.push(&ecfp4_counts(&molecule));
                keys.0.push(maccs_keys(&molecule));
            }
            values.push(("mean dissimilarity, ECFP4", mean_distance(&counts)));
            values.push(("mean dissimilarity, MACCS", mean_distance(&keys)));
        }
        Ok(values)
    }
}

impl fmt::Display for Diversity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("diversity of the first {}", self.n_compared);
        let mut table = Columns::new([
            (&*heading, Align::Left),
            ("picks", Align::Right),
            ("random", Align::Right),
        ]);
        for Measure { name, picks, random } in &self.measures {
            table.push([(*name).to_owned(), format!("{picks:.3}"), format!("{random:.3}")]);
        }
        table.fmt(formatter)
    }
}

fn mean_distance(set: &dyn Distance) -> f64 {
    mean_pairwise_distance(set, &(0..set.n_items()).collect::<Vec<_>>()).unwrap_or(0.0)
}

fn mean_wdud(shares: &Vectors, items: &[usize]) -> f64 {
    let of_column = |column: usize| {
        let chosen: Vec<f64> = items.iter().map(|&item| shares.row(item)[column].into()).collect();
        wdud(&chosen, 0.0, 1.0)
    };
    (0..shares.width()).map(of_column).sum::<f64>() / shares.width() as f64
}
