//! The data, splits and models that the experiments share.

use std::collections::BTreeSet;

use corehole::data::{self, Dataset, Label, Labelled, Split};
use corehole::mol::chem::{self, Molecule, Part};
use corehole::nn::{SpectrumModel, Variant};
use corehole::spectra::{Direction, Edge};
use corehole::{Error, Request, Result};
use rayon::prelude::*;

use super::spectra::Xyz;
use super::{NETWORKS, Plan};
use crate::Lab;
use crate::statistics::{mean, sample};

/// QM9's limit. Larger molecules are left out, so that the amino acids test extrapolation in size.
const MOST_HEAVY_ATOMS: usize = 9;

/// The carbon sites of a labelled data set, with a plan and a lab to work on them.
///
/// As in the paper, spectra are in units of the data's mean intensity.
#[derive(Clone, Debug)]
pub struct Study {
    pub(super) lab: Lab,
    pub(super) plan: Plan,
    /// Every small molecule with a carbon site.
    pub(super) data: Dataset,
    pub(super) energies_ev: Vec<f64>,
    mean_intensity: f64,
}

/// One split of the data, with both networks trained on it.
pub(super) struct Trained {
    pub data: Dataset,
    pub models: [SpectrumModel; 2],
}

/// The error of one site's spectrum for one axis.
pub(super) struct SiteError {
    pub molecule_index: usize,
    pub atom_index: usize,
    pub axis: usize,
    pub mse: f64,
}

impl Study {
    /// The data's own split serves as the random one. Data without a test part get the paper's.
    pub fn new(lab: Lab, data: Dataset, plan: Plan) -> Result<Self> {
        let mut data = carbon_only(data);
        data.molecules.retain(|molecule| molecule.structure.heavy_atoms() <= MOST_HEAVY_ATOMS);
        if data.molecules.is_empty() {
            return Err(Error::Refused(format!(
                "no molecule of up to {MOST_HEAVY_ATOMS} heavy atoms has a labelled carbon"
            )));
        }
        if data.part(Split::Test).next().is_none() {
            data.assign(data::random_split(data.molecules.len(), 0));
        }
        let energies_ev = data.grid(Edge::C).energies_ev();
        let mut study = Self { lab, plan, data, energies_ev, mean_intensity: 1.0 };
        study.mean_intensity = match study.data.axes {
            Some(axes) => axes.intensity_unit,
            None => {
                let sites = study.data.molecules.par_iter().flat_map_iter(|m| study.reference(m));
                mean(&sites.map(|site| mean(&site.average())).collect::<Vec<_>>())
            }
        };
        Ok(study)
    }

    pub(super) fn on_random_split(&self) -> Result<Trained> {
        // Benzene is a probe, so it must not be trained on.
        let is_benzene = |molecule: &Labelled| {
            let is_aromatic = |graph: Molecule| graph.canonical_smiles() == "c1ccccc1";
            molecule.structure.formula() == "C6H6" && graph(molecule).is_ok_and(is_aromatic)
        };
        let split = |molecule: &Labelled| match molecule.split.unwrap_or(Split::Train) {
            Split::Train if is_benzene(molecule) => Split::Valid,
            split => split,
        };
        self.train(self.data.molecules.iter().map(split).collect())
    }

    /// The split is 6 : 2 : 2.
    pub(super) fn on_scaffold_split(&self) -> Result<Trained> {
        let scaffolds = self.data.molecules.par_iter().map(|m| Ok(graph(m)?.scaffold()));
        let parts = chem::scaffold_split(&scaffolds.collect::<Result<Vec<_>>>()?, [0.6, 0.2, 0.2]);
        let split = |part| match part {
            Part::Train => Split::Train,
            Part::Valid => Split::Valid,
            Part::Test => Split::Test,
        };
        let parts = parts.map_err(|cause| Error::Refused(cause.to_string()))?;
        self.train(parts.into_iter().map(split).collect())
    }

    fn train(&self, splits: Vec<Split>) -> Result<Trained> {
        let mut data = self.data.clone();
        data.assign(splits);
        sample(&mut data.molecules, self.plan.most_molecules, |molecule| molecule.split);
        // A model refuses the elements that it has never seen.
        let known = data.part(Split::Train).flat_map(|molecule| &molecule.structure.elements);
        let known: BTreeSet<_> = known.copied().collect();
        data.molecules.retain(|m| m.structure.elements.iter().all(|e| known.contains(e)));
        if data.part(Split::Test).next().is_none() {
            return Err(Error::Refused("the split leaves no molecule to test on".into()));
        }
        let models = [
            self.lab.spectrum_model(&data, &self.plan.isd_settings(Variant::Isd, 0))?,
            self.lab.spectrum_model(&data, &self.plan.tensor_settings())?,
        ];
        Ok(Trained { data, models })
    }

