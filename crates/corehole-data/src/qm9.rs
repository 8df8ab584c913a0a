//! QM9's geometries, by id.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use corehole_mol::Structure;
use rayon::prelude::*;

use crate::dataset::files_in;
use crate::error::InFile;
use crate::{Error, Labelled, Result, shard};

/// The ids that start the lines of a text file, such as QM9's `uncharacterized.txt`.
pub fn read_qm9_ids(path: &Path) -> Result<BTreeSet<u32>> {
    let text = std::fs::read_to_string(path).in_file(path)?;
    let first_word = |line: &str| {
        line.trim_start_matches(['\u{feff}', ' ', '\t'])
            .split([' ', '\t', ',', ';'])
            .next()?
            .parse()
            .ok()
    };
    let ids: BTreeSet<u32> = text.split(['\n', '\r']).filter_map(first_word).collect();
    if ids.is_empty() { Err(Error::new(path, "no line starts with a QM9 id")) } else { Ok(ids) }
}

/// The structures of one file, or of the `.xyz` files of a folder.
pub(crate) fn read_geometries(path: &Path) -> Result<HashMap<u32, Structure>> {
    let paths = if path.is_dir() { files_in(path, "xyz")? } else { vec![path.to_owned()] };
    let files: Vec<_> = paths.par_iter().map(|path| shard::read_molecules(path)).collect();
    let mut geometries = HashMap::new();
    for (path, molecules) in paths.iter().zip(files) {
        for (index, molecule) in molecules?.into_iter().enumerate() {
            let fault = |cause: &str| Error::new(path, format!("record {}: {cause}", index + 1));
            let id = id(&molecule).ok_or_else(|| {
                fault("no QM9 id; expected a title such as 'gdb 12' or 'qm9_id=12'")
            })?;
            if geometries.insert(id, molecule.structure).is_some() {
                return Err(fault(&format!("QM9 molecule {id} is given twice")));
            }
        }
    }
    Ok(geometries)
}

fn id(molecule: &Labelled) -> Option<u32> {
    let name = molecule.structure.name.to_ascii_lowercase();
    let from_name =
        || ["gdb", "qm9", "dsgdb9nsd"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let text = molecule.info.get("qm9_id").map(String::as_str).or_else(from_name)?;
    text.trim_start_matches([' ', '_', '-']).split([' ', '.']).next()?.parse().ok()
}
