//! Core-loss calculations of CASTEP 8, laid out as for the ISD-PaiNN paper.
//!
//! One site is three runs: the ground state `SEED_gs`, the core hole `SEED`, and the matrix elements
//! `SEED_elnes`. The absorbing atom's species is `C:ex`.

mod bands;
mod cell;
mod energy;
mod matrix;

use std::path::{Path, PathBuf};

use corehole_mol::Structure;
use corehole_spectra::Grid;

pub use energy::excitation_energy_ev;

use crate::error::InFile;
use crate::paper::{self, PAPER_SCALE, PAPER_SIGMA_EV};
use crate::{Dataset, Error, Labelled, Result, Split};
use bands::Bands;
use matrix::Matrix;

/// Two runs have the same atom if its positions agree this well.
const SAME_POSITION_ANGSTROM: f64 = 1e-3;
/// How far below a given folder runs are looked for.
const MAX_DEPTH: usize = 6;

/// The eigenvalues and transition strengths of a core-loss run.
#[derive(Clone, Debug)]
pub struct CoreLoss {
    bands: Bands,
    matrix: Matrix,
}

impl CoreLoss {
    /// Reads a `.eels_mat` file and the `.bands` file beside it.
    pub fn open(eels_mat: &Path) -> Result<Self> {
        let bands_path = eels_mat.with_extension("bands");
        let bands = Bands::parse(&read_text(&bands_path)?).in_file(&bands_path)?;
        let matrix =
            Matrix::parse(&std::fs::read(eels_mat).in_file(eels_mat)?).in_file(eels_mat)?;
        if matrix.sizes != bands.sizes {
            let (ours, theirs, other) = (matrix.sizes, bands.sizes, bands_path.display());
            return Err(Error::new(
                eels_mat,
                format!("it has {ours}, but {other} has {theirs}: they are of different runs"),
            ));
        }
        Ok(Self { bands, matrix })
    }

    /// The x, y and z spectra of each core orbital in Å²/eV, with the lowest empty state at `onset_ev`.
    pub fn spectra(&self, grid: Grid, onset_ev: f64, sigma_ev: f64) -> Vec<[Vec<f64>; 3]> {
        let spectra = (0..self.matrix.projectors).map(|projector| {
            let lines = self.bands.sets.iter().enumerate().flat_map(|(index, set)| {
                let states = set.eigenvalues_ev.iter().zip(self.matrix.strengths(index, projector));
                states.filter(|state| *state.0 >= self.bands.origin_ev).map(
                    |(energy_ev, strengths)| {
                        (
                            energy_ev - self.bands.origin_ev + onset_ev,
                            strengths.map(|strength| strength * set.weight),
                        )
                    },
                )
            });
            paper::smear(lines, grid, sigma_ev)
        });
        spectra.collect()
    }
}

/// Reads every site in or below these folders. Sites with the same atoms in the same places make one
/// molecule, whatever their order of atoms. All molecules are put in `split`.
pub fn import_castep(folders: &[PathBuf], split: Split) -> Result<Dataset> {
    let mut molecules: Vec<Labelled> = Vec::new();
    for folder in folders {
        let mut runs = Vec::new();
        find_runs(folder, MAX_DEPTH, &mut runs)?;
        if runs.is_empty() {
            return Err(Error::new(folder, "there is no .eels_mat file in or below this folder"));
        }
        for run in runs {
            add_site(&run, &mut molecules)?;
        }
    }
    for molecule in &mut molecules {
        molecule.split = Some(split);
        molecule.sites.sort_by_key(|site| site.atom_index);
    }
    Ok(Dataset { molecules, axes: Some(PAPER_SCALE) })
}

/// How many states a run has.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Sizes {
    k_points: usize,
    spins: usize,
    bands: usize,
}

impl std::fmt::Display for Sizes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{} k-points, {} spins and {} bands",
            self.k_points, self.spins, self.bands
        )
    }
}

fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path).in_file(path)?).into_owned())
}

