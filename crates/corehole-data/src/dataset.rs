//! Labelled molecules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use corehole_mol::Structure;
use corehole_spectra::{Edge, Grid, Transitions};
use rayon::prelude::*;

use crate::error::InFile;
use crate::{Error, Result, Split, shard};

/// Molecules whose labels are all of one kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The molecules, by shard name and then in their shard's order.
    pub molecules: Vec<Labelled>,
    /// Present when the labels are [`Label::Axes`].
    pub axes: Option<AxesScale>,
}

/// The grid and the unit of [`Label::Axes`] spectra.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AxesScale {
    /// The energies of the bins.
    pub grid: Grid,
    /// Multiply a spectrum by this to get the unit of the files that it was imported from.
    pub intensity_unit: f64,
}

/// A structure with labels on some of its atoms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labelled {
    /// The atoms, in the frame that the labels refer to.
    pub structure: Structure,
    /// The part that it was assigned to.
    pub split: Option<Split>,
    /// Its SMILES, whose atom order need not be the structure's.
    pub smiles: Option<String>,
    /// The other `key=value` pairs of its comment line, such as `source`.
    pub info: BTreeMap<String, String>,
    /// The labelled atoms, each a C, N or O.
    pub sites: Vec<LabelledSite>,
}

/// One absorbing atom.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledSite {
    /// Its index in the structure.
    pub atom_index: usize,
    /// How many equivalent atoms it stands for in an average over orientations; 1 if all are labelled.
    pub multiplicity: u32,
    /// What was computed for it.
    pub label: Label,
}

/// What is known of a site's spectrum.
#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    /// Its transitions, which give the whole tensor.
    Transitions(Transitions),
    /// Its x, y and z spectra, `[3][bins]`, on the grid of [`Dataset::axes`].
    Axes(Vec<f32>),
}

impl Dataset {
    /// Reads a folder of shards, a folder with a `labelled` subfolder, or either file of one shard.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let paths = shard_paths(path.as_ref())?;
        let shards: Vec<Result<Self>> = paths.par_iter().map(|path| shard::read(path)).collect();
        let mut dataset = Self::default();
        for (index, shard) in shards.into_iter().enumerate() {
            let shard = shard?;
            if index > 0 && shard.axes != dataset.axes {
                let first = paths[0].display();
                let cause = format!("its kind of label, grid or unit differs from that of {first}");
                return Err(Error::new(&paths[index], cause));
            }
            dataset.axes = shard.axes;
            dataset.molecules.extend(shard.molecules);
        }
        Ok(dataset)
    }

    /// The energies on which the spectra of this edge are compared.
    pub fn grid(&self, edge: Edge) -> Grid {
        self.axes.map_or(edge.grid(), |axes| axes.grid)
    }

    /// The molecules of one part.
    pub fn part(&self, split: Split) -> impl Iterator<Item = &Labelled> {
        self.molecules.iter().filter(move |molecule| molecule.split == Some(split))
    }

    /// Gives the molecules new parts, such as those of [`random_split`](crate::random_split).
    pub fn assign(&mut self, splits: impl IntoIterator<Item = Split>) {
        for (molecule, split) in self.molecules.iter_mut().zip(splits) {
            molecule.split = Some(split);
        }
    }

    /// Writes a data set of [`Label::Axes`] as the shard `folder/name`, whole or not at all.
    pub fn write_axes_shard(&self, folder: &Path, name: &str) -> Result<()> {
        shard::write_axes(self, &folder.join(format!("{name}.xyz")))
    }
}

impl Labelled {
    /// The edge of one of its sites.
    ///
    /// # Panics
    /// If the site is not a C, N or O of this molecule, which [`Dataset::open`] rules out.
    pub fn edge(&self, site: &LabelledSite) -> Edge {
        self.edge_of_atom(site.atom_index).expect("a site is a C, N or O atom")
    }

    pub(crate) fn edge_of_atom(&self, atom_index: usize) -> Option<Edge> {
        Edge::from_atomic_number(self.structure.elements.get(atom_index)?.number())
    }
}

/// The `.xyz` file of each shard, sorted. The `.npz` is written first, so these shards are whole.
fn shard_paths(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.metadata().in_file(path)?.is_dir() {
        return Ok(vec![path.with_extension("xyz")]);
    }
    let subfolder = path.join("labelled");
    let paths = files_in(if subfolder.is_dir() { &subfolder } else { path }, "xyz")?;
    if paths.is_empty() {
        return Err(Error::new(path, "the folder holds no shards (NAME.xyz with NAME.npz)"));
    }
    Ok(paths)
}

/// The files of a folder that have this extension, sorted, without hidden ones.
pub(crate) fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir().in_file(folder)? {
        let entry = entry.in_file(folder)?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && entry.path().extension().is_some_and(|found| found == extension) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
