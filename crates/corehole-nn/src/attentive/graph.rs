//! A batch of molecular graphs as Attentive FP reads them.
//!
//! After k layers an atom's state depends only on what lies within k bonds of it. Such surroundings
//! recur all over a batch, so each distinct one is computed once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use corehole_mol::chem::{Features, N_ATOM_FEATURES, N_BOND_FEATURES};

use crate::ops::Segments;

pub(super) const N_EDGE_FEATURES: usize = N_ATOM_FEATURES + N_BOND_FEATURES;

pub(super) struct Batch {
    /// `[distinct atoms, 74]`.
    pub atoms: Vec<f32>,
    /// `[distinct edges, 86]`: the sender's features, then the bond's.
    pub edges: Vec<f32>,
    pub layers: Vec<Surroundings>,
    /// Each molecule's atoms, as rows of the last layer.
    pub molecules: Arc<Segments>,
}

/// The rows that one layer computes.
pub(super) struct Surroundings {
    /// The row of each one's own atom in the layer before.
    pub centres: Vec<usize>,
    /// Its neighbours' rows there; in the first layer, its edges' rows.
    pub neighbours: Arc<Segments>,
}

/// Numbers things in the order in which they first appear.
struct Numbering<K>(HashMap<K, usize>);

impl<K: Hash + Eq> Numbering<K> {
    fn number(&mut self, key: K, on_new: impl FnOnce(&K)) -> usize {
        let next = self.0.len();
        *self.0.entry(key).or_insert_with_key(|key| {
            on_new(key);
            next
        })
    }
}

impl Batch {
    /// Under dropout every atom has masks of its own, so `share_states` must be false.
    pub fn new(molecules: &[&Features], layers: usize, share_states: bool) -> Self {
        let (mut atoms, mut edges) = (Vec::new(), Vec::new());
        let (mut atom_kinds, mut edge_kinds) =
            (Numbering(HashMap::new()), Numbering(HashMap::new()));
        // Each atom's row, and each directed edge's receiver, sender and row.
        let (mut rows, mut directed, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        for molecule in molecules {
            let first = rows.len();
            // Features are small whole numbers.
            rows.extend(
                molecule
                    .atoms
                    .iter()
                    .map(|atom| atom_kinds.number(atom.map(|x| x as i8), |_| atoms.extend(atom))),
            );
            for (&[a, b], bond) in molecule.bonds.iter().zip(&molecule.bond_features) {
                for (receiver, sender) in [(a as usize, b as usize), (b as usize, a as usize)] {
                    let key = (rows[first + sender], bond.map(|x| x as i8));
                    let row = edge_kinds
                        .number(key, |_| edges.extend(molecule.atoms[sender].iter().chain(bond)));
                    directed.push([first + receiver, first + sender, row]);
                }
            }
            offsets.push(rows.len());
        }
        directed.sort_unstable();

        let mut surroundings = |layer: usize| {
            let (mut centres, mut neighbours) =
                (Vec::new(), Segments { offsets: vec![0], members: Vec::new() });
            let (mut kinds, mut directed) = (Numbering(HashMap::new()), directed.iter().peekable());
            let new_row = |(atom, &centre): (usize, &usize)| {
                let incoming = std::iter::from_fn(|| directed.next_if(|edge| edge[0] == atom));
                let mut members: Vec<usize> = incoming
                    .map(|&[_, sender, edge]| if layer == 0 { edge } else { rows[sender] })
                    .collect();
                members.sort_unstable();
                kinds.number(
                    (centre, members, (!share_states).then_some(atom)),
                    |(_, members, _)| {
                        centres.push(centre);
                        neighbours.members.extend(members);
                        neighbours.offsets.push(neighbours.members.len());
                    },
                )
            };
            rows = rows.iter().enumerate().map(new_row).collect();
            Surroundings { centres, neighbours: Arc::new(neighbours) }
        };
        let layers = (0..layers).map(&mut surroundings).collect();
        Self { atoms, edges, layers, molecules: Arc::new(Segments { offsets, members: rows }) }
    }
}
