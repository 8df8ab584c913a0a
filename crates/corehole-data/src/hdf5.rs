//! The three HDF5 files of the C K-edge data set (Shibata et al., Sci. Data 9, 214, 2022).

use std::collections::BTreeSet;
use std::path::Path;

use corehole_mol::{Element, Structure};
use corehole_spectra::{Curve, Grid};
use hdf5_reader::Hdf5File;
use hdf5_reader::group::Group;
use rayon::prelude::*;

use crate::error::InFile;
use crate::paper::{self, PAPER_SCALE, PAPER_SIGMA_EV};
use crate::{Dataset, Error, Labelled, LabelledSite, Result, qm9, random_split};

/// No real array comes near this, and a damaged one is refused before it is allocated.
const MAX_ARRAY_VALUES: u64 = 1 << 24;

/// Which of the file's molecules to leave out.
#[derive(Clone, Debug, Default)]
pub struct Hdf5Options {
    /// QM9 ids. The paper leaves out those that failed QM9's consistency check.
    pub excluded: BTreeSet<u32>,
    /// Whether molecules without a geometry are left out too, rather than being an error.
    pub skip_missing: bool,
}

/// A molecule's mean spectrum over its carbons.
#[derive(Clone, Debug, PartialEq)]
pub struct MolecularSpectra {
    /// The molecule's number in QM9.
    pub qm9_id: u32,
    /// The x, y and z spectra, `[3][bins]`, on the grid and in the unit of [`PAPER_SCALE`].
    pub spectra: Vec<f32>,
}

/// Reads `site_spectra_0.5eV.hdf5` or `site_eigen_dsf.hdf5`, with QM9's geometries from one XYZ or
/// SDF file or a folder of XYZ files. The molecules are ordered by id and get the paper's random split.
pub fn import_hdf5(path: &Path, geometries: &Path, options: &Hdf5Options) -> Result<Dataset> {
    let mut groups = molecule_groups(path)?;
    groups.retain(|(id, _)| !options.excluded.contains(id));
    let structures = qm9::read_geometries(geometries)?;
    let missing: Vec<u32> =
        groups.iter().map(|group| group.0).filter(|id| !structures.contains_key(id)).collect();
    if let Some(first) = missing.first().filter(|_| !options.skip_missing) {
        let (count, file) = (missing.len(), path.display());
        let cause =
            format!("no geometry for {count} of the molecules of {file}, first QM9 id {first}");
        return Err(Error::new(geometries, cause));
    }
    let read = |(id, group): &(u32, Group)| {
        let molecule = molecule(*id, group, structures.get(id)?.clone());
        Some(molecule.map_err(|cause| format!("molecule {id}: {cause}")))
    };
    let molecules: Vec<_> = groups.par_iter().filter_map(read).collect();
    let mut molecules = molecules.into_iter().collect::<Result<Vec<_>, _>>().in_file(path)?;
    molecules.retain(|molecule| !molecule.sites.is_empty());
    if molecules.is_empty() {
        return Err(Error::new(path, "no molecule with a site and a geometry is left"));
    }
    let mut dataset = Dataset { molecules, axes: Some(PAPER_SCALE) };
    dataset.assign(random_split(dataset.molecules.len(), 0));
    Ok(dataset)
}

/// Reads `mol_spectra_0.5eV.hdf5`, by rising id. It has no sites, so nothing can be trained on it.
pub fn read_molecular_spectra(path: &Path) -> Result<Vec<MolecularSpectra>> {
    let read = |&(qm9_id, ref group): &(u32, Group)| {
        let spectra = stored_spectra(group, 0.0).and_then(|spectra| paper::scaled(&spectra));
        let spectra = spectra.map_err(|cause| format!("molecule {qm9_id}: {cause}"));
        Ok(MolecularSpectra { qm9_id, spectra: spectra.in_file(path)? })
    };
    molecule_groups(path)?.par_iter().map(read).collect()
}

fn molecule_groups(path: &Path) -> Result<Vec<(u32, Group)>> {
    let bytes = path.metadata().in_file(path)?.len();
    let damaged = |error| format!("not an HDF5 file, or a truncated or damaged one: {error}");
    let file = Hdf5File::open(path).map_err(damaged).in_file(path)?;
    let whole_bytes = file.superblock().eof_address;
    if bytes < whole_bytes {
        return Err(Error::new(
            path,
            format!("the file is truncated: it has {bytes} of {whole_bytes} bytes"),
        ));
    }
    numbered_groups(&file.root_group().map_err(damaged).in_file(path)?).in_file(path)
}

fn numbered_groups(parent: &Group) -> Result<Vec<(u32, Group)>, String> {
    let groups = parent.groups().map_err(|error| format!("the file is damaged: {error}"))?;
    let numbered = groups.into_iter().map(|group| match group.name().parse() {
        Ok(number) => Ok((number, group)),
        Err(_) => Err(format!(
            "group {:?} is not a number, so this is not the C K-edge data set",
            group.name()
        )),
    });
    let mut numbered = numbered.collect::<Result<Vec<(u32, Group)>, _>>()?;
    numbered.sort_by_key(|group| group.0);
    Ok(numbered)
}

