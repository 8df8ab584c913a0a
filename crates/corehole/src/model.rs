//! A model of spectra, behind the checks that keep it from answering for what it cannot treat.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use corehole_mol::{Options, Origin, Prepared, Record, RecordError, Structure};
use corehole_nn::{Device, Request, SpectrumModel};
use corehole_spectra::{Correction, Edge};
use rayon::prelude::*;

use crate::{Error, Prediction, Result};

/// A model of K-edge spectra: the embedded tensor network, or any model file.
#[derive(Clone, Debug)]
pub struct Model {
    network: SpectrumModel,
    options: Options,
}

impl From<SpectrumModel> for Model {
    fn from(network: SpectrumModel) -> Self {
        Self { options: Options::new(network.elements()), network }
    }
}

impl Model {
    /// The default model: a tensor network trained on core-hole DFT.
    pub fn embedded() -> &'static Self {
        static MODEL: OnceLock<Model> = OnceLock::new();
        MODEL.get_or_init(|| {
            let bytes = include_bytes!("../models/tensor.safetensors");
            SpectrumModel::from_bytes(bytes).expect("the embedded model is whole").into()
        })
    }

    /// Reads a model file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(SpectrumModel::open(path.as_ref())?.into())
    }

    /// The same model, with another seed for the 3D structures that it builds. The default is 0.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// The same model without its correction to measurement, so that it predicts plain DFT.
    pub fn raw(&self) -> Self {
        Self { network: self.network.raw(), options: self.options.clone() }
    }

    /// The same model with these corrections to measurement, in place of its own.
    pub fn with_corrections(&self, corrections: BTreeMap<Edge, Correction>) -> Result<Self> {
        let network = self.network.clone().with_corrections(corrections)?;
        Ok(Self { network, options: self.options.clone() })
    }

    /// The same model on another device. For many records on a GPU, use
    /// [`stream_on`](crate::stream_on).
    pub fn on(&self, device: Device) -> Self {
        Self { network: self.network.on(device), options: self.options.clone() }
    }

    /// Where its network runs.
    pub fn device(&self) -> Device {
        self.network.device()
    }

    /// The network itself, which trusts its input to be a sound molecule.
    pub fn network(&self) -> &SpectrumModel {
        &self.network
    }

    /// Predicts the spectra of a structure as it is, if that is a sound, neutral molecule.
    pub fn predict(&self, structure: &Structure, request: &Request) -> Result<Prediction> {
        structure.screen(&self.options.elements)?;
        self.predict_one(
            Prepared { structure: structure.clone(), origin: Origin::Given, note: None },
            request,
        )
    }

    /// Builds a 3D structure and predicts its spectra.
    pub fn predict_smiles(&self, smiles: &str, request: &Request) -> Result<Prediction> {
        self.predict_one(self.prepare(&Record::from_smiles(0, smiles))?, request)
    }

    /// A record's structure, built or repaired where its bonds allow, if this model can treat it.
    pub fn prepare(&self, record: &Record) -> Result<Prepared> {
        Ok(record.prepare(&self.options)?)
    }

    /// Answers or refuses each record. For many records, call this from [`stream`](crate::stream).
    pub fn predict_records(
        &self,
        records: &[Record],
        request: &Request,
    ) -> Vec<Result<Prediction, RecordError>> {
        let prepare = |record: &Record| {
            let prepared = self.prepare(record).map_err(|refusal| record.error(refusal))?;
            self.check(&prepared.structure, request).map_err(|refusal| record.error(refusal))?;
            Ok(prepared)
        };
        let prepared: Vec<Result<Prepared, RecordError>> = self.map_chunk(records, prepare);
        let structures: Vec<_> =
            prepared.iter().flatten().map(|prepared| &prepared.structure).collect();
        let mut edges = self.network.predict(&structures, request).map(Vec::into_iter);
        let answer = |(prepared, record): (Result<Prepared, RecordError>, &Record)| {
            let (prepared, edges) =
                (prepared?, edges.as_mut().map_err(|cause| record.error(cause))?);
            Ok(Prediction::new(record.index, prepared, edges.next().unwrap_or_default()))
        };
        prepared.into_iter().zip(records).map(answer).collect()
    }

    /// A GPU's chunk may be the whole input, so all threads help to prepare it.
    pub(crate) fn map_chunk<T: Sync, U: Send>(
        &self,
        chunk: &[T],
        work: impl Fn(&T) -> U + Sync,
    ) -> Vec<U> {
        if self.device().is_gpu() {
            chunk.par_iter().map(&work).collect()
        } else {
            chunk.iter().map(work).collect()
        }
    }

    fn predict_one(&self, prepared: Prepared, request: &Request) -> Result<Prediction> {
        self.check(&prepared.structure, request)?;
        let edges = self.network.predict(&[&prepared.structure], request)?.remove(0);
        Ok(Prediction::new(0, prepared, edges))
    }

    /// A request that would get no spectrum at all is refused, so that no record vanishes in silence.
    fn check(&self, structure: &Structure, request: &Request) -> Result<()> {
        self.network.check_request(request)?;
        self.network.check(structure)?;
        let (elements, chosen) = (&structure.elements, request.atom_indices.as_ref());
        if let Some(last) =
            chosen.and_then(|atoms| atoms.last()).filter(|&&last| last >= elements.len())
        {
            let cause =
                format!("atom {} was asked for, but there are only {}", last + 1, elements.len());
            return Err(Error::Refused(cause));
        }
        let edges =
            if request.edges.is_empty() { self.network.edges() } else { request.edges.clone() };
        let absorbs =
            |atom: usize| edges.iter().any(|edge| edge.atomic_number() == elements[atom].number());
        if (0..elements.len())
            .any(|atom| absorbs(atom) && chosen.is_none_or(|atoms| atoms.contains(&atom)))
        {
            return Ok(());
        }
        let symbols = edges.iter().map(|edge| edge.symbol()).collect::<Vec<_>>().join(" or ");
        Err(Error::Refused(match chosen {
            Some(_) => format!("none of the chosen atoms is {symbols}"),
            None => format!("{} has no {symbols} atom", structure.formula()),
        }))
    }
}
