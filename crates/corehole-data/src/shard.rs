//! Shards on disk: `NAME.xyz` holds the molecules and `NAME.npz` their labels.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use corehole_mol::{Content, Reader, Structure};
use corehole_spectra::{Grid, Transitions};
use npyz::WriterBuilder;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::InFile;
use crate::{AxesScale, Dataset, Error, Label, Labelled, LabelledSite, Result};

const VERSION: i32 = 1;
const OFFSET_STEPS_PER_EV: f32 = 1e3;
const DIPOLE_STEPS_PER_BOHR: f32 = 2e4;

pub(crate) fn read(xyz: &Path) -> Result<Dataset> {
    let mut dataset = Dataset { molecules: read_molecules(xyz)?, axes: None };
    let npz = xyz.with_extension("npz");
    let archive = ZipArchive::new(BufReader::new(File::open(&npz).in_file(&npz)?));
    read_labels(&mut Arrays(archive.in_file(&npz)?), &mut dataset).in_file(&npz)?;
    Ok(dataset)
}

/// The structures of a file, each with its split, its SMILES and its other fields, but no sites.
pub(crate) fn read_molecules(path: &Path) -> Result<Vec<Labelled>> {
    let molecules = Reader::open(path).in_file(path)?.map(|record| {
        let record = record.in_file(path)?;
        let Content::Atoms(atoms) = record.content else {
            return Err(Error::new(path, "expected coordinates, not SMILES"));
        };
        let structure = Structure { name: record.name, ..atoms.structure };
        let mut info: BTreeMap<String, String> = record.fields.into_iter().collect();
        info.retain(|key, _| !["name", "Lattice", "pbc", "Properties"].contains(&key.as_str()));
        let split = info.remove("split").map(|word| word.parse()).transpose().in_file(path)?;
        Ok(Labelled { structure, split, smiles: info.remove("smiles"), info, sites: Vec::new() })
    });
    molecules.collect()
}

struct Arrays(ZipArchive<BufReader<File>>);

impl Arrays {
    /// The values of an array, which must number `length` if that is known.
    fn get<T: npyz::Deserialize>(
        &mut self,
        name: &str,
        length: Option<usize>,
    ) -> Result<Vec<T>, String> {
        let mut read = || -> io::Result<Vec<T>> {
            let entry = self.0.by_name(&format!("{name}.npy"))?;
            let array = npyz::NpyFile::new(BufReader::new(entry))?;
            if array.order() != npyz::Order::C {
                return Err(io::Error::other("it is in Fortran order"));
            }
            array.data().map_err(io::Error::other)?.collect()
        };
        let values = read().map_err(|cause| format!("array '{name}': {cause}"))?;
        match length {
            Some(length) if length != values.len() => {
                Err(format!("array '{name}' has {} values, not {length}", values.len()))
            }
            _ => Ok(values),
        }
    }
}

fn read_labels(arrays: &mut Arrays, dataset: &mut Dataset) -> Result<(), String> {
    let version = arrays.get::<i32>("version", Some(1))?[0];
    if version != VERSION {
        return Err(format!("the shard's format is version {version}; corehole reads {VERSION}"));
    }
    let molecules = arrays.get::<i32>("molecule", None)?;
    let sites = molecules.len();
    let atoms = arrays.get::<i32>("atom", Some(sites))?;
    let (labels, multiplicities) = if arrays.0.index_for_name("spectra.npy").is_some() {
        let (axes, labels) = read_axes(arrays, sites)?;
        dataset.axes = Some(axes);
        (labels, arrays.get("multiplicity", Some(sites))?)
    } else {
        (read_transitions(arrays, sites)?, vec![1; sites])
    };
    for (site, (label, multiplicity)) in labels.into_iter().zip(multiplicities).enumerate() {
        let (index, atom_index) = (molecules[site] as usize, atoms[site] as usize);
        let molecule = dataset.molecules.get_mut(index);
        let Some(molecule) = molecule.filter(|found| found.edge_of_atom(atom_index).is_some())
        else {
            return Err(format!(
                "site {site} is atom {} of molecule {}, which is no C, N or O in the .xyz file",
                atoms[site], molecules[site]
            ));
        };
        molecule.sites.push(LabelledSite { atom_index, multiplicity, label });
    }
    match dataset.molecules.iter().position(|molecule| molecule.sites.is_empty()) {
        Some(index) => Err(format!("molecule {index} of the .xyz file has no labelled site")),
        None => Ok(()),
    }
}

