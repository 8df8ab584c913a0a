use std::path::PathBuf;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot treat the molecule, or the molecule lacks what was asked for.
    #[error("{0}")]
    Refused(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file of molecules cannot be used at all.
    #[error("{}: {cause}", path.display())]
    Input {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// From a model, its file or its training.
    #[error(transparent)]
    Model(#[from] corehole_nn::Error),
    /// From a labelled data set.
    #[error(transparent)]
    Data(#[from] corehole_data::Error),
    /// From a spectrum or its analysis.
    #[error(transparent)]
    Spectra(#[from] corehole_spectra::Error),
    /// From a selector.
    #[error(transparent)]
    Select(#[from] corehole_select::Error),
    /// From a figure.
    #[error(transparent)]
    Plot(#[from] corehole_plot::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn input(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Input { path: path.into(), cause: cause.to_string() }
    }
}

impl From<corehole_mol::Refusal> for Error {
    fn from(refusal: corehole_mol::Refusal) -> Self {
        Self::Refused(refusal.to_string())
    }
}
