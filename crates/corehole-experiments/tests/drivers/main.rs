//! Each driver, run on a few molecules.

mod accuracy;
mod isd_painn;
mod measured;
mod normalisation;
mod selection;

use std::path::{Path, PathBuf};

use corehole_experiments::Lab;
use tempfile::TempDir;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn scratch_lab() -> (TempDir, Lab) {
    let folder = TempDir::new().unwrap();
    let lab = Lab::new(folder.path(), |_| ());
    (folder, lab)
}

/// The cells of one column of a CSV file without quotes.
fn column(path: &Path, name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let index = rows.next().unwrap().iter().position(|heading| *heading == name).unwrap();
    rows.map(|row| row[index].to_owned()).collect()
}

fn numbers(path: &Path, name: &str) -> Vec<f64> {
    column(path, name).iter().map(|cell| cell.parse().unwrap()).collect()
}
