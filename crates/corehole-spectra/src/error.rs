/// What can be wrong with the input of a calculation.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument is outside its range.
    #[error("{0}")]
    Invalid(String),
    /// Two arrays that must be equally long are not.
    #[error("expected {expected} values, found {found}")]
    Length {
        /// The length that the other arguments imply.
        expected: usize,
        /// The length that was given.
        found: usize,
    },
}

/// The result of this crate's calculations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

pub(crate) fn require_length(expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Length { expected, found }) }
}
