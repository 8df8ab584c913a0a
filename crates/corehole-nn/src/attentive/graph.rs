//! A batch of molecular graphs as Attentive FP reads them.

use std::sync::Arc;

use corehole_mol::chem::{Features, N_ATOM_FEATURES, N_BOND_FEATURES};

use crate::ops::Segments;

pub(super) const N_EDGE_FEATURES: usize = N_ATOM_FEATURES + N_BOND_FEATURES;

pub(crate) struct Batch {
    /// `[atoms, 74]`.
    pub(super) atoms: Vec<f32>,
    /// `[edges, 86]`, sorted by receiver: the sender's features, then the bond's.
    pub(super) edges: Vec<f32>,
    /// Each atom's incoming edges.
    pub(super) incoming: Arc<Segments>,
    /// Each atom's neighbours, in the same order.
    pub(super) neighbours: Arc<Segments>,
    /// Each molecule's atoms.
    pub(super) molecules: Arc<Segments>,
}

impl Batch {
    pub fn new<'a>(molecules: impl IntoIterator<Item = &'a Features>) -> Self {
        let (mut atoms, mut edges, mut senders) = (Vec::new(), Vec::new(), Vec::new());
        let (mut edge_offsets, mut atom_offsets) = (vec![0], vec![0]);
        for molecule in molecules {
            let first_atom = edge_offsets.len() - 1;
            let bonds = molecule.bonds.iter().enumerate();
            let mut directed: Vec<_> =
                bonds.flat_map(|(bond, &[a, b])| [(a, b, bond), (b, a, bond)]).collect();
            directed.sort_unstable();
            let mut directed = directed.into_iter().peekable();
            for receiver in 0..molecule.atoms.len() {
                while let Some((_, sender, bond)) =
                    directed.next_if(|edge| edge.0 as usize == receiver)
                {
                    edges.extend_from_slice(&molecule.atoms[sender as usize]);
                    edges.extend_from_slice(&molecule.bond_features[bond]);
                    senders.push(first_atom + sender as usize);
                }
                edge_offsets.push(senders.len());
            }
            atoms.extend_from_slice(molecule.atoms.as_flattened());
            atom_offsets.push(edge_offsets.len() - 1);
        }
        let in_order = |offsets: Vec<usize>| {
            Arc::new(Segments { members: (0..offsets[offsets.len() - 1]).collect(), offsets })
        };
        Self {
            atoms,
            edges,
            incoming: in_order(edge_offsets.clone()),
            neighbours: Arc::new(Segments { offsets: edge_offsets, members: senders }),
            molecules: in_order(atom_offsets),
        }
    }
}
