//! Lists the spectra in a file: `cargo run -p corehole-spectra --example read_spectrum FILE`.

use std::{env, path::PathBuf, process::ExitCode};

use corehole_spectra::measured::Measurement;

fn main() -> ExitCode {
    let path = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    match Measurement::open(&path) {
        Ok(measurement) => {
            println!("{:?}", measurement.technique);
            for column in measurement.columns() {
                let curve = &column.curve;
                let mark = if column == measurement.main_column() { '*' } else { ' ' };
                let (points, range, area) = (curve.values().len(), curve.range(), curve.area());
                println!("{mark} {points} points, {range}, area {area:.6e}");
                eprintln!("  {}, {} gaps", column.label(), column.gaps);
            }
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}
