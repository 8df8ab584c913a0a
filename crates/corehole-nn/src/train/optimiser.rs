//! Adam, either as it is or in the eigenbasis of each matrix's gradient covariance.
//!
//! The second is SOAP (Vyas et al., arXiv:2409.11321). Its steps cost a few matrix products each,
//! and it needs several times fewer of them.

use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::archive::{Archive, Array};
use crate::error::Result;
use crate::ops::{Matrix, Product, multiply};
use crate::parameters::{Layout, Spec, Values};
use crate::settings::{Optimiser, Recipe};

const EPSILON: f32 = 1e-8;
/// A side longer than this would cost more to rotate than it gains.
const LONGEST_SIDE: usize = 1024;
const STEPS_BETWEEN_COVARIANCES: u64 = 2;
const STEPS_BETWEEN_BASES: u64 = 40;
const COVARIANCE_DECAY: f32 = 0.97;

pub(crate) struct OptimiserState {
    pub steps: u64,
    parameters: Vec<Moments>,
}

/// Both moments are held in the rotated basis.
struct Moments {
    first: Array,
    second: Array,
    /// For the rows and for the columns.
    sides: [Option<Side>; 2],
}

struct Side {
    covariance: Array,
    /// Approximate eigenvectors as columns, by falling eigenvalue.
    basis: Array,
}

impl Array {
    fn zeros(shape: [usize; 2]) -> Self {
        Self { shape, values: vec![0.0; shape[0] * shape[1]] }
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.values, self.shape[1])
    }
}

impl OptimiserState {
    pub fn new(layout: &Layout, optimiser: Optimiser) -> Self {
        let moments = |spec: &Spec| {
            let rotates = optimiser == Optimiser::Soap && spec.shape[0] > 1;
            let sides = spec
                .shape
                .map(|n| (rotates && (2..=LONGEST_SIDE).contains(&n)).then(|| Side::new(n)));
            Moments { first: Array::zeros(spec.shape), second: Array::zeros(spec.shape), sides }
        };
        Self { steps: 0, parameters: layout.specs.iter().map(moments).collect() }
    }

    /// One step at the learning rate `rate`.
    pub fn step(
        &mut self,
        layout: &Layout,
        recipe: &Recipe,
        rate: f32,
        values: &mut Values,
        gradients: Values,
    ) {
        self.steps += 1;
        let steps = self.steps;
        let parameters = (&mut self.parameters, &layout.specs, values, gradients).into_par_iter();
        parameters.with_max_len(1).for_each(|(moments, spec, values, gradient)| {
            let keep = if spec.decays { 1.0 - rate * recipe.weight_decay } else { 1.0 };
            let direction = moments.direction(gradient, recipe.betas, steps);
            for (value, direction) in values.iter_mut().zip(direction) {
                *value = keep * *value - rate * direction;
            }
        });
    }

    pub fn write(&mut self, archive: &mut Archive) {
        archive.arrays.extend(self.arrays().map(|(name, array)| (name, array.clone())));
    }

    pub fn read(&mut self, archive: &mut Archive) -> Result<()> {
        for (name, array) in self.arrays() {
            array.values = archive.take(&name, array.shape)?;
        }
        Ok(())
    }

    fn arrays(&mut self) -> impl Iterator<Item = (String, &mut Array)> {
        let arrays = self.parameters.iter_mut().flat_map(|Moments { first, second, sides }| {
            let sides = sides.iter_mut().flatten();
            [first, second]
                .into_iter()
                .chain(sides.flat_map(|side| [&mut side.covariance, &mut side.basis]))
        });
        arrays.enumerate().map(|(index, array)| (format!("optimiser.{index}"), array))
    }
}

