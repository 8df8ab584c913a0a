//! Running a model on many structures, a cache-sized group to a thread or a large one to a GPU.

use corehole_mol::Structure;
use corehole_spectra::{Correction, Direction, Edge, Site, TensorSpectrum};
use rayon::prelude::*;

use super::prediction::{Curves, EdgePrediction};
use super::{Network, SpectrumModel};
use crate::card::EdgeCard;
use crate::device::{batches, catch_gpu_failure};
use crate::error::{Error, Result, check_range};
use crate::isd::IsdPainn;
use crate::ops::{self, Tensor};
use crate::tensor_net::{Absorber, Graph, Output, TensorNet, block_nodes};

/// Enough rows for ISD-PaiNN's matrix products to run at full speed.
const ISD_GROUP_ATOMS: usize = 128;
const MOST_DIRECTIONS: usize = 1000;

/// Which spectra to predict. The default is every site of every edge, with no polarisation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Only these edges, unless there are none.
    pub edges: Vec<Edge>,
    /// Only these atoms absorb, counted from 0. All atoms still count as neighbours.
    pub atom_indices: Option<std::collections::BTreeSet<usize>>,
    /// Polarisations, in the structure's frame.
    pub directions: Vec<Direction>,
    /// Broaden further with a Gaussian of this full width at half maximum.
    pub extra_fwhm_ev: Option<f64>,
}

/// An atom whose spectrum is wanted.
pub(super) struct Wanted<'a> {
    /// Within its group.
    pub molecule: usize,
    pub atom_index: usize,
    /// Counted through all the group's structures.
    row: usize,
    pub card: &'a EdgeCard,
}

enum Answer {
    Tensor(Site, Option<f32>),
    Curves(Curves),
}

impl SpectrumModel {
    /// Each structure's edges, by rising atomic number. Fails if [`Self::check`] refuses any.
    pub fn predict(
        &self,
        structures: &[&Structure],
        request: &Request,
    ) -> Result<Vec<Vec<EdgePrediction>>> {
        self.check_request(request)?;
        let mut molecules: Vec<Vec<EdgePrediction>> = self.by_groups(structures, |group| {
            let wanted = self.wanted(group, request);
            let answers = match &self.design.network {
                _ if wanted.is_empty() => Vec::new(),
                Network::Tensor(network) => {
                    self.run_tensor_net(network, group, &wanted, |wanted, output| {
                        self.tensor_answers(network, wanted, output, &request.directions)
                    })
                }
                Network::Isd(network) => {
                    self.isd_answers(network, group, &wanted, &request.directions)
                }
            };
            let mut molecules = vec![Vec::new(); group.len()];
            for (site, answer) in wanted.iter().zip(answers) {
                file_answer(&mut molecules[site.molecule], site.card, &request.directions, answer);
            }
            molecules
        })?;
        if let Some(fwhm_ev) = request.extra_fwhm_ev.filter(|&fwhm_ev| fwhm_ev > 0.0) {
            let broaden = |edge: &mut EdgePrediction| edge.broaden(fwhm_ev);
            molecules
                .iter_mut()
                .flatten()
                .try_for_each(broaden)
                .map_err(|cause| Error::Settings(cause.to_string()))?;
        }
        Ok(molecules)
    }

    /// Refuses a request for an edge that the model does not have, or with a number out of range.
    pub fn check_request(&self, request: &Request) -> Result<()> {
        if let Some(edge) = request.edges.iter().find(|edge| !self.edges().contains(edge)) {
            return Err(Error::Settings(format!("this model has no {edge} edge")));
        }
        check_range("the number of directions", request.directions.len(), 0..=MOST_DIRECTIONS)?;
        check_range("the extra broadening in eV", request.extra_fwhm_ev.unwrap_or(0.0), 0.0..=10.0)
    }

    /// A unit vector for each structure: the mean of its heavy atoms' last features in the tensor
    /// network. Molecules with like spectra lie close together.
    pub fn descriptors(&self, structures: &[&Structure]) -> Result<Vec<Vec<f32>>> {
        let Network::Tensor(network) = &self.design.network else {
            return Err(Error::Unsupported("only the tensor network gives descriptors".into()));
        };
        self.by_groups(structures, |group| {
            let graph = Graph::new(group.iter().copied(), network.config.cutoff_angstrom);
            let features =
                ops::values(self.device().run(|| network.describe(&self.weights, &graph)));
            let mut nodes = features.chunks_exact(network.features()).skip(1);
            let describe = |structure: &&Structure| {
                let mut sum = nalgebra::DVector::zeros(network.features());
                for node in nodes.by_ref().take(structure.heavy_atoms()) {
                    sum += nalgebra::DVectorView::from(node);
                }
                (&sum / sum.norm().max(1e-12)).data.into()
            };
            group.iter().map(describe).collect()
        })
    }

