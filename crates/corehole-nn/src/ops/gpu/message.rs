//! The message step. The forward pass walks the edges by receiver. The backward pass walks them
//! twice more, sorted by sender and by the rows of the table that they read.

mod kernels;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::sums::{Runs, Sums};
use super::{GpuKernel, GpuMatrix, Upstream, narrow, uploaded};
use crate::device::{BATCH_ARRAY_BYTES, batches};
use crate::ops::message::Message;
use crate::ops::{Edges, Rule, Tensor};
use kernels::{Form, OperandsLaunch};

/// The most edges that one unit takes in the backward pass. One node stands for all hydrogens, and
/// may send half of a batch's messages.
const LONGEST_RUN: usize = 64;

/// The edges into a range of receivers, as many as fit in one array.
struct Piece {
    receivers: Range<usize>,
    offsets: GpuMatrix,
    /// Each edge's sender, receiver and rows of the table.
    links: GpuMatrix,
    /// Each edge's harmonics and weights of the table.
    numbers: GpuMatrix,
    by_sender: OnceLock<Walk>,
    by_table_rows: OnceLock<Walk>,
}

/// Edges in runs, and how the runs' results add up.
struct Walk {
    /// Where each run starts in this array and where the last ends, and then the edges.
    runs: GpuMatrix,
    n_runs: usize,
    sums: Sums,
}

impl Piece {
    fn new<const BAND: usize>(
        like: &GpuMatrix,
        graph: &Edges<BAND>,
        receivers: Range<usize>,
    ) -> Self {
        let offsets = &graph.offsets[receivers.start..=receivers.end];
        let (mut links, mut numbers) = (Vec::new(), Vec::new());
        for receiver in receivers.clone() {
            for edge in &graph.edges[graph.range(receiver)] {
                links.extend([edge.sender, receiver as u32]);
                links.extend(edge.table_rows.map(u32::from));
                numbers.extend(edge.harmonics);
                numbers.extend(edge.table_weights);
            }
        }
        Self {
            receivers,
            offsets: like.upload(&narrow(offsets.iter().map(|offset| offset - offsets[0]))),
            links: like.upload(&links),
            numbers: like.upload(&numbers),
            by_sender: OnceLock::new(),
            by_table_rows: OnceLock::new(),
        }
    }
}

impl Walk {
    /// The results of the runs, in turn, belong to these rows of a gradient.
    fn new(like: &GpuMatrix, runs: &Runs, rows: &[usize], n_rows: usize) -> Self {
        let offsets = runs.offsets.iter().map(|offset| runs.offsets.len() + offset);
        Self {
            runs: like.upload(&narrow(offsets.chain(runs.order.iter().copied()))),
            n_runs: runs.keys.len(),
            sums: Sums::new(like, n_rows, rows, &|row| row),
        }
    }
}

impl<const BAND: usize, const IN: usize, const OUT: usize> Message<BAND, IN, OUT> {
    /// Whether the sender's features get a gradient.
    pub(in crate::ops) fn is_smooth(&self) -> bool {
        matches!(self.path.rule, Rule::Carry | Rule::Project)
    }

    fn pieces(&self, like: &GpuMatrix) -> Arc<Vec<Piece>> {
        let graph = &self.edges;
        uploaded(graph, || {
            let sizes = (0..graph.receivers()).map(|receiver| graph.range(receiver).len());
            let enough = BATCH_ARRAY_BYTES / 2 / ((8 + BAND) * size_of::<f32>());
            batches(sizes, enough).into_iter().map(|range| Piece::new(like, graph, range)).collect()
        })
    }

    fn channels_and_copies(&self, own: &GpuMatrix) -> (usize, usize) {
        (own.columns() / OUT, own.rows() / self.edges.receivers())
    }

    fn operands(
        &self,
        piece: &Piece,
        [own, gates, table, features]: &[GpuMatrix; 4],
    ) -> OperandsLaunch {
        let (channels, copies) = self.channels_and_copies(own);
        OperandsLaunch::new(
            piece.links.argument(),
            piece.numbers.argument(),
            gates.argument(),
            table.argument(),
            features.argument(),
            gates.columns(),
            table.columns(),
            features.columns(),
            self.path.column,
            channels,
            copies,
            self.path.scale,
            Form { rule: self.path.rule, band: BAND, inputs: IN, outputs: OUT },
        )
    }

