//! Training, validation and test parts of a set of molecules.

use std::collections::HashMap;
use std::convert::Infallible;

use corehole_mol::chem::{Part, SplitError, scaffold_split};
use corehole_mol::{Content, Record, RecordError};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::data::Split;
use crate::{Error, Result, stream};

/// What keeps molecules together in one part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum SplitBy {
    /// A Bemis-Murcko scaffold stays in one part, as in DeepChem
    #[default]
    Scaffold,
    /// By lot, but repeats and stereoisomers of a molecule stay in one part
    Random,
}

/// The shares of the training, validation and test parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fractions([f64; 3]);

impl Fractions {
    /// Checks that none is negative and that they add up to 1.
    pub fn new(shares: [f64; 3]) -> Result<Self> {
        let is_whole = shares.iter().all(|&share| share >= 0.0)
            && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-6;
        is_whole
            .then_some(Self(shares))
            .ok_or_else(|| Error::Refused(SplitError::Fractions(shares).to_string()))
    }

    /// The share of one part.
    pub fn of(self, part: Split) -> f64 {
        self.0[part as usize]
    }
}

/// A record's place in a split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The record's place in the input, from 0.
    pub record_index: usize,
    /// Its canonical SMILES, if the record gave atoms rather than a SMILES.
    pub smiles: Option<String>,
    /// Its Bemis-Murcko scaffold as canonical SMILES; empty for a molecule without rings.
    pub scaffold: String,
    /// Its part.
    pub split: Split,
}

/// Assigns each record to a part, in input order. A record that cannot be read goes to `refuse`, and
/// does not count towards the fractions. Only a random split uses the seed.
///
/// A scaffold split is refused if one scaffold has more molecules than any part may hold.
pub fn split(
    records: impl Iterator<Item = Result<Record, RecordError>> + Send,
    by: SplitBy,
    fractions: Fractions,
    seed: u64,
    mut refuse: impl FnMut(RecordError) + Send,
) -> Result<Vec<Assignment>> {
    let read = |record: &Record| {
        let graph = record.graph().map_err(|refusal| record.error(refusal))?;
        let smiles = matches!(record.content, Content::Atoms(_)).then(|| graph.canonical_smiles());
        let assignment = Assignment {
            record_index: record.index,
            smiles,
            scaffold: graph.scaffold(),
            split: Split::Train,
        };
        Ok((assignment, (by == SplitBy::Random).then(|| graph.without_stereo().canonical_smiles())))
    };
    let (mut assignments, mut identities) = (Vec::new(), Vec::new());
    let Ok(()) = stream(
        records,
        |records| records.iter().map(read).collect(),
        |outcome| {
            match outcome {
                Ok((assignment, identity)) => {
                    assignments.push(assignment);
                    identities.extend(identity);
                }
                Err(error) => refuse(error),
            }
            Ok::<_, Infallible>(())
        },
    );
    if assignments.is_empty() {
        return Err(Error::Refused("no molecule could be used".into()));
    }
    let parts = match by {
        SplitBy::Scaffold => by_scaffold(&assignments, fractions)?,
        SplitBy::Random => by_lot(&identities, fractions, seed),
    };
    assignments.iter_mut().zip(parts).for_each(|(assignment, part)| assignment.split = part);
    Ok(assignments)
}

fn by_scaffold(assignments: &[Assignment], fractions: Fractions) -> Result<Vec<Split>> {
    let scaffolds: Vec<&str> = assignments.iter().map(|assignment| &*assignment.scaffold).collect();
    let parts = scaffold_split(&scaffolds, fractions.0)
        .map_err(|cause| Error::Refused(format!("{cause}; split them at random instead")))?;
    let rename = |part| match part {
        Part::Train => Split::Train,
        Part::Valid => Split::Valid,
        Part::Test => Split::Test,
    };
    Ok(parts.into_iter().map(rename).collect())
}

/// Lines the groups of equal identities up in a random order, and cuts the line at the fractions.
/// A group goes to the part in which its middle lies.
fn by_lot(identities: &[String], Fractions([train, valid, _]): Fractions, seed: u64) -> Vec<Split> {
    let mut firsts = HashMap::new();
    let group_of: Vec<usize> =
        identities.iter().enumerate().map(|(row, key)| *firsts.entry(key).or_insert(row)).collect();
    let mut sizes = vec![0; group_of.len()];
    group_of.iter().for_each(|&group| sizes[group] += 1);
    let mut order: Vec<usize> = (0..sizes.len()).filter(|&group| sizes[group] > 0).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));

    let (mut parts, mut n_placed) = (vec![Split::Test; sizes.len()], 0);
    for group in order {
        let middle = (f64::from(n_placed) + f64::from(sizes[group]) / 2.0) / sizes.len() as f64;
        parts[group] =
            Split::ALL[usize::from(middle > train) + usize::from(middle > train + valid)];
        n_placed += sizes[group];
    }
    group_of.into_iter().map(|group| parts[group]).collect()
}
