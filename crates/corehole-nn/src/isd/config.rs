use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_range};

/// The paper's model, its three ablations, and the sign option of the authors' code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    /// The paper's model.
    Isd,
    /// With only the sign of the projection in the symmetric message.
    IsdSign,
    /// Without the symmetric message, so that **n** and −**n** differ.
    WoSm,
    /// Without the directional embedding, so that **n** is ignored.
    WoDe,
    /// Without both.
    WoDeSm,
}

impl Variant {
    /// Every variant.
    pub const ALL: [Self; 5] = [Self::Isd, Self::IsdSign, Self::WoSm, Self::WoDe, Self::WoDeSm];

    /// The name in files and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Isd => "isd",
            Self::IsdSign => "isd-sign",
            Self::WoSm => "wo-sm",
            Self::WoDe => "wo-de",
            Self::WoDeSm => "wo-de-sm",
        }
    }

    pub(super) fn is_directional(self) -> bool {
        !matches!(self, Self::WoDe | Self::WoDeSm)
    }
}

impl std::str::FromStr for Variant {
    type Err = Error;

    /// Takes the paper's spellings too, such as `wo_SM` and `wo_DE-SM`.
    fn from_str(name: &str) -> Result<Self> {
        let plain = name.to_ascii_lowercase().replace('_', "-");
        Self::ALL.into_iter().find(|variant| variant.name() == plain).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Settings(format!("{name} is no variant of ISD-PaiNN; they are {names}"))
        })
    }
}

/// The size and variant of an ISD-PaiNN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IsdConfig {
    /// Which parts of the model are present.
    pub variant: Variant,
    /// Scalar features of an atom, and as many vector features.
    pub hidden: usize,
    /// Rounds of message and update.
    pub layers: usize,
    /// Gaussians in the radial basis.
    pub rbf: usize,
    /// The longest distance over which a message passes.
    pub cutoff_angstrom: f64,
    /// The cap on an atom's neighbours, which goes by index.
    pub max_neighbours: usize,
    /// Linear layers in the head.
    pub out_layers: usize,
    /// Rows of the embeddings: the highest atomic number.
    pub elements: usize,
    /// The fixed factor on each layer's scalars. Layers beyond the list have 1.
    pub scale_factors: Vec<f32>,
}

impl IsdConfig {
    /// The paper's size, with embeddings up to chlorine rather than fluorine.
    pub fn paper(variant: Variant) -> Self {
        Self {
            variant,
            hidden: 512,
            layers: 8,
            rbf: 64,
            cutoff_angstrom: 8.0,
            max_neighbours: 50,
            out_layers: 1,
            elements: 17,
            scale_factors: Vec::new(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_range("hidden", self.hidden, 2..=2048)?;
        check_range("layers", self.layers, 1..=32)?;
        check_range("rbf", self.rbf, 2..=255)?;
        check_range("cutoff_angstrom", self.cutoff_angstrom, 1.0..=20.0)?;
        check_range("max_neighbours", self.max_neighbours, 1..=10_000)?;
        check_range("out_layers", self.out_layers, 1..=16)?;
        check_range("elements", self.elements, 1..=118)
    }
}
