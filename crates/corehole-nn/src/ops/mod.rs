//! Fused operations on matrices, each a single node of Burn's autodiff graph.
//!
//! Burn's CPU back end runs every operation by itself. A [`Kernel`] does a whole step in one pass
//! with the processor's widest vectors, and also states that step in plain Burn operations, which
//! serve as its test oracle, and on a GPU unless `gpu/` has a kernel for it.

mod broaden;
mod dense;
mod dropout;
mod eigen;
mod gather;
#[cfg(feature = "wgpu")]
mod gpu;
mod lanes;
mod message;
mod pointwise;
mod pool;
mod real;
mod standardise;
mod states;
mod tape;
#[cfg(test)]
pub(crate) mod tests;

use std::fmt::Debug;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Device, Int, TensorData};
use fearless_simd::{Level, Simd, dispatch};

pub(crate) use broaden::broaden;
pub use dense::product_operations;
pub(crate) use dense::{Product, dense, multiply};
pub(crate) use dropout::Mask;
pub(crate) use gather::gather;
pub(crate) use message::{Edge, Edges, Path, Rule, message};
pub(crate) use pointwise::{Formula, blocks, elementwise, pointwise};
pub(crate) use pool::{Segments, attend, sum_segments};
pub(crate) use real::Real;
pub(crate) use standardise::{limit, standardise};
pub(crate) use states::{Element, Operators, Pattern, Term, states};

/// Every tensor of our networks is a matrix: one row for each atom, site or molecule.
pub(crate) type Tensor = burn::tensor::Tensor<2>;

/// A tensor from row-major values.
pub(crate) fn tensor(values: Vec<f32>, columns: usize, device: &Device) -> Tensor {
    let shape = [values.len() / columns, columns];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// The row-major values of a tensor.
pub(crate) fn values(tensor: Tensor) -> Vec<f32> {
    match crate::Device::of(&tensor) {
        gpu if gpu.is_gpu() => gpu.read(vec![tensor]).remove(0),
        _ => tensor.try_into_vec_as::<f32>().expect("our tensors hold f32"),
    }
}

fn index_tensor(
    indices: impl IntoIterator<Item = usize>,
    device: &Device,
) -> burn::tensor::Tensor<1, Int> {
    let indices: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
    let shape = [indices.len()];
    burn::tensor::Tensor::from_data(TensorData::new(indices, shape), device)
}

/// A borrowed row-major matrix.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
}

impl<'a> Matrix<'a> {
    pub(crate) fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns }
    }

    fn of(tensor: &'a FlexTensor) -> Self {
        let values = tensor.as_slice().expect("kernels are given contiguous f32 tensors");
        Self::new(values, tensor.layout().shape()[1])
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &'a [f32] {
        &self.values[index * self.columns..][..self.columns]
    }

    fn zeros_like(&self) -> Vec<f32> {
        vec![0.0; self.values.len()]
    }
}

/// What a backward pass has to work with.
struct Upstream<'a, const N: usize> {
    inputs: [Matrix<'a>; N],
    output: Matrix<'a>,
    /// Of the loss with respect to the output.
    gradient: Matrix<'a>,
    /// A kernel may leave the gradient of an input that is not wanted empty.
    wanted: [bool; N],
}

/// An operation with `N` inputs. Implementations mark both passes `#[inline(always)]`, so that they
/// are compiled for each instruction set.
trait Kernel<const N: usize>: Debug + Send + Sync + 'static {
    /// Whether Burn's own operations can do the same.
    #[cfg_attr(not(test), expect(dead_code))]
    const HAS_PLAIN_FORM: bool = true;

    /// The output's values and its number of columns.
    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; N]) -> (Vec<f32>, usize);

    /// The gradient of the loss with respect to each input.
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<N>) -> [Vec<f32>; N];

    fn plain(&self, inputs: [Tensor; N]) -> Tensor;

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; N]) -> Tensor
    where
        Self: Sized,
    {
        self.plain(inputs.map(Tensor::clone))
    }
}

fn apply<K: Kernel<N>, const N: usize>(kernel: K, inputs: [&Tensor; N]) -> Tensor {
    #[cfg(test)]
    if K::HAS_PLAIN_FORM && tests::USE_PLAIN.get() {
        return kernel.plain(inputs.map(Tensor::clone));
    }
    #[cfg(feature = "wgpu")]
    if crate::Device::of(inputs[0]).is_gpu() {
        return kernel.on_gpu(inputs);
    }
    if inputs.iter().any(|input| input.is_autodiff()) {
        let primitive = |input: &Tensor| input.clone().autodiff().try_into_primitive::<Tracked>();
        if let Some(inputs) = all_ok(inputs.map(primitive)) {
            let nodes = inputs.each_ref().map(|input| input.node());
            let inputs = inputs.map(|input| input.primitive().to_contiguous());
            let output = run_forward(&kernel, &inputs);
            let node = Node(kernel).prepare::<NoCheckpointing>(nodes).compute_bound().stateful();
            return Tensor::from_primitive::<Tracked>(match node {
                OpsKind::Tracked(node) => node.finish(Arc::new((inputs, output.clone())), output),
                OpsKind::UnTracked(node) => node.finish(output),
            });
        }
    } else if let Some(inputs) = all_ok(inputs.map(|x| x.clone().try_into_primitive::<Flex>())) {
        let inputs = inputs.map(|input| input.to_contiguous());
        return Tensor::from_primitive::<Flex>(run_forward(&kernel, &inputs));
    }
    kernel.plain(inputs.map(Tensor::clone))
}

type Tracked = Autodiff<Flex, NoCheckpointing>;

fn all_ok<T, E, const N: usize>(results: [Result<T, E>; N]) -> Option<[T; N]> {
    results.into_iter().flatten().collect::<Vec<T>>().try_into().ok()
}

fn flex_tensor(values: Vec<f32>, columns: usize) -> FlexTensor {
    let shape = [values.len() / columns, columns];
    FlexTensor::from_data(TensorData::new(values, shape))
}

fn run_forward<const N: usize>(kernel: &impl Kernel<N>, inputs: &[FlexTensor; N]) -> FlexTensor {
    let inputs = inputs.each_ref().map(Matrix::of);
    let (values, columns) = dispatch!(Level::new(), simd => kernel.forward(simd, inputs));
    flex_tensor(values, columns)
}

#[derive(Debug)]
struct Node<K>(K);

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Node<K> {
    type State = Arc<([FlexTensor; N], FlexTensor)>;

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let inputs = ops.state.0.each_ref().map(Matrix::of);
        let upstream = Upstream {
            inputs,
            output: Matrix::of(&ops.state.1),
            gradient: Matrix::of(&gradient),
            wanted: ops.parents.each_ref().map(Option::is_some),
        };
        let results = dispatch!(Level::new(), simd => self.0.backward(simd, upstream));
        for ((parent, values), input) in ops.parents.iter().zip(results).zip(inputs) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, flex_tensor(values, input.columns));
            }
        }
    }
}