fn read_transitions(arrays: &mut Arrays, sites: usize) -> Result<Vec<Label>, String> {
    let thresholds = arrays.get::<f32>("threshold", Some(sites))?;
    let counts = arrays.get::<i32>("count", Some(sites))?;
    if counts.iter().any(|&count| count < 0) || !thresholds.iter().all(|ev| ev.is_finite()) {
        return Err("a count is negative or a threshold is not finite".into());
    }
    let total = counts.iter().map(|&count| count as usize).sum();
    let offsets = arrays.get::<i16>("offset", Some(total))?;
    let dipoles = arrays.get::<i16>("dipole", Some(3 * total))?;
    let mut offsets = offsets.iter().map(|&steps| f32::from(steps) / OFFSET_STEPS_PER_EV);
    let mut dipoles = (dipoles.as_chunks::<3>().0.iter())
        .map(|dipole| dipole.map(|steps| f32::from(steps) / DIPOLE_STEPS_PER_BOHR));
    let labels = thresholds.iter().zip(counts).map(|(&threshold, count)| {
        Label::Transitions(Transitions {
            threshold_ev: threshold.into(),
            offsets_ev: offsets.by_ref().take(count as usize).collect(),
            dipoles_bohr: dipoles.by_ref().take(count as usize).collect(),
        })
    });
    Ok(labels.collect())
}

fn read_axes(arrays: &mut Arrays, sites: usize) -> Result<(AxesScale, Vec<Label>), String> {
    let energies_ev = arrays.get::<f64>("energies", None)?;
    let intensity_unit = arrays.get::<f64>("unit", Some(1))?[0];
    let grid = match energies_ev[..] {
        [start_ev, .., end_ev] if start_ev < end_ev && intensity_unit > 0.0 => {
            Grid { start_ev, end_ev, bins: energies_ev.len() }
        }
        _ => return Err("the energies must rise and the unit must be positive".into()),
    };
    let spectra = arrays.get::<f32>("spectra", Some(sites * 3 * grid.bins))?;
    if !spectra.iter().all(|value| value.is_finite()) {
        return Err("array 'spectra' holds a value that is not finite".into());
    }
    let labels = spectra.chunks(3 * grid.bins).map(|site| Label::Axes(site.to_vec())).collect();
    Ok((AxesScale { grid, intensity_unit }, labels))
}

pub(crate) fn write_axes(dataset: &Dataset, xyz: &Path) -> Result<()> {
    let axes = dataset.axes.ok_or_else(|| Error::new(xyz, "the labels are not axis spectra"))?;
    let write = || -> io::Result<()> {
        let folder = xyz.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let scratch = TempDir::new_in(folder)?;
        let (new_xyz, new_npz) = (scratch.path().join("xyz"), scratch.path().join("npz"));
        write_file(&new_xyz, |out| write_molecules(&dataset.molecules, out))?;
        write_file(&new_npz, |out| write_labels(&dataset.molecules, axes, out))?;
        // Old molecules must never be seen with new labels.
        if xyz.exists() {
            fs::remove_file(xyz)?;
        }
        fs::rename(new_npz, xyz.with_extension("npz"))?;
        fs::rename(new_xyz, xyz)
    };
    write().in_file(xyz)
}

fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write(&mut out)?;
    out.into_inner()?.sync_all()
}

fn write_molecules(molecules: &[Labelled], mut out: impl Write) -> io::Result<()> {
    molecules.iter().try_for_each(|molecule| {
        let split = molecule.split.map(|split| split.to_string());
        let known = [("smiles", &molecule.smiles), ("split", &split)];
        let fields: Vec<(&str, &str)> = (known.into_iter())
            .filter_map(|(key, value)| Some((key, value.as_deref()?)))
            .chain(molecule.info.iter().map(|(key, value)| (key.as_str(), value.as_str())))
            .collect();
        molecule.structure.write_xyz(&mut out, &fields)
    })
}

fn write_labels(molecules: &[Labelled], axes: AxesScale, out: impl Write + Seek) -> io::Result<()> {
    let sites = || molecules.iter().flat_map(|molecule| &molecule.sites);
    let owners = molecules.iter().zip(0i32..).flat_map(|(owner, i)| vec![i; owner.sites.len()]);
    let spectra = sites().flat_map(|site| match &site.label {
        Label::Axes(values) => values.as_slice(),
        Label::Transitions(_) => &[],
    });
    let (count, bins) = (sites().count() as u64, axes.grid.bins as u64);
    let mut zip = ZipWriter::new(out);
    write_array(&mut zip, "version", &[], [VERSION])?;
    write_array(&mut zip, "molecule", &[count], owners)?;
    write_array(&mut zip, "atom", &[count], sites().map(|site| site.atom_index as i32))?;
    write_array(&mut zip, "multiplicity", &[count], sites().map(|site| site.multiplicity))?;
    write_array(&mut zip, "energies", &[bins], axes.grid.energies_ev())?;
    write_array(&mut zip, "unit", &[], [axes.intensity_unit])?;
    write_array(&mut zip, "spectra", &[count, 3, bins], spectra.copied())?;
    zip.finish()?;
    Ok(())
}

fn write_array<T: npyz::AutoSerialize>(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    shape: &[u64],
    values: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    // Spectra in floating point hardly compress.
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    zip.start_file(format!("{name}.npy"), options.large_file(true))?;
    let options = npyz::WriteOptions::new().default_dtype().shape(shape);
    let mut array = options.writer(BufWriter::new(zip)).begin_nd()?;
    array.extend(values)?;
    array.finish()
}
