use crate::{Grid, Result, TensorSpectrum, error::require};

/// Atoms whose orientation-averaged spectra differ by less than this fraction count as equivalent.
const EQUIVALENT_DIFFERENCE: f32 = 0.05;
/// The same for binding energies.
const EQUIVALENT_BINDING_EV: f64 = 0.05;
/// An atom is compared with this many groups at most, which keeps huge structures in linear time.
const CANDIDATE_GROUPS: usize = 64;

/// One absorbing atom.
#[derive(Debug, Clone, PartialEq)]
pub struct Site {
    /// The atom's position in its structure, from 0.
    pub atom_index: usize,
    /// The gas-phase 1s binding energy.
    pub binding_energy_ev: f64,
    /// The atom's absorption, in the structure's frame.
    pub tensor: TensorSpectrum,
}

/// The sum of the sites' tensors. There must be at least one, and all on one grid.
pub fn total_tensor(sites: &[Site]) -> Result<TensorSpectrum> {
    let grid = common_grid(sites)?;
    // Single precision would lose digits over the sites of a large structure.
    let mut sums = vec![0.0; 6 * grid.bins];
    for site in sites {
        for (sum, &value) in sums.iter_mut().zip(site.tensor.values()) {
            *sum += f64::from(value);
        }
    }
    TensorSpectrum::new(grid, sums.into_iter().map(|sum| sum as f32).collect())
}

/// Groups the sites that a measurement could not tell apart, as positions in `sites`.
///
/// Their averaged spectra agree within 5 % and their binding energies within 0.05 eV.
pub fn equivalent_sites(sites: &[Site]) -> Vec<Vec<usize>> {
    let curves: Vec<Vec<f32>> = sites.iter().map(|site| site.tensor.isotropic()).collect();
    let curves: Vec<&[f32]> = curves.iter().map(Vec::as_slice).collect();
    let energies_ev: Vec<f64> = sites.iter().map(|site| site.binding_energy_ev).collect();
    equivalent_curves(&curves, &energies_ev)
}

/// Groups like curves whose characteristic energies agree, in order of their first members.
pub(crate) fn equivalent_curves(curves: &[&[f32]], energies_ev: &[f64]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..curves.len()).collect();
    order.sort_by(|&left, &right| energies_ev[left].total_cmp(&energies_ev[right]));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let nearby = groups.iter_mut().rev().take(CANDIDATE_GROUPS);
        let alike = nearby
            .take_while(|group| energies_ev[index] - energies_ev[group[0]] <= EQUIVALENT_BINDING_EV)
            .find(|group| are_alike(curves[group[0]], curves[index]));
        match alike {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.iter_mut().for_each(|group| group.sort_unstable());
    groups.sort_unstable();
    groups
}

fn are_alike(left: &[f32], right: &[f32]) -> bool {
    let (mut difference, mut product) = (0.0, 0.0);
    for (left, right) in left.iter().zip(right) {
        difference += (left - right).powi(2);
        product += left * right;
    }
    difference <= EQUIVALENT_DIFFERENCE.powi(2) * product
}

fn common_grid(sites: &[Site]) -> Result<Grid> {
    require!(!sites.is_empty(), "there is no absorbing atom");
    let grid = sites[0].tensor.grid();
    require!(
        sites.iter().all(|site| site.tensor.grid() == grid),
        "the atoms' spectra are on different grids"
    );
    Ok(grid)
}
