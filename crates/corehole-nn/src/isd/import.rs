//! The authors' PyTorch checkpoints as corehole models.

use std::collections::BTreeMap;
use std::path::Path;

use corehole_spectra::{Edge, Grid};
use pytorch_reader::{DType, PytorchReader};
use safetensors::{Dtype, SafeTensors};
use yaml_rust2::{Yaml, YamlLoader};

use super::{IsdConfig, Variant};
use crate::archive::floats;
use crate::card::{self, EdgeCard, SpectraCard};
use crate::error::{Error, Result};
use crate::parameters::{Spec, Values};
use crate::settings::Architecture;
use crate::spectrum::{Design, SpectrumModel};

/// The mean intensity by which the authors divide their data set.
const PAPER_INTENSITY_SCALE: f64 = 1.170_421_310_234_814_9e-4;
const PAPER_GRID: Grid = Grid { start_ev: 288.0, end_ev: 310.0, bins: 256 };
/// The default of the authors' code, and the paper's value.
const PAPER_MAX_NEIGHBOURS: usize = 50;
/// The other rows of the embeddings exist but were never trained.
const PAPER_ELEMENTS: [u8; 5] = [1, 6, 7, 8, 9];

/// Shapes and values by the authors' names.
pub(super) type StateDict = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

/// What a checkpoint of the authors' does not record. A field that is set overrides their YAML file.
#[derive(Clone, Debug, Default)]
pub struct IsdImport {
    /// Needed, here or in the YAML file: several variants have the same weights' shapes.
    pub variant: Option<Variant>,
    /// Needed, here or in the YAML file.
    pub cutoff_angstrom: Option<f64>,
    /// The cap on neighbours; 50 in the authors' code unless set.
    pub max_neighbours: Option<usize>,
    /// The first and last energy; 288 and 310 eV in the authors' data set unless set.
    pub energies_ev: Option<[f64; 2]>,
    /// What the training spectra were divided by; the paper's constant unless set.
    pub intensity_scale: Option<f64>,
}

impl IsdImport {
    /// Converts a `.pt` checkpoint, or a state dict saved as `.safetensors`. The pickle is parsed,
    /// and nothing in it is run.
    ///
    /// Beside the model comes a phrase for each setting that was left at the paper's value.
    pub fn convert(
        &self,
        weights: &Path,
        yaml: Option<&Path>,
    ) -> Result<(SpectrumModel, Vec<String>)> {
        let state = read_state_dict(weights)?;
        let sizes = sizes(&state).map_err(|error| error.in_file(weights))?;
        let settings = match yaml {
            Some(path) => {
                card::open(path, |bytes| self.with_yaml(&String::from_utf8_lossy(bytes), &sizes))?
            }
            None => self.clone(),
        };
        let model = settings.build(state, sizes).map_err(|error| error.in_file(weights))?;
        let from_paper = [
            (
                settings.max_neighbours.is_none(),
                format!("at most {PAPER_MAX_NEIGHBOURS} neighbours"),
            ),
            (
                settings.energies_ev.is_none(),
                format!("energies from {} to {} eV", PAPER_GRID.start_ev, PAPER_GRID.end_ev),
            ),
            (
                settings.intensity_scale.is_none(),
                format!("an intensity scale of {PAPER_INTENSITY_SCALE:.4e}"),
            ),
        ];
        Ok((
            model,
            from_paper.into_iter().filter_map(|(unset, phrase)| unset.then_some(phrase)).collect(),
        ))
    }

