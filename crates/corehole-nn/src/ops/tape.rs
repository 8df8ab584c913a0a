//! Reverse-mode differentiation of a formula, sixteen channels at a time.

use std::cell::Cell;
use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;

use super::Real;
use super::lanes::{Lanes, splat};

/// A `u8` addresses a step, so no index is ever out of bounds.
const CAPACITY: usize = 256;

/// The steps of one evaluation. The first are the formula's inputs.
pub(super) struct Tape<S: Simd> {
    simd: S,
    length: Cell<usize>,
    parents: [Cell<[u8; 2]>; CAPACITY],
    slopes: [Cell<[Lanes<S>; 2]>; CAPACITY],
    adjoints: [Cell<Lanes<S>>; CAPACITY],
}

/// A number whose history is on a [`Tape`].
#[derive(Clone, Copy)]
pub(super) struct Traced<'a, S: Simd> {
    tape: &'a Tape<S>,
    step: u8,
    value: Lanes<S>,
    /// The slope with respect to that step: scaling and shifting need no step of their own.
    scale: f32,
}

impl<S: Simd> Tape<S> {
    pub fn new(simd: S) -> Box<Self> {
        let zero = splat(simd, 0.0);
        Box::new(Self {
            simd,
            length: Cell::new(0),
            parents: std::array::from_fn(|_| Cell::new([0; 2])),
            slopes: std::array::from_fn(|_| Cell::new([zero; 2])),
            adjoints: std::array::from_fn(|_| Cell::new(zero)),
        })
    }

    /// Forgets all steps. The next calls are to [`Tape::push`], one for each input.
    #[inline(always)]
    pub fn clear(&self) {
        self.length.set(0);
    }

    #[inline(always)]
    pub fn push(&self, value: Lanes<S>) -> Traced<'_, S> {
        let step = u8::try_from(self.length.get()).expect("a formula fits on the tape");
        self.length.set(usize::from(step) + 1);
        self.adjoints[usize::from(step)].set(splat(self.simd, 0.0));
        Traced { tape: self, step, value, scale: 1.0 }
    }

    /// Carries the outputs' gradients back to the first `inputs` steps.
    #[inline(always)]
    pub fn sweep(&self, inputs: usize) {
        for step in (inputs..self.length.get().min(CAPACITY)).rev() {
            let adjoint = self.adjoints[step].get();
            let (parents, slopes) = (self.parents[step].get(), self.slopes[step].get());
            for side in 0..2 {
                let parent = &self.adjoints[usize::from(parents[side])];
                parent.set(slopes[side].mul_add(adjoint, parent.get()));
            }
        }
    }

    #[inline(always)]
    pub fn gradient(&self, input: usize) -> Lanes<S> {
        self.adjoints[input].get()
    }
}

impl<S: Simd> Traced<'_, S> {
    /// Adds to the gradient of the loss with respect to this number.
    #[inline(always)]
    pub fn seed(self, gradient: Lanes<S>) {
        let adjoint = &self.tape.adjoints[usize::from(self.step)];
        adjoint.set(gradient.mul_add(self.scale, adjoint.get()));
    }

    #[inline(always)]
    fn binary(self, other: Self, value: Lanes<S>, slopes: [Lanes<S>; 2]) -> Self {
        let result = self.tape.push(value);
        let step = usize::from(result.step);
        self.tape.parents[step].set([self.step, other.step]);
        self.tape.slopes[step].set([slopes[0] * self.scale, slopes[1] * other.scale]);
        result
    }

    #[inline(always)]
    fn unary(self, value: Lanes<S>, slope: Lanes<S>) -> Self {
        self.binary(self, value, [slope, self.constant(0.0)])
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Lanes<S> {
        splat(self.tape.simd, value)
    }
}

impl<S: Simd> Add for Traced<'_, S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.binary(other, self.value + other.value, [self.constant(1.0); 2])
    }
}

impl<S: Simd> Sub for Traced<'_, S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.binary(other, self.value - other.value, [self.constant(1.0), self.constant(-1.0)])
    }
}

impl<S: Simd> Mul for Traced<'_, S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.binary(other, self.value * other.value, [other.value, self.value])
    }
}

impl<S: Simd> Add<f32> for Traced<'_, S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, number: f32) -> Self {
        Self { value: self.value + number, ..self }
    }
}

impl<S: Simd> Mul<f32> for Traced<'_, S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, number: f32) -> Self {
        Self { value: self.value * number, scale: self.scale * number, ..self }
    }
}

impl<S: Simd> Real for Traced<'_, S> {
    #[inline(always)]
    fn exponential(self) -> Self {
        let value = self.value.exponential();
        self.unary(value, value)
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        let value = self.value.sigmoid();
        self.unary(value, value - value * value)
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        let value = self.value.reciprocal();
        self.unary(value, -value * value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        let value = self.value.root();
        self.unary(value, value.simd_gt(0.0).select(self.constant(0.5) / value, self.constant(0.0)))
    }

    #[inline(always)]
    fn at_least(self, bound: f32) -> Self {
        let slope = self.value.simd_gt(bound).select(self.constant(1.0), self.constant(0.0));
        self.unary(self.value.at_least(bound), slope)
    }
}
