//! Files as users saved them, against a table of what each must give.
//!
//! The folder's `expected.csv` has the columns `file`, `kind` (`structure` or `spectrum`), `expect`
//! (`ok`, `partial` or `refuse`), `frames`, `formula` (of each record in turn, or of the first) and
//! `rows`.

use std::path::Path;

use corehole::analysis::Sample;
use corehole::mol::Reader;
use corehole::spectra::measured::Measurement;
use corehole::{Model, Result};
use serde::Deserialize;

use crate::measured::rows;

#[derive(Deserialize)]
struct Expected {
    file: String,
    kind: String,
    expect: String,
    frames: Option<usize>,
    formula: String,
    rows: Option<usize>,
}

/// Each file of the folder, with how it departs from the table if it does.
pub fn check(folder: &Path) -> Result<Vec<(String, Option<String>)>> {
    let check = |expected: Expected| {
        let check = if expected.kind == "structure" { check_structures } else { check_spectrum };
        let departure = check(&folder.join(&expected.file), &expected).err();
        (expected.file, departure)
    };
    Ok(rows(&folder.join("expected.csv"))?.into_iter().map(check).collect())
}

fn check_structures(path: &Path, expected: &Expected) -> Result<(), String> {
    let reader = Reader::open(path).map_err(|cause| cause.to_string())?;
    let formulas: Vec<Option<String>> = reader
        .map(|record| Some(Model::embedded().prepare(&record.ok()?).ok()?.structure.formula()))
        .collect();
    same("records", Some(formulas.len()), expected.frames)?;
    for (found, formula) in formulas.iter().zip(expected.formula.split(' ')) {
        found.iter().try_for_each(|found| same("formula", found.as_str(), formula))?;
    }
    let outcome = match formulas.iter().flatten().count() {
        0 => "refuse",
        answered if answered < formulas.len() => "partial",
        _ => "ok",
    };
    same("outcome", outcome, &expected.expect)
}

fn check_spectrum(path: &Path, expected: &Expected) -> Result<(), String> {
    let measurement = Measurement::open(path).map_err(|cause| cause.to_string())?;
    let column = measurement.main_column();
    same("rows", Some(column.curve.values().len()), expected.rows)?;
    let is_usable = Sample::new(column, measurement.technique, None).is_ok();
    same("outcome", if is_usable { "ok" } else { "refuse" }, &expected.expect)
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what}: {found:?}, not {expected:?}")) }
}
