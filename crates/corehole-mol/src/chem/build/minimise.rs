//! Energy minimisation by L-BFGS (Nocedal, Math. Comp. 35, 773, 1980).

use std::collections::VecDeque;

use super::field::Field;
use crate::vector::{Vector, dot, sub};

const HISTORY: usize = 6;
const MAX_STEPS: usize = 1_000;
const MAX_MOVE_ANGSTROM: f64 = 0.4;
/// Contacts are listed this far beyond their reach, and again when an atom has moved half of it.
const MARGIN_ANGSTROM: f64 = 1.2;

/// One past step, and the change of the gradient over it.
#[derive(Default)]
struct Memory {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
    weight: f64,
}

impl Field {
    /// Moves all atoms but the `fixed` ones downhill until the RMS force on a coordinate is below
    /// `tolerance` kcal/mol/Å. Returns the energy.
    pub fn relax(&self, positions: &mut [Vector], fixed: &[usize], tolerance: f64) -> f64 {
        let evaluate = |contacts: &[_], positions: &[Vector], gradient: &mut [Vector]| {
            let energy = self.energy(contacts, positions, gradient);
            fixed.iter().for_each(|&atom| gradient[atom] = [0.0; 3]);
            energy
        };
        let mut listed_at = positions.to_vec();
        let mut contacts = self.contacts(positions, MARGIN_ANGSTROM);
        let (mut gradient, mut trial_gradient) = (positions.to_vec(), positions.to_vec());
        let mut trial = positions.to_vec();
        let mut energy = evaluate(&contacts, positions, &mut gradient);
        let mut history = VecDeque::<Memory>::with_capacity(HISTORY);
        let mut direction = vec![0.0; 3 * positions.len()];
        let threshold = tolerance * tolerance * (3 * (positions.len() - fixed.len())) as f64;
        for _ in 0..MAX_STEPS {
            let slopes = gradient.as_flattened();
            if inner(slopes, slopes) <= threshold {
                break;
            }
            descent_direction(slopes, &mut history, &mut direction);
            let slope = inner(slopes, &direction);
            let longest = direction.iter().fold(0.0, |longest, x| x.abs().max(longest));
            let mut length = (MAX_MOVE_ANGSTROM / longest).min(1.0);
            let lowered = (0..12).find_map(|_| {
                trial.copy_from_slice(positions);
                add_multiple(trial.as_flattened_mut(), length, &direction);
                let has_strayed = |(&now, &then)| {
                    dot(sub(now, then), sub(now, then)) > (MARGIN_ANGSTROM / 2.0).powi(2)
                };
                if trial.iter().zip(&listed_at).any(has_strayed) {
                    contacts = self.contacts(&trial, MARGIN_ANGSTROM);
                    listed_at.copy_from_slice(&trial);
                }
                let trial_energy = evaluate(&contacts, &trial, &mut trial_gradient);
                let is_lower = trial_energy <= energy + 1e-4 * length * slope;
                length *= 0.35;
                is_lower.then_some(trial_energy)
            });
            let Some(lowered) = lowered else { break };
            let mut memory = if history.len() == HISTORY { history.pop_back() } else { None }
                .unwrap_or_default();
            set_difference(&mut memory.step, &trial, positions);
            set_difference(&mut memory.change, &trial_gradient, &gradient);
            memory.curvature = inner(&memory.step, &memory.change);
            if memory.curvature > 0.0 {
                history.push_front(memory);
            }
            positions.copy_from_slice(&trial);
            std::mem::swap(&mut gradient, &mut trial_gradient);
            energy = lowered;
        }
        energy
    }
}

/// The two-loop recursion; `history` has the latest step first.
fn descent_direction(gradient: &[f64], history: &mut VecDeque<Memory>, direction: &mut [f64]) {
    direction.copy_from_slice(gradient);
    for memory in history.iter_mut() {
        memory.weight = inner(&memory.step, direction) / memory.curvature;
        add_multiple(direction, -memory.weight, &memory.change);
    }
    let compliance = history
        .front()
        .map_or(5e-4, |latest| latest.curvature / inner(&latest.change, &latest.change));
    direction.iter_mut().for_each(|x| *x *= -compliance);
    for memory in history.iter().rev() {
        let weight = memory.weight + inner(&memory.change, direction) / memory.curvature;
        add_multiple(direction, -weight, &memory.step);
    }
}

/// With four running sums, which the compiler turns into vector instructions.
pub(super) fn inner(first: &[f64], second: &[f64]) -> f64 {
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<4>(), second.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in first.iter().zip(second) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(first_rest.iter().zip(second_rest).map(|(a, b)| a * b)).sum()
}

pub(super) fn add_multiple(target: &mut [f64], factor: f64, values: &[f64]) {
    target.iter_mut().zip(values).for_each(|(target, value)| *target += factor * value);
}

fn set_difference(target: &mut Vec<f64>, after: &[Vector], before: &[Vector]) {
    target.clear();
    target.extend(after.as_flattened().iter().zip(before.as_flattened()).map(|(a, b)| a - b));
}
