//! The paper's neighbour rule and radial basis.

use corehole_mol::{NeighbourList, Structure};

use super::IsdConfig;
use crate::ops::{Edge, Edges};
use crate::tensor_net::harmonics;

/// The twelve nearest Gaussians, beyond which all are below 2 × 10⁻⁸, and the filter's bias.
pub(super) const BAND: usize = 13;

/// The edges of a batch of molecules.
///
/// An atom lists those within the cutoff by rising index, itself included, and keeps the first
/// `max_neighbours + 1`. A pair is joined, both ways, if the later atom keeps the earlier one.
pub(super) fn edges(structures: &[&Structure], config: &IsdConfig) -> Edges<BAND> {
    let (mut edges, mut offsets) = (Vec::new(), vec![0]);
    for structure in structures {
        let first_atom = offsets.len() as u32 - 1;
        let list = NeighbourList::new(structure, config.cutoff_angstrom);
        let ranges = || list.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        let last_kept: Vec<u32> = ranges()
            .map(|range| {
                let mut senders = list.senders[range].to_vec();
                senders.sort_unstable();
                senders.get(config.max_neighbours).copied().unwrap_or(u32::MAX)
            })
            .collect();
        for (receiver, range) in (0u32..).zip(ranges()) {
            for index in range {
                let sender = list.senders[index];
                if sender.min(receiver) <= last_kept[sender.max(receiver) as usize] {
                    edges.push(edge(
                        first_atom + sender,
                        list.displacements_angstrom[index],
                        config,
                    ));
                }
            }
            offsets.push(edges.len());
        }
    }
    Edges { offsets, edges }
}

/// e_k(d) = (1 − 21 t⁵ + 35 t⁶ − 15 t⁷) exp(−½ ((K − 1) t − k)²) with t = d / cutoff.
fn edge(sender: u32, displacement: [f32; 3], config: &IsdConfig) -> Edge<BAND> {
    let [x, y, z] = displacement.map(f64::from);
    let distance = (x * x + y * y + z * z).sqrt().max(1e-6);
    let t = distance / config.cutoff_angstrom;
    let envelope = 1.0 + t.powi(5) * (-21.0 + t * (35.0 - 15.0 * t));
    let position = t * (config.rbf - 1) as f64;
    let first = (position as usize).saturating_sub(BAND / 2 - 1);
    // The table's last row is the bias, which the envelope does not touch.
    let (mut table_rows, mut table_weights) = ([config.rbf as u8; BAND], [0.0; BAND]);
    table_weights[BAND - 1] = 1.0;
    // Neighbouring Gaussians differ by a factor, and neighbouring factors by 1/e.
    let offset = position - first as f64;
    let (mut gaussian, mut factor) =
        (envelope * (-0.5 * offset * offset).exp(), (offset - 0.5).exp());
    for (slot, k) in (first..config.rbf).take(BAND - 1).enumerate() {
        table_rows[slot] = k as u8;
        table_weights[slot] = if gaussian.abs() > 1e-12 { gaussian as f32 } else { 0.0 };
        gaussian *= factor;
        factor /= std::f64::consts::E;
    }
    let harmonics = harmonics::of_direction(displacement.map(|part| part / distance as f32));
    Edge { sender, table_rows, table_weights, harmonics }
}
