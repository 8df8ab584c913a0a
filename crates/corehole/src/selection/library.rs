//! From records to a pool: each distinct molecule once, with its descriptor.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use corehole_mol::chem::{Molecule, ecfp4_counts, maccs_keys};
use corehole_mol::{Record, RecordError};
use corehole_nn::{Device, Properties, PropertyModel};
use corehole_select::{BitSets, Counts};

use super::space::{Space, ecfp_vector, maccs_vector};
use super::{Method, Pool};
use crate::stream::{GRAPH_CHUNK_ATOMS, stream_in_chunks};
use crate::{Error, Model, Result};

/// What makes two molecules alike.
#[derive(Clone, Copy, Debug)]
pub enum Descriptor<'a> {
    /// Attentive FP's last vector. It serves for molecules outside the model's chemistry too.
    Gnn(&'a PropertyModel),
    /// ECFP4 counts.
    Ecfp,
    /// MACCS keys.
    Maccs,
    /// The mean of the tensor network's atom features. What that model cannot treat is refused.
    Spectral(&'a Model),
}

/// Molecules on their way to a [`Pool`]. Records with the same canonical SMILES are one molecule,
/// and the first stands for it.
#[derive(Debug)]
pub struct Library<'a> {
    method: Method,
    descriptor: Descriptor<'a>,
    items: Items,
    record_indices: Vec<usize>,
    n_repeats: usize,
}

impl<'a> Library<'a> {
    /// An empty library. [`Method::Wg`] works on predicted properties, so it needs
    /// [`Descriptor::Gnn`].
    pub fn new(method: Method, descriptor: Descriptor<'a>) -> Result<Self> {
        if method == Method::Wg && !matches!(descriptor, Descriptor::Gnn(_)) {
            let cause =
                "the method wg works on predicted properties, so its descriptor must be gnn";
            return Err(Error::Refused(cause.into()));
        }
        Ok(Self {
            method,
            descriptor,
            items: Items::default(),
            record_indices: Vec::new(),
            n_repeats: 0,
        })
    }

    /// Adds candidates, on all threads. A record that cannot be used goes to `refuse`.
    pub fn offer(
        &mut self,
        records: impl Iterator<Item = Result<Record, RecordError>> + Send,
        refuse: impl FnMut(RecordError) + Send,
    ) {
        let (record_indices, n_repeats) = (&mut self.record_indices, &mut self.n_repeats);
        let note = |item: usize, record_index| match item == record_indices.len() {
            true => record_indices.push(record_index),
            false => *n_repeats += 1,
        };
        self.items.read(self.method, self.descriptor, records, note, refuse);
    }

    /// How many of the records offered so far repeated an earlier molecule.
    pub fn n_repeats(&self) -> usize {
        self.n_repeats
    }

    /// The pool of the candidates.
    pub fn into_pool(self) -> Result<Pool> {
        self.into_pool_against(std::iter::empty(), drop)
    }

    /// The pool for picks that continue from the molecules that the user already has, none of which
    /// is picked again.
    pub fn into_pool_against(
        mut self,
        records: impl Iterator<Item = Result<Record, RecordError>> + Send,
        refuse: impl FnMut(RecordError) + Send,
    ) -> Result<Pool> {
        let mut held = Vec::new();
        self.items.read(self.method, self.descriptor, records, |item, _| held.push(item), refuse);
        held.sort_unstable();
        held.dedup();
        let Items { smiles, values, counts, keys, .. } = self.items;
        let space = match self.descriptor {
            _ if smiles.is_empty() => {
                return Err(Error::Refused("no molecule could be used".into()));
            }
            Descriptor::Ecfp if values.is_empty() => Space::Ecfp(counts),
            Descriptor::Maccs if values.is_empty() => Space::Maccs(keys),
            _ => {
                let width = values.len() / smiles.len();
                Space::from_rows(values, width, self.method)?
            }
        };
        Ok(Pool { method: self.method, space, record_indices: self.record_indices, held, smiles })
    }
}

/// The distinct molecules so far. Only one of the three kinds of description is filled.
#[derive(Debug, Default)]
struct Items {
    smiles: Vec<Arc<str>>,
    by_smiles: HashMap<Arc<str>, usize>,
    values: Vec<f32>,
    counts: Counts,
    keys: BitSets<3>,
}

enum Description {
    Vector(Vec<f32>),
    Ecfp(Vec<(u32, u32)>),
    Maccs([u64; 3]),
}

