//! The periodic table.

use std::fmt::{self, Write as _};

/// A chemical element, ordered by atomic number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Element(u8);

impl Element {
    /// Hydrogen.
    pub const H: Self = Self(1);
    /// Carbon.
    pub const C: Self = Self(6);
    /// Nitrogen.
    pub const N: Self = Self(7);
    /// Oxygen.
    pub const O: Self = Self(8);
    /// Fluorine.
    pub const F: Self = Self(9);
    /// Sulphur.
    pub const S: Self = Self(16);
    /// Chlorine.
    pub const CL: Self = Self(17);

    /// The element with this atomic number.
    pub fn from_number(number: u8) -> Option<Self> {
        (1..=TABLE.len()).contains(&usize::from(number)).then_some(Self(number))
    }

    /// The element with this symbol, in any letter case.
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let index = TABLE.iter().position(|row| row.0.eq_ignore_ascii_case(symbol))?;
        Some(Self(index as u8 + 1))
    }

    /// The atomic number.
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The symbol, such as `Cl`.
    pub fn symbol(self) -> &'static str {
        self.row().0
    }

    /// The standard atomic weight, or the mass number of a long-lived isotope where there is none.
    pub fn mass_da(self) -> f64 {
        self.row().1
    }

    /// The single-bond covalent radius (Cordero et al., Dalton Trans. 2008, 2832); 1.7 Å past curium.
    pub fn covalent_radius_angstrom(self) -> f64 {
        self.row().2
    }

    fn row(self) -> &'static (&'static str, f64, f64) {
        &TABLE[usize::from(self.0) - 1]
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.symbol())
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.symbol())
    }
}

/// The formula in Hill order: C, H and the rest by the alphabet, or all by the alphabet without carbon.
pub fn hill_formula(elements: impl IntoIterator<Item = Element>) -> String {
    let mut counts: Vec<(Element, usize)> = Vec::new();
    for element in elements {
        match counts.iter_mut().find(|(seen, _)| *seen == element) {
            Some((_, count)) => *count += 1,
            None => counts.push((element, 1)),
        }
    }
    let has_carbon = counts.iter().any(|&(element, _)| element == Element::C);
    counts.sort_unstable_by_key(|&(element, _)| {
        (element != Element::C, !(has_carbon && element == Element::H), element.symbol())
    });
    let mut formula = String::new();
    for (element, count) in counts {
        formula.push_str(element.symbol());
        if count > 1 {
            let _ = write!(formula, "{count}");
        }
    }
    formula
}

