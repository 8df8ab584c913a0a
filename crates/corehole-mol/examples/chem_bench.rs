//! Runs one operation on every molecule of a file, on one thread, for `chem_bench.py` to time:
//!
//! ```text
//! chem_bench scaffold|features|ecfp|maccs|build FILE
//! ```
//!
//! `build` writes XYZ, with an empty frame for a molecule that fails.

use std::error::Error;
use std::hint::black_box;
use std::io::{BufWriter, stdout};

use corehole_mol::{Reader, chem};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, operation, path] = &arguments[..] else { return Err("usage: OPERATION FILE".into()) };
    let mut out = BufWriter::new(stdout().lock());
    for record in Reader::open(path)? {
        let molecule = record?.graph()?;
        match operation.as_str() {
            "scaffold" => _ = black_box(molecule.scaffold()),
            "features" => _ = black_box(chem::features(&molecule)),
            "ecfp" => _ = black_box(chem::ecfp4_counts(&molecule)),
            "maccs" => _ = black_box(chem::maccs_keys(&molecule)),
            "build" => {
                chem::build_structure(&molecule, 0).unwrap_or_default().write_xyz(&mut out, &[])?
            }
            _ => return Err(format!("unknown operation {operation}").into()),
        }
    }
    Ok(())
}
