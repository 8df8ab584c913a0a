use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{COMPONENTS, Error, Result, error::require};

/// A unit vector: a polarisation, a beam or an axis.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 3]", into = "[f64; 3]")]
pub struct Direction([f64; 3]);

impl Direction {
    /// Along x.
    pub const X: Direction = Direction([1.0, 0.0, 0.0]);
    /// Along y.
    pub const Y: Direction = Direction([0.0, 1.0, 0.0]);
    /// Along z.
    pub const Z: Direction = Direction([0.0, 0.0, 1.0]);
    /// x, y and z.
    pub const AXES: [Direction; 3] = [Self::X, Self::Y, Self::Z];

    /// The direction of a vector, which must be finite and not zero.
    pub fn new(vector: [f64; 3]) -> Result<Direction> {
        require!(vector.iter().all(|part| part.is_finite()), "a direction must be finite");
        // Scaling first keeps the squares of tiny and huge vectors in range.
        let largest = vector.iter().fold(0.0, |largest, part| part.abs().max(largest));
        require!(largest > 0.0, "a direction cannot be zero");
        let scaled = vector.map(|part| part / largest);
        let length = scaled.iter().map(|part| part * part).sum::<f64>().sqrt();
        Ok(Direction(scaled.map(|part| part / length)))
    }

    /// The three components.
    pub const fn vector(self) -> [f64; 3] {
        self.0
    }

    /// The weights of xx yy zz xy xz yz in nᵀ T n.
    pub(crate) fn component_weights(self) -> [f64; 6] {
        COMPONENTS.map(|(row, column)| {
            self.0[row] * self.0[column] * if row == column { 1.0 } else { 2.0 }
        })
    }
}

impl TryFrom<[f64; 3]> for Direction {
    type Error = Error;

    fn try_from(vector: [f64; 3]) -> Result<Direction> {
        Direction::new(vector)
    }
}

impl From<Direction> for [f64; 3] {
    fn from(direction: Direction) -> [f64; 3] {
        direction.0
    }
}

/// `x`, `y`, `z` or three components such as `0.707,0.707,0.000`.
impl fmt::Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(axis) = Self::AXES.iter().position(|axis| axis == self) {
            return formatter.write_str(["x", "y", "z"][axis]);
        }
        let digits = formatter.precision().unwrap_or(3);
        let scale = 10f64.powi(digits as i32);
        // Adding zero turns -0.000 into 0.000.
        let [x, y, z] = self.0.map(|part| (part * scale).round() / scale + 0.0);
        write!(formatter, "{x:.digits$},{y:.digits$},{z:.digits$}")
    }
}

impl FromStr for Direction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Direction> {
        match text.trim() {
            "x" | "X" => return Ok(Self::X),
            "y" | "Y" => return Ok(Self::Y),
            "z" | "Z" => return Ok(Self::Z),
            _ => {}
        }
        let parts: Option<Vec<f64>> =
            text.split(',').map(|part| part.trim().parse().ok()).collect();
        match parts.as_deref() {
            Some(&[x, y, z]) => Direction::new([x, y, z]),
            _ => Err(Error::Invalid(format!(
                "'{text}' is not a direction: expected x, y, z or three numbers such as 1,1,0"
            ))),
        }
    }
}
