//! Rust's errors as the package's exceptions.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use corehole::nn;
use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, import_exception};

import_exception!(corehole.errors, CoreholeError);
import_exception!(corehole.errors, DataError);
import_exception!(corehole.errors, DeviceError);
import_exception!(corehole.errors, ModelError);
import_exception!(corehole.errors, RefusedError);
import_exception!(corehole.errors, SettingsError);
import_exception!(corehole.errors, TrainingError);

/// An exception. It can be made on any thread.
pub struct Error(PyErr);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn settings(cause: impl Display) -> Self {
        Self(SettingsError::new_err(cause.to_string()))
    }

    pub fn model(cause: impl Display) -> Self {
        Self(ModelError::new_err(cause.to_string()))
    }

    pub fn data(cause: impl Display) -> Self {
        Self(DataError::new_err(cause.to_string()))
    }

    pub fn other(cause: impl Display) -> Self {
        Self(CoreholeError::new_err(cause.to_string()))
    }

    /// With the system's number, Python picks the subclass, such as `FileNotFoundError`.
    pub fn io(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        let path = path.into();
        Self(match cause.raw_os_error().filter(|_| cfg!(unix)) {
            Some(number) => {
                PyOSError::new_err((number, cause.kind().to_string(), path.into_os_string()))
            }
            None => io::Error::new(cause.kind(), format!("{}: {cause}", path.display())).into(),
        })
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<corehole::Error> for Error {
    fn from(error: corehole::Error) -> Self {
        match error {
            corehole::Error::Refused(cause) => Self(RefusedError::new_err(cause)),
            corehole::Error::Io { path, cause } => Self::io(path, cause),
            corehole::Error::Model(error) => error.into(),
            corehole::Error::Spectra(error) => error.into(),
            other => Self::data(other),
        }
    }
}

impl From<nn::Error> for Error {
    fn from(error: nn::Error) -> Self {
        match error {
            nn::Error::Io { path, cause } => Self::io(path, cause),
            nn::Error::Format(cause) => Self::model(cause),
            nn::Error::Settings(cause) => Self::settings(cause),
            nn::Error::Data(cause) => Self::data(cause),
            nn::Error::Unsupported(cause) => Self(RefusedError::new_err(cause)),
            nn::Error::Device(cause) => Self(DeviceError::new_err(cause)),
            other => Self(TrainingError::new_err(other.to_string())),
        }
    }
}

impl From<corehole::spectra::Error> for Error {
    fn from(error: corehole::spectra::Error) -> Self {
        Self::settings(error)
    }
}
