//! What bond lengths and angles say of drawings and of missing hydrogens.
//!
//! Counting electrons is not enough: benzene without its hydrogens is a closed shell too. The
//! thresholds leave room for thermal motion, so each rule asks for both a length and an angle where
//! it can.

use super::Refusal;
use super::skeleton::{Arm, Skeleton, valence};
use crate::vector::{cross, dot, norm, sub};
use crate::{Element, Structure};

/// cos 140°. Cyclooctyne bends to 155°, while a carbon that lost hydrogens has 105° to 130°.
const BENT_COSINE: f64 = -0.766;
/// The triple product of an atom's three bond directions: 0 if flat, 0.53 in C₆₀, 0.77 in methane.
const PYRAMIDAL_VOLUME: f64 = 0.55;
/// Below this, every three of a carbon's four bonds lie in a plane.
const FLAT_VOLUME: f64 = 0.1;
/// A structure is flat if no atom is further than this from one plane.
const FLAT_ANGSTROM: f64 = 2e-3;

pub(super) fn check(skeleton: &Skeleton) -> Result<(), Refusal> {
    let label = |atom| skeleton.structure.label(atom);
    if is_flat(&skeleton.structure.positions_angstrom) && has_drawn_lengths(skeleton) {
        return Err(Refusal::Drawing);
    }
    let mut lone = None;
    for atom in skeleton.atoms() {
        let (element, arms) = (skeleton.element(atom), skeleton.arms(atom));
        if arms.len() > most_neighbours(element) {
            return Err(Refusal::Crowded { atom: label(atom), neighbours: arms.len() });
        }
        if let (Element::C, [a, b, c, d]) = (element, arms) {
            let faces = [[a, b, c], [a, b, d], [a, c, d], [b, c, d]];
            if faces.into_iter().all(|face| volume(face) < FLAT_VOLUME) {
                return Err(Refusal::Drawing);
            }
        }
        if arms.is_empty() && valence(element) != Some(0) {
            lone = lone.or(Some(Refusal::LoneAtom(label(atom))));
        }
    }
    let bare =
        || skeleton.atoms().find(|&atom| is_bare(skeleton, atom)).or_else(|| bare_end(skeleton));
    lone.or_else(|| Some(Refusal::MissingHydrogens(label(bare()?)))).map_or(Ok(()), Err)
}

/// Whether a refusal comes from a drawing whose bonds are too short or too long to be found.
pub(super) fn is_scaled_drawing(structure: &Structure, refusal: &Refusal) -> bool {
    let is_about_lengths = match refusal {
        Refusal::Overlap { distance_angstrom, .. } => *distance_angstrom > 0.4,
        Refusal::LoneAtom(atom) => atom.element == Element::H,
        _ => matches!(refusal, Refusal::Crowded { .. }),
    };
    let positions = &structure.positions_angstrom;
    is_about_lengths && positions.len() > 3 && positions.iter().all(|position| position[2] == 0.0)
}

pub(crate) fn is_flat(positions: &[[f64; 3]]) -> bool {
    let offsets = || positions.iter().map(|&position| sub(position, positions[0]));
    let longer = |a: [f64; 3], b: [f64; 3]| if dot(b, b) > dot(a, a) { b } else { a };
    let axis = offsets().fold([0.0; 3], longer);
    let normal = offsets().map(|offset| cross(axis, offset)).fold([0.0; 3], longer);
    let limit = FLAT_ANGSTROM * norm(normal);
    offsets().all(|offset| dot(offset, normal).abs() <= limit)
}

