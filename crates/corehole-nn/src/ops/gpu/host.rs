//! A step that the processor takes for the GPU.

use fearless_simd::{Level, dispatch};

use super::{GpuKernel, GpuMatrix, Upstream};
use crate::Device;
use crate::ops::{self, Kernel, Matrix};

/// A kernel whose inputs are read back from the GPU, and whose results go there again.
#[derive(Debug)]
pub(in crate::ops) struct OnHost<K>(pub K);

impl<K: Kernel<N>, const N: usize> GpuKernel<N> for OnHost<K> {
    fn forward(&self, inputs: &[GpuMatrix; N]) -> GpuMatrix {
        let device = device_of(&inputs[0]);
        let copies = device.read(inputs.iter().cloned().map(GpuMatrix::into_tensor).collect());
        let inputs = matrices(&copies, inputs);
        let (values, columns) =
            device.on_host(|| dispatch!(Level::new(), simd => self.0.forward(simd, inputs)));
        GpuMatrix::of(ops::tensor(values, columns, &device.burn()))
    }

    fn backward(&self, upstream: Upstream<N>) -> [Option<GpuMatrix>; N] {
        let Upstream { inputs, output, gradient, wanted } = upstream;
        let (device, ends) = (device_of(&inputs[0]), [output.clone(), gradient]);
        let all = inputs.iter().chain(&ends).cloned().map(GpuMatrix::into_tensor);
        let copies = device.read(all.collect());
        let [output, gradient] = matrices(&copies[N..], &ends);
        let upstream =
            ops::Upstream { inputs: matrices(&copies, inputs), output, gradient, wanted };
        let mut results =
            device.on_host(|| dispatch!(Level::new(), simd => self.0.backward(simd, upstream)));
        std::array::from_fn(|index| {
            let (input, values) = (&inputs[index], std::mem::take(&mut results[index]));
            wanted[index]
                .then(|| GpuMatrix::of(ops::tensor(values, input.columns(), &device.burn())))
        })
    }
}

/// Values that were read back, in the shapes of their originals.
fn matrices<'a, const N: usize>(
    copies: &'a [Vec<f32>],
    originals: &[GpuMatrix; N],
) -> [Matrix<'a>; N] {
    std::array::from_fn(|index| Matrix::new(&copies[index], originals[index].columns()))
}

fn device_of(matrix: &GpuMatrix) -> Device {
    Device::of(&matrix.clone().into_tensor())
}
