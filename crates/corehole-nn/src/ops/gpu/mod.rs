//! The fused operations as CubeCL kernels.
//!
//! Each unit owns the numbers that it writes. So no kernel needs atomics, shared memory or plane
//! operations, and a result does not depend on the order in which units run.

#![expect(clippy::needless_range_loop, reason = "a kernel has no iterators")]

mod broaden;
pub(super) mod dropout;
mod host;
mod message;
mod pointwise;
mod pool;
mod program;
mod standardise;
mod sums;

use std::any::Any;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::tensor::{DType, Shape};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{BufferArg, CubeCount, CubeDim, CubeElement};

use super::Tensor;
pub(super) use host::OnHost;

const UNITS_PER_CUBE: u32 = 64;

/// A row-major matrix on the GPU.
#[derive(Clone, Debug)]
pub(super) struct GpuMatrix(CubeTensor);

impl GpuMatrix {
    fn new(tensor: CubeTensor) -> Self {
        Self(into_contiguous(tensor))
    }

    fn of(tensor: Tensor) -> Self {
        Self::new(tensor.try_into_primitive::<CubeBackend>().expect("the tensor is on the GPU"))
    }

    fn into_tensor(self) -> Tensor {
        Tensor::from_primitive::<CubeBackend>(self.0)
    }

    fn rows(&self) -> usize {
        self.0.meta.shape()[0]
    }

    fn columns(&self) -> usize {
        self.0.meta.shape()[1]
    }

    fn len(&self) -> usize {
        self.rows() * self.columns()
    }

    fn argument(&self) -> BufferArg {
        self.0.clone().into_buffer_arg()
    }

    /// Room for another matrix on the same device.
    fn empty(&self, rows: usize, columns: usize) -> Self {
        let (client, device) = (self.0.client.clone(), self.0.device.clone());
        Self(empty_device_contiguous_dtype(client, device, Shape::new([rows, columns]), DType::F32))
    }

    /// A column of numbers on the same device. No buffer may be empty, so it has at least one.
    fn upload<E: CubeElement + burn::tensor::Element>(&self, values: &[E]) -> Self {
        let (client, device) = (self.0.client.clone(), self.0.device.clone());
        let bytes = if values.is_empty() { &[0; 4] } else { E::as_bytes(values) };
        let (shape, handle) =
            (Shape::new([values.len().max(1), 1]), client.create_from_slice(bytes));
        Self(CubeTensor::new_contiguous(client, device, shape, handle, E::dtype()))
    }

    /// Calls a kernel's `launch` with enough cubes for `units`, spread over as many dimensions as the
    /// adapter needs. The last cube has units to spare, so every kernel checks its position.
    fn launch(
        &self,
        units: usize,
        launch: impl FnOnce(&cubecl::client::Client, CubeCount, CubeDim),
    ) {
        let (client, dimensions) = (&self.0.client, CubeDim::new_1d(UNITS_PER_CUBE));
        launch(
            client,
            cubecl::calculate_cube_count_elemwise(client, units, dimensions),
            dimensions,
        );
    }
}

/// What a backward pass has to work with.
pub(super) struct Upstream<'a, const N: usize> {
    inputs: &'a [GpuMatrix; N],
    output: &'a GpuMatrix,
    /// Of the loss with respect to the output.
    gradient: GpuMatrix,
    wanted: [bool; N],
}

/// The GPU's form of an operation with `N` inputs.
pub(super) trait GpuKernel<const N: usize>: Debug + Send + Sync + 'static {
    fn forward(&self, inputs: &[GpuMatrix; N]) -> GpuMatrix;

    /// The gradient with respect to each input that is wanted and has one.
    fn backward(&self, upstream: Upstream<N>) -> [Option<GpuMatrix>; N];
}

/// Runs the kernel as one node of the autodiff graph.
pub(super) fn apply<const N: usize>(kernel: impl GpuKernel<N>, inputs: [&Tensor; N]) -> Tensor {
    type Tracked = Autodiff<CubeBackend, NoCheckpointing>;
    if !inputs.iter().any(|input| input.is_autodiff()) {
        return kernel.forward(&inputs.map(|input| GpuMatrix::of(input.clone()))).into_tensor();
    }
    let inputs = inputs.map(|input| {
        input.clone().autodiff().try_into_primitive::<Tracked>().expect("the tensor is on the GPU")
    });
    let nodes = inputs.each_ref().map(|input| input.node());
    let inputs = inputs.map(|input| GpuMatrix::new(input.into_primitive()));
    let output = kernel.forward(&inputs);
    let node = Node(kernel).prepare::<NoCheckpointing>(nodes).compute_bound().stateful();
    Tensor::from_primitive::<Tracked>(match node {
        OpsKind::Tracked(node) => node.finish((inputs, output.clone()), output.0),
        OpsKind::UnTracked(node) => node.finish(output.0),
    })
}

#[derive(Debug)]
struct Node<K>(K);

impl<K: GpuKernel<N>, const N: usize> Backward<CubeBackend, N> for Node<K> {
    type State = ([GpuMatrix; N], GpuMatrix);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let results = self.0.backward(Upstream {
            inputs: &ops.state.0,
            output: &ops.state.1,
            gradient: GpuMatrix::new(gradients.consume::<CubeBackend>(&ops.node)),
            wanted: ops.parents.each_ref().map(Option::is_some),
        });
        for (parent, result) in ops.parents.iter().zip(results) {
            if let (Some(parent), Some(result)) = (parent, result) {
                gradients.register::<CubeBackend>(parent.id, result.0);
            }
        }
    }
}

/// The GPU's copy of a batch's graph, made on first use and shared by all layers and both passes.
/// It is freed by the first call after the graph's end.
fn uploaded<G: Any + Send + Sync, U: Any + Send + Sync>(
    graph: &Arc<G>,
    upload: impl FnOnce() -> U,
) -> Arc<U> {
    type Shared = dyn Any + Send + Sync;
    static COPIES: Mutex<Vec<(Weak<Shared>, Arc<Shared>)>> = Mutex::new(Vec::new());
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    copies.retain(|(graph, _)| graph.strong_count() > 0);
    let graph: Weak<Shared> = Arc::<G>::downgrade(graph);
    let mut own = copies.iter().filter(|(other, _)| other.ptr_eq(&graph));
    own.find_map(|(_, copy)| Arc::clone(copy).downcast().ok()).unwrap_or_else(|| {
        let copy = Arc::new(upload());
        copies.push((graph, copy.clone()));
        copy
    })
}

fn narrow(indices: impl IntoIterator<Item = usize>) -> Vec<u32> {
    indices.into_iter().map(|index| index as u32).collect()
}
