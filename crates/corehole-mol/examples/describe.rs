//! Prints what is read from molecule files: `cargo run -p corehole-mol --example describe FILE...`
//!
//! The digest is a sum over the coordinates, which tells two readings of one file apart.

use std::process::ExitCode;

use corehole_mol::{Element, Options, Prepared, Reader, RecordError};

fn main() -> ExitCode {
    let elements =
        [Element::H, Element::C, Element::N, Element::O, Element::F, Element::S, Element::CL];
    let options = Options::new(elements);
    let mut status = ExitCode::SUCCESS;
    let mut report = |path: &str, error: &dyn std::error::Error| {
        eprintln!("{path}: {error}");
        status = ExitCode::FAILURE;
    };
    for path in std::env::args().skip(1) {
        let reader =
            if path == "-" { Reader::new(std::io::stdin(), None) } else { Reader::open(&path) };
        for record in reader.inspect_err(|error| report(&path, error)).into_iter().flatten() {
            let line: Result<String, RecordError> = record.and_then(|record| {
                let prepared = record.prepare(&options).map_err(|refusal| record.error(refusal))?;
                Ok(format!("{}\t{}", record.index, describe(&prepared)))
            });
            match line {
                Ok(line) => println!("{line}"),
                Err(error) => report(&path, &error),
            }
        }
    }
    status
}

fn describe(Prepared { structure, origin, .. }: &Prepared) -> String {
    let coordinates = structure.positions_angstrom.as_flattened().iter().zip(1..);
    let digest: f64 = coordinates.map(|(x, place)| x * f64::from(place).sqrt()).sum();
    let periodic = if structure.cell.is_some() { ", periodic" } else { "" };
    format!("{}\t{origin:?}{periodic}\t{digest:.3}\t{}", structure.formula(), structure.name)
}