impl Moments {
    /// The step to take against the gradient, for a learning rate of 1.
    fn direction(&mut self, gradient: Vec<f32>, [beta1, beta2]: [f32; 2], steps: u64) -> Vec<f32> {
        if self.sides.iter().any(Option::is_some) {
            let early = steps < STEPS_BETWEEN_BASES && steps.is_power_of_two();
            if early || steps.is_multiple_of(STEPS_BETWEEN_COVARIANCES) {
                self.observe(&gradient);
            }
            if early || steps.is_multiple_of(STEPS_BETWEEN_BASES) {
                self.renew_bases();
            }
        }
        let bias = |beta: f32| (1.0 - f64::from(beta).powf(steps as f64)) as f32;
        let (first_scale, second_scale) = (bias(beta1).recip(), bias(beta2).sqrt().recip());
        let mut direction = self.rotate(gradient, false);
        let moments = self.first.values.iter_mut().zip(&mut self.second.values);
        for (value, (first, second)) in direction.iter_mut().zip(moments) {
            *first = beta1 * *first + (1.0 - beta1) * *value;
            *second = beta2 * *second + (1.0 - beta2) * *value * *value;
            *value = *first * first_scale / (second.sqrt() * second_scale + EPSILON);
        }
        self.rotate(direction, true)
    }

    /// Lᵀ G R, or `back`, L G Rᵀ.
    fn rotate(&self, mut values: Vec<f32>, back: bool) -> Vec<f32> {
        let columns = self.first.shape[1];
        if let Some(side) = &self.sides[0] {
            let product = if back { Product::Plain } else { Product::LeftTransposed };
            values = multiply(side.basis.matrix(), Matrix::new(&values, columns), product);
        }
        if let Some(side) = &self.sides[1] {
            let product = if back { Product::RightTransposed } else { Product::Plain };
            values = multiply(Matrix::new(&values, columns), side.basis.matrix(), product);
        }
        values
    }

    fn observe(&mut self, gradient: &[f32]) {
        let gradient = Matrix::new(gradient, self.first.shape[1]);
        for (side, product) in
            self.sides.iter_mut().zip([Product::RightTransposed, Product::LeftTransposed])
        {
            let Some(side) = side else { continue };
            for (mean, new) in
                side.covariance.values.iter_mut().zip(multiply(gradient, gradient, product))
            {
                *mean = COVARIANCE_DECAY * *mean + (1.0 - COVARIANCE_DECAY) * new;
            }
        }
    }

    fn renew_bases(&mut self) {
        let first = std::mem::take(&mut self.first.values);
        let first = self.rotate(first, true);
        let [rows, columns] = [0, 1].map(|axis| match &mut self.sides[axis] {
            Some(side) => side.renew(),
            None => (0..self.first.shape[axis]).collect(),
        });
        self.first.values = self.rotate(first, false);
        let (old, width) = (&self.second.values, columns.len());
        let sorted =
            rows.iter().flat_map(|row| columns.iter().map(move |column| old[row * width + column]));
        // The second moment belongs to the old basis; this bound keeps the next steps of order 1.
        self.second.values =
            sorted.zip(&self.first.values).map(|(old, first)| old.max(first * first)).collect();
    }
}

impl Side {
    fn new(size: usize) -> Self {
        let mut basis = Array::zeros([size, size]);
        basis.values.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 1.0);
        Self { covariance: Array::zeros([size, size]), basis }
    }

    /// One round of orthogonal iteration. Returns the old column behind each new one.
    fn renew(&mut self) -> Vec<usize> {
        let (size, basis) = (self.basis.shape[0], &self.basis.values);
        let product = multiply(self.covariance.matrix(), self.basis.matrix(), Product::Plain);
        let eigenvalue =
            |column| (column..size * size).step_by(size).map(|i| basis[i] * product[i]).sum();
        let eigenvalues: Vec<f32> = (0..size).map(eigenvalue).collect();
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| eigenvalues[b].total_cmp(&eigenvalues[a]));
        // The shift leaves directions that have seen no gradient as they were.
        let scale = eigenvalues[order[0]].max(1e-30).recip();
        let shifted = DMatrix::from_fn(size, size, |row, column| {
            let index = row * size + order[column];
            scale * product[index] + 1e-6 * basis[index]
        });
        self.basis.values = shifted.qr().q().transpose().data.into();
        order
    }
}
