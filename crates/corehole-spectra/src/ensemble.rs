//! Averages over the frames of a trajectory or over conformers.

use nalgebra::{Matrix3, Vector3};

use crate::{
    Grid, Result, TensorSpectrum,
    error::{require, require_length},
};

const GAS_CONSTANT_KCAL_MOL_K: f64 = 1.987_204_259e-3;
/// Blocks are merged in pairs when there are this many, so a long run has 8 to 16 of them.
const MOST_BLOCKS: usize = 16;

/// A running weighted mean of tensors, whose memory does not grow with their number.
#[derive(Debug, Clone)]
pub struct Ensemble {
    grid: Grid,
    frames: usize,
    tensor_sums: Vec<f64>,
    /// Weighted sums of the squared orientation average.
    square_sums: Vec<f64>,
    blocks: Vec<Block>,
    frames_per_block: usize,
}

/// What an [`Ensemble`] comes to.
#[derive(Debug, Clone, PartialEq)]
pub struct Average {
    /// The number of frames.
    pub frames: usize,
    /// The weighted mean, in the frames' common axes.
    pub tensor: TensorSpectrum,
    /// The weighted standard deviation of the orientation average from frame to frame.
    pub spread: Vec<f64>,
    /// The standard error of its mean, from the means of up to 16 blocks of consecutive frames, which
    /// are less correlated than the frames. It needs two frames.
    pub standard_error: Option<Vec<f64>>,
}

#[derive(Debug, Clone)]
struct Block {
    weight: f64,
    sums: Vec<f64>,
}

impl Ensemble {
    /// An ensemble with no frame yet.
    pub fn new(grid: Grid) -> Ensemble {
        let (tensor_sums, square_sums) = (vec![0.0; 6 * grid.bins], vec![0.0; grid.bins]);
        Ensemble {
            grid,
            frames: 0,
            tensor_sums,
            square_sums,
            blocks: Vec::new(),
            frames_per_block: 1,
        }
    }

    /// Adds the next frame. Weights need not add up to 1.
    pub fn add(&mut self, tensor: &TensorSpectrum, weight: f64) -> Result<()> {
        require!(
            (0.0..1e100).contains(&weight),
            "a weight must be finite and 0 or more, not {weight}"
        );
        require!(tensor.grid() == self.grid, "the frames' spectra are on different grids");
        if self.frames == MOST_BLOCKS * self.frames_per_block {
            self.blocks = self.blocks.chunks(2).map(|pair| pair[0].joined(&pair[1])).collect();
            self.frames_per_block *= 2;
        }
        if self.frames.is_multiple_of(self.frames_per_block) {
            self.blocks.push(Block { weight: 0.0, sums: vec![0.0; self.grid.bins] });
        }
        let block = &mut self.blocks[self.frames / self.frames_per_block];
        block.weight += weight;
        for (bin, value) in tensor.isotropic().into_iter().map(f64::from).enumerate() {
            block.sums[bin] += weight * value;
            self.square_sums[bin] += weight * value * value;
        }
        for (sum, &value) in self.tensor_sums.iter_mut().zip(tensor.values()) {
            *sum += weight * f64::from(value);
        }
        self.frames += 1;
        Ok(())
    }

    /// The mean so far, which needs some weight.
    pub fn average(&self) -> Result<Average> {
        let weight: f64 = self.blocks.iter().map(|block| block.weight).sum();
        require!(weight > 0.0, "an average needs a frame whose weight is above 0");
        let mean =
            |bin: usize| self.blocks.iter().map(|block| block.sums[bin]).sum::<f64>() / weight;
        let spread =
            |bin: usize| (self.square_sums[bin] / weight - mean(bin).powi(2)).max(0.0).sqrt();
        let blocks = self.blocks.iter().filter(|block| block.weight > 0.0).count() as f64;
        let error = |bin: usize| {
            let deviations =
                self.blocks.iter().map(|block| block.sums[bin] - block.weight * mean(bin));
            (deviations.map(|deviation| deviation.powi(2)).sum::<f64>() * blocks / (blocks - 1.0))
                .sqrt()
                / weight
        };
        let values = self.tensor_sums.iter().map(|sum| (sum / weight) as f32).collect();
        Ok(Average {
            frames: self.frames,
            tensor: TensorSpectrum::new(self.grid, values)?,
            spread: (0..self.grid.bins).map(spread).collect(),
            standard_error: (blocks > 1.0).then(|| (0..self.grid.bins).map(error).collect()),
        })
    }
}

impl Block {
    fn joined(&self, other: &Block) -> Block {
        let sums = self.sums.iter().zip(&other.sums).map(|(left, right)| left + right).collect();
        Block { weight: self.weight + other.weight, sums }
    }
}

/// The populations exp(−ΔG / kT) of conformers, which add up to 1.
pub fn boltzmann_weights(energies_kcal_mol: &[f64], temperature_k: f64) -> Result<Vec<f64>> {
    require!(temperature_k > 0.0, "the temperature must be above 0 K, not {temperature_k}");
    require!(
        energies_kcal_mol.iter().all(|energy| energy.abs() < 1e100),
        "an energy must be finite"
    );
    let lowest = energies_kcal_mol.iter().copied().fold(f64::INFINITY, f64::min);
    let factor = |energy: &f64| ((lowest - energy) / GAS_CONSTANT_KCAL_MOL_K / temperature_k).exp();
    let total: f64 = energies_kcal_mol.iter().map(factor).sum();
    Ok(energies_kcal_mol.iter().map(|energy| factor(energy) / total).collect())
}

/// The rotation that best lays `positions` on `reference` (Kabsch), for [`TensorSpectrum::rotated`].
pub fn aligning_rotation(positions: &[[f64; 3]], reference: &[[f64; 3]]) -> Result<[[f64; 3]; 3]> {
    require_length(reference.len(), positions.len())?;
    let centre = positions.iter().map(|&point| Vector3::from(point)).sum::<Vector3<f64>>()
        / positions.len().max(1) as f64;
    let pairs = reference.iter().zip(positions);
    let covariance: Matrix3<f64> = pairs
        .map(|(&to, &from)| Vector3::from(to) * (Vector3::from(from) - centre).transpose())
        .sum();
    require!(covariance.sum().is_finite(), "positions must be finite");
    let svd = covariance.svd(true, true);
    let (mut u, v_t) = svd.u.zip(svd.v_t).expect("both factors were asked for");
    if (u * v_t).determinant() < 0.0 {
        u.column_mut(2).neg_mut();
    }
    // nalgebra's arrays hold columns.
    Ok((u * v_t).transpose().into())
}