    pub(super) fn by_groups<T: Send>(
        &self,
        structures: &[&Structure],
        run: impl Fn(&[&Structure]) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        structures.iter().try_for_each(|structure| self.check(structure))?;
        let groups = match self.design.network {
            Network::Tensor(_) => {
                let nodes = structures.iter().map(|structure| structure.heavy_atoms());
                batches(nodes, block_nodes(&self.weights))
            }
            Network::Isd(_) => {
                // An atom has a row for each polarisation, of which there are at least three.
                let enough = self.weights.batch_rows.map_or(ISD_GROUP_ATOMS, |rows| rows / 4);
                batches(structures.iter().map(|structure| structure.elements.len()), enough)
            }
        };
        catch_gpu_failure(|| match groups.len() {
            // One small molecule should not wait for a pool to start.
            1 => run(structures),
            _ => groups.into_par_iter().flat_map_iter(|group| run(&structures[group])).collect(),
        })
    }

    pub(super) fn wanted(&self, group: &[&Structure], request: &Request) -> Vec<Wanted<'_>> {
        let atoms = group.iter().enumerate().flat_map(|(molecule, structure)| {
            structure
                .elements
                .iter()
                .enumerate()
                .map(move |(atom, &element)| (molecule, atom, element))
        });
        let wanted = atoms.enumerate().filter_map(|(row, (molecule, atom_index, element))| {
            let card = self.design.edge_of(element)?;
            let chosen = (request.edges.is_empty() || request.edges.contains(&card.edge))
                && request.atom_indices.as_ref().is_none_or(|atoms| atoms.contains(&atom_index));
            chosen.then_some(Wanted { molecule, atom_index, row, card })
        });
        wanted.collect()
    }

    /// Runs the network, and hands its output to `read` a block of sites at a time.
    pub(super) fn run_tensor_net<T: Send>(
        &self,
        network: &TensorNet,
        group: &[&Structure],
        wanted: &[Wanted],
        read: impl Fn(&[Wanted], Output) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let graph = Graph::new(group.iter().copied(), network.config.cutoff_angstrom);
        let (device, block) = (self.device(), block_nodes(&self.weights));
        let features = device.run(|| network.propagate(&self.weights, &graph));
        let nodes = graph.into_nodes();
        let absorb = |wanted: &[Wanted]| {
            let absorber = |site: &Wanted| Absorber {
                node: nodes[site.row],
                usual_threshold_ev: site.card.usual_threshold_ev,
            };
            let sites: Vec<_> = wanted.iter().map(absorber).collect();
            read(wanted, device.run(|| network.absorb(&self.weights, &features, &sites)))
        };
        match wanted.len() {
            0 => Vec::new(),
            sites if sites <= 2 * block => absorb(wanted),
            _ => wanted.par_chunks(block).flat_map_iter(absorb).collect(),
        }
    }

    fn tensor_answers(
        &self,
        network: &TensorNet,
        wanted: &[Wanted],
        output: Output,
        directions: &[Direction],
    ) -> Vec<Answer> {
        let binding_energy_ev = |(site, threshold_ev): (&Wanted, f32)| {
            let calibration = site.card.calibration?;
            let origin_ev = site.card.grid.start_ev + calibration.excitation_shift_ev;
            Some(calibration.binding_energy_ev(origin_ev + f64::from(threshold_ev)))
        };
        let thresholds_ev = ops::values(output.thresholds.clone());
        let mut energies_ev: Vec<_> =
            wanted.iter().zip(thresholds_ev).map(binding_energy_ev).collect();
        let corrected = self.correct(network, wanted, &output, &mut energies_ev);
        let errors = self.uncertainty.as_ref().map(|uncertainty| {
            // The size of the raw tensors is all that it needs of them.
            let coarse = self.scaled(self.device().run(|| network.head.coarse_tensors(&output)));
            let edges = wanted.iter().map(|site| site.card.edge);
            uncertainty.expected_errors(&output.features, &coarse, edges)
        });
        let tensors = corrected.unwrap_or_else(|| self.raw_tensors(network, &output));
        let tensors = tensors.chunks_exact(tensors.len() / wanted.len());
        let answer = |(index, (site, values)): (usize, (&Wanted, &[f32]))| {
            let (atom_index, grid) = (site.atom_index, site.card.grid);
            let tensor =
                TensorSpectrum::new(grid, values.to_vec()).expect("six spectra on the grid");
            let Some(binding_energy_ev) = energies_ev[index] else {
                let polarised = directions.iter().map(|&n| tensor.polarised(n)).collect();
                return Answer::Curves(Curves {
                    atom_index,
                    spectrum: tensor.isotropic(),
                    polarised,
                });
            };
            let error = errors.as_ref().map(|errors| errors[index]);
            Answer::Tensor(Site { atom_index, binding_energy_ev, tensor }, error)
        };
        wanted.iter().zip(tensors).enumerate().map(answer).collect()
    }

    /// Corrects the binding energies and gives the corrected tensors, if the model has corrections.
    fn correct(
        &self,
        network: &TensorNet,
        wanted: &[Wanted],
        output: &Output,
        binding_energies_ev: &mut [Option<f64>],
    ) -> Option<Vec<f32>> {
        if self.corrections.is_empty() {
            return None;
        }
        let correct = |(site, energy_ev): (&Wanted, &mut Option<f64>)| {
            let (edge, raw_ev) = (site.card.edge, (*energy_ev)?);
            let correction = self.corrections.get(&edge)?;
            *energy_ev = Some(correction.binding_energy_ev(edge, raw_ev));
            Some((correction, Correction::chemical_shift_ev(edge, raw_ev)))
        };
        let sites: Vec<_> = wanted.iter().zip(binding_energies_ev).map(correct).collect();
        let change = |site: usize, offset_ev| {
            let change =
                sites[site].map(|(correction, shift_ev)| correction.line(offset_ev, shift_ev));
            change.unwrap_or_default()
        };
        let tensors = || network.head.changed_tensors(&self.weights, output, change);
        Some(self.scaled(self.device().run(tensors)))
    }

    fn isd_answers(
        &self,
        network: &IsdPainn,
        group: &[&Structure],
        wanted: &[Wanted],
        directions: &[Direction],
    ) -> Vec<Answer> {
        let mut passes = Direction::AXES.to_vec();
        passes.extend(directions.iter().filter(|n| !Direction::AXES.contains(n)));
        let rows: Vec<usize> = wanted.iter().map(|site| site.row).collect();
        let atoms: usize = group.iter().map(|structure| structure.elements.len()).sum();
        let at_once = self.weights.batch_rows.map_or(passes.len(), |rows| (rows / atoms).max(1));
        let run = |passes: &[Direction]| {
            let passes = vec![passes; group.len()];
            self.scaled(self.device().run(|| network.forward(&self.weights, group, &passes, &rows)))
        };
        let runs: Vec<Vec<f32>> = passes.chunks(at_once).map(run).collect();
        let bins = wanted[0].card.grid.bins;
        let answer = |(index, site): (usize, &Wanted)| {
            let spectrum = |pass: usize| {
                let run = &runs[pass / at_once];
                &run[index * (run.len() / rows.len()) + pass % at_once * bins..][..bins]
            };
            let [x, y, z] = [0, 1, 2].map(spectrum);
            let along = |n| passes.iter().position(|pass| pass == n).map(spectrum);
            Answer::Curves(Curves {
                atom_index: site.atom_index,
                spectrum: (0..bins).map(|bin| (x[bin] + y[bin] + z[bin]) / 3.0).collect(),
                polarised: directions.iter().filter_map(along).map(<[f32]>::to_vec).collect(),
            })
        };
        wanted.iter().enumerate().map(answer).collect()
    }

    pub(super) fn raw_tensors(&self, network: &TensorNet, output: &Output) -> Vec<f32> {
        self.scaled(self.device().run(|| network.head.tensors(output)))
    }

    fn scaled(&self, spectra: Tensor) -> Vec<f32> {
        let (mut values, scale) =
            (ops::values(spectra), self.design.spectra.intensity_scale as f32);
        values.iter_mut().for_each(|value| *value *= scale);
        values
    }
}

fn file_answer(
    edges: &mut Vec<EdgePrediction>,
    card: &EdgeCard,
    directions: &[Direction],
    answer: Answer,
) {
    let place = edges.binary_search_by_key(&card.edge, |edge| edge.edge).unwrap_or_else(|place| {
        let (sites, expected_errors, curves) = Default::default();
        let (edge, grid, directions) = (card.edge, card.grid, directions.to_vec());
        edges.insert(
            place,
            EdgePrediction { edge, grid, directions, sites, expected_errors, curves },
        );
        place
    });
    match answer {
        Answer::Tensor(site, error) => {
            edges[place].sites.push(site);
            edges[place].expected_errors.extend(error);
        }
        Answer::Curves(curves) => edges[place].curves.push(curves),
    }
}
