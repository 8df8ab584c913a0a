//! Attentive FP's embedded model, and tables of molecules to train it on.

use std::path::Path;
use std::sync::OnceLock;

use corehole_data::Split;
use corehole_mol::{Reader, Record, RecordError};
use corehole_nn::{PropertyModel, PropertyRow, PropertyTable};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::{Error, Result, stream};

/// Columns that may hold numbers but are no property.
const LABELS: [&str; 9] =
    ["", "id", "idx", "index", "record_index", "name", "cid", "fold", "unnamed: 0"];

/// Attentive FP trained on QM9's 12 properties.
pub fn embedded_property_model() -> &'static PropertyModel {
    static MODEL: OnceLock<PropertyModel> = OnceLock::new();
    MODEL.get_or_init(|| {
        let bytes = include_bytes!("../models/attentive-fp.safetensors");
        PropertyModel::from_bytes(bytes).expect("the embedded model is whole")
    })
}

/// Reads molecules and their properties, and returns the rows that could not be used beside them.
///
/// With no `targets`, every column that mostly holds numbers is one, apart from identifiers. A `split`
/// column is followed. Without one the rows are split 8 : 1 : 1 at random, the same way every time.
pub fn read_property_table(
    path: &Path,
    targets: &[String],
) -> Result<(PropertyTable, Vec<RecordError>)> {
    let mut reader = Reader::open(path).map_err(|cause| Error::input(path, cause))?;
    let first: Vec<_> = reader.by_ref().take(1000).collect();
    let sample: Vec<&Record> = first.iter().flatten().collect();
    let mark = decimal_mark(&sample);
    let targets =
        if targets.is_empty() { numeric_columns(&sample, mark) } else { targets.to_vec() };
    if targets.is_empty() {
        return Err(Error::input(path, "no column holds numbers to train on"));
    }
    let has = |column: &str| sample.iter().any(|record| record.field(column).is_some());
    if let Some(missing) = targets.iter().find(|target| !has(target)) {
        return Err(Error::input(path, format!("there is no column {missing}")));
    }
    let has_split = has("split");
    let row = |record: &Record| {
        let value = |target: &String| {
            let cell = record.field(target).unwrap_or_default();
            number(cell, mark)
                .ok_or_else(|| record.error(format!("{target} is {cell:?}, not a number")))
        };
        let split = if has_split {
            record.field("split").unwrap_or_default().parse()
        } else {
            Ok(Split::Train)
        };
        Ok(PropertyRow {
            molecule: record.graph().map_err(|refusal| record.error(refusal))?,
            values: targets.iter().map(value).collect::<Result<_, _>>()?,
            split: split.map_err(|cause| record.error(cause))?,
        })
    };
    let (mut rows, mut refused) = (Vec::new(), Vec::new());
    stream(
        first.into_iter().chain(reader),
        |records| records.iter().map(row).collect(),
        |outcome| {
            match outcome {
                Ok(row) => rows.push(row),
                Err(error) => refused.push(error),
            }
            Ok::<_, Error>(())
        },
    )?;
    if !has_split {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let tenth = rows.len() / 10;
        for (place, &row) in order[..2 * tenth].iter().enumerate() {
            rows[row].split = if place < tenth { Split::Test } else { Split::Valid };
        }
    }
    Ok((PropertyTable { targets, rows }, refused))
}

/// A comma, if some cell can only be a number with a decimal comma and none has a decimal point.
/// `1,234` alone could as well be a thousand, and stays no number.
fn decimal_mark(sample: &[&Record]) -> char {
    let mut cells = sample.iter().flat_map(|record| &record.fields).map(|field| field.1.trim());
    let has_point = cells.clone().any(|cell| cell.contains('.') && number(cell, '.').is_some());
    let needs_comma = |cell: &str| {
        let is_grouped = |(whole, rest): (&str, &str)| {
            rest.len() == 3 && !whole.trim_start_matches('-').starts_with('0')
        };
        number(cell, ',').is_some() && cell.split_once(',').is_some_and(|parts| !is_grouped(parts))
    };
    if !has_point && cells.any(needs_comma) { ',' } else { '.' }
}

fn number(cell: &str, decimal_mark: char) -> Option<f64> {
    cell.trim().replace(decimal_mark, ".").parse().ok().filter(|value: &f64| value.is_finite())
}

fn numeric_columns(sample: &[&Record], decimal_mark: char) -> Vec<String> {
    let is_target = |column: &&String| {
        let name = column.trim().to_lowercase();
        let is_label =
            LABELS.contains(&name.as_str()) || name.ends_with("_id") || name.ends_with(" id");
        let numbers =
            sample.iter().filter_map(|record| number(record.field(column)?, decimal_mark)).count();
        !is_label && 2 * numbers > sample.len()
    };
    let columns = sample.iter().take(1).flat_map(|record| &record.fields).map(|field| &field.0);
    columns.filter(is_target).cloned().collect()
}
