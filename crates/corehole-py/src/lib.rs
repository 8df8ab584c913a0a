//! The native module of the Python package: conversions around the crate `corehole`.
//!
//! `python/corehole/_native.pyi` gives its Python types.

mod analysis;
mod convert;
mod error;
mod job;
mod metrics;
mod model;
mod prediction;
mod records;
mod selection;
mod training;

use pyo3::prelude::*;

// The networks free and allocate their buffers at every step, which the system allocator answers
// with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        analysis::{
            average, boltzmann_weights, compare, eels, optical, optical_measured, rank,
            read_spectra, tilt, xps,
        },
        metrics::{mpd, mse, pearson, poisson_noise, sam, sde, tensor_error, wdud},
        model::{Model, software_adapter},
        prediction::{Prediction, save},
        records::{Records, is_path, shard_contains},
        selection::{properties, select_molecules, select_vectors, split},
        training::{evaluate, prepare_for_labelling, train},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| corehole::cli::run(arguments))
    }
}
