//! The crate's integration tests, as one binary.

mod castep;
mod hdf5;
mod shards;

use std::path::{Path, PathBuf};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// A scratch copy of one folder of test data.
fn copy_of(name: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in data(name).read_dir().unwrap().map(Result::unwrap) {
        std::fs::write(copy.path().join(entry.file_name()), std::fs::read(entry.path()).unwrap())
            .unwrap();
    }
    copy
}

#[track_caller]
fn assert_fails<T>(result: corehole_data::Result<T>, words: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(words), "{message}");
}

fn golden(folder: &str) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(data(folder).join("expected.json")).unwrap()).unwrap()
}

/// Compares with nested lists of numbers, to 1e-5 of their peak.
#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f64>, expected: &serde_json::Value) {
    fn flatten(value: &serde_json::Value) -> Vec<f64> {
        value.as_array().map_or_else(
            || vec![value.as_f64().unwrap()],
            |items| items.iter().flat_map(flatten).collect(),
        )
    }
    let (found, expected): (Vec<f64>, _) = (found.into_iter().collect(), flatten(expected));
    let peak = expected.iter().copied().fold(0.0, f64::max);
    assert!(found.len() == expected.len() && peak > 0.0);
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-5 * peak, "{found} is not {expected}");
    }
}

/// A site's spectra in the unit of the files.
fn unscaled(site: &corehole_data::LabelledSite) -> Vec<f64> {
    let corehole_data::Label::Axes(values) = &site.label else { panic!("axis spectra") };
    values
        .iter()
        .map(|&value| f64::from(value) * corehole_data::PAPER_SCALE.intensity_unit)
        .collect()
}

/// Replaces some text in a file.
fn edit(path: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains(old));
    std::fs::write(path, text.replace(old, new)).unwrap();
}