    /// Fills the unset fields from the authors' configuration, where each key holds a `value`.
    fn with_yaml(&self, text: &str, (config, bins): &(IsdConfig, usize)) -> Result<Self> {
        let documents =
            YamlLoader::load_from_str(text).map_err(|cause| Error::Format(cause.to_string()))?;
        let root = documents.first().unwrap_or(&Yaml::BadValue);
        let entry = |key: &str| {
            [&root[key]["value"], &root[key]].into_iter().find(|value| !value.is_badvalue())
        };
        let invalid = |key: &str, kind: &str| Error::Format(format!("{key} is not {kind}"));
        let as_number = |value: &Yaml| value.as_f64().or(value.as_i64().map(|whole| whole as f64));
        let number = |key| {
            entry(key)
                .map(|value| as_number(value).ok_or_else(|| invalid(key, "a number")))
                .transpose()
        };
        let flag = |key| {
            entry(key)
                .map(|value| value.as_bool().ok_or_else(|| invalid(key, "true or false")))
                .transpose()
        };

        for (key, actual) in [
            ("hidden_channels", config.hidden),
            ("num_layers", config.layers),
            ("num_rbf", config.rbf),
            ("out_channels", *bins),
            ("num_out_layers", config.out_layers),
            ("num_elements", config.elements),
        ] {
            if let Some(stated) = number(key)?.filter(|&stated| stated != actual as f64) {
                return Err(Error::Format(format!(
                    "{key} is {stated}, but the weights have {actual}"
                )));
            }
        }
        if flag("use_pbc")? == Some(true) {
            return Err(Error::Format(
                "use_pbc is true, and periodic ISD-PaiNN is not supported".into(),
            ));
        }
        // The authors' class takes the sign unless message_factor_normalize says otherwise.
        let sign = flag("message_factor_normalize")?.unwrap_or(true);
        let variant = flag("symmetric_message")?.map(|symmetric| {
            Ok::<_, Error>(
                match (
                    symmetric,
                    flag("zero_initialization")?.unwrap_or(config.variant == Variant::WoDe),
                ) {
                    (true, false) => {
                        if sign {
                            Variant::IsdSign
                        } else {
                            Variant::Isd
                        }
                    }
                    (true, true) => Variant::WoDe,
                    (false, false) => Variant::WoSm,
                    (false, true) => Variant::WoDeSm,
                },
            )
        });
        let energies_ev =
            entry("energies").map(|list| match [0, 1, 2].map(|index| as_number(&list[index])) {
                [Some(first), Some(last), Some(count)] if count == *bins as f64 => {
                    Ok([first, last])
                }
                _ => Err(invalid(
                    "energies",
                    &format!("a first energy, a last energy and the weights' {bins} bins"),
                )),
            });
        Ok(Self {
            variant: self.variant.or(variant.transpose()?),
            cutoff_angstrom: self.cutoff_angstrom.or(number("cutoff")?),
            max_neighbours: self
                .max_neighbours
                .or(number("max_neighbors")?.map(|cap| cap as usize)),
            energies_ev: self.energies_ev.or(energies_ev.transpose()?),
            intensity_scale: self.intensity_scale,
        })
    }

    fn build(
        &self,
        mut state: StateDict,
        (sizes, bins): (IsdConfig, usize),
    ) -> Result<SpectrumModel> {
        let unknown = |what: &str, option: &str| {
            Error::Format(format!(
                "a checkpoint does not record its {what}; give the authors' YAML file or {option}"
            ))
        };
        let variant = self.variant.ok_or_else(|| unknown("variant", "--variant"))?;
        let cutoff_angstrom = self.cutoff_angstrom.ok_or_else(|| unknown("cutoff", "--cutoff"))?;
        if variant.is_directional() != sizes.variant.is_directional() {
            let has = if variant.is_directional() { "no" } else { "a" };
            return Err(Error::Format(format!(
                "the weights have {has} directional embedding, so they are not {}",
                variant.name()
            )));
        }
        let [start_ev, end_ev] =
            self.energies_ev.unwrap_or([PAPER_GRID.start_ev, PAPER_GRID.end_ev]);
        let grid = Grid { start_ev, end_ev, bins };
        // A stored scale factor of 0 means that none was fitted.
        let scale_factor = |layer| {
            let stored = state.remove(&format!("upd_out_scalar_scale_{layer}.scale_factor"));
            stored
                .and_then(|(_, values)| values.first().copied())
                .filter(|&g| g != 0.0)
                .unwrap_or(1.0)
        };
        let scale_factors = (0..sizes.layers).map(scale_factor).collect();
        let max_neighbours = self.max_neighbours.unwrap_or(PAPER_MAX_NEIGHBOURS);
        let config = IsdConfig { variant, cutoff_angstrom, max_neighbours, scale_factors, ..sizes };
        let spectra = SpectraCard {
            atomic_numbers: PAPER_ELEMENTS.to_vec(),
            edges: vec![EdgeCard {
                edge: Edge::C,
                grid,
                calibration: None,
                usual_threshold_ev: 0.0,
            }],
            intensity_scale: self.intensity_scale.unwrap_or(PAPER_INTENSITY_SCALE),
            unit: "that of the imported data, per eV".into(),
        };
        let design = Design::new(&Architecture::IsdPainn(config), spectra)?;
        let values = take_values(&design.layout.specs, &mut state)?;
        state.remove("radial_basis.rbf.offset");
        if let Some(name) = state.keys().next() {
            return Err(Error::Format(format!(
                "{name} is no part of ISD-PaiNN with a scalar head"
            )));
        }
        Ok(SpectrumModel::new(design, values))
    }
}

