//! The number type of a [`Formula`](super::Formula), and its forms for vectors and for tensors.

use std::cell::RefCell;
use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;

use super::Tensor;
use super::lanes::{self, Lanes, splat};

/// What a formula may do with its numbers.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// `self * factor + addend`.
    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    fn exponential(self) -> Self;

    fn sigmoid(self) -> Self;

    fn reciprocal(self) -> Self;

    /// The square root, with a slope of 0 at 0.
    fn root(self) -> Self;

    fn at_least(self, bound: f32) -> Self;

    #[inline(always)]
    fn at_most(self, bound: f32) -> Self {
        self - (self + -bound).at_least(0.0)
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        (self * 2.0).sigmoid() * 2.0 + -1.0
    }
}

impl<S: Simd> Real for Lanes<S> {
    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }

    #[inline(always)]
    fn exponential(self) -> Self {
        lanes::exp(self)
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        (lanes::exp(-self) + 1.0).reciprocal()
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        splat(self.simd, 1.0) / self
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn at_least(self, bound: f32) -> Self {
        self.max(bound)
    }
}

/// A whole Burn tensor as a number. Formulas copy their numbers, so this is a handle.
#[derive(Clone, Copy)]
pub(super) struct Plain<'a> {
    tensors: &'a RefCell<Vec<Tensor>>,
    index: usize,
}

impl<'a> Plain<'a> {
    pub fn new(tensors: &'a RefCell<Vec<Tensor>>, tensor: Tensor) -> Self {
        tensors.borrow_mut().push(tensor);
        Self { tensors, index: tensors.borrow().len() - 1 }
    }

    pub fn tensor(self) -> Tensor {
        self.tensors.borrow()[self.index].clone()
    }

    fn map(self, operation: impl FnOnce(Tensor) -> Tensor) -> Self {
        Self::new(self.tensors, operation(self.tensor()))
    }
}

macro_rules! plain_operator {
    ($name:ident<$other:ty>::$method:ident, |$rhs:ident| $operand:expr) => {
        impl<'a> $name<$other> for Plain<'a> {
            type Output = Self;

            fn $method(self, $rhs: $other) -> Self {
                self.map(|tensor| $name::$method(tensor, $operand))
            }
        }
    };
}
plain_operator!(Add<Self>::add, |other| other.tensor());
plain_operator!(Sub<Self>::sub, |other| other.tensor());
plain_operator!(Mul<Self>::mul, |other| other.tensor());
plain_operator!(Add<f32>::add, |number| number);
plain_operator!(Mul<f32>::mul, |number| number);

impl Real for Plain<'_> {
    fn exponential(self) -> Self {
        self.map(Tensor::exp)
    }

    fn sigmoid(self) -> Self {
        self.map(burn::tensor::activation::sigmoid)
    }

    fn reciprocal(self) -> Self {
        self.map(Tensor::recip)
    }

    fn root(self) -> Self {
        self.map(|tensor| tensor.clamp_min(1e-30).sqrt())
    }

    fn at_least(self, bound: f32) -> Self {
        self.map(|tensor| burn::tensor::activation::relu(tensor - bound) + bound)
    }
}