/// Drawing programs give all bonds one length, or all bonds to hydrogen a wrong one.
fn has_drawn_lengths(skeleton: &Skeleton) -> bool {
    let bonds =
        || skeleton.atoms().flat_map(|atom| skeleton.arms(atom).iter().map(move |arm| (atom, arm)));
    let Some((first_atom, first)) = bonds().next() else { return false };
    let kind = |atom, arm: &Arm| {
        let (a, b) = (skeleton.element(atom), skeleton.element(arm.atom));
        (a.min(b), a.max(b))
    };
    let is_uniform = bonds()
        .all(|(_, arm)| (arm.length_angstrom / first.length_angstrom - 1.0).abs() < 0.02)
        && bonds().any(|(atom, arm)| kind(atom, arm) != kind(first_atom, first));
    let to_hydrogen = || bonds().filter(|&(atom, _)| skeleton.element(atom) == Element::H);
    let (count, stretch) = to_hydrogen()
        .fold((0.0, 0.0), |(count, sum), (_, arm)| (count + 1.0, sum + arm.stretch_angstrom));
    // C=C and C–F, or C=O and C–F, are alike in real molecules.
    let may_be_uniform = count == 0.0 && (1.1..1.38).contains(&first.length_angstrom);
    is_uniform && !may_be_uniform || count > 1.0 && (stretch / count).abs() > 0.2
}

fn most_neighbours(element: Element) -> usize {
    match element {
        Element::H | Element::F => 1,
        Element::O => 3,
        Element::C | Element::N => 4,
        _ if valence(element).is_some() => 7,
        _ => 16,
    }
}

fn is_bare(skeleton: &Skeleton, atom: usize) -> bool {
    let arms = skeleton.arms(atom);
    let partner = |arm: &Arm| skeleton.element(arm.atom);
    let is_longer = |stretch_angstrom| {
        arms.iter().all(|arm| arm.stretch_angstrom > stretch_angstrom || partner(arm) == Element::H)
    };
    match (skeleton.element(atom), arms) {
        // Only carbon monoxide and isocyanides end in a carbon.
        (Element::C, [arm]) => match partner(arm) {
            Element::O => is_longer(-0.225),
            Element::N | Element::S => is_longer(-0.17),
            _ => true,
        },
        // Benzyne is bent, but has a triple bond.
        (Element::C, [a, b]) => {
            let is_triple = |arm: &Arm| partner(arm) == Element::C && arm.stretch_angstrom < -0.258;
            dot(a.direction, b.direction) > BENT_COSINE && !is_triple(a) && !is_triple(b)
        }
        (Element::C, [a, b, c]) => volume([a, b, c]) > PYRAMIDAL_VOLUME && is_longer(-0.045),
        // Two nitrogens alone are N₂ only at the length of a triple bond.
        (Element::N, [arm]) if partner(arm) == Element::N && skeleton.arms(arm.atom).len() == 1 => {
            is_longer(-0.22)
        }
        // A nitrogen can end a chain only with a triple bond, or as in an azide.
        (Element::N, [arm]) => skeleton.arms(arm.atom).len() > 2 && is_longer(-0.25),
        _ => false,
    }
}

/// An oxygen that ends a single bond, if a second atom may lack a hydrogen too: hydroquinone without
/// its hydroxyl hydrogens would pass for the quinone. One long bond alone may be a rough sketch's.
fn bare_end(skeleton: &Skeleton) -> Option<usize> {
    let is_long = |atom| match (skeleton.element(atom), skeleton.arms(atom)) {
        (Element::O, [arm]) => match (skeleton.element(arm.atom), skeleton.arms(arm.atom).len()) {
            (Element::C, _) => Some(arm.stretch_angstrom > -0.075),
            (Element::N | Element::O, 2) => Some(arm.stretch_angstrom > -0.01),
            _ => None,
        },
        _ => None,
    };
    let first = skeleton.atoms().find(|&atom| is_long(atom) == Some(true))?;
    let ends = || skeleton.atoms().filter_map(is_long);
    let long = ends().filter(|&is_long| is_long).count();
    (long >= 2 && 4 * long >= ends().count()).then_some(first)
}

fn volume([a, b, c]: [&Arm; 3]) -> f64 {
    dot(a.direction, cross(b.direction, c.direction)).abs()
}