    /// The gradients of the path's gates, of its part of the table, and of the features if asked.
    fn gradients(
        &self,
        piece: &Piece,
        upstream: &Upstream<4>,
        of_features: bool,
    ) -> [Option<Tensor>; 3] {
        let Upstream { inputs: inputs @ [own, gates, table, features], gradient, .. } = upstream;
        let (channels, copies) = self.channels_and_copies(own);
        let [start, end] =
            [piece.receivers.start, piece.receivers.end].map(|at| self.edges.offsets[at]);
        let edges = &self.edges.edges[start..end];

        let senders = piece.by_sender.get_or_init(|| {
            let keys: Vec<usize> = edges.iter().map(|edge| edge.sender as usize).collect();
            let runs = Runs::new(&keys, gates.rows() / copies, LONGEST_RUN);
            Walk::new(own, &runs, &runs.keys, gates.rows() / copies)
        });
        let for_gates = own.empty(senders.n_runs, copies * channels);
        let for_features = of_features.then(|| own.empty(senders.n_runs, copies * IN * channels));
        own.launch(for_gates.len(), |client, count, dimensions| {
            kernels::sender_gradients::launch(
                client,
                count,
                dimensions,
                self.operands(piece, inputs),
                senders.runs.argument(),
                gradient.argument(),
                for_gates.argument(),
                for_features.as_ref().unwrap_or(&for_gates).argument(),
                of_features,
            );
        });

        let bands = piece.by_table_rows.get_or_init(|| {
            let (mut known, mut bands) = (HashMap::new(), Vec::new());
            let key = |rows| {
                *known.entry(rows).or_insert_with(|| {
                    bands.push(rows);
                    bands.len() - 1
                })
            };
            let keys: Vec<usize> = edges.iter().map(|edge| edge.table_rows).map(key).collect();
            bands.resize(bands.len().max(1), [0; BAND]);
            let runs = Runs::new(&keys, bands.len(), LONGEST_RUN);
            let rows = runs.keys.iter().flat_map(|&key| bands[key].map(usize::from));
            Walk::new(own, &runs, &rows.collect::<Vec<_>>(), table.rows())
        });
        let for_table = own.empty(bands.n_runs * BAND, channels);
        own.launch(bands.n_runs * channels, |client, count, dimensions| {
            kernels::table_gradients::launch(
                client,
                count,
                dimensions,
                self.operands(piece, inputs),
                bands.runs.argument(),
                gradient.argument(),
                for_table.argument(),
            );
        });

        let total = |walk: &Walk, parts: &GpuMatrix, rows: usize| {
            walk.sums.of(parts, None).into_tensor().reshape([rows as i64, -1])
        };
        [
            Some(total(senders, &for_gates, gates.rows())),
            Some(total(bands, &for_table, table.rows())),
            for_features.map(|parts| total(senders, &parts, features.rows())),
        ]
    }

    /// The path's columns among those of all paths, which are zero.
    fn widen(&self, part: Tensor, whole: &GpuMatrix) -> GpuMatrix {
        let (part, result) = (GpuMatrix::of(part), whole.empty(whole.rows(), whole.columns()));
        whole.launch(result.len(), |client, count, dimensions| {
            kernels::widen::launch(
                client,
                count,
                dimensions,
                part.argument(),
                result.argument(),
                self.path.column,
                part.columns(),
                result.columns(),
            );
        });
        result
    }
}

impl<const BAND: usize, const IN: usize, const OUT: usize> GpuKernel<4> for Message<BAND, IN, OUT> {
    fn forward(&self, inputs: &[GpuMatrix; 4]) -> GpuMatrix {
        let own = &inputs[0];
        let (channels, copies) = self.channels_and_copies(own);
        let output = own.empty(own.rows(), own.columns());
        for piece in self.pieces(own).iter() {
            own.launch(piece.receivers.len() * copies * channels, |client, count, dimensions| {
                kernels::receive::launch(
                    client,
                    count,
                    dimensions,
                    self.operands(piece, inputs),
                    piece.offsets.argument(),
                    own.argument(),
                    output.argument(),
                    piece.receivers.start,
                );
            });
        }
        output
    }

    fn backward(&self, upstream: Upstream<4>) -> [Option<GpuMatrix>; 4] {
        let [own, gates, table, _] = upstream.inputs;
        let (mut sums, of_features) = ([None, None, None], upstream.wanted[3] && self.is_smooth());
        for piece in self.pieces(own).iter() {
            for (sum, term) in sums.iter_mut().zip(self.gradients(piece, &upstream, of_features)) {
                *sum = sum.take().into_iter().chain(term).reduce(|sum: Tensor, term| sum + term);
            }
        }
        let [for_gates, for_table, for_features] = sums;
        [
            Some(upstream.gradient),
            for_gates.map(|part| self.widen(part, gates)),
            for_table.map(|part| self.widen(part, table)),
            for_features.map(GpuMatrix::of),
        ]
    }
}
