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
        let (device, copies) = (device_of(&inputs[0]), inputs.each_ref().map(HostMatrix::of));
        let matrices = copies.each_ref().map(HostMatrix::matrix);
        let (values, columns) =
            device.on_host(|| dispatch!(Level::new(), simd => self.0.forward(simd, matrices)));
        GpuMatrix::of(ops::tensor(values, columns, &device.burn()))
    }

    fn backward(&self, upstream: Upstream<N>) -> [Option<GpuMatrix>; N] {
        let Upstream { inputs, output, gradient, wanted } = upstream;
        let (copies, [output, gradient]) =
            (inputs.each_ref().map(HostMatrix::of), [output, &gradient].map(HostMatrix::of));
        let (output, gradient) = (output.matrix(), gradient.matrix());
        let upstream = ops::Upstream {
            inputs: copies.each_ref().map(HostMatrix::matrix),
            output,
            gradient,
            wanted,
        };
        let device = device_of(&inputs[0]);
        let mut results =
            device.on_host(|| dispatch!(Level::new(), simd => self.0.backward(simd, upstream)));
        std::array::from_fn(|index| {
            let (input, values) = (&inputs[index], std::mem::take(&mut results[index]));
            wanted[index]
                .then(|| GpuMatrix::of(ops::tensor(values, input.columns(), &device.burn())))
        })
    }
}

struct HostMatrix {
    values: Vec<f32>,
    columns: usize,
}

impl HostMatrix {
    fn of(matrix: &GpuMatrix) -> Self {
        Self { values: ops::values(matrix.clone().into_tensor()), columns: matrix.columns() }
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.values, self.columns)
    }
}

fn device_of(matrix: &GpuMatrix) -> Device {
    Device::of(&matrix.clone().into_tensor())
}
