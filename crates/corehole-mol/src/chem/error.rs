//! Why a molecule could not be read or built.

use crate::Element;

/// A fault in a molecule that the user supplied. Atoms and characters are counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChemError {
    /// There is nothing to read.
    #[error("the molecule has no atoms")]
    Empty,
    /// The text is not SMILES.
    #[error("invalid SMILES at character {position}: {problem}")]
    Syntax {
        /// Where reading stopped.
        position: usize,
        /// What was wrong there.
        problem: &'static str,
    },
    /// A bond that no molecule can have.
    #[error("the bond between atoms {first} and {second} {problem}")]
    Bond {
        /// One end.
        first: usize,
        /// The other end.
        second: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// An atom has more bonds than its element and charge allow.
    #[error("atom {atom} ({}) has {valence} bonds, more than its valence allows", element.symbol())]
    Valence {
        /// The atom.
        atom: usize,
        /// Its element.
        element: Element,
        /// The sum of its bond orders, hydrogens included.
        valence: usize,
    },
    /// A lower-case atom lies in no ring.
    #[error("atom {atom} is marked aromatic but is not in a ring")]
    AromaticOutsideRing {
        /// The atom.
        atom: usize,
    },
    /// The aromatic bonds cannot be written as single and double bonds.
    #[error(
        "the aromatic ring at atom {atom} cannot be kekulised; is a hydrogen or a charge missing, as in [nH]?"
    )]
    Kekulisation {
        /// An atom that was left without its double bond.
        atom: usize,
    },
    /// The molecule is past a size limit.
    #[error("the molecule has more than {limit} {what}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What was counted.
        what: &'static str,
    },
    /// The rings are entangled far beyond any known molecule.
    #[error("the molecule's rings are too entangled to analyse")]
    TooEntangled,
    /// The force field has no constants for an element.
    #[error("3D structures can be built from H, C, N, O, F, S and Cl, but not {element}")]
    UnsupportedElement {
        /// The element.
        element: Element,
    },
    /// Every geometry that was tried was distorted, or had the wrong stereochemistry.
    #[error(
        "no sound 3D structure was found: the molecule may be too strained, or its stereochemistry impossible; give its coordinates instead"
    )]
    NoGeometry,
    /// The given positions contradict the bonds.
    #[error(
        "the missing hydrogens do not fit between the atoms; check the bond orders and positions"
    )]
    NoRoomForHydrogens,
    /// The positions do not belong to the atoms.
    #[error("expected a finite position for each of the {atoms} atoms")]
    Positions {
        /// How many atoms were listed.
        atoms: usize,
    },
}