impl Items {
    /// Tells `note` of each usable record's item and its own index.
    fn read(
        &mut self,
        method: Method,
        descriptor: Descriptor<'_>,
        records: impl Iterator<Item = Result<Record, RecordError>> + Send,
        mut note: impl FnMut(usize, usize) + Send,
        mut refuse: impl FnMut(RecordError) + Send,
    ) {
        let work = |records: &[Record]| {
            let graphs: Vec<_> = records.iter().map(Record::graph).collect();
            let readable = records
                .iter()
                .zip(&graphs)
                .filter_map(|(record, graph)| Some((record, graph.as_ref().ok()?)));
            let mut descriptions =
                descriptor.describe(method, &readable.collect::<Vec<_>>()).into_iter();
            let outcome = |(record, graph): (&Record, Result<Molecule, _>)| {
                let smiles: Arc<str> =
                    graph.map_err(|refusal| record.error(refusal))?.canonical_smiles().into();
                let description = descriptions.next().expect("one for each graph");
                Ok((record.index, smiles, description.map_err(|cause| record.error(cause))?))
            };
            records.iter().zip(graphs).map(outcome).collect()
        };
        let Ok(()) =
            stream_in_chunks(descriptor.device(), GRAPH_CHUNK_ATOMS, records, work, |outcome| {
                match outcome {
                    Ok((record_index, smiles, description)) => {
                        note(self.insert(smiles, description), record_index)
                    }
                    Err(error) => refuse(error),
                }
                Ok::<_, Infallible>(())
            });
    }

    fn insert(&mut self, smiles: Arc<str>, description: Description) -> usize {
        *self.by_smiles.entry(smiles).or_insert_with_key(|smiles| {
            match description {
                Description::Vector(vector) => self.values.extend(vector),
                Description::Ecfp(features) => self.counts.push(&features),
                Description::Maccs(keys) => self.keys.0.push(keys),
            }
            self.smiles.push(Arc::clone(smiles));
            self.smiles.len() - 1
        })
    }
}

impl Descriptor<'_> {
    fn device(self) -> Device {
        match self {
            Self::Gnn(model) => model.device(),
            Self::Spectral(model) => model.device(),
            Self::Ecfp | Self::Maccs => Device::CPU,
        }
    }

    fn describe(
        self,
        method: Method,
        molecules: &[(&Record, &Molecule)],
    ) -> Vec<Result<Description>> {
        let graphs = molecules.iter().map(|&(_, graph)| graph);
        let descriptions: Vec<Description> = match (self, method) {
            (Self::Ecfp, Method::LogDet) => {
                graphs.map(|graph| Description::Vector(ecfp_vector(&ecfp4_counts(graph)))).collect()
            }
            (Self::Maccs, Method::LogDet) => {
                graphs.map(|graph| Description::Vector(maccs_vector(maccs_keys(graph)))).collect()
            }
            (Self::Ecfp, _) => graphs.map(ecfp4_counts).map(Description::Ecfp).collect(),
            (Self::Maccs, _) => graphs.map(maccs_keys).map(Description::Maccs).collect(),
            (Self::Gnn(model), _) => {
                let vector = |properties: Properties| match method {
                    Method::Wg => {
                        properties.extrapolated.iter().map(|&value| value as f32).collect()
                    }
                    _ => properties.descriptor,
                };
                match model.try_predict(&graphs.collect::<Vec<_>>()) {
                    Ok(all) => all.into_iter().map(vector).map(Description::Vector).collect(),
                    Err(cause) => {
                        return molecules
                            .iter()
                            .map(|_| Err(Error::Refused(cause.to_string())))
                            .collect();
                    }
                }
            }
            (Self::Spectral(model), _) => return spectral_descriptions(model, molecules),
        };
        descriptions.into_iter().map(Ok).collect()
    }
}

fn spectral_descriptions(
    model: &Model,
    molecules: &[(&Record, &Molecule)],
) -> Vec<Result<Description>> {
    let structures = model.map_chunk(molecules, |&(record, _)| {
        let structure = model.prepare(record)?.structure;
        model.network().check(&structure)?;
        Ok(structure)
    });
    let usable: Vec<_> = structures.iter().flatten().collect();
    let mut vectors = model.network().descriptors(&usable).map(Vec::into_iter);
    let describe = |structure: Result<_>| {
        structure?;
        let vectors = vectors.as_mut().map_err(|cause| Error::Refused(cause.to_string()))?;
        Ok(Description::Vector(vectors.next().expect("one for each structure")))
    };
    structures.into_iter().map(describe).collect()
}
