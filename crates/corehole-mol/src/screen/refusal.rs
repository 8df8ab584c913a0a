//! Why a molecule gets no spectrum.

use std::fmt;

use crate::Element;
use crate::chem::ChemError;
use crate::limits::{MAX_ATOMS, MAX_COORDINATE_ANGSTROM};

/// A molecule that a model of neutral, closed-shell molecules cannot treat.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// There is nothing to predict.
    #[error("there are no atoms")]
    Empty,
    /// The structure, or the periodic images that it needs, are past [`MAX_ATOMS`].
    #[error("there are more than the limit of {MAX_ATOMS} atoms")]
    TooLarge,
    /// The two lists of a [`Structure`](crate::Structure) differ in length.
    #[error("there are {elements} elements but {positions} positions")]
    Lengths {
        /// The number of elements.
        elements: usize,
        /// The number of positions.
        positions: usize,
    },
    /// Some elements are not among those allowed.
    #[error("unsupported element{} {}; the model knows {}", plural(found.len()), list(found, ", "), list(allowed, " "))]
    Elements {
        /// Those that are not allowed.
        found: Vec<Element>,
        /// Those that are.
        allowed: Vec<Element>,
    },
    /// A coordinate is NaN, infinite or absurdly large.
    #[error("a coordinate of atom {0} is not finite, or is beyond {MAX_COORDINATE_ANGSTROM:e} Å")]
    Coordinate(AtomLabel),
    /// The structure makes sense only in another unit.
    #[error("the coordinates are not in ångström: they seem to be in {0}")]
    Unit(&'static str),
    /// The coordinates are those of a drawing.
    #[error("the coordinates are a flat 2D drawing; give 3D coordinates, a MOL file or a SMILES")]
    Drawing,
    /// Two atoms are too close for any bond.
    #[error("atoms {} and {} overlap: they are {distance_angstrom:.2} Å apart", atoms[0], atoms[1])]
    Overlap {
        /// The two atoms. In a cell, one may be an image.
        atoms: [AtomLabel; 2],
        /// Their distance.
        distance_angstrom: f64,
    },
    /// An atom has more neighbours than its element can bind.
    #[error(
        "atom {atom} has {neighbours} atoms within bonding distance, too many for a neutral molecule"
    )]
    Crowded {
        /// The atom.
        atom: AtomLabel,
        /// How many are that close.
        neighbours: usize,
    },
    /// An atom has no neighbour.
    #[error(
        "atom {0} is bonded to nothing: it is an open-shell atom or an ion, or its hydrogens are missing"
    )]
    LoneAtom(AtomLabel),
    /// The shape around an atom shows that hydrogens were left out.
    #[error("hydrogens are missing, as at atom {0}; add them, or give a MOL file or a SMILES")]
    MissingHydrogens(AtomLabel),
    /// The record declares a net charge, for the whole or for one of its molecules.
    #[error("an ion with charge {0:+}: only neutral molecules can be treated")]
    Charge(i32),
    /// The record declares unpaired electrons, or is a triplet such as O₂.
    #[error("a radical or open shell with multiplicity {0}: only closed shells can be treated")]
    Multiplicity(u32),
    /// A molecule's bonds fit no neutral closed shell.
    #[error("{formula}, around atom {atom}, is an ion or a radical, or hydrogens are missing")]
    Unsaturated {
        /// The formula of that molecule, which may be one of several.
        formula: String,
        /// One of its atoms.
        atom: AtomLabel,
    },
    /// A fault of a periodic structure, which a wrong cell may cause.
    #[error("with its periodic cell, {0}")]
    InCell(Box<Refusal>),
    /// A SMILES or a connection table is invalid, or no 3D structure could be built for it.
    #[error(transparent)]
    Chem(#[from] ChemError),
}

/// An atom as people name it: `C3` is the third atom, and a carbon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomLabel {
    /// Its element.
    pub element: Element,
    /// Its index, from 0.
    pub index: usize,
}

impl fmt::Display for AtomLabel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.element, self.index + 1)
    }
}

fn list(elements: &[Element], separator: &str) -> String {
    elements.iter().map(|element| element.symbol()).collect::<Vec<_>>().join(separator)
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