fn molecule(id: u32, group: &Group, structure: Structure) -> Result<Labelled, String> {
    let sites = numbered_groups(group)?;
    if sites.is_empty() && group.dataset("spectrum").is_ok() {
        return Err("these are spectra of whole molecules; training needs site_spectra_0.5eV.hdf5 or site_eigen_dsf.hdf5".into());
    }
    let mut molecule = paper::molecule(Structure { name: format!("qm9-{id}"), ..structure }, "qm9");
    let (elements, formula) = (&molecule.structure.elements, molecule.structure.formula());
    for (atom, group) in sites {
        if elements.get(atom as usize) != Some(&Element::C) {
            return Err(format!(
                "site {atom} is no carbon in its geometry, {formula}: the files do not match"
            ));
        }
        let site = site(atom as usize, &group).map_err(|cause| format!("site {atom}: {cause}"))?;
        molecule.sites.push(site);
    }
    let stood_for: u64 = molecule.sites.iter().map(|site| u64::from(site.multiplicity)).sum();
    if stood_for > elements.iter().filter(|&&element| element == Element::C).count() as u64 {
        return Err(format!(
            "its sites stand for {stood_for} carbons, but its geometry is {formula}: the files do not match"
        ));
    }
    Ok(molecule)
}

fn site(atom_index: usize, group: &Group) -> Result<LabelledSite, String> {
    let onset_ev = attribute(group, "excitation_energy")?;
    let spectra = if group.attribute("n_electron").is_ok() && group.dataset("spectrum").is_err() {
        smeared_lines(group, onset_ev)?
    } else {
        stored_spectra(group, onset_ev)?
    };
    paper::site(atom_index, attribute(group, "multiplicity")? as u32, &spectra)
}

/// The columns of `spectrum` are the mean, x, y and z.
fn stored_spectra(group: &Group, onset_ev: f64) -> Result<[Vec<f64>; 3], String> {
    let energies_ev = array(group, "energies", &[])?;
    let table = array(group, "spectrum", &[energies_ev.len(), 4])?;
    let columns = [1, 2, 3].map(|column| table.iter().skip(column).step_by(4).copied().collect());
    on_paper_grid(&energies_ev, &columns, onset_ev)
}

/// Goes by way of the authors' 0.1 eV grid, so that both site files give the same spectra.
fn smeared_lines(group: &Group, onset_ev: f64) -> Result<[Vec<f64>; 3], String> {
    const MARGIN_EV: f64 = 5.0;
    const BINS_PER_EV: f64 = 10.0;
    const SPINS: f64 = 2.0;
    let eigenvalues_ev = array(group, "eigenvalues", &[])?;
    let strengths = array(group, "dsf", &[eigenvalues_ev.len(), 3])?;
    let lowest_empty = (attribute(group, "n_electron")? as usize).saturating_sub(1) / 2;
    let &origin_ev =
        eigenvalues_ev.get(lowest_empty).ok_or("there are fewer bands than the electrons fill")?;
    let lines =
        eigenvalues_ev.iter().zip(strengths.as_chunks::<3>().0).filter(|line| *line.0 >= origin_ev);
    let lines = lines.map(|(energy_ev, strengths)| {
        (energy_ev - origin_ev, strengths.map(|strength| SPINS * strength))
    });
    let highest_ev = lines.clone().map(|line| line.0).fold(0.0, f64::max);
    let needed_ev = (PAPER_SCALE.grid.end_ev - onset_ev).clamp(0.0, PAPER_SCALE.grid.end_ev);
    let stop_ev = (highest_ev.min(needed_ev) + MARGIN_EV).ceil();
    let bins = ((stop_ev + MARGIN_EV) * BINS_PER_EV) as usize;
    let grid = Grid { start_ev: -MARGIN_EV, end_ev: stop_ev - 1.0 / BINS_PER_EV, bins };
    on_paper_grid(&grid.energies_ev(), &paper::smear(lines, grid, PAPER_SIGMA_EV), onset_ev)
}

/// Linear between the stored energies, and 0 beyond them.
fn on_paper_grid(
    energies_ev: &[f64],
    spectra: &[Vec<f64>; 3],
    onset_ev: f64,
) -> Result<[Vec<f64>; 3], String> {
    let [x, y, z] = spectra.each_ref().map(|values| {
        let curve = Curve::new(energies_ev, values).map_err(|error| error.to_string())?;
        let at =
            |energy_ev| if curve.range().contains(energy_ev) { curve.at(energy_ev) } else { 0.0 };
        Ok::<_, String>(PAPER_SCALE.grid.energies_ev().iter().map(|ev| at(ev - onset_ev)).collect())
    });
    Ok([x?, y?, z?])
}

fn attribute(group: &Group, name: &str) -> Result<f64, String> {
    match group.attribute(name).and_then(|attribute| attribute.read_as_f64()) {
        Ok(value) if value.is_finite() && value > 0.0 => Ok(value),
        Ok(value) => Err(format!("attribute '{name}' is {value}")),
        Err(error) => Err(format!("attribute '{name}': {error}")),
    }
}

/// A finite array in single or double precision, of this shape or, without one, a list.
fn array(group: &Group, name: &str, shape: &[usize]) -> Result<Vec<f64>, String> {
    let unreadable = |error| format!("array '{name}': {error}");
    let dataset = group.dataset(name).map_err(unreadable)?;
    let found = dataset.shape();
    let fits = if shape.is_empty() {
        found.len() == 1
    } else {
        found.iter().map(|&size| size as usize).eq(shape.iter().copied())
    };
    if !fits || dataset.num_elements().map_err(unreadable)? > MAX_ARRAY_VALUES {
        return Err(format!("array '{name}' has the unexpected shape {found:?}"));
    }
    let values: Vec<f64> = match dataset.raw_element_size().map_err(unreadable)? {
        4 => dataset
            .read_array::<f32>()
            .map_err(unreadable)?
            .iter()
            .map(|&value| value.into())
            .collect(),
        _ => dataset.read_array::<f64>().map_err(unreadable)?.iter().copied().collect(),
    };
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(format!("array '{name}' holds a value that is not finite"))
    }
}