/// Symbol, mass in Da and covalent radius in Å.
#[rustfmt::skip]
static TABLE: [(&str, f64, f64); 118] = [
    ("H", 1.008, 0.31), ("He", 4.0026, 0.28), ("Li", 6.94, 1.28), ("Be", 9.0122, 0.96),
    ("B", 10.81, 0.84), ("C", 12.011, 0.76), ("N", 14.007, 0.71), ("O", 15.999, 0.66),
    ("F", 18.998, 0.57), ("Ne", 20.18, 0.58), ("Na", 22.99, 1.66), ("Mg", 24.305, 1.41),
    ("Al", 26.982, 1.21), ("Si", 28.085, 1.11), ("P", 30.974, 1.07), ("S", 32.06, 1.05),
    ("Cl", 35.45, 1.02), ("Ar", 39.95, 1.06), ("K", 39.098, 2.03), ("Ca", 40.078, 1.76),
    ("Sc", 44.956, 1.7), ("Ti", 47.867, 1.6), ("V", 50.942, 1.53), ("Cr", 51.996, 1.39),
    ("Mn", 54.938, 1.39), ("Fe", 55.845, 1.32), ("Co", 58.933, 1.26), ("Ni", 58.693, 1.24),
    ("Cu", 63.546, 1.32), ("Zn", 65.38, 1.22), ("Ga", 69.723, 1.22), ("Ge", 72.63, 1.2),
    ("As", 74.922, 1.19), ("Se", 78.971, 1.2), ("Br", 79.904, 1.2), ("Kr", 83.798, 1.16),
    ("Rb", 85.468, 2.2), ("Sr", 87.62, 1.95), ("Y", 88.906, 1.9), ("Zr", 91.224, 1.75),
    ("Nb", 92.906, 1.64), ("Mo", 95.95, 1.54), ("Tc", 98.0, 1.47), ("Ru", 101.07, 1.46),
    ("Rh", 102.91, 1.42), ("Pd", 106.42, 1.39), ("Ag", 107.87, 1.45), ("Cd", 112.41, 1.44),
    ("In", 114.82, 1.42), ("Sn", 118.71, 1.39), ("Sb", 121.76, 1.39), ("Te", 127.6, 1.38),
    ("I", 126.9, 1.39), ("Xe", 131.29, 1.4), ("Cs", 132.91, 2.44), ("Ba", 137.33, 2.15),
    ("La", 138.91, 2.07), ("Ce", 140.12, 2.04), ("Pr", 140.91, 2.03), ("Nd", 144.24, 2.01),
    ("Pm", 145.0, 1.99), ("Sm", 150.36, 1.98), ("Eu", 151.96, 1.98), ("Gd", 157.25, 1.96),
    ("Tb", 158.93, 1.94), ("Dy", 162.5, 1.92), ("Ho", 164.93, 1.92), ("Er", 167.26, 1.89),
    ("Tm", 168.93, 1.9), ("Yb", 173.05, 1.87), ("Lu", 174.97, 1.87), ("Hf", 178.49, 1.75),
    ("Ta", 180.95, 1.7), ("W", 183.84, 1.62), ("Re", 186.21, 1.51), ("Os", 190.23, 1.44),
    ("Ir", 192.22, 1.41), ("Pt", 195.08, 1.36), ("Au", 196.97, 1.36), ("Hg", 200.59, 1.32),
    ("Tl", 204.38, 1.45), ("Pb", 207.2, 1.46), ("Bi", 208.98, 1.48), ("Po", 209.0, 1.4),
    ("At", 210.0, 1.5), ("Rn", 222.0, 1.5), ("Fr", 223.0, 2.6), ("Ra", 226.0, 2.21),
    ("Ac", 227.0, 2.15), ("Th", 232.04, 2.06), ("Pa", 231.04, 2.0), ("U", 238.03, 1.96),
    ("Np", 237.0, 1.9), ("Pu", 244.0, 1.87), ("Am", 243.0, 1.8), ("Cm", 247.0, 1.69),
    ("Bk", 247.0, 1.7), ("Cf", 251.0, 1.7), ("Es", 252.0, 1.7), ("Fm", 257.0, 1.7),
    ("Md", 258.0, 1.7), ("No", 259.0, 1.7), ("Lr", 266.0, 1.7), ("Rf", 267.0, 1.7),
    ("Db", 268.0, 1.7), ("Sg", 269.0, 1.7), ("Bh", 270.0, 1.7), ("Hs", 269.0, 1.7),
    ("Mt", 278.0, 1.7), ("Ds", 281.0, 1.7), ("Rg", 282.0, 1.7), ("Cn", 285.0, 1.7),
    ("Nh", 286.0, 1.7), ("Fl", 289.0, 1.7), ("Mc", 290.0, 1.7), ("Lv", 293.0, 1.7),
    ("Ts", 294.0, 1.7), ("Og", 294.0, 1.7),
];

#[cfg(test)]
mod tests {
    use super::*;

    fn formula(symbols: &str) -> String {
        hill_formula(symbols.split(' ').map(|symbol| Element::from_symbol(symbol).unwrap()))
    }

    #[test]
    fn formulae_are_in_hill_order() {
        assert_eq!(formula("CL c h H C H"), "C2H3Cl");
        assert_eq!(formula("H Cl"), "ClH");
        assert_eq!(formula("Br H C H H"), "CH3Br");
    }

    #[test]
    fn numbers_match_symbols() {
        for (symbol, number) in [("Fe", 26), ("I", 53), ("Au", 79), ("U", 92), ("Og", 118)] {
            assert_eq!(Element::from_symbol(symbol), Element::from_number(number));
        }
        assert_eq!((Element::from_number(0), Element::from_number(119)), (None, None));
    }
}
