//! The eigenstates of many small Hamiltonians, and their transition dipoles.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::eigen::Eigenproblems;
use super::lanes::{LANES, Lanes};
use super::{Kernel, Matrix, Product, Tensor, Upstream, apply, multiply};

/// Closer levels than this pass on no gradient by mixing, which between equal ones has no meaning.
const DEGENERATE_EV: f32 = 2e-3;

/// How a row of one of the two inputs becomes a block of a matrix.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub input: usize,
    pub elements: Vec<Element>,
}

/// A multiple of one of the row's columns, and its row and column in the block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub column: usize,
    pub factor: f32,
    pub place: [usize; 2],
}

/// A block, scaled and put into a larger matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub pattern: &'static Pattern,
    pub row: usize,
    pub corner: [usize; 2],
    pub weight: f32,
}

impl Term {
    /// Adds the block to a matrix with so many columns.
    #[inline(always)]
    fn add_to(&self, matrix: &mut [f32], columns: usize, inputs: &[Matrix; 2]) {
        let (row, [top, left]) = (inputs[self.pattern.input].row(self.row), self.corner);
        let block = &mut matrix[top * columns + left..];
        for &Element { column, factor, place: [i, j] } in &self.pattern.elements {
            block[i * columns + j] += self.weight * factor * row[column];
        }
    }

    /// Adds to the gradient of its input, from that of the matrix's element in a row and column.
    #[inline(always)]
    fn carry_back(
        &self,
        results: &mut [Vec<f32>; 2],
        inputs: &[Matrix; 2],
        gradient: impl Fn(usize, usize) -> f32,
    ) {
        let (input, [top, left]) = (self.pattern.input, self.corner);
        let row = &mut results[input][self.row * inputs[input].columns..];
        for &Element { column, factor, place: [i, j] } in &self.pattern.elements {
            row[column] += self.weight * factor * gradient(top + i, left + j);
        }
    }
}

/// How one site's Hamiltonian and dipole operator are put together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Operators {
    /// A fixed energy for each orbital.
    pub levels_ev: Vec<f32>,
    /// The rest of the Hamiltonian is the sum of these and their transposes.
    pub hamiltonian: Vec<Term>,
    /// With rows for x, y and z, and a column for each orbital.
    pub dipole: Vec<Term>,
}

/// `[sites, 4 × states]`: the energies within `window_ev`, and each one's dipole along x, y and z.
/// Sites with fewer states are filled up with dark ones, far below the window.
pub(crate) fn states(sites: Vec<Operators>, window_ev: Range<f32>, inputs: [&Tensor; 2]) -> Tensor {
    apply(States { sites, window_ev, on_all_threads: false }, inputs)
}

#[derive(Debug)]
pub(super) struct States {
    sites: Vec<Operators>,
    window_ev: Range<f32>,
    /// On the CPU each thread has sites of its own already.
    on_all_threads: bool,
}

/// All states of one site.
struct Solution {
    energies_ev: Vec<f32>,
    dipoles: Vec<[f32; 3]>,
    /// `[states, orbitals]`, if they were asked for.
    vectors: Vec<f32>,
    /// The states within the window.
    kept: Vec<usize>,
}

