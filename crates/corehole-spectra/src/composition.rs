//! Chemical formulae, and the scattering of their bare atoms.

use std::{fmt, str::FromStr, sync::LazyLock};

use crate::{Curve, Edge, Error, Result, error::require};

/// Symbol, atomic number and standard atomic weight, in Hill order.
const ELEMENTS: [(&str, u8, f64); 7] = [
    ("C", 6, 12.011),
    ("H", 1, 1.008),
    ("Cl", 17, 35.45),
    ("F", 9, 18.998),
    ("N", 7, 14.007),
    ("O", 8, 15.999),
    ("S", 16, 32.06),
];

/// f2 of each element from 10 eV to 30 keV: Henke, Gullikson and Davis, At. Data Nucl. Data Tables
/// 54, 181 (1993).
static HENKE_F2: LazyLock<[Curve; 7]> = LazyLock::new(|| {
    ELEMENTS.map(|(symbol, ..)| {
        let rows = include_str!("../data/henke-f2.csv").lines();
        let rows =
            rows.filter_map(|row| row.strip_prefix(symbol)?.strip_prefix(',')?.split_once(','));
        let number = |text: &str| text.parse::<f64>().expect("the table holds numbers");
        let (energies_ev, f2): (Vec<f64>, Vec<f64>) =
            rows.map(|row| (number(row.0), number(row.1))).unzip();
        Curve::new(&energies_ev, &f2).expect("the table holds every element")
    })
});

/// A formula unit of H, C, N, O, F, S and Cl.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Composition([u32; 7]);

impl Composition {
    /// Counts the atoms of a structure, of which there must be at least one.
    pub fn from_atomic_numbers(numbers: impl IntoIterator<Item = u8>) -> Result<Composition> {
        let mut counts = [0_u32; 7];
        for number in numbers {
            let index = ELEMENTS.iter().position(|element| element.1 == number);
            let index = index.ok_or_else(|| unknown_element(&format!("number {number}")))?;
            counts[index] = counts[index].saturating_add(1);
        }
        require!(counts != [0; 7], "a formula needs at least one atom");
        Ok(Composition(counts))
    }

    /// The number of atoms that absorb at an edge.
    pub fn absorbers(&self, edge: Edge) -> u32 {
        self.0[index_of(edge)]
    }

    /// In g/mol.
    pub fn molar_mass(&self) -> f64 {
        self.sum(|index| ELEMENTS[index].2)
    }

    /// The summed f2 of the bare atoms.
    pub fn bare_f2(&self, energy_ev: f64) -> f64 {
        self.sum(|index| HENKE_F2[index].at(energy_ev))
    }

    /// Z* = Σ Z − (Z / 82.5)^2.37, which f1 approaches at high energy.
    pub(crate) fn effective_electrons(&self) -> f64 {
        self.sum(|index| {
            let number = f64::from(ELEMENTS[index].1);
            number - (number / 82.5).powf(2.37)
        })
    }

    /// Every energy at which one of its elements is tabulated, in no order.
    pub(crate) fn tabulated_energies_ev(&self) -> impl Iterator<Item = f64> {
        let present = HENKE_F2.iter().zip(self.0).filter(|(_, count)| *count > 0);
        present.flat_map(|(f2, _)| f2.energies_ev().iter().copied())
    }

    /// The bare f2 near an edge without that edge's 1s shell, whose other shells go on as a power law.
    pub(crate) fn f2_beneath(&self, edge: Edge, energy_ev: f64) -> f64 {
        let absorber = &HENKE_F2[index_of(edge)];
        let anchor_ev = edge.grid().start_ev - 5.0;
        let exponent = (absorber.at(anchor_ev) / absorber.at(0.8 * anchor_ev)).log(1.0 / 0.8);
        let outer_shells = absorber.at(anchor_ev) * (energy_ev / anchor_ev).powf(exponent);
        self.sum(
            |index| {
                if index == index_of(edge) { outer_shells } else { HENKE_F2[index].at(energy_ev) }
            },
        )
    }

    fn sum(&self, of_element: impl Fn(usize) -> f64) -> f64 {
        self.0.iter().enumerate().map(|(index, &count)| f64::from(count) * of_element(index)).sum()
    }
}

/// Reads a plain formula such as `C8H8` or `CH3COOH`.
impl FromStr for Composition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Composition> {
        let malformed = || Error::Invalid(format!("'{text}' is not a formula such as C8H8"));
        let mut counts = [0_u32; 7];
        let mut rest = text.trim();
        while !rest.is_empty() {
            let tail = rest
                .strip_prefix(|first: char| first.is_ascii_uppercase())
                .ok_or_else(malformed)?;
            let digits = tail.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
            let symbol = &rest[..rest.len() - digits.len()];
            rest = digits.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let count = match &digits[..digits.len() - rest.len()] {
                "" => 1,
                number => number.parse().map_err(|_| malformed())?,
            };
            let index = ELEMENTS.iter().position(|element| element.0 == symbol);
            let index = index.ok_or_else(|| unknown_element(symbol))?;
            counts[index] = counts[index].checked_add(count).ok_or_else(malformed)?;
            rest = rest.trim_start();
        }
        if counts == [0; 7] { Err(malformed()) } else { Ok(Composition(counts)) }
    }
}

/// Carbon, hydrogen, then the rest in alphabetical order.
impl fmt::Display for Composition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        ELEMENTS.iter().zip(self.0).try_for_each(|((symbol, ..), count)| match count {
            0 => Ok(()),
            1 => write!(formatter, "{symbol}"),
            _ => write!(formatter, "{symbol}{count}"),
        })
    }
}

fn index_of(edge: Edge) -> usize {
    ELEMENTS.iter().position(|element| element.0 == edge.symbol()).expect("every edge is listed")
}

fn unknown_element(name: &str) -> Error {
    Error::Invalid(format!(
        "there are scattering factors for H, C, N, O, F, S and Cl, not for {name}"
    ))
}
