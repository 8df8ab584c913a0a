//! Many records on all threads, in order and in bounded memory.

use std::str::FromStr;

use corehole_mol::{Content, Record, RecordError};
use corehole_nn::Device;
use rayon::prelude::*;

/// Atoms that one thread takes at a time: about as many as a model of spectra runs together.
const SPECTRA_CHUNK_ATOMS: usize = 384;
/// The same for Attentive FP, which gains from larger groups.
pub(crate) const GRAPH_CHUNK_ATOMS: usize = 3072;
/// Chunks for each thread between two rounds of reading and writing.
const CHUNKS_PER_THREAD: usize = 12;
/// A GPU gains from large batches. A round then has one chunk for each thread.
const GPU_CHUNK_ATOMS: usize = 8192;

/// Runs `work` on chunks of the records, on all threads, and gives the outcomes to `sink` in input
/// order. `work` returns one outcome for each record. Reading and `sink` overlap with it, and the
/// first error from `sink` stops everything.
pub fn stream<T: Send, E: Send>(
    records: impl Iterator<Item = Result<Record, RecordError>> + Send,
    work: impl Fn(&[Record]) -> Vec<Result<T, RecordError>> + Sync,
    sink: impl FnMut(Result<T, RecordError>) -> Result<(), E> + Send,
) -> Result<(), E> {
    stream_on(Device::CPU, records, work, sink)
}

/// As [`stream`], in chunks of the size that suits a network on this device.
pub fn stream_on<T: Send, E: Send>(
    device: Device,
    records: impl Iterator<Item = Result<Record, RecordError>> + Send,
    work: impl Fn(&[Record]) -> Vec<Result<T, RecordError>> + Sync,
    sink: impl FnMut(Result<T, RecordError>) -> Result<(), E> + Send,
) -> Result<(), E> {
    stream_in_chunks(device, SPECTRA_CHUNK_ATOMS, records, work, sink)
}

/// As [`stream_on`], with about so many atoms to a chunk on the CPU.
pub(crate) fn stream_in_chunks<T: Send, E: Send>(
    device: Device,
    cpu_chunk_atoms: usize,
    mut records: impl Iterator<Item = Result<Record, RecordError>> + Send,
    work: impl Fn(&[Record]) -> Vec<Result<T, RecordError>> + Sync,
    mut sink: impl FnMut(Result<T, RecordError>) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = rayon::current_num_threads();
    let (chunks, chunk_atoms) = if device.is_gpu() {
        (threads.max(2), GPU_CHUNK_ATOMS)
    } else {
        (CHUNKS_PER_THREAD * threads, cpu_chunk_atoms)
    };
    let mut records = records.by_ref().fuse();
    let (mut waiting, mut done) =
        (read_round(&mut records, chunks, chunk_atoms), Vec::<Vec<_>>::new());
    while !waiting.is_empty() {
        let (next, finished) = rayon::join(
            || {
                done.into_iter().flatten().try_for_each(&mut sink)?;
                Ok(read_round(&mut records, chunks, chunk_atoms))
            },
            || waiting.into_par_iter().with_max_len(1).map(|chunk| chunk.run(&work)).collect(),
        );
        (waiting, done) = (next?, finished);
    }
    done.into_iter().flatten().try_for_each(sink)
}

#[derive(Default)]
struct Chunk {
    records: Vec<Record>,
    /// Each with its place among all the chunk's items.
    unreadable: Vec<(usize, RecordError)>,
}

impl Chunk {
    fn run<T>(
        self,
        work: impl Fn(&[Record]) -> Vec<Result<T, RecordError>>,
    ) -> Vec<Result<T, RecordError>> {
        let mut outcomes = work(&self.records);
        for (place, error) in self.unreadable {
            outcomes.insert(place, Err(error));
        }
        outcomes
    }
}

/// So many chunks, or fewer if their structures are large.
fn read_round(
    records: &mut impl Iterator<Item = Result<Record, RecordError>>,
    chunks: usize,
    most_atoms: usize,
) -> Vec<Chunk> {
    let (mut round, mut chunk) = (Vec::new(), Chunk::default());
    let (mut chunk_atoms, mut round_atoms) = (0, 0);
    for record in records {
        let atoms = match record.as_ref().map(|record| &record.content) {
            Ok(Content::Atoms(atoms)) => atoms.structure.elements.len(),
            Ok(Content::Smiles(smiles)) => smiles.len(),
            Err(_) => 0,
        };
        match record {
            Ok(record) => chunk.records.push(record),
            Err(error) => {
                chunk.unreadable.push((chunk.records.len() + chunk.unreadable.len(), error))
            }
        }
        chunk_atoms += atoms.max(8);
        if chunk_atoms >= most_atoms {
            round.push(std::mem::take(&mut chunk));
            round_atoms += std::mem::take(&mut chunk_atoms);
            if round_atoms >= chunks * most_atoms {
                return round;
            }
        }
    }
    round.extend((chunk_atoms > 0).then_some(chunk));
    round
}

/// One of several interleaved parts of the input, for a job array.
///
/// It is written `I/N` and holds the records whose index leaves the same remainder as I when divided
/// by N. So the jobs may be numbered 0 to N − 1 or 1 to N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    part: usize,
    parts: usize,
}

impl Shard {
    /// Whether the record with this index, from 0, belongs to the shard.
    pub fn contains(self, record_index: usize) -> bool {
        record_index % self.parts == self.part % self.parts
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(part, parts)| (part.trim().parse(), parts.trim().parse()))
        {
            Some((Ok(part), Ok(parts))) if parts > 0 && part <= parts => Ok(Self { part, parts }),
            _ => Err("write it as I/N, with I from 0 to N - 1 or from 1 to N".into()),
        }
    }
}
