//! From a table of molecules and numbers to a trained Attentive FP.

use corehole_data::Split;
use corehole_mol::chem::{Features, Molecule};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::{Domain, N_ELEMENTS, PropertyModel, composition, design, features, sum_over_atoms};
use crate::attentive::AttentiveFp;
use crate::card::{Fingerprint, PropertiesCard, Provenance, Target};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ops::Tensor;
use crate::parameters::Weights;
use crate::regression::{from_row_major, ridge, row_major};
use crate::settings::Settings;
use crate::train::{Monitor, Objective, Run, Step};

/// Molecules with measured or computed properties.
#[derive(Clone, Debug, Default)]
pub struct PropertyTable {
    /// The properties' names.
    pub targets: Vec<String>,
    /// The molecules.
    pub rows: Vec<PropertyRow>,
}

/// One molecule of a [`PropertyTable`].
#[derive(Clone, Debug)]
pub struct PropertyRow {
    /// Its graph.
    pub molecule: Molecule,
    /// A finite number for each target.
    pub values: Vec<f64>,
    /// The part of the data that it belongs to.
    pub split: Split,
}

impl PropertyTable {
    /// The rows of one split, or of all.
    pub fn part(&self, split: Option<Split>) -> Vec<&PropertyRow> {
        self.rows.iter().filter(|row| split.is_none_or(|split| row.split == split)).collect()
    }

    fn check(&self) -> Result<()> {
        let is_whole = |row: &PropertyRow| {
            row.values.len() == self.targets.len()
                && row.values.iter().all(|value| value.is_finite())
        };
        match self.rows.iter().position(|row| !is_whole(row)) {
            Some(index) => {
                Err(Error::Data(format!("row {} lacks a finite value for a target", index + 1)))
            }
            None => Ok(()),
        }
    }
}

struct Sample {
    features: Features,
    /// What is left for the network to learn, standardised.
    outputs: Vec<f32>,
}

/// The mean squared error over molecules and targets.
struct SquaredError<'a>(&'a AttentiveFp);

impl Objective for SquaredError<'_> {
    type Sample = Sample;
    const SHARD: usize = 128;

    fn terms(sample: &Sample) -> usize {
        sample.outputs.len()
    }

    fn atoms(sample: &Sample) -> usize {
        sample.features.atoms.len()
    }

    /// A dropout mask depends on a row's place in its shard.
    fn shards_add_up(&self) -> bool {
        self.0.config.dropout == 0.0
    }

    fn loss(&self, weights: &Weights, samples: &[&Sample], step: Step) -> Tensor {
        let batch: Vec<_> = samples.iter().map(|sample| &sample.features).collect();
        let [_, outputs] = self.0.forward(weights, &batch, step.rng());
        let truth = samples.iter().flat_map(|sample| &sample.outputs).copied().collect();
        let error = outputs - weights.constant(truth, samples[0].outputs.len());
        (error.clone() * error).sum().reshape([1, 1])
    }
}

impl PropertyModel {
    /// Trains on the `train` split, from random weights or from those of `base`, which must have the
    /// same targets and decides the device.
    pub fn train(
        table: &PropertyTable,
        settings: &Settings,
        base: Option<&Self>,
        monitor: Monitor,
    ) -> Result<Self> {
        Self::train_on(base.map_or(Device::CPU, Self::device), table, settings, base, monitor)
    }

    /// As [`Self::train`], on a device where the model then stays.
    pub fn train_on(
        device: Device,
        table: &PropertyTable,
        settings: &Settings,
        base: Option<&Self>,
        monitor: Monitor,
    ) -> Result<Self> {
        settings.check()?;
        table.check()?;
        let (network, mut layout) = design(&settings.network, table.targets.len())?;
        layout.device = device;
        let [train_rows, valid_rows] =
            [Split::Train, Split::Valid].map(|split| table.part(Some(split)));
        if train_rows.len() < 2 {
            return Err(Error::Data("the train split needs at least two molecules".into()));
        }
        let [train, valid] = [&train_rows, &valid_rows]
            .map(|rows| rows.par_iter().map(|row| features(&row.molecule)).collect::<Vec<_>>());
        let (increments, mut outputs) = match base {
            Some(base) => {
                base.check_targets(table)?;
                if base.card().network != settings.network {
                    return Err(Error::Settings(
                        "fine-tuning cannot change a network's kind or size".into(),
                    ));
                }
                (base.increments.clone(), base.outputs.clone())
            }
            None => scales(&table.targets, &train_rows, &train, network.config.sum_over_atoms),
        };
        train_rows.iter().for_each(|row| outputs.domain.include(&row.molecule));
        let samples = |features: Vec<Features>, rows: &[&PropertyRow]| -> Vec<Sample> {
            let sample = |(features, row): (Features, &&PropertyRow)| {
                let parts = row
                    .values
                    .iter()
                    .zip(sum_over_atoms(&increments, &features))
                    .zip(&outputs.targets);
                let outputs = parts.map(|((value, sum), target)| {
                    ((value - sum - target.offset) / target.scale) as f32
                });
                Sample { outputs: outputs.collect(), features }
            };
            features.into_iter().zip(rows).map(sample).collect()
        };
        let (train, valid) = (&samples(train, &train_rows), &samples(valid, &valid_rows));
        let (recipe, fingerprint) = (&settings.recipe, Self::fingerprint(table, settings, base));
        let run = Run {
            objective: SquaredError(&network),
            layout: &layout,
            recipe,
            train,
            valid,
            fingerprint: &fingerprint,
        };
        let (values, curve) =
            run.fit(base.map(|base| base.weights.clone().into_values()), monitor)?;
        let mut training = base.map_or(Vec::new(), |base| base.training.clone());
        let (train_molecules, valid_molecules) = (train.len(), valid.len());
        training.push(Provenance {
            recipe: recipe.clone(),
            train_molecules,
            valid_molecules,
            fingerprint,
            curve,
        });
        Ok(Self { weights: layout.weights(values), network, layout, outputs, increments, training })
    }

