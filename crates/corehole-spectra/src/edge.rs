use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Window};

/// The K edge of one element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Edge {
    /// Carbon, near 285 eV.
    C,
    /// Nitrogen, near 400 eV.
    N,
    /// Oxygen, near 532 eV.
    O,
}

/// Evenly spaced energies, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The first energy.
    pub start_ev: f64,
    /// The last energy.
    pub end_ev: f64,
    /// The number of energies.
    pub bins: usize,
}

impl Edge {
    /// Every edge, by rising energy.
    pub const ALL: [Edge; 3] = [Edge::C, Edge::N, Edge::O];

    /// The edge of an element, if it is one of the three.
    pub fn from_atomic_number(number: u8) -> Option<Edge> {
        Self::ALL.into_iter().find(|edge| edge.atomic_number() == number)
    }

    /// The absorbing element's atomic number.
    pub const fn atomic_number(self) -> u8 {
        match self {
            Edge::C => 6,
            Edge::N => 7,
            Edge::O => 8,
        }
    }

    /// The absorbing element's symbol.
    pub const fn symbol(self) -> &'static str {
        match self {
            Edge::C => "C",
            Edge::N => "N",
            Edge::O => "O",
        }
    }

    /// The standard grid: 256 energies over 28 eV, from just below the first peaks.
    pub const fn grid(self) -> Grid {
        let start_ev = match self {
            Edge::C => 282.0,
            Edge::N => 396.0,
            Edge::O => 527.0,
        };
        Grid { start_ev, end_ev: start_ev + 28.0, bins: 256 }
    }

    /// The energies between two distances above the start of the standard grid.
    pub(crate) fn window(self, from_ev: f64, to_ev: f64) -> Window {
        Window::between(self.grid().start_ev + from_ev, self.grid().start_ev + to_ev)
    }

    /// The round number by which the edge is known.
    pub const fn nominal_ev(self) -> f64 {
        match self {
            Edge::C => 285.0,
            Edge::N => 400.0,
            Edge::O => 532.0,
        }
    }
}

impl fmt::Display for Edge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.symbol())
    }
}

impl FromStr for Edge {
    type Err = Error;

    fn from_str(text: &str) -> Result<Edge> {
        Self::ALL
            .into_iter()
            .find(|edge| edge.symbol().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| Error::Invalid(format!("unknown edge '{text}': expected C, N or O")))
    }
}

impl Grid {
    /// The distance between neighbouring energies.
    pub fn step_ev(&self) -> f64 {
        (self.end_ev - self.start_ev) / (self.bins.max(2) - 1) as f64
    }

    /// The energy of one bin.
    pub fn energy_ev(&self, bin: usize) -> f64 {
        self.start_ev + bin as f64 * self.step_ev()
    }

    /// Every energy.
    pub fn energies_ev(&self) -> Vec<f64> {
        (0..self.bins).map(|bin| self.energy_ev(bin)).collect()
    }
}
