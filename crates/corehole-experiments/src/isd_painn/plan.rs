//! The networks and the training of each preset.

use corehole::Result;
use corehole::nn::{
    Architecture, IsdConfig, Polarisations, Recipe, Settings, TensorConfig, Variant,
};

use crate::Preset;

/// The size of the experiments.
#[derive(Clone, Debug)]
pub struct Plan {
    /// ISD-PaiNN's size, which its ablations share.
    pub isd: IsdConfig,
    /// Its training. The ablation counts its seeds up from this one's.
    pub isd_recipe: Recipe,
    /// The tensor network's size.
    pub tensor: TensorConfig,
    /// Its training.
    pub tensor_recipe: Recipe,
    /// At most so many molecules, drawn at random, are taken from each part of a split.
    pub most_molecules: usize,
}

impl Plan {
    /// The plan of a preset. Under `paper` the tensor network has its standard size and recipe.
    pub fn new(preset: Preset) -> Result<Self> {
        let paper = IsdConfig::paper(Variant::Isd);
        let recipe = Settings::standard("tensor")?.recipe;
        let small = |hidden, epochs, most_molecules| Self {
            isd: IsdConfig { hidden, layers: 3, rbf: 16, cutoff_angstrom: 5.0, ..paper.clone() },
            isd_recipe: Recipe {
                epochs,
                batch: 32,
                learning_rate: 5e-3,
                weight_decay: 0.05,
                polarisations: Polarisations::Axes,
                ..recipe
            },
            tensor: TensorConfig {
                hidden,
                channels: hidden / 2,
                layers: 3,
                rbf: 16,
                ..TensorConfig::default()
            },
            // Its epochs cost more, and both networks should train for about as long.
            tensor_recipe: Recipe { epochs: epochs * 3 / 4, ..recipe },
            most_molecules,
        };
        Ok(match preset {
            Preset::Quick => small(32, 10, 600),
            Preset::Full => small(48, 8, usize::MAX),
            Preset::Paper => Self {
                isd: paper,
                isd_recipe: Settings::paper("isd")?.recipe,
                tensor: TensorConfig::default(),
                tensor_recipe: recipe,
                most_molecules: usize::MAX,
            },
        })
    }

    /// ISD-PaiNN or an ablation of it. Trial 0 of ISD-PaiNN is the model that the experiments share.
    pub(super) fn isd_settings(&self, variant: Variant, trial: u64) -> Settings {
        Settings {
            network: Architecture::IsdPainn(IsdConfig { variant, ..self.isd.clone() }),
            recipe: Recipe { seed: self.isd_recipe.seed + trial, ..self.isd_recipe },
        }
    }

    pub(super) fn tensor_settings(&self) -> Settings {
        let network = Architecture::Tensor(self.tensor.clone());
        Settings { network, recipe: self.tensor_recipe.clone() }
    }
}
