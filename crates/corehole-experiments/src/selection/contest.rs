//! Every selector on one pool, judged by WDUD and MPD.

use corehole::Result;
use corehole::mol::chem::{Molecule, ecfp4_counts, maccs_keys};
use corehole::nn::PropertyModel;
use corehole::select::{
    BitSets, Counts, Distance, LogDet, Pick, Vectors, greedy, maxmin, maxsum,
    mean_pairwise_distance, random, wasserstein_greedy, wdud,
};
use rayon::prelude::*;

use crate::statistics::{deviation, mean};

/// Random subsets whose mean WDUD is the unit of the others'.
pub(super) const N_RANDOM_SETS: u64 = 100;

/// A quantity's name, and its true value for each molecule of the pool.
pub(super) type Quantity = (String, Vec<f64>);

/// How diverse one selector's picks are.
pub(super) struct Score {
    pub selector: String,
    /// For each quantity, as a share of the mean for random picks.
    pub rescaled_wduds: Vec<f64>,
    /// On MACCS keys and on ECFP counts.
    pub mpds: [f64; 2],
}

pub(super) struct Contest<'a> {
    pub quantities: Vec<Quantity>,
    pub k: usize,
    /// The first is that of random picks.
    pub scores: Vec<Score>,
    molecules: Vec<&'a Molecule>,
    keys: BitSets<3>,
    counts: Counts,
    random_wduds: Vec<f64>,
}

impl<'a> Contest<'a> {
    /// Scores random picks, the selectors on `model`, and those on fingerprints.
    pub fn run(
        molecules: Vec<&'a Molecule>,
        quantities: Vec<Quantity>,
        k: usize,
        model: &PropertyModel,
    ) -> Result<Self> {
        let keys = BitSets(molecules.par_iter().map(|molecule| maccs_keys(molecule)).collect());
        let mut counts = Counts::default();
        molecules.iter().for_each(|molecule| counts.push(&ecfp4_counts(molecule)));
        let mut contest = Self {
            quantities,
            k,
            scores: Vec::new(),
            molecules,
            keys,
            counts,
            random_wduds: Vec::new(),
        };
        contest.enter_random()?;

        let properties = contest.enter_network(model, ["SubMo-GNN", "MS-GNN", "MM-GNN"])?;
        contest.enter("WG-GNN", &wasserstein_greedy(&properties, &[], k)?);
        // The descriptor without the directions that the head ignores: do those help or hinder?
        contest
            .enter("log-det P", &greedy(&mut LogDet::new(&standardised(&properties)?)?, &[], k)?);
        let both = |pool: &dyn Distance| {
            Ok::<_, corehole::Error>([maxsum(pool, &[], k)?, maxmin(pool, &[], k)?])
        };
        let picks = [both(&contest.keys)?, both(&contest.counts)?];
        for (selector, picks) in
            ["MS-MK", "MM-MK", "MS-EF", "MM-EF"].into_iter().zip(picks.as_flattened())
        {
            contest.enter(selector, picks);
        }
        Ok(contest)
    }

    /// Scores the log-determinant, MaxSum and MaxMin on a model's descriptors, under these names.
    /// Returns its predicted properties.
    pub fn enter_network(&mut self, model: &PropertyModel, names: [&str; 3]) -> Result<Vectors> {
        let predictions = model.predict(&self.molecules);
        let descriptors = predictions.iter().flat_map(|prediction| &prediction.descriptor).copied();
        let descriptors = Vectors::new(descriptors.collect(), model.descriptor_length())?;
        self.enter(names[0], &greedy(&mut LogDet::new(&descriptors)?, &[], self.k)?);
        self.enter(names[1], &maxsum(&descriptors, &[], self.k)?);
        self.enter(names[2], &maxmin(&descriptors, &[], self.k)?);
        let values = predictions.iter().flat_map(|prediction| &prediction.extrapolated);
        Ok(Vectors::new(values.map(|&value| value as f32).collect(), model.targets().len())?)
    }

    pub fn score(&self, selector: &str) -> &Score {
        self.scores.iter().find(|score| score.selector == selector).expect("it has been entered")
    }

    pub fn rescaled_wdud(&self, selector: &str, quantity: &str) -> f64 {
        let index = self.quantities.iter().position(|(name, _)| name == quantity);
        self.score(selector).rescaled_wduds[index.expect("it is one of the contest's")]
    }

    fn enter_random(&mut self) -> Result<()> {
        let draw = |seed| random(self.molecules.len(), &[], self.k, seed);
        let sets: Vec<Vec<usize>> = (0..N_RANDOM_SETS).map(draw).collect::<Result<_, _>>()?;
        let (wduds, mpds): (Vec<_>, Vec<_>) =
            sets.iter().map(|set| (self.wduds(set), self.mpds(set))).unzip();
        let mean_wdud =
            |index: usize| mean(&wduds.iter().map(|set| set[index]).collect::<Vec<_>>());
        self.random_wduds = (0..self.quantities.len()).map(mean_wdud).collect();
        self.scores.push(Score {
            selector: "Random".into(),
            rescaled_wduds: vec![1.0; self.quantities.len()],
            mpds: [0, 1].map(|index| mean(&mpds.iter().map(|set| set[index]).collect::<Vec<_>>())),
        });
        Ok(())
    }

    fn enter(&mut self, selector: &str, picks: &[Pick]) {
        let items: Vec<usize> = picks.iter().map(|pick| pick.index).collect();
        // A quantity that does not vary is covered as well by any picks as by random ones.
        let rescale = |(wdud, &random): (f64, &f64)| if random > 0.0 { wdud / random } else { 1.0 };
        let rescaled_wduds =
            self.wduds(&items).into_iter().zip(&self.random_wduds).map(rescale).collect();
        self.scores.push(Score {
            selector: selector.into(),
            rescaled_wduds,
            mpds: self.mpds(&items),
        });
    }

    fn wduds(&self, items: &[usize]) -> Vec<f64> {
        let of_quantity = |(_, values): &Quantity| {
            let [low, high] = [f64::min, f64::max]
                .map(|bound| values.iter().copied().reduce(bound).unwrap_or(0.0));
            wdud(&items.iter().map(|&item| values[item]).collect::<Vec<_>>(), low, high)
        };
        self.quantities.iter().map(of_quantity).collect()
    }

    fn mpds(&self, items: &[usize]) -> [f64; 2] {
        let pools: [&dyn Distance; 2] = [&self.keys, &self.counts];
        pools.map(|pool| mean_pairwise_distance(pool, items).unwrap_or(0.0))
    }
}

/// Each column with mean 0 and deviation 1.
fn standardised(vectors: &Vectors) -> Result<Vectors> {
    let scale_of = |column: usize| {
        let values: Vec<f64> = vectors.rows().map(|row| row[column].into()).collect();
        (mean(&values) as f32, (deviation(&values) as f32).max(f32::MIN_POSITIVE))
    };
    let scales: Vec<(f32, f32)> = (0..vectors.width()).map(scale_of).collect();
    let values = vectors.rows().flat_map(|row| row.iter().zip(&scales));
    let values = values.map(|(value, (centre, spread))| (value - centre) / spread);
    Ok(Vectors::new(values.collect(), vectors.width())?)
}
