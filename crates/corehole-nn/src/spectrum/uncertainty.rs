//! The error to expect in a site's tensor.
//!
//! With H the last features of all training sites, γ = hᵀ (I + HᵀH)⁻¹ h says how unfamiliar a site
//! with features h is: ln(1 + γ) is what it would add to the training set's log-determinant. The
//! logarithm of the error is a linear fit, on the validation split, to ln γ, the edge, the size of
//! the tensor and h itself.

use corehole_spectra::Edge;
use corehole_spectra::metrics::median;
use nalgebra::{DMatrix, DVector, DVectorView};

use crate::archive::{Archive, Array};
use crate::error::Result;
use crate::ops::{self, Matrix, Product, Tensor, multiply};
use crate::regression::{from_row_major, ridge, row_major};

/// ln γ, the tensor's log norm, and one constant for each edge.
const SUMMARIES: usize = 5;
/// With fewer validation sites the fit would be noise.
const FEWEST_SITES: usize = 50;

#[derive(Clone, Debug)]
pub(super) struct Uncertainty {
    width: usize,
    /// W, `[width, width]`, with γ = ‖h W‖².
    whitening: Vec<f32>,
    /// For the summaries, then for h.
    coefficients: Vec<f32>,
}

/// A site as the network sees it, with its true error.
pub(super) struct Observed {
    pub edge: Edge,
    pub features: Vec<f32>,
    pub tensor: Vec<f32>,
    pub error: f64,
}

impl Uncertainty {
    /// From the features of the training sites, `[sites, width]`, and the validation sites.
    pub fn fit(width: usize, training: &[f32], valid: &[Observed]) -> Option<Self> {
        if valid.len() < FEWEST_SITES {
            return None;
        }
        let whitening = whitening(DMatrix::identity(width, width), training)?;
        let mut fitted = Self { width, whitening, coefficients: Vec::new() };
        let inputs = valid.iter().flat_map(|site| {
            let summaries =
                summaries(fitted.unfamiliarity(&site.features)[0], &site.tensor, site.edge);
            summaries.into_iter().chain(site.features.iter().copied())
        });
        let x = from_row_major(&inputs.collect::<Vec<_>>(), SUMMARIES + width);
        let y = DMatrix::from_iterator(
            valid.len(),
            1,
            valid.iter().map(|site| site.error.max(1e-4).ln()),
        );
        // The many coefficients of h are held firmly, in proportion to its variance.
        let variance = x.columns(SUMMARIES, width).row_variance().sum();
        let firm = 10.0 * variance.max(1e-6);
        let penalties =
            DVector::from_fn(x.ncols(), |index, _| if index < SUMMARIES { 1e-3 } else { firm });
        let mut coefficients = ridge(&x, &y, penalties)?;
        let bias = median((y - x * &coefficients).iter().copied())?;
        coefficients.rows_mut(SUMMARIES - 3, 3).add_scalar_mut(bias);
        fitted.coefficients = row_major(&coefficients);
        Some(fitted)
    }

    /// The same fit, with more training sites counted as familiar.
    pub fn extended(&self, training: &[f32]) -> Option<Self> {
        let root = from_row_major(&self.whitening, self.width).try_inverse()?;
        Some(Self { whitening: whitening(root.tr_mul(&root), training)?, ..self.clone() })
    }

    /// For sites with these features, `[sites, width]`, tensors and edges.
    pub fn expected_errors(
        &self,
        features: &Tensor,
        tensors: &[f32],
        edges: impl Iterator<Item = Edge>,
    ) -> Vec<f32> {
        let features = ops::values(features.clone());
        let gammas = self.unfamiliarity(&features);
        let (for_summaries, for_features) = self.coefficients.split_at(SUMMARIES);
        let sites = features
            .chunks_exact(self.width)
            .zip(tensors.chunks_exact(tensors.len() / gammas.len()));
        let error = |(((features, tensor), gamma), edge)| {
            (dot(&summaries(gamma, tensor, edge), for_summaries) + dot(features, for_features))
                .exp()
        };
        sites.zip(gammas).zip(edges).map(error).collect()
    }

    fn unfamiliarity(&self, features: &[f32]) -> Vec<f32> {
        let [features, whitening] =
            [features, &self.whitening].map(|values| Matrix::new(values, self.width));
        multiply(features, whitening, Product::Plain)
            .chunks_exact(self.width)
            .map(|row| dot(row, row))
            .collect()
    }

    pub fn read(archive: &mut Archive, width: usize) -> Result<Option<Self>> {
        if !archive.arrays.contains_key("uncertainty.whitening") {
            return Ok(None);
        }
        let whitening = archive.take("uncertainty.whitening", [width, width])?;
        let coefficients = archive.take("uncertainty.coefficients", [1, SUMMARIES + width])?;
        Ok(Some(Self { width, whitening, coefficients }))
    }

    pub fn write(&self, archive: &mut Archive) {
        for (name, rows, values) in
            [("whitening", self.width, &self.whitening), ("coefficients", 1, &self.coefficients)]
        {
            let array = Array { shape: [rows, values.len() / rows], values: values.clone() };
            archive.arrays.insert(format!("uncertainty.{name}"), array);
        }
    }
}

/// L⁻ᵀ, where L Lᵀ = prior + HᵀH.
fn whitening(prior: DMatrix<f64>, features: &[f32]) -> Option<Vec<f32>> {
    let features = from_row_major(features, prior.ncols());
    let lower = (prior + features.transpose() * features).cholesky()?.unpack();
    Some(row_major(&lower.try_inverse()?.transpose()))
}

fn summaries(gamma: f32, tensor: &[f32], edge: Edge) -> [f32; SUMMARIES] {
    let (diagonal, rest) = tensor.split_at(tensor.len() / 2);
    let squared_norm = dot(diagonal, diagonal) + 2.0 * dot(rest, rest);
    let [carbon, nitrogen, oxygen] = Edge::ALL.map(|other| f32::from(other == edge));
    [(gamma + 1e-9).ln(), (squared_norm + 1e-12).ln(), carbon, nitrogen, oxygen]
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    DVectorView::from(a).dot(&DVectorView::from(b))
}
