//! Telling energies from intensities, and the spectrum from the monitors beside it.

use super::{Column, Measurement, ReadError, Technique, table::Table};
use crate::{Curve, Window};

/// A column whose values run one way.
struct Axis {
    index: usize,
    range: Window,
    is_named: bool,
    is_row_number: bool,
}

/// Gives each intensity column the nearest energy column on its left, or on its right in a table
/// that ends with one.
pub(super) fn pair_with_energies(mut table: Table) -> Result<Measurement, ReadError> {
    let axes = energy_columns(&table)?;
    for &index in &axes {
        if has_word(&table.names[index], &["kev"]) {
            table.columns[index].iter_mut().for_each(|energy| *energy *= 1e3);
        }
    }
    derive_absorption(&mut table);
    let is_mirrored = axes[0] > 0 && axes.last() == Some(&(table.columns.len() - 1));
    let mut columns = Vec::new();
    for (index, values) in table.columns.iter().enumerate() {
        let Err(right) = axes.binary_search(&index) else { continue };
        if index < axes[0] && is_row_number(values) {
            continue;
        }
        let energies_ev =
            &table.columns[axes[if is_mirrored { right } else { right.saturating_sub(1) }]];
        let is_whole = |&row: &usize| energies_ev[row].is_finite() && values[row].is_finite();
        let rows: Vec<usize> = (0..values.len()).filter(is_whole).collect();
        let [first, .., last] = rows[..] else { continue };
        let pick = |column: &[f64]| rows.iter().map(|&row| column[row]).collect::<Vec<f64>>();
        let curve = Curve::new(&pick(energies_ev), &pick(values))
            .map_err(|error| ReadError::Content(format!("column {}: {error}", index + 1)))?;
        let (name, gaps) = (table.names[index].clone(), last + 1 - first - rows.len());
        columns.push(Column { number: index + 1, name, curve, gaps });
    }
    if columns.is_empty() {
        return Err(ReadError::Content("found energies, but no column of intensities".into()));
    }
    let axis_says = |words: &[&str]| axes.iter().any(|&axis| has_word(&table.names[axis], words));
    let technique = if axis_says(&["be", "binding"]) {
        Technique::Photoemission
    } else if axis_says(&["loss"]) {
        Technique::EnergyLoss
    } else {
        Technique::Absorption
    };
    Ok(Measurement { columns, technique })
}

/// How likely a heading is the spectrum's; lowest is likeliest.
pub(super) fn preference(name: &str) -> u8 {
    const AUXILIARY: &[&str] = &[
        "i0",
        "io",
        "izero",
        "mesh",
        "monitor",
        "time",
        "dwell",
        "ring",
        "bragg",
        "index",
        "id",
        "row",
        "error",
        "err",
        "sigma",
        "std",
        "uncertainty",
        "background",
        "bkg",
        "reference",
        "ref",
        "irefer",
        "murefer",
        "normrefer",
        "fit",
        "residual",
        "delta",
    ];
    const NORMALISED: &[&str] = &[
        "norm",
        "normalised",
        "normalized",
        "normtrans",
        "normfluor",
        "flat",
        "osc",
        "oscillator",
    ];
    const ABSORPTION: &[&str] = &[
        "mu",
        "xmu",
        "mutrans",
        "mufluor",
        "absorption",
        "absorbance",
        "abs",
        "od",
        "nexafs",
        "xas",
        "spectrum",
        "beta",
    ];
    const SIGNAL: &[&str] = &["intensity", "counts", "cps", "signal", "tey", "pey", "aey", "yield"];
    let kind = if has_word(name, NORMALISED) && !has_word(name, &["error", "err", "std", "sigma"]) {
        0
    } else if has_word(name, AUXILIARY) {
        5
    } else if has_word(name, &["raw"]) {
        4
    } else {
        [ABSORPTION, SIGNAL].iter().position(|words| has_word(name, words)).unwrap_or(2) as u8 + 1
    };
    let mut numbers = name.split(|character: char| !character.is_ascii_digit() && character != '.');
    2 * kind + u8::from(!numbers.any(|number| matches!(number, "55" | "54.7")))
}