    /// What was trained, and on what.
    pub(super) fn describe(&self, trained: &Trained) -> Vec<String> {
        let [train, valid, test] = Split::ALL.map(|split| trained.data.part(split).count());
        let (isd, tensor) = (&self.plan.isd, &self.plan.tensor);
        let sizes = [(isd.hidden, isd.layers), (tensor.hidden, tensor.layers)];
        let mut lines = vec![format!(
            "{train} training, {valid} validation and {test} test molecules of up to \
             {MOST_HEAVY_ATOMS} heavy atoms"
        )];
        for ((name, model), (hidden, layers)) in NETWORKS.iter().zip(&trained.models).zip(sizes) {
            let parameters = model.parameter_count();
            let epochs: usize = model.card().training.iter().map(|run| run.curve.len()).sum();
            lines.push(format!(
                "{name}: width {hidden}, {layers} layers, {parameters} parameters, {epochs} epochs"
            ));
        }
        lines
    }

    /// Whether the labels of `probes` are of the data's kind, grid and unit.
    pub(super) fn is_comparable(&self, probes: &Dataset) -> bool {
        probes.axes == self.data.axes
    }

    /// The computed spectra of each labelled site.
    pub(super) fn reference(&self, molecule: &Labelled) -> Vec<Xyz> {
        let spectra = |label: &Label| match label {
            Label::Transitions(transitions) => {
                let tensor = transitions.standard_spectrum(Edge::C);
                Xyz::new(tensor.components(), self.mean_intensity)
            }
            Label::Axes(values) => Xyz::new(values.chunks(self.energies_ev.len()), 1.0),
        };
        molecule.sites.iter().map(|site| spectra(&site.label)).collect()
    }

    /// The predicted spectra of each labelled site.
    pub(super) fn predict(&self, model: &SpectrumModel, molecule: &Labelled) -> Result<Vec<Xyz>> {
        let edges = model.predict(&[&molecule.structure], &axes_request())?.remove(0);
        let spectra = |atom_index| {
            let site =
                (0..edges[0].n_sites()).find(|&site| edges[0].atom_index(site) == atom_index);
            let site = site.expect("every carbon atom is predicted");
            Xyz::new(edges[0].site_polarised(site).iter(), self.mean_intensity)
        };
        Ok(molecule.sites.iter().map(|site| spectra(site.atom_index)).collect())
    }

    /// Each network's spectra of each labelled site.
    pub(super) fn predict_both(
        &self,
        trained: &Trained,
        molecule: &Labelled,
    ) -> Result<[Vec<Xyz>; 2]> {
        let [isd, tensor] = &trained.models;
        Ok([self.predict(isd, molecule)?, self.predict(tensor, molecule)?])
    }

    /// The errors on the test part, least first.
    pub(super) fn site_errors(
        &self,
        model: &SpectrumModel,
        data: &Dataset,
    ) -> Result<Vec<SiteError>> {
        let mut errors = Vec::new();
        for site in model.evaluate(data, Some(Split::Test))?.sites {
            errors.extend((0..3).map(|axis| SiteError {
                molecule_index: site.molecule_index,
                atom_index: site.atom_index,
                axis,
                mse: site.mse[axis] / self.mean_intensity.powi(2),
            }));
        }
        errors.sort_by(|a, b| a.mse.total_cmp(&b.mse));
        Ok(errors)
    }
}

/// The paper treats the carbon edge alone, so neither network learns from another.
pub(super) fn carbon_only(mut data: Dataset) -> Dataset {
    for molecule in &mut data.molecules {
        let sites = std::mem::take(&mut molecule.sites).into_iter();
        molecule.sites = sites.filter(|site| molecule.edge(site) == Edge::C).collect();
    }
    data.molecules.retain(|molecule| !molecule.sites.is_empty());
    data
}

pub(super) fn axes_request() -> Request {
    Request { directions: Direction::AXES.to_vec(), ..Request::default() }
}

fn graph(molecule: &Labelled) -> Result<Molecule> {
    let graph = match &molecule.smiles {
        Some(smiles) => Molecule::from_smiles(smiles),
        None => Molecule::from_structure(&molecule.structure),
    };
    graph.map_err(|cause| Error::Refused(format!("{}: {cause}", molecule.structure.name)))
}