    /// What [`Self::train`] would record as [`Provenance::fingerprint`]. The test split plays no part.
    pub fn fingerprint(table: &PropertyTable, settings: &Settings, base: Option<&Self>) -> String {
        let mut fingerprint = Fingerprint::new(settings);
        fingerprint.add(table.targets.join("\n").into_bytes());
        fingerprint.add(base.into_iter().flat_map(Self::to_bytes));
        for row in table.rows.iter().filter(|row| row.split != Split::Test) {
            let Features { atoms, bonds, bond_features } = features(&row.molecule);
            let features = atoms.as_flattened().iter().chain(bond_features.as_flattened());
            fingerprint.add(features.map(|&feature| feature as i8 as u8).chain([row.split as u8]));
            fingerprint.add_floats(bonds.as_flattened());
            fingerprint.add_floats(&row.values);
        }
        fingerprint.finish()
    }

    /// The mean absolute error of each target on one split, or on all rows.
    pub fn mean_absolute_errors(
        &self,
        table: &PropertyTable,
        split: Option<Split>,
    ) -> Result<Vec<f64>> {
        self.check_targets(table)?;
        table.check()?;
        let rows = table.part(split);
        if rows.is_empty() {
            return Err(Error::Data("the table has no row in that split".into()));
        }
        let predictions =
            self.try_predict(&rows.iter().map(|row| &row.molecule).collect::<Vec<_>>())?;
        let error = |target: usize| {
            let errors = rows
                .iter()
                .zip(&predictions)
                .map(|(row, p)| (p.extrapolated[target] - row.values[target]).abs());
            errors.sum::<f64>() / rows.len() as f64
        };
        Ok((0..table.targets.len()).map(error).collect())
    }

    fn check_targets(&self, table: &PropertyTable) -> Result<()> {
        let ours: Vec<&str> = self.targets().iter().map(|target| target.name.as_str()).collect();
        if ours == table.targets {
            return Ok(());
        }
        let (ours, theirs) = (ours.join(", "), table.targets.join(", "));
        Err(Error::Data(format!("the model predicts {ours}, but the table has {theirs}")))
    }
}

/// The increments of the elements, and the mean and sample deviation of what they leave.
fn scales(
    names: &[String],
    rows: &[&PropertyRow],
    features: &[Features],
    fit_increments: bool,
) -> (Vec<f32>, PropertiesCard) {
    let values = rows.iter().flat_map(|row| row.values.iter().copied());
    let mut rest = DMatrix::from_row_iterator(rows.len(), names.len(), values);
    let counts =
        from_row_major(&features.iter().flat_map(composition).collect::<Vec<_>>(), N_ELEMENTS);
    let penalties = DVector::repeat(N_ELEMENTS, 1e-6);
    let increments = fit_increments.then(|| ridge(&counts, &rest, penalties)).flatten();
    let increments =
        increments.map_or_else(|| vec![0.0; N_ELEMENTS * names.len()], |matrix| row_major(&matrix));
    rest -= counts * from_row_major(&increments, names.len());
    let target = |(index, name): (usize, &String)| {
        let (column, count) = (rest.column(index), rows.len() as f64);
        let scale = (column.variance() * count / (count - 1.0)).sqrt().max(1e-12);
        Target { name: name.clone(), offset: column.mean(), scale }
    };
    (
        increments,
        PropertiesCard {
            targets: names.iter().enumerate().map(target).collect(),
            domain: Domain::default(),
        },
    )
}
