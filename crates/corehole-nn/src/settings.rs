//! What to train, and how.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::attentive::AttentiveConfig;
use crate::error::{Error, Result, check_range};
use crate::isd::{IsdConfig, Variant};
use crate::tensor_net::TensorConfig;

/// A network and its size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Architecture {
    /// The tensor network.
    Tensor(TensorConfig),
    /// ISD-PaiNN or one of its variants.
    IsdPainn(IsdConfig),
    /// Attentive FP, for the properties of molecular graphs.
    AttentiveFp(AttentiveConfig),
}

impl Architecture {
    /// The name that `--arch` takes.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Tensor(_) => "tensor",
            Self::IsdPainn(config) => config.variant.name(),
            Self::AttentiveFp(_) => "attentive-fp",
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Tensor(config) => config.check(),
            Self::IsdPainn(config) => config.check(),
            Self::AttentiveFp(config) => config.check(),
        }
    }
}

/// The rule that turns gradients into steps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optimiser {
    /// Adam, with decoupled weight decay.
    Adam,
    /// Adam in the eigenbasis of each matrix's gradient covariance (SOAP; Vyas et al., 2024).
    Soap,
}

/// How the learning rate changes over a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// It does not.
    Constant,
    /// Up over the first 3 % of the run, and down to zero over the last 70 %.
    Trapezoid,
}

/// The polarisations that ISD-PaiNN is trained on. The other networks take none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Polarisations {
    /// Three steps for each batch: x, y, then z.
    Axes,
    /// One step, with a random direction for each molecule. This needs whole tensors as labels.
    Random,
}

/// How a network is trained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// Passes over the training split.
    pub epochs: usize,
    /// Molecules in a step.
    pub batch: usize,
    /// Of the starting weights, the order of the molecules and every other random choice.
    pub seed: u64,
    /// The update rule.
    pub optimiser: Optimiser,
    /// At its peak.
    pub learning_rate: f32,
    /// The decay rates of the gradient's first and second moments.
    pub betas: [f32; 2],
    /// Of the linear layers' weights, for each unit of learning rate.
    pub weight_decay: f32,
    /// The course of the learning rate.
    pub schedule: Schedule,
    /// The longest gradient, over all parameters together; 0 for no limit.
    pub clip_norm: f32,
    /// Stop after so many epochs without a lower validation loss, and keep the best epoch.
    /// With 0, every epoch runs and the last is kept.
    pub patience: usize,
    /// For ISD-PaiNN.
    pub polarisations: Polarisations,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            epochs: 60,
            batch: 16,
            seed: 0,
            optimiser: Optimiser::Soap,
            learning_rate: 5e-3,
            betas: [0.9, 0.98],
            weight_decay: 0.2,
            schedule: Schedule::Trapezoid,
            clip_norm: 1.0,
            patience: 0,
            polarisations: Polarisations::Axes,
        }
    }
}

/// A network and its recipe: the `[network]` and `[recipe]` tables of a configuration file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// What to train.
    pub network: Architecture,
    /// How to train it.
    pub recipe: Recipe,
}

impl Settings {
    /// The names of the networks that can be trained.
    pub const ARCHITECTURES: [&str; 7] =
        ["tensor", "isd", "isd-sign", "wo-sm", "wo-de", "wo-de-sm", "attentive-fp"];

    /// Our settings for one of [`Self::ARCHITECTURES`], sized for a CPU.
    pub fn standard(architecture: &str) -> Result<Self> {
        let recipe = Recipe::default();
        Ok(match architecture {
            "tensor" => Self {
                network: Architecture::Tensor(TensorConfig::default()),
                recipe: Recipe { epochs: 100, learning_rate: 7e-3, weight_decay: 0.05, ..recipe },
            },
            "attentive-fp" => Self {
                network: Architecture::AttentiveFp(AttentiveConfig::default()),
                recipe: Recipe { epochs: 10, batch: 256, weight_decay: 0.02, ..recipe },
            },
            variant => {
                let paper = IsdConfig::paper(Self::variant(variant)?);
                let config =
                    IsdConfig { hidden: 64, layers: 3, rbf: 24, cutoff_angstrom: 5.0, ..paper };
                let recipe = Recipe { epochs: 20, batch: 32, weight_decay: 0.05, ..recipe };
                Self { network: Architecture::IsdPainn(config), recipe }
            }
        })
    }

    /// The size and recipe of the paper that the architecture comes from.
    pub fn paper(architecture: &str) -> Result<Self> {
        let adam = Recipe {
            optimiser: Optimiser::Adam,
            betas: [0.9, 0.999],
            weight_decay: 0.0,
            schedule: Schedule::Constant,
            clip_norm: 0.0,
            ..Recipe::default()
        };
        Ok(match architecture {
            "tensor" => {
                return Err(Error::Settings("the tensor network comes from no paper".into()));
            }
            "attentive-fp" => Self {
                network: Architecture::AttentiveFp(AttentiveConfig::PAPER),
                recipe: Recipe { epochs: 300, batch: 500, learning_rate: 4e-4, ..adam },
            },
            variant => Self {
                network: Architecture::IsdPainn(IsdConfig::paper(Self::variant(variant)?)),
                recipe: Recipe {
                    epochs: 10_000,
                    batch: 32,
                    seed: 42,
                    learning_rate: 1e-4,
                    patience: 40,
                    ..adam
                },
            },
        })
    }

    /// A short, gentle run that adapts a trained network to new data.
    pub fn fine_tuning(network: &Architecture) -> Self {
        let recipe =
            Recipe { epochs: 20, learning_rate: 5e-4, weight_decay: 0.0, ..Recipe::default() };
        Self { network: network.clone(), recipe }
    }

    /// These settings with the keys of `changes` replaced, as in `{"recipe": {"epochs": 5}}`.
    pub fn with(&self, changes: &Value) -> Result<Self> {
        let mut merged = serde_json::to_value(self).expect("settings are plain data");
        merge(&mut merged, changes);
        let settings = Self::deserialize(merged).map_err(|cause| {
            Error::Settings(format!("in the settings of {}: {cause}", self.network.name()))
        })?;
        settings.check()?;
        Ok(settings)
    }

    /// These settings with the keys of a TOML file replaced.
    pub fn with_file(&self, path: &std::path::Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        let changes = toml::from_str(&text).map_err(|cause| Error::Settings(cause.to_string()));
        changes.and_then(|changes| self.with(&changes)).map_err(|error| error.in_file(path))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let recipe = &self.recipe;
        check_range("epochs", recipe.epochs, 1..=1_000_000)?;
        check_range("batch", recipe.batch, 1..=65_536)?;
        check_range("learning_rate", recipe.learning_rate, 1e-9..=1.0)?;
        check_range("the first of betas", recipe.betas[0], 0.0..=0.99999)?;
        check_range("the second of betas", recipe.betas[1], 0.0..=0.99999)?;
        check_range("weight_decay", recipe.weight_decay, 0.0..=10.0)?;
        check_range("clip_norm", recipe.clip_norm, 0.0..=1e6)?;
        self.network.check()
    }

    fn variant(name: &str) -> Result<Variant> {
        name.parse().map_err(|_| {
            let names = Self::ARCHITECTURES.join(", ");
            Error::Settings(format!("{name} is no architecture; they are {names}"))
        })
    }
}

fn merge(target: &mut Value, changes: &Value) {
    match (target, changes) {
        (Value::Object(target), Value::Object(changes)) => {
            for (key, change) in changes {
                merge(target.entry(key).or_insert(Value::Null), change);
            }
        }
        (target, changes) => *target = changes.clone(),
    }
}
