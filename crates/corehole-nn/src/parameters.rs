//! A network's trained numbers: their layout, their values, and their tensors on a device.
//!
//! Layers hold only handles. So one network serves many sets of weights: each training thread's own
//! leaves of the autodiff graph, or the frozen ones of a stored model.

use std::ops::Index;
use std::sync::Arc;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::archive::{Archive, Array};
use crate::device::{Device, batch_rows};
use crate::error::Result;
use crate::ops::{self, Tensor, dense};

/// A handle to one matrix of a [`Layout`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter(usize);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Init {
    /// Uniform between plus and minus this.
    Uniform(f32),
    Constant(f32),
}

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub name: String,
    pub shape: [usize; 2],
    pub init: Init,
    /// Whether weight decay applies.
    pub decays: bool,
}

/// The name, shape and starting values of each parameter of a network.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub specs: Vec<Spec>,
    /// Where its weights go.
    pub device: Device,
    /// The length of the network's spectra, which no parameter need show.
    pub bins: usize,
}

/// Row-major values, one list for each parameter of a layout.
pub(crate) type Values = Vec<Vec<f32>>;

impl Layout {
    pub fn add(&mut self, name: impl Into<String>, shape: [usize; 2], init: Init) -> Parameter {
        self.specs.push(Spec { name: name.into(), shape, init, decays: false });
        Parameter(self.specs.len() - 1)
    }

    /// A linear layer with weights within `bound`, and a bias unless that is `None`.
    pub fn linear(
        &mut self,
        name: &str,
        shape: [usize; 2],
        bound: f32,
        bias: Option<Init>,
    ) -> Linear {
        let weight = self.add(format!("{name}.weight"), shape, Init::Uniform(bound));
        self.specs[weight.0].decays = true;
        Linear {
            weight,
            bias: bias.map(|init| self.add(format!("{name}.bias"), [1, shape[1]], init)),
        }
    }

    /// A linear layer whose weights and bias start within ±1/√inputs.
    pub fn affine(&mut self, name: &str, shape: [usize; 2]) -> Linear {
        let bound = fan_in_bound(shape[0]);
        self.linear(name, shape, bound, Some(Init::Uniform(bound)))
    }

    pub fn count(&self) -> usize {
        self.specs.iter().map(|spec| spec.shape[0] * spec.shape[1]).sum()
    }

    pub fn initialise(&self, rng: &mut ChaCha8Rng) -> Values {
        let mut draw = |init| match init {
            Init::Uniform(bound) => bound * rng.random_range(-1.0..1.0),
            Init::Constant(value) => value,
        };
        let values =
            |spec: &Spec| (0..spec.shape[0] * spec.shape[1]).map(|_| draw(spec.init)).collect();
        self.specs.iter().map(values).collect()
    }

    /// Takes each parameter, under `prefix` and its name, out of an archive.
    pub fn read(&self, archive: &mut Archive, prefix: &str) -> Result<Values> {
        let take = |spec: &Spec| archive.take(&format!("{prefix}{}", spec.name), spec.shape);
        self.specs.iter().map(take).collect()
    }

    pub fn write(&self, archive: &mut Archive, prefix: &str, values: Values) {
        for (spec, values) in self.specs.iter().zip(values) {
            archive
                .arrays
                .insert(format!("{prefix}{}", spec.name), Array { shape: spec.shape, values });
        }
    }

    pub fn weights(&self, values: Values) -> Weights {
        let (device, copy) = (self.device.burn(), self.device.is_gpu().then(|| values.clone()));
        let tensor = |(values, spec): (_, &Spec)| ops::tensor(values, spec.shape[1], &device);
        let tensors = self.device.run(|| values.into_iter().zip(&self.specs).map(tensor).collect());
        Weights { tensors, batch_rows: self.batch_rows(), copy: copy.map(Arc::new) }
    }

    /// The columns of the widest parameter.
    pub fn widest(&self) -> usize {
        self.specs.iter().map(|spec| spec.shape[1]).max().unwrap_or(1)
    }

    /// On a GPU, the atoms of a batch.
    pub fn batch_rows(&self) -> Option<usize> {
        self.device.is_gpu().then(|| batch_rows(self.widest().max(self.bins)))
    }
}

pub(crate) fn fan_in_bound(inputs: usize) -> f32 {
    (inputs as f32).sqrt().recip()
}

/// The tensors of a layout's parameters.
#[derive(Clone, Debug)]
pub(crate) struct Weights {
    tensors: Vec<Tensor>,
    /// That of the layout.
    pub batch_rows: Option<usize>,
    /// Of what is on a GPU, so that it need not be read back.
    copy: Option<Arc<Values>>,
}

impl Weights {
    /// A constant matrix on the weights' device.
    pub fn constant(&self, values: Vec<f32>, columns: usize) -> Tensor {
        ops::tensor(values, columns, &self.tensors[0].device())
    }

    pub fn into_values(self) -> Values {
        match self.copy {
            Some(values) => Arc::unwrap_or_clone(values),
            None => self.tensors.into_iter().map(ops::values).collect(),
        }
    }

    /// The value of a loss and its gradients, on an autodiff graph of this call's own.
    pub fn differentiate(&self, loss: impl FnOnce(&Self) -> Tensor + Send) -> (f32, Values) {
        let device = Device::of(&self.tensors[0]);
        device.run(|| {
            let track = |weight: &Tensor| weight.clone().autodiff().require_grad();
            let tensors = self.tensors.iter().map(track).collect();
            let tracked = Self { tensors, batch_rows: self.batch_rows, copy: None };
            let loss = loss(&tracked);
            let mut gradients = loss.backward();
            let gradient = |(tracked, weight): (&Tensor, &Tensor)| {
                tracked.grad_remove(&mut gradients).unwrap_or_else(|| weight.zeros_like())
            };
            let gradients = tracked.tensors.iter().zip(&self.tensors).map(gradient);
            let mut values = device.read(gradients.chain([loss.inner()]).collect());
            (values.pop().expect("the loss comes last")[0], values)
        })
    }
}

impl Index<Parameter> for Weights {
    type Output = Tensor;

    fn index(&self, parameter: Parameter) -> &Tensor {
        &self.tensors[parameter.0]
    }
}

/// x W + b, with W stored `[inputs, outputs]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Linear {
    pub weight: Parameter,
    pub bias: Option<Parameter>,
}

impl Linear {
    pub fn forward(&self, weights: &Weights, input: &Tensor) -> Tensor {
        dense(input, &weights[self.weight], self.bias.map(|bias| &weights[bias]))
    }

    /// Mixes the channels of each component alike: `[rows, components × inputs]` becomes
    /// `[rows, components × outputs]`.
    pub fn mix(&self, weights: &Weights, input: &Tensor) -> Tensor {
        let ([rows, columns], [inputs, outputs]) = (input.dims(), weights[self.weight].dims());
        let components = columns / inputs;
        let mixed = self.forward(weights, &input.clone().reshape([rows * components, inputs]));
        mixed.reshape([rows, components * outputs])
    }
}
