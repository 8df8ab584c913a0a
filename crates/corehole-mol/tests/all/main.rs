//! The integration tests of the readers and the screen, as one binary.

mod formats;
mod mutation;
mod repairs;
mod screening;
mod tables;

use std::io::Cursor;
use std::path::{Path, PathBuf};

use corehole_mol::{Element, Format, Options, Prepared, Reader, Record};

const ELEMENTS: [Element; 7] =
    [Element::H, Element::C, Element::N, Element::O, Element::F, Element::S, Element::CL];

/// The same molecule in every structure format.
const EXTENSIONS: [&str; 8] = ["xyz", "extxyz", "sdf", "mol", "mol2", "pdb", "gjf", "inp"];

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn text(name: &str) -> String {
    std::fs::read_to_string(data("input").join(name)).unwrap()
}

fn sample(extension: &str) -> String {
    text(&format!("chloroethene.{extension}"))
}

/// Each record or its message. A file that cannot be opened is one message.
fn records(bytes: impl Into<Vec<u8>>, format: Option<Format>) -> Vec<Result<Record, String>> {
    match Reader::new(Cursor::new(bytes.into()), format) {
        Ok(reader) => reader.map(|record| record.map_err(|error| error.to_string())).collect(),
        Err(error) => vec![Err(error.to_string())],
    }
}

fn prepared(bytes: impl Into<Vec<u8>>) -> Vec<Result<Prepared, String>> {
    let prepare = |record: Record| {
        record.prepare(&Options::new(ELEMENTS)).map_err(|refusal| record.error(refusal).to_string())
    };
    records(bytes, None).into_iter().map(|record| record.and_then(prepare)).collect()
}

#[track_caller]
fn only(bytes: impl Into<Vec<u8>>) -> Prepared {
    let mut all = prepared(bytes);
    assert_eq!(all.len(), 1, "{all:?}");
    all.remove(0).unwrap()
}

/// Each record must have this formula or, after a `!`, be refused in these words.
#[track_caller]
fn check(bytes: impl Into<Vec<u8>>, expected: &[&str]) {
    let found: Vec<_> = prepared(bytes)
        .into_iter()
        .map(|record| record.map(|done| done.structure.formula()))
        .collect();
    let matches = |(found, expected): (&Result<String, String>, &&str)| match (
        found,
        expected.strip_prefix('!'),
    ) {
        (Ok(formula), None) => formula == expected,
        (Err(message), Some(words)) => message.contains(words),
        _ => false,
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(matches),
        "{found:?} is not {expected:?}"
    );
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}
