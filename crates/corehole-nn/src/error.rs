use std::path::PathBuf;

/// Why a model could not be read, trained or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A model, checkpoint or imported file is damaged or of another kind.
    #[error("{0}")]
    Format(String),
    /// A setting is unknown or out of range.
    #[error("{0}")]
    Settings(String),
    /// The data do not suit the model or the training run.
    #[error("{0}")]
    Data(String),
    /// The model cannot treat this molecule.
    #[error("{0}")]
    Unsupported(String),
    /// There is no GPU to use, or it has failed.
    #[error("{0}")]
    Device(String),
    /// The loss stopped being finite.
    #[error("training diverged in epoch {epoch}; try a lower learning rate")]
    Diverged {
        /// Counted from 1.
        epoch: usize,
    },
    /// The observer asked training to stop. The last checkpoint stays.
    #[error("training was interrupted")]
    Interrupted,
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    /// Names the file in a complaint about its contents.
    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        match self {
            Self::Format(cause) | Self::Settings(cause) => {
                Self::Format(format!("{}: {cause}", path.display()))
            }
            other => other,
        }
    }
}

/// Refuses a setting outside its range, naming it and its value.
pub(crate) fn check_range<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::Settings(format!("{name} is {value}, but must be from {low} to {high}")))
}