pub(super) fn read_state_dict(path: &Path) -> Result<StateDict> {
    let damaged =
        |cause: &dyn std::fmt::Display| Error::Format(format!("not a whole checkpoint: {cause}"));
    let not_f32 = |name: &str| Error::Format(format!("{name} does not hold 32-bit floats"));
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("safetensors")) {
        return card::open(path, |bytes| {
            let tensors = SafeTensors::deserialize(bytes).map_err(|cause| damaged(&cause))?;
            (tensors.iter())
                .map(|(name, view)| match view.dtype() {
                    Dtype::F32 => {
                        Ok((name.to_owned(), (view.shape().to_vec(), floats(view.data()))))
                    }
                    _ => Err(not_f32(name)),
                })
                .collect()
        });
    }
    std::fs::File::open(path).map_err(Error::io(path))?;
    let reader = PytorchReader::with_top_level_key(path, "model_state_dict")
        .or_else(|_| PytorchReader::new(path));
    let tensors = reader.map_err(|cause| damaged(&cause).in_file(path))?.into_tensors();
    let read = |(name, tensor): (String, pytorch_reader::Tensor)| match tensor.dtype() {
        DType::F32 => Ok((
            name,
            (tensor.shape().to_vec(), floats(&tensor.read().map_err(|cause| damaged(&cause))?)),
        )),
        _ => Err(not_f32(&name)),
    };
    tensors.into_iter().map(read).collect::<Result<_>>().map_err(|error| error.in_file(path))
}

/// What the shapes tell, and the number of bins. The variant says only whether **n** is embedded.
fn sizes(state: &StateDict) -> Result<(IsdConfig, usize)> {
    let shape = |name: &str| match state.get(name).map(|tensor| &tensor.0[..]) {
        Some(&[rows, columns]) => Ok([rows, columns]),
        _ => Err(Error::Format(format!("not an ISD-PaiNN checkpoint: it has no matrix {name}"))),
    };
    let count = |name: fn(usize) -> String| {
        (0..).take_while(|&index| state.contains_key(&name(index))).count()
    };
    let [elements, hidden] = shape("invariant_atom_emb.embeddings.weight")?;
    let [_, rbf] = shape("message_layers.0.rbf_proj.weight")?;
    let layers = count(|layer| format!("message_layers.{layer}.rbf_proj.weight"));
    let out_layers = count(|layer| format!("out_invariant.{}.weight", 2 * layer)).max(1);
    let [bins, _] = shape(&format!("out_invariant.{}.weight", 2 * (out_layers - 1)))?;
    let directional = state.contains_key("equivariant_atom_emb.embeddings.weight");
    let paper = IsdConfig::paper(if directional { Variant::Isd } else { Variant::WoDe });
    Ok((IsdConfig { hidden, layers, rbf, out_layers, elements, ..paper }, bins))
}

/// Takes each parameter out of the state. PyTorch stores a linear layer's weight as `[outputs, inputs]`.
pub(super) fn take_values(specs: &[Spec], state: &mut StateDict) -> Result<Values> {
    let take = |Spec { name, shape: [rows, columns], .. }: &Spec| {
        let (shape, values) =
            state.remove(name).ok_or_else(|| Error::Format(format!("{name} is missing")))?;
        let is_vector = name.ends_with("bias") || name.contains("layernorm");
        let transposed = !is_vector && !name.contains("embeddings");
        let expected = match (is_vector, transposed) {
            (true, _) => vec![*columns],
            (_, true) => vec![*columns, *rows],
            _ => vec![*rows, *columns],
        };
        if shape != expected {
            return Err(Error::Format(format!("{name} has the shape {shape:?}, not {expected:?}")));
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::Format(format!("{name} holds numbers that are not finite")));
        }
        Ok(if transposed {
            nalgebra::DMatrix::from_vec(*rows, *columns, values).transpose().data.into()
        } else {
            values
        })
    };
    specs.iter().map(take).collect()
}
