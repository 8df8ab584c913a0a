//! Straight lines and non-negative least squares.

use nalgebra::{DMatrix, DVector};

/// The weighted least-squares line y = intercept + slope x.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub intercept: f64,
    pub slope: f64,
    /// The weighted sum of the squared residuals.
    pub residual: f64,
    /// The weighted sum of squares of y about its mean.
    pub y_spread: f64,
    x_spread: f64,
    x_mean: f64,
    count: usize,
}

impl Line {
    /// Fits (x, y, weight) points, unless all x are the same.
    pub fn fit(points: impl Iterator<Item = (f64, f64, f64)> + Clone) -> Option<Line> {
        let (mut count, mut total, mut x_sum, mut y_sum) = (0, 0.0, 0.0, 0.0);
        for (x, y, weight) in points.clone() {
            count += 1;
            total += weight;
            x_sum += weight * x;
            y_sum += weight * y;
        }
        let (x_mean, y_mean) = (x_sum / total, y_sum / total);
        let (mut x_spread, mut y_spread, mut product) = (0.0, 0.0, 0.0);
        for (x, y, weight) in points {
            x_spread += weight * (x - x_mean).powi(2);
            y_spread += weight * (y - y_mean).powi(2);
            product += weight * (x - x_mean) * (y - y_mean);
        }
        (x_spread > 1e-20 * total * x_mean.powi(2) && x_spread > 0.0).then(|| {
            let slope = product / x_spread;
            let residual = (y_spread - slope * product).max(0.0);
            Line {
                intercept: y_mean - slope * x_mean,
                slope,
                residual,
                y_spread,
                x_spread,
                x_mean,
                count,
            }
        })
    }

    /// Fits (x, y) points of equal weight.
    pub fn through(points: impl Iterator<Item = (f64, f64)> + Clone) -> Option<Line> {
        Line::fit(points.map(|(x, y)| (x, y, 1.0)))
    }

    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }

    /// Pearson's correlation of x and y; 0 if y is constant.
    pub fn correlation(&self) -> f64 {
        if self.y_spread > 0.0 {
            (self.slope * (self.x_spread / self.y_spread).sqrt()).clamp(-1.0, 1.0)
        } else {
            0.0
        }
    }

    /// The standard error of `a` × intercept + `b` × slope, for three or more points of equal weight.
    pub fn standard_error(&self, a: f64, b: f64) -> Option<f64> {
        let variance = self.residual / self.count.checked_sub(2).filter(|&free| free > 0)? as f64;
        let leverage = a * a / self.count as f64 + (b - a * self.x_mean).powi(2) / self.x_spread;
        Some((variance * leverage).sqrt())
    }
}

/// The x ≥ 0 that minimises |A x − y|, by Lawson and Hanson's active-set method.
pub(crate) fn non_negative_least_squares(a: &DMatrix<f64>, y: &DVector<f64>) -> DVector<f64> {
    let tolerance = 1e-10 * a.tr_mul(y).amax();
    let mut x = DVector::zeros(a.ncols());
    let mut free: Vec<usize> = Vec::new();
    // The method ends by itself in exact arithmetic; the limit is against cycling by rounding.
    for _ in 0..3 * a.ncols().min(a.nrows()) {
        let gradient = a.tr_mul(&(y - a * &x));
        let bound = (0..a.ncols()).filter(|column| !free.contains(column));
        match bound.max_by(|&left, &right| {
            gradient[left].total_cmp(&gradient[right]).then(right.cmp(&left))
        }) {
            Some(column) if gradient[column] > tolerance && free.len() < a.nrows() => {
                free.push(column)
            }
            _ => break,
        }
        while !free.is_empty() {
            let (q, r) = a.select_columns(&free).qr().unpack();
            let Some(trial) = r.solve_upper_triangular(&q.tr_mul(y)) else { return x };
            // Go towards the unconstrained solution until a weight reaches zero.
            let blocked = free.iter().zip(&trial).filter(|(_, weight)| **weight <= 0.0);
            let limits = blocked.map(|(&column, weight)| {
                (x[column] / (x[column] - weight).max(f64::MIN_POSITIVE), column)
            });
            let limit = limits.min_by(|left, right| left.0.total_cmp(&right.0));
            let step = limit.map_or(1.0, |limit| limit.0);
            for (&column, weight) in free.iter().zip(&trial) {
                x[column] = (x[column] + step * (weight - x[column])).max(0.0);
            }
            let Some((_, stopped)) = limit else { break };
            x[stopped] = 0.0;
            free.retain(|&column| x[column] > 0.0);
        }
    }
    x
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn non_negative_solutions_meet_the_optimality_conditions() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..300 {
            let (rows, columns) = (rng.random_range(2..20), rng.random_range(1..25));
            let mut a = DMatrix::from_fn(rows, columns, |_, _| rng.random_range(-0.3..1.0));
            a.set_column(columns - 1, &a.column(0).into_owned());
            let y = DVector::from_fn(rows, |_, _| rng.random_range(-0.3..1.0));
            let x = non_negative_least_squares(&a, &y);
            for (weight, gradient) in x.iter().zip(&a.tr_mul(&(&y - &a * &x))) {
                assert!(*weight >= 0.0 && *gradient < 1e-8 && (weight * gradient).abs() < 1e-8);
            }
        }
    }
}
