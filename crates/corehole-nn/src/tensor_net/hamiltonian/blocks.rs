//! How an atom's or a pair's scalars, vectors and tensors become blocks between orbitals.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::LazyLock;

use crate::ops::{Element, Pattern};
use crate::tensor_net::harmonics::FRAC_1_SQRT_6;

/// A heavy atom's orbitals are s, x, y, z and a diffuse s. A hydrogen has the first alone.
pub(super) const ORBITALS: usize = 5;
const S_ORBITALS: [usize; 2] = [0, 4];

/// The scalars, vectors and tensors of one block. The scalars are the four between s orbitals, then
/// the trace between p orbitals. The vectors lead from each s to p, and from p to that s.
const PARTS: [usize; 3] = [5, 4, 1];
/// A row holds this many blocks.
const KINDS: usize = 4;

/// The channels of each rank in a row.
pub(super) const CHANNELS: [usize; 3] = [KINDS * PARTS[0], KINDS * PARTS[1], KINDS * PARTS[2]];
pub(crate) const COLUMNS: usize = CHANNELS[0] + 3 * CHANNELS[1] + 5 * CHANNELS[2];

/// Where a row holds one component of one part of one kind of block.
pub(super) fn column(kind: Kind, rank: usize, part: usize, component: usize) -> usize {
    let first = [0, CHANNELS[0], CHANNELS[0] + 3 * CHANNELS[1]][rank];
    first + component * CHANNELS[rank] + kind as usize * PARTS[rank] + part
}

/// The blocks of a row.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Within an atom, or from a pair's receiver to its sender.
    Ground,
    /// What a hole adds within its own atom, or within the sender if it is at the receiver.
    Hole,
    /// From that hole to the same orbitals.
    Dipole,
    /// Of an atom: its scalars shape the lines. Of a pair: a hydrogen's own energy, or what the
    /// receiver gets in place of a heavy sender that is left out.
    Other,
}

/// The pattern of each kind, for the rows of atoms, of heavy pairs and of pairs with hydrogen.
pub(super) static PATTERNS: LazyLock<[[Pattern; KINDS]; 3]> = LazyLock::new(|| {
    [(0, ORBITALS), (1, ORBITALS), (1, 1)].map(|(input, sender)| {
        [Kind::Ground, Kind::Hole, Kind::Dipole, Kind::Other].map(|kind| {
            let (rows, scale) = match kind {
                Kind::Ground if input == 1 => (0..ORBITALS, 1.0),
                Kind::Dipole => (1..4, if input == 0 { 2.0 } else { 1.0 }),
                // These land on the diagonal, where their transposes double them.
                _ => (0..sender, 0.5),
            };
            let inside =
                elements(kind).filter(|e| rows.contains(&e.place[0]) && e.place[1] < sender);
            let elements = inside.map(|Element { column, factor, place: [i, j] }| Element {
                column,
                factor: factor * scale,
                place: [i - rows.start, j],
            });
            Pattern { input, elements: elements.collect() }
        })
    })
});

/// Those of a whole block.
fn elements(kind: Kind) -> impl Iterator<Item = Element> {
    let mut elements = Vec::new();
    let mut add = |[rank, part, component]: [usize; 3], factor, place| {
        elements.push(Element { column: column(kind, rank, part, component), factor, place });
    };
    for (a, s) in S_ORBITALS.into_iter().enumerate() {
        for (b, other) in S_ORBITALS.into_iter().enumerate() {
            add([0, 2 * a + b, 0], 1.0, [s, other]);
        }
        for axis in 0..3 {
            add([1, 2 * a, axis], 1.0, [s, 1 + axis]);
            add([1, 2 * a + 1, axis], 1.0, [1 + axis, s]);
        }
    }
    for (axis, [i, j]) in [[1, 2], [1, 3], [2, 3]].into_iter().enumerate() {
        add([0, 4, 0], 1.0, [1 + axis; 2]);
        add([2, 0, axis], FRAC_1_SQRT_2, [i, j]);
        add([2, 0, axis], FRAC_1_SQRT_2, [j, i]);
        add([2, 0, 4], FRAC_1_SQRT_6 * [-1.0, -1.0, 2.0][axis], [1 + axis; 2]);
    }
    add([2, 0, 3], FRAC_1_SQRT_2, [1, 1]);
    add([2, 0, 3], -FRAC_1_SQRT_2, [2, 2]);
    elements.into_iter()
}
