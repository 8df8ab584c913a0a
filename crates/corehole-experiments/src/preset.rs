//! How much work an experiment does.

use std::fmt;
use std::str::FromStr;

/// The size of an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// At most ten minutes on two cores.
    Quick,
    /// What the docs report.
    Full,
    /// The paper's size and recipe.
    Paper,
}

impl fmt::Display for Preset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Quick => "quick",
            Self::Full => "full",
            Self::Paper => "paper",
        })
    }
}

impl FromStr for Preset {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut presets = [Self::Quick, Self::Full, Self::Paper].into_iter();
        presets.find(|preset| preset.to_string() == name).ok_or("expected quick, full or paper")
    }
}
