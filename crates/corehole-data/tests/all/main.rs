//! The crate's integration tests, as one binary.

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