/// The indices of the energy columns, rising. There is at least one.
fn energy_columns(table: &Table) -> Result<Vec<usize>, ReadError> {
    const ENERGY: &[&str] = &["energy", "energies", "e", "ev", "kev", "be", "pe", "hv", "loss"];
    let is_named = |index: usize| {
        let name = &table.names[index];
        // An intensity may be counted per eV.
        has_word(name, ENERGY) && !has_word(name, &["per", "intensity", "counts", "kinetic", "ke"])
    };
    let axes: Vec<Axis> = (0..table.columns.len())
        .filter_map(|index| {
            let values = &table.columns[index];
            let range = one_way_range(values).ok()?;
            Some(Axis {
                index,
                range,
                is_named: is_named(index),
                is_row_number: is_row_number(values),
            })
        })
        .collect();
    let main = axes.iter().min_by_key(|axis| (!axis.is_named, axis.is_row_number));
    let expected = (0..table.columns.len()).find(|&index| is_named(index));
    let Some(main) = main.filter(|main| main.is_named || expected.is_none()) else {
        let index = expected.unwrap_or(0);
        let row = one_way_range(&table.columns[index]).err().unwrap_or(0);
        let cause = format!(
            "column {} does not hold the energies of one scan, which rise or fall from row to row",
            index + 1
        );
        return Err(ReadError::Line { line: table.lines[row], cause });
    };
    let is_energy = |axis: &&Axis| {
        let shared_ev = axis.range.overlap(main.range).map_or(0.0, Window::width_ev);
        let is_twin = 2.0 * shared_ev > axis.range.width_ev().max(main.range.width_ev());
        axis.index == main.index || is_twin || (axis.is_named && axis.range.start_ev() > 100.0)
    };
    Ok(axes.iter().filter(is_energy).map(|axis| axis.index).collect())
}

/// The range of values that rise or fall, give or take jitter and overlapping regions; otherwise
/// the row of the longest step the wrong way.
fn one_way_range(column: &[f64]) -> Result<Window, usize> {
    let values: Vec<(usize, f64)> =
        column.iter().copied().enumerate().filter(|(_, value)| value.is_finite()).collect();
    let steps = values.windows(2).map(|pair| (pair[1].0, pair[1].1 - pair[0].1));
    let rises = steps.clone().filter(|step| step.1 > 0.0).count();
    let falls = steps.clone().filter(|step| step.1 < 0.0).count();
    let sign = if rises >= falls { 1.0 } else { -1.0 };
    let backwards = steps.map(|(row, step)| (row, (-sign * step).max(0.0)));
    let worst_row = backwards.clone().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |step| step.0);
    let numbers = values.iter().map(|value| value.1);
    let lowest = numbers.clone().fold(f64::INFINITY, f64::min);
    let highest = numbers.clone().fold(f64::NEG_INFINITY, f64::max);
    let range = Window::new(lowest, highest).map_err(|_| worst_row)?;
    // Repeated whole numbers are what decimal commas leave of energies in a comma-separated file.
    let is_torn = numbers.clone().all(|value| value.fract() == 0.0)
        && 3 * (rises + falls + 1) < 2 * values.len();
    let is_one_way = backwards.map(|step| step.1).sum::<f64>() < 0.25 * range.width_ev();
    // A label of each block of rows, such as a scan's number, changes far more rarely than an energy.
    let is_label = 50 * (rises + falls) < values.len();
    if is_one_way && !is_torn && !is_label { Ok(range) } else { Err(worst_row) }
}

fn is_row_number(column: &[f64]) -> bool {
    matches!(column[0], 0.0 | 1.0) && column.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}

/// Adds the absorption that XDI defines for raw intensities: ln(i0 / itrans) and ifluor / i0.
fn derive_absorption(table: &mut Table) {
    let find = |table: &Table, word| table.names.iter().position(|name| has_word(name, &[word]));
    let Some(incident) = find(table, "i0") else { return };
    for (raw, derived) in [("itrans", "mutrans"), ("ifluor", "mufluor")] {
        if let (Some(index), None) = (find(table, raw), find(table, derived)) {
            let ratios =
                table.columns[index].iter().zip(&table.columns[incident]).map(|(i, i0)| i / i0);
            let values =
                ratios.map(|ratio| if raw == "itrans" { -ratio.ln() } else { ratio }).collect();
            table.columns.push(values);
            table.names.push(derived.to_owned());
        }
    }
}

/// Whether a heading holds one of these lower-case words, set off by marks or by a capital.
fn has_word(name: &str, words: &[&str]) -> bool {
    let is_listed = |part: &str| words.iter().any(|word| word.eq_ignore_ascii_case(part));
    name.split(|character: char| !character.is_ascii_alphanumeric()).any(|part| {
        let humps = part
            .as_bytes()
            .chunk_by(|left, right| !(left.is_ascii_lowercase() && right.is_ascii_uppercase()));
        is_listed(part)
            || humps.filter(|hump| hump.len() > 2).flat_map(str::from_utf8).any(is_listed)
    })
}