impl States {
    /// Solves the sites, and gives what `read` makes of each one's index and solution.
    fn each<S: Simd, T: Send>(
        &self,
        simd: S,
        (inputs, with_vectors): (&[Matrix; 2], bool),
        read: impl Fn(usize, Solution) -> T + Sync,
    ) -> Vec<T> {
        // Those that share a vector should be alike in size.
        let mut order: Vec<usize> = (0..self.sites.len()).collect();
        order.sort_by_key(|&site| std::cmp::Reverse(self.sites[site].levels_ev.len()));
        let solve = |group: &[usize]| -> Vec<(usize, T)> {
            let solutions = self.solve(simd, group, inputs, with_vectors);
            group.iter().zip(solutions).map(|(&site, one)| (site, read(site, one))).collect()
        };
        let mut results: Vec<_> = match self.on_all_threads {
            true => order.par_chunks(LANES).flat_map_iter(solve).collect(),
            false => order.chunks(LANES).flat_map(solve).collect(),
        };
        results.sort_unstable_by_key(|(site, _)| *site);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// The group's first site is its largest.
    fn solve<S: Simd>(
        &self,
        simd: S,
        group: &[usize],
        inputs: &[Matrix; 2],
        with_vectors: bool,
    ) -> Vec<Solution> {
        let size = self.sites[group[0]].levels_ev.len();
        let width = if with_vectors { 3 + size } else { 3 };
        let mut problems = Eigenproblems::new(simd, size, width);
        for (lane, site) in group.iter().map(|&site| &self.sites[site]).enumerate() {
            let orbitals = site.levels_ev.len();
            let (mut half, mut dipole) = (vec![0.0; orbitals * orbitals], vec![0.0; 3 * orbitals]);
            site.hamiltonian.iter().for_each(|term| term.add_to(&mut half, orbitals, inputs));
            site.dipole.iter().for_each(|term| term.add_to(&mut dipole, orbitals, inputs));
            for (orbital, level_ev) in site.levels_ev.iter().enumerate() {
                half[orbital * (orbitals + 1)] += 0.5 * level_ev;
                let components = &mut problems.components[orbital * width..];
                (0..3).for_each(|axis| components[axis][lane] = dipole[axis * orbitals + orbital]);
                if with_vectors {
                    components[3 + orbital][lane] = 1.0;
                }
            }
            problems.set_symmetrised(lane, &half, orbitals);
        }
        let all_energies_ev = problems.solve();
        let solution = |(lane, &site): (usize, &usize)| {
            let (size, own) = (self.sites[site].levels_ev.len(), |values: &Lanes<S>| values[lane]);
            let energies_ev: Vec<f32> = all_energies_ev[..size].iter().map(own).collect();
            let (mut dipoles, mut vectors) = (Vec::with_capacity(size), Vec::new());
            for state in problems.components.chunks_exact(width).take(size) {
                dipoles.push([0, 1, 2].map(|axis| own(&state[axis])));
                vectors.extend(state[3..].iter().take(size).map(own));
            }
            let kept = (0..size).filter(|&k| self.window_ev.contains(&energies_ev[k])).collect();
            Solution { energies_ev, dipoles, vectors, kept }
        };
        group.iter().enumerate().map(solution).collect()
    }
}

impl Solution {
    /// The gradients of the Hamiltonian and of the dipole operator, from a row of the output's.
    ///
    /// By first-order perturbation theory, with c the eigenvectors, d the dipoles and g their
    /// gradients: dH = Σ_k (dε_k c_k + Σ_l c_l d_l · g_k / (ε_k − ε_l)) c_kᵀ and dD = Σ_k g_k c_kᵀ.
    fn gradients(&self, upstream: &[f32]) -> Option<[Vec<f32>; 2]> {
        let (size, width) = (self.energies_ev.len(), upstream.len() / 4);
        let (mut mixing, mut kept_vectors, mut for_dipoles) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &k) in self.kept.iter().enumerate() {
            let [x, y, z] = [1, 2, 3].map(|block| upstream[block * width + place]);
            mixing.extend(self.dipoles.iter().zip(&self.energies_ev).map(|(d, energy_ev)| {
                let gap_ev = self.energies_ev[k] - energy_ev;
                let inverse_gap = gap_ev / (gap_ev * gap_ev + DEGENERATE_EV * DEGENERATE_EV);
                (d[0] * x + d[1] * y + d[2] * z) * inverse_gap
            }));
            mixing[place * size + k] = upstream[place];
            kept_vectors.extend_from_slice(&self.vectors[k * size..][..size]);
            for_dipoles.extend([x, y, z]);
        }
        (!self.kept.is_empty()).then(|| {
            let wide = |values| Matrix::new(values, size);
            let mixed = multiply(wide(&mixing), wide(&self.vectors), Product::Plain);
            [wide(&mixed), Matrix::new(&for_dipoles, 3)]
                .map(|left| multiply(left, wide(&kept_vectors), Product::LeftTransposed))
        })
    }
}

impl Kernel<2> for States {
    const HAS_PLAIN_FORM: bool = false;

    fn forward<S: Simd>(&self, simd: S, inputs: [Matrix; 2]) -> (Vec<f32>, usize) {
        let solutions = self.each(simd, (&inputs, false), |_, solution| solution);
        let most = solutions.iter().map(|solution| solution.kept.len()).fold(1, usize::max);
        let width = most.next_multiple_of(LANES);
        let mut output = vec![0.0; solutions.len() * 4 * width];
        for (row, solution) in output.chunks_exact_mut(4 * width).zip(solutions) {
            row[..width].fill(self.window_ev.start - 100.0);
            for (place, &k) in solution.kept.iter().enumerate() {
                let [x, y, z] = solution.dipoles[k];
                for (block, value) in [solution.energies_ev[k], x, y, z].into_iter().enumerate() {
                    row[block * width + place] = value;
                }
            }
        }
        (output, 4 * width)
    }

    /// Solves again, now with the eigenvectors, which the forward pass has no use for.
    fn backward<S: Simd>(&self, simd: S, upstream: Upstream<2>) -> [Vec<f32>; 2] {
        let Upstream { inputs, gradient, .. } = upstream;
        let read = |site, solution: Solution| solution.gradients(gradient.row(site));
        let mut results = inputs.map(|input| input.zeros_like());
        for (site, gradients) in self.sites.iter().zip(self.each(simd, (&inputs, true), read)) {
            let Some([for_hamiltonian, for_dipole]) = gradients else { continue };
            let size = site.levels_ev.len();
            let both = |a, b| for_hamiltonian[a * size + b] + for_hamiltonian[b * size + a];
            site.hamiltonian.iter().for_each(|term| term.carry_back(&mut results, &inputs, both));
            let one = |axis, orbital| for_dipole[axis * size + orbital];
            site.dipole.iter().for_each(|term| term.carry_back(&mut results, &inputs, one));
        }
        results
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(self, inputs: [&Tensor; 2]) -> Tensor {
        super::gpu::apply(super::gpu::OnHost(Self { on_all_threads: true, ..self }), inputs)
    }

    fn plain(&self, _: [Tensor; 2]) -> Tensor {
        unreachable!("Burn has no eigenvalues, and every device of ours has a way to this kernel")
    }
}
