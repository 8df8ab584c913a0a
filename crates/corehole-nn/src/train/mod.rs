//! The one training loop: seeded, on all threads, and resumable.

mod checkpoint;
mod migration;
pub(crate) mod optimiser;

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::device::{batches, catch_gpu_failure};
use crate::error::{Error, Result};
use crate::ops::{self, Tensor};
use crate::parameters::{Layout, Values, Weights};
use crate::settings::{Recipe, Schedule};
use checkpoint::State;
pub(crate) use migration::earlier_settings;

/// Checkpoints are written at the end of an epoch, but no more often than this.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

/// One point of a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over the epoch's batches.
    pub train_loss: f64,
    /// After the epoch, if there is a validation split.
    pub valid_loss: Option<f64>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// Batches done, those before a resumption included.
    pub batches: usize,
    /// Batches in the whole run, unless it stops early.
    pub total_batches: usize,
    /// The finished epochs.
    pub curve: &'a [Epoch],
}

/// A function that follows a run's progress.
pub type Observer<'a> = &'a mut (dyn FnMut(Progress) -> ControlFlow<()> + Send);

/// The surroundings of a training run. None of them changes its result.
#[derive(Default)]
pub struct Monitor<'a> {
    /// Where the run saves its state and resumes from. The caller removes the file once the
    /// finished model is stored.
    pub checkpoint: Option<&'a Path>,
    /// Called after each batch; it can stop the run.
    pub observer: Option<Observer<'a>>,
}

/// The circumstances of one evaluation of a loss.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// From 0 to 1 over the run; 1 in validation.
    pub progress: f32,
    /// Which of the [`Objective::passes`] this is.
    pub pass: usize,
    /// `None` in validation, where nothing is random.
    pub seed: Option<u64>,
}

impl Step {
    pub fn rng(self) -> Option<ChaCha8Rng> {
        self.seed.map(ChaCha8Rng::seed_from_u64)
    }

    /// The same for a later shard of the batch, which has random numbers of its own.
    pub fn after(self, shards: usize) -> Self {
        Self { seed: self.seed.map(|seed| seed.wrapping_add(shards as u64)), ..self }
    }
}

/// A network with its loss.
pub(crate) trait Objective: Sync {
    type Sample: Sync;
    /// Samples that one thread takes at a time. It is fixed, so the thread count changes no result.
    const SHARD: usize;

    /// How many terms of the mean loss the sample holds.
    fn terms(sample: &Self::Sample) -> usize;

    /// How many atoms it has.
    fn atoms(sample: &Self::Sample) -> usize;

    /// Whether the loss of several shards in a row is the sum of theirs, random numbers included.
    /// Then a GPU takes them at once.
    fn shards_add_up(&self) -> bool {
        true
    }

    /// How many times each batch is used in a row.
    fn passes(&self, _training: bool) -> usize {
        1
    }

    /// The sum of the samples' terms, as `[1, 1]`.
    fn loss(&self, weights: &Weights, samples: &[&Self::Sample], step: Step) -> Tensor;
}

/// Everything that decides a run's result.
pub(crate) struct Run<'a, O: Objective> {
    pub objective: O,
    pub layout: &'a Layout,
    pub recipe: &'a Recipe,
    pub train: &'a [O::Sample],
    pub valid: &'a [O::Sample],
    /// Of the data, settings and starting weights: a checkpoint serves only the same run.
    pub fingerprint: &'a str,
}