fn find_runs(folder: &Path, depth: usize, runs: &mut Vec<PathBuf>) -> Result<()> {
    let entries = folder.read_dir().in_file(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<std::io::Result<Vec<PathBuf>>>().in_file(folder)?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    // Site 10 comes after site 9.
    paths.sort_by_cached_key(|path| (file_name(path).parse::<u64>().ok(), path.clone()));
    let has =
        |path: &Path, extension: &str| path.extension().is_some_and(|found| found == extension);
    for path in &paths {
        if path.is_dir() && depth > 0 {
            find_runs(path, depth - 1, runs)?;
        } else if has(path, "eels_mat") {
            if let Some(failure) = paths.iter().find(|path| has(path, "err")) {
                return Err(Error::new(failure, "CASTEP reported an error for this site"));
            }
            runs.push(path.clone());
        }
    }
    Ok(())
}

fn add_site(eels_mat: &Path, molecules: &mut Vec<Labelled>) -> Result<()> {
    let name = file_name(eels_mat);
    let Some((seed, _)) = name.rsplit_once("_elnes.").or(name.rsplit_once("_EELS.")) else {
        return Err(Error::new(eels_mat, "expected a name of the form SEED_elnes.eels_mat"));
    };
    let beside = |suffix: &str| eels_mat.with_file_name(format!("{seed}{suffix}"));
    let ground =
        Some(beside("-gs.castep")).filter(|path| path.exists()).unwrap_or(beside("_gs.castep"));
    let onset_ev = excitation_energy_ev(&ground, &beside(".castep"))?;
    let spectra = CoreLoss::open(eels_mat)?.spectra(PAPER_SCALE.grid, onset_ev, PAPER_SIGMA_EV);
    let [spectra] = &spectra[..] else {
        return Err(Error::new(
            eels_mat,
            format!("it has {} core orbitals; expected only the 1s of C:ex", spectra.len()),
        ));
    };
    let (structure, absorber) =
        cell::parse(&read_text(&beside(".cell"))?).in_file(&beside(".cell"))?;
    // The sites of one molecule are found one after another.
    let known = molecules.iter().enumerate().rev().find_map(|(index, molecule)| {
        Some((index, same_atom(&molecule.structure, &structure, absorber)?))
    });
    let (index, atom) = known.unwrap_or_else(|| {
        let name = molecule_name(eels_mat);
        molecules.push(paper::molecule(Structure { name, ..structure }, "castep"));
        (molecules.len() - 1, absorber)
    });
    if molecules[index].sites.iter().any(|site| site.atom_index == atom) {
        return Err(Error::new(
            eels_mat,
            "another run has the same molecule and the same excited atom",
        ));
    }
    molecules[index].sites.push(paper::site(atom, 1, spectra).in_file(eels_mat)?);
    Ok(())
}

/// Where an atom of `other` is in `known`, if the two are one structure.
fn same_atom(known: &Structure, other: &Structure, atom: usize) -> Option<usize> {
    let find = |atom: usize| {
        let is_near = |position: &[f64; 3]| {
            (0..3).all(|axis| {
                (position[axis] - other.positions_angstrom[atom][axis]).abs()
                    < SAME_POSITION_ANGSTROM
            })
        };
        known
            .positions_angstrom
            .iter()
            .position(is_near)
            .filter(|&found| known.elements[found] == other.elements[atom])
    };
    let count = other.elements.len();
    (known.elements.len() == count && (0..count).all(|atom| find(atom).is_some()))
        .then(|| find(atom))?
}

/// `NAME` for a run in `NAME/sites/3`, and otherwise the run's own folder.
fn molecule_name(eels_mat: &Path) -> String {
    let path = std::path::absolute(eels_mat).unwrap_or_else(|_| eels_mat.to_owned());
    let folders: Vec<String> = path.ancestors().skip(1).take(3).map(file_name).collect();
    let in_sites = folders.get(1).is_some_and(|folder| folder == "sites");
    folders.get(if in_sites { 2 } else { 0 }).cloned().unwrap_or_default()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
