//! Matrix products: a linear layer as one operation.

use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::Simd;

use super::lanes::add_scaled;
use super::{Kernel, Matrix, Tensor, Upstream, apply};

static OPERATIONS: AtomicU64 = AtomicU64::new(0);

/// The floating-point operations of all matrix products that this process's networks and optimisers
/// have done on the CPU, for comparing their speed with the machine's.
pub fn product_operations() -> u64 {
    OPERATIONS.load(Ordering::Relaxed)
}

/// `input · weight + bias`, for a weight `[inputs, outputs]` and a bias `[1, outputs]`.
pub(crate) fn dense(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Tensor {
    match bias {
        Some(bias) => apply(Dense, [input, weight, bias]),
        None => apply(Dense, [input, weight]),
    }
}

/// Which factor of a product is transposed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    /// A B
    Plain,
    /// Aᵀ B
    LeftTransposed,
    /// A Bᵀ
    RightTransposed,
}

/// The product of two matrices, on the calling thread.
pub(crate) fn multiply(left: Matrix, right: Matrix, product: Product) -> Vec<f32> {
    multiply_add(left, right, product, None)
}

/// The product, with `bias` added to each row.
fn multiply_add(left: Matrix, right: Matrix, product: Product, bias: Option<&[f32]>) -> Vec<f32> {
    // Rows, columns, and the steps from row to row and from column to column.
    let layout = |matrix: Matrix, transposed: bool| match transposed {
        false => (matrix.rows, matrix.columns, matrix.columns as isize, 1),
        true => (matrix.columns, matrix.rows, 1, matrix.columns as isize),
    };
    let (rows, depth, left_rs, left_cs) = layout(left, product == Product::LeftTransposed);
    let (inner, columns, right_rs, right_cs) = layout(right, product == Product::RightTransposed);
    let size = rows * columns;
    OPERATIONS.fetch_add(2 * size as u64 * depth as u64, Ordering::Relaxed);
    let mut output = bias.map_or_else(|| Vec::with_capacity(size), |bias| bias.repeat(rows));
    let bias_fits = bias.is_none_or(|bias| bias.len() == columns);
    assert!(depth == inner && depth > 0 && bias_fits, "the factors' shapes agree");
    #[expect(unsafe_code, reason = "gemm takes pointers")]
    // SAFETY: a `Matrix` holds at least rows × columns values, the strides above stay within them,
    // and the output has room for the product. Without a bias, gemm writes all of it and reads none.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            output.as_mut_ptr(),
            1,
            columns as isize,
            bias.is_some(),
            left.values.as_ptr(),
            left_cs,
            left_rs,
            right.values.as_ptr(),
            right_cs,
            right_rs,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
        output.set_len(size);
    }
    output
}

#[derive(Debug)]
struct Dense;

impl<const N: usize> Kernel<N> for Dense {
    #[inline(always)]
    fn forward<S: Simd>(&self, _: S, inputs: [Matrix; N]) -> (Vec<f32>, usize) {
        let bias = inputs.get(2).map(|bias| bias.values);
        (multiply_add(inputs[0], inputs[1], Product::Plain, bias), inputs[1].columns)
    }

    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<N>) -> [Vec<f32>; N] {
        let Upstream { inputs, gradient, wanted, .. } = upstream;
        let mut gradients = [const { Vec::new() }; N];
        if wanted[0] {
            gradients[0] = multiply(gradient, inputs[1], Product::RightTransposed);
        }
        if wanted[1] {
            gradients[1] = multiply(inputs[0], gradient, Product::LeftTransposed);
        }
        if let Some(bias) = gradients.get_mut(2) {
            bias.resize(gradient.columns, 0.0);
            for row in 0..gradient.rows {
                add_scaled(simd, bias, 1.0, gradient.row(row));
            }
        }
        gradients
    }

    fn plain(&self, inputs: [Tensor; N]) -> Tensor {
        let product = inputs[0].clone().matmul(inputs[1].clone());
        inputs.into_iter().skip(2).fold(product, |sum, bias| sum + bias)
    }
}