impl<O: Objective> Run<'_, O> {
    /// Trains from `start`, or from random weights, and returns the weights and learning curve.
    pub fn fit(&self, start: Option<Values>, monitor: Monitor) -> Result<(Values, Vec<Epoch>)> {
        catch_gpu_failure(|| self.epochs(start, monitor))?
    }

    fn epochs(&self, start: Option<Values>, mut monitor: Monitor) -> Result<(Values, Vec<Epoch>)> {
        let recipe = self.recipe;
        let start = start.unwrap_or_else(|| self.layout.initialise(&mut self.rng(0)));
        let mut state = State::new(self.layout, recipe, start);
        if let Some(path) = monitor.checkpoint.filter(|path| path.exists()) {
            state.resume(path, self.layout, self.fingerprint)?;
        }
        let per_epoch = self.train.len().div_ceil(recipe.batch);
        let total_batches = per_epoch * recipe.epochs;
        let mut saved_at = Instant::now();
        while state.curve.len() < recipe.epochs && !self.out_of_patience(&state.curve) {
            let epoch = state.curve.len();
            let mut rng = self.rng(1 + epoch as u64);
            let mut order: Vec<&O::Sample> = self.train.iter().collect();
            order.shuffle(&mut rng);
            let mut train_loss = 0.0;
            for (batches, batch) in (epoch * per_epoch..).zip(order.chunks(recipe.batch)) {
                let progress = (batches as f32 + 0.5) / total_batches as f32;
                let passes = self.objective.passes(true);
                for pass in 0..passes {
                    let step = Step { progress, pass, seed: Some(rng.random()) };
                    let loss = self
                        .step(&mut state, batch, step)
                        .ok_or(Error::Diverged { epoch: epoch + 1 })?;
                    train_loss += loss / (per_epoch * passes) as f64;
                }
                let progress =
                    Progress { batches: batches + 1, total_batches, curve: &state.curve };
                if monitor.observer.as_mut().is_some_and(|observe| observe(progress).is_break()) {
                    return Err(Error::Interrupted);
                }
            }
            let valid_loss = self.validate(&state.values);
            if valid_loss.is_some_and(|loss| !loss.is_finite()) {
                return Err(Error::Diverged { epoch: epoch + 1 });
            }
            // Short decimals come back from a checkpoint's JSON exactly.
            let rounded = |loss: f64| (loss * 1e9).round() / 1e9;
            state.curve.push(Epoch {
                train_loss: rounded(train_loss),
                valid_loss: valid_loss.map(rounded),
            });
            if recipe.patience > 0 && best_epoch(&state.curve) == Some(epoch) {
                state.best = Some(state.values.clone());
            }
            if let Some(path) = monitor.checkpoint
                && (epoch == 0 || saved_at.elapsed() >= CHECKPOINT_INTERVAL)
            {
                state.save(path, self.layout, self.fingerprint)?;
                saved_at = Instant::now();
            }
        }
        Ok((state.best.unwrap_or(state.values), state.curve))
    }

    /// Each epoch has a stream of its own, so a checkpoint needs no generator state.
    fn rng(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.recipe.seed);
        rng.set_stream(stream);
        rng
    }

    fn out_of_patience(&self, curve: &[Epoch]) -> bool {
        let patience = self.recipe.patience;
        patience > 0 && best_epoch(curve).is_some_and(|best| curve.len() - 1 - best >= patience)
    }

    /// What is differentiated at a time: a shard or, on a GPU, as many as make a batch for it.
    fn parts(&self, samples: &[&O::Sample]) -> Vec<Range<usize>> {
        let atoms = |shard: &[&O::Sample]| shard.iter().map(|sample| O::atoms(sample)).sum();
        let enough = self.layout.batch_rows().filter(|_| self.objective.shards_add_up());
        let parts = batches(samples.chunks(O::SHARD).map(atoms), enough.unwrap_or(0)).into_iter();
        parts.map(|part| part.start * O::SHARD..samples.len().min(part.end * O::SHARD)).collect()
    }

    /// Takes one step and returns the batch's mean loss, unless something is not finite.
    fn step(&self, state: &mut State, batch: &[&O::Sample], step: Step) -> Option<f64> {
        let terms: usize = batch.iter().map(|sample| O::terms(sample)).sum();
        let weights = self.layout.weights(std::mem::take(&mut state.values));
        let shards: Vec<(f32, Values)> = (self.parts(batch).into_par_iter().with_max_len(1))
            .map(|part| {
                let (step, shard) = (step.after(part.start / O::SHARD), &batch[part]);
                weights.differentiate(|weights| {
                    self.objective.loss(weights, shard, step) / terms as f32
                })
            })
            .collect();
        state.values = weights.into_values();
        let loss: f64 = shards.iter().map(|shard| f64::from(shard.0)).sum();
        let mut shards = shards.into_iter().map(|shard| shard.1);
        let (mut gradients, others): (Values, Vec<Values>) = (shards.next()?, shards.collect());
        let squares: Vec<f32> = (gradients.par_iter_mut().enumerate())
            .map(|(index, sum)| {
                for other in &others {
                    sum.iter_mut().zip(&other[index]).for_each(|(sum, term)| *sum += term);
                }
                nalgebra::DVectorView::from(&sum[..]).norm_squared()
            })
            .collect();
        let norm = squares.iter().sum::<f32>().sqrt();
        if !(norm.is_finite() && loss.is_finite()) {
            return None;
        }
        let recipe = self.recipe;
        if recipe.clip_norm > 0.0 && norm > recipe.clip_norm {
            let scale = recipe.clip_norm / norm;
            gradients
                .iter_mut()
                .for_each(|values| values.iter_mut().for_each(|value| *value *= scale));
        }
        let share = match recipe.schedule {
            Schedule::Constant => 1.0,
            Schedule::Trapezoid => (step.progress / 0.03).min((1.0 - step.progress) / 0.7).min(1.0),
        };
        state.optimiser.step(
            self.layout,
            recipe,
            share * recipe.learning_rate,
            &mut state.values,
            gradients,
        );
        Some(loss)
    }

    fn validate(&self, values: &Values) -> Option<f64> {
        let weights = self.layout.weights(values.clone());
        let passes = self.objective.passes(false);
        let samples: Vec<_> = self.valid.iter().collect();
        let losses: Vec<f64> = (self.parts(&samples).into_par_iter())
            .flat_map_iter(|part| {
                let (shard, weights) = (&samples[part], &weights);
                (0..passes).map(move |pass| {
                    let step = Step { progress: 1.0, pass, seed: None };
                    let loss = self.layout.device.run(|| self.objective.loss(weights, shard, step));
                    f64::from(ops::values(loss)[0])
                })
            })
            .collect();
        let terms = self.valid.iter().map(O::terms).sum::<usize>() * passes;
        (terms > 0).then(|| losses.iter().sum::<f64>() / terms as f64)
    }
}

/// The first epoch with the lowest validation loss.
fn best_epoch(curve: &[Epoch]) -> Option<usize> {
    let losses =
        curve.iter().enumerate().filter_map(|(index, epoch)| Some((index, epoch.valid_loss?)));
    losses.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
