use std::ops::{AddAssign, MulAssign};

use crate::{
    Curve, Direction, Grid, Result,
    error::{require, require_length},
};

/// Row and column of the six stored components: xx yy zz xy xz yz.
pub const COMPONENTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// The symmetric absorption tensor T(E) on a grid, in oscillator strength per eV.
#[derive(Debug, Clone, PartialEq)]
pub struct TensorSpectrum {
    grid: Grid,
    values: Vec<f32>,
}

impl TensorSpectrum {
    /// A spectrum from values laid out `[6][bins]`, in the order of [`COMPONENTS`].
    pub fn new(grid: Grid, values: Vec<f32>) -> Result<TensorSpectrum> {
        let span_ev = grid.end_ev - grid.start_ev;
        require!(
            grid.bins >= 2 && span_ev > 0.0 && span_ev.is_finite(),
            "a grid needs two or more rising, finite energies"
        );
        require_length(grid.bins.saturating_mul(6), values.len())?;
        Ok(TensorSpectrum { grid, values })
    }

    /// No absorption at any energy.
    pub fn zeros(grid: Grid) -> TensorSpectrum {
        TensorSpectrum { grid, values: vec![0.0; 6 * grid.bins] }
    }

    /// The energies.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// All values, laid out `[6][bins]`.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The six components as curves.
    pub fn components(&self) -> [&[f32]; 6] {
        let bins = self.grid.bins;
        std::array::from_fn(|index| &self.values[index * bins..][..bins])
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The spectrum of a gas, liquid or powder: tr T / 3.
    pub fn isotropic(&self) -> Vec<f32> {
        self.contract([1.0, 1.0, 1.0, 0.0, 0.0, 0.0].map(|weight| weight / 3.0))
    }

    /// The spectrum for a field along `direction`: nᵀ T n.
    ///
    /// T is positive semi-definite, so anything below zero is rounding and comes back as zero.
    pub fn polarised(&self, direction: Direction) -> Vec<f32> {
        let mut values = self.contract(direction.component_weights());
        values.iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
        values
    }

    /// [`TensorSpectrum::isotropic`] with its energies.
    pub fn isotropic_curve(&self) -> Result<Curve> {
        Curve::on_grid(self.grid, &self.isotropic())
    }

    /// The spectra for a field along an axis, uᵀ T u, and averaged across it, (tr T − uᵀ T u) / 2.
    pub fn uniaxial(&self, axis: Direction) -> Result<(Curve, Curve)> {
        let along = Curve::on_grid(self.grid, &self.polarised(axis))?;
        let across = |energy_ev, mean: f64| ((3.0 * mean - along.at(energy_ev)) / 2.0).max(0.0);
        let across = self.isotropic_curve()?.map(across);
        Ok((along, across))
    }

    /// R T Rᵀ: the tensor of the same molecule after its positions r became R r. R is given by rows.
    pub fn rotated(&self, rotation: &[[f64; 3]; 3]) -> TensorSpectrum {
        let values =
            COMPONENTS.iter().flat_map(|&(row, column)| {
                let (left, right) = (rotation[row], rotation[column]);
                self.contract(COMPONENTS.map(|(i, j)| {
                    left[i] * right[j] + if i == j { 0.0 } else { left[j] * right[i] }
                }))
            });
        TensorSpectrum { grid: self.grid, values: values.collect() }
    }

    /// The tensor error ‖T − T_ref‖ / ‖T_ref‖, over all nine components and all bins.
    ///
    /// Equal tensors give 0, and anything else against a zero reference gives infinity.
    ///
    /// # Panics
    /// If the grids differ.
    pub fn relative_error(&self, reference: &TensorSpectrum) -> f64 {
        assert_eq!(self.grid, reference.grid, "cannot compare spectra on different grids");
        let (mut difference, mut norm) = (0.0, 0.0);
        let pairs = self.components().into_iter().zip(reference.components());
        for ((ours, theirs), (row, column)) in pairs.zip(COMPONENTS) {
            let copies = if row == column { 1.0 } else { 2.0 };
            for (&our, &their) in ours.iter().zip(theirs) {
                difference += copies * f64::from(our - their).powi(2);
                norm += copies * f64::from(their).powi(2);
            }
        }
        if difference == 0.0 { 0.0 } else { (difference / norm).sqrt() }
    }

    /// A weighted sum of the six components.
    pub(crate) fn contract(&self, weights: [f64; 6]) -> Vec<f32> {
        let mut sums = vec![0.0; self.grid.bins];
        for (component, weight) in self.components().into_iter().zip(weights) {
            if weight != 0.0 {
                add_scaled(&mut sums, weight as f32, component);
            }
        }
        sums
    }
}

/// # Panics
/// If the grids differ.
impl AddAssign<&TensorSpectrum> for TensorSpectrum {
    fn add_assign(&mut self, other: &TensorSpectrum) {
        assert_eq!(self.grid, other.grid, "cannot add spectra on different grids");
        add_scaled(&mut self.values, 1.0, &other.values);
    }
}

impl MulAssign<f32> for TensorSpectrum {
    fn mul_assign(&mut self, factor: f32) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }
}

pub(crate) fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
